// Classifies a field by the way in which a value is put into it.

import { roleOf } from "./aria.js";
import { editContextOf } from "./dom.js";
import { codeEditorOf } from "./heuristics/code_editors.js";
import { visibleProxyOf } from "./heuristics/visible_proxy.js";
import { wordSet } from "./text.js";

const SET_DIRECTLY = wordSet("date time datetime-local month week color range");

/** @param {Element} el */
export function kindOf(el) {
  const role = roleOf(el);
  if (el instanceof HTMLSelectElement) return "select";
  if (codeEditorOf(el)) return "code";
  if (/^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/.test(role)) return "toggle";
  if (el instanceof HTMLInputElement)
    return el.type === "file" ? "file" : SET_DIRECTLY.has(el.type) ? "preset" : role === "button" ? "" : "text";
  if (el instanceof HTMLTextAreaElement) return visibleProxyOf(el) && visibleProxyOf(el) !== el ? "editor" : "text";
  if (/** @type {HTMLElement} */ (el).isContentEditable) return "rich";
  if (editContextOf(el)) return "editor";
  if (role === "slider" || role === "spinbutton") return "slider";
  return role === "combobox" || role === "listbox" || el.ariaHasPopup ? "list" : "";
}
