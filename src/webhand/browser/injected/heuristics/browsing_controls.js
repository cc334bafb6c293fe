// Recognises pagers, tabs and filters. They choose which records are shown, so their refs stay valid when the records
// change.
//
// Tests: tests/browser/injected/test_reuse.py.

import { nameOf, roleOf } from "../aria.js";
import { memo } from "../cache.js";
import { isField } from "../dom.js";
import { fallbackNameOf } from "./fallback_names.js";

const PAGING =
  /^\W*((go to )?(next|prev|previous|back|forward|older|newer|first|last)( page| month| year| slide)?|(load|show) more|[<>«»‹›←→]+)\W*$/i;
const FINDING = /\b(search|filter|find|sort)\b/i;

/** Decides by the control's role, or by a name such as "Next page" or "Filter". */
export const isBrowsingControl = memo((/** @type {Element} */ el) => {
  const role = roleOf(el);
  const name = `${nameOf(el, role) || (isField(el) ? fallbackNameOf(el) : el.textContent)}`;
  return role === "tab" || role === "searchbox" || PAGING.test(name) || (isField(el) && FINDING.test(name));
});
