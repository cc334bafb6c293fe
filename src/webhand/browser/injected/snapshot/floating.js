// The floating elements found so far, and the subtrees that overlays.js still has to scan for more.

/** @type {Set<Element>} */
export const floatingElements = new Set();

/** @type {Set<Element>} Subtrees that changed since they were searched. */
export const unscanned = new Set();

export const overlayScan = { started: false };

/** @param {Element} el */
export function scanLater(el) {
  if (!overlayScan.started) return;
  if (unscanned.size > 2000) (unscanned.clear(), unscanned.add(document.documentElement));
  unscanned.add(el);
}
