// Watches a drop of files. Chromium opens a dropped file that the page does not handle, which must never happen.

import { shadows } from "./dom.js";
import { takeReceivedFiles } from "./file_transfer.js";
import { listeners } from "./listeners.js";
import { elementOf } from "./refs.js";

/** Whether the element has a `drop` listener of its own. @param {number} id */
export const listensForDrop = (id) => listeners.drop.has(elementOf(id)) || elementOf(id).hasAttribute("ondrop");

/** @type {{accepted: boolean, dropped: boolean, stop: AbortController, received?: DataTransfer} | null} */
let fileDrop = null;

export function watchDrops() {
  addEventListener("dragover", noticeDragEvent, true);
  addEventListener("drop", noticeDragEvent, true);
}

/** After the page's last listener, note whether the page handled the event, and cancel the browser's own response. */
function noticeDragEvent(/** @type {DragEvent} */ event) {
  const drop = fileDrop;
  if (!drop || !event.isTrusted) return;
  if (event.type === "drop" && drop.received) {
    drop.dropped = true;
    return replaceDrop(event, drop.received);
  }
  const finish = (/** @type {Event} */ seen) => {
    if (seen !== event || !(event.cancelBubble || (event.currentTarget === window && event.eventPhase > 1))) return;
    if (event.type === "dragover") drop.accepted = event.defaultPrevented && event.dataTransfer?.dropEffect !== "none";
    else event.preventDefault();
  };
  drop.dropped ||= event.type === "drop";
  for (const node of event.composedPath())
    for (const capture of [true, false])
      node.addEventListener(event.type, finish, { capture, signal: drop.stop.signal });
}

/** Hide a drop from the page, and send one with these files. @param {DragEvent} event @param {DataTransfer} dataTransfer */
function replaceDrop(event, dataTransfer) {
  event.preventDefault();
  event.stopImmediatePropagation();
  const { clientX, clientY, screenX, screenY } = event;
  let target = /** @type {Element} */ (event.composedPath()[0]);
  // The path ends at the host of a closed shadow root.
  for (let inner; (inner = shadows.get(target)?.elementFromPoint(clientX, clientY)) && inner !== target;)
    target = inner;
  const init = { bubbles: true, cancelable: true, composed: true, clientX, clientY, screenX, screenY, dataTransfer };
  target.dispatchEvent(new DragEvent("drop", init));
}

/** The browser cannot open the dragged files, so deliver those that Python sent. */
export function dropReceivedFiles() {
  if (fileDrop) fileDrop.received = takeReceivedFiles();
}

export function startFileDrop() {
  fileDrop?.stop.abort();
  fileDrop = { accepted: false, dropped: false, stop: new AbortController() };
  watchDrops(); // again, since `document.open` removes all listeners
}

/** Whether the page accepted the files when they were last dragged over it. */
export const acceptsFileDrop = () => !!fileDrop?.accepted;

/** Returns whether the page got the drop. */
export function stopFileDrop() {
  const dropped = !!fileDrop?.dropped;
  fileDrop?.stop.abort();
  fileDrop = null;
  return dropped;
}
