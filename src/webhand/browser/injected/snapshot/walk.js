// Takes a snapshot in one pass over the page, skipping what does not fit in the budget.

import { CONTROLS, hasOwnRole, NAME_LIMIT, roleOf } from "../aria.js";
import {
  childElementsOf,
  childrenOf,
  contains,
  FIELDS,
  firstElementOf,
  firstOf,
  isClobbered,
  nextOf,
  NONE,
  parentOf,
  precedes,
  previousOf,
  selfAndAncestors,
  shadowOf,
  tagOf,
  typeOf,
} from "../dom.js";
import { mayHaveGeneratedText } from "../generated_content.js";
import { boxOf, edges } from "../geometry.js";
import { isEmptyColumn } from "../heuristics/delegated_rows.js";
import { appearsOnHover } from "../heuristics/hover.js";
import { loadingStateOf } from "../heuristics/loading.js";
import { visibleProxyOf } from "../heuristics/visible_proxy.js";
import { identityOf, nodesById, releaseRemoved } from "../node_ids.js";
import { Problem } from "../problem.js";
import { elementOf } from "../refs.js";
import { beginAction } from "../settle.js";
import { styleSelectorsOf } from "../style_rules.js";
import { EDIT_MARKS, normalizeWhitespace } from "../text.js";
import { pathTable } from "../xpath.js";
import { firstBelow, isStacked } from "./child_search.js";
import { applyProbeResult, considerAsClosedHost, takeProbeRequest } from "./closed_roots.js";
import {
  applyClipping,
  applyLayout,
  columnsOf,
  fitsOnRowLine,
  opensRow,
  outerScope,
  placementOf,
  SKIPPED,
} from "./layout.js";
import { boxOfLine, LINE_LIMIT, LineWriter, protectSpaces, writeLong } from "./lines.js";
import { findOverlays } from "./overlays.js";
import {
  basesOf,
  isLegible,
  isPlain,
  isPlainContainer,
  renderElement,
  renderEmptyColumn,
  renderHoverControls,
  visibilityOf,
} from "./render.js";
import { listMarkerOf } from "./rich_text.js";
import { editOf, generatedData, keepsSpaces, markText } from "./text_marks.js";
import { CELL } from "./types.js";
import { ABOVE, BELOW, zoneOfBlock } from "./zones.js";
/** @import { TextStyle } from "./render.js" */
/** @import { Line, Scope, SnapshotRequest } from "./types.js" */

const MANY_CHILDREN = 24; // with more children than this, use binary search to skip those off screen

export class Walk {
  /** @param {LineWriter} writer @param {Element} root @param {ReturnType<typeof findOverlays>} overlays */
  constructor(writer, root, { floating, above, modal }) {
    const { start, boxes, band, tree } = writer.request;
    this.writer = writer;
    this.above = above;
    // A tree keeps what is behind a dialog, or a cookie banner would make a script read an empty page.
    this.hasModal = modal;
    this.hidesBlocked = modal && !boxes && !tree && root === document.documentElement;
    this.anyBlocked = false;
    this.dataSelector = styleSelectorsOf(document).data;
    this.scrolled = Math.round(scrollY);
    this.floatingBranches = branchesLeadingTo([...floating, ...(above ?? [])]);
    /** @type {Node[]} The node at which the walk resumes, then its ancestors. */
    this.path = start ? pathTo(start[0], root) : [];
    const blocked = !!above && ![...above].some((top) => contains(top, root));
    this.element(root, outerScope(blocked, band ?? [0, innerHeight]));
    writer.flush();
  }

  /** Whether content in this scope goes into the view. What a modal dialog blocks does not. @param {Scope} scope */
  shouldRender(scope) {
    this.anyBlocked ||= scope.blocked;
    return !(scope.blocked && this.hidesBlocked);
  }

  /** @param {Node} node @param {Scope} scope @param {TextStyle | null} textStyle Null if text is hidden here. */
  visit(node, scope, textStyle) {
    const { writer, path } = this;
    if (writer.cuts.size && !path.length) writer.arrive(node);
    const type = typeOf(node);
    if (type === 1) this.element(/** @type {Element} */ (node), scope);
    else if (type === 3 && textStyle) this.text(/** @type {Text} */ (node), scope, textStyle);
    if (path.length) path.length = 0;
  }

