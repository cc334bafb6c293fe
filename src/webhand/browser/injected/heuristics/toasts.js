// Toasts, snackbars and live regions. Each is reported when it appears, since it may be gone by the next view.

import { action } from "../action_state.js";
import { maskedFields } from "../aria.js";
import { clearCaches } from "../cache.js";
import { emit } from "../channel.js";
import { CONTROL_SELECTOR, focused, isField, parentOf, selfAndAncestors, tagOf } from "../dom.js";
import { boxOf, isVisible } from "../geometry.js";

const LIVE_REGION = "[role=alert],[role=status],[role=log],[aria-live=polite],[aria-live=assertive],output";
const TOAST_NAME = /toast|snack|notif|noty|growl|flash|alert/i;
const NOT_A_MESSAGE = "nav,header,dialog,[role=dialog],[role=menu],[role=listbox],[role=tooltip],[role=timer]";
const LONGEST_MESSAGE = 400; // characters
const TALLEST_TOAST = 200; // pixels
/** Milliseconds. A toast fades in and out, so a changed element is looked at several times. */
const LOOK_EVERY = 60;
const LOOK_FOR = 1000;
/** Such as "Loading…", which says nothing once it has gone. */
const PROGRESS_TEXT = /^\S+( \S+)? ?(…|\.\.\.)$/;

/** @type {Map<Element, {byAction: boolean, rewritten: boolean, until: number}>} Changed elements, to be looked at. */
const possibleMessages = new Map();
/** @type {WeakMap<Element, string>} What each showed at the last look. */
const shownMessages = new WeakMap();
let messageTimer = 0;

/** @param {MutationRecord} record @param {boolean} byAction */
export function noticeMessage({ type, target, addedNodes }, byAction) {
  if (possibleMessages.size >= 50) return;
  const rewritten = type !== "attributes";
  for (const node of addedNodes.length && addedNodes.length < 5 ? addedNodes : [target]) {
    const el = node instanceof Element ? node : parentOf(node);
    if (el && !possibleMessages.get(el)?.rewritten)
      possibleMessages.set(el, { byAction, rewritten, until: performance.now() + LOOK_FOR });
  }
  lookForMessagesSoon();
}

function lookForMessagesSoon() {
  if (possibleMessages.size)
    messageTimer ||= setTimeout(() => (clearCaches(), reportMessages(), clearCaches()), LOOK_EVERY);
}

export function reportMessages() {
  clearTimeout(messageTimer);
  messageTimer = 0;
  const reported = new Set();
  for (const [el, change] of possibleMessages) {
    const box = el.isConnected ? messageAround(el, change.rewritten) : null;
    const text = box && isVisible(box) ? box.innerText.trim() : "";
    const before = (box && shownMessages.get(box)) ?? "";
    const repeated = change.byAction && change.rewritten && !!box && action.reportedMessages?.has(box) === false;
    // A countdown is one message. But an action may bring up the same message again.
    const isNew = !!text && (repeated || before.replace(/\d+/g, "0") !== text.replace(/\d+/g, "0"));
    if (!box || isNew || performance.now() > change.until) possibleMessages.delete(el);
    if (!box) continue;
    shownMessages.set(box, text);
    if (isNew && !reported.has(box) && !PROGRESS_TEXT.test(text) && !echoesSecret(text))
      emit({ kind: "message", text, byAction: repeated });
    if (isNew) (reported.add(box), action.reportedMessages?.add(box));
  }
  lookForMessagesSoon();
}

/** The message that a changed element is part of, or holds. @param {Element} el @param {boolean} rewritten */
function messageAround(el, rewritten) {
  if (el instanceof HTMLFormElement || el === document.body || !(el instanceof HTMLElement) || isField(el)) return null;
  const around = [];
  for (const outer of selfAndAncestors(el)) if (outer instanceof HTMLFormElement || around.push(outer) > 5) break;
  const region = around.find(isMarkedAsMessage) ?? (el.childElementCount < 10 && el.querySelector(LIVE_REGION));
  const candidates = region ? [region, ...(rewritten ? [el] : [])] : around.slice(0, 3).filter(looksLikeToast);
  const box = candidates.find((one) => one.childElementCount < 20 && one.textContent.length <= LONGEST_MESSAGE);
  return box instanceof HTMLElement ? box : null;
}

/** @param {Element} el */
const isMarkedAsMessage = (el) =>
  el.matches(LIVE_REGION) ||
  (TOAST_NAME.test(`${tagOf(el)} ${el.id} ${el.getAttribute("class")}`) &&
    el !== document.body &&
    el !== document.documentElement &&
    !el.closest(CONTROL_SELECTOR));

/** A low box that is fixed to the screen, and is no menu or bar of controls. @param {Element} el */
const looksLikeToast = (el) =>
  getComputedStyle(el).position === "fixed" &&
  boxOf(el).height < TALLEST_TOAST &&
  !el.closest(`${NOT_A_MESSAGE},${CONTROL_SELECTOR}`) &&
  !el.querySelector(`${NOT_A_MESSAGE},input,select,textarea`) &&
  el.querySelectorAll(CONTROL_SELECTOR).length <= 2;

/** A page that repeats each key would show the start of a secret, which no mask knows. @param {string} text */
function echoesSecret(text) {
  const field = focused();
  return isField(field) && maskedFields.has(field) && !!field.value && text.includes(field.value.slice(0, 3));
}
