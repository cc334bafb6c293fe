// The facts about one element that are sent to Python.

import { CONTROLS, isPassword, maskedFields, NAME_LIMIT, nameOf, roleOf, statesOf, valueOf } from "./aria.js";
import { isField, tagOf } from "./dom.js";
import { boxOf, edges } from "./geometry.js";
import { disablesTouchScroll, isDragCursor } from "./heuristics/clickable.js";
import { fallbackNameOf } from "./heuristics/fallback_names.js";
import { visibleProxyOf } from "./heuristics/visible_proxy.js";
import { isPressable } from "./listeners.js";
import { identityOf } from "./node_ids.js";
import { elementOf, refOf } from "./refs.js";
import { normalizeWhitespace, READABLE } from "./text.js";
import { pathIndexOf, xpathOf } from "./xpath.js";
/** @import { Facts, SnapshotRequest } from "./snapshot/types.js" */

/** @param {Element} el @param {string} role @param {string} name @param {SnapshotRequest} [request] @returns {Facts} */
export function factsOf(el, role, name, request) {
  /** @type {Record<string, unknown>} */
  const more = {};
  if (role === "link" && el instanceof HTMLAnchorElement) more.url = el.href.length < 4000 ? el.href : "";
  if (el instanceof HTMLSelectElement) {
    more.count = el.length;
    const asked = el.length <= 300 && request?.root === identityOf(el).id;
    if (el.length <= 12 || asked || (request?.boxes && roleOf(el) === "listbox"))
      more.options = [...el.options].filter((option) => !option.hidden).map((option) => option.label);
  }
  if (isField(el) && el.matches(":user-invalid") && !maskedFields.has(el)) more.error = el.validationMessage;
  const placeholder = el.getAttribute("placeholder");
  if (placeholder && normalizeWhitespace(placeholder) !== name && isField(el) && !el.value)
    more.placeholder = placeholder;
  if (!request) more.xpath = xpathOf(el);
  else if (request.xpaths) more.path = pathIndexOf(el);
  if (request?.boxes) more.box = edges(boxOf(visibleProxyOf(el) ?? el));
  if (request?.boxes && maskedFields.has(el) && !isPassword(el)) more.veiled = true;
  const reach = request?.boxes ? Infinity : NAME_LIMIT + (request?.margin ?? 1000);
  return [refOf(el), role, name.slice(0, reach), valueOf(el, role).slice(0, reach), statesOf(el, role), more];
}

/** Facts about any element, control or not. @param {Element} el @returns {Facts} */
export function describe(el) {
  const role = roleOf(el);
  const control = CONTROLS.has(role);
  const text =
    control || !(el instanceof HTMLElement) || el.childElementCount > 50 ? "" : normalizeWhitespace(el.innerText);
  const given = nameOf(el, role) || text;
  const name = READABLE.test(given) ? given : fallbackNameOf(el);
  const style = getComputedStyle(el);
  const drags = el.getAttribute("draggable") === "true" || isDragCursor(style.cursor);
  const use = drags || (style.cursor !== "pointer" && disablesTouchScroll(style)) ? "draggable" : "";
  const plain = use || (isPressable(el) || style.cursor === "pointer" ? "clickable" : tagOf(el).replace(/[^\w-]/g, ""));
  return factsOf(el, role || plain, name);
}

/** @param {number} id */
export const describeId = (id) => describe(elementOf(id));
