// Elements that are drawn far from their place in the document: bars, menus, dialogs and their backdrops.
// A view skips whatever lies off screen, so it has to be told of these. They are found once, a slice at a
// time, and looked for again only where the page changes.

/** @type {Set<Element>} */
const floaters = new Set();
/** @type {Set<Element>} Subtrees that changed since they were searched. */
const unswept = new Set();
/** @type {Generator<void>[]} The newest search comes last, and runs first. */
let sweeps = [];
let sweptOnce = false;
let idling = false;

/** @param {Element} el */
function sweepLater(el) {
  if (!sweptOnce) return;
  if (unswept.size > 2000) (unswept.clear(), unswept.add(document.documentElement));
  unswept.add(el);
}

/** Breadth first, since such elements are mostly near the root. @param {Element[]} level */
function* sweep(level) {
  let count = 0;
  /** @param {Element} el @param {Element[]} next */
  const inspect = (el, next) => {
    const position = getComputedStyle(el).position;
    if (position === "fixed" || position === "sticky" || (position === "absolute" && strays(el))) floaters.add(el);
    if ((el.firstElementChild || shadowOf(el)) && !(el instanceof SVGElement) && el.localName !== "select")
      next.push(el);
  };
  /** @type {Element[]} */
  let parents = [];
  for (const el of level) {
    if (el.isConnected) inspect(el, parents);
    if (++count % 128 === 0) yield;
  }
  while (parents.length) {
    /** @type {Element[]} */
    const next = [];
    for (const parent of parents) {
      if (!parent.checkVisibility() && getComputedStyle(parent).display !== "contents") continue;
      const shadow = shadowOf(parent);
      if (shadow) watch(shadow);
      for (const root of shadow ? [shadow, parent] : [parent]) {
        for (let el = root.lastElementChild; el; el = el.previousElementSibling) {
          inspect(el, next);
          if (++count % 128 === 0) yield;
        }
      }
    }
    parents = next;
  }
}

/** @param {DOMRect} box */
const fillsScreen = (box) =>
  box.left <= 20 && box.top <= 20 && box.right >= innerWidth - 20 && box.bottom >= innerHeight - 20;

/** @param {Element} el */
function strays(el) {
  const box = el.getBoundingClientRect();
  const home = parentOf(el)?.getBoundingClientRect();
  return !home || !box.height || fillsScreen(box) || box.top < home.top - 50 || box.bottom > home.bottom + 50;
}

/** @param {number} milliseconds */
function sweepFor(milliseconds) {
  const end = performance.now() + milliseconds;
  if (unswept.size) sweeps = [...sweeps.slice(0, 1), ...sweeps.slice(1).slice(-20), sweep([...unswept].reverse())];
  unswept.clear();
  while (sweeps.length && performance.now() < end) if (sweeps.at(-1)?.next().done) sweeps.pop();
  if (sweeps.length && !idling) {
    idling = true;
    requestIdleCallback(() => ((idling = false), sweepFor(3)));
  }
}

/**
 * `afloat`: the floaters on screen. `above`: if one of them blocks the whole page, those that can still be
 * used. `modal`: whether the page calls that a dialog.
 */
function layers() {
  if (!sweptOnce) {
    watch(document);
    sweeps = [sweep([document.documentElement])];
  }
  noticeChanges();
  sweepFor(sweptOnce ? 4 : 25);
  sweptOnce = true;

  /** @type {Element[]} */
  const afloat = [];
  for (const el of floaters) {
    if (!el.isConnected) floaters.delete(el);
    else if (el.checkVisibility() && (onScreen(boxOf(el)) || !boxOf(el).height)) afloat.push(el);
  }
  const covers = afloat.filter((el) => el.matches(":modal") || fillsScreen(boxOf(el)));
  /** @param {number} x @param {number} y */
  const coverAt = (x, y) => {
    const stack = document.elementsFromPoint(x, y);
    return (
      covers.find((el) => holds(el, elementAt(x, y))) ??
      covers.find((el) => stack[1] === el && afloat.some((top) => top.contains(stack[0])))
    );
  };
  const cover = covers.length ? (coverAt(25, innerHeight / 2) ?? coverAt(innerWidth - 25, innerHeight / 2)) : null;
  // A backdrop that the page's own content is drawn over, such as a fixed picture, blocks nothing.
  if (!cover || !afloat.some((el) => holds(el, elementAt(innerWidth / 2, innerHeight / 2))))
    return { afloat, above: null, modal: false };
  const above = new Set(afloat.filter((el) => el === cover || (!holds(el, cover) && isOnTop(el))));
  const DIALOG = "dialog[open],[role=dialog],[role=alertdialog]";
  const modal = [...above].some((el) => el.matches(DIALOG) || [...el.querySelectorAll(DIALOG)].some(isVisible));
  return { afloat, above, modal };
}

/** @param {Element} el */
function isOnTop(el) {
  const box = boxOf(el);
  const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
  const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
  return holds(el, elementAt(x, y));
}
