// Says in sentences what a recording holds. Nothing here knows any one case.

import { capitalised, element, headed, paragraph, withCode } from "./elements.js";

const list = (items) => new Intl.ListFormat("en-GB").format(items.map(String));

export const stepsNamed = (numbers) => `step${numbers.length > 1 ? "s" : ""} ${list(numbers)}`;

/** What happens at the step that is the recording's fault. */
export const faultLabel = ({ kind }) =>
  ({ weakening: "breaks the promise", progress: "gets stuck" })[kind] ?? "goes wrong";

export const edgeName = (edge) => (edge.kind === "seq-cst" ? "no SeqCst order with" : "no edge to");

/** The paragraphs about step `number`. */
export function narrateStep(entry, recording, number) {
  const step = recording.steps[number - 1];
  const call = step.call && element("code", {}, step.call);
  const thread = element("strong", {}, `${capitalised(recording.lanes[step.lane])}: `);
  return [
    element("p", { class: "headline" }, thread, call, " ", withCode(step.effect)),
    step.inside && paragraph(`This step is in \`${step.inside}\`, during the call in the marked line.`, "note"),
    step.written && paragraph(`This is the line that was changed. The source has ${step.written}.`),
    step.saw && !step.missed && element("p", {}, whatItSaw(recording, step)),
    step.missed && headed("Old value", whatItMissed(recording, step), "alarm"),
    step.outOfDateBy && headed("Soon out of date", `That is true now. But step ${step.outOfDateBy} \
changes the word, and this thread goes on as if it hadn't.`, "alarm"),
    step.unordered && headed("No order", `${step.unordered}. So this read doesn't make what came before \
that write visible here.`, "alarm"),
    step.usesFreedMemory && headed("Use after free", `${step.freedBy ? `Step ${step.freedBy}` : "A thread"} \
has freed this object. The behaviour is undefined.`, "alarm"),
    step.racesWith && headed("Data race", `Step ${step.racesWith} used the same memory, and at least \
one of the two accesses is not atomic. Nothing makes that step happen before this one. The behaviour is undefined.`, "alarm"),
    step.neverWoken && paragraph("In this execution, nobody will wake it."),
    step.spins && paragraph("It repeats this step again and again."),
    step.kind === "suspend" && paragraph("The system may stop a thread anywhere, for any time."),
    number === recording.fault &&
      element("p", { class: "fault" }, `✗ This is where it ${faultLabel(entry)}.`),
  ];
}

function origin(recording, step) {
  if (typeof step.saw !== "number") return "the value from before step 1";
  const { lane } = recording.steps[step.saw - 1];
  return `what ${lane === step.lane ? "it" : recording.lanes[lane]} wrote in step ${step.saw}`;
}

function whatItSaw(recording, step) {
  const from = origin(recording, step);
  if (step.kind === "update") return `In one atomic step, it reads and replaces ${from}.`;
  if (step.kind === "failed-cas") return `It expected another value, and finds ${from}.`;
  return `It sees ${from}.`;
}

function whatItMissed(recording, step) {
  return `It sees ${origin(recording, step)}, and misses the newer value from \
${stepsNamed(step.missed)}. That write has run, but the orderings in this execution are too weak to \
make this load see it.`;
}

/** The paragraphs that follow the last step. */
export function narrateEnd(recording) {
  const { fails, conclusion, edge, steps } = recording;
  const written = steps.find((step) => step.written)?.written ?? "the real ordering";
  return [
    element("p", { class: fails ? "headline alarm" : "headline" }, fails ? "✗ " : "✓ ", withCode(conclusion)),
    edge && headed(`What ${written} adds`, whatTheEdgeDoes(recording), "edge"),
  ];
}

function whatTheEdgeDoes({ edge, steps }) {
  const { from, to, earlier, later } = edge;
  const link = edge.kind === "seq-cst"
    ? `Steps ${from} and ${to} would both be in the one order of SeqCst operations, step ${from} first.`
    : `Step ${to} would acquire what step ${from} releases.`;
  const result = steps[later - 1].racesWith
    ? `So step ${earlier} would happen before step ${later}, with no race.`
    : `So step ${later} could not miss the write of step ${earlier}.`;
  return `${link} ${result}`;
}
