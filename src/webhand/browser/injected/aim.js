// Finds targets, and the point at which a press reaches one and nothing else.

/** @param {string} selector @returns {Element[]} */
function matches(selector) {
  try {
    if (!/^(xpath=|\(*\.{0,2}\/)/.test(selector)) {
      return deepQuery(document, selector.replace(/^css=/, ""));
    }
    const found = document.evaluate(
      selector.replace(/^xpath=/, ""),
      document,
      null,
      XPathResult.ORDERED_NODE_SNAPSHOT_TYPE,
    );
    const nodes = Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index));
    if (!nodes.length && /^\/html\[1\]/.test(selector)) return follow(selector);
    return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
  } catch (error) {
    if (error instanceof DOMException || error instanceof TypeError) throw new Problem("selector");
    throw error;
  }
}

function selectableText() {
  const values = deepQuery(document, "*").flatMap((el) => [...el.attributes].map((attribute) => attribute.value));
  return [document.documentElement?.textContent, ...values].join("\n");
}

/** Follow one of our own XPaths, in which `//` enters a shadow root. @param {string} xpath */
function follow(xpath) {
  /** @type {ParentNode | undefined} */
  let at = document;
  for (const step of xpath.slice(1).split("/")) {
    const [, tag, position] = step.match(/^(?:\*\[name\(\)=")?([^"[]+)(?:"\])?\[(\d+)\]$/) ?? [];
    if (step) at = at && [...at.children].filter((el) => tag === "*" || el.localName === tag)[Number(position) - 1];
    else at = at instanceof Element ? shadowOf(at) : undefined;
  }
  return at instanceof Element ? [at] : [];
}

/** @param {string} selector @param {number | null} limit Given for a target, where hidden matches yield to visible ones. */
function query(selector, limit) {
  const all = matches(selector);
  const visible = limit && all.length > 1 ? all.filter((el) => faceOf(el)) : all;
  const found = visible.length ? visible : all;
  return { count: found.length, found: found.slice(0, limit ?? undefined).map(describe) };
}

/** @param {number} id */
const describeId = (id) => describe(elementOf(id));

/** The control that a press on this element would work. @param {Element} el */
function controlAround(el) {
  for (const outer of lineage(el)) {
    if (outer instanceof HTMLLabelElement && outer.control) return outer.control;
    if (CONTROLS.has(roleOf(outer)) || (isPressable(outer) && boxOf(outer).height < 300 && !listeners.root.has(outer)))
      return outer;
  }
  return el;
}

/** @param {number} x @param {number} y */
function describeAt(x, y) {
  const el = elementAt(x, y);
  if (!el) throw new Problem("outside", { width: innerWidth, height: innerHeight });
  return describe(controlAround(el));
}

/** Where a frame's own coordinates start in this one, and their scale. @param {number} id */
function frameOrigin(id) {
  const el = /** @type {HTMLElement} */ (elementOf(id));
  const [box, style] = [boxOf(el), getComputedStyle(el)];
  const scale = box.width / el.offsetWidth || 1;
  return [
    box.left + (el.clientLeft + parseFloat(style.paddingLeft)) * scale,
    box.top + (el.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  ];
}

/** Whether a press on `hit` counts as one on `el`. @param {Element} el @param {Element | null} hit */
function reaches(el, hit) {
  const face = faceOf(el) ?? el;
  for (const outer of lineage(hit)) {
    if (outer === el || outer === face || (outer instanceof HTMLLabelElement && outer.control === el)) return true;
    // A card's middle may be its Delete button, and a label's may be a link.
    if (outer.matches(CONTROL_SELECTOR) && !fills(outer, face)) return false;
  }
  if (!hit) return false;
  if (getComputedStyle(el).pointerEvents === "none" && !CONTROLS.has(roleOf(el))) return holds(hit, el);
  // A field's own decoration, such as a placeholder or a drawn tick box, lies over it inside one small wrapper.
  const wrapper = isField(el) && [...lineage(el)].slice(1, 4).find((outer) => holds(outer, hit));
  return (
    !!wrapper &&
    wrapper !== document.body &&
    boxOf(wrapper).height < boxOf(el).height + 30 &&
    boxOf(hit).height < boxOf(el).height + 30 &&
    !isPressable(hit)
  );
}

/** @param {Element} inner @param {Element} outer */
function fills(inner, outer) {
  const only = outer.querySelectorAll(CONTROL_SELECTOR).length <= 1 && holds(outer, inner);
  return (
    only && squash(outer.textContent ?? "").length <= squash(inner.textContent ?? "").length + (isField(inner) ? 40 : 0)
  );
}

/** Points to try, the middle first. @param {Element} face @returns {[number, number][]} */
function pointsOn(face) {
  let boxes = [...face.getClientRects()].filter((box) => box.width > 1 && box.height > 1);
  if (!boxes.length) boxes = [...childrenOf(face)].map(boxOf).filter((box) => box.width && box.height);
  if (face instanceof HTMLAreaElement) boxes = areaBoxes(face);
  const spots = [
    [0.5, 0.5],
    [0.15, 0.5],
    [0.85, 0.5],
    [0.5, 0.15],
    [0.5, 0.85],
    [0.04, 0.1],
    [0.96, 0.9],
  ];
  return boxes
    .filter(onScreen)
    .slice(0, 4)
    .flatMap((box) => {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      return spots.map(([x, y]) => /** @type {[number, number]} */ ([left + width * x, top + height * y]));
    });
}

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const image = document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`);
  if (!image) return [];
  image.scrollIntoView({ block: "nearest", behavior: "instant" });
  const numbers = area.coords.split(",").map(Number);
  const corners = area.shape.startsWith("circ") ? numbers.slice(0, 2) : numbers;
  const mean = (/** @type {number} */ axis) =>
    (2 * corners.reduce((sum, n, index) => sum + (index % 2 === axis ? n : 0), 0)) / corners.length;
  return [new DOMRect(boxOf(image).left + mean(0) - 2, boxOf(image).top + mean(1) - 2, 4, 4)];
}

/** @param {Element} hit @param {Element} el */
function coveredBy(hit, el) {
  const apart = [...lineage(hit)].filter((outer) => !holds(outer, el));
  const cover = apart.findLast((outer) => /fixed|absolute|sticky/.test(getComputedStyle(outer).position)) ?? hit;
  const scope = cover.querySelector(CONTROL_SELECTOR) ? [cover] : [...(layers().above ?? [cover])];
  const controls = scope.flatMap((top) => deepQuery(top, CONTROL_SELECTOR + ",[onclick]")).filter(isVisible);
  const hovered = apart.some((outer) => outer.matches(":hover") && outer !== cover && holds(outer, cover));
  const tip = hovered || !!hit.closest("[role=tooltip]") || !!cover.querySelector("[role=tooltip]");
  return new Problem("covered", {
    cover: describe(cover),
    controls: [...new Set(controls)].slice(0, 6).map(describe),
    tip,
  });
}

/** @type {ScrollLogicalPosition[][]} Down and across: to get out from under sticky bars and columns. */
const ALIGNMENTS = [
  ["center", "nearest"],
  ["center", "center"],
  ["end", "nearest"],
  ["start", "nearest"],
];

/**
 * Scroll to an element if need be, and give a point on it.
 * @param {number} id @param {{enabled?: boolean, centre?: boolean, still?: boolean, stay?: boolean, loose?: boolean}} how
 *   `still`: wait a frame first. `stay`: do not scroll. `loose`: never mind what lies over it.
 */
async function aim(id, how) {
  const el = elementOf(id);
  for (const limit = performance.now() + 3000; isBlankIcon(el) && performance.now() < limit; forget()) {
    if (!how.stay) el.scrollIntoView({ block: "nearest", behavior: "instant" }); // it may load only once on screen
    await nextFrame();
  }
  const face = el instanceof HTMLAreaElement ? el : faceOf(el);
  if (!face) throw new Problem("hidden");
  if (how.enabled && isOff(el) && !(await wakesOnLeaving(id))) throw new Problem("disabled");
  await comeToRest(face);
  const find = () => pointsOn(face).find(([x, y]) => how.loose || reaches(el, elementAt(x, y)));
  let point = how.centre ? undefined : find();
  const scrolled = !point && !how.stay;
  const boxed = face.getClientRects().length ? face : (face.firstElementChild ?? parentOf(face) ?? face);
  for (const [block, inline] of scrolled ? ALIGNMENTS : []) {
    boxed.scrollIntoView({ block, inline, behavior: "instant" });
    // A list may ignore the pointer while it scrolls, which more scrolling would only prolong.
    if ((point = find()) || getComputedStyle(face).pointerEvents === "none") break;
  }
  // The page answers a scroll in the next frame, perhaps by moving or recycling the target.
  if (scrolled || how.still) {
    await nextFrame();
    if (window !== top) await nextFrame();
    forget();
    elementOf(id);
    point = find();
  }
  if (point) return point;
  const [middle] = pointsOn(face);
  const hit = middle && elementAt(...middle);
  if (!hit) throw new Problem("unreachable");
  if (holds(hit, el)) throw new Problem(el.closest("[inert]") ? "inert" : "unreachable");
  const problem = coveredBy(hit, el);
  if (how.enabled) leaveFieldOf(hit, el);
  throw problem;
}

/** @param {Element} el */
const isOff = (el) => isDisabled(el) || !!el.closest("button:disabled");

/** A form may check a field, and enable its button, only when the field is left. @param {number} id */
async function wakesOnLeaving(id) {
  const field = focused();
  if (!isField(field) || !field.value || field.ariaExpanded === "true") return false;
  field.blur();
  await nextFrame();
  forget();
  if (!isOff(elementOf(id))) return true;
  if (document.activeElement === document.body) field.focus({ preventScroll: true });
  return false;
}

/** Suggestions or a calendar hang from a field until it is left, as the action would leave it. @param {Element} hit @param {Element} el */
function leaveFieldOf(hit, el) {
  const field = focused();
  const popup = [...lineage(hit)].findLast((outer) => isAfloat(outer) && !holds(outer, el));
  if (!popup || !isField(field) || field === el || holds(popup, field) || holds(el, field)) return;
  const [from, box] = [boxOf(field), boxOf(popup)];
  const gap = Math.min(Math.abs(box.top - from.bottom), Math.abs(from.top - box.bottom));
  if (gap < 30 && box.left < from.right && box.right > from.left) field.blur();
}

/** @param {Element} el */
const isBlankIcon = (el) => !(boxOf(el).width && boxOf(el).height) && el.checkVisibility() && awaitsPicture(el);

/** Wait for the short animations that carry an element along. @param {Element} el */
async function comeToRest(el) {
  const moving = document.getAnimations().filter((animation) => {
    const moved = movedBy(animation);
    return moved && holds(moved, el);
  });
  if (!moving.length) return;
  const limit = new Promise((resolve) => setTimeout(resolve, 1000));
  await Promise.race([Promise.allSettled(moving.map((animation) => animation.finished)), limit]);
  forget();
}

/** Carry a point in a child frame over into this one. @param {number} id @param {[number, number]} point */
function liftPoint(id, [x, y]) {
  const [left, top, scale] = frameOrigin(id);
  const [frame, hit] = [elementOf(id), elementAt(left + x * scale, top + y * scale)];
  if (hit !== frame) throw hit && !holds(hit, frame) ? coveredBy(hit, frame) : new Problem("unreachable");
  return [left + x * scale, top + y * scale];
}

/** @type {{id: number, verdict: "" | "hit" | "miss", outer: boolean, clicked?: boolean, left?: {field: Element, place: string}} | null} */
let guarded = null;

/**
 * The page may change between aiming and pressing, so a press that would land elsewhere is swallowed.
 * @param {number} id @param {boolean} strict @param {boolean} outer The element is a frame that holds the target.
 */
function guard(id, strict, outer) {
  elementOf(id);
  guarded = { id, verdict: strict ? "" : "hit", outer };
  watchPresses(); // again, since `document.open` removes all listeners
}

function watchPresses() {
  for (const type of [
    "pointerdown",
    "mousedown",
    "pointerup",
    "mouseup",
    "click",
    "auxclick",
    "dblclick",
    "contextmenu",
  ]) {
    addEventListener(type, checkPress, true);
  }
}

/** @param {Event} event */
function checkPress(event) {
  if (!guarded || !event.isTrusted || !(event instanceof MouseEvent)) return;
  if (!guarded.verdict) {
    forget();
    const el = numbered.get(guarded.id)?.deref();
    // A press meant for a frame's content is never heard out here, unless the browser's map of the frames is behind.
    const usable = el instanceof Element && !guarded.outer && !isRecycled(el);
    const hit = usable && reaches(el, elementAt(event.clientX, event.clientY));
    guarded.verdict = hit ? "hit" : "miss";
    const field = focused();
    if (hit && isField(field) && field !== el) guarded.left = { field, place: placeOf(el) };
  }
  guarded.clicked ||= event.type === "click";
  // An icon that swaps its picture under the pointer has no size until the new one loads, so the click would miss.
  const pressed = event.type === "pointerup" && numbered.get(guarded.id)?.deref();
  if (pressed instanceof Element && (forget(), isBlankIcon(pressed) || wasPushedAway(pressed, event)))
    guarded.verdict = "miss";
  if (event.type === "click" && guarded.verdict === "hit" && fellThrough(guarded.id, event)) guarded.verdict = "miss";
  if (guarded.verdict === "miss") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** @type {WeakSet<Element>} Each gets one more try, since a page may also send a click outwards on purpose. */
const fallen = new WeakSet();

/** Whether a click went to what holds an icon, which had no size for a moment. @param {number} id @param {Event} click */
function fellThrough(id, { target }) {
  const el = numbered.get(id)?.deref();
  if (!(el instanceof Element && target instanceof Element) || target === el || !target.contains(el)) return false;
  const style = getComputedStyle(el);
  const pictured = el instanceof HTMLImageElement || style.content.startsWith("url(");
  return pictured && style.pointerEvents !== "none" && !fallen.has(el) && !!fallen.add(el);
}

/** @param {Element} el */
const placeOf = (el) => edges(boxOf(faceOf(el) ?? el)).join();

/**
 * A field that is left may show its error, which moves or disables the target between the press and the release.
 * @param {Element} el @param {MouseEvent} release
 */
function wasPushedAway(el, release) {
  const left = guarded?.left;
  if (!left || focused() === left.field || !el.isConnected || !faceOf(el)) return false;
  if (isOff(el)) return true;
  if (placeOf(el) === left.place) return false;
  const answered = el.ariaExpanded === "true" || el.ariaSelected === "true" || isRecycled(el);
  return !answered && !reaches(el, elementAt(release.clientX, release.clientY));
}

function unguard() {
  const { id = 0, verdict, left, clicked } = guarded ?? {};
  guarded = null;
  const el = numbered.get(id)?.deref();
  const lost = !!left && !clicked && !el?.isConnected && focused() !== left.field;
  return { verdict, lost };
}
