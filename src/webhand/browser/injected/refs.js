// Numbers for nodes. A number lasts as long as its element stands for the same thing.

class Identity {
  /** @param {number} id @param {Node} node */
  constructor(id, node) {
    this.id = id;
    this.node = node;
    /** @type {string | undefined} A link's address when it was last shown. */
    this.link = undefined;
    /** @type {Region | null} What stood around it when it was last shown. */
    this.around = null;
    /** @type {Region | null} The same from before a name vanished, as it does while the next record loads. */
    this.earlier = null;
  }

  deref() {
    return this.node;
  }
}

/** @type {WeakMap<Node, Identity>} */
const identities = new WeakMap();
/** @type {Map<number, Identity | WeakRef<Node>>} */
const numbered = new Map();
let lastId = 0;
let releaseAt = 1000;

/** @param {Node} node */
function identityOf(node) {
  let identity = identities.get(node);
  if (!identity) {
    identities.set(node, (identity = new Identity(++lastId, node)));
    numbered.set(lastId, identity);
  }
  return identity;
}

/** Weak references are dear, so only the nodes that have left the page get one, now and then. */
function releaseRemoved() {
  if (lastId < releaseAt) return;
  for (const [id, held] of numbered) {
    const node = held.deref();
    if (!node) numbered.delete(id);
    else if (held instanceof Identity && !node.isConnected) numbered.set(id, new WeakRef(node));
  }
  releaseAt = lastId + Math.max(1000, numbered.size);
}

/**
 * The number of an element that is being shown. One that the page has reused gets a new number and loses the old,
 * so a view that the model never sees cannot make an old ref mean the new record.
 * @param {Element} el
 */
function refOf(el) {
  let identity = identityOf(el);
  if (isRecycled(el, identity)) {
    numbered.delete(identity.id);
    identities.delete(el);
    identity = identityOf(el);
  }
  if (identity.around && hasLostName(identity.around)) identity.earlier = identity.around;
  identity.link = linkOf(el);
  identity.around = regionAround(el, identity.link);
  return identity.id;
}

/** A refusal that Python puts into words. */
class Problem {
  /** @param {string} problem @param {object} [facts] */
  constructor(problem, facts) {
    Object.assign(this, { problem }, facts);
  }
}

/** @param {number} id */
function elementOf(id) {
  const el = numbered.get(id)?.deref();
  if (!(el instanceof Element) || !el.isConnected) throw new Problem(el ? "removed" : "stale");
  if (isRecycled(el)) throw new Problem("recycled");
  return el;
}
