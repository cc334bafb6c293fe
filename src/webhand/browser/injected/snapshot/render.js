// Writes what one element contributes to a view, apart from its children.

import {
  contentText,
  CONTROLS,
  isEditor,
  maskedFields,
  NAME_LIMIT,
  nameOf,
  namingOf,
  roleOf,
  valueOf,
} from "../aria.js";
import { memo } from "../cache.js";
import { factsOf } from "../describe.js";
import {
  CONTROL_SELECTOR,
  editContextOf,
  FIELDS,
  firstOf,
  isField,
  nextOf,
  parentNodeOf,
  parentOf,
  selfAndAncestors,
  shadowOf,
  tagOf,
} from "../dom.js";
import { transformed, withGeneratedText } from "../generated_content.js";
import { boxOf, isLoadingImage, isShrunk, isVisible, VISIBILITY_OPTIONS } from "../geometry.js";
import { CONTAINERS, disablesTouchScroll, interactionOf, isInteractiveCursor } from "../heuristics/clickable.js";
import { CODE_DRAWING, CODE_INPUTS, CODE_ROOTS, codeEditorOf, codeOf } from "../heuristics/code_editors.js";
import { delegatedListOf } from "../heuristics/delegated_rows.js";
import { addDrawnStates, labelOnShape } from "../heuristics/drawn_states.js";
import { fallbackNameOf, textBeside, unlessGenerated } from "../heuristics/fallback_names.js";
import { hoverControlsIn, MAX_HOVER_CONTROLS } from "../heuristics/hover.js";
import { visibleProxyOf } from "../heuristics/visible_proxy.js";
import { isListening, isPressable, listeners } from "../listeners.js";
import { refOf } from "../refs.js";
import { normalizeWhitespace, wordSet, READABLE } from "../text.js";
import { pathIndexOf } from "../xpath.js";
import { HEADINGS } from "./layout.js";
import { MAX_SHOWN_LENGTH } from "./lines.js";
import { caretStateOf, textWithLists } from "./rich_text.js";
import { zoneOf } from "./zones.js";
/** @import { LineWriter } from "./lines.js" */
/** @import { Scope } from "./types.js" */

const LEAVES = wordSet("input textarea select img canvas video audio progress meter");
const GROUPS = wordSet("dialog alertdialog alert menu radiogroup progressbar meter image");
const SEMANTIC_ATTRIBUTE = /^(aria-|on|role$|inert$|draggable$|contenteditable$)/;

/**
 * Whether an element has no attribute that affects its role, name, state or use. Most have none.
 * @param {Element} el
 */
export function isPlain(el) {
  for (const name of el.getAttributeNames())
    if (name !== "class" && name !== "href" && SEMANTIC_ATTRIBUTE.test(name)) return false;
  return true;
}

/**
 * Whether a plain element with no role has nothing to add to its content.
 * @param {Element} el @param {string} tag @param {string} display @param {CSSStyleDeclaration} style
 * @param {Scope} outer
 */
export const isPlainContainer = (el, tag, display, style, outer) =>
  tag !== "label" &&
  tag !== "svg" &&
  !HEADINGS.has(tag) &&
  !isListening(el) &&
  !(outer.delegatedList && outer.delegatedList === parentNodeOf(el)) &&
  !(outer.insidePressListener && (display !== "inline" || el instanceof SVGElement) && disablesTouchScroll(style)) &&
  (outer.insideControl || (!outer.pointer && !isInteractiveCursor(style.cursor)));

/**
 * "through": the element is hidden, but its children may show themselves.
 * @param {Element} el @param {string} tag @param {boolean} plain @param {string} display @param {CSSStyleDeclaration}
 * style @param {Scope} outer
 * @param {boolean} drawn Include everything that a screenshot would show.
 * @returns {"seen" | "through" | "none"}
 */
export function visibilityOf(el, tag, plain, display, style, outer, drawn) {
  if (!plain && !drawn && (el.hasAttribute("inert") || (outer.insideControl && el.ariaHidden === "true")))
    return "none";
  if (FIELDS.has(tag)) return (visibleProxyOf(el)?.localName ?? "label") === "label" ? "none" : "seen";
  if (display === "none" || (tag === "div" && !drawn && repeatsCode(el))) return "none";
  if (!plain && editContextOf(el) && !isEditor(el) && codeEditorOf(el)) return "none"; // see `renderCodeEditor`
  if (el.checkVisibility(VISIBILITY_OPTIONS)) return "seen";
  if (style.visibility !== "visible") return "through";
  // Transparent, or in a closed `details`; or else it only has no box of its own.
  return display === "contents" && isVisible(el) && !el.matches("details:not([open]) > :not(summary)")
    ? "seen"
    : "none";
}

