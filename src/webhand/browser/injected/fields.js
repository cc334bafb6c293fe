// Inspects and focuses fields, and does the steps of filling one that the keyboard cannot do.

import { isDisabled, isEditor, maskedFields, roleOf, valueOf } from "./aria.js";
import { clearCaches } from "./cache.js";
import { describe } from "./describe.js";
import { contains, deepQuery, editContextOf, focused, isField, selfAndAncestors } from "./dom.js";
import { kindOf } from "./field_kind.js";
import { boxOf, isOutOfFlow } from "./geometry.js";
import { CODE_INPUTS, CODE_ROOTS, codeEditorOf, codeOf } from "./heuristics/code_editors.js";
import { currentField, currentFieldOf, fieldRecords, recordField } from "./heuristics/replaced_fields.js";
import { visibleProxyOf } from "./heuristics/visible_proxy.js";
import { fieldListeners } from "./listeners.js";
import { nodesById } from "./node_ids.js";
import { Problem } from "./problem.js";
import { connectedElementOf, elementOf } from "./refs.js";
import { expectSecret, keepsText, purposeOf } from "./secret_fields.js";
import { normalizeWhitespace } from "./text.js";
import { nextTask } from "./timing.js";

/** The field that a label or a wrapper stands for. @param {Element} el */
function fieldIn(el) {
  if (el instanceof HTMLLabelElement && el.control) return el.control;
  if (
    isField(el) ||
    /** @type {HTMLElement} */ (el).isContentEditable ||
    /^(button|link|checkbox|radio|switch|slider|listbox)$/.test(roleOf(el))
  )
    return el;
  const code = el.closest(CODE_ROOTS)?.querySelector(CODE_INPUTS);
  if (code) return code;
  const inner = deepQuery(el, "input,textarea,select,[contenteditable]," + CODE_INPUTS).filter((one) =>
    visibleProxyOf(one),
  );
  return inner.length === 1 ? inner[0] : el;
}

/** @param {number} id */
export function inspectField(id) {
  const el = fieldIn(elementOf(id));
  const input = el instanceof HTMLInputElement ? el : null;
  return {
    ...fieldFactsOf(el),
    type: input?.type ?? "",
    // To keep a browser's autofill away, a field may be read-only until it has the focus.
    readonly:
      (el.hasAttribute("readonly") && !/readonly/i.test(el.getAttribute("onfocus") ?? "")) ||
      el.ariaReadOnly === "true",
    suggests: !!input?.list,
  };
}

/** What Python needs to know of an element before text goes into it. @param {Element} el */
function fieldFactsOf(el) {
  recordField(el);
  return {
    facts: describe(el),
    kind: kindOf(el),
    limit: el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement ? el.maxLength : -1,
    ...purposeOf(el),
    veiled: maskedFields.has(el),
    held: kindOf(el) ? currentValueOf(el) : null,
    commits: waitsForChange(el),
  };
}

/** Whether the page listens only for this field's `change` event, which is sent on blur. @param {Element} el */
function waitsForChange(el) {
  /** @param {Node} node @param {string} kind */
  const hears = (node, kind) =>
    fieldListeners[kind].has(node) || (node instanceof Element && node.hasAttribute("on" + kind));
  const keyed = ["input", "keydown", "keypress", "keyup"].some((type) => el.hasAttribute("on" + type));
  if (kindOf(el) !== "text" || keyed || hears(el, "typing") || roleOf(el) === "combobox") return false;
  return [...selfAndAncestors(el), document].some((node) => hears(node, "change") && !hears(node, "input"));
}

/** Blur and refocus the field, so that the browser itself sends `change`, and only once. @param {number} id */
export function commitField(id) {
  const el = nodesById.get(id)?.deref();
  if (!(el instanceof HTMLElement) || focused() !== el) return;
  el.blur();
  if (document.activeElement === document.body) el.focus({ preventScroll: true });
}

/** Facts about the focused element. */
export function inspectFocus() {
  const el = focused() ?? document.documentElement;
  const typed = /^(text|rich|editor|code|preset)$/.test(kindOf(el));
  return {
    ...fieldFactsOf(el),
    typed,
    keepsText: keepsText(el),
    idle: el === document.body && !typed,
    active: document.hasFocus(),
    boxed: isDigitBox(el),
  };
}

/** Mask the focused field's value in every view. @param {number} id The field that should have the focus. */
export function maskFocusedField(id) {
  const el = focused();
  const stayed = currentFieldOf(id) === el;
  if (el && (isField(el) || codeEditorOf(el))) expectSecret(el);
  return { ...inspectFocus(), stayed };
}

/**
 * Focus a field. Returns facts about the focused element, or null if the field refused the focus. `had` is true if
 * the field was already focused.
 * @param {number} id @param {"all" | "end" | "keep"} caret
 */
export async function focusField(id, caret) {
  const old = nodesById.get(id)?.deref();
  const redrawn = old && !old.isConnected && currentFieldOf(id);
  let el = /** @type {HTMLElement} */ (redrawn && redrawn.isConnected ? redrawn : elementOf(id));
  const had = focused() === el;
  const host = [...selfAndAncestors(el)].find(isEditor) ?? el;
  /** @type {HTMLElement} */ (host).focus({ preventScroll: true });
  if (!had) await nextTask(); // a framework reacts to the focus only after this script has returned
  clearCaches();
  if (!contains(host, focused())) {
    if (host.isConnected && visibleProxyOf(host)) return null;
    // The page has replaced the field. Either the new one took the focus, or it is a copy that still needs it.
    const next = /^(text|rich)$/.test(kindOf(focused() ?? host)) ? focused() : currentField(host);
    if (!(next instanceof HTMLElement)) return null;
    (el = next).focus({ preventScroll: true });
    if (focused() !== el) return null;
  }
  if (caret === "all" && el.getAttribute("type") !== "password") maskedFields.delete(el);
  if (caret === "keep" || (caret === "end" && had) || kindOf(el) === "code") return { ...inspectFocus(), had };
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) el.select();
  else if (el.isContentEditable) getSelection()?.selectAllChildren(el);
  if (caret === "end") getSelection()?.modify("move", "forward", "documentboundary");
  return { ...inspectFocus(), had };
}

