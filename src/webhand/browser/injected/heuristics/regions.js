// Reads the texts around an element. This runs for every control of every view, so it only copies a bounded number of
// texts, once for each region. reused_elements.js interprets them, and only after they have changed.
//
// Tests: tests/browser/injected/test_reuse.py and test_reused_rows.py.

import { memo } from "../cache.js";
import {
  attributeIn,
  elementCountOf,
  FIELDS,
  firstElementOf,
  firstOf,
  isField,
  nextElementOf,
  nextOf,
  NONE,
  parentNodeOf,
  parentOf,
  previousOf,
  shadowOf,
  tagOf,
  typeOf,
} from "../dom.js";
import { wordSet } from "../text.js";
import { CODE_ROOTS, codeEditorOf } from "./code_editors.js";

export const ROW_TEXTS = 10; // texts kept of a row
const REGION_TEXTS = 24; // texts kept of any other region
const PART_TEXTS = 8; // texts kept of one part of a region, so that a long list leaves room for what follows it
const NODES_PER_TEXT = 6; // nodes visited for each text that may be kept
export const FLAT_ROW_LENGTH = 12; // most sibling elements in a row that has no element of its own
export const TEXT_LENGTH = 200; // characters kept of one text

/**
 * @typedef {object} RegionText One text, and its element.
 * @property {string} text
 * @property {Element} el
 * @property {"text" | "heading" | "field" | "label"} kind
 * @property {string} [fieldName] For the text of a `label`, the name or id that its field had.
 */

/**
 * @typedef {object} Region The texts in one of an element's ancestors, or in a run of siblings, at one moment.
 * @property {Element} el The ancestor, or the sibling that the run surrounds.
 * @property {boolean} flat Whether it is a run of siblings.
 * @property {RegionText[]} texts
 * @property {string | null} key Its `data-id` or `data-key`.
 * @property {Element | undefined} similarSibling An adjacent sibling of the same shape.
 * @property {RegionText[]} similarSiblingTexts
 * @property {Region | null} outer The next larger region.
 */

const ROW_ROLES = wordSet("row listitem option");
export const ROW_SELECTOR = ["tr", "li", ...[...ROW_ROLES].map((role) => `[role=${role}]`)].join();
/** Tags and roles whose content is unrelated to the content around them. */
const SEPARATE_REGIONS = wordSet("nav aside dialog navigation complementary alertdialog banner");
const IGNORED_TAGS = wordSet("script style template noscript svg iframe");
export const ACTION_ADDRESS = /\b(delete|remove|archive|approve|reject|cancel|edit)\/?$/i;

/**
 * A link's `href`, unless it only starts a script, as `#remove` does when no element has that id.
 * @param {Element} el
 */
export function linkOf(el) {
  const href = tagOf(el) === "a" && el.getAttribute("href");
  if (!href || href.startsWith("javascript:")) return undefined;
  return href[0] !== "#" || document.getElementById(href.slice(1)) ? href : undefined;
}

/** @param {Element} el */
export const isRowElement = (el, tag = tagOf(el)) =>
  tag === "tr" || tag === "li" || ROW_ROLES.has(attributeIn(el, "role") ?? "");

/** An element's tag and its first child's tag. The rows of one list have the same shape. */
const shapeOf = memo((/** @type {Element} */ el) => {
  const first = firstElementOf(el);
  return first ? `${tagOf(el)} ${tagOf(first)}` : tagOf(el);
});

/** @param {Element} el @param {Element | null} other */
export const isAlike = (el, other) => !!other && shapeOf(el) === shapeOf(other);

/** @param {Element} el */
function similarSiblingOf(el) {
  let other = nextElementOf(el);
  return isAlike(el, other) || isAlike(el, (other = previousOf(el))) ? (other ?? undefined) : undefined;
}

/**
 * The smallest region around an element, which links to the larger ones through `outer`.
 * @param {Element} el @param {string} [link]
 */
export function regionAround(el, link) {
  if (!link || ACTION_ADDRESS.test(link))
    return el instanceof HTMLIFrameElement ? null : regionFrom(codeEditorOf(el) ?? el);
  // A link is identified by its URL, unless rows share it, so only its row is read. A link that is the first node of a
  // list item is that item's name, and needs no region.
  const row = !el.previousSibling && el.parentElement?.localName === "li" ? null : el.closest(ROW_SELECTOR);
  return row && rowAlone(row);
}

