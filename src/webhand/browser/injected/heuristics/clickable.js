// Decides whether an element with no control role can be clicked, dragged, hovered or dropped on. Such elements are
// common in jQuery UI and in hand-written widgets, where only a listener or a cursor shows that they are usable.
//
// Tests: the named cases are in tests/browser/snapshot/test_bare_controls.py and test_collect.py.

import { contentText, isDisabled, namingOf } from "../aria.js";
import {
  childElementsOf,
  childrenOf,
  CONTROL_SELECTOR,
  isField,
  parentNodeOf,
  previousOf,
  shadowOf,
  tagOf,
} from "../dom.js";
import { boxOf } from "../geometry.js";
import { isPressable, listeners } from "../listeners.js";
import { normalizeWhitespace, wordSet } from "../text.js";
import { isDelegatedRow } from "./delegated_rows.js";
import { visibleProxyOf } from "./visible_proxy.js";
/** @import { Scope } from "../snapshot/types.js" */

/** Pixels. A taller element with a listener is taken to be a panel that handles its descendants' events. */
export const MAX_CLICKABLE_HEIGHT = 300;
/** A resizable box has up to eight handles, which are among this many last children. */
const RESIZE_HANDLE_SIBLINGS = 9;
/** A parent delegates if this many of its children look usable. In a calendar, the other days may be disabled. */
const MIN_DELEGATED_CHILDREN = 5;
const MAX_CHILDREN_CHECKED = 50;

/** @param {string} cursor */
export const isDragCursor = (cursor) =>
  cursor === "grab" || cursor === "move" || cursor === "all-scroll" || cursor.endsWith("-resize");

/** @param {string} cursor */
export const isInteractiveCursor = (cursor) =>
  cursor !== "auto" && (cursor === "pointer" || cursor === "zoom-in" || isDragCursor(cursor));

/**
 * Sortable lists set `touch-action: none` on their items, so that a finger drags them and does not scroll.
 * Test: "items that their list drags".
 * @param {CSSStyleDeclaration} style
 */
export const disablesTouchScroll = (style) => style.touchAction === "none";

/**
 * Whether this is a resize handle that the bottom right handle makes unnecessary, as in jQuery UI's Resizable.
 * Test: "one handle for resizing".
 * @param {Element} el @param {string} cursor
 */
const isSpareHandle = (el, cursor) =>
  /^([nsew]|n[ew]|sw)-resize$/.test(cursor) &&
  !el.hasChildNodes() &&
  [...(el.parentElement?.children ?? [])]
    .slice(-RESIZE_HANDLE_SIBLINGS)
    .some((other) => getComputedStyle(other).cursor === "se-resize");

/** A listener on one of these tags is always there for its descendants. */
export const CONTAINERS = wordSet("html body ul ol table tbody form");

/**
 * Returns "clickable", "draggable", "hoverable" or "dropzone", or "" if the element should get no ref.
 * Tests: "listener", "draggable", "other presses".
 * @param {Element} el @param {CSSStyleDeclaration} style @param {Scope} scope
 * @param {Element | null} list The list inside it whose rows it listens for, if any.
 */
export function interactionOf(el, style, scope, list) {
  const cursor = style.cursor;
  if (el.getAttribute("draggable") === "true" && el.localName !== "img") return "draggable";
  if (listeners.root.has(el)) return "";
  const drops = listeners.drop.has(el) || el.hasAttribute("ondrop");
  if (drops && el !== document.body && !scope.insideControl) return "dropzone";
  const points = isInteractiveCursor(cursor) && !scope.pointer;
  const isRow = !scope.insideControl && scope.delegatedList === parentNodeOf(el) && isDelegatedRow(el, cursor);
  const presses = isPressable(el) || isRow;
  if (list && el.textContent?.trim() === list.textContent?.trim()) return "";
  const hovers = listeners.hover.has(el) || el.hasAttribute("onmouseover") || el.hasAttribute("onmouseenter");
  const drags = (presses || scope.insidePressListener) && cursor !== "pointer" && disablesTouchScroll(style);
  if ((!points && !presses && !hovers && !drags) || CONTAINERS.has(el.localName)) return "";
  if (el instanceof HTMLLabelElement && el.control && visibleProxyOf(el.control)) return "";
  if (scope.insideControl && (!presses || normalizeWhitespace(textIn(el)).toLowerCase() === scope.writtenName))
    return "";
  if (scope.insideControl && isIconOfControl(el)) return "";
  if (el.firstElementChild && !points && !isRow && delegatesEvents(el, cursor)) return "";
  if ((el.firstElementChild || shadowOf(el)) && onlyWraps(el)) return "";
  const before = previousOf(el);
  if (isField(before) && visibleProxyOf(before) === el) return "";
  if (!presses && !hovers && !drags && onlySetsCursor(el)) return "";
  if (isDragCursor(cursor) || drags) return isSpareHandle(el, cursor) ? "" : "draggable";
  if (isRow && scope.dragsRows) return "draggable";
  return points || presses ? "clickable" : "hoverable";
}

