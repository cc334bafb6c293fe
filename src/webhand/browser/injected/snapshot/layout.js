// How an element is laid out, and what follows from that for the lines inside it.

import { memo } from "../cache.js";
import { NONE, parentOf, previousOf, selfAndAncestors, tagOf } from "../dom.js";
import { boxOf, fillsScreen, hasRowHeight, isShrunk, isVisuallyHidden, MAX_ROW_HEIGHT, meets } from "../geometry.js";
import { scrollDirections } from "../overflow.js";
import { wordSet } from "../text.js";
/** @import { Placement, Row, Scope } from "./types.js" */

/** @param {boolean} blocked @param {number[]} band @returns {Scope} */
export const outerScope = (blocked, [top, bottom]) => ({
  kind: "",
  writtenName: "",
  insideControl: false,
  pointer: false,
  insidePressListener: false,
  delegatedList: null,
  dragsRows: false,
  edit: null,
  editor: null,
  marker: null,
  disabled: false,
  blocked,
  across: "",
  cell: null,
  row: null,
  floating: false,
  clip: null,
  top,
  bottom,
  zone: null,
});

const CELLS = wordSet("cell gridcell columnheader rowheader");
export const HEADINGS = wordSet("h1 h2 h3 h4 h5 h6");

/** Whether a row's table has headings. A table without them may only be there for layout. */
const isInDataTable = memo((/** @type {Element} */ row) => {
  const table = row.closest("table");
  return !table || !!table.tHead || !!table.rows[0]?.querySelector(":scope > th");
});

/** Whether all of a cell's content goes on its row's line. */
export const fitsOnRowLine = memo((/** @type {Element} */ cell) => {
  const height = boxOf(cell).height;
  if (height < MAX_ROW_HEIGHT) return true;
  const datum = height < 600 && cell.matches("td,th,[role$=cell]") && isInDataTable(cell.parentElement ?? cell);
  return datum && !cell.querySelector("table,[role=row]");
});

/**
 * @param {Element} el @param {string} tag @param {string} role @param {string} display
 * @param {CSSStyleDeclaration} style @param {Scope} outer @returns {Placement}
 */
export function placementOf(el, tag, role, display, style, outer) {
  if (display === "table-row" || role === "row" || (tag === "tr" && display !== "block"))
    return outer.cell && outer.row && hasRowHeight(outer.cell) && isInDataTable(outer.row.el) ? "beside" : "row";
  if (display === "table-cell" || (role && CELLS.has(role)) || (outer.kind === "row" && (tag === "td" || tag === "th")))
    return outer.cell && hasRowHeight(outer.cell) ? "beside" : "cell";
  if (display === "inline" || display === "contents") return "inline";
  if (display.startsWith("inline") || display.startsWith("ruby") || display === "math") return "beside";
  if (tag === "pre" && outer.cell && /\S\s*\n\s*\S/.test(el.textContent ?? "")) return "block";
  if ((outer.writtenName && outer.insideControl) || (outer.cell && fitsOnRowLine(outer.cell))) return "beside";
  if (outer.across === "grid" && hasRowHeight(el)) return "cell";
  const sideways = outer.across || (display !== "list-item" && style.float !== "none" && style.clear === "none");
  return sideways && hasRowHeight(el) ? "beside" : "block";
}

/** @param {Element} cell */
export const columnsOf = (cell) =>
  Math.min(/** @type {HTMLTableCellElement} */ (cell).colSpan ?? (Number(cell.ariaColSpan) || 1), 50);

/** How many columns a section's table has, judged by the first rows of the table and of the section. */
const columnCountOf = memo((/** @type {Element} */ section) => {
  const rows = [section.closest("table")?.rows, section.children].flatMap((all) => [all?.[0], all?.[1], all?.[2]]);
  return Math.max(...rows.map((row) => [...(row?.children ?? [])].reduce((sum, cell) => sum + columnsOf(cell), 0)));
});

/** For the cells of a section, how many columns just before each are taken by cells of earlier rows. */
const gapsIn = memo((/** @type {Element} */ section) => {
  if (!(section instanceof HTMLTableSectionElement) || !section.querySelector("[rowspan]")) return null;
  /** @type {Map<Element, number>} */
  const gaps = new Map();
  /** @type {number[]} For each column, the first row in which it is free. */
  const free = [];
  [...section.rows].filter(isLaidOut).forEach((row, at) => {
    let column = 0;
    for (const cell of [...row.cells].filter(isLaidOut)) {
      const from = column;
      while (free[column] > at) column++;
      if (column > from) gaps.set(cell, column - from);
      for (let left = columnsOf(cell); left--;) free[column++] = at + (cell.rowSpan || Infinity);
    }
  });
  return gaps;
});

/** @param {Element} el */
const isLaidOut = (el) => el.checkVisibility();

/** Start a row. Rowspans are checked only if the row has missing cells. @param {Element} el @returns {Row} */
function rowAt(el) {
  const section = el instanceof HTMLTableRowElement && el.parentElement;
  const gaps = section && el.childElementCount < columnCountOf(section) ? gapsIn(section) : null;
  return { el, separators: 0, column: 0, gaps };
}