  /** @param {Text} node @param {Scope} scope @param {TextStyle} textStyle */
  text(node, scope, textStyle) {
    const { writer } = this;
    const data = node.data;
    const code = scope.kind === "code";
    const spaced = !code && !scope.insideControl && keepsSpaces(data, textStyle.style);
    if (!code && !spaced && !/\S/.test(data)) return writer.space();
    const marker = scope.marker?.text ?? "";
    if (scope.marker) scope.marker.text = "";
    const repeats =
      scope.writtenName &&
      data.length < 2 * NAME_LIMIT &&
      scope.writtenName.includes(normalizeWhitespace(data).toLowerCase());
    if (repeats && !writer.request.boxes) return writer.space();
    if (!(textStyle.legible ??= isLegible(node, textStyle.style)) || !this.shouldRender(scope)) return;
    const offset = this.path.length ? (writer.request.start?.[1] ?? 0) : 0;
    if (marker && !offset) writer.add(marker, node, scope);
    const isMarkedWord = scope.edit && !data.includes("\n");
    if ((code && !isMarkedWord) || data.length > LINE_LIMIT) return writeLong(writer, node, offset, scope);
    writer.wrap(data.charCodeAt(0) <= 32 ? LINE_LIMIT : 2 * LINE_LIMIT);
    const text = markText(data, node, textStyle.style, scope);
    writer.add(spaced ? protectSpaces(text) : text, node, scope, 0, data.length).keepsSpaces ||= spaced;
  }

  /** @param {Element} el @param {Scope} outer @returns {void} */
  element(el, outer) {
    const { writer } = this;
    // The ancestors of the cursor were already written in an earlier part of the view.
    const resuming = this.path.length > 0 && !!this.path.pop() && this.path.length > 0;
    const tag = tagOf(el);
    if (SKIPPED.has(tag)) return;
    if (tag === "br") return outer.cell && fitsOnRowLine(outer.cell) ? writer.space() : writer.flush();
    const style = getComputedStyle(el);
    const display = style.display;
    if (tag === "form" && isClobbered(el))
      return display === "none" ? undefined : this.children(el, outer, style, true);
    const plain = isPlain(el);
    const visibility = visibilityOf(el, tag, plain, display, style, outer, !!writer.request.boxes);
    const onHover = visibility !== "seen" && !writer.request.boxes && !outer.blocked && appearsOnHover(el, style);
    if (visibility === "none" || onHover) {
      if (display === "table-cell") this.separate(el, outer, resuming);
      // An `inert` ancestor does not affect a modal dialog.
      else if (this.hasModal && !writer.request.boxes && el.querySelector(":modal"))
        this.children(el, outer, style, false);
      if (onHover && !resuming) renderHoverControls(el, outer, writer);
      return;
    }
    const mark = EDIT_MARKS.get(tag);
    if (mark) outer = { ...outer, edit: editOf(el, mark) };
    const role = plain && !hasOwnRole(tag) ? "" : roleOf(el);
    const plainContainer = plain && !role && isPlainContainer(el, tag, display, style, outer);
    if (plainContainer && display === "inline" && !this.above)
      return this.children(el, outer, style, visibility === "seen");

    const scope = { ...outer };
    if (this.above?.has(el)) scope.blocked = false;
    const placement = placementOf(el, tag, role, display, style, outer);
    const breaks = placement === "block" || placement === "row";
    const boxed = display !== "inline" && display !== "contents";
    // A grid clips its headings, and scrolls them along with its rows.
    if (placement === "cell" && outer.row) scope.clip = null;
    const room = boxed && !FIELDS.has(tag) ? applyClipping(el, style, scope) : NONE;
    if (placement === "cell" && (room || display === "table-cell")) this.separate(el, outer, resuming);
    if (!room) return this.outOfSight(el, scope, style);
    if (breaks) writer.flush();
    else if (boxed && placement !== "cell") writer.space();
    if (boxed && writer.spatial && this.skips(el, scope, breaks, room.length > 0)) return;
    if (room.length) this.scrolled += Math.round(el.scrollTop);
    applyLayout(el, role, placement, display, style, scope);

    if (tag === "li" && scope.editor && !resuming) scope.marker = { text: listMarkerOf(el, scope.editor) };
    const mayBeColumn = breaks && visibility === "seen" && !scope.insideControl && !firstElementOf(el);
    if (mayBeColumn && !CONTROLS.has(role) && isEmptyColumn(el) && this.shouldRender(scope))
      return renderEmptyColumn(el, scope, writer);

    const rendersItself = visibility === "seen" && (!plainContainer || room.length > 0) && this.shouldRender(scope);
    const descend = !rendersItself || renderElement(el, role, style, scope, room, resuming ? null : writer);
    if (descend && !(boxed && style.contentVisibility === "hidden"))
      this.children(el, scope, style, visibility === "seen" && (tag !== "details" || el.hasAttribute("open")));
    if (breaks) writer.flush();
    else if (boxed) writer.space();
  }

