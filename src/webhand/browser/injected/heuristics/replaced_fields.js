// Follows a field that the page replaces. Click-to-edit widgets swap a field when it gets the focus, and a form that is
// rendered with `innerHTML` makes a new copy at every key.
//
// Tests: tests/browser/actions/test_swapped_fields.py.

import { maskedFields, nameOf } from "../aria.js";
import { clearCaches } from "../cache.js";
import { focused, isField } from "../dom.js";
import { kindOf } from "../field_kind.js";
import { boxOf } from "../geometry.js";
import { nodesById } from "../node_ids.js";
import { textBeside } from "./fallback_names.js";
import { ROW_SELECTOR } from "./regions.js";
import { visibleProxyOf } from "./visible_proxy.js";

/** @typedef {{root: ParentNode, peers: Element[], label: string, row: string, box: DOMRect}} FieldRecord */

/** @type {WeakMap<Element, FieldRecord>} Facts about a field that cannot be read after it has been removed. */
export const fieldRecords = new WeakMap();
/** @type {WeakMap<Element, Element>} */
const replacedBy = new WeakMap();

/** A field's label without digits, because a label may include a character count. @param {Element} el */
const fieldLabelOf = (el) => (nameOf(el, "textbox") || textBeside(el, false)).replace(/\d+/g, "");

/** @param {Element} el */
const rowTextOf = (el) => el.closest(ROW_SELECTOR)?.textContent ?? "";

/** The fields that have the same markup as this one. @param {Element} el @param {ParentNode} root */
const fieldsLike = (el, root) =>
  [...root.querySelectorAll(el.localName)].filter((other) =>
    ["type", "name", "placeholder", "contenteditable"].every((key) => other.getAttribute(key) === el.getAttribute(key)),
  );

/** Call this before anything that may make the page replace the field. @param {Element} el */
export function recordField(el) {
  if (!/^(text|rich)$/.test(kindOf(el))) return;
  const root = /** @type {ParentNode} */ (el.getRootNode());
  fieldRecords.set(el, {
    root,
    peers: fieldsLike(el, root),
    label: fieldLabelOf(el),
    row: rowTextOf(el),
    box: boxOf(el),
  });
}

/** @param {Element} el */
const fieldTextOf = (el) => (isField(el) ? el.value : el.textContent);

/** The new copy of a field that has left the page. @param {Element} el @param {FieldRecord} record */
function redrawnCopyOf(el, { root, peers, label, row }) {
  const gone = peers.filter((peer) => !peer.isConnected);
  const known = new Set(peers);
  const fresh = fieldsLike(el, root).filter((peer) => !known.has(peer));
  const copy =
    fresh.find((peer) => el.id && peer.id === el.id) ?? (fresh.length === gone.length && fresh[gone.indexOf(el)]);
  if (!copy || !visibleProxyOf(copy) || fieldLabelOf(copy) !== label) return null;
  // Rows may have been drawn in another order, so the position alone proves nothing.
  return rowTextOf(copy) === row || (fieldTextOf(el) && fieldTextOf(copy) === fieldTextOf(el)) ? copy : null;
}

/**
 * The focused field, if it overlaps this one's position and has the same label or text, or is an unnamed sibling.
 * @param {Element} el @param {FieldRecord} record
 */
function focusedStandIn(el, { label, box }) {
  const other = focused();
  if (!other || other === el || !/^(text|rich)$/.test(kindOf(other))) return null;
  const now = boxOf(other);
  const overlaps = now.left < box.right && now.right > box.left && now.top < box.bottom && now.bottom > box.top;
  const same = fieldLabelOf(other) === label || (fieldTextOf(el) && fieldTextOf(other) === fieldTextOf(el));
  const unnamedSibling = el.isConnected && el.parentNode === other.parentNode && !nameOf(other, "textbox");
  return overlaps && (same || unnamedSibling) ? other : null;
}

/** The field itself, or the one that the page has put in its place. @param {Element} el @returns {Element} */
export function currentField(el) {
  const record = fieldRecords.get(el);
  if (!record || focused() === el || (el.isConnected && visibleProxyOf(el))) return el;
  const known = replacedBy.get(el);
  if (known) return currentField(known);
  const next = (!el.isConnected && redrawnCopyOf(el, record)) || focusedStandIn(el, record);
  if (!next) return el;
  if (!el.isConnected) replacedBy.set(el, next);
  if (maskedFields.has(el)) maskedFields.add(next);
  recordField(next);
  return next;
}

/** `currentField` for a node id. The result may have left the page. @param {number} id */
export function currentFieldOf(id) {
  const el = nodesById.get(id)?.deref();
  return el instanceof Element ? currentField(el) : null;
}

export let stopKeepingFocus = () => {};

/**
 * While keys are sent, give the focus back to a field as soon as the page has replaced it with a copy.
 * @param {number} seconds Stop by itself after this long without a key, in case a dialog has cut the typing short.
 */
export function keepFocus(seconds) {
  stopKeepingFocus();
  let field = focused();
  let lastKey = performance.now();
  const observer = new MutationObserver(() => {
    if (performance.now() - lastKey > seconds * 1000) return stopKeepingFocus();
    if (!field || field.isConnected) return;
    clearCaches();
    const [old, next] = [field, currentField(field)];
    if (!(next instanceof HTMLElement) || !next.isConnected) return;
    if (focused() === document.body) next.focus({ preventScroll: true });
    if (focused() === next) restoreCaret(old, (field = next));
  });
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  addEventListener("keydown", () => (lastKey = performance.now()), options);
  // The page may focus the new copy itself, before the observer reports that the old one was removed.
  const noteFocus = () => {
    const now = focused();
    clearCaches();
    if (!now || (field && !field.isConnected && currentField(field) === now)) return;
    recordField((field = now));
  };
  addEventListener("focusin", noteFocus, options);
  for (const root of new Set([document, field?.getRootNode() ?? document]))
    observer.observe(root, { childList: true, subtree: true });
  stopKeepingFocus = () => (observer.disconnect(), listening.abort());
}

/** Put the caret where it was in the old field, or else at the end. @param {Element} old @param {Element} field */
function restoreCaret(old, field) {
  const [from, to] = /** @type {HTMLInputElement[]} */ ([old, field]);
  if (typeof from.selectionStart === "number" && to.selectionStart !== null && from.value === to.value)
    to.setSelectionRange(from.selectionStart, from.selectionEnd);
  else getSelection()?.modify("move", "forward", "documentboundary");
}
