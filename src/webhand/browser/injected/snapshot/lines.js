// Joins text and controls into lines, and counts their size against the budget.

import { bisect, parentOf } from "../dom.js";
import { boxOf, spanOf, unite } from "../geometry.js";
import { nodesById } from "../node_ids.js";
import { refOf } from "../refs.js";
import { collapseWhitespace } from "../text.js";
import { opensTable } from "./layout.js";
import { CELL } from "./types.js";
import { ABOVE, BELOW, INSIDE, zoneOf } from "./zones.js";
/** @import { Line, Piece, Place, Row, Scope, SnapshotRequest } from "./types.js" */

export const LINE_LIMIT = 700;
const MAX_ALIKE_PIECES = 4000; // past this, like controls count again, so that the budget still limits the work
export const MAX_SHOWN_LENGTH = 300; // characters of a name or value that reach the reader

/** @param {string} kind @param {number} zone @param {Node} node @param {number} offset @returns {Line} */
const lineAt = (kind, zone, node, offset) => ({
  kind,
  pieces: [],
  zone,
  node,
  offset,
  last: node,
  end: offset,
  size: 0,
  keepsSpaces: false,
  more: null,
});

/**
 * Estimate a piece's length in the view. The estimate is low, so that a page that fits is never cut here.
 * @param {Piece} piece
 */
function sizeOf(piece) {
  if (piece === CELL) return 2;
  if (typeof piece === "string") return Math.max(piece.length - 2, 1);
  if (piece.length === 4) return 13 + Math.min(piece[1].length, MAX_SHOWN_LENGTH);
  const [id, role, name, value, states] = piece;
  return (
    (id ? 6 : 0) +
    role.length +
    Math.min(name.length, MAX_SHOWN_LENGTH) +
    Math.min(value.length, MAX_SHOWN_LENGTH) +
    6 * states.length
  );
}

/**
 * A piece's size, or 0 if it is a control just like the one before it. Python folds a run of those into a few words.
 * @param {Piece[]} pieces @param {number} at
 */
function sizeAt(pieces, at) {
  const piece = pieces[at];
  if (!Array.isArray(piece) || piece.length === 4) return piece === " " ? 0 : sizeOf(piece);
  const before = pieces[at - 1] === " " ? pieces[at - 2] : pieces[at - 1];
  const alike = Array.isArray(before) && before[2] === piece[2] && `${before.slice(1, 5)}` === `${piece.slice(1, 5)}`;
  return alike && piece[0] && at < MAX_ALIKE_PIECES ? 0 : sizeOf(piece);
}

/** @param {Line} line */
export function boxOfLine({ node, offset, last, end }) {
  if (node === last) return node instanceof Text ? spanOf(node, offset, node, end) : boxOf(node);
  const whole = spanOf(node, offset, last, end);
  // A range that starts or ends inside an element leaves out that element's own box.
  const boxes = [whole, ...[node, last].filter((one) => one instanceof Element).map(boxOf)];
  return boxes.filter((box) => box.width || box.height).reduce(unite, null) ?? whole;
}

/** @param {Place[]} places @returns {Map<Node | undefined, number[]>} */
function offsetsByNode(places) {
  const groups = Map.groupBy(places, ([id]) => nodesById.get(id)?.deref());
  return new Map([...groups].map(([node, group]) => [node, group.map(([, offset]) => offset).sort((a, b) => a - b)]));
}

