// Watches a drop of files. Chromium opens a dropped file that the page does not handle, which must never happen.

import { listeners } from "./listeners.js";
import { elementOf } from "./refs.js";

/** Whether the element has a `drop` listener of its own. @param {number} id */
export const listensForDrop = (id) => listeners.drop.has(elementOf(id)) || elementOf(id).hasAttribute("ondrop");

/** @type {{accepted: boolean, dropped: boolean, stop: AbortController} | null} */
let fileDrop = null;

export function watchDrops() {
  addEventListener("dragover", noticeDragEvent, true);
  addEventListener("drop", noticeDragEvent, true);
}

/** After the page's last listener, note whether the page handled the event, and cancel the browser's own response. */
function noticeDragEvent(/** @type {DragEvent} */ event) {
  const drop = fileDrop;
  if (!drop || !event.isTrusted) return;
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
