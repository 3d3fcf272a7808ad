// The front of loom-explain's page: the findings, each with its source or its execution.

import { DATA, address, byId, element, fill, paragraph, withCode } from "./elements.js";
import { changedOrdering, listing } from "./source.js";

const link = (entry) => element("a", { href: address(entry.name) }, withCode(entry.summary));
const after = (entry) => DATA.cases[DATA.cases.indexOf(entry) + 1];

export const front = {
  /** The name by which the address knows a case. Its own name is understood too. */
  id: (entry) => entry.name,

  /** The address of a case, or of a `place` in it. */
  link: (entry, place) => address(entry.name, place),

  /** The values of the address's `with`. Each names one of the case's runs. */
  choices: (entry) => entry.runs.map((_, index) => `${index + 1}`),

  /** With no `choice`, it is the run that a bare link to a step means. */
  run: (entry, choice) => entry.runs[(choice ?? 1) - 1],

  /** The step that a bare link to the case opens. Without one, it opens `#case`. */
  firstStep: ({ runs: [run] }) => run && (run.recording.fault ?? run.recording.steps.length + 1),

  /** Fills `#index`. Each link to a case needs the address that `link` gives it. */
  showIndex() {
    fill(byId("sections"), DATA.sections.map(({ title, text, group }) => {
      const entries = DATA.cases.filter(({ name }) => name.startsWith(group));
      return element("section", { class: "list" }, element("h2", {}, title), paragraph(text, "note"),
        element("ul", {}, entries.map((entry) => element("li", {}, link(entry)))));
    }));
  },

  /** Fills `#case`. */
  showCase(entry) {
    const section = DATA.sections.find(({ group }) => entry.name.startsWith(group));
    fill(byId("summary"), withCode(entry.summary));
    const { source, site, weaker } = entry;
    fill(byId("details"), paragraph(section.text),
      source && listing(source, { site, replacement: site && changedOrdering(site, weaker) }),
      entry.output && element("pre", { class: "output" }, entry.output));
  },

  /** What follows the title of an execution. */
  subtitle: () => null,

  /** The links in the header. */
  neighbours: (entry) => [after(entry) && element("a", { href: address(after(entry).name) }, "Next case")],

  /** What follows the outcome. */
  outcome: (entry) => after(entry) && element("p", { class: "onwards" }, "Next: ", link(after(entry))),

  /** What follows the text and the source of any step. The last argument says whether it is the outcome. */
  extra: ({ site, repair }, run) => [
    site && !byId("source").querySelector("del") &&
      listing(site.source, { site, replacement: changedOrdering(site, run.ordering), context: 0 }),
    repair && element("p", { class: "repair" }, withCode(repair)),
  ],
};
