// Steps through one recording. The current step lives in the address, so each has a link.

import { byId, element, fill, paragraph, withCode } from "./elements.js";
import { front } from "./front.js";
import { Lanes } from "./lanes.js";
import { changedOrdering, listing } from "./source.js";
import { narrateEnd, narrateStep } from "./words.js";

/** The panel shows up to this many lines of source on each side of a step's own. */
const CONTEXT = 4;

/** The shadow at the panel's foot hides this many pixels. */
const SHADOW = 6;

export class Stepper {
  constructor(entry, choice) {
    Object.assign(this, { entry, choice, run: front.run(entry, choice) });
    const { steps, leftOut } = this.run.recording;
    this.linkTo = (step) => front.link(entry, { with: choice, step });
    /** The outcome counts as one more step. */
    this.end = steps.length + 1;
    this.lanes = new Lanes(entry, this.run.recording, this);
    fill(byId("stepper-title"), withCode(entry.summary), " ",
      element("small", {}, front.subtitle(entry, this.run)));
    fill(byId("left-out"), leftOut > 0 && `Steps left out: ${leftOut}. They include the setup, \
repeated reads, and words that only one thread touches.`);
  }

  /** Replaces the entry in the history, so that the browser's Back leaves the execution at once. */
  go(step) {
    const before = this.step;
    // The notice was about the step in the address.
    byId("notice").hidden = true;
    this.show(step);
    // Browsers limit how often a page may do this, and a key may be held down at the end.
    if (this.step !== before) history.replaceState(null, "", this.linkTo(this.step));
  }

  show(step) {
    const { entry, end, run: { recording } } = this;
    this.step = Math.max(0, Math.min(step, end));
    const [atStart, atEnd] = [this.step === 0, this.step === end];
    // A button that is really disabled would lose the keyboard's focus.
    for (const id of ["first", "back"]) byId(id).ariaDisabled = atStart;
    for (const id of ["next", "last"]) byId(id).ariaDisabled = atEnd;
    fill(byId("position"), atEnd ? "Outcome" : `${this.step} of ${end - 1}`);

    if (atStart) {
      fill(byId("narration"), paragraph("Time runs downwards, with a lane per thread. \
Press Next, or use the keys ← and →. Before each read, guess which write it will see."));
    } else if (atEnd) {
      // The front's links come early, where a pinned line of source doesn't cover them.
      const [headline, edge] = narrateEnd(recording);
      fill(byId("narration"), headline, front.outcome(entry, this.run), edge);
    } else {
      fill(byId("narration"), narrateStep(entry, recording, this.step));
    }
    fill(byId("source"), this.source(CONTEXT));
    fill(byId("extra"), front.extra(entry, this.run, atEnd));
    this.lanes.show(this.step);
    this.fit();
  }

  /** The outcome goes with the line that was changed, or else with the check that failed. */
  source(context) {
    const { entry: { site }, run: { recording, ordering } } = this;
    const step = recording.steps[this.step - 1];
    const [source, title] = this.step < this.end ? [step?.source]
      : site ? [site.source, "The line that was changed"] : [recording.source, "The check that fails"];
    const replacement = site && changedOrdering(site, ordering);
    if (source) return listing(source, { site, replacement, context, title, place: step?.place });
    return step && paragraph("This step has no source to show. It is inside the standard library, or \
inside a stand-in for code that a model can't run.", "note");
  }

  /**
   * Leaves the marked line of source in view. A low panel gets fewer lines around it. If the text above
   * still takes too much room, the line stays at the panel's foot, and the text scrolls behind it.
   */
  fitSource() {
    const [panel, source] = [byId("panel"), byId("source")];
    const bottom = (node) => node?.getBoundingClientRect().bottom;
    source.classList.remove("pinned");
    panel.scrollTop = 0;
    for (let context = CONTEXT; context >= 0; context -= 1) {
      const line = fill(source, this.source(context)).querySelector("[aria-current]");
      if (!line || bottom(line) <= bottom(panel) - SHADOW) return;
    }
    source.classList.add("pinned");
  }

  /** Brings the current step into view, with as much as fits of what it refers to. */
  fit() {
    this.fitSource();
    this.lanes.draw();
    const scroller = byId("scroller");
    const row = this.lanes.rows[Math.min(this.step, this.end - 1) - 1];
    const bottom = row ? row.getBoundingClientRect().bottom - byId("lanes").getBoundingClientRect().top : 0;
    scroller.scrollTop = bottom - scroller.clientHeight + Math.min(40, scroller.clientHeight / 8);
    this.pointOffScreen();
  }

  pointOffScreen() {
    const top = document.querySelector(".titles").getBoundingClientRect().bottom;
    const cards = this.lanes.currentCards().filter((card) => card.getBoundingClientRect().top < top - 2);
    const names = cards.map(({ dataset }) => (dataset.step === "0" ? "the first value" : `step ${dataset.step}`));
    const sign = fill(byId("off-screen"), `↑ ${[...new Set(names)].join(", ")}`);
    sign.hidden = cards.length === 0;
    sign.onclick = () => cards[0].scrollIntoView({ block: "center" });
  }
}
