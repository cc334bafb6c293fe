// Keeps what plain text would lose: that it is deleted, inserted, raised or indented, and the signs that CSS adds to it.

import { CONTROL_SELECTOR, tagOf } from "../dom.js";
import { drawnText } from "../generated_content.js";
import { isVisible } from "../geometry.js";
import { EDIT_MARKS } from "../text.js";
/** @import { Scope } from "./types.js" */

/**
 * @typedef {object} Edit A `del`, `ins` or the like that is being walked.
 * @property {string} mark
 * @property {Node[] | null} ends Its first and last text. Null if it holds blocks: then each text is marked.
 */

/** @param {Element} el @param {string} mark @returns {Edit} */
export function editOf(el, mark) {
  if (el.querySelector("p,div,li,tr,br")) return { mark, ends: null };
  const texts = [];
  for (const walker = document.createTreeWalker(el, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const { parentElement, textContent } = walker.currentNode;
    if (!parentElement || !textContent?.trim() || el.contains(parentElement.closest(CONTROL_SELECTOR))) continue;
    if (isVisible(parentElement)) texts.push(walker.currentNode);
  }
  return { mark, ends: [texts[0], texts[texts.length - 1]] };
}

/**
 * Mark a text that would be misread: 10³ as 103, a deleted 14 and an inserted 21 as 1421, an old price as the new one.
 * @param {string} text @param {Text} node @param {CSSStyleDeclaration} style @param {Scope} scope
 */
export function markText(text, node, style, { edit }) {
  if (edit) {
    const [before, after] = [0, 1].map((end) => (!edit.ends || edit.ends[end] === node ? edit.mark : ""));
    return text.replace(/\S(.*\S)?/s, (words) => before + words + after);
  }
  const holder = text.length < 24 && /\d/.test(text) && node.parentElement;
  if (!holder) return text;
  if (tagOf(holder) === "sup") return /\d$/.test(holder.previousSibling?.textContent ?? "") ? "^" + text : text;
  const mark = EDIT_MARKS.get("del");
  return style.textDecorationLine === "line-through" ? text.replace(/\S(.*\S)?/s, `${mark}$&${mark}`) : text;
}

/** @param {CSSStyleDeclaration} style */
const isMonospace = (style) => style.fontFamily.includes("monospace");

/**
 * Whether a one-line text has indentation or other runs of spaces that are drawn in full.
 * @param {string} text @param {CSSStyleDeclaration} style
 */
export const keepsSpaces = (text, style) =>
  !text.includes("\n") &&
  /\s\s|\t/.test(text) &&
  (text.includes("\xa0") ? isMonospace(style) : /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse));

/**
 * The text of a pseudo-element, if it is data and not decoration. A single letter is taken for an icon. A sign counts
 * in a table or in code, where it marks a line of a diff or an amount.
 * @param {Element} el @param {"::before" | "::after"} pseudo @param {CSSStyleDeclaration} style @param {Scope} scope
 */
export function generatedData(el, pseudo, style, scope) {
  const text = drawnText(el, pseudo);
  if (/^\s*[-+−]\s*$/.test(text)) return scope.cell || scope.kind === "code" || isMonospace(style) ? text : "";
  return /\p{L}{2}|\p{N}/u.test(text) ? text : "";
}
