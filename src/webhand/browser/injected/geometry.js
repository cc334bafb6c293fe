// Where a node is drawn, and whether a person can see it.

import { memo } from "./cache.js";
import { childrenOf, NONE, parentOf, selfAndAncestors } from "./dom.js";

/** @param {Node} node @returns {DOMRect} */
export function boxOf(node) {
  if (node instanceof Element) {
    const box = Element.prototype.getBoundingClientRect.call(node);
    if (box.width || box.height || getComputedStyle(node).display !== "contents") return box;
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : NONE;
    const ends = [...assigned.slice(0, 3), ...assigned.slice(3).slice(-3)].map(boxOf);
    if (ends.length) return ends.filter((one) => one.height).reduce(unite, null) ?? box;
  }
  return spanOf(node, 0, node, node instanceof Text ? node.length : node.childNodes.length);
}

const measuringRange = new Range();

/** @param {Node} start @param {number} from @param {Node} end @param {number} to */
export function spanOf(start, from, end, to) {
  measuringRange.setStart(start, from);
  measuringRange.setEnd(end, to);
  const box = measuringRange.getBoundingClientRect();
  measuringRange.selectNodeContents(document); // a range left among the page's nodes would slow every DOM change
  return box;
}

/** @param {DOMRect | null} a @param {DOMRect} b */
export function unite(a, b) {
  if (!a) return b;
  const [left, top] = [Math.min(a.left, b.left), Math.min(a.top, b.top)];
  return new DOMRect(left, top, Math.max(a.right, b.right) - left, Math.max(a.bottom, b.bottom) - top);
}

/** @param {DOMRect} box */
export const edges = (box) => [box.left, box.top, box.right, box.bottom];

/** @param {DOMRect} a @param {DOMRect} b */
export const meets = (a, b) => a.top < b.bottom && a.bottom > b.top && a.left < b.right && a.right > b.left;

/** @param {DOMRect} box */
export const onScreen = (box) => box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;

/** @param {DOMRect} box */
export const fillsScreen = (box) =>
  box.left <= 20 && box.top <= 20 && box.right >= innerWidth - 20 && box.bottom >= innerHeight - 20;

export const MAX_ROW_HEIGHT = 150;

/** Whether an element is short enough for all its content to go on one line of a view. */
export const hasRowHeight = memo((/** @type {Element} */ el) => boxOf(el).height < MAX_ROW_HEIGHT);

/** @param {Element} el */
export const isOutOfFlow = (el) => /absolute|fixed/.test(getComputedStyle(el).position);

export const VISIBILITY_OPTIONS = { opacityProperty: true, visibilityProperty: true };

/**
 * Whether an element is moved off the page or clipped to nothing, as text for screen readers is.
 * @param {Element} el
 */
export function isVisuallyHidden(el, style = getComputedStyle(el), box = el.getBoundingClientRect()) {
  if (style.clip.startsWith("rect(") && /^rect\(([01]px,? ?){4}\)$/.test(style.clip)) return true;
  if (/^inset\(50%\)|^inset\([^)r]*100%|^circle\(0(px|%)/.test(style.clipPath)) return true;
  if (isShrunk(el, box)) return true;
  const fixed = style.position === "fixed";
  if (fixed && box.width && box.height && !onScreen(box) && !(/** @type {HTMLElement} */ (el).offsetParent))
    return true;
  if (style.direction === "rtl" && box.left > document.documentElement.scrollWidth) return true;
  if (box.left >= innerWidth && box.width && isPastTheEdge(el)) return true;
  if (box.right > 0 && box.bottom > 0) return false;
  let [x, y] = [box.right, box.bottom];
  for (const outer of selfAndAncestors(el)) [x, y] = [x + outer.scrollLeft, y + outer.scrollTop];
  return ((x < 0 || (!x && box.width > 0)) && style.direction === "ltr") || y < 0 || (!y && box.height > 0);
}

/** Whether a transform scales an element and its content to nothing. @param {Element} el @param {DOMRect} box */
export const isShrunk = (el, box) =>
  !(box.width && box.height) && el instanceof HTMLElement && el.offsetWidth > 1 && el.offsetHeight > 1;

/** For an element to the right of the viewport: whether no ancestor can be scrolled to reach it. @param {Element} el */
function isPastTheEdge(el) {
  const overflows = [...selfAndAncestors(parentOf(el))].map((outer) => getComputedStyle(outer).overflowX);
  return (
    overflows.slice(-2).some((one) => /hidden|clip/.test(one)) && !overflows.some((one) => /auto|scroll/.test(one))
  );
}

/** Whether a person could see the element, by scrolling if need be. @param {Element} el @returns {boolean} */
export function isVisible(el) {
  if (!el.checkVisibility(VISIBILITY_OPTIONS)) {
    const parent = parentOf(el);
    return getComputedStyle(el).display === "contents" && !!parent && isVisible(parent);
  }
  const box = el.getBoundingClientRect();
  if (box.width <= 1 || box.height <= 1) {
    const spills = getComputedStyle(el).overflow === "visible";
    return spills && holdsVisible(el);
  }
  return !isVisuallyHidden(el);
}

/**
 * Whether any child is visible. For a `display: contents` child, `isVisible` would ask the parent again, so check its
 * children.
 * @param {Element} el @returns {boolean}
 */
const holdsVisible = (el) =>
  childrenOf(el).some(
    (child) =>
      child instanceof Element &&
      (getComputedStyle(child).display === "contents" ? holdsVisible(child) : isVisible(child)),
  );

/**
 * Whether an element may have no size only because its image is still loading. Actions do not wait for images.
 * @param {Element} el
 */
export function isLoadingImage(el) {
  const image = el instanceof HTMLImageElement ? el : el.querySelector("img");
  return image
    ? !image.complete && image.checkVisibility(VISIBILITY_OPTIONS)
    : getComputedStyle(el).content.startsWith("url(");
}
