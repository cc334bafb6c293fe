// Where an element is on the screen, for marking it in a screenshot.

import { frameOrigin } from "./actionability.js";
import { boxOf, onScreen } from "./geometry.js";
import { elementOf } from "./refs.js";

/** @param {DOMRect | undefined} box */
const edgesIfOnScreen = (box) => (box && onScreen(box) ? [box.left, box.top, box.right, box.bottom] : null);

/** A checkbox is often hidden behind its label, whose box then stands in for it. @param {number} id */
export function boxOnScreen(id) {
  const el = /** @type {HTMLInputElement} */ (elementOf(id));
  const boxes = [el, ...(el.labels ?? [])].map((one) => boxOf(one));
  return edgesIfOnScreen(boxes.find((box) => box.width > 1 && box.height > 1));
}

/** Convert a box in a child frame to this frame's coordinates. @param {number} id The iframe. @param {number[]} box */
export function boxInParentFrame(id, [left, top, right, bottom]) {
  const [x, y, scale] = frameOrigin(id);
  return edgesIfOnScreen(
    new DOMRect(x + left * scale, y + top * scale, (right - left) * scale, (bottom - top) * scale),
  );
}
