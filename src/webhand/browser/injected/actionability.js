// Finds a point at which an element can be clicked, scrolling and waiting if necessary.

import { CONTROLS, roleOf } from "./aria.js";
import { clearCaches } from "./cache.js";
import { describe } from "./describe.js";
import {
  childrenOf,
  contains,
  CONTROL_SELECTOR,
  deepQuery,
  elementAt,
  focused,
  isField,
  parentOf,
  selfAndAncestors,
} from "./dom.js";
import { isUnderBar, scrollClearOfBars } from "./fixed_bars.js";
import { boxOf, isOutOfFlow, isVisible, onScreen } from "./geometry.js";
import { MAX_CLICKABLE_HEIGHT } from "./heuristics/clickable.js";
import { hoverTriggerOf } from "./heuristics/hover.js";
import { visibleProxyOf } from "./heuristics/visible_proxy.js";
import { hitsTarget, isBlankIcon, isInDisabledControl } from "./hit_target.js";
import { isPressable, listeners } from "./listeners.js";
import { Problem } from "./problem.js";
import { elementOf } from "./refs.js";
import { findOverlays } from "./snapshot/overlays.js";
import { movedBy, nextFrame } from "./timing.js";

/** The control that a click on this element would activate. @param {Element} el */
function controlAround(el) {
  for (const outer of selfAndAncestors(el)) {
    if (outer instanceof HTMLLabelElement && outer.control) return outer.control;
    if (
      CONTROLS.has(roleOf(outer)) ||
      (isPressable(outer) && boxOf(outer).height < MAX_CLICKABLE_HEIGHT && !listeners.root.has(outer))
    )
      return outer;
  }
  return el;
}

/** @param {number} x @param {number} y */
export function describeAt(x, y) {
  const el = elementAt(x, y);
  if (!el) throw new Problem("outside", { width: innerWidth, height: innerHeight });
  return describe(controlAround(el));
}

