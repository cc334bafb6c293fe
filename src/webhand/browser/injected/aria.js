// Roles, names, values and states, as Chromium's accessibility tree gives them. They are computed here because reading
// that tree would process the whole page for every view.
//
// Names follow https://w3c.github.io/accname/#computation-steps, and each rule links to its step. Native roles follow
// https://w3c.github.io/html-aam/.

import { childrenOf, FIELDS, isClobbered, isField, labelsOf, NONE, tagOf } from "./dom.js";
import { transformed, withGeneratedText } from "./generated_content.js";
import { isVisible } from "./geometry.js";
import { codeEditorOf, codeOf } from "./heuristics/code_editors.js";
import { isPressable } from "./listeners.js";
import { scrollDirections } from "./overflow.js";
import { EDIT_MARKS, normalizeWhitespace, wordSet } from "./text.js";

export const CONTROLS = wordSet(
  "button link checkbox radio switch textbox searchbox combobox listbox option menuitem menuitemcheckbox " +
    "menuitemradio tab slider spinbutton treeitem date time datetime color canvas video audio",
);
const NAMED_BY_CONTENT = wordSet(
  "button link checkbox radio switch option menuitem menuitemcheckbox menuitemradio tab treeitem " +
    "gridcell cell columnheader rowheader heading",
);
const OTHER_ROLES = wordSet(
  "alert alertdialog application article banner cell columnheader complementary contentinfo dialog document " +
    "figure form grid gridcell group heading image list listitem log main menu menubar meter navigation note " +
    "progressbar radiogroup region row rowgroup rowheader scrollbar search separator status table tablist " +
    "tabpanel timer toolbar tooltip tree treegrid none presentation generic",
);

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  date: "date",
  time: "time",
  "datetime-local": "datetime",
  month: "datetime",
  week: "datetime",
  color: "color",
};
const TAG_ROLES = new Map(
  Object.entries({
    button: "button",
    textarea: "textbox",
    summary: "button",
    option: "option",
    dialog: "dialog",
    img: "image",
    canvas: "canvas",
    video: "video",
    audio: "audio",
    progress: "progressbar",
    meter: "meter",
    iframe: "frame",
    frame: "frame",
    object: "frame",
    embed: "frame",
  }),
);

/** @param {string} tag */
export const hasOwnRole = (tag) => tag === "a" || tag === "body" || FIELDS.has(tag) || TAG_ROLES.has(tag);

/** @param {Element} el @returns {string} */
function nativeRoleOf(el) {
  const tag = tagOf(el);
  if (tag === "a" || tag === "area")
    return el.hasAttribute("href") || el.hasAttribute("xlink:href") || isPressable(el) ? "link" : "";
  if (el instanceof HTMLInputElement) {
    const role = INPUT_ROLES[el.type] ?? "textbox";
    return /^(textbox|searchbox|spinbutton)$/.test(role) && el.list ? "combobox" : role;
  }
  if (el instanceof HTMLSelectElement) return el.size > 1 || (el.multiple && el.size !== 1) ? "listbox" : "combobox";
  return TAG_ROLES.get(tag) ?? (isEditor(el) ? "textbox" : "");
}

/**
 * An element's role. Unknown `role` values are ignored, so that a page cannot put its own text there.
 * @param {Element} el @returns {string}
 */
export function roleOf(el) {
  if (el instanceof HTMLFormElement && isClobbered(el)) return "";
  const native = nativeRoleOf(el);
  const attribute = el.getAttribute("role");
  if (!attribute || native === "frame") return native;
  const given = attribute
    .toLowerCase()
    .split(/\s+/)
    .map((role) => (role === "img" ? "image" : /^doc-.*(ref|link)$/.test(role) ? "link" : role))
    .find((role) => CONTROLS.has(role) || OTHER_ROLES.has(role));
  // A control stays usable whatever the page calls it.
  return !given || (CONTROLS.has(native) && !CONTROLS.has(given) && native !== "canvas") ? native : given;
}

/** Whether an element is the root of an editable region. @param {Element} el */
export function isEditor(el) {
  const editable = el.hasAttribute("contenteditable") || (el === document.body && document.designMode === "on");
  return editable && /** @type {HTMLElement} */ (el).isContentEditable && !el.parentElement?.isContentEditable;
}

/** @param {Element} el @param {string} attribute @returns {Element[]} */
export function referenced(el, attribute) {
  const ids = el.getAttribute(attribute);
  const root = /** @type {Document} */ (el.getRootNode());
  return ids ? ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []) : [];
}

/**
 * @typedef {object} Naming The state of one name computation.
 * @property {Element} owner The element being named.
 * @property {boolean} hidden Hidden nodes count, because the referenced label is itself hidden.
 * @property {boolean} linked Inside a referenced label, where `aria-labelledby` is not followed again.
 */

