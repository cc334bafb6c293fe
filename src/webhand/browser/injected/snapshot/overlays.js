// Finds floating elements, which are drawn far from their place in the document: bars, menus, dialogs and backdrops. A
// view skips subtrees that are off screen, so it would otherwise miss them. The page is scanned once, in slices, and
// after that only where it changes.

import { memo } from "../cache.js";
import {
  childElementsOf,
  childrenOf,
  contains,
  deepQuery,
  elementAt,
  FIELDS,
  ownChildrenOf,
  parentOf,
  previousOf,
  selfAndAncestors,
  shadowOf,
  tagOf,
} from "../dom.js";
import { boxOf, fillsScreen, isVisible, onScreen } from "../geometry.js";
import { observeRoot, processMutations } from "../mutations.js";
import { firstBelow } from "./child_search.js";
import { floatingElements, overlayScan, unscanned } from "./floating.js";

/** @type {Generator<void>[]} The newest search comes last, and runs first. */
let scans = [];
let idling = false;

/** @param {Element} el */
function noteIfFloating(el) {
  const style = getComputedStyle(el);
  const position = style.position;
  if (position === "static" || position === "relative") return;
  const floats =
    position === "sticky"
      ? style.top !== "auto" || style.bottom !== "auto"
      : position === "fixed" || liesOutsideParent(el);
  if (floats) floatingElements.add(el);
}

/** Breadth first, since such elements are mostly near the root. @param {Element[]} roots */
function* scan(roots) {
  let count = 0;
  /** @type {Iterable<Element>[]} */
  const queue = [roots];
  for (const siblings of queue) {
    for (const el of siblings) {
      if (++count % 100 === 0) yield;
      if (!el.isConnected) continue;
      noteIfFloating(el);
      const shadow = shadowOf(el);
      if ((!shadow && !el.firstElementChild) || el instanceof SVGElement || tagOf(el) === "select") continue;
      if (getComputedStyle(el).display === "none") continue;
      if (shadow) observeRoot(shadow);
      for (const parent of shadow ? [shadow, el] : [el]) queue.push(lastToFirst(parent));
    }
  }
}

/** @param {ParentNode} parent */
function* lastToFirst(parent) {
  const last = parent instanceof HTMLFormElement ? [...ownChildrenOf(parent)].at(-1) : parent.lastElementChild;
  for (let el = last; el; el = previousOf(el)) yield el;
}

/** While the scan is unfinished, hit test the points where dialogs and bars usually are. @param {number} count */
function scanCommonSpots(count) {
  const [right, bottom] = [innerWidth - 45, innerHeight - 10];
  const [x, y] = [innerWidth / 2, innerHeight / 2];
  // prettier-ignore
  const spots = [[x, y], [x, bottom], [x, 10], [right, bottom - 30], [45, bottom - 30], [10, y], [right, y], [right, 30]];
  for (const [left, top] of spots.slice(0, count))
    for (const el of selfAndAncestors(elementAt(left, top))) noteIfFloating(el);
}

/** @param {Element} el */
function liesOutsideParent(el) {
  const [box, parent] = [boxOf(el), parentOf(el)];
  const home = parent && boxOf(parent);
  return !home || !box.height || fillsScreen(box) || box.top < home.top - 50 || box.bottom > home.bottom + 50;
}

/** @param {number} hundreds How many hundreds of elements to scan now. The rest is scanned when the page is idle. */
function continueScan(hundreds) {
  if (unscanned.size) scans = [...scans.slice(0, 1), ...scans.slice(1).slice(-5), scan([...unscanned].reverse())];
  unscanned.clear();
  while (scans.length && hundreds > 0) {
    if (scans.at(-1)?.next().done) scans.pop();
    else hundreds--;
  }
  if (scans.length && !idling) {
    idling = true;
    requestIdleCallback(() => ((idling = false), continueScan(15)));
  }
}

/** The floating elements that are on screen. */
function findFloating() {
  if (!overlayScan.started) {
    observeRoot(document);
    scans = [scan([document.documentElement])];
  }
  processMutations();
  continueScan(overlayScan.started ? 3 : 30);
  // Hit tests are slow on a very long page, so there only the first view makes them.
  if (scans.length)
    scanCommonSpots(!overlayScan.started ? 8 : document.documentElement.scrollHeight < 200 * innerHeight ? 2 : 0);
  overlayScan.started = true;
  return [...floatingElements].filter((el) => {
    if (!el.isConnected) return !floatingElements.delete(el);
    if (!Element.prototype.checkVisibility.call(el)) return false;
    const box = boxOf(el);
    return onScreen(box) || (!box.height && !!el.firstElementChild);
  });
}

const DIALOG = "dialog[open],[role=dialog],[role=alertdialog]";

