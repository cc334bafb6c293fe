// The visible content of a document as a tree, from which Python reads text, rows and named targets.
// It is the walk of a view with another writer, so both agree on what is visible and on every control.

import { nameOf, NAME_LIMIT, roleOf } from "../aria.js";
import { attributeIn, isClobbered, parentOf, selfAndAncestors, tagOf } from "../dom.js";
import { transformed } from "../generated_content.js";
import { boxOf, edges, hasRowHeight } from "../geometry.js";
import { identities, nodesById, releaseRemoved } from "../node_ids.js";
import { refOf } from "../refs.js";
import { collapseWhitespace, normalizeWhitespace, wordSet } from "../text.js";
import { pathTable } from "../xpath.js";
import { applyProbeResult, takeProbeRequest } from "./closed_roots.js";
import { columnsOf, SKIPPED } from "./layout.js";
import { LineWriter } from "./lines.js";
import { findOverlays } from "./overlays.js";
import { basesOf, isLegible, isPlain } from "./render.js";
import { scannedElements } from "./row_scan.js";
import { keepsSpaces, markText } from "./text_marks.js";
import { CELL } from "./types.js";
import { Walk } from "./walk.js";
/** @import { TextStyle } from "./render.js" */
/** @import { Line, Piece, Scope, SnapshotRequest } from "./types.js" */

/**
 * @typedef {object} TreeOptions
 * @property {true} tree
 * @property {boolean} [refs] Number every element, and not only the controls.
 * @property {number} [only] Leave out all but this element and its ancestors.
 * @property {number[]} [keep] Elements to include even if they are empty.
 * @property {boolean} [scanned] Only the list that is being scrolled through.
 *
 * @typedef {SnapshotRequest & TreeOptions} TreeRequest
 *
 * @typedef {object} OpenNode An element whose content is being walked.
 * @property {Element} el
 * @property {number} position Of its entry.
 * @property {Record<string, unknown> | null} more The fields of Python's `Node` that few elements have.
 * @property {CSSStyleDeclaration | null} style Known once the walk has gone into it.
 * @property {boolean} seen
 * @property {boolean} filled It has a text, a control, or an element that is kept.
 */

/** The roles that tags imply, beyond those of controls. See https://www.w3.org/TR/html-aria/ */
const STRUCTURE_ROLES = new Map(
  Object.entries({
    table: "table",
    "thead tbody tfoot": "rowgroup",
    tr: "row",
    td: "cell",
    "ul ol menu": "list",
    li: "listitem",
    "h1 h2 h3 h4 h5 h6": "heading",
    p: "paragraph",
    form: "form",
    "fieldset details": "group",
    section: "region",
    article: "article",
    main: "main",
    nav: "navigation",
    aside: "complementary",
    search: "search",
    figure: "figure",
    output: "status",
  }).flatMap(([tags, role]) => tags.split(" ").map((tag) => [tag, role])),
);
const DISPLAY_ROLES = new Map(Object.entries({ table: "table", "table-row": "row", "table-cell": "cell" }));
const CELL_ROLES = wordSet("cell gridcell columnheader rowheader");
const KEPT_WHEN_EMPTY = wordSet("table grid treegrid list region main");
const CAPTIONS = new Map(Object.entries({ table: "caption", fieldset: "legend", figure: "figcaption" }));
const ARIA_NUMBERS = Object.entries({
  "aria-rowindex": "row_index",
  "aria-posinset": "row_index",
  "aria-colindex": "column_index",
  "aria-rowcount": "row_count",
  "aria-setsize": "row_count",
  "aria-colcount": "column_count",
  "aria-rowspan": "row_span",
  "aria-level": "level",
});

/** Writes a flat list in reading order. A text is `[parent, text]`, and an element is as `TreeWalk.close` gives it. */
class TreeWriter extends LineWriter {
  /** @param {TreeRequest} request @param {Element | null} only */
  constructor(request, only) {
    super(request, false);
    this.options = request;
    /** @type {unknown[][]} */
    this.entries = [];
    /** @type {OpenNode[]} */
    this.open = [];
    /** @type {unknown[]} The frames, in the form of a view's lines. */
    this.frames = [];
    this.kept = new Set(request.keep?.map((id) => nodesById.get(id)?.deref()));
    /** @type {Map<Element | null, Element>} For each ancestor of `only`, its child that leads there. */
    this.branches = new Map([...selfAndAncestors(only)].map((el) => [parentOf(el), el]));
  }

  get current() {
    return this.open[this.open.length - 1];
  }

  /** @param {string} text @param {boolean} repeatsName Whether a view leaves it out, as part of a control's name. */
  write(text, repeatsName = false) {
    const { current, entries } = this;
    const last = entries[entries.length - 1];
    if (last?.length < 4 && last[0] === current.position) last[1] += text;
    else entries.push(repeatsName ? [current.position, text, 1] : [current.position, text]);
    current.filled ||= /\S/.test(text);
  }

