// The explorer's front: a short course, and every case as a reference. `report.js` describes its parts.

import { DATA, byId, element, fill, headed, paragraph, prose } from "./elements.js";
import { COURSE, REFERENCE, addressOf, caseNamed, idOf, linkTo, nextLink, position } from "./order.js";
import { RULE, hasProgress, isDone, resetProgress, score } from "./progress.js";
import { captioned, doneMark, onwards, showCase } from "./question.js";
import { choiceName } from "./source.js";
import { terms } from "./terms.js";

function listOf(names, order) {
  const item = (entry) => {
    const label = entry.lesson ? "lesson" : entry.name.split("/")[0].replaceAll("-", " ");
    const text = [doneMark(entry), element("span", { class: "tag group" }, label), " ", prose(entry.summary)];
    return element("li", { class: isDone(entry) ? "done" : "" }, linkTo(entry, text, {}, order));
  };
  return element("ul", {}, names.map(caseNamed).map(item));
}

function resetButton() {
  const button = element("button", { id: "reset", type: "button" }, "Reset my progress");
  button.onclick = () => {
    if (!confirm("Forget all your answers, in the course and in the reference?")) return;
    resetProgress();
    showIndex();
    byId("course").querySelector("a").focus();
  };
  return button;
}

function showIndex() {
  const next = COURSE.find((entry) => !isDone(entry));
  const onward = next ? linkTo(next, hasProgress() ? `Go on with case ${COURSE.indexOf(next) + 1}` : "Start", {}, COURSE)
    : "You have finished the course.";
  fill(byId("course"), element("h2", {}, `The course: ${score(COURSE)}`),
    paragraph(`It is for a reader who knows C and pthreads. ${RULE} You may try again as often as you like.`),
    onwards(onward, hasProgress() && resetButton()),
    DATA.course.map(({ title, cases }) => [element("h3", {}, title), listOf(cases, COURSE)]));
  fill(byId("reference"), `The reference, with every case: ${score(REFERENCE)}`);
  fill(byId("stops"), DATA.stops.map(({ title, problem, cases }) =>
    element("section", { class: "list" },
      element("h3", {}, title), problem && paragraph(problem, "note"), listOf(cases, REFERENCE))));
}

function outcome(entry, run) {
  const { lesson, headings: [promise] } = entry;
  const otherModel = (other, index) =>
    other !== run && linkTo(entry, `Step through ${other.title}`, { with: index + 1, step: 1 });
  return [
    onwards(lesson && entry.runs.map(otherModel), !isDone(entry) && linkTo(entry, "Answer the question"), nextLink(entry)),
    lesson && headed(promise, entry.promise),
  ];
}

/** At the outcome, the cure follows the source that failed, so that neither is taken for the other. */
function extra({ lesson, headings, reason }, _, atEnd) {
  const cure = element("div", {}, atEnd && [headed(headings[1], reason), lesson?.cure && captioned(lesson.cure)]);
  const parts = [byId("narration"), ...byId("source").querySelectorAll("figcaption, [aria-current]"), cure];
  return [cure, terms(parts.map((part) => part.textContent).join(" "))];
}

export const front = {
  id: idOf,
  link: addressOf,
  choices: ({ site, runs }) => runs.map((run, index) => (site ? run.ordering : `${index + 1}`)),
  run: ({ site, runs }, choice) => (site && choice ? runs.find((run) => run.ordering === choice) : runs[(choice ?? 1) - 1]),
  firstStep: () => undefined,
  showIndex,
  showCase,
  subtitle(entry, { ordering, title }) {
    const { site } = entry;
    const run = site ? `With ${choiceName(site, ordering)} in \`${DATA.functions[site.source.key].function}\`. `
      : title ? `This is ${title}. ` : "";
    return [prose(run), position(entry), isDone(entry) && " · ", doneMark(entry)];
  },
  neighbours: (entry, screen) => [screen === "stepper" && linkTo(entry, "The question"), nextLink(entry)],
  outcome,
  extra,
};