export class LineWriter {
  /**
   * @param {SnapshotRequest} request
   * @param {boolean} fromTop Start at the top of the page, and stop if it does not fit.
   */
  constructor(request, fromTop) {
    this.request = request;
    this.fromTop = fromTop;
    this.budget = request.budget ?? Infinity;
    /** Whether the viewport has priority, in which case each line needs its zone. */
    this.spatial = request.budget !== null && !request.inOrder;
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Line | null} The line being written. */
    this.line = null;
    /** @type {Scope | null} The scope in which that line began. */
    this.scope = null;
    /** The column in which it began. */
    this.column = 0;
    /** @type {Row | null} The table row of the previous line. */
    this.row = null;
    /** Characters gathered above, inside and below the viewport, and in fixed boxes. */
    this.spent = [0, 0, 0, 0];
    this.done = false;
    /** Nothing has been added since something was skipped. */
    this.skipping = false;
    this.shown = offsetsByNode(request.shown ?? []);
    this.cuts = offsetsByNode([...(request.shown ?? []), ...(request.cuts ?? [])]);
    this.until = request.until && nodesById.get(request.until[0])?.deref();
    this.searchFilter = request.terms && searchFilterFor(request.terms);
  }

  /** @param {number} zone */
  isOverBudget(zone) {
    if (this.fromTop) return false;
    if (zone === ABOVE || (zone === BELOW && this.request.boxes)) return true;
    return this.spent[zone + 1] + (zone === BELOW ? this.spent[INSIDE + 1] : 0) > this.budget;
  }

  /** Mark the place from which something is left out. @param {number} zone @param {Node} node */
  skip(zone, node, offset = 0) {
    this.flush();
    const last = this.lines.at(-1);
    if (last?.kind !== "gap" || last.zone !== zone) this.lines.push(lineAt("gap", zone, node, offset));
    this.skipping = true;
    this.done ||= !this.spatial;
  }

  /** Break lines where the first part of this view did, so that its parts fit together. @param {Node} node */
  arrive(node, offset = 0) {
    if (!this.cuts.get(node)?.includes(offset)) return;
    this.flush();
    if (node !== this.until || offset !== this.request.until?.[1] || this.done) return;
    this.lines.push(lineAt("end", INSIDE, node, offset));
    this.done = true;
  }

  /** @param {Piece} piece @param {Node} node @param {Scope} scope */
  add(piece, node, scope, offset = 0, end = 0) {
    let line = this.line;
    if (!line) {
      line = this.line = lineAt(scope.kind, INSIDE, node, offset);
      this.scope = scope;
      this.column = scope.row?.column ?? 0;
      this.skipping = false;
    }
    const pieces = line.pieces;
    const at = pieces.length - 1;
    if (typeof piece === "string" && at >= 0 && typeof pieces[at] === "string") pieces[at] += piece;
    else pieces.push(piece);
    line.size += typeof piece === "string" ? piece.length : sizeAt(pieces, pieces.length - 1);
    line.last = node;
    line.end = end;
    return line;
  }

  /** Start a new line if this one is long. */
  wrap(limit = LINE_LIMIT) {
    if (this.line && this.line.size > limit) this.flush();
  }

  space(text = " ") {
    const pieces = this.line?.pieces;
    if (!pieces) return;
    if (typeof pieces[pieces.length - 1] === "string") pieces[pieces.length - 1] += text;
    else pieces.push(text);
  }

  flush() {
    const { line, scope } = this;
    if (!line || !scope) return;
    this.line = null;
    if (this.done || !normalizeLine(line) || (this.searchFilter && !this.searchFilter(line))) return;
    if (line.kind !== "frame" && this.shown.size && this.shown.get(line.node)?.includes(line.offset)) return;
    if (this.spatial && scope.zone !== null) line.zone = scope.zone;
    else if (this.spatial) {
      const box = boxOfLine(line);
      line.zone = zoneOf(box.top, box.bottom, scope);
    }
    if (this.isOverBudget(line.zone)) return this.skip(line.zone, line.node, line.offset);
    this.spent[line.zone + 1] += line.size;
    const row = line.kind === "row" ? scope.row : null;
    if (row) this.join(line, row);
    this.row = row;
    this.lines.push(line);
    if (this.fromTop) this.done = this.spent.reduce((sum, size) => sum + size) > this.budget;
  }

  /** Note it if a line is not simply the next row of a table. @param {Line} line @param {Row} row */
  join(line, row) {
    const joint = row === this.row ? "continues" : this.row && opensTable(row.el, this.row.el) ? "opens" : "";
    if (joint || this.column) line.more = { ...line.more, joint, column: this.column };
  }
}

/** Replace spaces and tabs with control codes, so that they outlast the collapsing of a line. @param {string} text */
export const protectSpaces = (text) => text.replace(/\s/g, (space) => (space === "\t" ? "\x03" : "\x02"));

/** @param {string} text */
const restoreSpaces = (text) =>
  text
    .replace(/ ?([\x02\x03]+)/g, "$1")
    .replaceAll("\x02", " ")
    .replaceAll("\x03", "\t");

/** Collapse a line's whitespace and measure it. Returns false if the line is blank. @param {Line} line */
function normalizeLine(line) {
  const { pieces, kind } = line;
  let says = false;
  line.size = 0;
  for (let at = 0; at < pieces.length; at++) {
    let piece = pieces[at];
    if (typeof piece === "string" && kind !== "code") {
      piece = collapseWhitespace(piece);
      piece = pieces[at] = line.keepsSpaces ? restoreSpaces(piece) : piece;
    }
    says ||= piece !== CELL && piece !== " " && !(line.keepsSpaces && typeof piece === "string" && !piece.trim());
    line.size += sizeAt(pieces, at);
  }
  if (pieces.length > 1 && pieces[pieces.length - 1] === " ") pieces.pop();
  return says;
}

