// The first screen of a case: the source, the question, and the verdict on the reader's guess.

import { DATA, byId, element, fill, headed, paragraph, prose } from "./elements.js";
import { addressOf, linkTo, nextLink, position } from "./order.js";
import { RULE, hasTried, isDone, saveAnswer } from "./progress.js";
import { choiceName, listing } from "./source.js";
import { ORDERINGS, terms } from "./terms.js";

const FENCE_MEANINGS = {
  Relaxed: "the line is removed",
  Acquire: "makes the loads before it Acquire",
  Release: "makes the stores after it Release",
};

const GRADES = { right: "✓ Right", wrong: "✗ Wrong", weak: "✗ Too weak", strong: "△ Too strong" };

/** For each ordering, those that give strictly less. */
const WEAKER = {
  Relaxed: [],
  Acquire: ["Relaxed"],
  Release: ["Relaxed"],
  AcqRel: ["Relaxed", "Acquire", "Release"],
  SeqCst: ["Relaxed", "Acquire", "Release", "AcqRel"],
};

export const onwards = (...links) => element("p", { class: "onwards" }, links);

export const captioned = ({ caption, source, marked }) => [paragraph(caption), listing(source, { marked })];

export const doneMark = (entry) => isDone(entry) && element("span", { class: "tag safe" }, "✓ done");

/** Returns the grade, and then what to say. */
const judge = (entry, choice) => (entry.site ? judgeOrdering : judgeGuess)(entry, choice);

export function showCase(entry, choice, query, isNew) {
  if (isNew) showQuestion(entry);
  const guess = entry.kind === "weakening" ? choice : query.get("guess");
  const button = [...byId("choices").children].find(({ value }) => value === guess);
  for (const other of byId("choices").children) other.ariaPressed = other === button;
  showStanding(entry);
  fill(byId("subject"), subject(entry, choice));
  fill(byId("verdict"));
  if (button) {
    const [grade, ...reasons] = judge(entry, guess);
    fill(byId("verdict"), element("div", { class: `verdict ${grade}` }, reasons));
    byId("verdict").scrollIntoView({ block: "nearest" });
  }
  const shown = ["summary", "task", "subject", "ask", "choices", "verdict"].map((id) => byId(id).innerText);
  fill(byId("terms"), terms(shown.join(" "), entry.site?.isFence ? [] : entry.site?.choices));
  // A case's name may give its answer away.
  const isKnown = entry.kind !== "weakening" || choice === entry.site.written || isDone(entry);
  fill(byId("as-text"), isKnown && prose(`As text: \`cargo explain ${entry.name}\``));
}

/** Shows where the case stands, whether it is done, and the grade of each answer that the reader has tried. */
function showStanding(entry) {
  fill(byId("standing"), `${position(entry)} · `, doneMark(entry) || `Not done. ${RULE}`);
  for (const button of byId("choices").children) {
    fill(button.querySelector(".result"), hasTried(entry, button.value) && GRADES[judge(entry, button.value)[0]]);
  }
}

/** Builds what stays the same whatever the reader chooses. */
function showQuestion(entry) {
  const { kind, site, lesson } = entry;
  const { problem } = DATA.stops.find(({ cases }) => cases.includes(entry.name));
  fill(byId("summary"), prose(entry.summary));
  fill(byId("task"),
    problem && headed("The setting", problem, "note"),
    kind === "weakening" && headed("The promise", entry.promise));
  const blank = site?.isFence ? "fence" : "ordering";
  fill(byId("ask"), lesson ? prose(lesson.question) : `Which is the weakest ${blank} that keeps the promise?`);

  const button = (key, value, name, meaning) => {
    const node = element("button", { type: "button", value },
      element("strong", {}, name), element("small", {}, prose(meaning)), element("span", { class: "result" }));
    node.onclick = () => {
      saveAnswer(entry, value, judge(entry, value)[0] === "right");
      // The address may have this choice already, and then nothing else would show the answer as saved.
      showStanding(entry);
      location.replace(addressOf(entry, { [key]: value }));
    };
    return node;
  };
  const ordering = (name) =>
    button("with", name, choiceName(site, name), (site.isFence && FENCE_MEANINGS[name]) || ORDERINGS[name]);
  const guess = ({ text }, index) => button("guess", "ABC"[index], "ABC"[index], text);
  fill(byId("choices"), lesson?.guesses.map(guess), kind === "weakening" && site.choices.map(ordering));
  byId("choices").className = lesson ? "guesses" : "";
  fill(byId("model"), site && entry.source && element("details", {},
    element("summary", {}, "The model that was checked"), listing(entry.source, { marked: [] }),
    DATA.functions[entry.source.key].text.includes("LoomUpTo") &&
      paragraph("`LoomUpTo` limits only the search of loom, which is another checker.", "note")));
}

function subject({ site, lesson }, choice) {
  if (lesson) return lesson.listings.map(captioned);
  const replacement = element("mark", {}, choice ? choiceName(site, choice) : "?");
  return listing(site.source, { site, replacement, comments: choice === site.written });
}

function judgeGuess(entry, letter) {
  const { isRight, why } = entry.lesson.guesses["ABC".indexOf(letter)];
  const grade = isRight ? "right" : "wrong";
  const step = (run, index) => linkTo(entry, `Step through ${run.title ?? "it"}`, { with: index + 1, step: 1 });
  return [grade, headed(GRADES[grade], why), onwards(entry.runs.map(step), isRight && nextLink(entry))];
}

function bound(preemptions) {
  if (preemptions === null) return "any number of preemptions";
  if (preemptions === 0) return "no preemption";
  return `up to ${preemptions} preemption${preemptions > 1 ? "s" : ""}`;
}

function judgeOrdering(entry, ordering) {
  const { site, runs, runs: [failure] } = entry;
  const recordingWith = (other) => runs.find((run) => run.ordering === other)?.recording;
  const [name, recording] = [choiceName(site, ordering), recordingWith(ordering)];
  if (recording) {
    return ["weak", headed(GRADES.weak, `With ${name}, the checker found an execution with \
${bound(recording.preemptions)} that breaks the promise. Step through it, or choose again.`),
    onwards(linkTo(entry, "Step through it", { with: ordering, step: 1 }))];
  }
  const weaker = choiceName(site, failure.ordering);
  const search = `With ${name}, no execution failed. The checker searched this model with \
${bound(failure.recording.modelPreemptions)}, and the same search fails with ${weaker}.`;
  const seeItFail = linkTo(entry, `See it fail with ${weaker}`, { with: failure.ordering, step: 1 });
  if (ordering === site.written) {
    return ["right", headed(GRADES.right, `The real code uses this. ${search}`), headed(entry.headings[1], entry.reason),
    onwards(seeItFail, nextLink(entry))];
  }
  if (WEAKER[ordering].some((other) => site.choices.includes(other) && !recordingWith(other))) {
    return ["strong", headed(GRADES.strong, `${search} But a weaker choice passes too, and may be \
faster. Choose again.`)];
  }
  return ["right", headed(`${GRADES.right} for this model`, `${search} That is no proof. The real code uses \
${site.written}, since one model checks only one promise, and only within its bounds.`),
  onwards(seeItFail, nextLink(entry))];
}