/** Transparent letters may be filled with a background. @param {Node} node */
const hasTextBackground = (node) =>
  [...selfAndAncestors(node)].slice(0, 4).some((el) => getComputedStyle(el).backgroundClip === "text");

/** @typedef {{style: CSSStyleDeclaration, legible?: boolean}} TextStyle How the texts of one element are drawn. */

/** @param {Text} node @param {CSSStyleDeclaration} style */
export function isLegible(node, style) {
  const color = style.color;
  const clear = color.endsWith(", 0)") && color.startsWith("rgba") && !hasTextBackground(node);
  return !clear && style.fontSize !== "0px";
}

/**
 * Write an element's own pieces, and update the scope for its children. Returns whether to visit them.
 * @param {Element} el @param {string} role @param {CSSStyleDeclaration} style @param {Scope} scope
 * @param {string[]} room The directions in which it scrolls. @param {LineWriter | null} writer Null if an earlier part
 * of the view already showed it.
 */
export function renderElement(el, role, style, scope, room, writer) {
  const tag = tagOf(el);
  if (role === "frame") return (writer && renderFrame(el, scope, writer), false);
  if (role === "link" && writer && !room.length && renderPlainLink(el, style, scope, writer)) return false;
  const cursor = style.cursor;
  const native = CONTROLS.has(role);
  const listens = isPressable(el) || (cursor === "pointer" && !scope.pointer);
  const mayDelegate = listens && !scope.insideControl && (!native || role === "listbox") && !listeners.root.has(el);
  const list = mayDelegate ? delegatedListOf(el) : null;
  // A tree's row opens and closes, whatever listens to it.
  const isTreeRow = role === "row" && (el.ariaExpanded !== null || el.ariaSelected === "true");
  const interaction = native ? "" : isTreeRow ? "row" : interactionOf(el, style, scope, list);
  if (list) Object.assign(scope, { delegatedList: list, dragsRows: listeners.drop.has(el) && list === el });
  scope.pointer = isInteractiveCursor(cursor) && !CONTAINERS.has(tag);
  scope.insidePressListener ||= listeners.press.has(el) && !listeners.root.has(el) && tag !== "body" && tag !== "html";
  scope.disabled ||= el.ariaDisabled === "true";
  if (el instanceof HTMLLabelElement) renderLabel(el, scope, writer);
  if (tag === "div" && writer && el.matches(CODE_ROOTS)) renderCodeEditor(el, scope, writer);
  if (el instanceof HTMLImageElement && el.useMap && writer) renderImageMap(el, scope, writer);
  if (native || interaction || room.length) return renderInteractive(el, role, interaction, scope, room, writer);
  if ((GROUPS.has(role) || (tag === "svg" && !role)) && writer && !scope.insideControl)
    renderGroup(el, role, scope, writer);
  return !LEAVES.has(tag);
}

/**
 * @param {Element} el @param {string} role @param {string} name @param {Scope} scope @param {LineWriter} writer
 * @param {Element} place
 */
function write(el, role, name, scope, writer, place = el) {
  const facts = factsOf(el, role, name, writer.request);
  addDrawnStates(el, role, facts[4]);
  if (scope.blocked) facts[4].push("covered");
  if (el.localName !== "area") writer.wrap(); // the areas of a map share one place, so they must share a line
  writer.add(facts, place, scope);
  return facts;
}

/**
 * Write the controls of a hidden part that appears on hover. A menu of many is only mentioned.
 * @param {Element} part @param {Scope} scope @param {LineWriter} writer
 */
export function renderHoverControls(part, scope, writer) {
  const controls = hoverControlsIn(part).filter(
    (el) => !scope.insideControl || CONTROLS.has(roleOf(el)) || isPressable(el),
  );
  // A hidden element has no box, so its line is placed by what is drawn around it.
  const placed = scope.zone === null ? { ...scope, zone: zoneOfHidden(part, scope) } : scope;
  if (controls.length > MAX_HOVER_CONTROLS) return void writer.add([0, "menu", "", "", ["on-hover"]], part, placed);
  for (const el of controls) {
    const role = CONTROLS.has(roleOf(el)) ? roleOf(el) : "clickable";
    const name = nameOf(el, role);
    const facts = factsOf(el, role, READABLE.test(name) ? name : fallbackNameOf(el), writer.request);
    facts[4].push("on-hover");
    writer.add(facts, part, placed);
  }
}

/** @param {Element} part @param {Scope} scope */
function zoneOfHidden(part, scope) {
  const { top, bottom } = boxOf(parentOf(part) ?? part);
  return zoneOf(top, bottom, scope);
}

