// The recordings, and the only ways in which the script builds the page. Strings become text
// nodes, so nothing from the source or the recordings is ever parsed as markup.

const byId = (id) => document.getElementById(id);

// `trace/json.rs` and `explorer/mod.rs` write this. Steps are numbered from 1.
const DATA = JSON.parse(byId("recordings").textContent);

/** Replaces the children of `parent`. Arrays are flattened, and false, null and "" are left out. */
function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

function withAttributes(node, attributes) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

function element(tag, attributes, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(node, attributes), children);
}

/** Text in which `code` and *emphasis* are marked as in Markdown. */
function prose(text) {
  return text.split(/(`[^`]+`|\*[^*`]+\*)/).map((part, index) => {
    if (index % 2 === 0) return part;
    return element(part.startsWith("`") ? "code" : "em", {}, part.slice(1, -1));
  });
}

/** Code that may wrap before a dot or a bracket. */
const breakable = (code) => code.split(/(?=[.(]\w)/).map((part) => [part, element("wbr", {})]);

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const paragraph = (text, kind = "") => element("p", { class: kind }, prose(text));

/** A paragraph that starts with a heading in bold. */
function headed(heading, text, kind = "") {
  const label = element("strong", {}, `${heading}. `);
  return element("p", { class: kind }, label, prose(capitalised(text)));
}

/** The link to a case. `place` may hold its choice, `with`, and its `step`. */
function address(name, place = {}) {
  const query = new URLSearchParams(Object.entries(place).filter(([, value]) => value)).toString();
  return `#${name}${query && "?"}${query}`;
}
