// Waits until the work that an action started is over.

import { action } from "./action_state.js";
import { clearCaches } from "./cache.js";
import { askMainWorld, nextFromMainWorld, tellMainWorld } from "./channel.js";
import { CONTROL_SELECTOR } from "./dom.js";
import { startEffects } from "./effects.js";
import { boxOf, fillsScreen, isVisible, onScreen } from "./geometry.js";
import { kindOfMessage, reportMessages } from "./heuristics/toasts.js";
import { cancelHitTargetCheck } from "./hit_target.js";
import { changedInBackground, observeRoot, processMutations } from "./mutations.js";
import { nodesById } from "./node_ids.js";
import { scanLater } from "./snapshot/floating.js";
import { normalizeWhitespace } from "./text.js";
import { movedBy, nextFrame, nextTask } from "./timing.js";

/** @param {any} event */
export function noticeDownload(event) {
  if (event.downloadRequest !== null && action.downloads.length < 10) action.downloads.push(event);
}

export function beginAction() {
  observeRoot(document);
  processMutations();
  reportMessages();
  action.reset();
  startEffects();
  cancelHitTargetCheck();
  askMainWorld("begin");
}

/** @param {number} seconds */
export const nextChange = (seconds) =>
  new Promise((resolve) => {
    observeRoot(document);
    action.onChange = () => nextFrame().then(resolve);
    setTimeout(resolve, seconds * 1000);
  });

/** A `:hover` rule can reveal a menu with no change to the document. @param {number} id */
export function noticeHover(id) {
  action.needsFrame = true;
  const el = nodesById.get(id)?.deref();
  if (el instanceof Element) scanLater(el.parentElement ?? el);
}

/** The animations that the action started, on elements that a view would show. */
function transitions() {
  const roots = [...new Set([document, ...action.changedRoots])].filter((root) => "getAnimations" in root);
  return roots
    .flatMap((root) => root.getAnimations())
    .filter((animation) => {
      const el = (animation.pending || Number(animation.startTime) >= action.startTime) && movedBy(animation);
      if (!el || changedInBackground.has(el)) return false;
      return el.textContent?.trim() || el.querySelector(CONTROL_SELECTOR + ",slot") || fillsScreen(boxOf(el));
    });
}

/** @param {number} seconds The longest wait. @param {boolean} draw Wait for a frame even if nothing changed. */
export async function waitUntilIdle(seconds, draw) {
  observeRoot(document);
  let late = false;
  let timer = 0;
  const limit = new Promise((resolve) => (timer = setTimeout(() => resolve((late = true)), seconds * 1000)));
  // One animation may start the next for ever, so only a few in a row are waited for.
  for (let worked = true, chainedAnimations = 3; worked && !late;) {
    await nextTask();
    processMutations();
    if (action.needsFrame || draw) await nextFrame();
    action.needsFrame = draw = false;
    clearCaches();
    /** @type {Promise<unknown>[]} */
    const waits = (chainedAnimations ? transitions() : []).map((animation) =>
      animation.finished.then(nextFrame, () => {}),
    );
    if (waits.length) chainedAnimations--;
    if (askMainWorld("busy")) waits.push(nextFromMainWorld("idle"));
    worked = waits.length > 0;
    await Promise.race([Promise.all(waits), limit]);
  }
  clearTimeout(timer);
}

/**
 * Call `waitUntilIdle`, then report what is still pending and what has happened.
 * @param {number} seconds @param {boolean} draw
 * @param {"" | "Debounces" | "Delays" | "Pauses"} longTimers Which timers of up to 2 s to wait for as well: those that
 *   typing started, those that may do real work, or all.
 */
export async function settle(seconds, draw, longTimers) {
  if (longTimers) askMainWorld("await" + longTimers);
  await waitUntilIdle(seconds, draw);
  reportMessages();
  tellMainWorld("message", kindOfMessage());
  const saved = action.downloads.splice(0).filter((event) => !event.defaultPrevented);
  return {
    ...askMainWorld("report"),
    elsewhere: changesOffScreen(),
    ticking: action.hasBackgroundText,
    foreignCode: action.backgroundScripts,
    downloads: saved.length,
  };
}

/**
 * Wait for the writes that actions have caused. Returns those that are still unanswered, and stops tracking them.
 * @param {number} seconds @param {boolean} timers Wait also for the timers that may yet send one.
 */
export async function finishWrites(seconds, timers) {
  /** @returns {string[]} */
  const open = () => (askMainWorld("writes") ?? []).filter((/** @type {string} */ label) => label || timers);
  if (!open().length) return [];
  const deadline = performance.now() + seconds * 1000;
  const limit = new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  while (open().length && performance.now() < deadline) {
    await Promise.race([nextFromMainWorld("written"), limit]);
    await waitUntilIdle(Math.min(1, (deadline - performance.now()) / 1000), false);
  }
  const left = open().filter(Boolean);
  if (performance.now() >= deadline) askMainWorld("forgetWrites");
  reportMessages();
  return left;
}

/** Short texts that changed where a view of a long page would not show them. */
function changesOffScreen() {
  const parents = [...action.changedNodes].map((node) => (node instanceof Element ? node : node.parentElement));
  const texts = [];
  for (const el of new Set(parents)) {
    if (!(el instanceof HTMLElement) || !el.isConnected || el.childElementCount > 10) continue;
    const box = boxOf(el);
    if (onScreen(box) || box.height > 300 || !isVisible(el)) continue;
    const text = normalizeWhitespace(
      (el.innerText.length < 12 && boxOf(el.parentElement ?? el).height < 100 ? (el.parentElement ?? el) : el)
        .innerText,
    );
    if (text && text.length < 300 && texts.push(text) === 3) break;
  }
  return texts;
}