const rowAlone = memo((/** @type {Element} */ row) => readRegion(row, false, null));

const regionFrom = memo(
  /** @returns {Region | null} */ (/** @type {Element} */ el) => {
    const tag = tagOf(el);
    const isControl = tag === "button" || FIELDS.has(tag);
    const last =
      tag === "body" ||
      SEPARATE_REGIONS.has(tag) ||
      (!isControl && SEPARATE_REGIONS.has(attributeIn(el, "role") ?? ""));
    const parent = last ? null : parentOf(el);
    let outer = parent && regionFrom(parent);
    if (tag === "tr" || tag === "li") return readRegion(el, false, outer);
    // The parent's region covers an only child, and a row's covers its small cells.
    const only = parent && !previousOf(el) && !nextElementOf(el);
    if ((only && !isRowElement(el)) || (tag === "td" && elementCountOf(el) <= 3)) return outer;
    if (parent && !only && tagOf(parent) !== "td" && runAround(el).length) outer = readRegion(el, true, outer);
    return isControl ? outer : readRegion(el, false, outer);
  },
);

/** @param {Element} el @param {boolean} flat @param {Region | null} outer @returns {Region} */
function readRegion(el, flat, outer) {
  const similarSibling = flat ? undefined : similarSiblingOf(el);
  const key = attributeIn(el, "data-id") ?? attributeIn(el, "data-key");
  return {
    el,
    flat,
    texts: currentTexts(el, flat),
    key,
    similarSibling,
    similarSiblingTexts: similarSibling ? textsOf(similarSibling) : NONE,
    outer,
  };
}

/** @param {Element} el @param {boolean} flat */
export const currentTexts = (el, flat) => (flat ? textsOfRun(el) : textsOf(el));

export const textsOf = memo((/** @type {Element} */ el) => readTexts([el], isRowElement(el) || !!similarSiblingOf(el)));
const textsOfRun = memo((/** @type {Element} */ el) => readTexts(runAround(el), true));

/** The first texts in some nodes, in order. @param {Node[]} nodes @param {boolean} isRow */
function readTexts(nodes, isRow) {
  /** @type {RegionText[]} */
  const texts = [];
  const most = isRow ? ROW_TEXTS : REGION_TEXTS;
  let visits = most * NODES_PER_TEXT;
  /** @param {string | null} text @param {Element} el @param {RegionText["kind"]} kind */
  const add = (text, el, kind) => (text = text && text.slice(0, TEXT_LENGTH).trim()) && texts.push({ text, el, kind });
  /** @param {Element} el @param {RegionText["kind"]} kind @param {number} limit @param {boolean} [isTop] */
  const read = (el, kind, limit, isTop) => {
    const tag = tagOf(el);
    if (IGNORED_TAGS.has(tag)) return;
    // A code editor redraws its lines at every edit and scroll, so they say nothing about which record is shown.
    if ((tag === "div" || tag === "pre") && el.matches(CODE_ROOTS)) return;
    if (tag === "img") return add(el.getAttribute("alt"), el, "label");
    if (tag === "select") return add(/** @type {HTMLSelectElement} */ (el).selectedOptions[0]?.label, el, "label");
    if (FIELDS.has(tag)) return add(enteredIn(el), el, "field");
    if (tag === "button") return add(el.ariaLabel ?? el.textContent, el, "label");
    if (/** @type {HTMLElement} */ (el).contentEditable === "true") return add(enteredIn(el), el, "field");
    // A pane may contain all its records and display one. Checking this in every row would be too slow.
    if (!isTop && (SEPARATE_REGIONS.has(tag) || (!isRow && isUndisplayed(el)))) return;
    if (tag.length === 2 && /h\d/.test(tag)) kind = "heading";
    const start = texts.length;
    const given = tag === "slot" && el instanceof HTMLSlotElement ? el.assignedNodes() : NONE;
    /** @type {Node | null} */
    let node = given[0] ?? firstOf(shadowOf(el) ?? el);
    for (let at = 1, text = ""; node && texts.length < limit && visits-- > 0; at++) {
      /** @type {Node | null} */
      const next = given.length ? given[at] : nextOf(node);
      const type = typeOf(node);
      if (type === 1)
        read(/** @type {Element} */ (node), kind, next ? Math.min(limit, texts.length + PART_TEXTS) : limit);
      else if (type === 3) text += /** @type {Text} */ (node).data;
      // A framework writes "Order {id}" as several text nodes.
      if (text && (!next || typeOf(next) === 1)) (add(text, el, kind), (text = ""));
      node = next;
    }
    const field = tag === "label" && /** @type {HTMLLabelElement} */ (el).control;
    if (field) for (const item of texts.slice(start)) item.fieldName = field.getAttribute("name") || field.id;
  };
  for (const node of nodes) {
    if (node instanceof Element) read(node, "text", most, true);
    else if (node instanceof Text && node.parentElement) add(node.data, node.parentElement, "text");
  }
  return texts;
}

