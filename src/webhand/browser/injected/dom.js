// The flat tree, which follows shadow roots and slots, and other basic DOM helpers.

import { memo } from "./cache.js";
import { wordSet } from "./text.js";

/** @type {WeakMap<Element, ShadowRoot>} Each host's shadow root, including closed ones. */
export const shadows = new WeakMap();
/** @type {WeakMap<Node, HTMLSlotElement>} `assignedSlot` is null under a closed root. */
const slots = new WeakMap();

/** @type {never[]} */
export const NONE = [];

/**
 * Binary search for the first index in [low, high) that passes. The result may be up to `slack` too high.
 * @param {number} low @param {number} high @param {(index: number) => boolean} passes
 */
export function bisect(low, high, passes, slack = 0) {
  while (low + slack < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

/**
 * A form's fields shadow its properties: `<input name="parentNode">` replaces `form.parentNode`. This is known as
 * DOM clobbering. To avoid it, the tree is read through the prototypes' getters.
 * @template T @template {keyof T} K @param {{prototype: T}} type @param {K} name @returns {(node: T) => T[K]}
 */
const getter = (type, name) =>
  Function.prototype.call.bind(/** @type {Function} */ (Object.getOwnPropertyDescriptor(type.prototype, name)?.get));

export const typeOf = getter(Node, "nodeType");
export const parentNodeOf = getter(Node, "parentNode");
/** @type {(node: Node) => Node | null} */
export const firstOf = getter(Node, "firstChild");
/** @type {(node: Node) => Node | null} */
export const nextOf = getter(Node, "nextSibling");
export const tagOf = getter(Element, "localName");
export const previousOf = getter(Element, "previousElementSibling");
export const ownChildrenOf = getter(Element, "children");
const openShadowOf = getter(Element, "shadowRoot");

/** @param {ParentNode} parent */
export const childElementsOf = (parent) => (parent instanceof Element ? ownChildrenOf(parent) : parent.children);

const RELIED_ON = [
  ...wordSet(
    "getAttribute getAttributeNames hasAttribute checkVisibility getBoundingClientRect querySelector " +
      "querySelectorAll matches closest localName childNodes firstElementChild parentElement textContent",
  ),
];

/** Whether a form has a field that shadows one of the properties that we read without `getter`. */
export const isClobbered = memo((/** @type {Element} */ form) => RELIED_ON.some((name) => Object.hasOwn(form, name)));

/** @param {Node} a @param {Node} b */
export const precedes = (a, b) =>
  !!(Node.prototype.compareDocumentPosition.call(a, b) & Node.DOCUMENT_POSITION_FOLLOWING);

/** @param {Element} el */
export const shadowOf = (el) => openShadowOf(el) ?? shadows.get(el);

/**
 * An element's first `limit` children in the flat tree. An array is much faster to iterate than `childNodes`.
 * @param {Element} el @returns {Node[]}
 */
export function childrenOf(el, limit = Infinity) {
  if (el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    for (const node of assigned) slots.set(node, el);
    if (assigned.length) return assigned.slice(0, limit);
  }
  const nodes = [];
  for (let node = firstOf(shadowOf(el) ?? el); node && nodes.length < limit; node = nextOf(node)) nodes.push(node);
  return nodes;
}

/** @param {Node} node @returns {Element | null} */
export function parentOf(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const shadow = shadowOf(parent);
  if (!shadow) return parent;
  for (const slot of shadow.querySelectorAll("slot")) if (slots.get(node) !== slot) childrenOf(slot);
  return slots.get(node) ?? parent;
}

/** The node, then its ancestors. @param {Node | null} node @returns {Generator<Element>} */
export function* selfAndAncestors(node) {
  for (; node; node = parentOf(node)) if (node instanceof Element) yield node;
}

/** @param {Element} outer @param {Node | null} node */
export function contains(outer, node) {
  for (const el of selfAndAncestors(node)) if (el === outer) return true;
  return false;
}

/** Matches of a selector, also inside shadow roots. @param {ParentNode} root @param {string} selector */
export function deepQuery(root, selector) {
  const found = [...root.querySelectorAll(selector)];
  for (const host of root instanceof Element ? [root, ...root.querySelectorAll("*")] : root.querySelectorAll("*")) {
    const shadow = shadowOf(host);
    if (shadow) for (const el of deepQuery(shadow, selector)) found.push(el);
  }
  return found;
}

/** @param {number} x @param {number} y */
export function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el;) el = inner;
  return el;
}

export function focused() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement);) el = inner;
  return el;
}

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

export const FIELDS = wordSet("input textarea select");

/** @param {unknown} el @returns {el is Field} */
export const isField = (el) =>
  el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement;

// `labels` searches the whole document for each field, which makes a long form quadratic.
const labelsByTarget = memo((/** @type {Node} */ root) =>
  Map.groupBy(/** @type {ParentNode} */ (root).querySelectorAll("label[for]"), (label) => label.getAttribute("for")),
);

/** @param {Element} el @returns {Element[]} */
export function labelsOf(el) {
  const id = el.getAttribute("id");
  const named = (id && labelsByTarget(el.getRootNode()).get(id)) || [];
  const around = el.closest("label");
  const all = around && !around.hasAttribute("for") ? [around, ...named] : named;
  return all.filter((label) => /** @type {HTMLLabelElement} */ (label).control === el);
}

export const nextElementOf = getter(Element, "nextElementSibling");

export const firstElementOf = getter(Element, "firstElementChild");

export const elementCountOf = getter(Element, "childElementCount");

/** @param {Element} el @param {string} name */
export const attributeIn = (el, name) => Element.prototype.getAttribute.call(el, name);

export const CONTROL_SELECTOR =
  "a[href],button,input,select,textarea,summary,[role=button],[role=link],[role=checkbox]";

/**
 * The element's EditContext, through which an editor that draws its own text receives input.
 * @param {any} el @returns {{text: string} | undefined}
 */
export const editContextOf = (el) => el.editContext;
