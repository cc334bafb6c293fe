// Guesses a name for a control that has no accessible name.

import { isEditor, roleOf } from "../aria.js";
import { childrenOf, CONTROL_SELECTOR, isField, selfAndAncestors, tagOf } from "../dom.js";
import { hasRowHeight, isVisible } from "../geometry.js";
import { normalizeWhitespace } from "../text.js";
import { visibleProxyOf } from "./visible_proxy.js";

const ICON =
  /(?:(?:^|\s)(?:ri|[pt]i|bxs?|ph|la|feather|\w+icons?)|(?:^|[\s-])(?:fa|bi|mdi|icon|lucide))-([a-z][\w-]*)/g;

const ICON_MODIFIER =
  /^(solid|regular|light|bold|only|fw|lg|sm|xs|xl|spin|pulse|button|btn|wrapper|inner|container|size)\b/;

/** @param {Element} el */
const iconOf = (el) =>
  [...(el.getAttribute("class") ?? "").matchAll(ICON)].findLast((match) => !ICON_MODIFIER.test(match[1]))?.[1];

/** Class names, unless they are generated or only say how it looks. @param {string} classes */
function meaningfulClasses(classes) {
  const all = [...new Set(classes.split(/\s+/))];
  const meaningful = all.filter((one) => !/[:[/]|^(css|sc|jsx)-|^[a-z]{1,2}-[\d.]+$|-\d00$/.test(one));
  return all.length - meaningful.length > 1 ? "" : meaningful.slice(0, 3).join(" ");
}

/** A label that stands with a field but is not tied to it. @param {Element} el */
function looseLabelOf(el) {
  for (const outer of [...selfAndAncestors(el)].slice(1, 11)) {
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

/** The element and the first few that are drawn within it. @param {Element} el @param {Element[]} parts */
function partsOf(el, parts) {
  if (!/^(slot|style)$/.test(tagOf(el))) parts.push(el);
  for (const child of childrenOf(el, 100)) {
    if (parts.length > 6) break;
    if (child instanceof Element) partsOf(child, parts);
  }
  return parts;
}

/** The best that can be said of a control that has no name. @param {Element} el */
export function fallbackNameOf(el) {
  const proxy = visibleProxyOf(el) ?? el;
  const parts = partsOf(el, []);
  /** @param {string} attribute */
  const first = (attribute) => parts.map((part) => part.getAttribute(attribute)).find(Boolean);
  const told = first("title") ?? first("data-tooltip") ?? first("data-placeholder") ?? first("aria-label");
  if (told) return normalizeWhitespace(told);
  if (isField(el) || /box$|^(radio|switch|slider)$/.test(roleOf(el))) {
    const ticks = /^(checkbox|radio|switch)$/.test(roleOf(el));
    const label = () => normalizeWhitespace(looseLabelOf(el)?.innerText ?? "");
    const beside = ticks ? textBeside(proxy, true) || label() : label() || textBeside(proxy, false);
    if (beside) return beside;
    if (!isField(el) && /^(list|combo)box$/.test(roleOf(el))) return ""; // its text is its options or its value
  }
  const text = isField(el) || isEditor(el) ? "" : normalizeWhitespace(el.textContent ?? ""); // cut once it is masked
  if (/[^\s\p{Co}]/u.test(text) && el.localName !== "canvas") return text;
  if (el instanceof SVGGeometryElement)
    return normalizeWhitespace(`${el.id} ${el.getAttribute("fill") ?? ""} ${el.localName}`);
  const icon = parts.map(iconOf).find(Boolean);
  const style = getComputedStyle(el);
  const sprite = style.backgroundPosition.includes("px"); // one file holds many icons, so its name tells nothing
  const picture =
    first("src") ??
    el.querySelector("use")?.href.baseVal ??
    (style.content + (sprite ? "" : style.backgroundImage)).match(/url\("(.*?)"/)?.[1];
  const file = picture?.startsWith("data:") ? "" : picture?.split("?")[0].match(/([\w-]+)(\.\w+)?$/)?.[1];
  const link = el.getAttribute("href")?.replace(/^(#|javascript:.*)$/, "");
  const hint =
    first("data-icon") ??
    first("icon") ??
    icon ??
    (file || null) ??
    first("data-testid") ??
    first("name") ??
    first("data-action") ??
    (el.getAttribute("id")?.replace(/^(_r_|.*[:«]).*/, "") || link || meaningfulClasses(first("class") ?? ""));
  // A swatch is told from its neighbours by a colour of its own.
  const colour = el instanceof HTMLElement && !isField(el) ? el.style.backgroundColor : "";
  const own = normalizeWhitespace(
    `${/^(initial|inherit|unset|transparent)$/.test(colour) ? "" : colour} ${hint.length > 200 ? "" : hint}`,
  );
  return own || (isField(el) ? textBeside(proxy, true) : "");
}

/** Text that stands just before the element, or for a tick box just after. @param {Element} el @param {boolean} after */
export function textBeside(el, after) {
  let levels = 3;
  for (const outer of selfAndAncestors(el)) {
    for (const step of /** @type {const} */ (["nextSibling", "previousSibling"]).slice(after ? 0 : 1)) {
      for (let node = outer[step], left = 4; node && left--; node = node[step]) {
        if (node instanceof Element && (node.matches(CONTROL_SELECTOR) || node.querySelector("input,select,textarea")))
          break;
        const shown = node instanceof HTMLElement && isVisible(node) ? node.innerText : "";
        const text = normalizeWhitespace(node instanceof Text ? node.data : shown);
        // A table or a paragraph is not a label, and the view has just shown it.
        if (text) return text.length > 80 || /\S\s*\t|^.{30,}[.!]$/.test(shown.trim() || text) ? "" : text;
      }
    }
    if (!--levels || (outer.parentElement?.querySelectorAll("input,select,textarea").length ?? 2) > 1) break;
  }
  return "";
}