  /**
   * Visit what an invisible box may still show: a floating descendant, or an editor's textarea.
   * @param {Element} el @param {Scope} scope @param {CSSStyleDeclaration} style
   */
  outOfSight(el, scope, style) {
    const first = el.firstElementChild;
    if (first instanceof HTMLTextAreaElement && visibleProxyOf(first) !== first) return this.visit(first, scope, null);
    const clipped = { ...scope, clip: new DOMRect() };
    for (const child of this.floatingBranchesOf(el))
      if (escapesHiddenParent(child, style)) this.visit(child, clipped, null);
  }

  /**
   * Start a cell. An empty or spanned one keeps its column.
   * @param {Element} el @param {Scope} outer @param {boolean} resuming
   */
  separate(el, outer, resuming) {
    const { writer } = this;
    const { row } = outer;
    let separators = row ? row.separators : Number(outer.across === "grid" ? !opensRow(el) : !!previousOf(el));
    if (row && !separators && !writer.line && !resuming && previousOf(el)?.checkVisibility()) separators = 1;
    if (row?.gaps) separators += row.gaps.get(el) ?? 0;
    if (row) row.separators = columnsOf(el);
    if (!separators && !row) writer.flush();
    if (resuming || (outer.blocked && this.hidesBlocked)) return;
    writer.wrap(2 * LINE_LIMIT);
    for (let left = separators; left--;) writer.add(CELL, el, outer.kind === "row" ? outer : { ...outer, kind: "row" });
    if (row) row.column += separators;
  }

  /**
   * Find a block's zone, and skip the block if that zone's budget is spent.
   * @param {Element} el @param {Scope} scope @param {boolean} breaks @param {boolean} scrolls
   */
  skips(el, scope, breaks, scrolls) {
    const floatingBranches = this.floatingBranches.has(el);
    let zone = scope.zone;
    if (zone === null || zone === ABOVE || floatingBranches || scrolls) {
      const box = el.getBoundingClientRect();
      zone = zoneOfBlock(el, box, scope);
      const within = box.top >= scope.top && box.bottom <= scope.bottom && box.height < 200 && !scrolls;
      scope.zone = !floatingBranches && (zone === ABOVE || zone === BELOW || within) ? zone : null;
    }
    const skips = breaks && !floatingBranches && this.writer.isOverBudget(zone);
    if (skips) this.writer.skip(zone, el);
    return skips;
  }