  /** @param {Piece} piece @returns {Line} Not a real one: only the writing of long text needs it, which is not used. */
  add(piece) {
    const { current } = this;
    if (typeof piece === "string") this.write(piece);
    else if (piece !== CELL) {
      current.filled = true;
      // A label or an editor may stand in for a control that is not drawn.
      if (piece.length > 4 && /** @type {string[]} */ (piece[4]).includes("on-hover")) {
        if (piece[0]) this.entries.push([current.position, piece[0], "span", "", "spaced", "", 0, { control: piece }]);
      } else if (!piece[0] || piece[0] === identities.get(current.el)?.id) (current.more ??= {}).control = piece;
      else this.entries.push([current.position, piece[0], "input", "", "spaced", "", 0, { control: piece }]);
      if (piece.length === 4) this.write(piece[1], true);
      else if (piece[1] === "frame") this.frames.push(["frame", [piece], 0, 0, 0, null]);
    }
    return /** @type {Line} */ ({});
  }
}

class TreeWalk extends Walk {
  get tree() {
    return /** @type {TreeWriter} */ (this.writer);
  }

  /** @param {Element} el @param {Scope} outer */
  element(el, outer) {
    const { tree } = this;
    const tag = tagOf(el);
    const parent = tree.current;
    if (SKIPPED.has(tag) || (parent && (tree.branches.get(parent.el) ?? el) !== el)) return;
    if (tag === "br") {
      if (parent.seen) tree.entries.push([parent.position, 0, "br", "", "block", "", 0, null]);
      return;
    }
    /** @type {OpenNode} */
    const node = { el, position: tree.entries.length, more: null, style: null, seen: false, filled: false };
    tree.entries.push([-1, 0, "", ""]);
    tree.open.push(node);
    super.element(el, outer);
    tree.open.pop();
    const entry = this.close(node, parent, tag, outer);
    if (entry) tree.entries[node.position] = entry;
    else {
      const hadSpace = tree.entries.length > node.position + 1 || (node.seen && node.style?.display !== "inline");
      tree.entries.length = node.position;
      if (hadSpace && parent) tree.write(" ");
    }
    if (parent) parent.filled ||= !!entry;
  }

  /** An element's entry, or null if it shows nothing. @param {OpenNode} node @param {OpenNode | undefined} parent @param {string} tag @param {Scope} outer */
  close(node, parent, tag, outer) {
    const { el } = node;
    const { options, kept } = this.tree;
    const mayBeCell = parent?.seen && (tag === "td" || tag === "th");
    if (parent && !node.filled && !node.seen && !mayBeCell) return null;
    const style = node.style ?? getComputedStyle(el);
    const display = style.display;
    const clobbered = tag === "form" && isClobbered(el);
    const plain = clobbered || isPlain(el);
    const role = (!plain || node.more?.control ? roleOf(el) : "") || structureRoleOf(el, tag, display);
    const isCell = CELL_ROLES.has(role);
    const mayBeEmpty = (isCell && display !== "none") || KEPT_WHEN_EMPTY.has(role) || kept.has(el);
    if (parent && !node.filled && !mayBeEmpty) return null;

    const layout = isCell && display !== "block" ? "cell" : layoutOf(el, display, style, outer, isCell);
    const more = { ...node.more, ...(clobbered ? null : detailsOf(el, tag, role, plain)) };
    if (tag === "html") more.scroll = pageScroll();
    else if (layout !== "inline" && !isCell && !clobbered && /auto|scroll/.test(style.overflowY)) {
      if (el.scrollHeight > el.clientHeight + 2 && el !== document.scrollingElement)
        more.scroll = [el.scrollTop, el.clientHeight, el.scrollHeight];
    }
    const hasRef = Array.isArray(more.control) && more.control[0];
    const hasBox = layout !== "inline" && display !== "table-cell" && display !== "none";
    return [
      parent?.position ?? -1,
      options.refs && !hasRef && !clobbered ? refOf(el) : 0,
      tag,
      /^(none|presentation|generic)$/.test(role) ? "" : role,
      layout,
      attributeIn(el, "class") ?? "",
      hasBox ? edges(boxOf(el)).map(Math.round) : 0,
      Object.keys(more).length ? more : null,
    ];
  }

  /** @param {Element} el @param {Scope} scope @param {CSSStyleDeclaration} style @param {boolean} seen */
  children(el, scope, style, seen) {
    const { current } = this.tree;
    current.style = style;
    current.seen = seen && this.shouldRender(scope);
    super.children(el, scope, style, seen);
  }

