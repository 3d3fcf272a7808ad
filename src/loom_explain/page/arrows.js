// Draws arrows between the cards of the lanes. A row has only one card, so an arrow can leave a card
// sideways, and run up or down in the gap beside the card that it points to.

import { element, fill, shape, withAttributes } from "./elements.js";

/** Each kind has its own dashes and its own head, so that colour is never needed. */
export const ARROWS = {
  saw: { head: "M-9,-5 L0,0 L-9,5 Z", meaning: "saw this write" },
  missed: { head: "M-11,-5 L-1,5 M-11,5 L-1,-5", meaning: "missed this write" },
  race: { head: "M-12,0 L-6,-5 L0,0 L-6,5 Z", meaning: "races with" },
  edge: { head: "M-12,-7 L0,0 L-12,7 Z", meaning: "the edge that the real ordering adds" },
};

/** `direction` is 1 if the path arrives going right, and -1 if going left. */
function arrow(kind, path, [x, y], direction) {
  const transform = `translate(${x} ${y}) scale(${direction} 1)`;
  return shape("g", { class: `arrow ${kind}` },
    shape("path", { class: "shaft", d: path }),
    kind === "edge" && shape("path", { class: "core", d: path }),
    shape("path", { class: "head", d: ARROWS[kind].head, transform }));
}

export function legendItem(kind) {
  const sample = arrow(kind, "M2,9 H36", [42, 9], 1);
  const picture = shape("svg", { width: 44, height: 18, "aria-hidden": true }, sample);
  return element("li", {}, picture, ARROWS[kind].meaning);
}

/** Each link has a `kind`, the cards `from` and `to`, and whether it is `current`. */
export function drawArrows(canvas, links, laneCount) {
  const frame = canvas.getBoundingClientRect();
  const gap = parseFloat(getComputedStyle(canvas.parentElement).getPropertyValue("--gap"));
  const taken = [];

  // Arrows of different kinds leave a card, and reach one, at different heights.
  const heights = { saw: [0.42, 0.58], missed: [0.2, 0.2], race: [0.2, 0.2], edge: [0.8, 0.8] };
  const anchor = (card, side, height) => {
    const box = card.getBoundingClientRect();
    const x = side > 0 ? box.right : box.left;
    return [x - frame.left, box.top + box.height * height - frame.top];
  };

  const draw = ({ kind, from, to, current }) => {
    const [fromLane, toLane] = [from, to].map((card) => Number(card.dataset.lane));
    const outerSide = toLane === laneCount - 1 ? 1 : -1;
    const toSide = Math.sign(fromLane - toLane) || outerSide;
    const [x1, y1] = anchor(from, fromLane === toLane ? toSide : -toSide, heights[kind][0]);
    const [x2, y2] = anchor(to, toSide, heights[kind][1]);

    // Arrows that overlap in one gap take different tracks, from its middle outwards.
    const run = { gap: toLane + toSide / 2, top: Math.min(y1, y2), bottom: Math.max(y1, y2) };
    const rivals = taken.filter((r) => r.gap === run.gap && r.top < run.bottom && run.top < r.bottom);
    const tracks = [0, 2, -2, 1, -1];
    run.track = tracks.find((track) => rivals.every((rival) => rival.track !== track)) ?? 0;
    taken.push(run);
    const x = x2 + (toSide * gap) / 2 + (run.track * gap) / 8;

    const radius = Math.min(gap / 6, Math.abs(y2 - y1) / 2);
    const [out, along] = [Math.sign(x - x1) * radius, Math.sign(y2 - y1) * radius];
    const path = `M${x1},${y1} H${x - out} Q${x},${y1} ${x},${y1 + along} V${y2 - along} \
Q${x},${y2} ${x - toSide * radius},${y2} H${x2 + toSide * 6}`;
    const drawn = arrow(kind, path, [x2, y2], -toSide);
    drawn.classList.toggle("past", !current);
    return withAttributes(drawn, { "data-from": from.dataset.step, "data-to": to.dataset.step });
  };
  // The latest arrows choose their tracks first, and are drawn on top.
  fill(canvas, links.toReversed().map(draw).toReversed());
}