/** @param {Element} el @param {Scope} scope @param {LineWriter} writer */
export function renderEmptyColumn(el, scope, writer) {
  write(el, "dropzone", nameOf(el, "") || textBeside(el, false), scope, writer);
  writer.flush();
}

const PHRASES = wordSet("span code b i em strong small");

/**
 * Whether an element contains one text node, perhaps inside tags that only style it.
 * @param {Element} el @returns {boolean}
 */
function holdsOnlyText(el) {
  const child = firstOf(el);
  if (!child || nextOf(child)) return false;
  if (!(child instanceof Element)) return child instanceof Text;
  return PHRASES.has(tagOf(child)) && isPlain(child) && !isListening(child) && !shadowOf(child) && holdsOnlyText(child);
}

/**
 * A fast path and a compact format for text-only links, which are most of the controls on a large page.
 * @param {Element} el @param {CSSStyleDeclaration} style @param {Scope} scope @param {LineWriter} writer
 */
function renderPlainLink(el, style, scope, writer) {
  if (scope.blocked || scope.disabled || writer.request.boxes) return false;
  if (!(el instanceof HTMLAnchorElement) || !isPlain(el) || !holdsOnlyText(el) || style.fontSize === "0px")
    return false;
  const bare = firstOf(el);
  const box = bare instanceof Text ? null : el.getBoundingClientRect();
  if (box && (box.width <= 1 || box.height <= 1 || box.right < 0)) return false;
  const name = normalizeWhitespace(
    bare instanceof Text
      ? withGeneratedText(el, transformed(bare.data, style.textTransform))
      : contentText(el, namingOf(el), style),
  );
  const url = addressOf(el);
  if (name.length > MAX_SHOWN_LENGTH || !url || url.length > 2000 || !READABLE.test(name)) return false;
  writer.wrap();
  writer.add([refOf(el), name, url, writer.request.xpaths ? pathIndexOf(el) : 0], el, scope);
  return true;
}

/** The base URLs for an `href` that starts with a slash, and for one that does not. */
export const basesOf = memo((/** @type {Document} */ { baseURI }) =>
  baseURI.startsWith("http") ? [new URL("/", baseURI).href.slice(0, -1), new URL(".", baseURI).href] : null,
);

/**
 * A link's URL. A simple relative one is sent as written, and Python prepends the base.
 * @param {HTMLAnchorElement} el
 */