  /** @param {Text} node @param {Scope} scope @param {TextStyle} textStyle */
  text(node, scope, textStyle) {
    const { tree } = this;
    const { current } = tree;
    const { style } = textStyle;
    const code = scope.kind === "code";
    let data = node.data;
    if (tree.branches.has(current.el)) return;
    if (/\S/.test(data)) {
      if (!(textStyle.legible ??= isLegible(node, style)) || !this.shouldRender(scope)) return;
      if (Number(style.fontWeight) >= 600) (current.more ??= {}).bold = true;
    }
    if (code ? style.whiteSpaceCollapse !== "collapse" : !scope.insideControl && keepsSpaces(data, style)) {
      (current.more ??= {}).preformatted = true;
      current.filled = true; // even if it is only indentation
    } else data = collapseWhitespace(data);
    const repeatsName = !!scope.writtenName && scope.writtenName.includes(normalizeWhitespace(data).toLowerCase());
    if (repeatsName) data = transformed(data, style.textTransform); // as the name has it
    tree.write(code && !scope.edit ? data : markText(data, node, style, scope), repeatsName);
  }
}

/** @param {Element} el @param {string} tag @param {string} display */
function structureRoleOf(el, tag, display) {
  if (tag === "th") return /^row/.test(attributeIn(el, "scope") ?? "") ? "rowheader" : "columnheader";
  if (tag === "header" || tag === "footer") {
    const isPagesOwn = !el.parentElement?.closest("article,aside,main,nav,section,li,dialog");
    return !isPagesOwn ? "" : tag === "header" ? "banner" : "contentinfo";
  }
  return STRUCTURE_ROLES.get(tag) ?? DISPLAY_ROLES.get(display) ?? "";
}

/** Python's `Layout`. @param {Element} el @param {string} display @param {CSSStyleDeclaration} style @param {Scope} outer @param {boolean} isCell */
function layoutOf(el, display, style, outer, isCell) {
  if (isCell) return "cell";
  if (display === "inline" || display === "contents" || display === "none") return "inline";
  if (display.startsWith("inline") || display.startsWith("ruby") || display === "math") return "spaced";
  if (outer.across === "grid") return "grid-item";
  const sideways = outer.across || (display !== "list-item" && style.float !== "none" && style.clear === "none");
  return sideways && hasRowHeight(el) ? "spaced" : "block";
}

/** @param {Element} el @param {string} tag @param {string} role @param {boolean} plain */
function detailsOf(el, tag, role, plain) {
  /** @type {Record<string, unknown>} */
  const more = {};
  if (role === "heading") more.level = /^h\d$/.test(tag) ? Number(tag[1]) : 2;
  if (CELL_ROLES.has(role) && columnsOf(el) > 1) more.column_span = columnsOf(el);
  if (el instanceof HTMLTableCellElement && el.rowSpan !== 1) more.row_span = el.rowSpan || 65534; // 0 is "all"
  if (!CELL_ROLES.has(role) && el.hasAttribute("id")) more.html_id = attributeIn(el, "id");
  const captionTag = CAPTIONS.get(tag);
  const caption = /** @type {HTMLElement | null} */ (captionTag ? el.querySelector(`:scope > ${captionTag}`) : null);
  const isNamed = !plain && (el.hasAttribute("aria-label") || el.hasAttribute("aria-labelledby"));
  const label = (isNamed && nameOf(el, "")) || normalizeWhitespace(caption?.innerText ?? "");
  if (label) more.label = label.slice(0, 2 * NAME_LIMIT);
  if (plain) return more;
  if (el.ariaHidden === "true") more.decorative = true;
  for (const [attribute, field] of ARIA_NUMBERS) {
    const value = Number(el.getAttribute(attribute));
    if (Number.isInteger(value) && value > 0 && (field !== "column_index" || value <= 1000)) more[field] = value;
  }
  return more;
}

function pageScroll() {
  const { scrollHeight } = document.scrollingElement ?? document.documentElement;
  return scrollHeight > innerHeight + 2 ? [scrollY, innerHeight, scrollHeight] : null;
}

/** The element to collect for the one that was asked for. A grid may draw one row in several parts. @param {number} id */
function scopeOf(id) {
  const el = nodesById.get(id)?.deref();
  if (!(el instanceof Element) || !el.isConnected) return null;
  return el.closest("label,[role=grid],[role=treegrid],[role=table]") ?? el;
}

/** @param {TreeRequest} request */
export function collectTree(request) {
  const about = { title: document.title, bases: basesOf(document) };
  if (!document.documentElement) return { ...about, entries: [], lines: [], paths: pathTable() };
  applyProbeResult(request.learnt ?? {});
  const scanned = request.scanned ? scannedElements() : null;
  const writer = new TreeWriter(request, scanned?.around ?? (request.only ? scopeOf(request.only) : null));
  new TreeWalk(writer, document.documentElement, findOverlays());
  releaseRemoved();
  return {
    ...about,
    entries: writer.entries,
    lines: writer.frames,
    paths: pathTable(),
    doubts: takeProbeRequest(),
    list: scanned && identities.get(scanned.list)?.id,
  };
}
