// Decides whether the page has reused an element for another record. Virtual lists, tables rendered without keys, and
// detail panes all keep their buttons while the record changes.
//
// An element is identified by the names that were around it when it was last shown. A name is any text except an
// amount, a time, a status, a message or what webhand typed. Texts may be added and removed. But if the leading name
// (the one that tells the row from its neighbours) or several other names are replaced, the record is a different one.
//
// Uncertain cases count as reuse: a stale ref costs one step, but a wrong ref may delete the wrong record.
//
// Tests: tests/browser/injected/test_reuse.py and test_reused_rows.py.

import { CONTROLS, isEditor } from "../aria.js";
import { memo } from "../cache.js";
import {
  attributeIn,
  contains,
  elementCountOf,
  isField,
  nextElementOf,
  parentOf,
  precedes,
  previousOf,
  selfAndAncestors,
  tagOf,
} from "../dom.js";
import { isPressable } from "../listeners.js";
import { identities } from "../node_ids.js";
import { normalizeWhitespace, wordSet } from "../text.js";
import { isBrowsingControl } from "./browsing_controls.js";
import { stableNameOf, withoutLabelMarks } from "./changing_labels.js";
import {
  ACTION_ADDRESS,
  currentTexts,
  enteredIn,
  FLAT_ROW_LENGTH,
  isAlike,
  isRowElement,
  linkOf,
  ROW_TEXTS,
  textsOf,
} from "./regions.js";
import { wasEntered } from "./typed_text.js";
import { visibleProxyOf } from "./visible_proxy.js";
/** @import { Region, RegionText } from "./regions.js" */

const LESSER_NAMES = 2; // replacing this many other names counts as much as replacing the leading one
const PEERS = 5; // rows on each side that a row is compared with
const CAPTION_TEXTS = 3; // most texts in a box that is only a message, or only a heading's wrapper

