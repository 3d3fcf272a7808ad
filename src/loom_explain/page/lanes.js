// An execution as a grid, with a lane per thread and a row per step.

import { ARROWS, drawArrows, legendItem } from "./arrows.js";
import { breakable, byId, element, fill, shape, withCode } from "./elements.js";
import { edgeName, faultLabel, stepsNamed } from "./words.js";

export class Lanes {
  constructor(entry, recording, stepper) {
    this.recording = recording;
    this.canvas = shape("svg", { id: "arrows", "aria-hidden": true });
    this.cards = recording.steps.map((step, index) => this.card(entry, step, index + 1));
    this.rows = this.cards.map((card, index) => {
      const number = element("a", { class: "number", href: stepper.linkTo(index + 1) }, `${index + 1}`);
      number.setAttribute("aria-label", `Step ${index + 1}`);
      const row = element("li", { class: "row" }, number, card);
      row.onclick = (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        stepper.go(index + 1);
      };
      return row;
    });

    const earlier = recording.lanes.map((_, lane) => this.inLane(lane, element("div", {})));
    this.links = recording.steps.flatMap((step, index) => this.linksOf(step, index + 1, earlier));
    const { edge, steps } = recording;
    if (edge) {
      const [from, to] = [edge.from, edge.to].map((number) => this.cards[number - 1]);
      this.links.push({ kind: "edge", from, to, step: steps.length + 1 });
      from.append(element("span", { class: "tag edge" }, `${edgeName(edge)} step ${edge.to}`));
    }

    const titles = recording.lanes.map((name, lane) => this.inLane(lane, element("div", {}, name)));
    byId("lanes").style.setProperty("--lanes", recording.lanes.length);
    fill(byId("lanes"),
      element("div", { class: "row titles" }, titles),
      element("div", { class: "row earlier" }, earlier),
      element("ol", {}, this.rows),
      this.canvas);
    const kinds = Object.keys(ARROWS).filter((kind) => this.links.some((l) => l.kind === kind));
    fill(byId("legend"), kinds.map(legendItem));
  }

  inLane(lane, node) {
    node.dataset.lane = lane;
    node.style.setProperty("--lane", lane);
    return node;
  }

  card(entry, step, number) {
    const tag = (kind, text) => element("span", { class: `tag ${kind}` }, text);
    const card = element("div", { class: `card ${step.kind}`, "data-step": number },
      element("span", { class: "unseen" }, `${this.recording.lanes[step.lane]}: `),
      step.call && element("code", {}, breakable(step.call)), " ",
      element("span", {}, withCode(step.effect)), " ",
      step.written && tag("changed", "changed"),
      step.missed && tag("alarm", `misses ${stepsNamed(step.missed)}`),
      step.unordered && tag("alarm", "no order"),
      step.usesFreedMemory && tag("alarm", "use after free"),
      step.racesWith && tag("alarm", `data race with step ${step.racesWith}`),
      step.outOfDateBy && tag("alarm", `out of date from step ${step.outOfDateBy}`),
      step.neverWoken && tag("alarm", "never woken"),
      step.spins && tag("alarm", "repeats"),
      number === this.recording.fault && tag("fault", `✗ ${faultLabel(entry)}`));
    return this.inLane(step.lane, card);
  }

  linksOf(step, number, earlier) {
    const link = (kind, to) => ({ kind, from: this.cards[number - 1], to, step: number });
    const cardOf = (write) =>
      typeof write === "number" ? this.cards[write - 1] : this.valueOf(write, earlier, step.lane);
    return [
      step.saw && link("saw", cardOf(step.saw)),
      ...(step.missed ?? []).map((write) => link("missed", cardOf(write))),
      step.racesWith && link("race", cardOf(step.racesWith)),
    ].filter(Boolean);
  }

  /** A value from before the first step stands above the lane that reads it first. */
  valueOf({ word, value }, earlier, lane) {
    const all = earlier.flatMap((cell) => [...cell.children]);
    const known = all.find((card) => card.textContent === `${word} starts as ${value}`);
    if (known) return known;
    const text = [element("code", {}, word), ` starts as ${value}`];
    const card = element("div", { class: "value", "data-step": 0 }, text);
    return earlier[lane].appendChild(this.inLane(lane, card));
  }

  /** Shows the steps up to `current`. One past the last step is the outcome. */
  show(current) {
    this.current = current;
    byId("lanes").classList.toggle("ended", current > this.rows.length);
    this.rows.forEach((row, index) => {
      row.classList.toggle("future", index + 1 > current);
      row.ariaCurrent = index + 1 === current ? "step" : null;
    });
  }

  /** The links so far. The outcome stresses the fault again, beside the edge that would have prevented it. */
  shownLinks() {
    const { edge, fault, steps } = this.recording;
    const stressed = this.current > steps.length ? [this.current, edge?.later ?? fault] : [this.current];
    return this.links
      .filter((link) => link.step <= this.current)
      .map((link) => ({ ...link, current: stressed.includes(link.step) }));
  }

  currentCards() {
    return this.shownLinks().filter((link) => link.current).flatMap(({ from, to }) => [to, from]);
  }

  draw() {
    drawArrows(this.canvas, this.shownLinks(), this.recording.lanes.length);
  }
}
