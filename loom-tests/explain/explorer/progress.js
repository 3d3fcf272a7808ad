// Which cases the reader has done, and which come next.

import { DATA, address, element, recall, remember } from "./elements.js";

const done = new Set(recall("done", []));

export const caseNamed = (name) => DATA.cases.find((entry) => entry.name === name);
export const isDone = (entry) => done.has(entry.name);
export const score = (entries) => `${entries.filter(isDone).length} of ${entries.length} done`;

export const COURSE = DATA.course.flatMap((part) => part.cases).map(caseNamed);

export function markDone(entry) {
  // Another tab may have added some.
  [...recall("done", []), entry.name].forEach((name) => done.add(name));
  remember("done", [...done]);
}

/** A case's name may give its answer away, so the address has its group and a hash of the name. */
export function idOf({ name, kind }) {
  if (kind !== "weakening") return name;
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 36 ** 4, 0);
  return `${name.split("/")[0]}/${hash.toString(36)}`;
}

export const linkTo = (entry, text, place) => element("a", { href: address(idOf(entry), place) }, text);

/** The link onward in the course, and in the reference if that differs. */
export function nextLinks(entry) {
  const [inCourse, inReference] = [COURSE, DATA.cases].map((all) => all[all.indexOf(entry) + 1]);
  const toTheList = (text) => element("a", { href: "#" }, text);
  if (!COURSE.includes(entry)) return [inReference ? linkTo(inReference, "Next case") : toTheList("Back to the list")];
  return [
    inCourse ? linkTo(inCourse, "Next case") : toTheList("End of the course"),
    inReference && inReference !== inCourse && linkTo(inReference, "Next in the reference"),
  ];
}
