// Finds the rows or options that one listener on an ancestor handles, and the empty lists that rows can be dropped in.
//
// Tests: tests/browser/snapshot/test_delegated_rows.py.

import { memo } from "../cache.js";
import { attributeIn, childElementsOf, elementCountOf, tagOf } from "../dom.js";
import { boxOf, MAX_ROW_HEIGHT } from "../geometry.js";
import { isPressable } from "../listeners.js";

/** How many levels below its listener a list is looked for. */
const MAX_LIST_DEPTH = 4;
/** How many children are compared. */
const SAMPLED_CHILDREN = 6;
/** A list fills at least this share of its parent's height. Otherwise the listener is probably for something else. */
const MIN_LIST_SHARE = 0.6;
const ROW_CLASS = /(item|option|row|entry|choice|result|tile|chip|tab)$/i;

/** @param {Element} el */
const firstClassOf = (el) => (attributeIn(el, "class") ?? "").trim().split(/\s/, 1)[0];

/** @param {Element} el */
const firstChildrenOf = (el) =>
  /** @type {Element[]} */ (Array.prototype.slice.call(childElementsOf(el), 0, SAMPLED_CHILDREN));

/** Whether siblings are items of one kind, as opposed to the parts of one item. @param {Element[]} items */
function areRows(items) {
  const last = items.at(-1);
  if (!last || !/^(li|tr|div|span)$|-/.test(tagOf(last)) || isPressable(last)) return false;
  if (last.matches("li,tr,[role=row],[role=listitem]")) return true;
  const like = items.filter((one) => tagOf(one) === tagOf(last) && firstClassOf(one) === firstClassOf(last));
  if (like.length < Math.max(2, items.length - 2)) return false; // a heading or the chosen row may differ
  const boxes = like.map(boxOf);
  if (boxes.some((box) => box.height >= MAX_ROW_HEIGHT)) return false;
  if (ROW_CLASS.test(firstClassOf(last))) return true;
  const stacked = boxes.every((box, at) => !at || box.top >= boxes[at - 1].bottom - 1);
  return like.length > 2 && stacked && boxes.every((box) => Math.abs(box.height - boxes[0].height) < 2);
}

/** The element whose children are the rows that `el` listens for, or null. @param {Element} el */
export function delegatedListOf(el) {
  if (el.matches("html,body,form,label,li,tr,td,[role=row]") || el instanceof SVGElement) return null;
  for (let depth = MAX_LIST_DEPTH; depth-- && elementCountOf(el);) {
    if (el instanceof HTMLTableElement && el.tBodies[0]) el = el.tBodies[0];
    const children = firstChildrenOf(el).filter((child) => boxOf(child).height);
    if (areRows(children)) return el;
    const main = children.find((child) => boxOf(child).height >= MIN_LIST_SHARE * boxOf(el).height);
    // A part that stands beside others is a column of one row.
    if (!main || isPressable(main) || boxOf(main).width < MIN_LIST_SHARE * boxOf(el).width) break;
    if (tagOf(main) === "form") break;
    el = main;
  }
  return null;
}

/** Whether a list marks its usable rows by their style, in which case the others are fixed or disabled. */
const marksItsRows = memo((/** @type {Element} */ list) => {
  const inherited = getComputedStyle(list).cursor;
  return firstChildrenOf(list)
    .map((row) => getComputedStyle(row))
    .some(
      ({ cursor, touchAction }) => touchAction === "none" || (cursor !== inherited && /pointer|grab|move/.test(cursor)),
    );
});

/**
 * Whether a child of such a list needs a ref. One that holds a link or usable cells is worked through those.
 * @param {Element} row @param {string} cursor
 */
export function isDelegatedRow(row, cursor) {
  if (!row.parentElement || marksItsRows(row.parentElement)) return false;
  if (boxOf(row).height >= MAX_ROW_HEIGHT && tagOf(row) !== "li") return false;
  if (!row.textContent?.trim() || row.querySelector("a[href],[role=link],[role=columnheader]")) return false;
  if (tagOf(row) === "tr" && !row.querySelector("td")) return false;
  const cells = firstChildrenOf(row);
  /** @param {Element} cell */
  const isUsable = (cell) => isPressable(cell) || (cursor !== "pointer" && getComputedStyle(cell).cursor === "pointer");
  return cells.filter(isUsable).length <= cells.length / 2;
}

/** Whether some element of this class holds items that can be dragged. */
const holdsDraggables = memo((/** @type {string} */ name) => {
  const lists = document.getElementsByClassName(name);
  return [0, 1, 2, 3, 4, 5].some((at) => {
    const item = lists[at]?.firstElementChild;
    if (!item) return false;
    const marked = item.matches("[draggable=true],[aria-roledescription=sortable],[aria-roledescription=draggable]");
    return marked || /^(grab|move)$/.test(getComputedStyle(item).cursor);
  });
});

/** Whether an element with no children is a board's empty column: it has room, and others like it hold cards. @param {Element} el */
export function isEmptyColumn(el) {
  const sortable = /^[uo]l$/.test(tagOf(el)) && isPressable(el);
  const name = firstClassOf(el);
  if (!(sortable || (name && holdsDraggables(name))) || el.textContent?.trim()) return false;
  const { width, height } = boxOf(el);
  return width >= 60 && height >= 20;
}
