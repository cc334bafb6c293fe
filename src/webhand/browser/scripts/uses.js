// What there is to say of one element: its facts, and whether it can be used though it has no role.

/** @param {Element} el @param {string} role @param {string} name @param {Wish} [request] @returns {Facts} */
function factsOf(el, role, name, request) {
  /** @type {Record<string, unknown>} */
  const more = {};
  if (role === "link" && el instanceof HTMLAnchorElement) more.url = el.href.length < 4000 ? el.href : "";
  if (el instanceof HTMLSelectElement) {
    more.count = el.length;
    if (el.length <= 12)
      more.options = [...el.options].filter((option) => !option.hidden).map((option) => option.label);
  }
  if (isField(el) && el.matches(":user-invalid") && !veiled.has(el)) more.error = el.validationMessage;
  const placeholder = el.getAttribute("placeholder");
  if (placeholder && squash(placeholder) !== name && isField(el) && !el.value) more.placeholder = placeholder;
  if (request?.xpaths) more.xpath = xpathOf(el);
  if (request?.boxes) more.box = edges(boxOf(faceOf(el) ?? el));
  if (request?.boxes && veiled.has(el) && !isPassword(el)) more.veiled = true;
  const reach = NAME_LIMIT + (request?.margin ?? 1000);
  return [refOf(el), role, name.slice(0, reach), valueOf(el, role).slice(0, reach), statesOf(el, role), more];
}

/** Facts about any element, control or not. @param {Element} el @returns {Facts} */
function describe(el) {
  const role = roleOf(el);
  const control = CONTROLS.has(role);
  const text = control || !(el instanceof HTMLElement) || el.childElementCount > 50 ? "" : squash(el.innerText);
  const name = nameOf(el, role) || text || hintOf(el);
  const plain = isPressable(el) || getComputedStyle(el).cursor === "pointer" ? "clickable" : el.localName;
  return factsOf(el, role || plain, name, { budget: null, margin: 1000, xpaths: true });
}

/** @param {DOMRect} box */
const edges = (box) => [box.left, box.top, box.right, box.bottom];

/** @param {Element} el */
const isPressable = (el) =>
  listeners.press.has(el) ||
  el.hasAttribute("onclick") ||
  el.hasAttribute("onmousedown") ||
  el.hasAttribute("ondblclick");

/**
 * Why an element with no role of a control still gets a ref, or "".
 * @param {Element} el @param {string} cursor @param {Scope} scope
 */
function useOf(el, cursor, scope) {
  if (el.getAttribute("draggable") === "true" && el.localName !== "img") return "draggable";
  const grips = /^(grab|move|all-scroll|.*-resize)$/.test(cursor);
  const points = (cursor === "pointer" || grips) && !scope.pointer;
  const presses = isPressable(el);
  if (listeners.drop.has(el) || el.hasAttribute("ondrop")) {
    if (!listeners.root.has(el) && el !== document.body && !scope.owned) return "dropzone";
  }
  const hovers = listeners.hover.has(el) || el.hasAttribute("onmouseover") || el.hasAttribute("onmouseenter");
  if (!points && !presses && !hovers) return "";
  if (listeners.root.has(el) || /^(html|body|ul|ol|table|tbody|form)$/.test(el.localName)) return "";
  if (el instanceof HTMLLabelElement && el.control && faceOf(el.control)) return "";
  if (scope.owned && (!presses || squash(el.textContent ?? "") === scope.said)) return "";
  // A wrapper adds nothing to the controls that it holds, and a large one only listens on their behalf.
  const inner = el.firstElementChild && [...el.querySelectorAll(CONTROL_SELECTOR)];
  if (
    inner?.length &&
    squash(inner.map((control) => control.textContent).join("")).replaceAll(" ", "") ===
      (el.textContent ?? "").replace(/\s/g, "")
  )
    return "";
  if (!points && el.firstElementChild) {
    if (boxOf(el).height > 300) return "";
    const speaks = (/** @type {Element} */ child) => isPressable(child) || getComputedStyle(child).cursor === "pointer";
    if (cursor !== "pointer" && el.childElementCount > 1 && [...el.querySelectorAll(":scope > *")].every(speaks))
      return "";
  }
  if (grips) return "draggable";
  return points || presses ? "clickable" : "hoverable";
}

/** @param {Element} el @param {CSSStyleDeclaration} style @returns {string[]} The directions that hold more. */
function scrollRoom(el, style) {
  const room = [];
  if (/auto|scroll/.test(style.overflowY)) {
    if (el.scrollTop > 1) room.push("up");
    if (el.scrollHeight - el.clientHeight - el.scrollTop > 2) room.push("down");
  }
  if (/auto|scroll/.test(style.overflowX) && el.scrollWidth - el.clientWidth > 2) {
    const [back, on] = style.direction === "rtl" ? ["right", "left"] : ["left", "right"];
    if (Math.abs(el.scrollLeft) > 1) room.push(back);
    if (el.scrollWidth - el.clientWidth - Math.abs(el.scrollLeft) > 2) room.push(on);
  }
  return room;
}
