// A copy of the document at the moment when the page calls `print()`. Python prints the copy, because the page
// itself often changes back, or closes, as soon as that call returns.

import { channel, emit } from "./channel.js";
import { shadows } from "./dom.js";

export function reportPrint() {
  const detail = { kind: "printed", html: printableHtml(document), title: document.title, url: document.baseURI };
  // A popup that its opener has written may close before Python listens to it, so the opener reports for it.
  try {
    if (!(channel + "emit" in globalThis))
      return void opener.performance.dispatchEvent(new CustomEvent(channel + "event", { detail }));
  } catch {
    // It has no opener, or one of another origin.
  }
  emit(detail);
}

/** The document as HTML with no scripts, and with its fields' values and its drawings. @param {Document} source */
function printableHtml(source) {
  const inert = document.implementation.createHTMLDocument();
  const root = /** @type {Element} */ (printableCopy(source.documentElement, inert));
  root.querySelector("head")?.append(...source.adoptedStyleSheets.map((sheet) => styleElementFor(sheet, inert)));
  return (source.compatMode === "BackCompat" ? "" : "<!doctype html>") + root.outerHTML;
}

/** @param {Node} node @param {Document} inert A document that loads nothing. @returns {Node | string} */
function printableCopy(node, inert) {
  if (node.nodeType !== Node.ELEMENT_NODE) return inert.importNode(node);
  const el = /** @type {any} */ (node);
  if (el.matches("script, noscript, meta")) return "";
  const copy = el.localName === "canvas" ? pictureOfCanvas(el, inert) : inert.importNode(el);
  const shadow = el.shadowRoot ?? shadows.get(el);
  if (shadow) {
    const template = copy.appendChild(inert.createElement("template"));
    template.setAttribute("shadowrootmode", "open");
    template.content.append(...[...shadow.childNodes].map((child) => printableCopy(child, inert)));
    for (const sheet of shadow.adoptedStyleSheets) template.content.append(styleElementFor(sheet, inert));
  }
  for (const child of el.childNodes) copy.append(printableCopy(child, inert));

  if (el.localName === "input") {
    copy.setAttribute("value", el.type === "password" ? "*".repeat(el.value.length) : el.value);
    copy.toggleAttribute("checked", el.checked);
  } else if (el.localName === "textarea") copy.textContent = el.value;
  else if (el.localName === "option") copy.toggleAttribute("selected", el.selected);
  // Libraries add rules to an empty style element, where its text does not show them.
  else if (el.localName === "style" && el.sheet && !el.textContent.trim()) copy.textContent = cssTextOf(el.sheet);
  else if (el.localName === "iframe" && el.contentDocument?.documentElement)
    copy.setAttribute("srcdoc", printableHtml(el.contentDocument));
  return copy;
}

/** @param {HTMLCanvasElement} canvas @param {Document} inert */
function pictureOfCanvas(canvas, inert) {
  const image = inert.createElement("img");
  for (const attribute of canvas.attributes) image.setAttributeNode(/** @type {Attr} */ (attribute.cloneNode()));
  try {
    image.src = canvas.toDataURL();
  } catch {
    // A canvas that holds another site's picture cannot be read.
  }
  return image;
}

/** @param {CSSStyleSheet} sheet */
const cssTextOf = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n");

/** @param {CSSStyleSheet} sheet @param {Document} inert */
const styleElementFor = (sheet, inert) =>
  Object.assign(inert.createElement("style"), { textContent: cssTextOf(sheet) });
