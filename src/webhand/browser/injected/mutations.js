// The one MutationObserver. It separates the action's changes from those of background work.

import { action } from "./action_state.js";
import { askMainWorld, channel } from "./channel.js";
import { noticeMessage } from "./heuristics/toasts.js";
import { scanLater } from "./snapshot/floating.js";
import { normalizeWhitespace } from "./text.js";

/** @type {WeakSet<Node>} Nodes whose latest change came from background work. */
export const changedInBackground = new WeakSet();

const observer = new MutationObserver((records) => {
  processMutations(records, askMainWorld("whose") ?? "action");
  action.onChange?.();
  action.onChange = null;
});

/** @type {WeakSet<Node>} */
const watched = new WeakSet();

/** @param {Document | ShadowRoot} root */
export function observeRoot(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributeOldValue: true, characterData: true });
}

/**
 * Record what the mutations changed.
 * @param {string} source What caused them: "action", "frame" (background work in an animation frame) or "background".
 */
export function processMutations(records = observer.takeRecords(), source = "action") {
  for (const record of records) {
    const { type, target, addedNodes } = record;
    if (source !== "frame" || type !== "attributes") noticeMessage(record, source === "action");
    if (type === "attributes") scanLater(/** @type {Element} */ (target));
    for (const node of addedNodes) if (node instanceof Element) scanLater(node);
    const nodes = addedNodes.length ? addedNodes : [target];
    if (source === "action") {
      action.needsFrame = true;
      noticeEffect(record);
      changedInBackground.delete(target);
      if (action.changedNodes.size < 200) for (const node of nodes) action.changedNodes.add(node);
      if (action.changedRoots.size < 50)
        action.changedRoots.add(/** @type {Document | ShadowRoot} */ (target.getRootNode()));
    } else {
      for (const node of nodes) changedInBackground.add(node);
      for (const node of addedNodes) if (node instanceof HTMLScriptElement) noticeBackgroundScript(node);
      // An animation frame loop may be rendering the action's result, so its texts are not marked as background.
      if (source === "background" && type !== "attributes") noticeBackgroundText(target);
    }
  }
}

/** @param {MutationRecord} record One that the action caused. */
function noticeEffect({ target, attributeName, oldValue, addedNodes, removedNodes }) {
  if (action.oldAttributes.size + action.movedElements.size > 200) return;
  if (attributeName && target instanceof Element) {
    const known = action.oldAttributes.get(target) ?? new Map();
    if (!known.has(attributeName)) action.oldAttributes.set(target, known.set(attributeName, oldValue));
  }
  for (const node of [...removedNodes, ...addedNodes].slice(0, 50)) {
    if (!(node instanceof Element)) continue;
    if (action.movedElements.get(node)?.added && !node.isConnected) action.movedElements.delete(node);
    else if (!action.movedElements.has(node))
      action.movedElements.set(node, { parent: target, added: Array.prototype.includes.call(addedNodes, node) });
  }
}

/** @param {HTMLScriptElement} script */
function noticeBackgroundScript(script) {
  action.backgroundScripts = [...action.backgroundScripts.slice(-50), script.src];
  performance.dispatchEvent(new FocusEvent(channel + "foreign", { relatedTarget: script }));
}

/** @param {Node} node */
function noticeBackgroundText(node) {
  action.hasBackgroundText = true;
  if (action.backgroundTexts.size >= 500 || (node instanceof Element && node.childElementCount > 10)) return;
  const text = node.textContent ?? "";
  if (text.length < 200) action.backgroundTexts.add(normalizeWhitespace(text));
}
