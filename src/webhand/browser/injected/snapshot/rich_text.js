// What a rich-text editor shows beyond its words: the markers of its lists, and the caret.

import { childrenOf, focused, selfAndAncestors } from "../dom.js";

/** A list item's bullet, number or tick box, indented by its depth. @param {Element} item @param {Element} editor */
export function listMarkerOf(item, editor) {
  const line = [...selfAndAncestors(item)];
  const lists = line.slice(0, line.indexOf(editor)).filter((el) => el.matches("ul,ol"));
  const indent = "  ".repeat(Math.max(lists.length - 1, 0));
  // Quill draws every kind of list as an `ol`, and names the kind in `data-list`.
  const kind = item.getAttribute("data-list");
  const ticked = item.getAttribute("data-checked") ?? item.ariaChecked ?? kind;
  if (/^(true|false|(un)?checked)$/.test(ticked ?? "")) return indent + (/^[tc]/.test(ticked ?? "") ? "[x] " : "[ ] ");
  if (!(lists[0] instanceof HTMLOListElement) || kind === "bullet") return indent + "- ";
  let number = lists[0].start;
  for (let before = item.previousElementSibling; before?.getAttribute("data-list") === kind; number++)
    before = before.previousElementSibling;
  return `${indent}${number}. `;
}

/**
 * An editor's paragraphs, and where in them the selection ends.
 * @param {Element} editor @param {Selection | null} selection
 */
function readParagraphs(editor, selection) {
  /** @type {{marker: string, text: string}[]} */
  const paragraphs = [];
  const caret = { paragraph: -1, offset: 0 };
  let [isOpen, marker] = [false, ""];
  function current() {
    if (!isOpen) paragraphs.push({ marker, text: "" });
    [isOpen, marker] = [true, ""];
    return paragraphs[paragraphs.length - 1];
  }
  /** @param {Node} node @param {number} offset */
  const hasCaret = (node, offset) => node === selection?.focusNode && offset === selection.focusOffset;
  /** @param {number} extra */
  function placeCaret(extra) {
    const { text } = current();
    Object.assign(caret, { paragraph: paragraphs.length - 1, offset: text.length + extra });
  }
  /** @param {Node} node */
  function read(node) {
    if (node instanceof Text) {
      if (node === selection?.focusNode) placeCaret(selection.focusOffset);
      if (isOpen || /[^ \n\t]/.test(node.data)) current().text += node.data.replace(/\s/g, " ");
      return;
    }
    if (!(node instanceof Element)) return;
    const { display, visibility } = getComputedStyle(node);
    if (display === "none" || visibility !== "visible") return;
    if (node.localName === "br") return void (current(), (isOpen = false));
    const isBlock = !/^(inline|contents)/.test(display);
    if (isBlock) isOpen = false;
    if (node.localName === "li") marker = listMarkerOf(node, editor);
    const children = childrenOf(node);
    children.forEach((child, at) => {
      if (hasCaret(node, at)) placeCaret(0);
      read(child);
    });
    if (hasCaret(node, children.length)) {
      const last = paragraphs.length - 1;
      if (isOpen || !children.length || last < 0) placeCaret(0);
      else Object.assign(caret, { paragraph: last, offset: paragraphs[last].text.length });
    }
    if (isBlock) isOpen = false;
  }
  read(editor);
  return { paragraphs, caret };
}

/** An editor's text with its list markers, or null if it has no list. @param {Element} editor */
export function textWithLists(editor) {
  if (!editor.querySelector("li")) return null;
  return readParagraphs(editor, null)
    .paragraphs.map(({ marker, text }) => (marker + text).trimEnd())
    .join("\n");
}

/**
 * Where typing would go, or "" if that is plain: the editor has no focus, or the caret ends its only paragraph.
 * It quotes no text, since a part of a secret could not be masked.
 * @param {Element} editor
 */
export function caretStateOf(editor) {
  const selection = focused() === editor ? getSelection() : null;
  if (!selection || !editor.contains(selection.focusNode)) return "";
  if (!selection.isCollapsed) return `${`${selection}`.length} characters selected`;
  const { paragraphs, caret } = readParagraphs(editor, selection);
  if (caret.paragraph < 0) return "";
  const atEnd = caret.offset >= paragraphs[caret.paragraph].text.trimEnd().length;
  if (atEnd && caret.paragraph === paragraphs.length - 1) return caret.paragraph ? "caret at end" : "";
  const place = atEnd ? "at end" : caret.offset ? `after character ${caret.offset}` : "at start";
  return `caret ${place} of paragraph ${caret.paragraph + 1}`;
}
