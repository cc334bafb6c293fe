// Scrolls a point out from under fixed and sticky bars, such as a header, a cookie notice or a table's frozen column.
//
// Tests: tests/browser/actions/test_fixed_bars.py.

import { contains, elementAt, parentOf, selfAndAncestors } from "./dom.js";
import { boxOf } from "./geometry.js";
import { canScroll } from "./overflow.js";

/** Pixels between the points that are probed in the search for a gap. */
const GAP_PROBE_STEP = 8;

/** Whether `hit` is in a fixed or sticky element that `el` is not in. @param {Element | null} hit @param {Element} el */
function isInBar(hit, el) {
  for (const outer of selfAndAncestors(hit)) {
    if (contains(outer, el)) break;
    if (/fixed|sticky/.test(getComputedStyle(outer).position) && !contains(el, outer)) return true;
  }
  return false;
}

/** @param {Element} el @param {number[] | undefined} point A point on the element. */
export const isUnderBar = (el, point) => !!point && isInBar(elementAt(point[0], point[1]), el);

/**
 * The middle of the widest stretch that no bar covers, along one axis through a point. Null if there is none.
 * @param {Element} el @param {number[]} point @param {number} axis 0 for x, 1 for y.
 * @param {Element | undefined} pane The pane that scrolls along that axis, unless it is the page.
 */
function middleOfGap(el, point, axis, pane) {
  let widest = { start: 0, end: 0 };
  for (let start = 0, end = 0; end < (axis ? innerHeight : innerWidth); end += GAP_PROBE_STEP) {
    const hit = axis ? elementAt(point[0], end) : elementAt(end, point[1]);
    if (!hit || isInBar(hit, el) || (pane && !contains(pane, hit))) start = end + GAP_PROBE_STEP;
    else if (end - start > widest.end - widest.start) widest = { start, end };
  }
  return widest.end ? (widest.start + widest.end) / 2 : null;
}

/**
 * Scroll so that a point on the element lies in the widest gap between the bars. Returns where the point is now.
 * @param {Element} el @param {number[]} point
 */
export function scrollClearOfBars(el, [...point]) {
  for (const axis of [1, 0]) {
    if (!isUnderBar(el, point)) break;
    const panes = [...selfAndAncestors(parentOf(el))].filter((outer) => canScroll(outer, 1 - axis, axis));
    const goal = middleOfGap(el, point, axis, panes[0]) ?? middleOfGap(el, point, axis, undefined);
    if (goal === null) continue;
    const side = axis ? "top" : "left";
    for (const scroller of [...panes, window]) {
      const before = boxOf(el)[side];
      scroller.scrollBy({ [side]: point[axis] - goal, behavior: "instant" });
      point[axis] += boxOf(el)[side] - before;
    }
  }
  return point;
}
