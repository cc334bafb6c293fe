// Events that the page pushes to Python as they happen, so that none is lost when the document is replaced.

/** @type {object[]} Those from before Python had added its binding to this world. */
const unsent = [];

/** @param {object} [event] */
function emit(event) {
  if (event && unsent.length < 20) unsent.push(event);
  const binding = /** @type {any} */ (globalThis)[channel + "emit"];
  if (binding) for (const one of unsent.splice(0)) binding(JSON.stringify(one));
  // Python never looks into a hidden frame, such as the one from which a page prints. So its parent passes them on.
  else if (frameElement)
    for (const detail of unsent.splice(0))
      parent.performance.dispatchEvent(new CustomEvent(channel + "event", { detail }));
}
