// Shows what the address names: `#CASE?with=CHOICE&step=NUMBER`, `#GROUP/`, or else the list.

let shown = {};
let stepper = null;

function showIndex(unknown) {
  const item = (name) => {
    const { kind, summary } = DATA.cases.find((lesson) => lesson.name === name);
    const isLesson = kind === "mistake" || kind === "progress";
    const label = isLesson ? "lesson" : name.split("/")[0].replaceAll("-", " ");
    return element("li", {}, element("a", { href: address(name) },
      element("span", { class: isLesson ? "tag" : "tag group" }, label), " ", prose(summary)));
  };
  fill(byId("stops"), DATA.stops.map(({ title, problem, cases }) =>
    element("section", {},
      element("h2", {}, title),
      problem && paragraph(problem, "note"),
      element("ul", {}, cases.map(item)))));
  fill(byId("unknown"), `There is no case "${unknown}".`).hidden = !unknown;
  fill(byId("stop"));
  fill(byId("neighbours"));
  document.title = "Execution explorer";
}

function showCase(lesson) {
  const stop = DATA.stops.find(({ cases }) => cases.includes(lesson.name));
  const neighbour = (offset, text) => {
    const other = DATA.cases[DATA.cases.indexOf(lesson) + offset];
    return other && element("a", { href: address(other.name) }, text);
  };
  fill(byId("stop"), stop.title);
  fill(byId("neighbours"), neighbour(-1, "Previous"), neighbour(1, "Next case"));
  fill(byId("summary"), prose(lesson.summary));
  showQuestion(lesson, stop);

  const model = lesson.site && lesson.source && element("details", {},
    element("summary", {}, "The model that loom ran"), listing(lesson.source, { marked: false }));
  fill(byId("about"), model,
    lesson.runs.length > 0 && paragraph("A *model* is a small test that loom runs in the ways that \
its threads can interleave. A *preemption* is a switch away from a thread that could have gone on.", "note"),
    paragraph(`As text: \`cargo explain ${lesson.name}\``, "note"));
  document.title = `${lesson.name} · Execution explorer`;
}

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const place = new URLSearchParams(query);
  const lesson = DATA.cases.find((other) =>
    name.endsWith("/") ? other.name.startsWith(name) : other.name === name);
  byId("index").hidden = Boolean(lesson);
  byId("case").hidden = !lesson;
  const before = shown;
  shown = { lesson };
  if (!lesson) showIndex(name);
  else if (lesson !== before.lesson) showCase(lesson);
  if (lesson !== before.lesson) {
    scrollTo(0, 0);
    document.querySelector("main:not([hidden]) h1").focus();
  }
  if (!lesson) {
    stepper = null;
    return;
  }

  // A lesson asks for no choice. A link to a step with none means the case's own weakening.
  const step = Number.parseInt(place.get("step")) || 0;
  const usual = lesson.site ? step > 0 && lesson.runs[0]?.ordering : "1";
  const choice = choicesOf(lesson).find((choice) => choice === place.get("with")) ?? usual;
  const run = runOf(lesson, choice);
  shown.choice = choice;
  byId("stepper").hidden = !run?.recording;
  if (lesson !== before.lesson || choice !== before.choice) {
    showChoice(lesson, choice);
    stepper = run?.recording ? new Stepper(lesson, run, choice) : null;
  }
  stepper?.show(step);
  if (step > 0 && stepper) stepper.scrollIntoView();
  else if (lesson === before.lesson) byId("verdict").scrollIntoView({ block: "nearest" });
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

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
};

new ResizeObserver(() => stepper?.lanes.draw()).observe(byId("lanes"));
addEventListener("hashchange", route);
route();
