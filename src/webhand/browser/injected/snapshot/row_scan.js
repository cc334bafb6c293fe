// Scrolling through a list that draws only the rows that are in view.

import { contains, deepQuery, selfAndAncestors } from "../dom.js";
import { nodesById } from "../node_ids.js";
import { Problem } from "../problem.js";
import { nextFrame } from "../timing.js";

/**
 * These are held as elements, because an element's number changes when the page reuses it for other rows.
 * @type {{list: Element, around: Element, vertical: Element, horizontal: Element} | null}
 */
let rowScan = null;

export const scannedElements = () => rowScan;

/**
 * Returns the scroll position to come back to, and the inner and full width of the pane that scrolls sideways.
 * @param {number} listId @param {number} firstId The list's first part, such as its headings.
 * @param {number} scrollerId The pane that scrolls up and down, or 0 for the page.
 */
export function beginRowScan(listId, firstId, scrollerId) {
  const page = document.scrollingElement ?? document.documentElement;
  const [list, first, vertical] = [listId, firstId, scrollerId].map((id) => (id ? nodesById.get(id)?.deref() : page));
  if (!(list instanceof Element && first instanceof Element && vertical instanceof Element)) throw new Problem("stale");
  const around = [...selfAndAncestors(list)].find(
    (el) => contains(el, first) && (!scrollerId || contains(el, vertical)),
  );
  const [horizontal = vertical] = [list, ...deepQuery(list, "*")]
    .filter((el) => el.scrollWidth > el.clientWidth + 2 && /auto|scroll/.test(getComputedStyle(el).overflowX))
    .sort((a, b) => b.clientHeight - a.clientHeight);
  rowScan = { list, around: scrollerId && around ? around : document.documentElement, vertical, horizontal };
  return [horizontal.scrollLeft, vertical.scrollTop, horizontal.clientWidth, horizontal.scrollWidth];
}

/** Scroll, and give the page two frames in which to draw. @param {number} left @param {number} top */
export async function moveRowScan(left, top) {
  rowScan?.horizontal.scrollTo({ left, behavior: "instant" });
  rowScan?.vertical.scrollTo({ top, behavior: "instant" });
  await nextFrame();
  await nextFrame();
}
