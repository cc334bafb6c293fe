// The numbers by which Python refers to nodes.

/** @import { Region } from "./heuristics/regions.js" */

class Identity {
  /** @param {number} id @param {Node} node */
  constructor(id, node) {
    this.id = id;
    this.node = node;
    /** @type {string | undefined} A link's address when it was last shown. */
    this.link = undefined;
    /** @type {Region | null} The texts around it when it was last shown. */
    this.around = null;
    /** @type {Region | null} An older `around`, kept when a name disappears, as it does while a record loads. */
    this.earlier = null;
  }

  deref() {
    return this.node;
  }
}

/** @type {WeakMap<Node, Identity>} */
export const identities = new WeakMap();

/** @type {Map<number, Identity | WeakRef<Node>>} */
export const nodesById = new Map();

let lastId = 0;

let releaseAt = 1000;

/** @param {Node} node */
export function identityOf(node) {
  let identity = identities.get(node);
  if (!identity) {
    identities.set(node, (identity = new Identity(++lastId, node)));
    nodesById.set(lastId, identity);
  }
  return identity;
}

/** Let removed nodes be garbage collected. A WeakRef is slow to create, so only removed nodes get one, in batches. */
export function releaseRemoved() {
  if (lastId < releaseAt) return;
  for (const [id, held] of nodesById) {
    const node = held.deref();
    if (!node) nodesById.delete(id);
    else if (held instanceof Identity && !node.isConnected) nodesById.set(id, new WeakRef(node));
  }
  releaseAt = lastId + Math.max(1000, nodesById.size);
}
