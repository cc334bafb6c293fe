// Waits until the work that an action started is over.

let channel = "";
/** @type {Set<Node>} What the action changed. */
let touched = new Set();
/** @type {Set<Document | ShadowRoot>} Where it did so. */
let touchedRoots = new Set();
/** @type {WeakSet<Node>} What work from before the action changed last. */
const restless = new WeakSet();
/** @type {Set<string>} The short texts that such work has written since the action began: a clock's, say. */
let ticks = new Set();
let ticking = false;
/** @type {string[]} The scripts that such work has asked for. */
let foreignCode = [];
/** @type {any[]} Navigation events of links with a `download` attribute, of which the protocol is slow to tell. */
let downloads = [];
let stirred = true;
let began = 0;

/** @type {(() => void) | null} */
let onChange = null;

const observer = new MutationObserver((records) => {
  noticeChanges(records, askShim("whose") ?? "action");
  onChange?.();
  onChange = null;
});
/** @type {WeakSet<Node>} */
const watched = new WeakSet();

/** @param {Document | ShadowRoot} root */
function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributeOldValue: true, characterData: true });
}

/** @param {string} whose "action"; or, for work from before it, "frame" if that draws frames, else "background". */
function noticeChanges(records = observer.takeRecords(), whose = "action") {
  for (const record of records) {
    const { type, target, addedNodes } = record;
    if (whose !== "frame" || type !== "attributes") noticeMessage(record, whose === "action");
    if (type === "attributes") sweepLater(/** @type {Element} */ (target));
    for (const node of addedNodes) if (node instanceof Element) sweepLater(node);
    const nodes = addedNodes.length ? addedNodes : [target];
    if (whose === "action") {
      stirred = true;
      noticeEffect(record);
      restless.delete(target);
      if (touched.size < 200) for (const node of nodes) touched.add(node);
      if (touchedRoots.size < 50) touchedRoots.add(/** @type {Document | ShadowRoot} */ (target.getRootNode()));
    } else {
      for (const node of nodes) restless.add(node);
      for (const node of addedNodes) if (node instanceof HTMLScriptElement) noticeForeignCode(node);
      // A loop that draws every frame may well be drawing what the action did.
      if (whose === "background" && type !== "attributes") noticeTick(target);
    }
  }
}

/** @param {HTMLScriptElement} script */
function noticeForeignCode(script) {
  foreignCode = [...foreignCode.slice(-50), script.src];
  performance.dispatchEvent(new FocusEvent(channel + "foreign", { relatedTarget: script }));
}

/** @param {any} event */
function noticeDownload(event) {
  if (event.downloadRequest !== null && downloads.length < 10) downloads.push(event);
}

/** @param {Node} node */
function noticeTick(node) {
  ticking = true;
  if (ticks.size >= 500 || (node instanceof Element && node.childElementCount > 10)) return;
  const text = node.textContent ?? "";
  if (text.length < 200) ticks.add(squash(text));
}

function begin() {
  watch(document);
  noticeChanges();
  reportMessages();
  reportedSinceBegin = new WeakSet();
  startEffects();
  [touched, touchedRoots, ticks] = [new Set(), new Set(), new Set()];
  stirred = false;
  guarded = null;
  downloads = [];
  // Between frames this clock is an estimate, which may be ahead of the start that an animation is then given.
  began = Number(document.timeline.currentTime) - 40;
  askShim("begin");
}

/** Undefined where there is no shim, as in a frame that may run no scripts. @param {string} question @returns {any} */
function askShim(question) {
  let answer;
  /** @param {Event} event */
  const hear = (event) => (answer = /** @type {CustomEvent} */ (event).detail);
  performance.addEventListener(channel + "answer", hear);
  performance.dispatchEvent(new Event(channel + question));
  performance.removeEventListener(channel + "answer", hear);
  return answer;
}

/** @param {string} type @returns {Promise<unknown>} */
const nextFromShim = (type) =>
  new Promise((resolve) => performance.addEventListener(channel + type, resolve, { once: true }));

/** After the tasks that are already queued. @returns {Promise<unknown>} */
const nextTask = () => scheduler.postTask(() => {}, { priority: "user-visible" });

/** After the next frame. One that is off screen or hidden draws none. @returns {Promise<unknown>} */
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => nextTask().then(resolve));
    setTimeout(resolve, 100);
  });

/** Once a frame has been drawn, and handed on before the next. It may never be, under a cover or in a closed pane. */
const drawn = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => nextTask().then(resolve)));
    setTimeout(resolve, 500);
  });