/**
 * `floating` lists the floating elements on screen. If one of them covers the whole page, `above` holds the
 * elements that can still be used, and `modal` says whether they include a dialog.
 * @returns {{floating: Element[], above: Set<Element> | null, modal: boolean}}
 */
export function findOverlays() {
  const floating = findFloating();
  const clear = { floating, above: null, modal: false };
  const cover = coverAmong(floating);
  if (!cover) return clear;
  if (cover.matches(":modal")) return { floating, above: new Set([cover]), modal: true };
  const parts = partsAround(cover).filter((part) => !floating.includes(part));
  const raised = parts.filter(isOnTop);
  // If all the page's content is drawn on top of the cover, it is only a background.
  if (raised.length && raised.length === parts.length && !raised.some((part) => part.matches(DIALOG))) return clear;
  const above = new Set([cover, ...raised, ...floating.filter((el) => !contains(el, cover) && isOnTop(el))]);
  // A backdrop may lie inside its dialog.
  const around = [...selfAndAncestors(cover)].find((el) => el.matches(DIALOG));
  if (around && parts.every((part) => raised.includes(part) || !contains(around, part))) above.add(around);
  const dialogs = [...above].flatMap(dialogsIn);
  // A cover with nothing under it is the application's shell, and a dialog inside it need not be modal.
  const blocks = parts.length > raised.length || floating.some((el) => !contains(el, cover) && !contains(cover, el));
  const modal = dialogs.some((el) => blocks || el.ariaModal === "true");
  // A banner as tall as the window scrolls away with the page, so it does not block what follows it.
  if (!modal && parts.length === raised.length && getComputedStyle(cover).position !== "fixed") return clear;
  return { floating, above, modal };
}

/** @param {Element} el */
const dialogsIn = (el) => (el.matches(DIALOG) ? [el] : deepQuery(el, DIALOG).filter(isVisible));

/**
 * Whether an element may be a backdrop. One may leave a bar uncovered, or be a pseudo-element of its dialog.
 * @param {Element} el @param {Element[]} floating
 */
function mayCover(el, floating) {
  const box = boxOf(el);
  if (el.matches(":modal") || fillsScreen(box)) return true;
  if (el.matches(DIALOG)) return [5, innerWidth - 25].every((x) => elementAt(x, 5) === el) && box.top > 5;
  const large = box.width * box.height > 0.7 * innerWidth * innerHeight && getComputedStyle(el).position === "fixed";
  return (
    large &&
    floating
      .flatMap(dialogsIn)
      .some((one) => one.ariaModal === "true" && (!visibleContentOf(el) || contains(one, visibleContentOf(el))))
  );
}

/** The topmost floating element that fills the screen and receives the clicks there. @param {Element[]} floating */
function coverAmong(floating) {
  const covers = floating.filter((el) => mayCover(el, floating));
  if (!covers.length) return null;
  const spots = [
    [25, innerHeight / 2],
    [innerWidth - 25, innerHeight / 2],
    [innerWidth / 2, 25],
  ];
  const hit = spots.flatMap(([x, y]) => [...selfAndAncestors(elementAt(x, y))].find((el) => covers.includes(el)) ?? []);
  return hit.find((el) => !hit.some((other) => other !== el && contains(el, other))) ?? null;
}

/** The siblings of an element and of its ancestors that have content on screen. @param {Element} el */
function partsAround(el) {
  const line = [...selfAndAncestors(el)];
  return line.slice(1).flatMap((parent) => {
    const children = childElementsOf(shadowOf(parent) ?? parent);
    const from = children.length > 100 ? firstBelow(children, 0) : 0;
    const near = Array.from({ length: Math.min(children.length - from, 100) }, (_, at) => children[from + at]);
    return near.filter((part) => !line.includes(part) && visibleContentOf(part));
  });
}

/** A descendant that is on screen, and that a person could read or click. */
const visibleContentOf = memo((/** @type {Element} */ part) => {
  const waiting = [part];
  for (let left = 200, el; left-- && (el = waiting.pop());) {
    const box = boxOf(el);
    if (box.height ? !onScreen(box) : getComputedStyle(el).display === "none") continue;
    const nodes = childrenOf(el, 100);
    const says =
      FIELDS.has(tagOf(el)) ||
      tagOf(el) === "iframe" ||
      nodes.some((node) => node instanceof Text && /\S/.test(node.data));
    if (says && box.height && isVisible(el)) return el;
    waiting.push(...nodes.filter((node) => node instanceof Element).reverse());
  }
  return boxOf(part).height > innerHeight && onScreen(boxOf(part)) ? part : null;
});

/** @param {Element} el */
function isOnTop(el) {
  return [visibleContentOf(el) ?? el, el].some((one) => {
    const box = boxOf(one);
    const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
    return contains(el, elementAt(x, y));
  });
}