export const NAME_LIMIT = 2000; // characters
const MAX_NAME_CHILDREN = 5000;
const ICONS = "img,svg,[role=img],[aria-label]:empty,:has(> img:only-child, > svg:only-child)";

/** @param {Element} owner @returns {Naming} */
export const namingOf = (owner) => ({ owner, hidden: false, linked: false });

/**
 * The name from an element's content: https://w3c.github.io/accname/#comp_name_from_content
 * @param {Element} el @param {Naming} naming @returns {string}
 */
export function contentText(el, naming, style = getComputedStyle(el)) {
  let text = "";
  let icon = "";
  const transform = style.textTransform;
  for (const child of childrenOf(el, MAX_NAME_CHILDREN)) {
    if (text.length > NAME_LIMIT) break;
    if (child instanceof Text) text += transformed(child.substringData(0, 2 * NAME_LIMIT), transform);
    else if (child instanceof Element) {
      const part = partText(child, naming);
      if (part && !icon && child.matches(ICONS)) icon = part;
      text += part;
    }
  }
  // Unlike Chromium, do not say a name twice because an icon's description repeats the text beside it.
  const rest = icon && text.replace(icon, " ");
  if (rest && normalizeWhitespace(rest).toLowerCase() === normalizeWhitespace(icon).toLowerCase()) text = rest;
  return withGeneratedText(el, text);
}

/**
 * What a descendant adds to a name: https://w3c.github.io/accname/#comp_recursive_name_from_content
 * @param {Element} el @param {Naming} naming @returns {string}
 */
function partText(el, naming) {
  if (el === naming.owner || /^(script|style|noscript|template|title|desc)$/.test(el.localName)) return "";
  const style = getComputedStyle(el);
  const display = style.display;
  // https://w3c.github.io/accname/#comp_hidden_not_referenced
  if (!naming.hidden && (display === "none" || style.visibility !== "visible" || el.ariaHidden === "true")) return "";
  if (el.localName === "br" || el.localName === "wbr") return " ";
  const role = roleOf(el);
  if (/^(group|menu|tree|listbox|dialog|tabpanel|frame)$/.test(role) && !isField(el)) return "";
  // https://w3c.github.io/accname/#comp_embedded_control
  const embedded = /^(textbox|searchbox|combobox|slider|spinbutton)$/.test(role) ? valueOf(el, role) : "";
  const own = embedded || authorName(el, naming);
  if (own) return ` ${own} `;
  const text = isField(el) ? "" : contentText(el, naming, style);
  // https://w3c.github.io/accname/#comp_tooltip
  if (!text.trim() && el.hasAttribute("title") && (role || el.localName === "abbr"))
    return ` ${el.getAttribute("title")} `;
  // Unlike Chromium, keep an old price or a deleted word apart from the new one.
  const mark = EDIT_MARKS.get(el.localName);
  if (mark && text.trim()) return text.replace(/\S(.*\S)?/s, (words) => mark + words + mark);
  return display === "inline" ? text : ` ${text} `;
}

/** A name that the author gave, other than by content. @param {Element} el @param {Naming} naming @returns {string} */
function authorName(el, naming) {
  /** @param {Element[]} sources */
  const from = (sources) =>
    sources
      .map((source) => {
        const inner = { owner: el, hidden: !source.checkVisibility({ visibilityProperty: true }), linked: true };
        if (source === el) return el.ariaLabel || contentText(el, inner);
        return (
          (isField(source) && valueOf(source, roleOf(source))) ||
          authorName(source, inner) ||
          contentText(source, inner)
        );
      })
      .join(" ")
      .trim();
  // https://w3c.github.io/accname/#comp_labelledby, then https://w3c.github.io/accname/#comp_label
  const name = (!naming.linked && from(referenced(el, "aria-labelledby"))) || el.getAttribute("aria-label")?.trim();
  if (name) return name;
  // From here on: https://w3c.github.io/accname/#comp_host_language_label
  if (el === naming.owner && "labels" in el) {
    // A hidden input is not in the accessibility tree. Name it by the visible label that is drawn in its place.
    const labels = labelsOf(el);
    const proxy = labels.length > 1 && !el.checkVisibility() && labels.find(isVisible);
    const labelled = from(proxy ? [proxy] : labels);
    if (labelled) return labelled;
  }
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || el.value || el.title || "Submit";
    if (el.type === "submit" || el.type === "reset")
      return el.getAttribute("value") ?? (el.type === "reset" ? "Reset" : "Submit");
    return el.type === "button" ? el.value : "";
  }
  if (el instanceof SVGElement) return el.querySelector(":scope > title")?.textContent ?? "";
  return el.localName === "img" || el.localName === "area" ? (el.getAttribute("alt") ?? "") : "";
}

/**
 * The accessible name: the author's, else the content, else https://w3c.github.io/accname/#comp_tooltip
 * @param {Element} el @param {string} role
 */
