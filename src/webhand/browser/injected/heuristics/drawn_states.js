// States that a person sees but that the accessibility tree lacks: a chosen option, a tree row's depth, a shape's place,
// and text in an autocomplete field that is only typed.
//
// Tests: tests/browser/snapshot/test_drawn_states.py.

import { memo } from "../cache.js";
import { focused, selfAndAncestors } from "../dom.js";
import { boxOf, isOutOfFlow, isVisible } from "../geometry.js";
import { normalizeWhitespace } from "../text.js";

const STATE_CLASS = /(?:^|\s)(?:[\w-]*[_-])?(?<!not?[_-]|un[_-])(selected|checked|expanded|collapsed)(?=\s|$)/g;
const AUTOCOMPLETE = "[role=combobox],[aria-autocomplete=list],[aria-autocomplete=both],[class*=autocomplete]";
const MAX_DIAGRAM_LABELS = 500;

/** @type {WeakMap<Element, string>} What was typed into each autocomplete field since an option was last chosen. */
const typedQueries = new WeakMap();

export function watchAutocompletes() {
  /** @param {Event} event */
  function noteTyping({ isTrusted }) {
    const field = focused();
    if (isTrusted && field instanceof HTMLInputElement && field.matches(AUTOCOMPLETE))
      typedQueries.set(field, field.value);
  }
  /** @param {Event} event */
  function noteChoice(event) {
    const field = focused();
    if (!field || !typedQueries.has(field)) return;
    const [target] = event.composedPath();
    const inList = (/** @type {Element} */ el) => el.matches("[role=option],li") || isOutOfFlow(el);
    const chooses =
      event instanceof KeyboardEvent
        ? event.key === "Enter" || (event.key === "Tab" && field.getAttribute("aria-activedescendant"))
        : target instanceof Element && [...selfAndAncestors(target)].some((el) => inList(el) && !el.contains(field));
    if (chooses) typedQueries.delete(field);
  }
  addEventListener("input", noteTyping, true);
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, noteChoice, true);
}

/** The texts of a drawing, with their boxes. An icon has none. */
const labelsOfDiagram = memo((/** @type {Element} */ svg) =>
  [...svg.querySelectorAll("text,foreignObject")].slice(0, MAX_DIAGRAM_LABELS).flatMap((el) => {
    // A `foreignObject` may be as large as the drawing, so measure its text.
    const holder = [el, ...el.querySelectorAll("*")].findLast((one) => one.textContent?.trim());
    const text = normalizeWhitespace(el.textContent ?? "");
    return holder && isVisible(holder) ? [{ text, box: boxOf(el.localName === "text" ? el : holder) }] : [];
  }),
);

/** The one text that is drawn on a shape, though it is not inside the shape's element. @param {Element} el */
export function labelOnShape(el) {
  if (!(el instanceof SVGElement) || !el.ownerSVGElement) return "";
  const labels = labelsOfDiagram(el.ownerSVGElement);
  const shape = labels.length ? boxOf(el) : new DOMRect();
  const inside = labels.filter(({ box }) => {
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    return x > shape.left && x < shape.right && y > shape.top && y < shape.bottom;
  });
  return inside.length === 1 ? inside[0].text : "";
}

/** Whether an element is a labelled shape whose place has a meaning. @param {Element} el @param {string} role */
function isShape(el, role) {
  if (el instanceof SVGElement) {
    const inDiagram = !!el.ownerSVGElement && labelsOfDiagram(el.ownerSVGElement).length > 1;
    return inDiagram && !!(el.textContent?.trim() || labelOnShape(el));
  }
  return role === "draggable" && getComputedStyle(el).position === "absolute" && !!el.textContent?.trim();
}

/** @param {Element} el */
function treeLevelOf(el) {
  if (el.ariaLevel || el.role !== "treeitem") return Math.floor(Number(el.ariaLevel));
  return [...selfAndAncestors(el)].filter((outer) => outer.role === "treeitem").length;
}

/** Add to the states that the page declares. @param {Element} el @param {string} role @param {string[]} states */
export function addDrawnStates(el, role, states) {
  if (el instanceof HTMLInputElement) {
    if (el.value && typedQueries.get(el) === el.value) states.push("no-option-chosen");
    return;
  }
  if (/^(option|treeitem|row|clickable|draggable)$/.test(role)) {
    const drawn = [...(el.getAttribute("class") ?? "").matchAll(STATE_CLASS)].map((match) => match[1]);
    const box = role === "option" && el.querySelector("input[type=checkbox]:checked");
    if (box || el.getAttribute("data-state") === "checked") drawn.push("selected");
    const has = (/** @type {string[]} */ list) => list.includes("selected") || list.includes("checked");
    if (has(drawn) && !has(states)) states.push("selected");
    const opening = drawn.find((state) => state === "expanded" || state === "collapsed");
    if (opening && !el.ariaExpanded) states.push(opening);
  }
  if ((role === "treeitem" || role === "row") && treeLevelOf(el) > 1) states.push(`level ${treeLevelOf(el)}`);
  // A point as a target is in the tab's coordinates, which a frame does not know.
  if (window === top && isShape(el, role)) {
    const { left, top: y, width, height } = boxOf(el);
    states.push(`at ${Math.round(left + width / 2)},${Math.round(y + height / 2)}`);
  }
}
