// One pass over the page, which skips what its budget cannot hold.

import { hasOwnRole, NAME_LIMIT, roleOf } from "../aria.js";
import {
  childElementsOf,
  childrenOf,
  contains,
  FIELDS,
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
import { decorated } from "../generated_content.js";
import { boxOf, edges } from "../geometry.js";
import { visibleProxyOf } from "../heuristics/visible_proxy.js";
import { identityOf, nodesById, releaseRemoved } from "../node_ids.js";
import { Problem } from "../problem.js";
import { elementOf } from "../refs.js";
import { beginAction } from "../settle.js";
import { normalizeWhitespace } from "../text.js";
import { pathTable } from "../xpath.js";
import { firstBelow, isStacked } from "./child_search.js";
import { applyProbeResult, considerAsClosedHost, takeProbeRequest } from "./closed_roots.js";
import { arrange, columnsOf, enclose, flowOf, isFlat, opensRow, outerScope, SKIPPED } from "./layout.js";
import { boxOfLine, LINE_LIMIT, LineWriter, writeLong } from "./lines.js";
import { findOverlays } from "./overlays.js";
import { basesOf, figure, isLegible, isMute, isPlain, present, sightOf } from "./render.js";
import { CELL } from "./types.js";
import { ABOVE, BELOW, zoneOfBlock } from "./zones.js";
/** @import { Ink } from "./render.js" */
/** @import { Line, Scope, SnapshotRequest } from "./types.js" */

const WIDE = 24; // more children than this are searched by halves, not one by one

class Walk {
  /** @param {LineWriter} sheet @param {Element} root @param {ReturnType<typeof findOverlays>} layered */
  constructor(sheet, root, { afloat, above, modal }) {
    const { start, boxes, band } = sheet.wish;
    this.sheet = sheet;
    this.above = above;
    this.hidesBlocked = modal && !boxes && root === document.documentElement;
    this.anyBlocked = false;
    this.scrolled = Math.round(scrollY);
    this.pinned = waysTo([...afloat, ...(above ?? [])]);
    /** @type {Node[]} The way down to where the walk starts, outermost last. */
    this.path = start ? pathTo(start[0], root) : [];
    const blocked = !!above && ![...above].some((top) => contains(top, root));
    this.element(root, outerScope(blocked, band ?? [0, innerHeight]));
    sheet.flush();
  }

  /** Whether something in this scope is to be written down. @param {Scope} scope */
  admits(scope) {
    this.anyBlocked ||= scope.blocked;
    return !(scope.blocked && this.hidesBlocked);
  }

  /** @param {Node} node @param {Scope} scope @param {Ink | null} ink Null if text is hidden here. */
  visit(node, scope, ink) {
    const { sheet, path } = this;
    if (sheet.cuts.size && !path.length) sheet.arrive(node);
    const type = typeOf(node);
    if (type === 1) this.element(/** @type {Element} */ (node), scope);
    else if (type === 3 && ink) this.text(/** @type {Text} */ (node), scope, ink);
    if (path.length) path.length = 0;
  }

  /** @param {Text} node @param {Scope} scope @param {Ink} ink */
  text(node, scope, ink) {
    const { sheet } = this;
    const data = node.data;
    const code = scope.kind === "code";
    if (!code && !/\S/.test(data)) return sheet.space();
    const repeats =
      scope.said && data.length < 2 * NAME_LIMIT && scope.said.includes(normalizeWhitespace(data).toLowerCase());
    if (repeats && !sheet.wish.boxes) return sheet.space();
    if (!(ink.legible ??= isLegible(node, ink.style)) || !this.admits(scope)) return;
    const offset = this.path.length ? (sheet.wish.start?.[1] ?? 0) : 0;
    if (code || data.length > LINE_LIMIT) return writeLong(sheet, node, offset, scope);
    sheet.wrap(data.charCodeAt(0) <= 32 ? LINE_LIMIT : 2 * LINE_LIMIT);
    sheet.add(data.length < 24 ? figure(data, node, ink.style) : data, node, scope, 0, data.length);
  }

  /** @param {Element} el @param {Scope} outer @returns {void} */
  element(el, outer) {
    const { sheet } = this;
    // On the way down to a cursor, what an element says of itself was on an earlier page.
    const passing = this.path.length > 0 && !!this.path.pop() && this.path.length > 0;
    const tag = tagOf(el);
    if (SKIPPED.has(tag)) return;
    if (tag === "br") return outer.cell && isFlat(outer.cell) ? sheet.space() : sheet.flush();
    const style = getComputedStyle(el);
    const display = style.display;
    if (tag === "form" && isClobbered(el))
      return display === "none" ? undefined : this.children(el, outer, style, true);
    const plain = isPlain(el);
    const sight = sightOf(el, tag, plain, display, style, outer, !!sheet.wish.boxes);
    if (sight === "none") {
      if (display === "table-cell") this.separate(el, outer, passing);
      // A modal dialog is free of an `inert` around it.
      else if (this.hidesBlocked && el.querySelector(":modal")) this.children(el, outer, style, false);
      return;
    }
    const role = plain && !hasOwnRole(tag) ? "" : roleOf(el);
    const mute = plain && !role && isMute(el, tag, display, style, outer);
    if (mute && display === "inline" && !this.above) return this.children(el, outer, style, sight === "seen");

    const scope = { ...outer };
    if (this.above?.has(el)) scope.blocked = false;
    const flow = flowOf(el, tag, role, display, style, outer);
    const breaks = flow === "block" || flow === "row";
    const boxed = display !== "inline" && display !== "contents";
    // A grid clips its headings, and scrolls them along with its rows.
    if (flow === "cell" && outer.row) scope.clip = null;
    const room = boxed && !FIELDS.has(tag) ? enclose(el, style, scope) : NONE;
    if (flow === "cell" && (room || display === "table-cell")) this.separate(el, outer, passing);
    if (!room) return this.outOfSight(el, scope, style);
    if (breaks) sheet.flush();
    else if (boxed && flow !== "cell") sheet.space();
    if (boxed && sheet.spatial && this.skips(el, scope, breaks, room.length > 0)) return;
    if (room.length) this.scrolled += Math.round(el.scrollTop);
    arrange(el, role, flow, display, style, scope);

    const speaks = sight === "seen" && (!mute || room.length > 0) && this.admits(scope);
    const descend = !speaks || present(el, role, style, scope, room, passing ? null : sheet);
    if (descend && !(boxed && style.contentVisibility === "hidden"))
      this.children(el, scope, style, sight === "seen" && (tag !== "details" || el.hasAttribute("open")));
    if (breaks) sheet.flush();
    else if (boxed) sheet.space();
  }

  /** What a box that cannot be seen may still hold: something afloat, or an editor's text area. @param {Element} el @param {Scope} scope @param {CSSStyleDeclaration} style */
  outOfSight(el, scope, style) {
    const first = el.firstElementChild;
    if (first instanceof HTMLTextAreaElement && visibleProxyOf(first) !== first) return this.visit(first, scope, null);
    const clipped = { ...scope, clip: new DOMRect() };
    for (const child of this.waysFrom(el)) if (escapesHiddenParent(child, style)) this.visit(child, clipped, null);
  }

  /** Start a cell. An empty or spanned one keeps its column. @param {Element} el @param {Scope} outer @param {boolean} passing */
  separate(el, outer, passing) {
    const { sheet } = this;
    const { row } = outer;
    let owed = row ? row.owed : Number(outer.across === "grid" ? !opensRow(el) : !!previousOf(el));
    if (row && !owed && !sheet.line && !passing && previousOf(el)?.checkVisibility()) owed = 1;
    if (row?.gaps) owed += row.gaps.get(el) ?? 0;
    if (row) row.owed = columnsOf(el);
    if (!owed && !row) sheet.flush();
    if (passing || (outer.blocked && this.hidesBlocked)) return;
    sheet.wrap(2 * LINE_LIMIT);
    for (let left = owed; left--;) sheet.add(CELL, el, outer.kind === "row" ? outer : { ...outer, kind: "row" });
    if (row) row.column += owed;
  }

  /** Find a block's zone, and skip it if that has had its share. @param {Element} el @param {Scope} scope @param {boolean} breaks @param {boolean} scrolls */
  skips(el, scope, breaks, scrolls) {
    const pinned = this.pinned.has(el);
    let zone = scope.zone;
    if (zone === null || zone === ABOVE || pinned || scrolls) {
      const box = el.getBoundingClientRect();
      zone = zoneOfBlock(el, box, scope);
      const within = box.top >= scope.top && box.bottom <= scope.bottom && box.height < 200 && !scrolls;
      scope.zone = !pinned && (zone === ABOVE || zone === BELOW || within) ? zone : null;
    }
    const skips = breaks && !pinned && this.sheet.isSpent(zone);
    if (skips) this.sheet.skip(zone, el);
    return skips;
  }

  /** @param {Element} el @param {Scope} scope @param {CSSStyleDeclaration} style @param {boolean} seen */
  children(el, scope, style, seen) {
    const { sheet, path } = this;
    const inked = seen ? { style, legible: undefined } : null;
    const resume = path.length ? path[path.length - 1] : null;
    if (scope.blocked && this.hidesBlocked) {
      this.anyBlocked = true;
      return this.visitAll(this.waysFrom(el), resume, scope, null);
    }
    if (el instanceof HTMLSlotElement) return this.visitAll([...childrenOf(el)], resume, scope, inked);
    const parent = shadowOf(el) ?? el;
    const first = resume ?? firstOf(parent);
    let count = 0;
    for (let node = first; node && !sheet.done; node = nextOf(node)) {
      if (sheet.spatial && typeOf(node) === 1 && (++count > WIDE || sheet.skipping)) {
        const zone = this.spentZone(/** @type {Element} */ (node), scope);
        if (zone !== null) {
          sheet.skip(zone, node);
          node =
            count % (4 * WIDE) === WIDE + 1 || scope.zone === BELOW ? this.leap(el, node, zone, scope, style) : node;
          if (!node) return;
          continue;
        }
      }
      this.visit(node, scope, inked);
    }
    if (parent !== el) return;
    if (!first && seen && !scope.said && !scope.owned) this.generated(el, scope);
    considerAsClosedHost(el, style);
  }

  /** The words that its style puts into an empty element. One letter is an icon. @param {Element} el @param {Scope} scope */
  generated(el, scope) {
    const text = decorated(el, "");
    if (text && /\p{L}{2}|\p{N}/u.test(text) && this.admits(scope)) this.sheet.add(text, el, scope);
  }

  /** @param {Node[]} nodes @param {Node | null} resume @param {Scope} scope @param {Ink | null} ink */
  visitAll(nodes, resume, scope, ink) {
    for (const node of nodes.slice(resume ? Math.max(0, nodes.indexOf(resume)) : 0))
      if (!this.sheet.done) this.visit(node, scope, ink);
  }

  /** The zone of a child that need not be looked at, or null. @param {Element} el @param {Scope} scope */
  spentZone(el, scope) {
    if (this.pinned.has(el) || (this.sheet.line && scope.kind === "row")) return null;
    if (scope.zone === BELOW) return this.sheet.isSpent(BELOW) ? BELOW : null;
    const box = boxOf(el);
    const zone = box.height ? zoneOfBlock(el, box, scope) : null;
    return zone !== null && this.sheet.isSpent(zone) ? zone : null;
  }

  /**
   * Skip all the children that share a skipped one's zone, except those that lead to something afloat.
   * Gives the last child skipped, or null if none is left.
   * @param {Element} el @param {Node} from @param {number} zone @param {Scope} scope @param {CSSStyleDeclaration} style
   */
  leap(el, from, zone, scope, style) {
    const children = childElementsOf(shadowOf(el) ?? el);
    if (scope.zone !== BELOW && !isStacked(children, style)) return from;
    // The text before the first child on screen may be on screen too.
    const index = zone === ABOVE ? firstBelow(children, scope.top) - 2 : -1;
    if (zone === ABOVE && (index < 2 * WIDE || boxOf(children[index]).top <= boxOf(from).top)) return from;
    const to = zone === ABOVE ? children[index] : null;
    for (const child of this.waysFrom(el)) {
      if (!precedes(from, child) || (to && precedes(to, child))) continue;
      this.visit(child, scope, null);
      const next = nextOf(child);
      if (next) this.sheet.skip(zone, next);
    }
    return to;
  }

  /** The children that lead to something afloat, in order. @param {Element} el */
  waysFrom(el) {
    return [...(this.pinned.get(el) ?? [])].sort((a, b) => (precedes(a, b) ? -1 : 1));
  }
}

/** Whether a child of a hidden box may be drawn all the same. @param {Element} child @param {CSSStyleDeclaration} style The box's. */
const escapesHiddenParent = (child, style) =>
  style.clipPath === "none" && style.clip === "auto" && child.checkVisibility();

/** For these elements and each ancestor, the children that lead to one of them. @param {Element[]} elements */
function waysTo(elements) {
  /** @type {Map<Element, Set<Element>>} */
  const ways = new Map();
  for (let child of elements) {
    if (ways.has(child)) continue;
    ways.set(child, new Set());
    for (let parent = parentOf(child); parent; child = parent, parent = parentOf(parent)) {
      const known = ways.get(parent);
      ways.set(parent, (known ?? new Set()).add(child));
      if (known) break;
    }
  }
  return ways;
}

/** @param {number} id @param {Element} root */
function pathTo(id, root) {
  if (!id) return [];
  const node = nodesById.get(id)?.deref();
  if (!node?.isConnected) throw new Problem("cursor");
  const path = [...new Set([node, ...selfAndAncestors(node)])];
  return path.slice(0, path.indexOf(root) + 1);
}

/** The viewport and what follows it, or else the whole page if that fits. @param {SnapshotRequest} wish @param {Element} root @param {ReturnType<typeof findOverlays>} layered */
function walkPage(wish, root, layered) {
  const walk = new Walk(new LineWriter(wish, false), root, layered);
  const gaps = walk.sheet.lines.filter((line) => line.kind === "gap");
  if (wish.boxes || !gaps.length || gaps.some((gap) => gap.zone !== ABOVE)) return walk;
  // Far down a page of many elements, it is not worth the try.
  if (walk.scrolled > 10 * innerHeight && document.getElementsByTagName("*")[Math.floor(walk.sheet.budget / 3)])
    return walk;
  const whole = new Walk(new LineWriter(wish, true), root, layered);
  return whole.sheet.done ? walk : whole;
}

/** A line as Python reads it. Only a view with a budget needs places. @param {Line} line @param {SnapshotRequest} wish */
function rowFor(line, wish) {
  const more = wish.boxes && line.pieces.length ? { ...line.more, box: edges(boxOfLine(line)) } : line.more;
  if (wish.budget === null && !more && line.kind !== "frame") return [line.kind, line.pieces];
  return [line.kind, line.pieces, line.zone, identityOf(line.node).id, line.offset, more];
}

/** The directions in which a frame's document holds more. @param {Element} page */
function frameRoom(page) {
  const fixed = [page, document.body ?? page].some((el) => /hidden|clip/.test(getComputedStyle(el).overflowY));
  if (fixed || frameElement?.getAttribute("scrolling") === "no") return NONE;
  return [...(scrollY > 1 ? ["up"] : []), ...(page.scrollHeight - innerHeight - scrollY > 2 ? ["down"] : [])];
}

/** @param {SnapshotRequest} wish */
export function collectSnapshot(wish) {
  const page = document.documentElement;
  const about = { title: document.title, type: document.contentType, bases: basesOf(document) };
  if (!page) return { ...about, lines: [], scrolled: 0, cover: "", height: [0, 0, 0], paths: pathTable() };
  applyProbeResult(wish.learnt ?? {});
  const layered = findOverlays();
  const walk = walkPage(wish, wish.root ? elementOf(wish.root) : page, layered);
  const lines = walk.sheet.lines.map((line) => rowFor(line, wish));
  releaseRemoved();
  if (wish.begin) beginAction();
  return {
    ...about,
    lines,
    paths: pathTable(),
    doubts: takeProbeRequest(),
    scrolled: walk.scrolled,
    cover: !walk.anyBlocked ? "" : layered.modal ? "dialog" : "overlay",
    room: window === top ? NONE : frameRoom(document.scrollingElement ?? page),
    height: [scrollY, innerHeight, (document.scrollingElement ?? page).scrollHeight],
  };
}
