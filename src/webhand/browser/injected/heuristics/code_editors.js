// Reads Monaco, CodeMirror 5 and 6, and Ace. These editors keep their text in a script's memory, and draw only the
// lines that are on screen.
//
// Tests: tests/real/test_code_editors.py.

import { memo } from "../cache.js";
import { NONE, tagOf } from "../dom.js";
import { boxOf } from "../geometry.js";

/** Selectors for each editor. `input` takes the keys, and `extra` is what a line shows besides its text. */
const CODE_EDITORS = [
  {
    root: ".monaco-editor",
    input: "textarea.inputarea,.native-edit-context",
    line: ".view-lines > .view-line",
    extra: "[class*=ghost-text],[class*=dyn-rule]",
  },
  {
    root: ".cm-editor",
    input: ".cm-content",
    line: ".cm-content > .cm-line",
    extra: "[contenteditable=false]",
  },
  {
    root: ".CodeMirror",
    input: ".CodeMirror > div > textarea,.CodeMirror-code[contenteditable]",
    line: ".CodeMirror-code .CodeMirror-line",
    extra: ".CodeMirror-widget",
  },
  {
    root: ".ace_editor",
    input: "textarea.ace_text-input",
    line: ".ace_text-layer > *",
    extra: ".ace_ghost_text,.ace_invisible_eol",
  },
];
export const CODE_ROOTS = CODE_EDITORS.map((editor) => editor.root).join();
export const CODE_INPUTS = CODE_EDITORS.map((editor) => editor.input).join();
/** Classes of the elements that draw an editor's lines, line numbers and minimap. */
export const CODE_DRAWING =
  /^(view-lines|line-numbers|minimap|CodeMirror-code|cm-gutter cm-lineNumbers|ace_layer ace_text-layer|ace_gutter-cell)\b/;

/** If this element is a code editor's input, the editor's root element. Otherwise null. @param {Element} el */
export const codeEditorOf = (el) =>
  /^(textarea|div)$/.test(tagOf(el)) && el.matches(CODE_INPUTS) ? el.closest(CODE_ROOTS) : null;

/** @param {Node} node @param {string} extra @returns {string} */
function codeIn(node, extra) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
  if (node.matches(extra)) return "";
  // CodeMirror 5 draws a tab as spaces, and keeps the real character in an attribute.
  return node.getAttribute("cm-text") ?? [...node.childNodes].map((child) => codeIn(child, extra)).join("");
}

/** The lines that the editor has drawn. @param {Element} input */
export function drawnCodeOf(input) {
  const { root, line, extra } = CODE_EDITORS.find((editor) => input.matches(editor.input)) ?? CODE_EDITORS[0];
  const editor = input.closest(root);
  return [...(editor?.querySelectorAll(line) ?? NONE)]
    .filter((one) => one.closest(root) === editor)
    .map((one) => ({ top: boxOf(one).top, text: codeIn(one, extra) }))
    .sort((a, b) => a.top - b.top) // Monaco keeps its lines in the order in which it made them
    .map(({ text }) => text.replaceAll("\u00a0", " "))
    .join("\n");
}

/**
 * @type {WeakMap<Element, {text: string, drawn: string}>} An editor's whole text when last read, and how it was drawn.
 */
export const copiedCode = new WeakMap();

/** An editor's text. Drawn lines lose tabs and gain line breaks, so use the last full copy until they change. */
export const codeOf = memo((/** @type {Element} */ input) => {
  const [drawn, copied] = [drawnCodeOf(input), copiedCode.get(input)];
  return copied?.drawn === drawn ? copied.text : drawn;
});
