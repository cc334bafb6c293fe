// Which elements have event listeners, as main_world.js reports them.

/**
 * @type {Record<string, WeakSet<Element>>} Elements by what they listen for. `root` is a framework's root, which
 * listens for everything.
 */
export const listeners = { press: new WeakSet(), hover: new WeakSet(), drop: new WeakSet(), root: new WeakSet() };

/** @type {Record<string, WeakSet<Node>>} Nodes by what they listen for. */
export const fieldListeners = { change: new WeakSet(), input: new WeakSet(), typing: new WeakSet() };

/** @type {WeakSet<Node>} */
export const wheelListeners = new WeakSet();

/** @param {Element} el */
export const isPressable = (el) =>
  listeners.press.has(el) ||
  el.hasAttribute("onclick") ||
  el.hasAttribute("onmousedown") ||
  el.hasAttribute("onmouseup") ||
  el.hasAttribute("onpointerdown") ||
  el.hasAttribute("oncontextmenu") ||
  el.hasAttribute("ondblclick");

/** @param {Element} el */
export const isListening = (el) => listeners.press.has(el) || listeners.hover.has(el) || listeners.drop.has(el);
