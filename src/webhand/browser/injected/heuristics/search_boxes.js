// Recognises search boxes. A secret must not be typed into one, because searches end up in URLs and logs.
//
// Test: test_a_search_box_gets_no_secret_and_a_field_that_only_mentions_search_does, in
// tests/safety/test_secret_fields.py.

import { nameOf } from "../aria.js";
import { isClobbered, selfAndAncestors } from "../dom.js";

const SEARCH_WORD =
  /(?<!\p{L})(search(box|bar|field|form|input|terms?|text)?|suchen?|recherche|rechercher|buscar|búsqueda|cerca|pesquisar|zoeken|поиск)(?!\p{L})|搜索|搜尋|検索|검색/iu;

const SEARCH_PARAMETER = /^(q|s|query|keywords?|term)$/i;

/**
 * Whether a name means "search". `siteSearch` and `site_search` do, but "Search API key" does not.
 * @param {string | null} text
 */
function saysSearch(text) {
  const spaced = (text ?? "").replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replaceAll("_", " ");
  return SEARCH_WORD.test(spaced) && (/^search (?!api)/i.test(spaced) || !/\b(key|token|secret)\b/i.test(spaced));
}

/**
 * Whether a form has no password field, and its action, name or only button means "search".
 * @param {HTMLFormElement} form
 */
function isSearchForm(form) {
  if (isClobbered(form) || form.querySelector("input[type=password]")) return false;
  const path = form.getAttribute("action")?.replace(/^(\w+:)?\/\/[^/]*|[?#].*/g, "") ?? "";
  const buttons = [...form.querySelectorAll("button:not([type=button],[type=reset]),input[type=submit]")];
  return (
    [path, ...["id", "name", "class", "aria-label"].map((name) => form.getAttribute(name))].some(saysSearch) ||
    (buttons.length === 1 && saysSearch(nameOf(buttons[0], "button")))
  );
}

/** Decides by the field's type and role, or else by its name or its form's. @param {Element} el */
export function isSearchBox(el) {
  if (el.matches("[type=search i],[role~=searchbox],[enterkeyhint=search i],[inputmode=search i]")) return true;
  if ([...selfAndAncestors(el)].some((outer) => Element.prototype.matches.call(outer, "search,[role~=search]")))
    return true;
  if (!(el instanceof HTMLInputElement)) return false;
  const names = [el.name, el.id, el.className, el.placeholder, nameOf(el, "textbox")];
  return SEARCH_PARAMETER.test(el.name) || names.some(saysSearch) || (!!el.form && isSearchForm(el.form));
}
