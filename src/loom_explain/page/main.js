// Shows what the address names: `#CASE?with=CHOICE&step=NUMBER`, or else the list. `#GROUP/` is the
// list at that group. A case has two screens: the front's, and with a step, the stepper.

import { DATA, address, byId, element, fill, nearest, recall, remember } from "./elements.js";
import { front } from "./front.js";
import { Stepper } from "./stepper.js";

let shown = {};
let stepper = null;

function show(screen, notices) {
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  fill(byId("notice"), notices).hidden = notices.length === 0;
}

function enterIndex(name) {
  const isInGroup = (entry) => name.endsWith("/") && entry.name.startsWith(name);
  const group = DATA.cases.filter(isInGroup);
  const suggest = (other) => [" ", element("a", { href: address(other) }, other)];
  const suggestions = nearest(name, DATA.cases.map((entry) => entry.name), 3).map(suggest);
  show("index", name && !group[0] ? [`There is no case "${name}". The nearest are:`, suggestions] : []);
  front.showIndex();
  fill(byId("neighbours"));
  document.title = "Execution explorer";
  const linksTo = (entry) => [...byId("index").querySelectorAll(`li a[href="${address(front.id(entry))}"]`)];
  const inGroup = group.map((entry) => linksTo(entry).at(-1));
  inGroup.forEach((link) => link.classList.add("wanted"));
  // The list is entered at a group, or where it was left.
  const target = inGroup[0] ?? (!name && shown.entry && linksTo(shown.entry).at(shown.byLastLink ? -1 : 0));
  scrollTo(0, 0);
  (target || byId("index").querySelector("h1")).focus({ preventScroll: true });
  if (target) target.scrollIntoView({ block: "center" });
  shown = {};
}

/** The choice and the step in the address. What is wrong with them is added to `notices`. */
function read(entry, query, notices) {
  const [choices, wanted, number] = [front.choices(entry), query.get("with"), query.get("step")];
  const choice = choices.find((other) => other.toLowerCase() === wanted?.toLowerCase());
  if (wanted !== null && !choice) {
    const guess = nearest(wanted, choices, 1).map((other) => ` Did you mean ${other}?`);
    notices.push(`This case has no choice "${wanted}".${guess.join("")}`);
    return {};
  }
  if (number === null) return { choice, step: front.firstStep(entry) };
  const steps = front.run(entry, choice)?.recording?.steps.length;
  if (steps === undefined) {
    notices.push("No execution has failed here, so there are no steps.");
  } else if (!/^\d+$/.test(number)) {
    notices.push(`"${number}" is no step. This execution has ${steps}.`);
  } else {
    if (number > steps + 1) notices.push(`There is no step ${number}, only ${steps}. This is the outcome.`);
    return { choice, step: Number(number) };
  }
  return { choice };
}

function route() {
  const [name, search] = location.hash.slice(1).split("?");
  const entry = DATA.cases.find((other) => [other.name, front.id(other)].includes(name));
  if (!entry) {
    stepper = null;
    return enterIndex(name);
  }
  history.replaceState(null, "", `#${front.id(entry)}${search ? `?${search}` : ""}`);
  const [query, notices, before] = [new URLSearchParams(search), [], shown];
  const { choice, step } = read(entry, query, notices);
  const screen = step === undefined ? "case" : "stepper";
  shown = { ...before, entry, screen };
  document.title = `${entry.summary.replaceAll("`", "")} · Execution explorer`;
  show(screen, notices);
  fill(byId("neighbours"), front.neighbours(entry, screen, choice));
  const isNew = entry !== before.entry || screen !== before.screen;
  if (isNew) scrollTo(0, 0);
  if (screen === "case") {
    stepper = null;
    if (isNew) byId("case").querySelector("h1").focus();
    return front.showCase(entry, choice, query, isNew);
  }
  stepper = new Stepper(entry, choice);
  stepper.show(step);
  return isNew && byId("next").focus();
}

const MOVES = [
  { button: "first", key: "Home", target: () => 0 },
  { button: "back", key: "ArrowLeft", target: () => stepper.step - 1 },
  { button: "next", key: "ArrowRight", target: () => stepper.step + 1 },
  { button: "last", key: "End", target: () => stepper.end },
];

for (const { button, target } of MOVES) byId(button).onclick = () => stepper.go(target());

addEventListener("keydown", (event) => {
  const move = MOVES.find(({ key }) => key === event.key);
  if (!move || !stepper || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  stepper.go(move.target());
});

// A case may stand in the list twice.
byId("index").onclick = ({ target }) => {
  const link = target.closest("li a");
  shown.byLastLink = link && byId("index").querySelector(`li a[href="${link.hash}"]`) !== link;
};

const { style } = document.documentElement;
style.colorScheme = recall("theme", "");
byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  remember("theme", style.colorScheme);
};

new ResizeObserver(() => stepper?.fit()).observe(byId("scroller"));
byId("scroller").onscroll = () => stepper?.pointOffScreen();
addEventListener("hashchange", route);
route();
