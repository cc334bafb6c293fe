// Finds what is drawn in place of a hidden input.

import { memo } from "../cache.js";
import { CONTROL_SELECTOR, isField, labelsOf, parentOf, tagOf } from "../dom.js";
import { boxOf, isVisible, isVisuallyHidden, VISIBILITY_OPTIONS } from "../geometry.js";
import { codeEditorOf } from "./code_editors.js";
/** @import { Field } from "../dom.js" */

/** The small, wordless box that follows a hidden input with no label. @param {Field} el */
function drawnCheckboxOf(el) {
  const next = el.nextElementSibling;
  if (!next || el.type === "file" || el.ariaHidden === "true" || !/^(span|div|i)$/.test(tagOf(next))) return null;
  const { width, height } = boxOf(next);
  const bare = !next.role && !next.textContent?.trim() && !next.querySelector(CONTROL_SELECTOR);
  return bare && width < 80 && height < 50 && !el.parentElement?.role && isVisible(next) ? next : null;
}

/**
 * What a person sees and presses to work this element: itself, or for a hidden input the label or box that
 * is drawn in its place. Null if there is nothing to see.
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
  // A drawn list that cannot be searched keeps its input out of sight.
  if (el.role === "combobox" && !drawn && el.checkVisibility({ visibilityProperty: true }))
    return labelsOf(el).find(isVisible) ?? null;
  if (!drawn || el.tabIndex < 0 || el.ariaHidden === "true") return null;
  // A drawn slider, list or editor keeps its real input, shrunk to nothing, inside itself.
  const kept = el.type === "range" || el.role === "combobox" || el.role === "textbox";
  if (kept && !transparentOverlay && !clipped && parent !== document.body && isVisible(parent)) return parent;
  // Any other editor may also type into a speck of a text area, and draws the text itself.
  if (el instanceof HTMLTextAreaElement && boxOf(parent).height <= 1) {
    const editor = parentOf(parent);
    return editor && editor !== document.body && isVisible(editor) ? editor : null;
  }
  const behind = parent.childElementCount > 1 && boxOf(parent).height < box.height + 60;
  return transparentOverlay && (behind || el.role || el instanceof HTMLSelectElement) ? el : null;
});
