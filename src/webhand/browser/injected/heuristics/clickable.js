// What there is to say of one element: its facts, and whether it can be used though it has no role.

import { contentText, isDisabled, namingOf } from "../aria.js";
import { childElementsOf, childrenOf, CONTROL_SELECTOR, isField, previousOf, shadowOf, tagOf } from "../dom.js";
import { boxOf } from "../geometry.js";
import { isPressable, listeners } from "../listeners.js";
import { normalizeWhitespace, wordSet } from "../text.js";
import { visibleProxyOf } from "./visible_proxy.js";
/** @import { Scope } from "../snapshot/types.js" */

/** @param {string} cursor */
export const isDragCursor = (cursor) =>
  cursor === "grab" || cursor === "move" || cursor === "all-scroll" || cursor.endsWith("-resize");

/** @param {string} cursor */
export const isInteractiveCursor = (cursor) =>
  cursor !== "auto" && (cursor === "pointer" || cursor === "zoom-in" || isDragCursor(cursor));

/** What is dragged must keep the browser from scrolling under a finger. @param {CSSStyleDeclaration} style */
export const disablesTouchScroll = (style) => style.touchAction === "none";

/** Of a box's many handles, the corner does all that the others do. @param {Element} el @param {string} cursor */
const isSpareHandle = (el, cursor) =>
  /^([nsew]|n[ew]|sw)-resize$/.test(cursor) &&
  !el.hasChildNodes() &&
  [...(el.parentElement?.children ?? [])].slice(-9).some((other) => getComputedStyle(other).cursor === "se-resize");

/** These only ever listen on behalf of what they hold. */
export const CONTAINERS = wordSet("html body ul ol table tbody form");

/**
 * Why an element with no role of a control still gets a ref, or "".
 * @param {Element} el @param {CSSStyleDeclaration} style @param {Scope} scope
 */
export function interactionOf(el, style, scope) {
  const cursor = style.cursor;
  if (el.getAttribute("draggable") === "true" && el.localName !== "img") return "draggable";
  if (listeners.root.has(el)) return "";
  const drops = listeners.drop.has(el) || el.hasAttribute("ondrop");
  if (drops && el !== document.body && !scope.insideControl) return "dropzone";
  const points = isInteractiveCursor(cursor) && !scope.pointer;
  const presses = isPressable(el);
  const hovers = listeners.hover.has(el) || el.hasAttribute("onmouseover") || el.hasAttribute("onmouseenter");
  const drags = (presses || scope.insidePressListener) && cursor !== "pointer" && disablesTouchScroll(style);
  if ((!points && !presses && !hovers && !drags) || CONTAINERS.has(el.localName)) return "";
  if (el instanceof HTMLLabelElement && el.control && visibleProxyOf(el.control)) return "";
  if (scope.insideControl && (!presses || normalizeWhitespace(textIn(el)).toLowerCase() === scope.writtenName))
    return "";
  if (el.firstElementChild && !points && delegatesEvents(el, cursor)) return "";
  if ((el.firstElementChild || shadowOf(el)) && onlyWraps(el)) return "";
  const before = previousOf(el);
  if (isField(before) && visibleProxyOf(before) === el) return "";
  if (!presses && !hovers && !drags && onlySetsCursor(el)) return "";
  if (isDragCursor(cursor) || drags) return isSpareHandle(el, cursor) ? "" : "draggable";
  return points || presses ? "clickable" : "hoverable";
}

/** @param {Element} el */
const textIn = (el) => (el.getRootNode() === document ? (el.textContent ?? "") : contentText(el, namingOf(el)));

/** @param {Element} el @param {string} cursor */
function delegatesEvents(el, cursor) {
  if (boxOf(el).height > 300 && (!el.hasAttribute("onclick") || el.querySelector(CONTROL_SELECTOR))) return true;
  if (cursor === "pointer") return false;
  /** @param {Element} child */
  const speaks = (child, style = getComputedStyle(child)) =>
    isPressable(child) || isInteractiveCursor(style.cursor) || disablesTouchScroll(style);
  while (el.firstElementChild && el.childElementCount === 1 && !speaks(el.firstElementChild)) el = el.firstElementChild;
  // Among many, as in a calendar, a few may be out of use.
  const children = [...childElementsOf(el)].slice(0, 50);
  return children.length > 1 && children.filter((child) => speaks(child)).length >= Math.min(children.length, 5);
}

/** Whether all that it shows listens for itself. @param {Element} el */
function onlySetsCursor(el) {
  if (!el.firstElementChild || !isPressable(el.firstElementChild)) return false;
  return [...el.childNodes].every((node) =>
    node instanceof Element ? isPressable(node) || CONTAINERS.has(node.localName) : !node.textContent?.trim(),
  );
}

/** Whether it adds no words to the controls that it holds. @param {Element} el */
function onlyWraps(el) {
  const controls = `${CONTROL_SELECTOR},label:has(input),[role^=menuitem],[role=tab],[role=option],[role=combobox],[role=radio],[role=switch],[role=slider]`;
  let wraps = false;
  /** @param {Node} node @returns {boolean} */
  const speaks = (node) => {
    if (!(node instanceof Element)) return node instanceof Text && /[^\s\u200b]/.test(node.data);
    if (node.ariaHidden === "true" || tagOf(node) === "style") return false;
    if (!node.matches(controls)) return childrenOf(node).some(speaks);
    // A component may take the presses in its control's stead.
    if (shadowOf(el) && getComputedStyle(node).pointerEvents === "none" && !isDisabled(node)) return true;
    wraps ||= !!visibleProxyOf(node) || !!node.querySelector(controls);
    return false;
  };
  return !childrenOf(el).some(speaks) && wraps;
}
