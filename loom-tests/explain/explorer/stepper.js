// Steps through one recording. The current step lives in the address, so each has a link.

class Stepper {
  constructor(lesson, run, choice) {
    this.lesson = lesson;
    this.run = run;
    this.linkTo = (step) => address(lesson.name, { with: choice, step });
    /** The outcome counts as one more step. */
    this.end = run.recording.steps.length + 1;
    this.lanes = new Lanes(lesson, run.recording, this.linkTo);
    fill(byId("stepper-title"), prose(runTitle(lesson, run)));
    const { leftOut } = run.recording;
    fill(byId("left-out"), leftOut > 0 && `Steps left out: ${leftOut}. They include the setup, \
repeated reads, and words that only one thread touches.`);
  }

  /** Replaces the entry in the history, so that the browser's Back leaves the case at once. */
  go(step) {
    const before = this.step;
    this.show(step);
    // Browsers limit how often a page may do this, and a key may be held down at the end.
    if (this.step !== before) history.replaceState(null, "", this.linkTo(this.step));
    this.scrollIntoView();
  }

  show(step) {
    const { lesson, end, run: { recording, ordering } } = this;
    this.step = Math.max(0, Math.min(step, end));
    const [atStart, atEnd] = [this.step === 0, this.step === end];
    byId("stepper").classList.toggle("ended", atEnd);
    // A button that is really disabled would lose the keyboard's focus.
    for (const id of ["first", "back"]) byId(id).ariaDisabled = atStart;
    for (const id of ["next", "last"]) byId(id).ariaDisabled = atEnd;
    fill(byId("position"), atEnd ? "Outcome" : `${this.step} of ${end - 1}`);

    if (atStart) {
      fill(byId("narration"), paragraph("Time runs downwards, with a lane per thread. \
Press Next, or use the keys ← and →. Before each read, guess which write it will see."));
    } else {
      const narrate = atEnd ? narrateEnd : narrateStep;
      fill(byId("narration"), narrate(lesson, recording, this.step));
    }

    const { site } = lesson;
    // The outcome goes with the line that was changed, or else with the check that failed.
    const source = atEnd ? site?.source ?? recording.source : recording.steps[this.step - 1]?.source;
    const replacement = site && [
      element("del", {}, site.written), element("ins", {}, choiceName(site, ordering)),
    ];
    fill(byId("source"), source && listing(source, { site, replacement }));
    centreListings(byId("source"));
    this.lanes.show(this.step);
  }

  /** Shows as much as fits above the current step. On a phone the panel covers the bottom. */
  scrollIntoView() {
    byId("stepper").scrollIntoView();
    const { rows } = this.lanes;
    const row = rows[Math.min(this.step, rows.length) - 1];
    if (!row) return;
    const [box, panel] = [row, byId("panel")].map((node) => node.getBoundingClientRect());
    const visibleTo = innerHeight - (panel.left < box.right ? panel.height : 0);
    const needed = box.bottom + box.height / 4 - visibleTo;
    // At the outcome, the start of the missing edge stays below the lanes' titles.
    const start = this.step === this.end && rows[this.run.recording.edge?.from - 1];
    const titles = document.querySelector(".titles").offsetHeight;
    const allowed = start ? start.getBoundingClientRect().top - titles : Infinity;
    scrollBy(0, Math.max(0, Math.min(needed, allowed)));
  }
}
