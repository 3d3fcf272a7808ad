// Says in sentences what a recording holds. Nothing here knows any one case.

const MEANINGS = {
  Relaxed: "atomic, but orders nothing else",
  Acquire: "sees all that came before the Release that it reads",
  Release: "publishes all that came before it",
  AcqRel: "both Acquire and Release",
  SeqCst: "also in one order that all threads agree on",
};

const FENCE_MEANINGS = {
  Relaxed: "take the line out",
  Acquire: "makes the loads before it Acquire",
  Release: "makes the stores after it Release",
};

const isFence = (site) => site.call === "fence";

const choiceName = (site, ordering) =>
  isFence(site) && ordering === "Relaxed" ? "no fence" : ordering;

const choiceMeaning = (site, ordering) =>
  (isFence(site) && FENCE_MEANINGS[ordering]) || MEANINGS[ordering];

const modelName = (run) => run.model.split("::").at(-1).replaceAll("_", " ");

function runTitle({ site, runs }, run) {
  if (site) {
    const { function: name } = DATA.functions[site.source.key];
    return `With ${choiceName(site, run.ordering)} in \`${name}\``;
  }
  return runs.length > 1 ? `Model ${runs.indexOf(run) + 1}: ${modelName(run)}` : "The execution";
}

const list = (items) => new Intl.ListFormat("en-GB").format(items.map(String));

const stepsNamed = (numbers) => `step${numbers.length > 1 ? "s" : ""} ${list(numbers)}`;

function bound(preemptions) {
  if (preemptions === null) return "any number of preemptions";
  if (preemptions === 0) return "no preemption";
  return `up to ${preemptions} preemption${preemptions > 1 ? "s" : ""}`;
}

/** What happens at the step that is the recording's fault. */
const faultLabel = ({ kind }) =>
  ({ mistake: "goes wrong", progress: "gets stuck" })[kind] ?? "breaks the promise";

const edgeName = (edge) =>
  edge.kind === "seq-cst" ? "no SeqCst order with" : "no edge to";

/** The paragraphs about step `number`. */
function narrateStep(lesson, recording, number) {
  const step = recording.steps[number - 1];
  const call = step.call && element("code", {}, step.call);
  const thread = element("strong", {}, `${capitalised(recording.lanes[step.lane])}: `);
  return [
    element("p", { class: "headline" }, thread, call, " ", prose(step.effect)),
    step.changed && paragraph(`This is the line that you changed. It ships as ${lesson.site.written}.`),
    step.saw && !step.missed && paragraph(whatItSaw(recording, step)),
    step.missed && headed("Old value", whatItMissed(recording, step), "alarm"),
    step.racesWith && headed("Data race", `Step ${step.racesWith} used the same plain memory, and \
nothing makes that step happen before this one. The behaviour is undefined.`, "alarm"),
    step.neverWoken && paragraph("In this execution, nobody will wake it."),
    step.spins && paragraph("It repeats this step again and again, with the same result."),
    step.kind === "suspend" && paragraph("The system may stop a thread anywhere, for any time."),
    number === recording.fault &&
      element("p", { class: "fault" }, `✗ This is where it ${faultLabel(lesson)}.`),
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
${stepsNamed(step.missed)}. That write has run, but no ordering makes this load see it.`;
}

/** The paragraphs that follow the last step. */
function narrateEnd(lesson, recording) {
  const [promise, reason] = lesson.headings;
  const fails = recording.fault !== null;
  const conclusion = `${fails ? "✗" : "✓"} ${recording.conclusion}`;
  return [
    paragraph(conclusion, fails ? "headline alarm" : "headline"),
    !lesson.site && headed(promise, lesson.promise),
    recording.edge && headed(`What ${lesson.site.written} adds`, whatTheEdgeDoes(recording), "edge"),
    headed(reason, lesson.reason),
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
