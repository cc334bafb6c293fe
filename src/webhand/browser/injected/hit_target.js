// Checks that a click lands on the element that it was meant for, and cancels it otherwise.

import { CONTROLS, isDisabled, roleOf } from "./aria.js";
import { clearCaches } from "./cache.js";
import {
  contains,
  CONTROL_SELECTOR,
  elementAt,
  focused,
  isField,
  parentNodeOf,
  selfAndAncestors,
  tagOf,
} from "./dom.js";
import { boxOf, edges, isLoadingImage } from "./geometry.js";
import { isReused } from "./heuristics/reused_elements.js";
import { visibleProxyOf } from "./heuristics/visible_proxy.js";
import { isPressable } from "./listeners.js";
import { identities, identityOf, nodesById } from "./node_ids.js";
import { elementOf } from "./refs.js";
import { normalizeWhitespace } from "./text.js";

/** Whether a press on `hit` counts as one on `el`. @param {Element} el @param {Element | null} hit */
export function hitsTarget(el, hit) {
  const proxy = visibleProxyOf(el) ?? el;
  for (const outer of selfAndAncestors(hit)) {
    if (outer === el || outer === proxy || (outer instanceof HTMLLabelElement && outer.control === el)) return true;
    // Another control inside the target does not count: a card may have a Delete button at its centre.
    if (outer.matches(CONTROL_SELECTOR) && !fills(outer, proxy)) return false;
  }
  if (!hit) return false;
  if (getComputedStyle(el).pointerEvents === "none" && !CONTROLS.has(roleOf(el))) return contains(hit, el);
  // A placeholder or a drawn checkbox may lie on top of its field. It counts if both are in one small wrapper.
  const wrapper = isField(el) && [...selfAndAncestors(el)].slice(1, 4).find((outer) => contains(outer, hit));
  return (
    !!wrapper &&
    wrapper !== document.body &&
    boxOf(wrapper).height < boxOf(el).height + 30 &&
    boxOf(hit).height < boxOf(el).height + 30 &&
    !isPressable(hit)
  );
}

/**
 * Whether `inner` is the only control in `outer`, and has nearly all its text.
 * @param {Element} inner @param {Element} outer
 */
function fills(inner, outer) {
  const only = outer.querySelectorAll(CONTROL_SELECTOR).length <= 1 && contains(outer, inner);
  return (
    only &&
    normalizeWhitespace(outer.textContent ?? "").length <=
      normalizeWhitespace(inner.textContent ?? "").length + (isField(inner) ? 40 : 0)
  );
}

/** @param {Element} el */
export const isInDisabledControl = (el) => isDisabled(el) || !!el.closest("button:disabled");

/** @param {Element} el */
export const isBlankIcon = (el) => !(boxOf(el).width && boxOf(el).height) && el.checkVisibility() && isLoadingImage(el);

/**
 * @type {{id: number, verdict: "" | "hit" | "miss", outer: boolean, parent: Node | null, text: unknown,
 * clicked?: boolean, touch?: boolean, left?: {field: Element, place: string}} | null}
 */
let hitCheck = null;

/**
 * The page may change after the point was chosen. From now on, cancel a press that lands on another element.
 * @param {number} id @param {boolean} strict @param {boolean} outer The element is a frame that holds the target.
 */
export function startHitTargetCheck(id, strict, outer) {
  const parent = parentNodeOf(elementOf(id));
  hitCheck = { id, verdict: strict ? "" : "hit", outer, parent, text: parent?.textContent };
  watchPresses(); // again, since `document.open` removes all listeners
}

export function watchPresses() {
  for (const type of [
    "pointerdown",
    "mousedown",
    "pointerup",
    "mouseup",
    "click",
    "auxclick",
    "dblclick",
    "contextmenu",
  ]) {
    addEventListener(type, checkPress, true);
  }
}

