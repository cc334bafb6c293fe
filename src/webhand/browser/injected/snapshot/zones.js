// Where a line lies relative to the viewport.

/** @import { Scope } from "./types.js" */

export const ABOVE = -1,
  INSIDE = 0,
  BELOW = 1,
  FIXED = 2;

/** @param {number} top @param {number} bottom @param {Scope} scope */
export function zoneOf(top, bottom, scope) {
  if (top >= scope.bottom) return BELOW;
  return bottom <= scope.top && top < scope.top ? ABOVE : scope.floating ? FIXED : INSIDE;
}

/**
 * The zone of a block, whose content may overflow below it.
 * @param {Element} el @param {DOMRect} box @param {Scope} scope
 */
export function zoneOfBlock(el, box, scope) {
  const zone = zoneOf(box.top, box.bottom, scope);
  if (zone !== ABOVE || box.top + el.scrollHeight <= scope.top) return zone;
  return getComputedStyle(el).overflow === "visible" ? zoneOf(box.top, scope.bottom, scope) : zone;
}
