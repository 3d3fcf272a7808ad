// Shows a function of the real source.

import { DATA, breakable, element } from "./elements.js";

export const choiceName = (site, ordering) =>
  site.isFence && ordering === "Relaxed" ? "no fence" : ordering;

/** The ordering at `site`, struck out, and the one that takes its place. */
export const changedOrdering = (site, ordering) =>
  [element("del", {}, site.written), element("ins", {}, choiceName(site, ordering))];

const isComment = (line) => line.trimStart().startsWith("//");

/** A comment of several lines becomes one, which wraps to fit. Null keeps the others' places. */
function withCommentsJoined(lines) {
  const joined = [...lines];
  for (let index = lines.length - 1; index > 0; index -= 1) {
    if (isComment(lines[index - 1]) && isComment(lines[index])) {
      const text = joined[index].replace(/^\s*\/\/\s*/, "");
      const startsAnItem = /^(\d+\.|-) /.test(text);
      joined[index - 1] += (startsAnItem ? "\n" : " ") + text;
      joined[index] = null;
    }
  }
  return joined;
}

/**
 * `source` names a function and a line of it. If the function holds `site`, `replacement` takes the
 * place of the ordering there. Comments can be left out, since they give the answer away. So can the
 * lines that are more than `context` from that line, and each gap is then marked. A `title` begins the caption.
 */
export function listing(source, options = {}) {
  const { site, replacement, comments = true, marked = [source.line], context = Infinity } = options;
  const { file, function: name, text } = DATA.functions[source.key];
  const all = withCommentsJoined(text.split("\n"));
  const lines = all.map((line, index) => {
    const distance = Math.abs(index - source.line);
    if (distance === context + 1) return element("span", { class: "line gap" }, "⋯");
    if (line === null || distance > context || (isComment(line) && !comments)) return null;
    const indent = line.length - line.trimStart().length;
    const isSite = replacement && site.source.key === source.key && site.source.line === index;
    const parts = isSite
      ? [breakable(line.slice(indent, site.column)), replacement,
         breakable(line.slice(site.column + site.written.length))]
      : breakable(line.trimStart() || " ");
    const row = element("span", { class: isComment(line) ? "line comment" : "line" }, parts);
    row.style.setProperty("--indent", indent);
    if (marked.includes(index)) row.setAttribute("aria-current", "true");
    return row;
  });
  const caption = element("figcaption", {}, options.title && `${options.title}: `,
    element("code", {}, name), ` in ${options.place ?? file}`);
  return element("figure", { class: "listing" }, caption, element("pre", {}, lines));
}
