// Writes and reads the whole text of a code editor, through clipboard events.

import { clearCaches } from "./cache.js";
import { copiedCode, drawnCodeOf } from "./heuristics/code_editors.js";
import { recordEntry } from "./heuristics/typed_text.js";
import { connectedElementOf } from "./refs.js";
import { nextFrame, nextPaint } from "./timing.js";

/**
 * Send an editor a clipboard event with data of its own. The system's clipboard is not used.
 * @param {Element} input @param {"copy" | "paste"} type @param {DataTransfer} clipboardData
 */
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
 * Paste text, because editors add indentation and closing brackets to typed text. Ace treats a paste of one
 * character as a key, so it gets an extra letter. Returns whether the caller has to delete that letter.
 * @param {number} id @param {string} text
 */
export function pasteCode(id, text) {
  const input = connectedElementOf(id);
  const padded = text.length === 1 && !!input.closest(".ace_editor");
  const data = new DataTransfer();
  data.setData("text/plain", padded ? text + "x" : text);
  data.setData("text/uri-list", "# none"); // without this list, Monaco looks for files on the system's clipboard
  recordEntry(input, text);
  sendClipboardEvent(input, "paste", data);
  return padded;
}

/** The selected text of an editor, including lines that are not drawn. @param {number} id */
export async function selectedCode(id) {
  const input = connectedElementOf(id);
  await nextFrame();
  const data = new DataTransfer();
  sendClipboardEvent(input, "copy", data);
  // CodeMirror 5 puts the selection into its text area, for the browser to copy.
  const text = data.getData("text/plain") || (input instanceof HTMLTextAreaElement ? input.value : "");
  return text.replaceAll("\r\n", "\n");
}

/** Store an editor's whole text, for views to show until its lines change. @param {number} id @param {string} text */
export async function rememberCode(id, text) {
  const input = connectedElementOf(id);
  await nextPaint();
  clearCaches();
  recordEntry(input, text);
  copiedCode.set(input, { text, drawn: drawnCodeOf(input) });
}
