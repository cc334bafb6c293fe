// The page as it is drawn: the flat tree through shadow roots and slots, and what can be seen of it.

/** @type {WeakMap<Element, ShadowRoot>} Open and closed alike. */
const shadows = new WeakMap();
/** @type {WeakMap<Node, HTMLSlotElement>} `assignedSlot` is null under a closed root. */
const slots = new WeakMap();
/** @type {Record<string, WeakSet<Element>>} Elements by what they listen for. */
const listeners = { press: new WeakSet(), hover: new WeakSet(), drop: new WeakSet(), root: new WeakSet() };

/** @type {Map<unknown, unknown>[]} */
const memos = [];

/**
 * Remember a function's answers for the length of one call from Python, in which the page cannot change.
 * @template K, V @param {(key: K) => V} compute @returns {((key: K) => V) & {known: (key: K) => V | undefined}}
 */
function memo(compute) {
  const known = new Map();
  memos.push(known);
  /** @param {K} key */
  const recall = (key) => {
    let value = known.get(key);
    if (value === undefined) known.set(key, (value = compute(key)));
    return value;
  };
  return Object.assign(recall, { known: (/** @type {K} */ key) => known.get(key) });
}

function forget() {
  for (const known of memos) if (known.size) known.clear();
}

/** @type {never[]} */
const NONE = [];

/** @param {string} text */
const words = (text) => new Set(text.split(" "));

/** @param {string} text */
const collapse = (text) => text.replace(/\s\s+|[^\S ]/g, " ");

/** @param {string} text */
const squash = (text) => collapse(text).trim();

/**
 * The first index in [low, high) that passes a test which all later ones pass too, or one up to `slack` later.
 * @param {number} low @param {number} high @param {(index: number) => boolean} passes
 */
function bisect(low, high, passes, slack = 0) {
  while (low + slack < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

/**
 * A form's fields hide its properties of the same name, so the tree is walked by the prototypes' own getters.
 * @template T @template {keyof T} K @param {{prototype: T}} type @param {K} name @returns {(node: T) => T[K]}
 */
const getter = (type, name) =>
  Function.prototype.call.bind(/** @type {Function} */ (Object.getOwnPropertyDescriptor(type.prototype, name)?.get));

const typeOf = getter(Node, "nodeType");
const parentNodeOf = getter(Node, "parentNode");
/** @type {(node: Node) => Node | null} */
const firstOf = getter(Node, "firstChild");
/** @type {(node: Node) => Node | null} */
const nextOf = getter(Node, "nextSibling");
const tagOf = getter(Element, "localName");
const previousOf = getter(Element, "previousElementSibling");
const ownChildrenOf = getter(Element, "children");
const openShadowOf = getter(Element, "shadowRoot");

/** @param {ParentNode} parent */
const childElementsOf = (parent) => (parent instanceof Element ? ownChildrenOf(parent) : parent.children);

const RELIED_ON = [
  ...words(
    "getAttribute getAttributeNames hasAttribute checkVisibility getBoundingClientRect querySelector " +
      "querySelectorAll matches closest localName childNodes firstElementChild parentElement textContent",
  ),
];

/** Whether a field hides one of a form's methods, or more than its plainest properties. */
const isClobbered = memo((/** @type {Element} */ form) => RELIED_ON.some((name) => Object.hasOwn(form, name)));

/** @param {Node} a @param {Node} b */
const precedes = (a, b) => !!(Node.prototype.compareDocumentPosition.call(a, b) & Node.DOCUMENT_POSITION_FOLLOWING);

/** @param {Element} el */
const shadowOf = (el) => openShadowOf(el) ?? shadows.get(el);

/** @param {Element} el @returns {ArrayLike<Node> & Iterable<Node>} */
function childrenOf(el) {
  if (el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    for (const node of assigned) slots.set(node, el);
    if (assigned.length) return assigned;
  }
  return (shadowOf(el) ?? el).childNodes;
}

/** As `childrenOf`, in a plain array, which is much quicker to go through. @param {Element} el */
function nodesIn(el) {
  if (el instanceof HTMLSlotElement) return childrenOf(el);
  const nodes = [];
  for (let node = firstOf(shadowOf(el) ?? el); node && nodes.length < 5000; node = nextOf(node)) nodes.push(node);
  return nodes;
}

/** @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const shadow = shadowOf(parent);
  if (!shadow) return parent;
  for (const slot of shadow.querySelectorAll("slot")) if (slots.get(node) !== slot) childrenOf(slot);
  return slots.get(node) ?? parent;
}

/** The node, then its ancestors. @param {Node | null} node @returns {Generator<Element>} */
function* lineage(node) {
  for (; node; node = parentOf(node)) if (node instanceof Element) yield node;
}

/** @param {Element} outer @param {Node | null} node */
function holds(outer, node) {
  for (const el of lineage(node)) if (el === outer) return true;
  return false;
}

/** Matches of a selector, also inside shadow roots. @param {ParentNode} root @param {string} selector */
function deepQuery(root, selector) {
  const found = [...root.querySelectorAll(selector)];
  for (const host of root instanceof Element ? [root, ...root.querySelectorAll("*")] : root.querySelectorAll("*")) {
    const shadow = shadowOf(host);
    if (shadow) for (const el of deepQuery(shadow, selector)) found.push(el);
  }
  return found;
}

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el;) el = inner;
  return el;
}

