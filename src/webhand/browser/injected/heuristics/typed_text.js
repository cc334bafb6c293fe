// Remembers what was typed, so that reused_elements.js does not mistake webhand's own edits for another record. A form
// with a live preview, or a title that follows its field, needs this.
//
// Test: test_typed_text_keeps_a_ref_until_the_page_replaces_it, in tests/browser/injected/test_reuse.py.

import { valueOf } from "../aria.js";
import { focused, isField, selfAndAncestors } from "../dom.js";
import { isBrowsingControl } from "./browsing_controls.js";
import { enteredIn, TEXT_LENGTH } from "./regions.js";

const SHORTEST_ECHO = 3; // letters and digits; a shorter entry turns up in other texts by chance

/** @type {WeakMap<Element, Map<Element, string>>} For a field and each ancestor, the last entry of each field in it. */
const entries = new WeakMap();

/** A text without the case, spaces and punctuation that formatting changes. @param {string} text */
const unformatted = (text) =>
  text
    .slice(0, TEXT_LENGTH)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** Whether a text repeats what was typed inside an element. @param {string} text @param {Element} within */
export function wasEntered(text, within) {
  const bare = unformatted(text);
  return [...(entries.get(within) ?? [])].some(
    ([field, entry]) =>
      (bare === entry || (entry.length >= SHORTEST_ECHO && bare.includes(entry))) &&
      (field === within || !isBrowsingControl(field)),
  );
}

/** Remember the text that was put into a field. @param {Element} field @param {string} text */
export function recordEntry(field, text) {
  const entry = unformatted(text);
  for (const el of selfAndAncestors(field)) entries.set(el, (entries.get(el) ?? new Map()).set(field, entry));
}

export function watchEntries() {
  /** @type {Element | null} The field whose event the page is handling, and which it may reformat meanwhile. */
  let field = null;
  const note = () => {
    if (field) recordEntry(field, field instanceof HTMLSelectElement ? valueOf(field, "") : enteredIn(field));
  };
  /** @param {Event} event */
  const before = (event) => {
    const el = event.type === "input" ? focused() : event.composedPath()[0];
    // webhand picks a `select`'s option by script, so that event is not a trusted one.
    const edits =
      event.type === "input" && (event.isTrusted || (el === event.target && el instanceof HTMLSelectElement));
    const holdsEntry = el instanceof Element && entries.get(el)?.get(el) === unformatted(isField(el) ? el.value : "");
    field = edits || holdsEntry ? /** @type {Element} */ (el) : null;
    note();
  };
  for (const type of ["input", "change", "blur"]) addEventListener(type, before, true);
  for (const type of ["input", "change", "focusout"]) addEventListener(type, () => (note(), (field = null)));
}
