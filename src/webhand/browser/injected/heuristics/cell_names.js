// Names a field that stands alone in a table's cell by its row and its column, as in "Blue mug, Quantity".
//
// Tests: test_a_field_in_a_cell_is_named_by_its_row_and_column in tests/browser/snapshot/test_names.py.

import { memo } from "../cache.js";
import { boxOf } from "../geometry.js";
import { normalizeWhitespace } from "../text.js";

/** Characters. A longer text is a description, and not the name of a row or column. */
const MAX_LENGTH = 80;
const INPUTS = "input:not([type=hidden]),select,textarea";

/** @param {Element} cell */
const textOf = (cell) =>
  cell instanceof HTMLElement && !cell.querySelector("select") && cell.checkVisibility()
    ? normalizeWhitespace(cell.innerText)
    : "";

/** A table's column headings, with where each is. Those of the lowest row come first. */
const headingsOf = memo((/** @type {Element} */ table) => {
  const rows = table instanceof HTMLTableElement ? [...(table.tHead?.rows ?? [])] : [];
  const first = table instanceof HTMLTableElement && !rows.length && table.rows[0];
  if (first && !first.querySelector(":scope > td:not(:empty)")) rows.push(first);
  const cells = rows.length ? rows.flatMap((row) => [...row.cells]) : table.querySelectorAll("[role=columnheader]");
  return [...cells].reverse().map((cell) => ({ text: textOf(cell), box: boxOf(cell) }));
});

/** A row's first text. A number counts only if there is nothing else. */
const rowNameOf = memo((/** @type {Element} */ row) => {
  let number = "";
  for (const cell of row.children) {
    // A button's caption or a field's label, such as "Delete", is the same in every row.
    const isCaption = cell.querySelector("button,label:has(input),label[for]") && !cell.querySelector("a");
    const text = isCaption ? "" : textOf(cell);
    if (text.length > MAX_LENGTH) continue;
    if (/\p{L}/u.test(text)) return text;
    if (/\d/.test(text)) number ||= text;
  }
  return number;
});

/** Returns "" if the table has no headings, or if the cell has a text or another field. @param {Element} field */
export function cellNameOf(field) {
  const cell = field.parentElement?.closest("td,[role=cell],[role=gridcell]");
  const row = cell?.closest("tr,[role=row]");
  const table = row?.closest("table,[role=table],[role=grid],[role=treegrid]");
  if (!cell || !row || !table || !headingsOf(table).length) return "";
  if (cell.querySelectorAll(INPUTS).length > 1 || /\p{L}/u.test(textOf(cell).replace(textOf(field), ""))) return "";
  // Columns are matched by position, which is right whatever cells span rows or columns.
  const { left, width } = boxOf(cell);
  const middle = left + width / 2;
  const column = headingsOf(table).find(
    ({ text, box }) => text && text.length <= MAX_LENGTH && box.left <= middle && middle < box.right,
  );
  return [rowNameOf(row), column?.text].filter(Boolean).join(", ");
}
