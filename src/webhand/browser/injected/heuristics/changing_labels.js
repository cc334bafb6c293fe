// Recognises labels that change while the record stays the same, so that reused_elements.js can disregard the change.
// The rules are narrow, because in a list a label is often the name of the record.
//
// Tests: SAME_SUBJECT and OTHER_SUBJECT in tests/browser/injected/test_reuse.py.

import { isField, selfAndAncestors } from "../dom.js";
import { isPressable } from "../listeners.js";
/** @import { RegionText } from "./regions.js" */

const LABEL_MARK = /\s*(\*|\((optional|required)\))(?=:?$)|(?<=\p{L}):? \(?(is )?(on|off|enabled|disabled)\)?$/iu;
/** What a control says in one of its two states. */
const TOGGLED_LABEL = new RegExp(
  "^((un|de)?(watch|like|star|pin|lock|block|subscribe|publish|select( all)?|activate)|enable|disable|start|stop|" +
    "edit|save|cancel|(expand|collapse)( all)?|((show|hide|see|read) )?(more|less|fewer|(more |less |fewer )?details)|" +
    "(light|dark) (mode|theme))$",
  "i",
);
/** A longer label, or a question, may be what tells one step of a form from the next. */
const FIELD_CAPTION = /^[^\s\d?]+( [^\s\d?]+){0,2}$/;

/** The text without a mark of its state: "Phone *" is "Phone", and "Alerts off" is "Alerts". @param {string} text */
export const withoutLabelMarks = (text) => text.replace(LABEL_MARK, "");

/**
 * For a label that may change, a name that stays the same. Otherwise "".
 * @param {RegionText} item @param {string} text The item's text, normalised.
 */
export function stableNameOf({ el, kind, fieldName }, text) {
  if (kind !== "text") return "";
  if (TOGGLED_LABEL.test(text) && [...selfAndAncestors(el)].slice(0, 3).some(isToggle)) return "a toggle's label";
  return fieldName && FIELD_CAPTION.test(text) && isOneFieldOfForm(el, fieldName) ? `the label of ${fieldName}` : "";
}

/** @param {Element} el */
const isToggle = (el) => isPressable(el) || Element.prototype.matches.call(el, "a,summary,label,[role=button]");

/**
 * Whether a label's field is one of several different ones, as when "State" becomes "Province" in an address. In a
 * list, the fields share a name or are numbered.
 * @param {Element} el @param {string} name
 */
function isOneFieldOfForm(el, name) {
  const field = el.closest("label")?.control;
  if (!isField(field) || /^(checkbox|radio)$/.test(field.type) || /\d|^\W|^_/.test(name)) return false;
  const labels = Element.prototype.querySelectorAll.call(field.form ?? document.documentElement, "label");
  const isShared = document.querySelectorAll(`[name="${CSS.escape(name)}"],#${CSS.escape(name)}`).length > 1;
  return labels.length > 1 && !isShared;
}
