// The types that the modules of a snapshot share.

/**
 * @typedef {object} SnapshotRequest
 * @property {number | null} budget Characters; null for all.
 * @property {number} [root] Only this element.
 * @property {Place} [start] Where to go on from, in document order.
 * @property {Place} [until] Where to stop. It is among the `cuts`.
 * @property {Place[]} [shown] Lines to leave out, which the first part of this view showed.
 * @property {Place[]} [cuts] Where that part skipped something.
 * @property {boolean} [inOrder] Pay no regard to the viewport.
 * @property {number[]} [band] For a frame: the top and bottom of what is on the tab's screen.
 * @property {string[]} [terms] Keep only lines with some of these words.
 * @property {boolean} [xpaths]
 * @property {boolean} [boxes] Only the screen, with where each line and control is, and also behind a dialog.
 * @property {number} margin Characters to send beyond each cut, so that a secret can be masked across it.
 * @property {Record<string, number[]>} [learnt] What the protocol has told of nodes that we asked about.
 * @property {boolean} [begin] An action follows.
 */

/**
 * @typedef {object} Scope What an element's ancestors decide for it.
 * @property {string} kind Of the lines in here: "h1" to "h6", "item", "row", "code" or "".
 * @property {string} writtenName A name that was just given, in lower case, whose words need not be repeated.
 * @property {boolean} insideControl Inside a control.
 * @property {boolean} pointer
 * @property {boolean} insidePressListener Inside something that listens for presses, short of the whole page.
 * @property {boolean} disabled
 * @property {boolean} blocked Behind a dialog or an overlay.
 * @property {"" | "row" | "grid"} across Blocks in here stand side by side.
 * @property {Element | null} cell
 * @property {Row | null} row
 * @property {boolean} floating In a bar or box that is fixed to the screen.
 * @property {DOMRect | null} clip What lies outside is cut off for good.
 * @property {number} top The edges of what is on screen in here.
 * @property {number} bottom
 * @property {number | null} zone Known, if the enclosing block lies wholly in one.
 *
 * @typedef {object} Row
 * @property {Element} el
 * @property {number} separators How many separators come before its next cell.
 * @property {number} column How many have been written.
 * @property {Map<Element, number> | null} gaps Before a cell, the columns that cells of earlier rows reach down into.
 *
 * @typedef {"inline" | "beside" | "cell" | "row" | "block"} Placement The last two have lines of their own.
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
 * @property {{around?: string[], band?: number[], box?: number[], column?: number, joint?: string} | null} more
 */

export const CELL = 0;
