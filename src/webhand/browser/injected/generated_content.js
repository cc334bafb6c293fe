// Text that CSS adds or changes: `::before`, `::after` and `text-transform`.
// See https://w3c.github.io/accname/#comp_name_from_content_pseudo_element.

import { memo } from "./cache.js";
import { NONE, shadowOf } from "./dom.js";
import { rulesOf } from "./style_rules.js";

/**
 * The selectors of the rules that generate text. Null if they cannot be determined.
 * @param {CSSRuleList} rules @returns {string[] | null}
 */
function generatingSelectors(rules) {
  const selectors = [];
  for (const rule of rules) {
    if (rule instanceof CSSStyleRule && /^(?!none$|normal$|" ?"$)./.test(rule.style.content)) {
      if (rule.selectorText.includes("&") || rule.selectorText.includes(":scope")) return null;
      selectors.push(rule.selectorText.replace(/::(before|after)/g, ":is(*)"));
    }
    const inner =
      rule instanceof CSSImportRule ? rulesOf(rule.styleSheet) : /** @type {CSSGroupingRule} */ (rule).cssRules;
    if (inner === null) return null;
    const more = inner?.length ? generatingSelectors(inner) : NONE;
    if (!more) return null;
    selectors.push(...more);
  }
  return selectors;
}

/** A selector for every element in the document that may have generated text. */
function generatedTextSelector() {
  const lists = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => {
    const rules = rulesOf(sheet);
    return rules && generatingSelectors(rules);
  });
  return lists.includes(null) || lists.flat().length > 100 ? "*" : ["q", ...lists.flat()].join();
}

/**
 * Reading an element's pseudo-element styles is slow, and so is scanning the style sheets for a selector that would
 * rule most elements out. `left` counts down the elements to check directly before the scan becomes the cheaper way.
 */
const generatedTextFilter = memo((/** @type {Document} */ { styleSheets }) => ({
  selector: "*",
  left: Math.ceil([...styleSheets].reduce((sum, sheet) => sum + (rulesOf(sheet)?.length ?? 0) / 3, 30)),
}));

/** @param {Element} el */
export function mayHaveGeneratedText(el) {
  const known = generatedTextFilter(document);
  if (!--known.left) known.selector = generatedTextSelector();
  return known.selector === "*" || el.matches(known.selector) || el.getRootNode() !== document || shadowOf(el);
}

/** An element's text, with what its style puts before and after it. @param {Element} el @param {string} text */
export const withGeneratedText = (el, text) =>
  mayHaveGeneratedText(el) ? generated(el, "::before") + text + generated(el, "::after") : text;

/** A pseudo-element's text, unless it is hidden as a waiting tooltip is. @param {Element} el @param {string} pseudo */
export function drawnText(el, pseudo) {
  const text = generated(el, pseudo);
  const style = text && getComputedStyle(el, pseudo);
  if (!style || style.opacity === "0" || style.visibility !== "visible") return "";
  return style.height === "0px" || style.transform.startsWith("matrix(0, 0, 0, 0") ? "" : text;
}

/** @param {Element} el @param {string} pseudo */
function generated(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (content === "open-quote" || content === "close-quote") return content === "open-quote" ? "“" : "”";
  if (!content.includes('"') || style.display === "none" || style.visibility !== "visible") return "";
  const spoken =
    content
      .replace(/url\("(?:[^"\\]|\\.)*"\)/g, "")
      .split(/ \/ (?=")/)
      .at(-1) ?? "";
  const text = [...spoken.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map((match) => match[1]).join("");
  const plain = text.replace(
    /\\([0-9a-f]+) ?|\\(.)/g,
    (_, hex, char) => char ?? String.fromCodePoint(parseInt(hex, 16)),
  );
  return style.display === "inline" ? plain : ` ${plain} `;
}

/** @param {string} text @param {string} transform */
export function transformed(text, transform) {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize" ? text.replace(/(?<![\p{L}\p{N}'’])\p{Ll}/gu, (c) => c.toUpperCase()) : text;
}
