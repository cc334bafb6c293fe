// Binary search by vertical position among an element's children.

import { bisect } from "../dom.js";
import { boxOf } from "../geometry.js";
import { floatingElements } from "./floating.js";

/**
 * The box of the first child from this index on that has a height and is not floating.
 * @param {HTMLCollection} children @param {number} index
 */
function flowingBox(children, index) {
  for (let at = index; at < Math.min(index + 20, children.length); at++) {
    const box = boxOf(children[at]);
    if (box.height && !floatingElements.has(children[at])) return box;
  }
  return null;
}

/**
 * Whether the children run from top to bottom, judged by a sample.
 * @param {HTMLCollection} children @param {CSSStyleDeclaration} style Their parent's.
 */
export function isStacked(children, style) {
  if (style.columnCount !== "auto" || style.columnWidth !== "auto") return false;
  const boxes = [0, 0.2, 0.4, 0.6, 0.8, 1].flatMap(
    (share) => flowingBox(children, Math.floor(share * (children.length - 1))) ?? [],
  );
  return boxes.every((box, at) => !at || box.top >= boxes[at - 1].top);
}

/** The index of the first child that reaches below this edge. @param {HTMLCollection} children @param {number} edge */
export const firstBelow = (children, edge) =>
  bisect(0, children.length, (at) => (flowingBox(children, at)?.bottom ?? Infinity) > edge);
