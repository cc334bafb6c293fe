// Finds what main_world.js cannot have seen: closed shadow roots that the HTML parser made, and anything that the page
// did before we attached. Python asks CDP about each such node once, and takes the view again if it learns something.

import { deepQuery, shadowOf, shadows, tagOf } from "../dom.js";
import { listeners } from "../listeners.js";
import { identityOf, nodesById } from "../node_ids.js";
import { wordSet } from "../text.js";
import { scanLater } from "./floating.js";

const HOSTS = wordSet("article aside blockquote div footer h1 h2 h3 h4 h5 h6 header main nav p section span");

/**
 * The document, if it loaded before this script ran. Not a boolean: a same-origin frame reuses this world for its next
 * document.
 */
let preexistingDocument = document.documentElement ? document : null;
/** @type {WeakSet<Element>} */
const probed = new WeakSet();
/** @type {Map<string, boolean>} The custom tags that were asked about, and whether one had a closed root. */
const closedTags = new Map();
/** @type {number[]} */
let possibleHosts = [];
/** @type {(Document | ShadowRoot)[]} Roots that may have listeners from before main_world.js ran. */
const unprobedRoots = [];
const MOST_ROOTS = 500;

/**
 * Note an element that may have a closed shadow root: a custom element, or an empty one that takes up space.
 * @param {Element} el @param {CSSStyleDeclaration} style
 */
export function considerAsClosedHost(el, style) {
  const tag = tagOf(el);
  const custom = tag.includes("-");
  if (!custom && (!HOSTS.has(tag) || el.firstElementChild || /\S/.test(el.textContent ?? ""))) return;
  if (possibleHosts.length >= 200 || probed.has(el)) return;
  if ((custom && closedTags.get(tag) !== false) || (!el.firstElementChild && isFilled(el, style))) {
    if (custom && !closedTags.has(tag)) closedTags.set(tag, false);
    probed.add(el);
    possibleHosts.push(identityOf(el).id);
  }
}

/**
 * Whether an empty element has a height that its style does not explain.
 * @param {Element} el @param {CSSStyleDeclaration} style
 */
function isFilled(el, style) {
  const box = el.getBoundingClientRect();
  if (!box.width || box.height <= parseFloat(style.paddingTop) + parseFloat(style.paddingBottom) + 4) return false;
  if (/\S/.test(el.textContent ?? "") || String(el.computedStyleMap().get("height")) !== "auto") return false;
  return ["::before", "::after"].every((pseudo) => getComputedStyle(el, pseudo).content === "none");
}

export function takeProbeRequest() {
  if (preexistingDocument === document) {
    for (const el of [document, ...deepQuery(document, "*")]) {
      const root = el instanceof Element ? shadowOf(el) : el;
      if (root) unprobedRoots.push(root);
    }
  }
  const roots = unprobedRoots.splice(0).slice(0, MOST_ROOTS);
  const request = { roots: roots.map((root) => identityOf(root).id), hosts: possibleHosts };
  [preexistingDocument, possibleHosts] = [null, []];
  return roots.length || request.hosts.length ? request : null;
}

/** @param {Record<string, number[]>} learnt Nodes, by "shadow" or by what they listen for. */
export function applyProbeResult(learnt) {
  for (const [kind, ids] of Object.entries(learnt)) {
    for (const node of ids.map((id) => nodesById.get(id)?.deref())) {
      if (node instanceof Element) listeners[kind].add(node);
      if (!(node instanceof ShadowRoot)) continue;
      shadows.set(node.host, node);
      unprobedRoots.push(node);
      closedTags.set(node.host.localName, true);
      scanLater(node.host);
    }
  }
}