/** @param {Event} event */
function checkPress(event) {
  if (!hitCheck || !event.isTrusted || !(event instanceof MouseEvent)) return;
  if (!hitCheck.verdict) {
    clearCaches();
    const copy = copyOfTarget(elementAt(event.clientX, event.clientY));
    if (copy) hitCheck.id = identityOf(copy).id;
    const el = nodesById.get(hitCheck.id)?.deref();
    // A press meant for an iframe's content arrives in the parent only if the browser's hit test data is out of date.
    const usable = el instanceof Element && !hitCheck.outer && !isReused(el);
    const hit = usable && hitsTarget(el, elementAt(event.clientX, event.clientY));
    hitCheck.verdict = hit ? "hit" : "miss";
    const field = focused();
    if (hit && isField(field) && field !== el) hitCheck.left = { field, place: positionKeyOf(el) };
  }
  hitCheck.clicked ||= event.type === "click";
  // A tap sends its mouse events after `pointerup`, and only those blur a field.
  if (event instanceof PointerEvent && event.type === "pointerdown") hitCheck.touch = event.pointerType === "touch";
  const pressed = event.type === (hitCheck.touch ? "mouseup" : "pointerup") && nodesById.get(hitCheck.id)?.deref();
  if (pressed instanceof Element && (clearCaches(), wasPushedAway(pressed, event))) hitCheck.verdict = "miss";
  if (event.type === "click" && hitCheck.verdict === "hit" && missedIcon(hitCheck.id, event)) hitCheck.verdict = "miss";
  if (hitCheck.verdict === "miss") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * A page may replace a link or button when the pointer reaches it. Returns the copy, if it is at or around `hit`, has
 * the same parent, and neither it nor the texts around it differ.
 * @param {Element | null} hit
 */
function copyOfTarget(hit) {
  const old = hitCheck && nodesById.get(hitCheck.id)?.deref();
  if (!hitCheck || !(old instanceof Element) || old.isConnected) return null;
  const { parent, text } = hitCheck;
  const copy = [...selfAndAncestors(hit)].find((outer) => parentNodeOf(outer) === parent);
  if (!copy || tagOf(copy) !== tagOf(old) || copy.textContent !== old.textContent || parent?.textContent !== text)
    return null;
  const differs = (/** @type {string} */ name) => copy.getAttribute(name) !== old.getAttribute(name);
  if (["href", "aria-label", "value", "data-id"].some(differs) || identities.has(copy)) return null;
  return isReused(copy, identities.get(old)) ? null : copy;
}

/** @type {WeakSet<Element>} The icons whose click has been retried although they had a size. */
const retriedIcons = new WeakSet();

/**
 * An icon that swaps its image under the pointer has no size until the new image loads. If that happens between
 * the press and the release, the browser sends the click to an ancestor. Returns whether this click went that way.
 * @param {number} id @param {Event} click
 */
function missedIcon(id, click) {
  const el = nodesById.get(id)?.deref();
  const [target] = click.composedPath();
  if (!(el instanceof Element && target instanceof Element) || target === el || !contains(target, el)) return false;
  if (isBlankIcon(el)) return true;
  // The image may have loaded since. Retry only once, because a page may also redirect clicks on purpose.
  const style = getComputedStyle(el);
  const isIcon = el instanceof HTMLImageElement || style.content.startsWith("url(");
  if (!isIcon || style.pointerEvents === "none" || !target.contains(el) || retriedIcons.has(el)) return false;
  retriedIcons.add(el);
  return true;
}

/** @param {Element} el */
const positionKeyOf = (el) => edges(boxOf(visibleProxyOf(el) ?? el)).join();

/**
 * Whether the target moved or was disabled between the press and the release. That happens when the press blurs a
 * field, and the field then shows a validation error.
 * @param {Element} el @param {MouseEvent} release
 */
function wasPushedAway(el, release) {
  const left = hitCheck?.left;
  if (!left || focused() === left.field || !el.isConnected || !visibleProxyOf(el)) return false;
  if (isInDisabledControl(el)) return true;
  if (positionKeyOf(el) === left.place) return false;
  const answered = el.ariaExpanded === "true" || el.ariaSelected === "true" || isReused(el);
  return !answered && !hitsTarget(el, elementAt(release.clientX, release.clientY));
}

/** `lost` is true if the press blurred a field and the target was removed before it got the click. */
export function stopHitTargetCheck() {
  const { id = 0, verdict, left, clicked, touch } = hitCheck ?? {};
  hitCheck = null;
  const el = nodesById.get(id)?.deref();
  const lost = !!left && !clicked && !el?.isConnected && focused() !== left.field;
  // If the blur disabled the target, the browser sent no `mouseup` at which to notice.
  const blurred = touch && !clicked && left && focused() !== left.field;
  return { verdict: blurred && el instanceof Element && isInDisabledControl(el) ? "miss" : verdict, lost };
}

export function cancelHitTargetCheck() {
  hitCheck = null;
}
