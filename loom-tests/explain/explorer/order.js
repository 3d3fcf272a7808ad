// The two orders of the cases, the course and the reference, and the links along them. A case of the course
// is in both, so its address has `in=reference` while the reader follows the reference.

import { DATA, TOP, address, currentAddress, element } from "./elements.js";

export const caseNamed = (name) => DATA.cases.find((entry) => entry.name === name);

export const COURSE = DATA.course.flatMap((part) => part.cases).map(caseNamed);
export const REFERENCE = DATA.cases;

/** The order that the reader follows at the case that is open. */
const orderAt = (entry) =>
  (COURSE.includes(entry) && currentAddress()[1].get("in") !== "reference" ? COURSE : REFERENCE);

/** A case's name may give its answer away, so the address has its group and a hash of the name. */
export function idOf({ name, kind }) {
  if (kind !== "weakening") return name;
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 36 ** 4, 0);
  return `${name.split("/")[0]}/${hash.toString(36)}`;
}

export function addressOf(entry, place, order = orderAt(entry)) {
  const isAmbiguous = order === REFERENCE && COURSE.includes(entry);
  return address(idOf(entry), { in: isAmbiguous ? "reference" : undefined, ...place });
}

export const linkTo = (entry, text, place, order) => element("a", { href: addressOf(entry, place, order) }, text);

export function position(entry) {
  const order = orderAt(entry);
  return `${order === COURSE ? "Case" : "Reference, case"} ${order.indexOf(entry) + 1} of ${order.length}`;
}

export function nextLink(entry) {
  const order = orderAt(entry);
  const next = order[order.indexOf(entry) + 1];
  if (next) return linkTo(next, "Next case", {}, order);
  const [name, text] = order === COURSE ? [TOP, "End of the course"] : ["", "Back to the list"];
  return element("a", { href: address(name) }, text);
}