/**
 * Whether a row begins a table. A grid may keep its headings in a table of their own.
 * @param {Element} row @param {Element} before
 */
export function opensTable(row, before) {
  if (row.parentNode === before.parentNode) return false;
  const [table, other] = [row, before].map((one) => one.closest("table,[role=table],[role=grid],[role=treegrid]"));
  const [heads, headed] = [row, before].map((one) => !one.querySelector("td,[role$=cell]"));
  return table !== other && (heads || !headed);
}

/** A grid has no elements for its rows, so a cell's position decides whether it starts one. @param {Element} cell */
export function opensRow(cell) {
  let before = previousOf(cell);
  while (before && !boxOf(before).width) before = previousOf(before);
  if (!before) return true;
  const [a, b] = [boxOf(before), boxOf(cell)];
  const advances = getComputedStyle(cell).direction === "ltr" ? b.left > a.left : b.right < a.right;
  return !hasRowHeight(before) || !advances;
}

/**
 * @param {Element} el @param {string} role @param {Placement} placement @param {string} display
 * @param {CSSStyleDeclaration} style @param {Scope} scope
 */
export function applyLayout(el, role, placement, display, style, scope) {
  const tag = tagOf(el);
  if (placement === "row") {
    scope.kind = "row";
    scope.cell = null;
    scope.row = rowAt(el);
  } else if ((role === "heading" || HEADINGS.has(tag)) && !scope.cell) {
    scope.kind = el.ariaLevel && HEADINGS.has("h" + el.ariaLevel) ? "h" + el.ariaLevel : HEADINGS.has(tag) ? tag : "h2";
  } else if (placement === "cell") {
    scope.cell = el;
    if (scope.across === "grid") scope.kind = "row";
  } else if (placement === "block") {
    if (display === "list-item" || role === "listitem") scope.kind = tag === "summary" ? "" : "item";
    else if (style.whiteSpaceCollapse !== "collapse") scope.kind = "code";
    else if (scope.kind === "row") scope.kind = "";
  }
  if (display === "contents") return;
  if (display.endsWith("grid")) scope.across = style.gridTemplateColumns.includes(" ") ? "grid" : "";
  else
    scope.across = role === "row" || (display.endsWith("flex") && style.flexDirection.startsWith("row")) ? "row" : "";
  if (scope.across === "grid" && scope.kind !== "row") scope.row = null;
}

/**
 * An element's `overflow`. That of the root or body applies to the viewport, so it counts as visible.
 * @param {Element} el @param {CSSStyleDeclaration} style
 */
function overflowOf(el, style) {
  if (style.overflowY === "visible") return "visible";
  const page = document.documentElement;
  const lent = el === page || (el === document.body && getComputedStyle(page).overflow === "visible");
  return lent ? "visible" : style.overflow;
}

/**
 * Set the scope's clip and visible area for a block. Returns the directions in which the block scrolls, or null if
 * it is off the page or entirely clipped.
 * @param {Element} el @param {CSSStyleDeclaration} style @param {Scope} scope @returns {string[] | null}
 */
export function applyClipping(el, style, scope) {
  const position = style.position;
  const overflow = overflowOf(el, style);
  if (position === "static" && overflow === "visible" && !scope.clip) return NONE;
  const box = el.getBoundingClientRect();
  const loose = position === "absolute" || position === "fixed";
  if ((loose || box.right < 0) && isVisuallyHidden(el, style, box)) return null;
  if (loose && escapes(el, position)) scope.clip = null;
  if (loose) scope.zone = null;
  if (position === "fixed") Object.assign(scope, { top: 0, bottom: innerHeight, floating: !fillsScreen(box) });
  if (scope.clip && box.width && box.height && !meets(box, scope.clip)) return null;
  if (overflow === "visible") return isShrunk(el, box) ? null : NONE;
  if (box.width <= 1 || box.height <= 1) return null;
  const room = scrollDirections(el, style);
  if (room.length && box.top < scope.bottom && box.bottom > scope.top)
    Object.assign(scope, { top: Math.max(scope.top, box.top), bottom: Math.min(scope.bottom, box.bottom) });
  scope.clip = overflow === "hidden" || overflow === "clip" ? box : null;
  if (overflow === "hidden auto" && el.scrollWidth > el.clientWidth + 2)
    scope.clip = new DOMRect(box.left, -1e9, box.width, 2e9);
  return room;
}

/**
 * Whether a positioned element is unaffected by the box that clips its parent.
 * @param {Element} el @param {string} position
 */
function escapes(el, position) {
  const anchor = /** @type {HTMLElement} */ (el).offsetParent;
  if (position === "fixed" || !anchor) return true;
  for (const between of selfAndAncestors(parentOf(el))) {
    if (between === anchor) break;
    if (getComputedStyle(between).overflow !== "visible") return true;
  }
  return anchor === document.body;
}

export const SKIPPED = wordSet(
  "script style noscript template head title desc defs datalist symbol clipPath mask marker pattern metadata",
);
