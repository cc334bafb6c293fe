// What there is to say of one element: its facts, and whether it can be used though it has no role.

/** @param {Element} el @param {string} role @param {string} name @param {Wish} [request] @returns {Facts} */
function factsOf(el, role, name, request) {
  /** @type {Record<string, unknown>} */
  const more = {};
  if (role === "link" && el instanceof HTMLAnchorElement) more.url = el.href.length < 4000 ? el.href : "";
  if (el instanceof HTMLSelectElement) {
    more.count = el.length;
    const asked = el.length <= 300 && request?.root === identityOf(el).id;
    if (el.length <= 12 || asked || (request?.boxes && roleOf(el) === "listbox"))
      more.options = [...el.options].filter((option) => !option.hidden).map((option) => option.label);
  }
  if (isField(el) && el.matches(":user-invalid") && !veiled.has(el)) more.error = el.validationMessage;
  const placeholder = el.getAttribute("placeholder");
  if (placeholder && squash(placeholder) !== name && isField(el) && !el.value) more.placeholder = placeholder;
  if (!request) more.xpath = xpathOf(el);
  else if (request.xpaths) more.path = pathIndexOf(el);
  if (request?.boxes) more.box = edges(boxOf(faceOf(el) ?? el));
  if (request?.boxes && veiled.has(el) && !isPassword(el)) more.veiled = true;
  const reach = request?.boxes ? Infinity : NAME_LIMIT + (request?.margin ?? 1000);
  return [refOf(el), role, name.slice(0, reach), valueOf(el, role).slice(0, reach), statesOf(el, role), more];
}

/** Facts about any element, control or not. @param {Element} el @returns {Facts} */
function describe(el) {
  const role = roleOf(el);
  const control = CONTROLS.has(role);
  const text = control || !(el instanceof HTMLElement) || el.childElementCount > 50 ? "" : squash(el.innerText);
  const name = nameOf(el, role) || text || hintOf(el);
  const style = getComputedStyle(el);
  const drags = el.getAttribute("draggable") === "true" || grips(style.cursor);
  const use = drags || (style.cursor !== "pointer" && takesTouch(style)) ? "draggable" : "";
  const plain = use || (isPressable(el) || style.cursor === "pointer" ? "clickable" : tagOf(el).replace(/[^\w-]/g, ""));
  return factsOf(el, role || plain, name);
}

/** @param {DOMRect} box */
const edges = (box) => [box.left, box.top, box.right, box.bottom];

/** @param {Element} el */
const isPressable = (el) =>
  listeners.press.has(el) ||
  el.hasAttribute("onclick") ||
  el.hasAttribute("onmousedown") ||
  el.hasAttribute("onmouseup") ||
  el.hasAttribute("onpointerdown") ||
  el.hasAttribute("oncontextmenu") ||
  el.hasAttribute("ondblclick");

/** @param {Element} el */
const isListening = (el) => listeners.press.has(el) || listeners.hover.has(el) || listeners.drop.has(el);

/** @param {string} cursor */
const grips = (cursor) =>
  cursor === "grab" || cursor === "move" || cursor === "all-scroll" || cursor.endsWith("-resize");

/** @param {string} cursor */
const invites = (cursor) => cursor !== "auto" && (cursor === "pointer" || cursor === "zoom-in" || grips(cursor));

/** What is dragged must keep the browser from scrolling under a finger. @param {CSSStyleDeclaration} style */
const takesTouch = (style) => style.touchAction === "none";

/** Of a box's many handles, the corner does all that the others do. @param {Element} el @param {string} cursor */
const isSpareHandle = (el, cursor) =>
  /^([nsew]|n[ew]|sw)-resize$/.test(cursor) &&
  !el.hasChildNodes() &&
  [...(el.parentElement?.children ?? [])].slice(-9).some((other) => getComputedStyle(other).cursor === "se-resize");

/** These only ever listen on behalf of what they hold. */
const CONTAINERS = words("html body ul ol table tbody form");

/**
 * Why an element with no role of a control still gets a ref, or "".
 * @param {Element} el @param {CSSStyleDeclaration} style @param {Scope} scope
 */
