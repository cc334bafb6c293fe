// The types that the modules of a snapshot share.

/**
 * @typedef {object} SnapshotRequest
 * @property {number | null} budget Characters; null for all.
 * @property {number} [root] Only this element.
 * @property {Place} [start] Where to resume, in document order.
 * @property {Place} [until] Where to stop. It is among the `cuts`.
 * @property {Place[]} [shown] Lines to leave out, which the first part of this view showed.
 * @property {Place[]} [cuts] Where that first part skipped something.
 * @property {boolean} [inOrder] Go in document order, and do not put the viewport first.
 * @property {number[]} [band] For a frame: the top and bottom of the part that is visible in the tab.
 * @property {string[]} [terms] Keep only lines with some of these words.
 * @property {boolean} [xpaths]
 * @property {boolean} [tree] The page as a tree, for reading text and rows.
 * @property {boolean} [boxes] Only the screen, with where each line and control is, and also behind a dialog.
 * @property {number} margin Characters to send beyond each cut, so that a secret can be masked across it.
 * @property {Record<string, number[]>} [learnt] CDP's answers about the nodes that closed_roots.js asked about.
 * @property {boolean} [begin] Also call `beginAction`, because an action follows.
 */

/**
 * @typedef {object} Scope The context that an element inherits from its ancestors.
 * @property {string} kind The kind of its lines: "h1" to "h6", "item", "row", "code" or "".
 * @property {string} writtenName The enclosing control's name, in lower case. Text that repeats it is left out.
 * @property {boolean} insideControl
 * @property {boolean} pointer The parent already has an interactive cursor.
 * @property {boolean} insidePressListener An ancestor other than the page's root listens for presses.
 * @property {Element | null} delegatedList An ancestor's listener handles this element's children.
 * @property {boolean} dragsRows That ancestor takes drops too, so the children can be dragged.
 * @property {import("./text_marks.js").Edit | null} edit
 * @property {Element | null} editor The rich-text editor around it.
 * @property {{text: string} | null} marker The list marker to write before the next text.
 * @property {boolean} disabled
 * @property {boolean} blocked Behind a dialog or an overlay.
 * @property {"" | "row" | "grid"} across Set if child blocks are laid out side by side.
 * @property {Element | null} cell
 * @property {Row | null} row
 * @property {boolean} floating In a bar or box that is fixed to the screen.
 * @property {DOMRect | null} clip Content outside this box is clipped, and cannot be scrolled to.
 * @property {number} top With `bottom`, the edges of the visible area.
 * @property {number} bottom
 * @property {number | null} zone Set if the enclosing block lies entirely in one zone.
 *
 * @typedef {object} Row
 * @property {Element} el
 * @property {number} separators How many separators come before its next cell.
 * @property {number} column How many have been written.
 * @property {Map<Element, number> | null} gaps For each cell, how many columns before it are taken by a rowspan.
 *
 * @typedef {"inline" | "beside" | "cell" | "row" | "block"} Placement How an element is placed in the view. "row" and
 * "block" start a new line.
 */

/**
 * @typedef {[id: number, role: string, name: string, value: string, states: string[], more?: object]} Facts
 * @typedef {[id: number, name: string, url: string, path: number]} PlainLink
 * @typedef {string | Facts | PlainLink | typeof CELL} Piece
 * @typedef {[id: number, offset: number]} Place
 * @typedef {object} Line
 * @property {string} kind A scope's kind, "frame", "gap" where something was skipped, or "end" at `until`.
 * @property {Piece[]} pieces
 * @property {number} zone
 * @property {Node} node Where it starts, with `offset`.
 * @property {number} offset
 * @property {Node} last Where it ends, with `end`.
 * @property {number} end
 * @property {number} size
 * @property {boolean} keepsSpaces Some of its text has been through `protectSpaces`.
 * @property {{around?: string[], band?: number[], box?: number[], column?: number, joint?: string} | null} more
 */

export const CELL = 0;
