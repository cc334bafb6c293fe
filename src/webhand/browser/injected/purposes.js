// What a field is for, which decides whether a secret may go into it.

/** @type {WeakSet<Element>} */
const passwordFields = new WeakSet();
/** @type {Set<string>} A "show password" toggle may put another input in the field's place, under the same name. */
const passwordKeys = new Set();

/** @param {Element} el */
const fieldKeysOf = (el) =>
  Object.entries({ id: el.id, name: el.getAttribute("name"), label: nameOf(el, "textbox") })
    .filter(([, value]) => value)
    .map(String);

/** Whether the field hides its text now. It is then remembered as a password field. @param {Element} el */
function isPassword(el) {
  if (!(el instanceof HTMLInputElement)) return false;
  if (el.type !== "password" && getComputedStyle(el).getPropertyValue("-webkit-text-security") === "none") return false;
  if (!passwordFields.has(el)) {
    passwordFields.add(el);
    for (const key of fieldKeysOf(el)) passwordKeys.add(key);
  }
  return true;
}

/** Whether it is a password field, even if a "show password" toggle has uncovered it. @param {Element} el */
function takesPassword(el) {
  if (isPassword(el) || passwordFields.has(el)) return true;
  if (!(el instanceof HTMLInputElement) || el.type !== "text" || isSearchBox(el)) return false;
  // Not "new-password", which sites also put on other fields to keep autofill away.
  return el.autocomplete.includes("current-password") || fieldKeysOf(el).some((key) => passwordKeys.has(key));
}

const SEARCH_WORD =
  /(?<!\p{L})(search(box|bar|field|form|input|terms?|text)?|suchen?|recherche|rechercher|buscar|búsqueda|cerca|pesquisar|zoeken|поиск)(?!\p{L})|搜索|搜尋|検索|검색/iu;
const SEARCH_PARAMETER = /^(q|s|query|keywords?|term)$/i;

/** Reads `siteSearch` and `site_search` as two words. A "Search API key" is no search. @param {string | null} text */
function saysSearch(text) {
  const spaced = (text ?? "").replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replaceAll("_", " ");
  return SEARCH_WORD.test(spaced) && (/^search (?!api)/i.test(spaced) || !/\b(key|token|secret)\b/i.test(spaced));
}

/** Whether a form with no password field says that it searches. @param {HTMLFormElement} form */
function isSearchForm(form) {
  if (isClobbered(form) || form.querySelector("input[type=password]")) return false;
  const path = form.getAttribute("action")?.replace(/^(\w+:)?\/\/[^/]*|[?#].*/g, "") ?? "";
  const buttons = [...form.querySelectorAll("button:not([type=button],[type=reset]),input[type=submit]")];
  return (
    [path, ...["id", "name", "class", "aria-label"].map((name) => form.getAttribute(name))].some(saysSearch) ||
    (buttons.length === 1 && saysSearch(nameOf(buttons[0], "button")))
  );
}

/** By its markup, or else by what it or its form is called. @param {Element} el */
function isSearchBox(el) {
  if (el.matches("[type=search i],[role~=searchbox],[enterkeyhint=search i],[inputmode=search i]")) return true;
  if ([...lineage(el)].some((outer) => Element.prototype.matches.call(outer, "search,[role~=search]"))) return true;
  if (!(el instanceof HTMLInputElement)) return false;
  const names = [el.name, el.id, el.className, el.placeholder, nameOf(el, "textbox")];
  return SEARCH_PARAMETER.test(el.name) || names.some(saysSearch) || (!!el.form && isSearchForm(el.form));
}

/** The facts by which Python admits or refuses a secret. @param {Element} el */
function purposeOf(el) {
  const password = takesPassword(el);
  return {
    origin,
    password,
    search: !password && isSearchBox(el),
    multiline: !(el instanceof HTMLInputElement || el instanceof HTMLSelectElement),
  };
}

/** Whether keys would add to text that the focused field holds. The blanks of a mask are no text. @param {Element} el */
function keepsText(el) {
  if (!(el instanceof HTMLInputElement) || !/[^\s_()/.-]/.test(el.value)) return false;
  // An email or number input does not say where its selection is.
  const selected = el.selectionEnd === null ? `${getSelection()}`.length : el.selectionEnd - (el.selectionStart ?? 0);
  return selected < el.value.length;
}