function focused() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement);) el = inner;
  return el;
}

/** @param {Node} node @returns {DOMRect} */
function boxOf(node) {
  if (node instanceof Element) {
    const box = Element.prototype.getBoundingClientRect.call(node);
    if (box.width || box.height || getComputedStyle(node).display !== "contents") return box;
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : NONE;
    const ends = [...assigned.slice(0, 3), ...assigned.slice(3).slice(-3)].map(boxOf);
    if (ends.length) return ends.filter((one) => one.height).reduce(unite, null) ?? box;
  }
  return spanOf(node, 0, node, node instanceof Text ? node.length : node.childNodes.length);
}

const ruler = new Range();

/** @param {Node} start @param {number} from @param {Node} end @param {number} to */
function spanOf(start, from, end, to) {
  ruler.setStart(start, from);
  ruler.setEnd(end, to);
  const box = ruler.getBoundingClientRect();
  ruler.selectNodeContents(document); // a range left inside the page would slow its every change
  return box;
}

/** @param {DOMRect} box */
const onScreen = (box) => box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;

const SEEN = { opacityProperty: true, visibilityProperty: true };

/** Parked beyond the page's edge, or clipped to nothing: kept for screen readers. @param {Element} el */
function isTuckedAway(el, style = getComputedStyle(el), box = el.getBoundingClientRect()) {
  if (style.clip.startsWith("rect(") && /^rect\(([01]px,? ?){4}\)$/.test(style.clip)) return true;
  if (/^inset\(50%\)|^inset\([^)r]*100%|^circle\(0(px|%)/.test(style.clipPath)) return true;
  if (isShrunk(el, box)) return true;
  const fixed = style.position === "fixed";
  if (fixed && box.width && box.height && !onScreen(box) && !(/** @type {HTMLElement} */ (el).offsetParent))
    return true;
  if (style.direction === "rtl" && box.left > document.documentElement.scrollWidth) return true;
  if (box.left >= innerWidth && box.width && isPastTheEdge(el)) return true;
  if (box.right > 0 && box.bottom > 0) return false;
  let [x, y] = [box.right, box.bottom];
  for (const outer of lineage(el)) [x, y] = [x + outer.scrollLeft, y + outer.scrollTop];
  return ((x < 0 || (!x && box.width > 0)) && style.direction === "ltr") || y < 0 || (!y && box.height > 0);
}

/** Scaled to nothing, with all that it holds. @param {Element} el @param {DOMRect} box */
const isShrunk = (el, box) =>
  !(box.width && box.height) && el instanceof HTMLElement && el.offsetWidth > 1 && el.offsetHeight > 1;

/** Whether neither the page nor a pane scrolls sideways to something on the right. @param {Element} el */
function isPastTheEdge(el) {
  const overflows = [...lineage(parentOf(el))].map((outer) => getComputedStyle(outer).overflowX);
  return (
    overflows.slice(-2).some((one) => /hidden|clip/.test(one)) && !overflows.some((one) => /auto|scroll/.test(one))
  );
}

/** Whether a person could see the element, by scrolling if need be. @param {Element} el @returns {boolean} */
function isVisible(el) {
  if (!el.checkVisibility(SEEN)) {
    const parent = parentOf(el);
    return getComputedStyle(el).display === "contents" && !!parent && isVisible(parent);
  }
  const box = el.getBoundingClientRect();
  if (box.width <= 1 || box.height <= 1) {
    const spills = getComputedStyle(el).overflow === "visible";
    return spills && holdsVisible(el);
  }
  return !isTuckedAway(el);
}

/** A child with no box of its own would only ask its parent again, so it is looked through. @param {Element} el @returns {boolean} */
const holdsVisible = (el) =>
  [...childrenOf(el)].some(
    (child) =>
      child instanceof Element &&
      (getComputedStyle(child).display === "contents" ? holdsVisible(child) : isVisible(child)),
  );

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

const FIELDS = words("input textarea select");

/** @param {unknown} el @returns {el is Field} */
const isField = (el) =>
  el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement;

// `labels` searches the whole document for each field, which makes a long form quadratic.
const labelsByTarget = memo((/** @type {Node} */ root) =>
  Map.groupBy(/** @type {ParentNode} */ (root).querySelectorAll("label[for]"), (label) => label.getAttribute("for")),
);

/** @param {Element} el @returns {Element[]} */
function labelsOf(el) {
  const id = el.getAttribute("id");
  const named = (id && labelsByTarget(el.getRootNode()).get(id)) || [];
  const around = el.closest("label");
  const all = around && !around.hasAttribute("for") ? [around, ...named] : named;
  return all.filter((label) => /** @type {HTMLLabelElement} */ (label).control === el);
}

/** The small, wordless box that follows a hidden input with no label. @param {Field} el */
function tickBoxOf(el) {
  const next = el.nextElementSibling;
  if (!next || el.type === "file" || el.ariaHidden === "true" || !/^(span|div|i)$/.test(tagOf(next))) return null;
  const { width, height } = boxOf(next);
  const bare = !next.role && !next.textContent?.trim() && !next.querySelector(CONTROL_SELECTOR);
  return bare && width < 80 && height < 50 && !el.parentElement?.role && isVisible(next) ? next : null;
}

/**
 * What a person sees and presses to work this element: itself, or for a hidden input the label or box that
 * is drawn in its place. Null if there is nothing to see.
 */
const faceOf = memo((/** @type {Element} */ el) => {
  const codeEditor = codeEditorOf(el);
  if (codeEditor) return isVisible(codeEditor) ? codeEditor : null;
  if (el instanceof HTMLTextAreaElement && el.matches(".monaco-editor .ime-text-area")) return null; // it takes no keys
  const picked = el instanceof HTMLInputElement && /^(checkbox|radio|file)$/.test(el.type);
  const holder = picked || el instanceof HTMLTextAreaElement ? el.parentElement : null;
  const clipped = !!holder && holder.offsetHeight <= 1 && getComputedStyle(holder).overflow !== "visible";
  if (!clipped && isVisible(el)) return el;
  const parent = parentOf(el);
  if (!isField(el) || !parent || el.type === "hidden") return null;
  const drawn = el.checkVisibility({ visibilityProperty: true }) && parent.checkVisibility(SEEN);
  const box = el.getBoundingClientRect();
  const glass = drawn && box.width > 1 && box.height > 1 && !isTuckedAway(el);
  if (picked) return (glass && !clipped ? el : null) ?? labelsOf(el).find(isVisible) ?? tickBoxOf(el);
  // A drawn list that cannot be searched keeps its input out of sight.
  if (el.role === "combobox" && !drawn && el.checkVisibility({ visibilityProperty: true }))
    return labelsOf(el).find(isVisible) ?? null;
  if (!drawn || el.tabIndex < 0 || el.ariaHidden === "true") return null;
  // A drawn slider, list or editor keeps its real input, shrunk to nothing, inside itself.
  const kept = el.type === "range" || el.role === "combobox" || el.role === "textbox";
  if (kept && !glass && !clipped && parent !== document.body && isVisible(parent)) return parent;
  // Any other editor may also type into a speck of a text area, and draws the text itself.
  if (el instanceof HTMLTextAreaElement && boxOf(parent).height <= 1) {
    const editor = parentOf(parent);
    return editor && editor !== document.body && isVisible(editor) ? editor : null;
  }
  const behind = parent.childElementCount > 1 && boxOf(parent).height < box.height + 60;
  return glass && (behind || el.role || el instanceof HTMLSelectElement) ? el : null;
});