const COUNTER = /\s*\(\d+\)$|\s+[x×]\s?\d{1,3}$|^\d{1,3}\s?[x×]\s+/; // "Inbox (3)", "Mug × 2"
const AGE = /\bago$|^(just now|now|today|yesterday)$/i;
const DATE =
  /\d (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d|\d ?[ap]m\b|\dT\d/gi;
const IDENTIFIER =
  /[#№] ?\d|\p{L}[-_]?\d+\b(?![.,]\d)|\b(id|no|nr|number|ref|order|invoice|ticket|case|account|customer|user|record|issue|request|message|task|item)\W{1,3}\d/iu;
const NUMBERED_TITLE = /^(?!total|count|score)\p{L}[\p{L} ]*[^s\P{L}] \d+($|[: ])/iu; // "Claim 7", but not "Votes 7"
const STATUS = new RegExp(
  "^([\\p{L} ]+: )?(not |un|in)?(open|closed|new|read|pending|active|paid|due|overdue|shipped|delivered|draft|sent|" +
    "done|complete|completed|failed|approved|rejected|cancell?ed|archived|resolved|queued|running|stopped|ready|idle|" +
    "progress|processing|loading|saving|saved|valid|online|offline|on|off|yes|no|ok|enabled|disabled|available|" +
    "(out of )?stock|play|playing|pause|paused|follow|following|mute|(show|hide)( more| less)?)[.…!]*$",
  "iu",
);
const MESSAGE =
  /^(status|result|error|saved|added|copied|showing|no|nothing|you)\b|\b(required|invalid|must|too (short|long))\b|\b(saved|added|updated|removed|deleted|sent|copied|empty)[.!]?$/i;
const MESSAGE_CLASS =
  /\b(status|state|badge|toast|snackbar|alert|error|invalid|feedback|hint|result|output|clock|timer)\b/;
const MESSAGE_ROLES = wordSet("status alert timer log tooltip progressbar code");

/** @typedef {RegionText & {name: string}} Name A text that may identify the record. */
/** @typedef {[Name, Name | undefined]} Change A name that has gone, and the one in its place, if any. */

/** The texts that are names, with counts, amounts and dates normalised away. */
const namesIn = memo((/** @type {RegionText[]} */ texts) =>
  texts.flatMap((item, at) => {
    const text = withoutLabelMarks(normalizeWhitespace(item.text).replace(COUNTER, ""));
    const titled = item.kind === "heading";
    if (AGE.test(text) || STATUS.test(text)) return [];
    const stable = stableNameOf(item, text);
    if (stable) return { ...item, name: stable };
    const undated = titled ? text : text.replace(DATE, "0");
    // A bare number is explained by the text before it: "Order" or "Total".
    const phrase = /^\d+$/.test(text) ? `${texts[at - 1]?.text.replace(/.*\d.*/, "") ?? ""} ${text}` : undated;
    if (IDENTIFIER.test(phrase) || (titled && NUMBERED_TITLE.test(text))) return { ...item, name: text };
    const name = undated.replace(/\d[\d.,:]*/g, "0");
    return /\p{L}/u.test(name) ? { ...item, name: name.includes("0") ? name.replace(/s\b/g, "") : name } : [];
  }),
);

/** Line up two lists of names, and give their differences. @param {Name[]} old @param {Name[]} now */
function replacements(old, now) {
  /** @type {Change[]} */
  const pairs = [];
  for (let i = 0, j = 0; i < old.length;) {
    // Two names are in the same place if they are equal, share an element, or come before the same name.
    const inStep =
      now[j] && (old[i].name === now[j].name || old[i].el === now[j].el || old[i + 1]?.name === now[j + 1]?.name);
    if (!inStep && now.slice(j).some(({ name }) => name === old[i].name)) j++;
    else if (!inStep && old.slice(i).some(({ name }) => name === now[j]?.name)) pairs.push([old[i++], undefined]);
    else pairs.push([old[i++], now[j++]]);
  }
  return pairs.filter(([was, is]) => was.name !== is?.name);
}

/** What has become of a region's names, or null if all its texts are as they were. */
const changesIn = memo((/** @type {Region} */ { el, flat, texts }) => {
  const now = currentTexts(el, flat);
  if (now.length === texts.length && now.every((item, at) => item.text === texts[at].text)) return null;
  /** @param {RegionText[]} some @param {RegExp} kinds */
  const only = (some, kinds) => namesIn(some).filter(({ kind }) => kinds.test(kind));
  return [/text|heading/, /field/, /label/]
    .flatMap((kinds) => replacements(only(texts, kinds), only(now, kinds)))
    .filter(([, is]) => !is || !isOwnEdit(is, el));
});

/** @param {RegionText} item @param {Element} region */
const isOwnEdit = (item, region) => wasEntered(item.text, item.kind === "field" || isField(item.el) ? item.el : region);

/** Whether a name has gone from a region or a larger one, and none has taken its place. */
export const hasLostName = memo(
  /** @returns {boolean} */ (/** @type {Region} */ region) =>
    !!changesIn(region)?.some(([was, is]) => !is && was.kind !== "label") ||
    (!!region.outer && hasLostName(region.outer)),
);

/** Whether anything has changed in a region or a larger one. For nearly every control, this is all that runs. */
const hasAnyChange = memo(
  /** @returns {boolean} */ (/** @type {Region} */ region) =>
    !!changesIn(region) || isRekeyed(region) || (!!region.outer && hasAnyChange(region.outer)),
);

/** @param {Region} region */
const isRekeyed = ({ el, key }) => !!key && key !== (attributeIn(el, "data-id") ?? attributeIn(el, "data-key"));

/** The labels of the links and buttons in an element, or of the element itself if it is one. */
const actionsIn = memo((/** @type {Element} */ el) => {
  const inner = Element.prototype.querySelectorAll.call(el, "a,button,[role=button],[type=checkbox],[type=button]");
  const all =
    inner.length || !/^(a|button|input)$/.test(tagOf(el)) ? Array.prototype.slice.call(inner, 0, ROW_TEXTS) : [el];
  return all.filter((one) => !enteredIn(one) || !isField(one)).map((one) => (linkOf(one) ? "link" : one.textContent));
});

/** The nearby siblings that have the same shape as an element. */
const peersOf = memo((/** @type {Element} */ el) =>
  [previousOf, nextElementOf].flatMap((step) => {
    const found = [];
    for (let other = step(el), left = 2 * FLAT_ROW_LENGTH; other && left-- && found.length < PEERS; other = step(other))
      if (isAlike(el, other)) found.push(other);
    return found;
  }),
);

/** Whether an element is one record of a list, and not one line of a form or of a record's details. */
const isRecord = memo((/** @type {Element} */ el) => {
  const actions = actionsIn(el);
  if (peersOf(el).some((peer) => actionsIn(peer).some((action) => actions.includes(action)))) return true;
  if (!isRowElement(el)) return !(el instanceof HTMLFormElement) && isPressable(el) && peersOf(el).some(isPressable);
  const labelled = /^[^:]+:( |$)/.test(textsOf(el)[0]?.text ?? "") || !!el.querySelector("label");
  return !labelled && !(tagOf(el) === "tr" && elementCountOf(el) <= 2 && !el.closest("table")?.querySelector("th+th"));
});

/**
 * The text's element and those of its ancestors that are not also ancestors of `el`.
 * @param {RegionText} item @param {Element} el
 */
function branchOf(item, el) {
  const shared = new Set(selfAndAncestors(parentOf(el)));
  return [...selfAndAncestors(item.el)].filter((one) => !shared.has(one) && !(one instanceof HTMLFormElement));
}

/** Whether the page's markup calls this a message or a status. @param {Element} el */
const isMessageBox = (el) =>
  MESSAGE_ROLES.has(el.role ?? "") ||
  ((/^(output|time)$/.test(tagOf(el)) || MESSAGE_CLASS.test(`${el.getAttribute("class")} ${el.id}`)) &&
    (textsOf(el).length <= CAPTION_TEXTS || !!el.querySelector("textarea")));

/**
 * Whether this is a control's own text, such as the choice that a custom dropdown shows beside its input.
 * @param {Element} el
 */
const isControlText = (el) =>
  (CONTROLS.has(el.role ?? "") || el.ariaHasPopup || el.parentElement?.querySelector(":scope>*>[role=combobox]")) &&
  el.role !== "link";

/**
 * The index of a row's leading name: the first name that is different in every nearby row. -1 if there is none.
 * @param {Region} row
 */
function leadingIndexOf({ el, flat, texts }) {
  const others = peersOf(el).map((peer) => currentTexts(peer, flat));
  /** @param {RegionText[]} own @param {number} at */
  const differs = (own, at) => new Set([own, ...others].map((one, n) => one[at]?.text ?? n)).size > others.length;
  return texts.findIndex(({ text, kind }, at) => {
    if (!/^\d{3,}$/.test(text) && !namesIn(texts).some((name) => name.text === text)) return false;
    // The old name may have moved to a nearby row. Two buttons may differ only because one was pressed.
    return others.length > 1
      ? differs(texts, at) || differs(currentTexts(el, flat), at)
      : kind !== "label" && differs(texts, at);
  });
}

/** Whether a row now shows another record. @param {Region} row @param {Element} el @param {Change[]} changes */
function isOtherRow(row, el, changes) {
  const at = leadingIndexOf(row);
  const leading = row.texts[at];
  // When the next row has changed too, the list has moved, and every name counts.
  const column = Math.max(at, 0);
  const moved =
    !!row.similarSibling && textsOf(row.similarSibling)[column]?.text !== row.similarSiblingTexts[column]?.text;
  const replaced = changes.filter(([was, is]) => {
    if (!is) return false;
    const branch = branchOf(is, el);
    if (is.kind !== "label" && !branch.some(isControlText)) return !branch.some(isMessageBox);
    return is.el === el ? moved : was.text === leading?.text || !leading;
  });
  if (replaced.length >= (leading && !row.flat && !moved ? LESSER_NAMES : 1)) return true;
  if (replaced.some(([was]) => was.text === leading?.text || IDENTIFIER.test(was.name))) return true;
  // The leading name may also have gone, or be a bare number. A field that was emptied is still the same field.
  if (!leading || changes.some(([was, is]) => is && was.text === leading.text)) return false;
  if (leading.kind === "label" || (leading.kind === "field" && leading.el.isConnected && !enteredIn(leading.el)))
    return false;
  const name = namesIn(row.texts).find(({ text }) => text === leading.text)?.name;
  const now = currentTexts(row.el, row.flat);
  if (now.some(({ text }) => text === leading.text) || namesIn(now).some((one) => one.name === name)) return false;
  return !(now[at] && isOwnEdit(now[at], row.el));
}

/** For rows that differ only in a number or a status: whether that number or status has changed. @param {Region} row */
function isOtherLookalike({ el, flat, texts }) {
  const now = currentTexts(el, flat);
  /** @param {RegionText[]} some */
  const named = (some) => `${namesIn(some).flatMap(({ name, kind }) => (kind === "label" ? [] : name))}`;
  if (now.length !== texts.length || !(named(texts) || isRowElement(el))) return false;
  const alike = peersOf(el)
    .map((peer) => currentTexts(peer, flat))
    .filter((other) => other.length && named(other) === named(texts));
  const changed = now.filter((item, at) => item.text !== texts[at].text && item.kind !== "label");
  /** @param {RegionText[]} other */
  const staysApart = (other) => now.some((item, at) => item.text === texts[at].text && item.text !== other[at]?.text);
  /** @param {RegionText} item */
  const matters = (item) => !AGE.test(item.text) && !(STATUS.test(item.text) && alike.every(staysApart));
  return alike.length > 0 && changed.some((item) => matters(item) && !isOwnEdit(item, el));
}

/**
 * Whether a card, pane or form now shows another record. One change is enough if it is to a heading, the first
 * field, or a name before the element. Text after a control counts less, because it is often the control's result.
 * @param {Region} region @param {Element} el @param {Change[]} changes
 * @param {boolean} far A smaller region already identifies the element, so only a heading above it counts.
 */
function isOtherSubject(region, el, changes, far) {
  const names = namesIn(region.texts);
  let weight = 0;
  for (const [was, is] of changes) {
    const titled = was.kind === "heading";
    if (!is || is.kind === "label" || was.kind === "label" || (far && !titled)) continue;
    // A widget such as a tag input keeps its value in a field that it hides.
    if (isField(is.el) && !visibleProxyOf(is.el) && (isField(el) || isEditor(el))) continue;
    const branch = [...branchOf(is, el), ...branchOf(was, el)];
    if (branch.some((one) => isRecord(one) || isMessageBox(one) || isControlText(one))) continue;
    if (is.kind !== "field" && (branch.includes(el) || (!titled && [was, is].some(({ text }) => MESSAGE.test(text)))))
      continue;
    const before = contains(is.el, el) || precedes(is.el, el);
    if (far && !(before && branch.every((one) => textsOf(one).length <= CAPTION_TEXTS))) continue;
    const first = was === names.find(({ kind }) => kind === was.kind);
    if (titled || (is.kind === "field" ? first : before || (first && region.similarSibling))) return true;
    if (is.kind === "field" || !isField(el)) weight++;
  }
  return weight >= LESSER_NAMES;
}

/**
 * Check each region that was around an element, from the smallest outwards.
 * @param {Region | null} region @param {Element} el
 */
function isOtherRecord(region, el) {
  for (let far = false; region && hasAnyChange(region); region = region.outer) {
    if (!contains(region.el, el)) continue; // it was moved, as a dragged card is
    const changes = changesIn(region);
    const isRow = region.flat
      ? isRecord(region.el)
      : (!!region.similarSibling && isRecord(region.el)) || isRowElement(region.el);
    if (isRekeyed(region) && (isRow || !isBrowsingControl(el))) return true;
    if (changes && !far && (isRow || region.similarSibling) && isOtherLookalike(region)) return true;
    if (changes && isRow && isOtherRow(region, el, changes)) return true;
    const isDetail = !isRow || !isRecord(region.el);
    if (changes?.length && isDetail && isOtherSubject(region, el, changes, far) && !isBrowsingControl(el)) return true;
    far ||= isDetail ? region.texts.some(({ kind }) => kind === "heading") : namesIn(region.texts).length > 0;
  }
  return false;
}

/** Whether an element now stands for another record than when it was last shown. @param {Element} el */
export function isReused(el, identity = identities.get(el)) {
  if (!identity) return false;
  const { link, around, earlier } = identity;
  if (link && link !== linkOf(el)) return !isBrowsingControl(el);
  if (!isOtherRecord(around, el) && !isOtherRecord(earlier, el)) return false;
  if (!link || !around || ACTION_ADDRESS.test(link)) return true;
  // The same address is the same record, unless other rows have it too.
  return peersOf(around.el).some((peer) => [...peer.querySelectorAll("a")].some((one) => linkOf(one) === link));
}
