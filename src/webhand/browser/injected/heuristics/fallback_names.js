// Guesses a name for a control that has no accessible name: an icon button, a colour swatch, or a field whose label is
// not linked to it.
//
// Tests: test_a_control_with_no_name_gets_a_hint in tests/browser/snapshot/test_names.py, and the named cases in
// test_bare_controls.py beside it.

import { isEditor, roleOf } from "../aria.js";
import { childrenOf, CONTROL_SELECTOR, isField, selfAndAncestors, tagOf } from "../dom.js";
import { hasRowHeight, isVisible } from "../geometry.js";
import { normalizeWhitespace } from "../text.js";
import { cellNameOf } from "./cell_names.js";
import { visibleProxyOf } from "./visible_proxy.js";

/** Form libraries wrap an input in several layers, so look this many ancestors up for its label. */
const MAX_LABEL_DEPTH = 10;
/** How many of a control's descendants are searched for an icon or a tooltip. */
const MAX_PARTS = 6;
const MAX_CLASSES = 3;
/** Characters. A longer attribute or file name is data, not a name. */
const MAX_HINT_LENGTH = 200;
/** Text beside a field is looked for among this many siblings, on this many levels. */
const BESIDE_SIBLINGS = 4;
const BESIDE_LEVELS = 3;
/** Characters. Longer text beside a field is a paragraph, not a label. */
const MAX_LABEL_LENGTH = 80;

/** An icon font's class, such as Font Awesome's `fa-trash`. The group is the icon's name. */
const ICON =
  /(?:(?:^|\s)(?:ri|[pt]i|bxs?|ph|la|feather|\w+icons?)|(?:^|[\s-])(?:fa|bi|mdi|icon|lucide))-([a-z][\w-]*)/g;

/** Classes of the same form that set a style or size, such as `fa-solid`. Test: "icon among other classes". */
const ICON_MODIFIER =
  /^(solid|regular|light|bold|only|fw|lg|sm|xs|xl|spin|pulse|button|btn|wrapper|inner|container|size)\b/;

/** @param {Element} el */
const iconOf = (el) =>
  [...(el.getAttribute("class") ?? "").matchAll(ICON)].findLast((match) => !ICON_MODIFIER.test(match[1]))?.[1];

/** What a program made up: a UUID, a hash, or a framework's counter such as `:r5:` or `ember123`. */
const GENERATED =
  /(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8}|[\da-f]{8}-[\da-f]{4}-|^_r_|[:«]|^(ember|ext-gen|ext-comp|mui|el-id|ui-id|yui|gwt-uid)[-_\d]+$/i;

/** An attribute's value, unless it is generated and so tells a reader nothing. @param {string | null | undefined} text */
export const unlessGenerated = (text) => (text && !GENERATED.test(text) ? text : undefined);

/** Classes that say how a control is drawn, or which library drew it, and not what it does. */
const STYLE_CLASS =
  /^(btn|button|icon|ui|flex|block|inline|relative|absolute|rounded|pointer|clickable|small|mini|tiny|large)$|^(ng|svelte|text|bg|items|justify|cursor)-|^Mui|^btn-(sm|xs|lg|default|primary|secondary|light|link|icon)$/;

/**
 * The first class names, unless they are generated (`css-1x2y`) or are utility classes (Tailwind's `p-2`).
 * @param {string} classes
 */
