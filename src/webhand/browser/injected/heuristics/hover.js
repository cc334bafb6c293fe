// Finds the controls that appear only under the pointer, such as a row's Edit button, and where to point to show them.
//
// Tests: tests/browser/snapshot/test_hover.py.

import { CONTROLS, roleOf } from "../aria.js";
import { childrenOf, parentOf, previousOf, selfAndAncestors } from "../dom.js";
import { isVisible, VISIBILITY_OPTIONS } from "../geometry.js";
import { isPressable, listeners } from "../listeners.js";
import { HIDING_PROPERTIES, HIDING_VALUES, styleSelectorsOf } from "../style_rules.js";

/** More controls than this are a menu, which a view names but does not list. */
export const MAX_HOVER_CONTROLS = 4;
const MAX_HOVER_ELEMENTS = 100;

/** Whether a `:hover` rule undoes everything that hides an element. @param {Element} el */
export function appearsOnHover(el, style = getComputedStyle(el)) {
  const selectors = styleSelectorsOf(el.getRootNode());
  if (!selectors.display && !selectors.visibility && !selectors.opacity) return false;
  const causes = HIDING_PROPERTIES.filter((name) => HIDING_VALUES[name].test(style[name]));
  const inline = /** @type {HTMLElement} */ (el).style;
  return (
    causes.length > 0 &&
    causes.every((name) => selectors[name] && !inline?.[name] && el.matches(selectors[name])) &&
    !el.hasAttribute("inert") &&
    isDrawn(parentOf(el))
  );
}

/** @param {Element | null} el @returns {boolean} */
const isDrawn = (el) => !!el && (el.checkVisibility(VISIBILITY_OPTIONS) || isVisible(el));

/** The controls in a part that appears on hover, up to one more than a view lists. @param {Element} part */
export function hoverControlsIn(part) {
  const controls = [];
  const waiting = [part];
  for (let left = MAX_HOVER_ELEMENTS, el; left-- && controls.length <= MAX_HOVER_CONTROLS && (el = waiting.pop());) {
    const style = getComputedStyle(el);
    if (el !== part && style.display === "none") continue;
    const points = style.cursor === "pointer" && getComputedStyle(parentOf(el) ?? el).cursor !== "pointer";
    const bare = (points || isPressable(el)) && el.childElementCount < 2 && !el.querySelector("a,button,input");
    if (bare || CONTROLS.has(roleOf(el))) controls.push(el);
    else
      waiting.push(
        ...childrenOf(el, MAX_HOVER_ELEMENTS)
          .filter((node) => node instanceof Element)
          .reverse(),
      );
  }
  return controls;
}

/** The element to point at so that a hidden one appears, or null if there is no sign that it would. @param {Element} el */
export function hoverTriggerOf(el) {
  const line = [...selfAndAncestors(el)];
  const shown = line.findIndex(isDrawn);
  const part = line[shown - 1];
  if (!part) return null;
  const around = line.slice(shown).find(isVisible) ?? null;
  // A listener may show it too, though a view cannot know that beforehand.
  if (!appearsOnHover(part))
    return line.slice(shown, shown + 3).some((one) => listeners.hover.has(one)) ? around : null;
  const { bySibling } = styleSelectorsOf(part.getRootNode());
  if (bySibling && part.matches(bySibling)) return previousOf(part);
  const onlyTransparent = part.checkVisibility({ visibilityProperty: true });
  return onlyTransparent && getComputedStyle(part).pointerEvents !== "none" ? part : around;
}