  /** @param {Element} el @param {Scope} scope @param {CSSStyleDeclaration} style @param {boolean} seen */
  children(el, scope, style, seen) {
    const { writer, path } = this;
    const textStyle = seen ? { style, legible: undefined } : null;
    const resume = path.length ? path[path.length - 1] : null;
    if (scope.blocked && this.hidesBlocked) {
      this.anyBlocked = true;
      return this.visitAll(this.floatingBranchesOf(el), resume, scope, null);
    }
    if (el instanceof HTMLSlotElement) return this.visitAll(childrenOf(el), resume, scope, textStyle);
    const parent = shadowOf(el) ?? el;
    const first = resume ?? firstOf(parent);
    const generates = seen && parent === el && !scope.writtenName && !scope.insideControl && this.generates(el, !first);
    if (generates && !resume) this.generated(el, "::before", scope, style);
    let count = 0;
    for (let node = first; node && !writer.done; node = nextOf(node)) {
      if (writer.spatial && typeOf(node) === 1 && (++count > MANY_CHILDREN || writer.skipping)) {
        const zone = this.overBudgetZone(/** @type {Element} */ (node), scope);
        if (zone !== null) {
          writer.skip(zone, node);
          node =
            count % (4 * MANY_CHILDREN) === MANY_CHILDREN + 1 || scope.zone === BELOW
              ? this.skipSiblings(el, node, zone, scope, style)
              : node;
          if (!node) return;
          continue;
        }
      }
      this.visit(node, scope, textStyle);
    }
    if (parent !== el) return;
    if (generates && !firstElementOf(el)) this.generated(el, "::after", scope, style);
    considerAsClosedHost(el, style);
  }

  /**
   * Whether to read an element's pseudo-elements, which is slow. Beside content, they are read only where a rule gives
   * them an attribute's value or a sign.
   * @param {Element} el @param {boolean} empty
   */
  generates(el, empty) {
    if (empty) return mayHaveGeneratedText(el);
    return !!this.dataSelector && Element.prototype.matches.call(el, this.dataSelector);
  }

  /** @param {Element} el @param {"::before" | "::after"} pseudo @param {Scope} scope @param {CSSStyleDeclaration} style */
  generated(el, pseudo, scope, style) {
    const text = generatedData(el, pseudo, style, scope);
    if (!text || !this.shouldRender(scope)) return;
    // A line number must not run into the text beside it.
    this.writer.add(
      firstOf(el) && /\w/.test(text) ? (pseudo === "::before" ? `${text} ` : ` ${text}`) : text,
      el,
      scope,
    );
  }

  /** @param {Node[]} nodes @param {Node | null} resume @param {Scope} scope @param {TextStyle | null} textStyle */
  visitAll(nodes, resume, scope, textStyle) {
    for (const node of nodes.slice(resume ? Math.max(0, nodes.indexOf(resume)) : 0))
      if (!this.writer.done) this.visit(node, scope, textStyle);
  }

  /** A child's zone, if that zone's budget is spent. Otherwise null. @param {Element} el @param {Scope} scope */
  overBudgetZone(el, scope) {
    if (this.floatingBranches.has(el) || (this.writer.line && scope.kind === "row")) return null;
    if (scope.zone === BELOW) return this.writer.isOverBudget(BELOW) ? BELOW : null;
    const box = boxOf(el);
    const zone = box.height ? zoneOfBlock(el, box, scope) : null;
    return zone !== null && this.writer.isOverBudget(zone) ? zone : null;
  }

  /**
   * Skip the following children that are in the same zone as `from`, except those with a floating descendant.
   * Returns the last child skipped, or null if none is left.
   * @param {Element} el @param {Node} from @param {number} zone @param {Scope} scope @param {CSSStyleDeclaration} style
   */
  skipSiblings(el, from, zone, scope, style) {
    const children = childElementsOf(shadowOf(el) ?? el);
    if (scope.zone !== BELOW && !isStacked(children, style)) return from;
    // The text before the first child on screen may be on screen too.
    const index = zone === ABOVE ? firstBelow(children, scope.top) - 2 : -1;
    if (zone === ABOVE && (index < 2 * MANY_CHILDREN || boxOf(children[index]).top <= boxOf(from).top)) return from;
    const to = zone === ABOVE ? children[index] : null;
    for (const child of this.floatingBranchesOf(el)) {
      if (!precedes(from, child) || (to && precedes(to, child))) continue;
      this.visit(child, scope, null);
      const next = nextOf(child);
      if (next) this.writer.skip(zone, next);
    }
    return to;
  }

  /** The children that are or contain a floating element, in document order. @param {Element} el */
  floatingBranchesOf(el) {
    return [...(this.floatingBranches.get(el) ?? [])].sort((a, b) => (precedes(a, b) ? -1 : 1));
  }
}