/** Where a frame's own coordinates start in this one, and their scale. @param {number} id */
export function frameOrigin(id) {
  const el = /** @type {HTMLElement} */ (elementOf(id));
  const [box, style] = [boxOf(el), getComputedStyle(el)];
  const scale = box.width / el.offsetWidth || 1;
  return [
    box.left + (el.clientLeft + parseFloat(style.paddingLeft)) * scale,
    box.top + (el.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  ];
}

/** Points to try, the middle first. @param {Element} proxy @returns {[number, number][]} */
export function pointsOn(proxy) {
  let boxes = [...proxy.getClientRects()].filter((box) => box.width > 1 && box.height > 1);
  if (!boxes.length)
    boxes = childrenOf(proxy)
      .map(boxOf)
      .filter((box) => box.width && box.height);
  if (proxy instanceof HTMLAreaElement) boxes = areaBoxes(proxy);
  const spots = [
    [0.5, 0.5],
    [0.15, 0.5],
    [0.85, 0.5],
    [0.5, 0.15],
    [0.5, 0.85],
    [0.04, 0.1],
    [0.96, 0.9],
  ];
  return boxes
    .filter(onScreen)
    .slice(0, 4)
    .flatMap((box) => {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      return spots.map(([x, y]) => /** @type {[number, number]} */ ([left + width * x, top + height * y]));
    });
}

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const image = document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`);
  if (!image) return [];
  image.scrollIntoView({ block: "nearest", behavior: "instant" });
  const numbers = area.coords.split(",").map(Number);
  const corners = area.shape.startsWith("circ") ? numbers.slice(0, 2) : numbers;
  const mean = (/** @type {number} */ axis) =>
    (2 * corners.reduce((sum, n, index) => sum + (index % 2 === axis ? n : 0), 0)) / corners.length;
  return [new DOMRect(boxOf(image).left + mean(0) - 2, boxOf(image).top + mean(1) - 2, 4, 4)];
}

/** @param {Element} hit @param {Element} el */
function coveredBy(hit, el) {
  const apart = [...selfAndAncestors(hit)].filter((outer) => !contains(outer, el));
  const cover = apart.findLast((outer) => /fixed|absolute|sticky/.test(getComputedStyle(outer).position)) ?? hit;
  const scope = cover.querySelector(CONTROL_SELECTOR) ? [cover] : [...(findOverlays().above ?? [cover])];
  const controls = scope.flatMap((top) => deepQuery(top, CONTROL_SELECTOR + ",[onclick]")).filter(isVisible);
  const hovered = apart.some((outer) => outer.matches(":hover") && outer !== cover && contains(outer, cover));
  const tip = hovered || !!hit.closest("[role=tooltip]") || !!cover.querySelector("[role=tooltip]");
  return new Problem("covered", {
    cover: describe(cover),
    controls: [...new Set(controls)].slice(0, 6).map(describe),
    tip,
  });
}

/**
 * @type {ScrollLogicalPosition[][]} The `block` and `inline` alignments to try, to move a target out from under sticky
 * bars.
 */
const ALIGNMENTS = [
  ["center", "nearest"],
  ["center", "center"],
  ["end", "nearest"],
  ["start", "nearest"],
];

/**
 * Scroll to an element if need be, and give a point on it.
 * @param {number} id @param {{enabled?: boolean, centre?: boolean, still?: boolean, stay?: boolean, loose?: boolean}}
 * how
 *   `enabled`: refuse a disabled element. `centre`: always scroll it to the centre. `still`: wait a frame first.
 * `stay`: do not scroll. `loose`: accept a point that another element covers.
 */
export async function clickablePoint(id, how) {
  const el = elementOf(id);
  for (const limit = performance.now() + 3000; isBlankIcon(el) && performance.now() < limit; clearCaches()) {
    if (!how.stay) el.scrollIntoView({ block: "nearest", behavior: "instant" }); // it may load only once on screen
    await nextFrame();
  }
  const proxy = el instanceof HTMLAreaElement ? el : visibleProxyOf(el);
  if (!proxy) throw new Problem("hidden", how.stay ? {} : { hover: hoverPointFor(el) });
  if (how.enabled && isInDisabledControl(el) && !(await becomesEnabledOnBlur(id))) throw new Problem("disabled");
  await waitForStable(proxy);
  const find = () => pointsOn(proxy).find(([x, y]) => how.loose || hitsTarget(el, elementAt(x, y)));
  // The edge that shows beside a bar is a poor place to press: the bar may grow, and a drag could not start there.
  const halfCovered = !how.stay && isUnderBar(el, pointsOn(proxy)[0]);
  let point = how.centre || halfCovered ? undefined : find();
  const scrolled = !point && !how.stay;
  const boxed = proxy.getClientRects().length ? proxy : (proxy.firstElementChild ?? parentOf(proxy) ?? proxy);
  for (const [block, inline] of scrolled ? ALIGNMENTS : []) {
    boxed.scrollIntoView({ block, inline, behavior: "instant" });
    if (block === "center" && isUnderBar(el, pointsOn(proxy)[0])) scrollClearOfBars(el, pointsOn(proxy)[0]);
    // A virtual list may turn off pointer events while it scrolls. Scrolling again would keep them off.
    if ((point = find()) || getComputedStyle(proxy).pointerEvents === "none") break;
  }
  // The page reacts to a scroll in the next frame, and may move or reuse the target.
  if (scrolled || how.still) {
    await nextFrame();
    if (window !== top) await nextFrame();
    clearCaches();
    elementOf(id);
    point = find();
  }
  if (point) return point;
  const [middle] = pointsOn(proxy);
  const hit = middle && elementAt(...middle);
  if (!hit) throw new Problem("unreachable");
  if (contains(hit, el)) throw new Problem(el.closest("[inert]") ? "inert" : "unreachable");
  const problem = coveredBy(hit, el);
  if (how.enabled) blurIfPopupCovers(hit, el);
  throw problem;
}

/** Where to put the pointer so that a hidden element appears, if anywhere. @param {Element} el */
function hoverPointFor(el) {
  const trigger = hoverTriggerOf(el);
  if (!trigger) return undefined;
  const find = () => pointsOn(trigger).find(([x, y]) => contains(trigger, elementAt(x, y)));
  if (!find()) trigger.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  return find();
}

/**
 * Blur the focused field, in case its validation enables the target. Restores the focus if it does not.
 * @param {number} id
 */
async function becomesEnabledOnBlur(id) {
  const field = focused();
  if (!isField(field) || !field.value || field.ariaExpanded === "true") return false;
  field.blur();
  await nextFrame();
  clearCaches();
  if (!isInDisabledControl(elementOf(id))) return true;
  if (document.activeElement === document.body) field.focus({ preventScroll: true });
  return false;
}

/**
 * Blur the focused field if its suggestions or calendar cover the target. The click would have blurred it anyway.
 * @param {Element} hit @param {Element} el
 */
function blurIfPopupCovers(hit, el) {
  const field = focused();
  const popup = [...selfAndAncestors(hit)].findLast((outer) => isOutOfFlow(outer) && !contains(outer, el));
  if (!popup || !isField(field) || field === el || contains(popup, field) || contains(el, field)) return;
  const [from, box] = [boxOf(field), boxOf(popup)];
  const gap = Math.min(Math.abs(box.top - from.bottom), Math.abs(from.top - box.bottom));
  if (gap < 30 && box.left < from.right && box.right > from.left) field.blur();
}

/** Wait for the short animations that move an element or one of its ancestors. @param {Element} el */
async function waitForStable(el) {
  const moving = document.getAnimations().filter((animation) => {
    const moved = movedBy(animation);
    return moved && contains(moved, el);
  });
  if (!moving.length) return;
  const limit = new Promise((resolve) => setTimeout(resolve, 1000));
  await Promise.race([Promise.allSettled(moving.map((animation) => animation.finished)), limit]);
  clearCaches();
}

/**
 * Convert a point in a child frame to this frame's coordinates, and check that nothing covers it.
 * @param {number} id @param {[number, number]} point @param {boolean} scroll Scroll it out from under fixed bars.
 */
export function pointInParentFrame(id, [x, y], scroll) {
  const [left, top, scale] = frameOrigin(id);
  const frame = elementOf(id);
  let point = [left + x * scale, top + y * scale];
  if (scroll) point = scrollClearOfBars(frame, point);
  const hit = elementAt(point[0], point[1]);
  if (hit !== frame) throw hit && !contains(hit, frame) ? coveredBy(hit, frame) : new Problem("unreachable");
  return point;
}
