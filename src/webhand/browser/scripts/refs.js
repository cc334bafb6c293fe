// Numbers for nodes. A number lasts as long as its element stands for the same thing.

class Identity {
  /** @param {number} id @param {Node} node */
  constructor(id, node) {
    this.id = id;
    this.node = node;
    /** @type {string | undefined} Its address when last shown, if that says what it stands for. */
    this.link = undefined;
    /** @type {Element | null} Its row, and what that said. */
    this.row = null;
    /** @type {string[]} */
    this.marks = NONE;
    this.key = "";
    /** @type {Card | null} */
    this.card = null;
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

/** @type {WeakMap<Element, string[]>} What each row said when it was last shown. */
const shownMarks = new WeakMap();

/** The number of an element that is being shown, which is a new one if a list has recycled it. @param {Element} el */
function refOf(el) {
  let identity = identityOf(el);
  const link = linkOf(el);
  // A link that opens a list's item is that item, which spares an index the reading of all its rows.
  const leads = link && !el.previousSibling && el.parentElement?.localName === "li";
  if (leads && link === identity.link) return identity.id;
  if (isRecycled(el)) {
    numbered.delete(identity.id);
    identities.delete(el);
    identity = identityOf(el);
  }
  identity.link = link;
  identity.row = leads ? null : rowOf(el);
  // A drawn list writes its choice beside its input, so only the next one can tell that it was reused.
  if (identity.row && el.role === "combobox" && !isListed(identity.row)) identity.row = null;
  if (identity.row) {
    identity.marks = marksOf(identity.row);
    identity.key = keyOf(identity.row);
    shownMarks.set(identity.row, identity.marks);
  }
  // What was taken for its row may be only a part of one.
  const sure = link || (identity.row && isListed(identity.row));
  identity.card = sure ? null : cardAround(parentOf(identity.row ?? el));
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

/** An address that leads somewhere; one such as `#remove` only starts a script. @param {Element} el */
function linkOf(el) {
  const href = tagOf(el) === "a" && el.getAttribute("href");
  if (!href || href.startsWith("javascript:")) return undefined;
  return href[0] !== "#" || document.getElementById(href.slice(1)) ? href : undefined;
}

const LETTER = /\p{L}/u;
const COUNTER = /\s*\(\d{1,3}\)$|\s+[x×]\s?\d{1,3}$|^\d{1,3}\s?[x×]\s+/; // "Inbox (3)", "Mug × 2"
const AGE = /\bago$|^just now$/i;
const AMOUNT = /\bago$|^\d{1,2}$|\p{Sc}|%|^\d+[.,]\d\d$/u;

/** @param {Element} el @param {Element | null} other */
const isAlike = (el, other) =>
  other?.localName === el.localName &&
  other.firstElementChild?.localName === el.firstElementChild?.localName &&
  (other.classList[0] === el.classList[0] || other.childElementCount === el.childElementCount);

/** @param {Element} el */
const twinOf = (el) => [el.nextElementSibling, el.previousElementSibling].find((other) => isAlike(el, other));

/** @param {Element} el */
const isListed = (el, tag = el.localName) =>
  tag === "tr" || tag === "li" || /^(row|listitem|option)$/.test(el.getAttribute("role") ?? "");

/** @param {Element} el */
const isOpaque = (el) => el instanceof HTMLFormElement && isClobbered(el);

/** The item of a list or table that an element belongs to. */
const rowOf = memo(
  /** @returns {Element | null} */ (/** @type {Element} */ el) => {
    if (el === document.body) return null;
    const tag = tagOf(el);
    if (tag === "form") {
      const item = parentOf(el)?.closest("tr,li,[role=row],[role=listitem]");
      return item ? rowOf(item) : null;
    }
    const role = el.getAttribute("role") ?? "";
    const listed = tag === "tr" || tag === "li" || (!!role && isListed(el));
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
    const given = el instanceof HTMLSlotElement ? el.assignedNodes() : NONE;
    /** @type {Node | null} */
    let node = given[0] ?? firstOf(shadowOf(el) ?? el);
    for (let at = 1; node && marks.length < 8 && left-- > 0; node = given.length ? given[at++] : nextOf(node)) {
      if (node instanceof Text) {
        const text = node.substringData(0, 200).trim();
        if (text) marks.push(text.replace(COUNTER, "") || text);
      } else if (node instanceof Element && !/^(button|select|textarea|style|script)$/.test(tagOf(node))) {
        if (node instanceof HTMLFormElement) gather(node);
        else if (!node.hasAttribute("contenteditable") && !/^(button|combobox)$/.test(node.getAttribute("role") ?? ""))
          gather(node);
      }
    }
  };
  gather(row);
  return marks;
});

/**
 * @typedef {{el: Element, said: string, twin: Element, twinSaid: string}} Card A box that may be an
 *   item of a list, and the first text in which it differs from the next one.
 */

/** Its texts, or else what its buttons, pictures and fixed fields say. */
const wordsOf = memo((/** @type {Element} */ el) => {
  if (marksOf(el).length) return marksOf(el);
  const parts = Array.prototype.slice.call(el.querySelectorAll("button,[role=button],img,input[readonly]"), 0, 8);
  return parts.map((part) => String(part.ariaLabel || part.alt || part.textContent || part.value || ""));
});

const cardAround = memo(
  /** @returns {Card | null} */ (/** @type {Element | null} */ el) => {
    if (!el || el === document.body || isOpaque(el)) return null;
    const twin = /^t[dh]$/.test(tagOf(el)) ? null : twinOf(el);
    const alike = twin?.classList[0] === el.classList[0] && twin?.childElementCount === el.childElementCount;
    if (twin && alike && !isOpaque(twin) && boxOf(el).height < 600) {
      const [own, other] = [wordsOf(el), wordsOf(twin)];
      const at = own.findIndex((word, index) => word !== other[index] && LETTER.test(word));
      if (at >= 0) return { el, said: own[at], twin, twinSaid: other[at] };
    }
    return cardAround(parentOf(el));
  },
);

/** One box may change for many reasons. When the next does too, a list has moved through them. @param {Card} card */
const hasMoved = ({ el, said, twin, twinSaid }) =>
  !wordsOf(el).includes(said) && (!twin.isConnected || (!!twinSaid && !wordsOf(twin).includes(twinSaid)));

/** What the page itself calls a row. @param {Element} row */
const keyOf = (row) => row.getAttribute("data-id") ?? row.getAttribute("data-key") ?? "";

/** Up to ten rows on either side. @param {Element} row */
function neighboursOf(row) {
  return /** @type {const} */ (["previousElementSibling", "nextElementSibling"]).flatMap((step) => {
    const found = [];
    for (let other = row[step], left = 10; other instanceof Element && left--; other = other[step])
      if (isAlike(row, other)) found.push(other);
    return found;
  });
}

/**
 * The indexes of the texts that say which row this is: the first worded one that no neighbours share, and any
 * number before it that is no mere amount. A status is shared, or comes later.
 * @param {string[]} marks @param {string[][]} others
 */
function tellingMarks(marks, others) {
  const all = [...marks.keys()];
  const unique = all.filter((at) => new Set([marks, ...others].map((one, row) => one[at] ?? row)).size > others.length);
  const own = all.filter((at) => others.every((other) => other[at] !== marks[at]));
  const worded = unique.find((at) => LETTER.test(marks[at]) && !AGE.test(marks[at]));
  if (worded !== undefined) return unique.filter((at) => at === worded || (at < worded && !AMOUNT.test(marks[at])));
  if (unique.length && !AMOUNT.test(marks[unique[0]])) return unique.slice(0, 1);
  return all.filter((at) => at === unique[0] || (LETTER.test(marks[at]) && (!unique.length || own.includes(at))));
}

/**
 * Whether only numbers have changed, in texts that no neighbour has the like of: a clock or a counter.
 * @param {string[]} marks @param {string[]} current @param {Element[]} others
 */
function onlyCounts(marks, current, others) {
  const shape = (text = "") => text.replace(/\d+/g, "0");
  /** @param {string} mark @param {number} at */
  const counts = (mark, at) =>
    shape(mark) === shape(current[at]) && !others.some((other) => shape(marksOf(other)[at]) === shape(mark));
  /** @param {Element} other */
  const rests = (other) => `${shownMarks.get(other) ?? marksOf(other)}` === `${marksOf(other)}`;
  return (
    others.length > 0 && others.every(rests) && marks.every((mark, at) => mark === current[at] || counts(mark, at))
  );
}

/**
 * Whether the element now stands for another row than when it was last shown. In doubt it does: a stale ref
 * costs a step, and a wrong one presses another row's button.
 * @param {Element} el
 */
function isRecycled(el) {
  const { link, row, marks = NONE, key, card } = identities.get(el) ?? {};
  if (card && hasMoved(card) && holds(card.el, el)) return true;
  if (link && link !== linkOf(el)) return !!rowOf(el);
  if (!row) return false;
  const now = row === rowOf(el) || holds(row, el) ? row : rowOf(el);
  if (!now) return false;
  if (key && key !== keyOf(now)) return true;
  const current = marksOf(now);
  /** @param {string[]} other */
  const isOld = (other) => marks.every((mark, at) => mark === other[at]);
  if (isOld(current)) return false;
  const others = neighboursOf(now);
  /** @param {Element} other */
  const sharesLink = (other) => [...other.querySelectorAll("a")].some((one) => linkOf(one) === link);
  if (link && !others.some(sharesLink)) return false;
  if (others.some((other) => isOld(marksOf(other)) && !isOld(shownMarks.get(other) ?? marks))) return true;
  if (!isListed(now) && onlyCounts(marks, current, others)) return false;
  const telling = tellingMarks(marks, others.map(marksOf));
  // Text that was put in front, such as a badge or an error, leaves the row what it was.
  /** @param {number} at */
  const stayed = (at) => current[at] === marks[at] || (current.length !== marks.length && current.includes(marks[at]));
  return !telling.length || !telling.every(stayed);
}