function meaningfulClasses(classes) {
  const all = [...new Set(classes.split(/\s+/))];
  const meaningful = all.filter((one) => !/[:[/]|^(css|sc|jsx)-|^[a-z]{1,2}-[\d.]+$|-\d00$/.test(one));
  if (all.length - meaningful.length > 1) return "";
  const telling = meaningful.filter((one) => unlessGenerated(one) && !STYLE_CLASS.test(one));
  return telling.slice(0, MAX_CLASSES).join(" ");
}

/** A `label` that shares a wrapper with this field alone, but has no `for`. @param {Element} el */
function looseLabelOf(el) {
  for (const outer of [...selfAndAncestors(el)].slice(1, MAX_LABEL_DEPTH + 1)) {
    if (
      !hasRowHeight(outer) ||
      outer.querySelectorAll("input:not([type=hidden]),select,textarea").length > Number(isField(el))
    )
      break;
    const labels = outer.querySelectorAll("label");
    if (labels.length) return labels.length === 1 && !labels[0].control && isVisible(labels[0]) ? labels[0] : null;
  }
  return null;
}

/** Add the element and its first few descendants to `parts`. @param {Element} el @param {Element[]} parts */
function partsOf(el, parts) {
  if (!/^(slot|style)$/.test(tagOf(el))) parts.push(el);
  for (const child of childrenOf(el, 100)) {
    if (parts.length > MAX_PARTS) break;
    if (child instanceof Element) partsOf(child, parts);
  }
  return parts;
}

/**
 * Tries in turn: a tooltip, a cell's row and column, a nearby label, the text content, an icon or image name, and
 * attributes such as `id`.
 * @param {Element} el
 */
export function fallbackNameOf(el) {
  const proxy = visibleProxyOf(el) ?? el;
  const parts = partsOf(el, []);
  /** @param {string} attribute */
  const first = (attribute) => parts.map((part) => part.getAttribute(attribute)).find(Boolean);
  const tooltip = first("title") ?? first("data-tooltip") ?? first("data-placeholder") ?? first("aria-label");
  if (tooltip) return normalizeWhitespace(tooltip);
  if (isField(el) || /box$|^(radio|switch|slider)$/.test(roleOf(el))) {
    const inCell = cellNameOf(proxy);
    if (inCell) return inCell;
    const checkable = /^(checkbox|radio|switch)$/.test(roleOf(el));
    const label = () => normalizeWhitespace(looseLabelOf(el)?.innerText ?? "");
    const beside = checkable ? textBeside(proxy, true) || label() : label() || textBeside(proxy, false);
    if (beside) return beside;
    if (!isField(el) && /^(list|combo)box$/.test(roleOf(el))) return ""; // its text is its options or its value
  }
  const text = isField(el) || isEditor(el) ? "" : normalizeWhitespace(el.textContent ?? ""); // cut after masking
  if (/[^\s\p{Co}]/u.test(text) && el.localName !== "canvas") return text;
  if (el instanceof SVGGeometryElement) {
    const colourWord = el.getAttribute("fill")?.match(/^(?!none|currentcolor|transparent)[a-z]+$/i)?.[0];
    return normalizeWhitespace(`${unlessGenerated(el.id) ?? ""} ${colourWord ?? ""} ${el.localName}`);
  }
  const icon = parts.map(iconOf).find(Boolean);
  const style = getComputedStyle(el);
  const sprite = style.backgroundPosition.includes("px"); // a sprite sheet's file name does not identify the icon
  const picture =
    first("src") ??
    el.querySelector("use")?.href.baseVal ??
    (style.content + (sprite ? "" : style.backgroundImage)).match(/url\("(.*?)"/)?.[1];
  const file = picture?.startsWith("data:") ? "" : picture?.split("?")[0].match(/([\w-]+)(\.\w+)?$/)?.[1];
  const link = el.getAttribute("href")?.replace(/^(#|javascript:.*)$/, "");
  const pictured = (first("data-icon") ?? first("icon"))?.replace(/^[\w-]+:/, "") ?? icon ?? unlessGenerated(file);
  const hint =
    pictured ??
    [first("data-testid"), first("name"), first("data-action"), el.getAttribute("id")].find(unlessGenerated) ??
    (link || (isField(el) ? "" : meaningfulClasses(first("class") ?? "")));
  // Colour swatches differ only in their inline background. Test: "swatch".
  const colour = el instanceof HTMLElement && !isField(el) && !pictured ? el.style.backgroundColor : "";
  const own = normalizeWhitespace(
    `${/^(initial|inherit|unset|transparent)$/.test(colour) ? "" : colour} ${hint.length > MAX_HINT_LENGTH ? "" : hint}`,
  );
  return own || (isField(el) ? textBeside(proxy, true) : "");
}

/**
 * The text just before an element. With `after`, as for a checkbox, the text after it is tried first.
 * @param {Element} el @param {boolean} after
 */
export function textBeside(el, after) {
  let levels = BESIDE_LEVELS;
  for (const outer of selfAndAncestors(el)) {
    for (const step of /** @type {const} */ (["nextSibling", "previousSibling"]).slice(after ? 0 : 1)) {
      for (let node = outer[step], left = BESIDE_SIBLINGS; node && left--; node = node[step]) {
        if (node instanceof Element && (node.matches(CONTROL_SELECTOR) || node.querySelector("input,select,textarea")))
          break;
        const shown = node instanceof HTMLElement && isVisible(node) ? node.innerText : "";
        const text = normalizeWhitespace(node instanceof Text ? node.data : shown);
        // Test: "a sentence or a table is not a label".
        if (text)
          return text.length > MAX_LABEL_LENGTH || /\S\s*\t|^.{30,}[.!]$/.test(shown.trim() || text) ? "" : text;
      }
    }
    if (!--levels || (outer.parentElement?.querySelectorAll("input,select,textarea").length ?? 2) > 1) break;
  }
  return "";
}
