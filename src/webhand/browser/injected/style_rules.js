// Finds the few style rules that a view needs to know of. Each style sheet is read once, until its length changes.

import { memo } from "./cache.js";

/**
 * @typedef {object} Selectors Selectors of elements, by what their rules do.
 * @property {string[]} data They get an attribute's value or a sign as `::before` or `::after`.
 * @property {string[]} display With `visibility` and `opacity`: hovering shows them by changing this property.
 * @property {string[]} visibility
 * @property {string[]} opacity
 * @property {string[]} bySibling Those of the last three for which the pointer must be on an earlier sibling.
 */

/** @type {WeakMap<CSSStyleSheet, {length: number, selectors: Selectors}>} */
const scannedSheets = new WeakMap();

/** For each property that can hide an element, the values with which it does. */
export const HIDING_VALUES = { display: /^none$/, visibility: /^(hidden|collapse)$/, opacity: /^0%?$/ };
export const HIDING_PROPERTIES = /** @type {(keyof typeof HIDING_VALUES)[]} */ (Object.keys(HIDING_VALUES));

/** Null for another site's sheet, which cannot be read. @param {CSSStyleSheet | null} sheet */
export function rulesOf(sheet) {
  try {
    return sheet?.cssRules ?? null;
  } catch (error) {
    if (error instanceof DOMException) return null;
    throw error;
  }
}

/** Split a selector list at its outermost commas. @param {string} list */
function splitSelectors(list) {
  const parts = [""];
  let depth = 0;
  for (const [token] of list.matchAll(/\\.|"(?:[^"\\]|\\.)*"|[^]/g)) {
    depth += Number(token === "(") - Number(token === ")");
    if (token === "," && !depth) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts;
}

/** @param {string} list @param {CSSStyleDeclaration} style @param {Selectors} found */
function noteHoverRule(list, style, found) {
  for (const property of HIDING_PROPERTIES.filter((name) => style[name])) {
    const hides = HIDING_VALUES[property].test(style[property]);
    for (const selector of splitSelectors(list)) {
      if (selector.includes("::") || hides !== selector.includes(":not(:hover")) continue;
      // An element that is not drawn cannot be hovered itself, but a transparent one can.
      if (property !== "opacity" && /^[^\s]*:hover$/.test(selector.trim())) continue;
      const always = selector.replace(hides ? /:not\(:hover[^()]*\)/g : /(?<!\\):hover\b/g, ":is(*)");
      if (always === selector) continue;
      found[property].push(always);
      if (/:hover\S*\s[+~]/.test(selector)) found.bySibling.push(always);
    }
  }
}

/** @param {CSSRuleList | null} rules @param {string} outer The selector that they are nested in. @param {Selectors} found */
function scanRules(rules, outer, found) {
  for (const rule of rules ?? []) {
    if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) continue;
    const own = rule instanceof CSSStyleRule ? rule.selectorText : "";
    const selector = own && outer ? own.replace(/(?<!\\)&/g, () => `:is(${outer})`) : own || outer;
    // Reading `style` is the slow part, so the selector is tested first.
    const { style } = /** @type {CSSStyleRule} */ (selector.includes(":") ? rule : {});
    if (style && selector.includes(":hover")) noteHoverRule(selector, style, found);
    else if (style && /::(before|after)/.test(selector) && /attr\(|^"[-+−] ?"$/.test(style.content))
      found.data.push(selector.replace(/::(before|after)/g, ":is(*)"));
    const inner =
      rule instanceof CSSImportRule ? rulesOf(rule.styleSheet) : /** @type {CSSGroupingRule} */ (rule).cssRules;
    if (inner?.length) scanRules(inner, selector, found);
  }
}

/** @returns {Selectors} */
const noSelectors = () => ({ data: [], display: [], visibility: [], opacity: [], bySibling: [] });

/** @param {CSSStyleSheet} sheet */
function selectorsOfSheet(sheet) {
  const rules = rulesOf(sheet);
  let known = scannedSheets.get(sheet);
  if (!known || known.length !== (rules?.length ?? 0)) {
    scannedSheets.set(sheet, (known = { length: rules?.length ?? 0, selectors: noSelectors() }));
    scanRules(rules, "", known.selectors);
  }
  return known.selectors;
}

/** The `Selectors` of a document or shadow root, each as one selector, or "" if it has no such rule. */
export const styleSelectorsOf = memo((/** @type {Node} */ node) => {
  const root = /** @type {Document} */ (node);
  const all = [...root.styleSheets, ...root.adoptedStyleSheets].map(selectorsOfSheet);
  /** `:is` ignores a selector that is not valid. @param {keyof Selectors} kind */
  const joined = (kind) =>
    all
      .flatMap((one) => one[kind])
      .join()
      .replace(/^.+$/s, ":is($&)");
  const [display, visibility, opacity] = HIDING_PROPERTIES.map(joined);
  return { data: joined("data"), display, visibility, opacity, bySibling: joined("bySibling") };
});
