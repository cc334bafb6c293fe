// Messages to and from main_world.js, and events for Python.

/** @type {object[]} Those from before Python had added its binding to this world. */
export const unsent = [];

/** @param {object} [event] */
export function emit(event) {
  if (event && unsent.length < 20) unsent.push(event);
  const binding = /** @type {any} */ (globalThis)[channel + "emit"];
  if (binding) for (const one of unsent.splice(0)) binding(JSON.stringify(one));
  // Python never looks into a hidden frame, such as the one from which a page prints. So its parent passes them on.
  else if (frameElement)
    for (const detail of unsent.splice(0))
      parent.performance.dispatchEvent(new CustomEvent(channel + "event", { detail }));
}

/** The prefix of the events that the two worlds exchange. */
export let channel = "";

/** @param {string} name */
export function setChannel(name) {
  channel = name;
}

/** Undefined where there is no shim, as in a frame that may run no scripts. @param {string} question @returns {any} */
export function askMainWorld(question) {
  let answer;
  /** @param {Event} event */
  const hear = (event) => (answer = /** @type {CustomEvent} */ (event).detail);
  performance.addEventListener(channel + "answer", hear);
  performance.dispatchEvent(new Event(channel + question));
  performance.removeEventListener(channel + "answer", hear);
  return answer;
}

/** @param {string} type @returns {Promise<unknown>} */
export const nextFromMainWorld = (type) =>
  new Promise((resolve) => performance.addEventListener(channel + type, resolve, { once: true }));
