// XPaths. A shadow root, which XPath cannot enter, is written as `//`.

import { memo } from "./cache.js";
import { childElementsOf, parentNodeOf, previousOf, tagOf } from "./dom.js";
import { boxOf } from "./geometry.js";
import { firstBelow } from "./snapshot/child_search.js";

const MAX_COUNTED_SIBLINGS = 1000; // later children are written `*[n]`, which needs no count by tag

/** @param {Element} el */
function indexOfFar(el) {
  const children = childElementsOf(/** @type {ParentNode} */ (parentNodeOf(el)));
  const guess = firstBelow(children, boxOf(el).top + 1);
  for (let at = Math.max(0, guess - 20); at < guess + 80; at++) if (children[at] === el) return at;
  return Array.prototype.indexOf.call(children, el);
}

/**
 * An element's position among the siblings of its tag, and among all, from 1.
 * @type {ReturnType<typeof memo<Element, {same: number, all: number}>>}
 */
const positionOf = memo((el) => {
  const tag = tagOf(el);
  let [same, all] = [1, 1];
  for (let other = previousOf(el); other; other = previousOf(other)) {
    if (tagOf(other) === tag) {
      const known = positionOf.known(other);
      if (known) return { same: same + known.same, all: all + known.all };
      same++;
    }
    if (++all > MAX_COUNTED_SIBLINGS) return { same: 0, all: indexOfFar(el) + 1 };
  }
  return { same, all };
});

/** @param {Element} el @param {Node | null} parent */
function stepTo(el, parent) {
  const tag = tagOf(el);
  const { same, all } = positionOf(el);
  const name = el instanceof HTMLElement && !tag.includes(":") ? tag : `*[name()="${tag}"]`;
  return (parent instanceof ShadowRoot ? "//" : "/") + (all > MAX_COUNTED_SIBLINGS ? `*[${all}]` : `${name}[${same}]`);
}

/** @param {Node | null} parent */
const hostOr = (parent) => (parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null);

/** @param {Element} el @returns {string} */
export function xpathOf(el) {
  const parent = parentNodeOf(el);
  const outer = hostOr(parent);
  return (outer ? xpathOf(outer) : "") + stepTo(el, parent);
}

// A view's paths share most of their steps, so they are sent as a tree. Entry 0 is the document.
const pathTree = memo((/** @type {null} */ _) => ({
  parents: /** @type {number[]} */ ([]),
  steps: /** @type {string[]} */ ([]),
}));

/** @type {(el: Element) => number} */
export const pathIndexOf = memo((el) => {
  const parent = parentNodeOf(el);
  const outer = hostOr(parent);
  const above = outer ? pathIndexOf(outer) : 0;
  const { parents, steps } = pathTree(null);
  steps.push(stepTo(el, parent));
  return parents.push(above);
});

export const pathTable = () => [pathTree(null).parents, pathTree(null).steps.join(" ")];
