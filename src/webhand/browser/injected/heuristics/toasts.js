// Recognises toasts, snackbars and live regions. Each is reported when it appears, because it may be gone by the next
// view.
//
// Tests: tests/browser/injected/test_messages.py.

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
/** A toast may have a close button and one action, such as Undo. */
const MAX_TOAST_CONTROLS = 2;
const MAX_MESSAGE_CHILDREN = 20;
/** A changed element is part of a message if one of this many ancestors is marked as one, or looks like one. */
const MARKED_ANCESTORS = 5;
const TOAST_ANCESTORS = 2;
/** A changed element with fewer children than this is also searched for a live region. */
const MAX_WRAPPER_CHILDREN = 10;
/** When this many nodes are added at once, their parent is checked instead of each. */
const MANY_ADDED_NODES = 5;
const MAX_POSSIBLE_MESSAGES = 50;
/** Milliseconds. A toast fades in and out, so a changed element is looked at several times. */
const LOOK_EVERY = 60;
const LOOK_FOR = 1000;
/** Progress texts such as "Loading…", which are not worth reporting after they have gone. */
const PROGRESS_TEXT = /^\S+( \S+)? ?(…|\.\.\.)$/;
/** Any text which says that the result is yet to come. */
const UNFINISHED_TEXT =
  /^\W*(loading|fetching|searching|processing|updating|refreshing|saving|working|one moment)\b(?!.*\b(complete|done|finished|failed))|\bplease wait\b|^\p{L}+( \p{L}+)? ?(…|\.\.\.)$|^\p{L}+ing\b.*(…|\.\.\.)$/iu;
const PROGRESS_INDICATOR = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:indeterminate";

/** @type {Map<Element, {byAction: boolean, rewritten: boolean, until: number}>} Changed elements, to be looked at. */
const possibleMessages = new Map();
/** @type {WeakMap<Element, string>} The text of each message box when it was last checked. */
const shownMessages = new WeakMap();
let messageTimer = 0;

/** @param {MutationRecord} record @param {boolean} byAction */
export function noticeMessage({ type, target, addedNodes }, byAction) {
  if (possibleMessages.size >= MAX_POSSIBLE_MESSAGES) return;
  const rewritten = type !== "attributes";
  for (const node of addedNodes.length && addedNodes.length < MANY_ADDED_NODES ? addedNodes : [target]) {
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
    // Ignore changed digits, so that a countdown is one message. But report a message that an action shows again.
    const isNew = !!text && (repeated || before.replace(/\d+/g, "0") !== text.replace(/\d+/g, "0"));
    if (!box || isNew || performance.now() > change.until) possibleMessages.delete(el);
    if (!box) continue;
    shownMessages.set(box, text);
    if (isNew && !reported.has(box) && !PROGRESS_TEXT.test(text) && !echoesSecret(text))
      emit({ kind: "message", text, byAction: repeated });
    if (isNew && change.byAction && change.rewritten && !UNFINISHED_TEXT.test(text)) action.showedToast = true;
    if (isNew) (reported.add(box), action.reportedMessages?.add(box));
  }
  lookForMessagesSoon();
}

/** "progress" while something that the action changed says "Loading…" or the like; else "toast" if it showed one. */
export function kindOfMessage() {
  for (const node of action.changedNodes) {
    const el = node instanceof Element ? node : parentOf(node);
    if (!(el instanceof HTMLElement) || el instanceof HTMLFormElement || el.childElementCount > MAX_WRAPPER_CHILDREN)
      continue;
    const text = el.textContent.trim();
    const saysSo = text.length < LONGEST_MESSAGE && UNFINISHED_TEXT.test(text);
    if ((saysSo || el.matches(PROGRESS_INDICATOR)) && isVisible(el)) return "progress";
  }
  return action.showedToast ? "toast" : "";
}

/** The message that a changed element is part of, or holds. @param {Element} el @param {boolean} rewritten */
function messageAround(el, rewritten) {
  if (el instanceof HTMLFormElement || el === document.body || !(el instanceof HTMLElement) || isField(el)) return null;
  const around = [];
  for (const outer of selfAndAncestors(el))
    if (outer instanceof HTMLFormElement || around.push(outer) > MARKED_ANCESTORS) break;
  const region =
    around.find(isMarkedAsMessage) ?? (el.childElementCount < MAX_WRAPPER_CHILDREN && el.querySelector(LIVE_REGION));
  const candidates = region
    ? [region, ...(rewritten ? [el] : [])]
    : around.slice(0, TOAST_ANCESTORS + 1).filter(looksLikeToast);
  const box = candidates.find(
    (one) => one.childElementCount < MAX_MESSAGE_CHILDREN && one.textContent.length <= LONGEST_MESSAGE,
  );
  return box instanceof HTMLElement ? box : null;
}

/** @param {Element} el */
const isMarkedAsMessage = (el) =>
  el.matches(LIVE_REGION) ||
  (TOAST_NAME.test(`${tagOf(el)} ${el.id} ${el.getAttribute("class")}`) &&
    el !== document.body &&
    el !== document.documentElement &&
    !el.closest(CONTROL_SELECTOR));

/** A toast with no markup to say so: a short fixed box that is not a menu or a toolbar. @param {Element} el */
const looksLikeToast = (el) =>
  getComputedStyle(el).position === "fixed" &&
  boxOf(el).height < TALLEST_TOAST &&
  !el.closest(`${NOT_A_MESSAGE},${CONTROL_SELECTOR}`) &&
  !el.querySelector(`${NOT_A_MESSAGE},input,select,textarea`) &&
  el.querySelectorAll(CONTROL_SELECTOR).length <= MAX_TOAST_CONTROLS;

/**
 * Whether a message repeats the start of the secret being typed. Masking finds only whole secrets.
 * @param {string} text
 */
function echoesSecret(text) {
  const field = focused();
  return isField(field) && maskedFields.has(field) && !!field.value && text.includes(field.value.slice(0, 3));
}
