// Scrolling: which pane a target means, where to turn the wheel, and how far it went.

import { pointsOn } from "./actionability.js";
import { nameOf, roleOf } from "./aria.js";
import { describe } from "./describe.js";
import { elementAt, isField, selfAndAncestors } from "./dom.js";
import { boxOf, onScreen } from "./geometry.js";
import { wheelListeners } from "./listeners.js";
import { canScroll, hasHiddenOverflow, remainingScroll } from "./overflow.js";
import { elementOf, refOf } from "./refs.js";
import { findOverlays } from "./snapshot/overlays.js";
import { nextFrame } from "./timing.js";
/** @import { Facts } from "./snapshot/types.js" */

/** @type {{pane: Element, from: number[], by: number[], wheel?: WheelEvent} | null} */
let scrolling = null;

/** A pane that draws its own scrollbar, and handles wheel events in a script. @param {Element} el */
const scrollsItself = (el) =>
  (wheelListeners.has(el) || el.hasAttribute("onwheel")) && el !== document.body && hasHiddenOverflow(el);

/**
 * The pane is the element's nearest scrollable ancestor. With no element it is the page. If the page cannot scroll
 * or is behind a dialog, it is the pane in the middle of the screen.
 * @param {number | null} id @param {number} dx @param {number} dy
 */
export function planScroll(id, dx, dy) {
  const page = document.scrollingElement ?? document.documentElement;
  const down = dy || Number(!dx);
  const pageMoves = down ? page.scrollHeight > innerHeight + 1 : page.scrollWidth > innerWidth + 1;
  /** @param {Element | null} el */
  const paneOf = (el) =>
    [...selfAndAncestors(el)].find((outer) => canScroll(outer, dx, down) || (down && scrollsItself(outer))) ?? page;
  const grid = [0.5, 0.75, 0.25, 0.98].flatMap((x) =>
    [0.5, 0.25, 0.1].map((y) => /** @type {[number, number]} */ ([innerWidth * x, innerHeight * y])),
  );
  const target = id ? elementOf(id) : null;
  let pane = paneOf(target);
  if (!target && (!pageMoves || findOverlays().above))
    pane = grid.map((point) => paneOf(elementAt(...point))).find((one) => one !== page) ?? page;
  if (pane !== page && !onScreen(boxOf(pane))) pane.scrollIntoView({ block: "nearest", behavior: "instant" });

  const by = [dx, dx || dy ? dy : Math.round(0.8 * Math.min(pane.clientHeight, innerHeight))];
  scrolling = { pane, from: [pane.scrollLeft, pane.scrollTop], by };
  addEventListener("wheel", noticeWheel, { capture: true, passive: true, once: true });
  const point = [...(target ? pointsOn(target) : []), ...(pane === page ? grid : pointsOn(pane))].find((spot) => {
    const hit = elementAt(...spot);
    return hit && paneOf(hit) === pane && roleOf(hit) !== "frame" && !isField(hit);
  });
  // At a pane's end the wheel would move the page behind it.
  const wheels = pane === page || hasRoom() || scrollsItself(pane);
  return {
    by,
    point: (wheels && point) || null,
    scripted: pane !== page && scrollsItself(pane),
    still: pane === page && !pageMoves,
    pane: pane === page ? null : describePane(pane),
  };
}

/** @param {Element} pane @returns {Facts} */
const describePane = (pane) =>
  isField(pane) ? describe(pane) : [refOf(pane), "pane", nameOf(pane, "") || (pane.getAttribute("id") ?? ""), "", []];

/** @param {WheelEvent} event */
function noticeWheel(event) {
  if (scrolling) scrolling.wheel = event;
}

/** How far the pane can still go: left, right, up, down. */
export function scrollRest() {
  if (!scrolling) return [0, 0, 0, 0];
  const { left, right, up, down } = remainingScroll(scrolling.pane, getComputedStyle(scrolling.pane));
  return [left, right, up, down].map(Math.round);
}

const hasRoom = () => !!scrolling?.by.some((by, axis) => by && scrollRest()[2 * axis + Number(by > 0)] > 0);

/**
 * Wait for the wheel event to scroll the pane, and scroll by script if it does not. Returns the distances moved.
 * @param {boolean} wheeled
 */
export async function finishScroll(wheeled) {
  if (!scrolling) return [0, 0];
  const { pane, from, by } = scrolling;
  const moved = () => [pane.scrollLeft - from[0], pane.scrollTop - from[1]];
  const awaited = () => !moved().some(Boolean) && hasRoom() && !scrolling?.wheel?.defaultPrevented;
  for (let frames = wheeled ? 15 : 0; frames && awaited(); frames--) await nextFrame();
  if (awaited() && !scrollsItself(pane))
    pane.scrollTo({ left: from[0] + by[0], top: from[1] + by[1], behavior: "instant" });
  return moved();
}
