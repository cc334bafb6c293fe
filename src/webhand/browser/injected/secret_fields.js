// Decides whether a field may receive a secret, and keeps a typed secret from leaking out of its field.

import { fieldKeysOf, isPassword, maskedFields, passwordFields, passwordKeys } from "./aria.js";
import { focused } from "./dom.js";
import { isSearchBox } from "./heuristics/search_boxes.js";

/** Whether it is a password field, even if a "show password" toggle has uncovered it. @param {Element} el */
function takesPassword(el) {
  if (isPassword(el) || passwordFields.has(el)) return true;
  if (!(el instanceof HTMLInputElement) || el.type !== "text" || isSearchBox(el)) return false;
  // Not "new-password", which sites also put on other fields to keep autofill away.
  return el.autocomplete.includes("current-password") || fieldKeysOf(el).some((key) => passwordKeys.has(key));
}

/** The facts from which Python decides whether a secret may go into a field. @param {Element} el */
export function purposeOf(el) {
  const password = takesPassword(el);
  return {
    origin,
    password,
    search: !password && isSearchBox(el),
    multiline: !(el instanceof HTMLInputElement || el instanceof HTMLSelectElement),
  };
}

/**
 * Whether keys would add to text that the focused field holds. An input mask's blanks, such as `(___)`, do not count.
 * @param {Element} el
 */
export function keepsText(el) {
  if (!(el instanceof HTMLInputElement) || !/[^\s_()/.-]/.test(el.value)) return false;
  // An email or number input does not say where its selection is.
  const selected = el.selectionEnd === null ? `${getSelection()}`.length : el.selectionEnd - (el.selectionStart ?? 0);
  return selected < el.value.length;
}

/** @type {Element | null} The field whose next input is a secret, or a key of one. */
let awaitsSecret = null;

/** Mask a field's value, and treat its next input as a secret. @param {Element} field */
export function expectSecret(field) {
  maskedFields.add(field);
  awaitsSecret = field;
}

/**
 * Masking finds only whole secrets. So an edit inside a secret replaces the whole value, and copying, cutting and
 * dragging it are blocked.
 */
export function watchSecrets() {
  /** @type {WeakMap<Element, string>} */
  const secrets = new WeakMap();
  let before = "";
  /** @param {string} type @param {(field: HTMLInputElement, event: any) => unknown} then */
  const on = (type, then) =>
    addEventListener(type, (event) => event.isTrusted && then(/** @type {any} */ (focused()) ?? {}, event), true);
  on("beforeinput", (field) => (before = field.value));
  on("input", (field, event) => {
    const secret = secrets.get(field);
    if (field === awaitsSecret) secrets.set(field, field.value);
    else if (secret && before?.includes(secret) && !field.value.includes(secret)) field.value = event.data ?? "";
    awaitsSecret = null;
  });
  for (const type of ["copy", "cut", "dragstart"])
    on(
      type,
      (field, event) =>
        secrets.get(field) &&
        field.value.includes(secrets.get(field) ?? "") &&
        event.composedPath().includes(field) &&
        event.preventDefault(),
    );
}