/**
 * Whether an element is only the icon of the button or link around it: all of its content, or what a button begins
 * with. An icon after the text may do something else, such as close a tab.
 * Test: test_a_buttons_icon_has_no_ref_of_its_own in test_names.py.
 * @param {Element} el
 */
function isIconOfControl(el) {
  const control = el.parentElement?.closest("button,a[href],[role=button]");
  if (!control || (!(el instanceof SVGElement) && el.textContent?.trim())) return false;
  const alone = control.textContent?.trim() === el.textContent?.trim();
  for (let part = el; part !== control && part.parentElement; part = part.parentElement) {
    const leads = !part.previousElementSibling && !part.previousSibling?.textContent?.trim();
    if (!leads || (alone ? part.nextElementSibling?.checkVisibility() : control.localName !== "button")) return false;
  }
  return true;
}

/** @param {Element} el */
const textIn = (el) => (el.getRootNode() === document ? (el.textContent ?? "") : contentText(el, namingOf(el)));

/**
 * Whether an element listens only on behalf of its children, as a date picker does for its days.
 * Tests: "delegated", "cells two levels below their listener".
 * @param {Element} el @param {string} cursor
 */
function delegatesEvents(el, cursor) {
  if (boxOf(el).height > MAX_CLICKABLE_HEIGHT && (!el.hasAttribute("onclick") || el.querySelector(CONTROL_SELECTOR)))
    return true;
  if (cursor === "pointer") return false;
  /** @param {Element} child */
  const looksUsable = (child, style = getComputedStyle(child)) =>
    isPressable(child) || isInteractiveCursor(style.cursor) || disablesTouchScroll(style);
  while (el.firstElementChild && el.childElementCount === 1 && !looksUsable(el.firstElementChild))
    el = el.firstElementChild;
  const children = [...childElementsOf(el)].slice(0, MAX_CHILDREN_CHECKED);
  return (
    children.length > 1 &&
    children.filter((child) => looksUsable(child)).length >= Math.min(children.length, MIN_DELEGATED_CHILDREN)
  );
}

/**
 * Whether each child has its own listener, so that the element only supplies the cursor, as a toolbar may.
 * @param {Element} el
 */
function onlySetsCursor(el) {
  if (!el.firstElementChild || !isPressable(el.firstElementChild)) return false;
  return [...el.childNodes].every((node) =>
    node instanceof Element ? isPressable(node) || CONTAINERS.has(node.localName) : !node.textContent?.trim(),
  );
}

/**
 * Whether an element contains controls and no text of its own, like the box around a styled input.
 * Tests: "a field in its decoration", "component that takes its control's presses".
 * @param {Element} el
 */
function onlyWraps(el) {
  const controls = `${CONTROL_SELECTOR},label:has(input),[role^=menuitem],[role=tab],[role=option],[role=combobox],[role=radio],[role=switch],[role=slider]`;
  let wraps = false;
  /** @param {Node} node @returns {boolean} */
  const hasOwnContent = (node) => {
    if (!(node instanceof Element)) return node instanceof Text && /[^\s\u200b]/.test(node.data);
    if (node.ariaHidden === "true" || tagOf(node) === "style") return false;
    if (!node.matches(controls)) return childrenOf(node).some(hasOwnContent);
    // A web component may turn off pointer events on its inner control and handle the clicks itself.
    if (shadowOf(el) && getComputedStyle(node).pointerEvents === "none" && !isDisabled(node)) return true;
    wraps ||= !!visibleProxyOf(node) || !!node.querySelector(controls);
    return false;
  };
  return !childrenOf(el).some(hasOwnContent) && wraps;
}
