// The explorer's front: a short course, and every case as a reference. `report.js` describes its parts.

import { DATA, byId, element, fill, headed, paragraph, prose } from "./elements.js";
import { COURSE, caseNamed, idOf, isDone, linkTo, markDone, nextLinks, score } from "./progress.js";
import { captioned, onwards, showCase } from "./question.js";
import { choiceName } from "./source.js";
import { terms } from "./terms.js";

function item(name) {
  const entry = caseNamed(name);
  const label = entry.lesson ? "lesson" : name.split("/")[0].replaceAll("-", " ");
  return element("li", { class: isDone(entry) ? "done" : "" }, linkTo(entry, [
    isDone(entry) && element("span", { class: "tag safe" }, "✓ done"),
    element("span", { class: "tag group" }, label), " ", prose(entry.summary),
  ]));
}

function showIndex() {
  const next = COURSE.find((entry) => !isDone(entry));
  fill(byId("course"), element("h2", {}, `The course: ${score(COURSE)}`),
    paragraph("It is for a reader who knows C and pthreads."),
    next ? onwards(linkTo(next, next === COURSE[0] ? "Start" : "Go on")) : paragraph("You have finished it.", "ask"),
    DATA.course.map(({ title, cases }) => [element("h3", {}, title), element("ul", {}, cases.map(item))]));
  fill(byId("reference"), `The reference, with every case: ${score(DATA.cases)}`);
  fill(byId("stops"), DATA.stops.map(({ title, problem, cases }) =>
    element("section", { class: "list" },
      element("h3", {}, title), problem && paragraph(problem, "note"), element("ul", {}, cases.map(item)))));
}

function outcome(entry, run) {
  const { lesson, headings: [promise, reason] } = entry;
  if (lesson) markDone(entry);
  const otherModel = (other, index) =>
    other !== run && linkTo(entry, `Step through ${other.title}`, { with: index + 1, step: 1 });
  return [
    onwards(lesson ? entry.runs.map(otherModel) : linkTo(entry, "Choose again"), nextLinks(entry)),
    lesson && headed(promise, entry.promise),
    headed(reason, entry.reason),
    lesson?.cure && captioned(lesson.cure),
  ];
}

export const front = {
  id: idOf,
  choices: ({ site, runs }) => runs.map((run, index) => (site ? run.ordering : `${index + 1}`)),
  run: ({ site, runs }, choice) => (site && choice ? runs.find((run) => run.ordering === choice) : runs[(choice ?? 1) - 1]),
  firstStep: () => undefined,
  showIndex,
  showCase,
  subtitle({ site }, { ordering, title }) {
    if (!site) return title && `This is ${title}.`;
    return prose(`With ${choiceName(site, ordering)} in \`${DATA.functions[site.source.key].function}\`.`);
  },
  neighbours: (entry, screen) => [screen === "stepper" && linkTo(entry, "The question"), nextLinks(entry)[0]],
  outcome,
  extra: (text) => terms(text),
};
