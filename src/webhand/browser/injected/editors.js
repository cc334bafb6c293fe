// Code editors. They keep their text in a script's memory, and draw only the lines that are on screen.

/** For each editor: its outer element, what takes its keys, one of its lines, and what in a line is not its text. */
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
const CODE_ROOTS = CODE_EDITORS.map((editor) => editor.root).join();
const CODE_INPUTS = CODE_EDITORS.map((editor) => editor.input).join();
/** Classes of the elements that draw an editor's lines, their numbers and their miniature. */
const CODE_DRAWING =
  /^(view-lines|line-numbers|minimap|CodeMirror-code|cm-gutter cm-lineNumbers|ace_layer ace_text-layer|ace_gutter-cell)\b/;

/** The outer element of the code editor whose keys this element takes, if it does. @param {Element} el */
const codeEditorOf = (el) =>
  /^(textarea|div)$/.test(tagOf(el)) && el.matches(CODE_INPUTS) ? el.closest(CODE_ROOTS) : null;

/** @param {Node} node @param {string} extra @returns {string} */
function codeIn(node, extra) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
  if (node.matches(extra)) return "";
  // CodeMirror 5 draws a tab as spaces, and keeps the real character in an attribute.
  return node.getAttribute("cm-text") ?? [...node.childNodes].map((child) => codeIn(child, extra)).join("");
}

/** The lines that the editor has drawn. @param {Element} input */
function drawnCodeOf(input) {
  const { root, line, extra } = CODE_EDITORS.find((editor) => input.matches(editor.input)) ?? CODE_EDITORS[0];
  const editor = input.closest(root);
  return [...(editor?.querySelectorAll(line) ?? NONE)]
    .filter((one) => one.closest(root) === editor)
    .map((one) => ({ top: boxOf(one).top, text: codeIn(one, extra) }))
    .sort((a, b) => a.top - b.top) // Monaco keeps its lines in the order in which it made them
    .map(({ text }) => text.replaceAll("\u00a0", " "))
    .join("\n");
}

/** @type {WeakMap<Element, {text: string, drawn: string}>} An editor's whole text when last read, and how it was drawn. */
const copiedCode = new WeakMap();

/** Drawn lines lose tabs and gain line breaks, so the text that was last read holds until they change. */
const codeOf = memo((/** @type {Element} */ input) => {
  const [drawn, copied] = [drawnCodeOf(input), copiedCode.get(input)];
  return copied?.drawn === drawn ? copied.text : drawn;
});

/** Whether the element only draws text that the view already gives as an editor's value. @param {Element} el */
function repeatsCode(el) {
  if (!CODE_DRAWING.test(el.className) || el.hasAttribute("contenteditable")) return false;
  const input = el.closest(CODE_ROOTS)?.querySelector(CODE_INPUTS);
  return !!input && !!faceOf(input) && codeOf(input).length <= SHOWN;
}

/** Keep an editor's ref: the text around its input has changed by webhand's own edit, not for another record. @param {Element} input */
function acceptCodeEdit(input) {
  Object.assign(identityOf(input), { around: regionAround(input), earlier: null });
}

/** The input of an editor that this action is editing. @param {number} id */
function editedCodeInput(id) {
  const input = numbered.get(id)?.deref();
  if (input instanceof Element) acceptCodeEdit(input);
  return elementOf(id);
}

/** Send an editor a clipboard event with data of its own. The system's clipboard is not used. @param {Element} input @param {"copy" | "paste"} type @param {DataTransfer} clipboardData */
function sendClipboardEvent(input, type, clipboardData) {
  const event = new ClipboardEvent(type, {
    clipboardData,
    bubbles: type === "paste",
    cancelable: true,
    composed: true,
  });
  input.dispatchEvent(event);
}

/**
 * An editor indents and closes brackets for what is typed, but takes a paste as it is. Ace alone takes a paste of one
 * character for a key, so that gets a letter after it. Gives whether there is such a letter to delete.
 * @param {number} id @param {string} text
 */
function pasteCode(id, text) {
  const input = editedCodeInput(id);
  const padded = text.length === 1 && !!input.closest(".ace_editor");
  const data = new DataTransfer();
  data.setData("text/plain", padded ? text + "x" : text);
  data.setData("text/uri-list", "# none"); // without this list, Monaco looks for files on the system's clipboard
  sendClipboardEvent(input, "paste", data);
  return padded;
}

/** All that is selected in an editor, drawn or not. @param {number} id */
async function selectedCode(id) {
  const input = editedCodeInput(id);
  await nextFrame();
  const data = new DataTransfer();
  sendClipboardEvent(input, "copy", data);
  // CodeMirror 5 puts the selection into its text area, for the browser to copy.
  const text = data.getData("text/plain") || (input instanceof HTMLTextAreaElement ? input.value : "");
  return text.replaceAll("\r\n", "\n");
}

/** Let views show this as the editor's text. @param {number} id @param {string} text */
async function rememberCode(id, text) {
  const input = editedCodeInput(id);
  await drawn();
  forget();
  acceptCodeEdit(input);
  copiedCode.set(input, { text, drawn: drawnCodeOf(input) });
}
