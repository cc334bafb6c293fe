// Refs: node ids that stay valid only while the element stands for the same record.

import { linkOf, regionAround } from "./heuristics/regions.js";
import { hasLostName, isReused } from "./heuristics/reused_elements.js";
import { identities, identityOf, nodesById } from "./node_ids.js";
import { Problem } from "./problem.js";

/** @type {Set<number>} The ids that stopped working because their elements were reused. */
const reusedIds = new Set();

/** Whether the element with this id has left the document. @param {number} id */
export const wasRemoved = (id) => !reusedIds.has(id) && !nodesById.get(id)?.deref()?.isConnected;

/**
 * The id of an element that is being shown. If the page has reused the element, it gets a new id and the old one
 * stops working. So even a view that the model never sees cannot make an old ref point to the new record.
 * @param {Element} el
 */
export function refOf(el) {
  let identity = identityOf(el);
  if (isReused(el, identity)) {
    reusedIds.add(identity.id);
    nodesById.delete(identity.id);
    identities.delete(el);
    identity = identityOf(el);
  }
  if (identity.around && hasLostName(identity.around)) identity.earlier = identity.around;
  identity.link = linkOf(el);
  identity.around = regionAround(el, identity.link);
  return identity.id;
}

/** The element with this id, for the later steps of an action that has already checked it. @param {number} id */
export function connectedElementOf(id) {
  const el = nodesById.get(id)?.deref();
  if (!(el instanceof Element) || !el.isConnected) throw new Problem(el ? "removed" : "stale");
  return el;
}

/** The element with this id, if it still stands for the record that it was shown with. @param {number} id */
export function elementOf(id) {
  const el = connectedElementOf(id);
  if (isReused(el)) throw new Problem("recycled");
  return el;
}