/**
 * A filter for `find`. It keeps lines with every term, some lines with fewer, and the two lines after each.
 * @param {string[]} terms
 */
function searchFilterFor(terms) {
  /**
   * @type {Map<string, number>} Lines kept for each set of terms, so that a common term cannot crowd out a rare one.
   */
  const kept = new Map();
  let following = 0;
  /** @param {Piece} piece */
  const word = (piece) =>
    Array.isArray(piece) ? ` ${piece.length === 4 ? "link " + piece[1] : piece.slice(1, 4).join(" ")} ` : piece || " ";
  return (/** @type {Line} */ line) => {
    if (line.kind === "frame") return true;
    const text = (line.pieces.map(word).join("") + (line.more?.around?.[1] ?? "")).toLowerCase();
    const hits = terms.filter((term) => text.includes(term));
    const count = kept.get(`${hits}`) ?? 0;
    if (!hits.length || (terms[0] && count >= (hits.length < terms.length ? 100 : 2000))) return following-- > 0;
    kept.set(`${hits}`, count + 1);
    following = 2;
    const parent = line.node instanceof Element ? line.node : parentOf(line.node);
    if (parent && !line.pieces.some((piece) => Array.isArray(piece) && piece[0]))
      line.pieces.unshift([refOf(parent), "text", "", "", []]);
    return true;
  };
}

/**
 * Write a text that may take many lines: a long one, or code.
 * @param {LineWriter} writer @param {Text} node @param {number} offset @param {Scope} scope
 */
export function writeLong(writer, node, offset, scope) {
  const data = node.data;
  const { margin } = writer.request;
  let mayJump = writer.spatial && writer.isOverBudget(ABOVE);
  while (offset < data.length) {
    if (mayJump && data.length - offset > 4 * LINE_LIMIT) offset = skipAbove(writer, node, offset, scope);
    mayJump = false;
    const cut = writer.cuts.get(node)?.find((at) => at > offset) ?? Infinity;
    const end = Math.min(cut, lineEnd(data, offset, scope.kind === "code"));
    const breaks = scope.kind === "code" && data[end - 1] === "\n";
    const text = data.slice(offset, breaks ? end - 1 : end);
    const line =
      writer.line || scope.kind === "code" || text.trim() ? writer.add(text, node, scope, offset, end) : null;
    if (line && margin) {
      const before =
        line.more?.around?.[0] ?? (line.node === node ? data.slice(Math.max(0, offset - margin), offset) : "");
      line.more = { around: [before, data.slice(offset + text.length, end + margin)] };
    }
    if (end === data.length && !breaks) return;
    writer.flush();
    if (end < data.length) writer.arrive(node, end);
    if (writer.done || (line && writer.skipping && line.zone !== ABOVE)) return;
    offset = end;
  }
}

/** @param {string} data @param {number} offset @param {boolean} code */
function lineEnd(data, offset, code) {
  const text = data.slice(offset, offset + LINE_LIMIT);
  const newline = code ? text.indexOf("\n") : -1;
  if (newline >= 0) return offset + newline + 1;
  if (offset + LINE_LIMIT >= data.length) return data.length;
  const space = text.slice(-100).search(/\s\S*$/);
  return offset + LINE_LIMIT - (space >= 0 ? 99 - space : Number(/[\ud800-\udbff]$/.test(text)));
}

/**
 * The offset at which a long text comes on screen.
 * @param {LineWriter} writer @param {Text} node @param {number} offset @param {Scope} scope
 */
function skipAbove(writer, node, offset, scope) {
  /** @param {number} at */
  const reaches = (at) => spanOf(node, at, node, at + 40).bottom > scope.top;
  if (scope.zone === BELOW || reaches(offset + LINE_LIMIT)) return offset;
  writer.skip(ABOVE, node, offset);
  const first = bisect(offset + LINE_LIMIT, node.length - 40, reaches, 100);
  const start = first - 200;
  const space = node.substringData(start, 100).search(scope.kind === "code" ? /\n/ : /\s/);
  return start + (space + 1 || Number(/[\udc00-\udfff]/.test(node.substringData(start, 1))));
}