export function nameOf(el, role) {
  const naming = namingOf(el);
  const byContent = NAMED_BY_CONTENT.has(role) && !isField(el);
  return (
    normalizeWhitespace(authorName(el, naming)) ||
    (byContent && normalizeWhitespace(contentText(el, naming))) ||
    normalizeWhitespace(tooltipOf(el)) ||
    (el instanceof HTMLInputElement && el.type === "file" ? `Choose File${el.multiple ? "s" : ""}` : "")
  );
}

/**
 * The title, or else the placeholder. Unlike in Chromium, a title that only gives a shortcut, such as "[F]", comes last.
 * @param {Element} el
 */
function tooltipOf(el) {
  const title = el.getAttribute("title") ?? "";
  const placeholder = el.getAttribute("placeholder") || el.getAttribute("aria-placeholder") || "";
  return /^\s*[[(](\w+[+-])*.[\])]\s*$/.test(title) ? placeholder || title : title || placeholder;
}

/** @type {WeakSet<Element>} Fields that hold or once held a password or a secret, whose values views mask. */
export const maskedFields = new WeakSet();

/** @param {Element} el @param {string} role @returns {string} */
export function valueOf(el, role) {
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => option.label).join(", ");
  if (el instanceof HTMLInputElement && el.files) return [...el.files].map((file) => file.name).join(", ");
  if (isPassword(el)) maskedFields.add(el);
  if (role === "textbox" && codeEditorOf(el)) return maskedFields.has(el) && codeOf(el) ? "••••" : codeOf(el);
  if (isField(el)) {
    if (/^(button|checkbox|radio|switch)$/.test(role)) return "";
    return maskedFields.has(el) && el.value ? "••••" : el.value;
  }
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return `${el.value}/${el.max}`;
  const native = role === "combobox" && el.querySelector("select");
  if (native) return valueOf(native, role);
  if (/^(textbox|searchbox|combobox)$/.test(role) && el instanceof HTMLElement)
    return el.innerText.replace(/^[\s\u200b]+|\s+$/g, "");
  return el.ariaValueText ?? el.ariaValueNow ?? "";
}

/** @param {Element} el */
export const isDisabled = (el) => el.matches(":disabled") || !!el.closest('[aria-disabled="true"]');

/** @param {Element} el @param {string} role @returns {string[]} */
export function statesOf(el, role) {
  const states = [];
  if (el instanceof HTMLInputElement) {
    if (el.type === "password" || el.type === "file") states.push(el.type);
    if (el.type === "month" || el.type === "week") states.push(el.type);
    if (el.indeterminate) states.push("mixed");
    else if (el.checked) states.push("checked");
    if (el.type === "range") states.push(`${Number(el.min)}..${Number(el.max || 100)}`);
  }
  if (isField(el)) {
    if (el.required) states.push("required");
    if (el.hasAttribute("readonly")) states.push("readonly");
    if (el.matches(":user-invalid")) states.push("invalid");
  }
  const room = el instanceof HTMLTextAreaElement ? scrollDirections(el, getComputedStyle(el)) : NONE;
  if (room.length) states.push("scrolls " + room.join("/"));
  if (el.localName === "summary") states.push(el.parentElement?.hasAttribute("open") ? "expanded" : "collapsed");
  for (const attribute of el.getAttributeNames()) {
    if (!attribute.startsWith("aria-")) continue;
    const [state, value] = [attribute.slice(5), el.getAttribute(attribute)];
    if (value === "true" && /^(checked|selected|pressed|expanded|required|invalid|readonly)$/.test(state))
      states.push(state);
    else if (state === "expanded" && value === "false" && role !== "combobox") states.push("collapsed");
    else if (state === "current" && value && value !== "false") states.push(state);
    else if (value === "mixed" || (state === "sort" && (value === "ascending" || value === "descending")))
      states.push(value);
    else if (state === "valuemax" && role === "slider") states.push(`${Number(el.ariaValueMin)}..${Number(value)}`);
  }
  if (isDisabled(el)) states.push("disabled");
  return [...new Set(states)];
}

/** @type {WeakSet<Element>} */
export const passwordFields = new WeakSet();

/** @type {Set<string>} A "show password" toggle may put another input in the field's place, under the same name. */
export const passwordKeys = new Set();

/** @param {Element} el */
export const fieldKeysOf = (el) =>
  Object.entries({ id: el.id, name: el.getAttribute("name"), label: nameOf(el, "textbox") })
    .filter(([, value]) => value)
    .map(String);

/** Whether the field hides its text now. It is then remembered as a password field. @param {Element} el */
export function isPassword(el) {
  if (!(el instanceof HTMLInputElement)) return false;
  if (el.type !== "password" && getComputedStyle(el).getPropertyValue("-webkit-text-security") === "none") return false;
  if (!passwordFields.has(el)) {
    passwordFields.add(el);
    for (const key of fieldKeysOf(el)) passwordKeys.add(key);
  }
  return true;
}