const isUndisplayed = memo(
  (/** @type {Element} */ el) => !Element.prototype.checkVisibility.call(el) && getComputedStyle(el).display === "none",
);

/**
 * The siblings in one direction, up to the next of the same shape. `repeats` says whether there is such a sibling.
 * Those directly next to the element do not count: Edit and Delete buttons belong to the same row.
 * @param {Element} el @param {"previousSibling" | "nextSibling"} step
 */
function gapBeside(el, step) {
  const nodes = [];
  let [node, left, apart] = [el[step], FLAT_ROW_LENGTH, false];
  for (; node instanceof Node && left; node = node[step]) {
    const alike = node instanceof Element && (left--, isAlike(el, node));
    if (alike && apart) return { nodes, repeats: true };
    apart ||= node instanceof Element ? !alike : node instanceof Text && !!node.data.trim();
    nodes.push(node);
  }
  return { nodes, repeats: false };
}

/** The siblings that make up an element's row where rows have no element: in a CSS grid or a `dl`, say. */
const runAround = memo(
  /** @returns {Node[]} */ (/** @type {Element} */ el) => {
    const parent = parentNodeOf(el);
    if (!parent || hasFewChildren(parent) || (firstElementOf(el) && similarSiblingOf(el) && hasWords(el))) return NONE;
    const [before, after] = [gapBeside(el, "previousSibling"), gapBeside(el, "nextSibling")];
    // In a region too long to keep whole, a control that does not repeat still needs its neighbours.
    if (!before.repeats && !after.repeats && textsOf(parentOf(el) ?? el).length < REGION_TEXTS) return NONE;
    // The first row stops short of the headings above it.
    const adjoining = before.nodes.filter((node) => node instanceof Element && isAlike(el, node)).length;
    const length = before.repeats ? Infinity : after.repeats ? after.nodes.length + 2 * adjoining : ROW_TEXTS / 2;
    // If the list starts with such a control, each row's texts come after it. If it ends with one, they come before.
    const [opens, closes] = shapesAtEnds(parent).map((shapes) => shapes.has(shapeOf(el)));
    const front = opens && !closes ? NONE : before.nodes.slice(0, length).reverse();
    return [...front, el, ...(closes && !opens ? NONE : after.nodes)];
  },
);

/** Two rows take at least four nodes. */
const hasFewChildren = memo((/** @type {ParentNode} */ parent) => !parent.childNodes[3]);

/** @param {Element} el */
const hasWords = (el) => textsOf(el).some((item) => item.kind !== "label");

/** The shapes of the children that come before a parent's first text, and of those after its last. */
const shapesAtEnds = memo((/** @type {ParentNode} */ parent) =>
  /** @type {const} */ ([
    [parent.firstChild, "nextSibling"],
    [parent.lastChild, "previousSibling"],
  ]).map(([end, step]) => {
    const shapes = new Set();
    for (let node = end, left = FLAT_ROW_LENGTH; node instanceof Node && left--; node = node[step]) {
      if (node instanceof Element) shapes.add(shapeOf(node));
      if (node instanceof Element ? hasWords(node) : node instanceof Text && node.data.trim()) break;
    }
    return shapes;
  }),
);

const UNTYPED = wordSet("password hidden checkbox radio range color file button submit reset image");

/** @param {Element} el */
export const enteredIn = (el) => (isField(el) ? (UNTYPED.has(el.type) ? "" : el.value) : (el.textContent ?? ""));
