// Whether an element scrolls, and in which directions.

import { NONE } from "./dom.js";

/** Pixels. `scrollHeight` and `clientHeight` are rounded, so a pane at its end may seem to have this much left. */
const SCROLL_TOLERANCE = 2;

/** How far a pane can still scroll in each direction. @param {Element} pane @param {CSSStyleDeclaration} style */
export function remainingScroll(pane, style) {
  const rangeX = pane.scrollWidth - pane.clientWidth;
  const rangeY = pane.scrollHeight - pane.clientHeight;
  // A pane that starts at its bottom, as a chat does, or at its right edge, has scroll offsets from -range to 0.
  const flow = style.display.endsWith("flex") ? style.flexDirection : "";
  const left = pane.scrollLeft + ((style.direction === "rtl") !== (flow === "row-reverse") ? rangeX : 0);
  const up = pane.scrollTop + (flow === "column-reverse" ? rangeY : 0);
  return { left, right: rangeX - left, up, down: rangeY - up };
}

/**
 * The directions in which a person can scroll an element.
 * @param {Element} el @param {CSSStyleDeclaration} style @returns {string[]}
 */
export function scrollDirections(el, style) {
  const vertical = /auto|scroll/.test(style.overflowY) && el.scrollHeight - el.clientHeight > SCROLL_TOLERANCE;
  const horizontal = /auto|scroll/.test(style.overflowX) && el.scrollWidth - el.clientWidth > SCROLL_TOLERANCE;
  if (!vertical && !horizontal) return NONE;
  const { up, down, left, right } = remainingScroll(el, style);
  return Object.entries({ ...(vertical && { up, down }), ...(horizontal && { left, right }) })
    .filter(([, distance]) => distance > SCROLL_TOLERANCE)
    .map(([direction]) => direction);
}

/** @param {Element} el @param {number} dx @param {number} dy */
export function canScroll(el, dx, dy) {
  const page = document.documentElement;
  if (el === page || (el === document.body && getComputedStyle(page).overflow === "visible")) return false;
  const room = scrollDirections(el, getComputedStyle(el));
  return room.some((way) => (way === "up" || way === "down" ? dy : dx));
}

/** Whether an element hides content below its box, as a list that draws its own scrollbar does. @param {Element} el */
export const hasHiddenOverflow = (el) =>
  getComputedStyle(el).overflowY === "hidden" && el.scrollHeight > el.clientHeight + 30;
