// Waits until the work that an action started is over.

let channel = "";
/** @type {Set<Node>} What changed since the action began. */
let touched = new Set();
let stirred = true;
/** @type {Set<Animation>} Those that were running before the action. */
let oldAnimations = new Set();

/** @type {(() => void) | null} */
let onChange = null;

const observer = new MutationObserver((records) => {
  noticeChanges(records);
  onChange?.();
  onChange = null;
});
/** @type {WeakSet<Node>} */
const watched = new WeakSet();

/** @param {Document | ShadowRoot} root */
function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

function noticeChanges(records = observer.takeRecords()) {
  for (const { type, target, addedNodes } of records) {
    stirred = true;
    if (type === "attributes") sweepLater(/** @type {Element} */ (target));
    for (const node of addedNodes) if (node instanceof Element) sweepLater(node);
    if (touched.size < 200) for (const node of addedNodes.length ? addedNodes : [target]) touched.add(node);
  }
}

function begin() {
  watch(document);
  noticeChanges();
  touched = new Set();
  stirred = false;
  guarded = null;
  oldAnimations = new Set(document.getAnimations());
  performance.dispatchEvent(new Event(channel + "begin"));
}

/** @returns {{pending: string[], notes: [string, string | number][]}} */
function askShim() {
  let answer = { pending: [], notes: [] };
  /** @param {Event} event */
  const hear = (event) => (answer = JSON.parse(/** @type {CustomEvent} */ (event).detail));
  performance.addEventListener(channel + "answer", hear, { once: true });
  performance.dispatchEvent(new Event(channel + "ask"));
  return answer;
}

/** After the tasks that are already queued. @returns {Promise<unknown>} */
const nextTask = () => scheduler.postTask(() => {}, { priority: "user-visible" });

/** After the next frame. One that is off screen or hidden draws none. @returns {Promise<unknown>} */
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => nextTask().then(resolve));
    setTimeout(resolve, 100);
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

/** New animations that end soon and move, size or reveal something. */
function transitions() {
  const shapes =
    /^(opacity|transform|translate|scale|visibility|display|top|left|right|bottom|grid.*|margin.*|.*(height|width))$/i;
  return document.getAnimations().filter((animation) => {
    const effect = animation.effect;
    if (oldAnimations.has(animation) || animation.playState !== "running" || !(effect instanceof KeyframeEffect))
      return false;
    if (effect.pseudoElement || !(Number(effect.getComputedTiming().endTime) <= 1000)) return false;
    const el = effect.target;
    const matters = el && (el.textContent?.trim() || el.querySelector(CONTROL_SELECTOR) || fillsScreen(boxOf(el)));
    return matters && effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => shapes.test(key)));
  });
}

/** @param {number} seconds The longest wait. @param {boolean} draw Wait for a frame even if nothing changed. */
async function settle(seconds, draw) {
  let late = false;
  let timer = 0;
  const limit = new Promise((resolve) => (timer = setTimeout(() => resolve((late = true)), seconds * 1000)));
  // A page that never stops changing gets one frame after each piece of the action's work, and no more.
  for (let worked = true; worked && !late;) {
    await nextTask();
    noticeChanges();
    if (stirred || draw) await nextFrame();
    stirred = draw = false;
    const waits = transitions().map((animation) => {
      oldAnimations.add(animation);
      return animation.finished.then(nextFrame, () => {});
    });
    if (askShim().pending.length) {
      waits.push(new Promise((resolve) => performance.addEventListener(channel + "idle", resolve, { once: true })));
    }
    worked = waits.length > 0;
    await Promise.race([Promise.all(waits), limit]);
  }
  clearTimeout(timer);
  return { ...askShim(), elsewhere: changesOffScreen() };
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
