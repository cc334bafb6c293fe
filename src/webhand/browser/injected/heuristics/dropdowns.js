// Finds the options of a dropdown that the page draws itself, such as Select2 or MUI's Select and Autocomplete.
//
// Tests: those named here are in tests/browser/actions/test_fill.py. tests/real/test_widgets.py uses the libraries.

import { action } from "../action_state.js";
import { isPassword, referenced, roleOf } from "../aria.js";
import { describe } from "../describe.js";
import { contains, deepQuery, elementAt, focused, NONE, selfAndAncestors } from "../dom.js";
import { kindOf } from "../field_kind.js";
import { boxOf, isOutOfFlow, isVisible } from "../geometry.js";
import { identityOf, nodesById } from "../node_ids.js";
import { canScroll, hasHiddenOverflow } from "../overflow.js";
import { elementOf } from "../refs.js";
import { visibleProxyOf } from "./visible_proxy.js";

const MAX_OPTION_LENGTH = 300; // characters

/** @param {Element} el */
const isInPopup = (el) => [...selfAndAncestors(el)].some(isOutOfFlow);

const GRID_CELL = "[role=gridcell],[role=grid] td";
const CHECKBOX = "input[type=checkbox],[role=checkbox],[role=menuitemcheckbox]";
const CONFIRMING_LABEL = /^(apply|ok|done|confirm|save)\b/i;

/** The floating box that holds a node, but not the dropdown. @param {Node | null} node @param {Element} el */
const popupAround = (node, el) =>
  [...selfAndAncestors(node)].findLast((outer) => isOutOfFlow(outer) && !contains(outer, el));

/** @param {Element} option */
const checkboxOf = (option) => (option.matches(CHECKBOX) ? option : option.querySelector(CHECKBOX));

/**
 * The cells of a popup that is a grid, such as a table of suggestions or a calendar.
 * Test: test_an_option_is_chosen_from_a_grid.
 * @param {Element} el The dropdown. @param {Node[]} clues As for `revealedItems`.
 */
function gridCells(el, clues) {
  const popups = clues.map((node) => popupAround(node, el) ?? node);
  return [...new Set(popups)]
    .flatMap((popup) => (popup instanceof Element && !contains(popup, el) ? deepQuery(popup, GRID_CELL) : NONE))
    .filter(isVisible);
}

/**
 * The items of a menu that has no ARIA roles: the links, buttons or clickable texts in a popup at or around `clues`.
 * @param {Element} el The dropdown.
 * @param {Node[]} clues The elements that it controls, or the nodes that opening it changed.
 */
function revealedItems(el, clues) {
  const ITEM = "a,button,li,label";
  const around = clues.map((node) => popupAround(node, el));
  const inside = clues.flatMap((node) => (node instanceof Element && !contains(node, el) ? [...node.children] : []));
  const menus = [...new Set([...around, ...inside.filter(isOutOfFlow)])].filter((menu) => menu?.isConnected);
  const all = /** @type {Element[]} */ (menus).flatMap((menu) => deepQuery(menu, "*"));
  const tagged = all.filter((item) => item.matches(ITEM) && !item.querySelector(ITEM) && isVisible(item));
  /** @param {Element} item */
  const hasOwnText = (item) => [...item.childNodes].some((node) => node instanceof Text && node.data.trim());
  /** @param {Element} item */
  const isClickableText = (item) =>
    hasOwnText(item) && !hasOwnText(item.parentElement ?? item) && getComputedStyle(item).cursor === "pointer";
  return tagged.length ? tagged : all.filter((item) => isClickableText(item) && isVisible(item));
}

/**
 * The options that were visible before the dropdown was opened. If opening it shows others, these belong to another
 * list, and `foreign` is set. Test: test_an_option_is_not_taken_from_another_list.
 */
let optionsBeforeOpening = { options: new Set(), foreign: false };

/**
 * A custom dropdown's visible options, and the pane that scrolls them.
 * Test: test_an_aria_list_is_opened_and_scrolled_to_the_option.
 * @param {number} id @param {boolean} opened
 */