/**
 * Whether a child of a hidden box may be drawn all the same.
 * @param {Element} child @param {CSSStyleDeclaration} style The box's.
 */
const escapesHiddenParent = (child, style) =>
  style.clipPath === "none" && style.clip === "auto" && child.checkVisibility();

/** For these elements and each ancestor, the children that lead to one of them. @param {Element[]} elements */
function branchesLeadingTo(elements) {
  /** @type {Map<Element, Set<Element>>} */
  const branches = new Map();
  for (let child of elements) {
    if (branches.has(child)) continue;
    branches.set(child, new Set());
    for (let parent = parentOf(child); parent; child = parent, parent = parentOf(parent)) {
      const known = branches.get(parent);
      branches.set(parent, (known ?? new Set()).add(child));
      if (known) break;
    }
  }
  return branches;
}

/** @param {number} id @param {Element} root */
function pathTo(id, root) {
  if (!id) return [];
  const node = nodesById.get(id)?.deref();
  if (!node?.isConnected) throw new Problem("cursor");
  const path = [...new Set([node, ...selfAndAncestors(node)])];
  return path.slice(0, path.indexOf(root) + 1);
}

/**
 * The viewport and what follows it, or else the whole page if that fits.
 * @param {SnapshotRequest} request @param {Element} root @param {ReturnType<typeof findOverlays>} overlays
 */
function walkPage(request, root, overlays) {
  const walk = new Walk(new LineWriter(request, false), root, overlays);
  const gaps = walk.writer.lines.filter((line) => line.kind === "gap");
  if (request.boxes || !gaps.length || gaps.some((gap) => gap.zone !== ABOVE)) return walk;
  // Far down a page of many elements, the whole page will not fit, so do not try.
  if (walk.scrolled > 10 * innerHeight && document.getElementsByTagName("*")[Math.floor(walk.writer.budget / 3)])
    return walk;
  const whole = new Walk(new LineWriter(request, true), root, overlays);
  return whole.writer.done ? walk : whole;
}

/**
 * A line as Python reads it. Only a view with a budget needs places.
 * @param {Line} line @param {SnapshotRequest} request
 */
function serializeLine(line, request) {
  const more = request.boxes && line.pieces.length ? { ...line.more, box: edges(boxOfLine(line)) } : line.more;
  if (request.budget === null && !more && line.kind !== "frame") return [line.kind, line.pieces];
  return [line.kind, line.pieces, line.zone, identityOf(line.node).id, line.offset, more];
}

/** The directions in which a frame's document can scroll. @param {Element} page */
function frameScrollDirections(page) {
  const fixed = [page, document.body ?? page].some((el) => /hidden|clip/.test(getComputedStyle(el).overflowY));
  if (fixed || frameElement?.getAttribute("scrolling") === "no") return NONE;
  return [...(scrollY > 1 ? ["up"] : []), ...(page.scrollHeight - innerHeight - scrollY > 2 ? ["down"] : [])];
}

/** @param {SnapshotRequest} request */
export function collectSnapshot(request) {
  const page = document.documentElement;
  const about = { title: document.title, type: document.contentType, bases: basesOf(document) };
  if (!page) return { ...about, lines: [], scrolled: 0, cover: "", height: [0, 0, 0], paths: pathTable() };
  applyProbeResult(request.learnt ?? {});
  const overlays = findOverlays();
  const walk = walkPage(request, request.root ? elementOf(request.root) : page, overlays);
  const lines = walk.writer.lines.map((line) => serializeLine(line, request));
  const isWholePage = !(request.root || request.start || request.terms || request.shown);
  releaseRemoved();
  if (request.begin) beginAction();
  return {
    ...about,
    lines,
    paths: pathTable(),
    doubts: takeProbeRequest(),
    scrolled: walk.scrolled,
    cover: !walk.anyBlocked ? "" : overlays.modal ? "dialog" : "overlay",
    loading: isWholePage && window === top ? loadingStateOf(walk.writer.lines, overlays.above) : "",
    room: window === top ? NONE : frameScrollDirections(document.scrollingElement ?? page),
    height: [scrollY, innerHeight, (document.scrollingElement ?? page).scrollHeight],
  };
}
