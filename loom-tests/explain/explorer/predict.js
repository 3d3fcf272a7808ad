// The first half of a case: the source, the question, and the verdict on the reader's choice.

/** A choice is an ordering. In a lesson it is the number of a run, counted from 1. */
function choicesOf(lesson) {
  if (lesson.kind === "argued") return [];
  return lesson.site?.choices ?? lesson.runs.map((_, index) => `${index + 1}`);
}

const runOf = (lesson, choice) =>
  lesson.site ? lesson.runs.find((run) => run.ordering === choice) : lesson.runs[choice - 1];

/** Builds what stays the same whatever the reader chooses. */
function showQuestion(lesson, stop) {
  const { kind, site } = lesson;
  const titles = { weakening: "Predict", argued: "An argument, with no recording" };
  fill(byId("predict-title"), titles[kind] ?? "The lesson");
  const blank = kind === "weakening" && (isFence(site) ? "fence" : "ordering");
  fill(byId("task"),
    stop.problem && headed("The setting", stop.problem, "note"),
    blank && headed("The promise", lesson.promise),
    blank && paragraph(`Which is the weakest ${blank} that keeps it?`, "ask"),
    kind === "argued" && lesson.headings.map((h, i) => headed(h, [lesson.promise, lesson.reason][i])),
    kind === "mistake" && paragraph("This code uses the structures wrongly. Which order of the \
threads' steps makes it fail? Decide, and then step through.", "ask"),
    kind === "progress" && paragraph("One thread is suspended in the middle of an operation. Can the \
others finish? Decide, and then step through each model.", "ask"));

  const button = (choice) => {
    const [name, meaning] = site
      ? [choiceName(site, choice), choiceMeaning(site, choice)]
      : [`Model ${choice}`, modelName(runOf(lesson, choice))];
    const node = element("button", { type: "button", value: choice },
      element("strong", {}, name), element("small", {}, meaning), element("span", { class: "result" }));
    node.onclick = () => location.replace(address(lesson.name, { with: choice }));
    return node;
  };
  const choices = choicesOf(lesson);
  fill(byId("choices"), choices.length > 1 && choices.map(button));
}

function showChoice(lesson, choice) {
  const { site } = lesson;
  const run = runOf(lesson, choice);
  for (const button of byId("choices").children) {
    button.ariaPressed = button.value === choice;
    // The result stays on each button that the reader has tried.
    if (site && button.value === choice) {
      fill(button.querySelector(".result"), run.recording ? "✗ fails" : "✓ passes");
    }
  }

  if (lesson.kind === "weakening") {
    const replacement = element("mark", {}, choice ? choiceName(site, choice) : "?");
    const comments = choice === site.written;
    fill(byId("subject"), listing(site.source, { site, replacement, comments }));
  } else {
    const source = site?.source ?? lesson.source;
    fill(byId("subject"), source && listing(source, { marked: Boolean(site) }));
  }
  centreListings(byId("subject"));
  const invitation = !site && stepLink(lesson, choice, "Step through it");
  fill(byId("verdict"), invitation || (run && verdict(lesson, run)));
}

function stepLink(lesson, choice, text) {
  const href = address(lesson.name, { with: choice, step: 1 });
  return element("p", { class: "onwards" }, element("a", { href }, `${text} ↓`));
}

function verdict(lesson, { ordering, recording }) {
  const { site, runs: [failure] } = lesson;
  const name = choiceName(site, ordering);
  if (recording) {
    return element("div", { class: "verdict fails" },
      headed(`✗ With ${name}, the model fails`, `Loom found an execution with \
${bound(recording.preemptions)} that breaks the promise.`),
      stepLink(lesson, ordering, "Step through it"));
  }

  const { preemptions, modelPreemptions } = failure.recording;
  const weaker = choiceName(site, failure.ordering);
  const search = `Loom searched this model with ${bound(preemptions)}, which is enough to make it \
fail with ${weaker}.`;
  let judgement;
  if (ordering === site.written) {
    judgement = [
      headed("This is what ships", `The project's tests run the model with ${bound(modelPreemptions)}.`),
      headed(lesson.headings[1], lesson.reason),
    ];
  } else if (site.sufficient.includes(ordering)) {
    judgement = headed("It is stronger than needed", "A weaker choice keeps the promise too.");
  } else {
    judgement = headed("That is no proof", `The code ships with ${site.written}, and this gives less. \
A model checks one promise within bounds, and loom leaves out some executions that the language allows.`);
  }
  return element("div", { class: "verdict passes" },
    headed(`✓ With ${name}, no execution failed`, search),
    judgement,
    stepLink(lesson, failure.ordering, `See it fail with ${weaker}`));
}