export function shownOptions(id, opened) {
  const el = /** @type {Element} */ (nodesById.get(id)?.deref() ?? elementOf(id));
  const OPTION =
    "[role=option],[role=menuitem],[role=menuitemradio],[role=menuitemcheckbox],[role=treeitem]" +
    (el.matches("fieldset,[role=group],[role=radiogroup]") ? ",[role=radio],input[type=radio]" : "");
  /** @param {Element} root @returns {Element[]} */
  const within = (root) => [
    ...deepQuery(root, OPTION),
    ...[...root.querySelectorAll("slot")].flatMap((slot) =>
      slot.assignedElements({ flatten: true }).flatMap((one) => (one.matches(OPTION) ? [one] : within(one))),
    ),
  ];
  const expanded = el.ariaExpanded === "true";
  const named = [...referenced(el, "aria-controls"), ...referenced(el, "aria-owns")];
  let own = [el, ...named].flatMap(within).filter((one) => visibleProxyOf(one));
  // A combobox may show its value as an option too, outside the list that drops down.
  // Test: test_a_list_that_shows_its_value_as_an_option_is_opened.
  if (roleOf(el) === "combobox" && el.ariaExpanded) {
    const dropped = own.filter((one) => popupAround(one, el));
    if (dropped.length) own = dropped;
    else if (!expanded && !opened) own = own.filter((one) => !contains(el, one));
  }
  if (!own.length && (opened || expanded)) own = gridCells(el, named);
  if (!own.length && opened && el.ariaHasPopup === "grid") own = gridCells(el, [...action.changedNodes]);
  // If the page does not say which list belongs to the dropdown, take the options that are in a popup.
  const floating = own.length ? NONE : deepQuery(document, OPTION).filter((one) => isVisible(one) && isInPopup(one));
  if (!opened) optionsBeforeOpening = { options: new Set(expanded ? NONE : floating), foreign: false };
  const fresh = floating.filter((one) => !optionsBeforeOpening.options.has(one));
  optionsBeforeOpening.foreign ||= fresh.length > 0;
  let options = own.length || !(opened || expanded) ? own : optionsBeforeOpening.foreign ? fresh : floating;
  if (!options.length && (opened || expanded)) options = revealedItems(el, named);
  if (!options.length && opened) options = revealedItems(el, [...action.changedNodes]);
  options = [...new Set(options)];
  const pane = [...selfAndAncestors(options[0] ?? null)].find(
    (outer) => canScroll(outer, 0, 1) || (!contains(outer, el) && hasHiddenOverflow(outer)),
  );
  const popup = popupAround(options.at(-1) ?? null, el);
  return {
    options: options.map(describe),
    ticked: options.map((one) => !!checkboxOf(one)?.matches(":checked,[aria-checked=true]")),
    popup: popup ? identityOf(popup).id : null,
    texts: options.map((one) => (one instanceof HTMLElement ? one.innerText.trim().slice(0, MAX_OPTION_LENGTH) : "")),
    many: !!options[0]?.closest("[aria-multiselectable=true]") || options.some(checkboxOf),
    pane: pane ? identityOf(pane).id : null,
    expanded,
    // The chosen text now appears beside the dropdown, which may count as reuse. So give its current ref.
    self: el.isConnected && contains(el, focused()) ? describe(el) : null,
  };
}

/**
 * "open" if a list's popup is still on show, and "confirm" if it also has a button such as Apply, without which the
 * choice would be lost. "" if it has closed, or something has opened over it.
 * @param {number} id
 */
export function popupState(id) {
  const popup = nodesById.get(id)?.deref();
  if (!(popup instanceof Element) || !popup.isConnected || !isVisible(popup)) return "";
  const { left, right, top, bottom } = boxOf(popup);
  const middle = (/** @type {number} */ from, /** @type {number} */ to, /** @type {number} */ size) =>
    (Math.max(from, 0) + Math.min(to, size)) / 2;
  if (!contains(popup, elementAt(middle(left, right, innerWidth), middle(top, bottom, innerHeight)))) return "";
  const buttons = deepQuery(popup, "button:not([role]),[role=button]").filter(isVisible);
  return buttons.some((button) => CONFIRMING_LABEL.test(button.textContent.trim())) ? "confirm" : "open";
}

/**
 * Scroll a list of options to its top, or down by one page. Returns false if it was at its end.
 * @param {number} id @param {boolean} rewind
 */
export function turnPage(id, rewind) {
  const pane = elementOf(id);
  const top = pane.scrollTop;
  pane.scrollTo({ top: rewind ? 0 : top + pane.clientHeight, behavior: "instant" });
  action.needsFrame = true;
  return rewind || pane.scrollTop > top;
}

/** Focus a dropdown's search field and return its value. Null if the dropdown has none. @param {number} id */
export function focusFilter(id) {
  const el = elementOf(id);
  /** @param {Element | null} one @returns {one is HTMLInputElement} */
  const takesText = (one) =>
    one instanceof HTMLInputElement && kindOf(one) === "text" && !one.readOnly && !isPassword(one);
  if (takesText(el)) el.focus({ preventScroll: true });
  const field = focused();
  const inList = [...selfAndAncestors(field)].some(
    (outer) => isOutOfFlow(outer) && outer.querySelector("[role=listbox],[role=tree]"),
  );
  return takesText(field) && (contains(el, field) || inList) ? field.value : null;
}
