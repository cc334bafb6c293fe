// Decides whether a page is still starting: it shows a splash screen, a spinner or nothing, and no real content yet.
//
// Tests: tests/browser/actions/test_first_content.py.

import { askMainWorld } from "../channel.js";
import { CONTROL_SELECTOR, contains, deepQuery } from "../dom.js";
import { boxOf, isVisible, onScreen } from "../geometry.js";
/** @import { Line } from "../snapshot/types.js" */

/** A page with more text or more lines than this has content. */
const MAX_SPLASH_TEXT = 120;
const MAX_SPLASH_LINES = 40;
const LOADING_TEXT =
  /^\W*((loading|starting|initiali[sz]ing)\b[^.…]{0,30}(\.\.\.|…)|loading|please wait|(just a|one) moment)[\W\d]*$/im;
const BUSY = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:indeterminate";

/** Whether a part of the page shows a spinner, or is marked as busy. @param {Element} part */
function hasSpinner(part) {
  const endless = document.getAnimations().filter((one) => one.effect?.getTiming().iterations === Infinity);
  const moving = endless.flatMap((one) => /** @type {KeyframeEffect} */ (one.effect).target ?? []);
  const signs = [...moving.filter((el) => contains(part, el)), ...part.querySelectorAll(BUSY)];
  return part.matches(BUSY) || signs.some((el) => isVisible(el) && onScreen(boxOf(el)));
}

/** Whether what covers the page is a splash screen, which has nothing to close it with. @param {Element[]} above */
function isSplash(above) {
  const text = above.map((el) => (el instanceof HTMLElement ? el.innerText : "")).join("\n");
  if (text.trim().length > MAX_SPLASH_TEXT) return false;
  if (above.some((el) => deepQuery(el, CONTROL_SELECTOR).some(isVisible))) return false;
  const named = above.some((el) => /splash|load(er|ing)/i.test(`${el.id} ${el.getAttribute("class")}`));
  return named || LOADING_TEXT.test(text) || above.some(hasSpinner);
}

/**
 * "loading" if the page shows that it is. "blank" if it shows nothing and has no timer or request of its own under way:
 * then only the browser knows whether a script is still to come.
 * @param {Line[]} lines The view of the whole page. @param {Set<Element> | null} above What covers the page.
 * @returns {"" | "blank" | "loading"}
 */
export function loadingStateOf(lines, above) {
  if (above && isSplash([...above])) return "loading";
  if (lines.length > MAX_SPLASH_LINES || lines.some((line) => line.kind === "gap") || !document.scripts.length)
    return "";
  const texts = lines.map((line) => line.pieces.filter((piece) => typeof piece === "string").join(""));
  const text = texts.join("\n").trim();
  if (text.length > MAX_SPLASH_TEXT) return "";
  const controls = lines.flatMap((line) => line.pieces.filter((piece) => Array.isArray(piece) && piece[0]));
  if (!controls.length && !text && askMainWorld("working")) return "loading";
  // An application may draw its menus first. Beside controls, a spinner counts only while work is under way.
  const hasSign = LOADING_TEXT.test(text) || hasSpinner(document.documentElement);
  if (hasSign && (!controls.length || askMainWorld("working"))) return "loading";
  return controls.length || text ? "" : "blank";
}
