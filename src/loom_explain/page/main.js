// Shows what the address names: `#CASE?with=CHOICE&step=NUMBER`, or else the list. `#GROUP/` is the
// list at that group, and `#top` the list at its top. A case has two screens: the front's, and with a
// step, the stepper.

import { DATA, TOP, address, byId, currentAddress, element, fill, nearest, recall, remember, withCode } from "./elements.js";
import { front } from "./front.js";
import { Stepper } from "./stepper.js";

let shown = {};
let stepper = null;

function show(screen, notices) {
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  fill(byId("notice"), notices).hidden = notices.length === 0;
}

/** Links to the cases that `name` may have meant. They show no case's name, which may give an answer away. */
function suggestions(name, query) {
  const link = (entry) => element("a", { href: address(front.id(entry), query) },
    withCode(entry.summary), " ", element("code", {}, `(${front.id(entry)})`));
  const found = nearest(name, DATA.cases, 3, (entry) =>
    [front.id(entry), entry.name].flatMap((whole) => [whole, ...whole.split("/")]));
  return found.length > 0 && [" The nearest are:", element("ul", {}, found.map((entry) => element("li", {}, link(entry))))];
}

function enterIndex(name, query) {
  const group = DATA.cases.filter((entry) => name.endsWith("/") && entry.name.startsWith(name));
  const isKnown = ["", TOP].includes(name) || group.length > 0;
  show("index", isKnown ? [] : [`There is no case "${name}".`, suggestions(name, query)]);
  // The browser's Back is to return to the list where it was left, and not at its top.
  if (name === TOP) history.replaceState(null, "", address(""));
  front.showIndex();
  fill(byId("neighbours"));
  document.title = "Execution explorer";
  // A case may stand in the list twice.
  const links = [...byId("index").querySelectorAll("li a")];
  const inGroup = group.map((entry) => links.findLast(({ hash }) => hash.split("?")[0] === address(front.id(entry))));
  inGroup.forEach((link) => link.classList.add("wanted"));
  // The list is entered at a group, or where it was left.
  const target = name ? inGroup[0] : links.find(({ hash }) => hash === shown.link);
  scrollTo(0, 0);
  (target ?? byId("index").querySelector("h1")).focus({ preventScroll: true });
  target?.scrollIntoView({ block: "center" });
  shown = {};
}

/** The choice and the step in the address. What is wrong with them is added to `notices`. */
function read(entry, query, notices) {
  const [choices, wanted, number] = [front.choices(entry), query.get("with"), query.get("step")];
  const choice = choices.find((other) => other.toLowerCase() === wanted?.toLowerCase());
  if (wanted !== null && !choice) {
    const link = (other) => element("a", { href: front.link(entry, { with: other, step: number ?? undefined }) }, other);
    const guess = nearest(wanted, choices, 1).map((other) => [" Did you mean ", link(other), "?"]);
    notices.push(`This case has no choice "${wanted}".`, guess);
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
  const [name, query] = currentAddress();
  const entry = DATA.cases.find((other) => [other.name, front.id(other)].includes(name));
  if (!entry) {
    stepper = null;
    return enterIndex(name, query);
  }
  history.replaceState(null, "", address(front.id(entry), query));
  const [notices, before] = [[], shown];
  const { choice, step } = read(entry, query, notices);
  const screen = step === undefined ? "case" : "stepper";
  shown = { entry, screen, link: front.link(entry) };
  document.title = `${entry.summary.replaceAll("`", "")} · Execution explorer`;
  show(screen, notices);
  fill(byId("neighbours"), front.neighbours(entry, screen));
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

const { style } = document.documentElement;
style.colorScheme = recall("theme", "");
byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  remember("theme", style.colorScheme);
};

const resized = new ResizeObserver(() => stepper?.fit());
for (const id of ["scroller", "panel"]) resized.observe(byId(id), { box: "border-box" });
byId("scroller").onscroll = () => stepper?.pointOffScreen();
addEventListener("hashchange", route);
// Another tab has changed what is saved.
addEventListener("storage", () => (shown.entry ? route() : front.showIndex()));
route();