function addressOf(el) {
  const written = el.getAttribute("href") ?? "";
  if (basesOf(document) && /^\/?\w[\w/#.-]*$/.test(written) && !written.includes("/.")) return written;
  const url = el.href;
  return url.includes(":") ? url : "";
}

/**
 * Write an iframe on a line of its own. Python inserts the frame's lines after it.
 * @param {Element} el @param {Scope} scope @param {LineWriter} writer
 */
function renderFrame(el, scope, writer) {
  const box = boxOf(el);
  if (box.width <= 1 || box.height <= 1 || el.clientWidth <= 1 || el.clientHeight <= 1) return;
  writer.flush();
  write(el, "frame", nameOf(el, "frame"), { ...scope, kind: "frame" }, writer);
  const scale = el.clientHeight / box.height;
  const band = [Math.max(0, scope.top - box.top) * scale, Math.min(box.height, scope.bottom - box.top) * scale];
  if (writer.line && writer.spatial) writer.line.more = { band };
  writer.flush();
}

/**
 * A label's text is not repeated, since it is its control's name. A hidden control is written at its label.
 * @param {HTMLLabelElement} el @param {Scope} scope @param {LineWriter | null} writer
 */
function renderLabel(el, scope, writer) {
  const control = el.control;
  const proxy = control && visibleProxyOf(control);
  if (!proxy) return;
  const role = roleOf(control);
  const name = nameOf(control, role);
  // A widget that has a role of its own may keep an input within it for the sake of forms.
  if (
    scope.insideControl &&
    proxy === el &&
    [...selfAndAncestors(el)].some((outer) => /(checkbox|radio|switch)$/.test(outer.role ?? ""))
  )
    return;
  if (proxy === el && writer) write(control, role, name || fallbackNameOf(control), scope, writer, el);
  scope.writtenName = name.slice(0, MAX_SHOWN_LENGTH).toLowerCase();
  scope.pointer = true;
}

/**
 * Write an editor's EditContext element at the editor's position, because that element has no size.
 * @param {Element} el @param {Scope} scope @param {LineWriter} writer
 */
function renderCodeEditor(el, scope, writer) {
  const input = el.querySelector(CODE_INPUTS);
  if (input && editContextOf(input) && !isEditor(input) && visibleProxyOf(input) === el)
    write(input, "textbox", nameOf(input, "textbox"), scope, writer, el);
}

/** @param {HTMLImageElement} el @param {Scope} scope @param {LineWriter} writer */
function renderImageMap(el, scope, writer) {
  const root = /** @type {Document} */ (el.getRootNode());
  for (const area of root.querySelectorAll(`map[name="${CSS.escape(el.useMap.slice(1))}"] area[href]`))
    write(area, "link", nameOf(area, "link") || fallbackNameOf(area), scope, writer, el);
}

/** @param {Element} el @param {string} role @param {Scope} scope @param {LineWriter} writer */
function renderGroup(el, role, scope, writer) {
  const [name, value] = [nameOf(el, role), valueOf(el, role)];
  const hasContent = /dialog|alert/.test(role)
    ? el.textContent?.trim() || shadowOf(el) || el.querySelector("slot")
    : name || value;
  if (!hasContent || (name && scope.writtenName.includes(name.toLowerCase()))) return;
  writer.wrap();
  writer.add([0, role || "image", name.slice(0, 2 * NAME_LIMIT), value.slice(0, 2 * NAME_LIMIT), []], el, scope);
}

/**
 * Whether an element has too much content to use as its name. The content is then shown after it.
 * @param {Element} el @param {string} interaction
 */
const isContainer = (el, interaction) =>
  !interaction ||
  interaction === "dropzone" ||
  interaction === "row" ||
  el.localName === "tr" ||
  !!el.querySelector(CONTROL_SELECTOR) ||
  !!el.querySelector("li + li")?.checkVisibility() ||
  (el.textContent ?? "").length > 200;

/**
 * @param {Element} el @param {string} role @param {string} interaction @param {Scope} scope @param {string[]} room
 * @param {LineWriter | null} writer
 */
function renderInteractive(el, role, interaction, scope, room, writer) {
  const field = isField(el);
  const editor = !field && isEditor(el);
  if (!field && !room.length && el !== document.body) {
    const box = boxOf(el);
    const drawn = el instanceof SVGGeometryElement && box.width + box.height > 2; // a straight line has no breadth
    const flat = box.width <= 1 || box.height <= 1;
    if ((flat || box.right < 0) && !drawn && !isVisible(el) && !(box.right >= 0 && isLoadingImage(el)))
      return !isShrunk(el, box);
  }
  const native = CONTROLS.has(role);
  const holder = !native && (isContainer(el, interaction) || el.contains(scope.delegatedList));
  const content = native || holder || el.ariaLabel ? "" : normalizeWhitespace(contentText(el, namingOf(el)));
  const given = content || nameOf(el, holder ? "" : role) || (native || holder ? "" : labelOnShape(el));
  const name = READABLE.test(given)
    ? given
    : holder
      ? (interaction !== "row" && unlessGenerated(el.getAttribute("id"))) || ""
      : fallbackNameOf(el);
  if (writer) {
    const called =
      native || /^(gridcell|columnheader|rowheader|dialog|image)$/.test(role) ? role : interaction || "pane";
    const facts = write(el, called, name, scope, writer);
    const states = facts[4];
    if (editor && !codeEditorOf(el) && !maskedFields.has(el)) addRichText(el, facts);
    if (native && el.getAttribute("draggable") === "true") states.push("draggable");
    if (room.length) states.push("scrolls " + room.join("/"));
  }
  if (LEAVES.has(el.localName)) return false;
  if (role === "listbox" || holder) return true;
  const value = valueOf(el, role);
  scope.writtenName = normalizeWhitespace(
    `${name.slice(0, MAX_SHOWN_LENGTH)} ${value.slice(0, MAX_SHOWN_LENGTH)}`,
  ).toLowerCase();
  scope.insideControl = true;
  if (editor) scope.editor = el;
  return !editor || value.length > MAX_SHOWN_LENGTH || !!el.querySelector(CONTROL_SELECTOR);
}

/** @param {Element} editor @param {import("./types.js").Facts} facts */
function addRichText(editor, facts) {
  facts[3] = textWithLists(editor)?.slice(0, Math.max(facts[3].length, NAME_LIMIT + 1000)) ?? facts[3];
  const caret = caretStateOf(editor);
  if (caret) facts[4].push(caret);
}

/** Whether the element only draws text that the view already gives as an editor's value. @param {Element} el */
function repeatsCode(el) {
  if (!CODE_DRAWING.test(el.className) || el.hasAttribute("contenteditable")) return false;
  const input = el.closest(CODE_ROOTS)?.querySelector(CODE_INPUTS);
  return !!input && !!visibleProxyOf(input) && codeOf(input).length <= MAX_SHOWN_LENGTH;
}
