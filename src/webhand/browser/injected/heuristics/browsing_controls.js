// Recognises pagers, tabs and filters.

import { nameOf, roleOf } from "../aria.js";
import { memo } from "../cache.js";
import { isField } from "../dom.js";
import { fallbackNameOf } from "./fallback_names.js";

const PAGING =
  /^\W*((go to )?(next|prev|previous|back|forward|older|newer|first|last)( page| month| year| slide)?|(load|show) more|[<>«»‹›←→]+)\W*$/i;
const FINDING = /\b(search|filter|find|sort)\b/i;

/** A pager, a tab or a filter chooses which records are shown, and acts on none. */
export const isBrowsingControl = memo((/** @type {Element} */ el) => {
  const role = roleOf(el);
  const name = `${nameOf(el, role) || (isField(el) ? fallbackNameOf(el) : el.textContent)}`;
  return role === "tab" || role === "searchbox" || PAGING.test(name) || (isField(el) && FINDING.test(name));
});
