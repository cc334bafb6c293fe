// Numbers for nodes. A number lasts as long as its element stands for the same thing.

/** @typedef {{id: number, row?: Element | null, marks?: string[], link?: string}} Identity */

/** @type {WeakMap<Node, Identity>} */
const identities = new WeakMap();
/** @type {Map<number, WeakRef<Node>>} */
const numbered = new Map();
const reaper = new FinalizationRegistry((/** @type {number} */ id) => numbered.delete(id));
let lastId = 0;

/** @param {Node} node */
function identityOf(node) {
  let identity = identities.get(node);
  if (!identity) {
    identities.set(node, (identity = { id: ++lastId }));
    numbered.set(lastId, new WeakRef(node));
    reaper.register(node, lastId);
  }
  return identity;
}

/** The number of an element that is being shown, which is a new one if a list has recycled it. @param {Element} el */
function refOf(el) {
  if (isRecycled(el)) {
    numbered.delete(identityOf(el).id);
    identities.delete(el);
  }
  const identity = identityOf(el);
  identity.link = linkOf(el);
  identity.row = identity.link ? null : rowOf(el);
  identity.marks = identity.row ? marksOf(identity.row) : undefined;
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

/** @param {Element} el */
function linkOf(el) {
  const href = el.localName === "a" && el.getAttribute("href");
  return href && !/^(#!?$|javascript:)/.test(href) ? href : undefined;
}

const LETTER = /\p{L}/u;

/** @param {Element} el @param {Element | null} other */
const isAlike = (el, other) =>
  other?.localName === el.localName &&
  other.firstElementChild?.localName === el.firstElementChild?.localName &&
  (other.classList[0] === el.classList[0] || other.childElementCount === el.childElementCount);

/** @param {Element} el */
const twinOf = (el) => [el.nextElementSibling, el.previousElementSibling].find((other) => isAlike(el, other));

/** The item of a list or table that an element belongs to. */
const rowOf = memo(
  /** @returns {Element | null} */ (/** @type {Element} */ el) => {
    if (el === document.body || el.localName === "form") return null;
    const tag = el.localName;
    const role = el.getAttribute("role") ?? "";
    const listed = tag === "tr" || tag === "li" || /^(row|listitem|option)$/.test(role);
    const part =
      /^(td|th|button|input|select|textarea|label|span)$/.test(tag) || /cell$|^(button|combobox|textbox)$/.test(role);
    if (listed || (!part && twinOf(el))) {
      const marks = marksOf(el);
      if (listed ? marks.length : marks.some((mark) => LETTER.test(mark))) return el;
    }
    const parent = parentOf(el);
    return parent && rowOf(parent);
  },
);

/** The first few texts of a row, without those of its controls, which change with use. */
const marksOf = memo((/** @type {Element} */ row) => {
  /** @type {string[]} */
  const marks = [];
  let left = 60;
  /** @param {Element} el */
  const gather = (el) => {
    for (let node = (shadowOf(el) ?? el).firstChild; node && marks.length < 6 && left-- > 0; node = node.nextSibling) {
      if (node instanceof Text) {
        const text = node.substringData(0, 200).trim();
        if (text) marks.push(text);
      } else if (node instanceof Element && !/^(button|select|textarea|style|script)$/.test(node.localName)) {
        if (!node.hasAttribute("contenteditable") && !/^(button|combobox)$/.test(node.getAttribute("role") ?? ""))
          gather(node);
      }
    }
  };
  gather(row);
  return marks;
});

/**
 * Whether the element now stands for another row than when it was last shown. A row's later texts may
 * change (a quantity, a status) once an earlier one, which tells it from its neighbour, has stayed.
 * @param {Element} el
 */
function isRecycled(el) {
  const { link, row, marks } = identities.get(el) ?? {};
  if (link) return link !== linkOf(el) && !!rowOf(el);
  if (!row || !marks) return false;
  const now = holds(row, el) ? row : rowOf(el);
  if (!now) return false;
  const current = marksOf(now);
  const at = marks.findIndex((mark, index) => mark !== current[index]);
  if (at < 0) return false;
  const twin = twinOf(now);
  const beside = twin ? marksOf(twin) : [];
  /** @param {string} mark @param {number} index */
  const tells = (mark, index) => LETTER.test(mark) && mark !== beside[index];
  if (marks.slice(0, at).some(tells)) return false;
  // Text that was put in front, such as a badge or an error, leaves the row what it was.
  return !(current.length > marks.length && marks.every((mark) => current.includes(mark)));
}

/** @type {(el: Element) => number} Position among the siblings of the same tag, from 1. */
const positionOf = memo((el) => {
  let steps = 0;
  for (let other = el.previousElementSibling; other; other = other.previousElementSibling) {
    if (other.localName === el.localName && positioned(document).has(other))
      return positionOf(other) + countFrom(other, el);
    if (++steps > 100) {
      return (
        document.evaluate(`count(preceding-sibling::${stepOf(el)})`, el, null, XPathResult.NUMBER_TYPE).numberValue + 1
      );
    }
  }
  return countFrom(null, el);
});
const positioned = memo((/** @type {Document} */ _) => new Set());

/** @param {Element | null} start @param {Element} el */
function countFrom(start, el) {
  let count = 0;
  for (let other = /** @type {Element | null} */ (el); other && other !== start; other = other.previousElementSibling) {
    if (other.localName === el.localName) count++;
  }
  return count;
}

/** @param {Element} el */
const stepOf = (el) =>
  el instanceof HTMLElement && !el.localName.includes(":") ? el.localName : `*[name()="${el.localName}"]`;

/** @type {(el: Element) => string} A shadow root, which XPath cannot enter, is written as `//`. */
const xpathOf = memo((el) => {
  const parent = el.parentNode;
  const step = `${stepOf(el)}[${positionOf(el)}]`;
  positioned(document).add(el);
  if (parent instanceof ShadowRoot) return `${xpathOf(parent.host)}//${step}`;
  return `${parent instanceof Element ? xpathOf(parent) : ""}/${step}`;
});
