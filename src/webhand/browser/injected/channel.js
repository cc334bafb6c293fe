// Messages to and from main_world.js, and events for Python.

/** @type {object[]} Events that are waiting for Python to add its binding to this world. */
export const unsent = [];

/** Send Python an event at once, so that it is not lost if the document is replaced. @param {object} [event] */
export function emit(event) {
  if (event && unsent.length < 20) unsent.push(event);
  const binding = /** @type {any} */ (globalThis)[channel + "emit"];
  if (binding) for (const one of unsent.splice(0)) binding(JSON.stringify(one));
  // Python adds no binding to a hidden frame, such as one that a page prints from. Its parent forwards the events.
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

/**
 * Ask main_world.js synchronously. Returns undefined where it does not run, as in a frame without scripts.
 * @param {string} question @returns {any}
 */
export function askMainWorld(question) {
  let answer;
  /** @param {Event} event */
  const hear = (event) => (answer = /** @type {CustomEvent} */ (event).detail);
  performance.addEventListener(channel + "answer", hear);
  performance.dispatchEvent(new Event(channel + question));
  performance.removeEventListener(channel + "answer", hear);
  return answer;
}

/** @param {string} type @param {string} detail */
export const tellMainWorld = (type, detail) => performance.dispatchEvent(new CustomEvent(channel + type, { detail }));

/** @param {string} type @returns {Promise<unknown>} */
export const nextFromMainWorld = (type) =>
  new Promise((resolve) => performance.addEventListener(channel + type, resolve, { once: true }));
