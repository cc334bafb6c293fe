// What an action can change without changing a view: drawings, pictures, styling, the selection, the focus and media.

const MOST_CANVASES = 4;
const THUMBNAIL = 128; // pixels a side

/** @type {Map<Element, Map<string, string | null>>} The attributes that the action set, with their earlier values. */
let oldAttributes = new Map();
/** @type {Map<Element, {parent: Node, added: boolean}>} The elements that it added or removed, and did not put back. */
let movedElements = new Map();
let atStart = { selection: "", focus: /** @type {Element | null} */ (null), canvases: "", media: "" };

function startEffects() {
  [oldAttributes, movedElements] = [new Map(), new Map()];
  atStart = { selection: selectedText(), focus: focused(), canvases: canvasDigest(), media: mediaState() };
}

/** @param {MutationRecord} record One that the action caused. */
function noticeEffect({ target, attributeName, oldValue, addedNodes, removedNodes }) {
  if (oldAttributes.size + movedElements.size > 200) return;
  if (attributeName && target instanceof Element) {
    const known = oldAttributes.get(target) ?? new Map();
    if (!known.has(attributeName)) oldAttributes.set(target, known.set(attributeName, oldValue));
  }
  for (const node of [...removedNodes, ...addedNodes].slice(0, 50)) {
    if (!(node instanceof Element)) continue;
    if (movedElements.get(node)?.added && !node.isConnected) movedElements.delete(node);
    else if (!movedElements.has(node))
      movedElements.set(node, { parent: target, added: Array.prototype.includes.call(addedNodes, node) });
  }
}

const selectedText = () => `${getSelection()}`;

const mediaState = () =>
  ["video", "audio"]
    .flatMap((tag) => /** @type {HTMLMediaElement[]} */ ([...document.getElementsByTagName(tag)]))
    .map((one) => `${one.paused} ${one.muted} ${one.volume} ${one.playbackRate}`)
    .join();

/** A checksum of the canvases on screen. One that is tainted, or that WebGL draws, always gives the same. */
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

/** What has changed since the action began. Python asks only when the view has not. */
function unseenEffects() {
  noticeChanges();
  /** @type {Set<string>} */
  const kinds = new Set();
  /** @param {Element} el @param {boolean} restyled */
  const kindOfChange = (el, restyled) =>
    el instanceof SVGElement ? "drawing" : el instanceof HTMLImageElement && !restyled ? "picture" : "styling";
  for (const [el, attributes] of oldAttributes) {
    for (const [name, old] of attributes) {
      const drawn = el instanceof SVGElement || /^(class|style|src|srcset|hidden|open)$/.test(name);
      if (drawn && (el.getAttribute(name) ?? "") !== (old ?? "") && el.isConnected && parentOf(el)?.checkVisibility())
        kinds.add(kindOfChange(el, !name.startsWith("src")));
    }
  }
  for (const [el, { parent, added }] of movedElements) {
    // Text and controls are in the view, so what has them was only drawn again.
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
