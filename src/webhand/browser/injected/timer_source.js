// Runs in the page's own world. Guesses from the source text of a timer's callback what the timer is for.
//
// Tests: tests/browser/actions/test_patience.py and tests/agent/test_writes.py.

/** The calls with which a page hides a toast or aborts a request. A callback that makes only these cannot write. */
const HARMLESS_CALL =
  /(?:\bclassList\.\w+|\.(?:remove(?:Child|Class|Attribute)?|(?:set|toggle)Attribute|replaceChildren|hide(?:Popover)?|fadeOut|abort|getElementById|querySelector(?:All)?)|\b(?:function|if|clearTimeout)|(?<![\w$])\$)\s*\(/g;

/** The assignments with which a page hides or empties a toast, such as `hidden = true` or `textContent = ""`. */
const HIDING_ASSIGNMENT =
  /\bhidden\s*=\s*(?:true|!0)|\bclassName\s*\+?=|(?<!(?:hidden|disabled|loading|busy)(?:\.value)?\s*)=\s*(?:(["'`])(?:none|hidden|0)\1|(?<!(?:display|visibility)\s*=\s*)(["'`])\2|(?:null|false|!1|0)(?![\w.]))/gi;
const ASSIGNMENT = /(?<![=!<>])=(?![=>])/;
const CONTENT_ASSIGNMENT = /\.(?:(?:inner|outer)(?:HTML|Text)|textContent)\s*\+?=(?!=)/;
/** Harmless calls that show something: new children, or an element that was hidden. */
const SHOWING_CALL = /\.replaceChildren\(\s*[^\s)]|\.remove\w*\(\s*["'`][\w-]*(?:hid|none|loading|busy|disabled)/;

/** Whether the callback may send a request, or call something else that does. @param {string} source */
export const callsUnknownCode = (source) =>
  /[\w$\])]\s*\(|\?\.\(|\[native code\]|\blocation\b/.test(source.replace(HARMLESS_CALL, ";"));

/**
 * @typedef {"shows" | "hides" | "unknown"} TimerEffect What a callback does to the page: it plainly shows content, it
 *   does no more than hide or empty something, or its source does not tell.
 */

/** @param {string} source @param {unknown} argument The first that the timer passes to it. @returns {TimerEffect} */
export function effectOfCallback(source, argument) {
  if (argument === "") return "unknown"; // `setTimeout(showMessage, 2000, "")` empties what the function would fill
  const rest = source.replace(HIDING_ASSIGNMENT, ";");
  if (CONTENT_ASSIGNMENT.test(rest) || SHOWING_CALL.test(rest)) return "shows";
  return ASSIGNMENT.test(rest) || callsUnknownCode(source) ? "unknown" : "hides";
}