/** Read a field after typing. If the page has replaced it, read the replacement. @param {number} id */
export function readField(id) {
  const el = currentFieldOf(id);
  if (!el?.isConnected) {
    // The field is gone. Its last value shows what the page received, unless it is empty or one box of a code.
    const last = isField(el) && !isDigitBox(el) ? el.value : "";
    return { facts: null, text: last || null, usable: false, focused: false };
  }
  const usable = !!visibleProxyOf(el) && !isDisabled(el) && !el.hasAttribute("readonly");
  return { facts: describe(el), text: currentValueOf(el), usable, focused: focused() === el };
}

/** Whether it may be one of a row of boxes that take a character each. @param {Element} el */
const isDigitBox = (el) =>
  el instanceof HTMLInputElement &&
  el.value.length <= 1 &&
  (el.maxLength === 1 || (fieldRecords.get(el)?.box ?? boxOf(el)).width < 70);

/** @param {number} id */
export function heldBy(id) {
  const el = nodesById.get(id)?.deref();
  return el instanceof Element && el.isConnected ? currentValueOf(el) : null;
}

/** The value that a field holds, or for one box of a code, that it and the next boxes hold. @param {Element} el */
function currentValueOf(el) {
  if (kindOf(el) === "slider")
    return el.ariaValueNow ?? (el.ariaValueText ?? el.textContent).match(/-?[\d.]+/)?.[0] ?? "";
  if (!(el instanceof HTMLElement)) return null;
  if (kindOf(el) === "code") return codeOf(el);
  if (kindOf(el) === "editor")
    return editContextOf(el)?.text ?? /** @type {HTMLElement} */ (visibleProxyOf(el) ?? el).innerText;
  if (el instanceof HTMLInputElement && el.value.length === 1 && focused() !== el) {
    // The last box may move the focus elsewhere, so also recognise the group by `maxlength=1`.
    const group = [...selfAndAncestors(el)]
      .slice(1, 4)
      .find(
        (outer) => contains(outer, focused()) || (el.maxLength === 1 && outer.querySelectorAll("input").length > 2),
      );
    const boxes = [...(group?.querySelectorAll("input") ?? [])].filter((box) => box.type === el.type);
    if (boxes.length > 2 && boxes.every((box) => box.value.length <= 1))
      return boxes
        .slice(boxes.indexOf(el))
        .map((box) => box.value)
        .join("");
  }
  if (el instanceof HTMLSelectElement) return valueOf(el, "");
  return isField(el) ? el.value : (el.ariaValueNow ?? el.innerText);
}

/** @param {Element} el */
function dispatchInputAndChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Set a date, time, colour or range input. Returns false if the value is not in the input's format.
 * @param {number} id @param {string} value
 */
export function setValue(id, value) {
  const el = /** @type {HTMLInputElement} */ (elementOf(id));
  const trial = Object.assign(document.createElement("input"), { type: el.type, value });
  const fits =
    el.type === "range"
      ? value.trim() && !isNaN(Number(value))
      : el.type === "color"
        ? /^#[0-9a-f]{6}$/i.test(value)
        : trial.value || !value;
  if (!fits) return false;
  // A picker closes when its field loses the focus, so a slider in the picker must not take it.
  const popup = [...selfAndAncestors(el)].findLast((outer) => isOutOfFlow(outer) && !contains(outer, focused()));
  if (!(el.type === "range" && popup && popup !== el && isField(focused()))) el.focus({ preventScroll: true });
  el.value = value;
  dispatchInputAndChange(el);
  return true;
}

/** A drawn slider's limits, if it states them, and whether it is vertical. @param {number} id */
export function sliderRange(id) {
  const el = connectedElementOf(id);
  const { width, height } = boxOf(el);
  const track = boxOf(width > 2 * height || height > 4 * width ? el : (el.parentElement ?? el));
  const vertical = el.ariaOrientation ? el.ariaOrientation === "vertical" : track.height > 2 * track.width;
  return [parseFloat(el.ariaValueMin ?? ""), parseFloat(el.ariaValueMax ?? ""), vertical]; // NaN travels as null
}

/** @param {number} id @returns {[label: string, value: string, disabled: boolean][]} */
export const nativeOptions = (id) =>
  [.../** @type {HTMLSelectElement} */ (elementOf(id)).options].map((option) => [
    normalizeWhitespace(option.label),
    option.value,
    option.matches(":disabled"),
  ]);

/** @param {number} id @param {number[]} indexes */
export function pickOptions(id, indexes) {
  const el = /** @type {HTMLSelectElement} */ (elementOf(id));
  if (el.disabled) throw new Problem("disabled");
  if (indexes.length !== 1 && !el.multiple) throw new Problem("single");
  el.focus({ preventScroll: true });
  [...el.options].forEach((option, index) => (option.selected = indexes.includes(index)));
  dispatchInputAndChange(el);
}

/** @param {number} id */
export const hasVisibleProxy = (id) => !!visibleProxyOf(elementOf(id));
