// An execution as a grid, with a lane per thread and a row per step.

class Lanes {
  /** `linkTo(number)` gives the address of a step. */
  constructor(lesson, recording, linkTo) {
    this.recording = recording;
    this.canvas = shape("svg", { id: "arrows", "aria-hidden": true });
    this.cards = recording.steps.map((step, index) => this.card(lesson, step, index + 1));
    this.rows = this.cards.map((card, index) => {
      const number = element("a", { class: "number", href: linkTo(index + 1) }, `${index + 1}`);
      number.setAttribute("aria-label", `Step ${index + 1}`);
      return element("li", { class: "row" }, number, card);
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

  card(lesson, step, number) {
    const tag = (kind, text) => element("span", { class: `tag ${kind}` }, text);
    const card = element("div", { class: `card ${step.kind}`, "data-step": number },
      element("span", { class: "unseen" }, `${this.recording.lanes[step.lane]}: `),
      step.call && element("code", {}, breakable(step.call)), " ",
      element("span", {}, prose(step.effect)), " ",
      step.changed && tag("changed", "changed"),
      step.missed && tag("alarm", `misses ${stepsNamed(step.missed)}`),
      step.racesWith && tag("alarm", `data race with step ${step.racesWith}`),
      step.neverWoken && tag("alarm", "never woken"),
      step.spins && tag("alarm", "repeats"),
      number === this.recording.fault && tag("fault", `✗ ${faultLabel(lesson)}`));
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
    this.draw();
  }

  draw() {
    const { edge, fault, lanes, steps } = this.recording;
    // The outcome shows the fault again, beside the edge that would have prevented it.
    const stressed = this.current > steps.length ? [this.current, edge?.later ?? fault] : [this.current];
    const links = this.links
      .filter((link) => link.step <= this.current)
      .map((link) => ({ ...link, current: stressed.includes(link.step) }));
    drawArrows(this.canvas, links, lanes.length);
  }
}
