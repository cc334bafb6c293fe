// Finds what is drawn in place of a hidden input. Styled checkboxes, sliders, dropdowns and editors keep a real input
// for the keyboard and for forms, and show something else.
//
// Tests: the named cases are in tests/browser/snapshot/test_collect.py and test_bare_controls.py.

import { memo } from "../cache.js";
import { CONTROL_SELECTOR, isField, labelsOf, parentOf, tagOf } from "../dom.js";
import { boxOf, isVisible, isVisuallyHidden, VISIBILITY_OPTIONS } from "../geometry.js";
import { codeEditorOf } from "./code_editors.js";
/** @import { Field } from "../dom.js" */

/** Pixels. The largest box that can be a drawn checkbox or switch. */
const MAX_CHECKBOX_WIDTH = 80;
const MAX_CHECKBOX_HEIGHT = 50;
/** Pixels. How much taller than a transparent input the widget under it may be. */
const MAX_WIDGET_EXTRA_HEIGHT = 60;

/**
 * The small empty box after a hidden checkbox or radio that has no label. Test: "tick box with no label".
 * @param {Field} el
 */
function drawnCheckboxOf(el) {
  const next = el.nextElementSibling;
  if (!next || el.type === "file" || el.ariaHidden === "true" || !/^(span|div|i)$/.test(tagOf(next))) return null;
  const { width, height } = boxOf(next);
  const bare = !next.role && !next.textContent?.trim() && !next.querySelector(CONTROL_SELECTOR);
  return bare &&
    width < MAX_CHECKBOX_WIDTH &&
    height < MAX_CHECKBOX_HEIGHT &&
    !el.parentElement?.role &&
    isVisible(next)
    ? next
    : null;
}

/**
 * What a person sees and clicks to use this element. That is the element itself, or for a hidden input the label or
 * box that is drawn in its place. Null if nothing is visible. Test: "styled checkbox".
 */
export const visibleProxyOf = memo((/** @type {Element} */ el) => {
  const codeEditor = codeEditorOf(el);
  if (codeEditor) return isVisible(codeEditor) ? codeEditor : null;
  if (el instanceof HTMLTextAreaElement && el.matches(".monaco-editor .ime-text-area")) return null; // it takes no keys
  const picked = el instanceof HTMLInputElement && /^(checkbox|radio|file)$/.test(el.type);
  const holder = picked || el instanceof HTMLTextAreaElement ? el.parentElement : null;
  const clipped = !!holder && holder.offsetHeight <= 1 && getComputedStyle(holder).overflow !== "visible";
  if (!clipped && isVisible(el)) return el;
  const parent = parentOf(el);
  if (!isField(el) || !parent || el.type === "hidden") return null;
  const drawn = el.checkVisibility({ visibilityProperty: true }) && parent.checkVisibility(VISIBILITY_OPTIONS);
  const box = el.getBoundingClientRect();
  const transparentOverlay = drawn && box.width > 1 && box.height > 1 && !isVisuallyHidden(el);
  if (picked)
    return (transparentOverlay && !clipped ? el : null) ?? labelsOf(el).find(isVisible) ?? drawnCheckboxOf(el);
  // A custom dropdown without a search field hides its input, and shows a label.
  if (el.role === "combobox" && !drawn && el.checkVisibility({ visibilityProperty: true }))
    return labelsOf(el).find(isVisible) ?? null;
  if (!drawn || el.tabIndex < 0 || el.ariaHidden === "true") return null;
  // A custom slider, dropdown or editor contains its real input at zero size. Test: "a slider inside its thumb".
  const kept = el.type === "range" || el.role === "combobox" || el.role === "textbox";
  if (kept && !transparentOverlay && !clipped && parent !== document.body && isVisible(parent)) return parent;
  // An editor that code_editors.js does not list may also take keys in a tiny textarea and draw the text itself.
  if (el instanceof HTMLTextAreaElement && boxOf(parent).height <= 1) {
    const editor = parentOf(parent);
    return editor && editor !== document.body && isVisible(editor) ? editor : null;
  }
  // A transparent input may lie on top of the widget that is drawn for it, and take the clicks itself.
  const behind = parent.childElementCount > 1 && boxOf(parent).height < box.height + MAX_WIDGET_EXTRA_HEIGHT;
  return transparentOverlay && (behind || el.role || el instanceof HTMLSelectElement) ? el : null;
});
