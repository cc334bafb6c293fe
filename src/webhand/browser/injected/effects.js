// What an action can change without changing a view: drawings, pictures, styling, the selection, the focus and media.

import { action } from "./action_state.js";
import { describe } from "./describe.js";
import { CONTROL_SELECTOR, focused, parentOf, tagOf } from "./dom.js";
import { kindOf } from "./field_kind.js";
import { boxOf, onScreen } from "./geometry.js";
import { processMutations } from "./mutations.js";
import { SKIPPED } from "./snapshot/layout.js";

const MOST_CANVASES = 4;
const THUMBNAIL = 128; // pixels a side

let atStart = { selection: "", focus: /** @type {Element | null} */ (null), canvases: "", media: "" };

export function startEffects() {
  atStart = { selection: selectedText(), focus: focused(), canvases: canvasDigest(), media: mediaState() };
}

const selectedText = () => `${getSelection()}`;

const mediaState = () =>
  ["video", "audio"]
    .flatMap((tag) => /** @type {HTMLMediaElement[]} */ ([...document.getElementsByTagName(tag)]))
    .map((one) => `${one.paused} ${one.muted} ${one.volume} ${one.playbackRate}`)
    .join();

/** A checksum of the canvases on screen. One that is tainted, or that WebGL draws, always has the same checksum. */
function canvasDigest() {
  const all = Array.prototype.slice.call(document.getElementsByTagName("canvas"), 0, 50);
  const shown = all.filter((canvas) => canvas.width && canvas.height && onScreen(boxOf(canvas)));
  return shown.slice(0, MOST_CANVASES).map(checksumOf).join();
}

/** @param {HTMLCanvasElement} canvas */
function checksumOf(canvas) {
  const pen = new OffscreenCanvas(THUMBNAIL, THUMBNAIL).getContext("2d", { willReadFrequently: true });
  if (!pen) return 0;
  pen.imageSmoothingQuality = "medium";
  try {
    pen.drawImage(canvas, 0, 0, THUMBNAIL, THUMBNAIL);
    const pixels = new Int32Array(pen.getImageData(0, 0, THUMBNAIL, THUMBNAIL).data.buffer);
    return pixels.reduce((sum, pixel) => (Math.imul(sum, 31) + pixel) | 0, 0);
  } catch (error) {
    if (error instanceof DOMException) return 0;
    throw error;
  }
}

/** What has changed since the action began. Python asks for this only when the view is unchanged. */
export function unseenEffects() {
  processMutations();
  /** @type {Set<string>} */
  const kinds = new Set();
  /** @param {Element} el @param {boolean} restyled */
  const kindOfChange = (el, restyled) =>
    el instanceof SVGElement ? "drawing" : el instanceof HTMLImageElement && !restyled ? "picture" : "styling";
  for (const [el, attributes] of action.oldAttributes) {
    for (const [name, old] of attributes) {
      const drawn = el instanceof SVGElement || /^(class|style|src|srcset|hidden|open)$/.test(name);
      if (drawn && (el.getAttribute(name) ?? "") !== (old ?? "") && el.isConnected && parentOf(el)?.checkVisibility())
        kinds.add(kindOfChange(el, !name.startsWith("src")));
    }
  }
  for (const [el, { parent, added }] of action.movedElements) {
    // Text and controls would have changed the view. Since it is unchanged, such an element was only rendered again.
    const pictorial = el instanceof SVGElement || !(el.textContent?.trim() || el.matches(CONTROL_SELECTOR));
    const seen = added ? el.isConnected && el.checkVisibility() : parent instanceof Element && parent.checkVisibility();
    if (pictorial && seen && !SKIPPED.has(tagOf(el))) kinds.add(kindOfChange(el, false));
  }
  if (canvasDigest() !== atStart.canvases) kinds.add("drawing");
  if (mediaState() !== atStart.media) kinds.add("media");
  const [selection, focus] = [selectedText(), focused()];
  const takesKeys = focus && focus !== atStart.focus && /^(text|rich|editor|preset)$/.test(kindOf(focus));
  return {
    kinds: [...kinds],
    selection: selection === atStart.selection ? null : selection.slice(0, 1000),
    focus: takesKeys ? describe(focus) : null,
  };
}