/** @param {number} seconds */
const nextChange = (seconds) =>
  new Promise((resolve) => {
    watch(document);
    onChange = () => nextFrame().then(resolve);
    setTimeout(resolve, seconds * 1000);
  });

/** A rule for `:hover` can reveal a menu with no change to the document. @param {number} id */
function noticeHover(id) {
  stirred = true;
  const el = numbered.get(id)?.deref();
  if (el instanceof Element) sweepLater(el.parentElement ?? el);
}

const SHAPES =
  /^(opacity|transform|translate|scale|visibility|display|top|left|right|bottom|grid.*|margin.*|.*(height|width))$/i;

/** The element that an animation moves, sizes or reveals, if it ends soon. @param {Animation} animation */
function movedBy({ effect, playState }) {
  if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return null;
  if (!(Number(effect.getComputedTiming().endTime) <= 1000)) return null;
  return effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => SHAPES.test(key)))
    ? effect.target
    : null;
}

/** The action's own animations of something that a view would show. */
function transitions() {
  const roots = [...new Set([document, ...touchedRoots])].filter((root) => "getAnimations" in root);
  return roots
    .flatMap((root) => root.getAnimations())
    .filter((animation) => {
      const el = (animation.pending || Number(animation.startTime) >= began) && movedBy(animation);
      if (!el || restless.has(el)) return false;
      return el.textContent?.trim() || el.querySelector(CONTROL_SELECTOR + ",slot") || fillsScreen(boxOf(el));
    });
}

/** @param {number} seconds The longest wait. @param {boolean} draw Wait for a frame even if nothing changed. */
async function quiet(seconds, draw) {
  watch(document);
  let late = false;
  let timer = 0;
  const limit = new Promise((resolve) => (timer = setTimeout(() => resolve((late = true)), seconds * 1000)));
  // One animation may start the next for ever, so only a few in a row are waited for.
  for (let worked = true, sequels = 3; worked && !late;) {
    await nextTask();
    noticeChanges();
    if (stirred || draw) await nextFrame();
    stirred = draw = false;
    forget();
    /** @type {Promise<unknown>[]} */
    const waits = (sequels ? transitions() : []).map((animation) => animation.finished.then(nextFrame, () => {}));
    if (waits.length) sequels--;
    if (askShim("busy")) waits.push(nextFromShim("idle"));
    worked = waits.length > 0;
    await Promise.race([Promise.all(waits), limit]);
  }
  clearTimeout(timer);
}

/**
 * Wait as `quiet` does, and tell what is still pending and what has happened.
 * @param {number} seconds @param {boolean} draw
 * @param {"" | "Debounces" | "Pauses"} longTimers Wait also for those that typing started, or for all up to 2 s.
 */
async function settle(seconds, draw, longTimers) {
  if (longTimers) askShim("await" + longTimers);
  await quiet(seconds, draw);
  reportMessages();
  const saved = downloads.splice(0).filter((event) => !event.defaultPrevented);
  return { ...askShim("report"), elsewhere: changesOffScreen(), ticking, foreignCode, downloads: saved.length };
}

/**
 * Wait for the writes that actions have caused. Gives those that are still unanswered, and then forgets them.
 * @param {number} seconds @param {boolean} timers Wait also for the timers that may yet send one.
 */
async function finishWrites(seconds, timers) {
  /** @returns {string[]} */
  const open = () => (askShim("writes") ?? []).filter((/** @type {string} */ label) => label || timers);
  if (!open().length) return [];
  const deadline = performance.now() + seconds * 1000;
  const limit = new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  while (open().length && performance.now() < deadline) {
    await Promise.race([nextFromShim("written"), limit]);
    await quiet(Math.min(1, (deadline - performance.now()) / 1000), false);
  }
  const left = open().filter(Boolean);
  if (performance.now() >= deadline) askShim("forgetWrites");
  reportMessages();
  return left;
}

/** Short texts that changed where a view of a long page would not show them. */
function changesOffScreen() {
  const parents = [...touched].map((node) => (node instanceof Element ? node : node.parentElement));
  const texts = [];
  for (const el of new Set(parents)) {
    if (!(el instanceof HTMLElement) || !el.isConnected || el.childElementCount > 10) continue;
    const box = boxOf(el);
    if (onScreen(box) || box.height > 300 || !isVisible(el)) continue;
    const text = squash(
      (el.innerText.length < 12 && boxOf(el.parentElement ?? el).height < 100 ? (el.parentElement ?? el) : el)
        .innerText,
    );
    if (text && text.length < 300 && texts.push(text) === 3) break;
  }
  return texts;
}
