// Finding elements by CSS selector or XPath.

import { describe } from "./describe.js";
import { deepQuery, shadowOf } from "./dom.js";
import { visibleProxyOf } from "./heuristics/visible_proxy.js";
import { Problem } from "./problem.js";

/** @param {string} selector @returns {Element[]} */
function querySelectorOrXPath(selector) {
  try {
    if (!/^(xpath=|\(*\.{0,2}\/)/.test(selector)) {
      return deepQuery(document, selector.replace(/^css=/, ""));
    }
    const found = document.evaluate(
      selector.replace(/^xpath=/, ""),
      document,
      null,
      XPathResult.ORDERED_NODE_SNAPSHOT_TYPE,
    );
    const nodes = Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index));
    if (!nodes.length && /^\/html\[1\]/.test(selector)) return followXPath(selector);
    return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
  } catch (error) {
    if (error instanceof DOMException || error instanceof TypeError) throw new Problem("selector");
    throw error;
  }
}

export function selectableText() {
  const values = deepQuery(document, "*").flatMap((el) => [...el.attributes].map((attribute) => attribute.value));
  return [document.documentElement?.textContent, ...values].join("\n");
}

/** Follow one of our own XPaths, in which `//` enters a shadow root. @param {string} xpath */
function followXPath(xpath) {
  /** @type {ParentNode | undefined} */
  let at = document;
  for (const step of xpath.slice(1).split("/")) {
    const [, tag, position] = step.match(/^(?:\*\[name\(\)=")?([^"[]+)(?:"\])?\[(\d+)\]$/) ?? [];
    if (step) at = at && [...at.children].filter((el) => tag === "*" || el.localName === tag)[Number(position) - 1];
    else at = at instanceof Element ? shadowOf(at) : undefined;
  }
  return at instanceof Element ? [at] : [];
}

/**
 * @param {string} selector
 * @param {number | null} limit Given when looking for an action's target. Hidden matches are then dropped if any is
 * visible.
 */
export function query(selector, limit) {
  const all = querySelectorOrXPath(selector);
  const visible = limit && all.length > 1 ? all.filter((el) => visibleProxyOf(el)) : all;
  const found = visible.length ? visible : all;
  return { count: found.length, found: found.slice(0, limit ?? undefined).map(describe) };
}