function useOf(el, style, scope) {
  const cursor = style.cursor;
  if (el.getAttribute("draggable") === "true" && el.localName !== "img") return "draggable";
  if (listeners.root.has(el)) return "";
  const drops = listeners.drop.has(el) || el.hasAttribute("ondrop");
  if (drops && el !== document.body && !scope.owned) return "dropzone";
  const points = invites(cursor) && !scope.pointer;
  const presses = isPressable(el);
  const hovers = listeners.hover.has(el) || el.hasAttribute("onmouseover") || el.hasAttribute("onmouseenter");
  const drags = (presses || scope.heard) && cursor !== "pointer" && takesTouch(style);
  if ((!points && !presses && !hovers && !drags) || CONTAINERS.has(el.localName)) return "";
  if (el instanceof HTMLLabelElement && el.control && faceOf(el.control)) return "";
  if (scope.owned && (!presses || squash(textIn(el)).toLowerCase() === scope.said)) return "";
  if (el.firstElementChild && !points && listensForOthers(el, cursor)) return "";
  if ((el.firstElementChild || shadowOf(el)) && onlyWraps(el)) return "";
  const before = previousOf(el);
  if (isField(before) && faceOf(before) === el) return "";
  if (!presses && !hovers && !drags && lendsCursor(el)) return "";
  if (grips(cursor) || drags) return isSpareHandle(el, cursor) ? "" : "draggable";
  return points || presses ? "clickable" : "hoverable";
}

/** @param {Element} el */
const textIn = (el) => (el.getRootNode() === document ? (el.textContent ?? "") : contentText(el, namingOf(el)));

/** @param {Element} el @param {string} cursor */
function listensForOthers(el, cursor) {
  if (boxOf(el).height > 300 && (!el.hasAttribute("onclick") || el.querySelector(CONTROL_SELECTOR))) return true;
  if (cursor === "pointer") return false;
  /** @param {Element} child */
  const speaks = (child, style = getComputedStyle(child)) =>
    isPressable(child) || invites(style.cursor) || takesTouch(style);
  while (el.firstElementChild && el.childElementCount === 1 && !speaks(el.firstElementChild)) el = el.firstElementChild;
  // Among many, as in a calendar, a few may be out of use.
  const children = [...childElementsOf(el)].slice(0, 50);
  return children.length > 1 && children.filter((child) => speaks(child)).length >= Math.min(children.length, 5);
}

/** Whether all that it shows listens for itself. @param {Element} el */
function lendsCursor(el) {
  if (!el.firstElementChild || !isPressable(el.firstElementChild)) return false;
  return [...el.childNodes].every((node) =>
    node instanceof Element ? isPressable(node) || CONTAINERS.has(node.localName) : !node.textContent?.trim(),
  );
}

/** Whether it adds no words to the controls that it holds. @param {Element} el */
function onlyWraps(el) {
  const controls = `${CONTROL_SELECTOR},label:has(input),[role^=menuitem],[role=tab],[role=option],[role=combobox],[role=radio],[role=switch],[role=slider]`;
  let wraps = false;
  /** @param {Node} node @returns {boolean} */
  const speaks = (node) => {
    if (!(node instanceof Element)) return node instanceof Text && /[^\s\u200b]/.test(node.data);
    if (node.ariaHidden === "true" || tagOf(node) === "style") return false;
    if (!node.matches(controls)) return [...childrenOf(node)].some(speaks);
    // A component may take the presses in its control's stead.
    if (shadowOf(el) && getComputedStyle(node).pointerEvents === "none" && !isDisabled(node)) return true;
    wraps ||= !!faceOf(node) || !!node.querySelector(controls);
    return false;
  };
  return ![...childrenOf(el)].some(speaks) && wraps;
}

/** @param {Element} el @param {CSSStyleDeclaration} style @returns {string[]} The directions that hold more. */
function scrollRoom(el, style) {
  const room = [];
  if (/auto|scroll/.test(style.overflowY)) {
    // A pane that fills from its foot, as a chat does, counts from there.
    const [back, on] = style.flexDirection === "column-reverse" ? ["down", "up"] : ["up", "down"];
    if (Math.abs(el.scrollTop) > 1) room.push(back);
    if (el.scrollHeight - el.clientHeight - Math.abs(el.scrollTop) > 2) room.push(on);
  }
  if (/auto|scroll/.test(style.overflowX) && el.scrollWidth - el.clientWidth > 2) {
    const [back, on] = style.direction === "rtl" ? ["right", "left"] : ["left", "right"];
    if (Math.abs(el.scrollLeft) > 1) room.push(back);
    if (el.scrollWidth - el.clientWidth - Math.abs(el.scrollLeft) > 2) room.push(on);
  }
  return room;
}
