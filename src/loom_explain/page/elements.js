// The recordings, and the only ways in which the script builds the page. Strings become text
// nodes, so nothing from the source or the recordings is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

// `trace/json.rs` and the front write this. Steps are numbered from 1.
export const DATA = JSON.parse(byId("recordings").textContent);

/** Replaces the children of `parent`. Arrays are flattened, and false, null and "" are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

export function withAttributes(node, attributes) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

export function element(tag, attributes, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(node, attributes), children);
}

/** Text in which `code` is marked as in Markdown. It is for text that may quote the user's. */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 0 ? part : element("code", {}, part)));

/** The same, with *emphasis* too. */
export function prose(text) {
  const emphasise = (plain) =>
    plain.split(/\*(\w[^*]*)\*/).map((part, index) => (index % 2 === 0 ? part : element("em", {}, part)));
  return withCode(text).map((part) => (typeof part === "string" ? emphasise(part) : part));
}

/** Code that may wrap before a dot or a bracket. */
export const breakable = (code) => code.split(/(?=[.(]\w)/).map((part) => [part, element("wbr", {})]);

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const paragraph = (text, kind = "") => element("p", { class: kind }, prose(text));

/** A paragraph that starts with a heading in bold. */
export function headed(heading, text, kind = "") {
  const label = element("strong", {}, `${heading}. `);
  return element("p", { class: kind }, label, prose(capitalised(text)));
}

/** The name in the address of the list's top. */
export const TOP = "top";

/** The link to a case. `place` may hold its choice, `with`, and its `step`, as an object or as a query. */
export function address(name, place = {}) {
  const pairs = place instanceof URLSearchParams ? [...place] : Object.entries(place);
  const query = new URLSearchParams(pairs.filter(([, value]) => value !== undefined)).toString();
  return `#${name}${query && "?"}${query}`;
}

/** The name and the parameters in the browser's address. People also type `&` or `%3F` for the `?`. */
export function currentAddress() {
  const [name, ...parameters] = location.hash.slice(1).split(/[?&]|%3F/i);
  return [name, new URLSearchParams(parameters.join("&"))];
}

/** A name that is more edits than this from what was typed is not what was meant. */
const MOST_EDITS = 2;

/** Up to `count` items that `wanted` may be a mistyped name of, the nearest first. */
export function nearest(wanted, items, count, namesOf = (name) => [name]) {
  const edits = (name) => [...wanted.toLowerCase()].reduce((above, letter) => {
    const row = [above[0] + 1];
    [...name.toLowerCase()].forEach((other, i) =>
      row.push(Math.min(row[i] + 1, above[i + 1] + 1, above[i] + Number(letter !== other))));
    return row;
  }, [...Array(name.length + 1).keys()]).at(-1);
  const ranked = items.map((item) => ({ item, distance: Math.min(...namesOf(item).map(edits)) }));
  return ranked.filter(({ distance }) => distance <= MOST_EDITS)
    .sort((a, b) => a.distance - b.distance).slice(0, count).map(({ item }) => item);
}

/** The values that the browser has refused to store. They last until the page is closed. */
const unstored = new Map();

/** What `remember` has stored, in any tab. The storage may hold something else under that key. */
export function recall(key, otherwise) {
  try {
    const value = unstored.get(key) ?? JSON.parse(localStorage.getItem(`explorer-${key}`));
    return value?.constructor === otherwise.constructor ? value : otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`explorer-${key}`, JSON.stringify(value));
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
  }
}
