// Fields: what kind each is, and the steps of filling one that a keyboard cannot take.

const SET_DIRECTLY = words("date time datetime-local month week color range");

/** @type {Record<string, WeakSet<Node>>} Nodes by what they listen for. */
const fieldListeners = { change: new WeakSet(), input: new WeakSet(), typing: new WeakSet() };

/** The field that a label or a wrapper stands for. @param {Element} el */
function fieldIn(el) {
  if (el instanceof HTMLLabelElement && el.control) return el.control;
  if (
    isField(el) ||
    /** @type {HTMLElement} */ (el).isContentEditable ||
    /^(button|link|checkbox|radio|switch|slider|listbox)$/.test(roleOf(el))
  )
    return el;
  const code = el.closest(CODE_ROOTS)?.querySelector(CODE_INPUTS);
  if (code) return code;
  const inner = deepQuery(el, "input,textarea,select,[contenteditable]," + CODE_INPUTS).filter((one) => faceOf(one));
  return inner.length === 1 ? inner[0] : el;
}

/** What takes the keys for an editor that draws its own text. @param {any} el @returns {{text: string} | undefined} */
const editContextOf = (el) => el.editContext;

/** @param {Element} el */
function kindOf(el) {
  const role = roleOf(el);
  if (el instanceof HTMLSelectElement) return "select";
  if (codeEditorOf(el)) return "code";
  if (/^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/.test(role)) return "toggle";
  if (el instanceof HTMLInputElement)
    return el.type === "file" ? "file" : SET_DIRECTLY.has(el.type) ? "preset" : role === "button" ? "" : "text";
  if (el instanceof HTMLTextAreaElement) return faceOf(el) && faceOf(el) !== el ? "editor" : "text";
  if (/** @type {HTMLElement} */ (el).isContentEditable) return "rich";
  if (editContextOf(el)) return "editor";
  return role === "combobox" || role === "listbox" || el.ariaHasPopup ? "list" : role === "slider" ? "slider" : "";
}

/** @param {number} id */
function inspectField(id) {
  const el = fieldIn(elementOf(id));
  const input = el instanceof HTMLInputElement ? el : null;
  return {
    ...fieldFactsOf(el),
    type: input?.type ?? "",
    // To keep a browser's autofill away, a field may be read-only until it has the focus.
    readonly:
      (el.hasAttribute("readonly") && !/readonly/i.test(el.getAttribute("onfocus") ?? "")) ||
      el.ariaReadOnly === "true",
    suggests: !!input?.list,
  };
}

/** What Python needs to know of an element before text goes into it. @param {Element} el */
function fieldFactsOf(el) {
  recordField(el);
  return {
    facts: describe(el),
    kind: kindOf(el),
    limit: el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement ? el.maxLength : -1,
    ...purposeOf(el),
    veiled: veiled.has(el),
    held: kindOf(el) ? heldIn(el) : null,
    commits: waitsForChange(el),
  };
}

/** Whether the page hears of this field's text only by `change`, which comes when the field is left. @param {Element} el */
function waitsForChange(el) {
  /** @param {Node} node @param {string} kind */
  const hears = (node, kind) =>
    fieldListeners[kind].has(node) || (node instanceof Element && node.hasAttribute("on" + kind));
  const keyed = ["input", "keydown", "keypress", "keyup"].some((type) => el.hasAttribute("on" + type));
  if (kindOf(el) !== "text" || keyed || hears(el, "typing") || roleOf(el) === "combobox") return false;
  return [...lineage(el), document].some((node) => hears(node, "change") && !hears(node, "input"));
}

/** Leave the field and come back, so that the browser itself sends `change`, and only once. @param {number} id */
function commitField(id) {
  const el = numbered.get(id)?.deref();
  if (!(el instanceof HTMLElement) || focused() !== el) return;
  el.blur();
  if (document.activeElement === document.body) el.focus({ preventScroll: true });
}

/** What has the keyboard. */
function inspectFocus() {
  const el = focused() ?? document.documentElement;
  const typed = /^(text|rich|editor|code|preset)$/.test(kindOf(el));
  return {
    ...fieldFactsOf(el),
    typed,
    keepsText: keepsText(el),
    idle: el === document.body && !typed,
    active: document.hasFocus(),
    boxed: isDigitBox(el),
  };
}

/** Keep the value of the field that has the keyboard out of every view. @param {number} id The field that should have it. */
function veilFocus(id) {
  const el = focused();
  const stayed = currentFieldOf(id) === el;
  if (el && (isField(el) || codeEditorOf(el))) veiled.add((awaitsSecret = el));
  return { ...inspectFocus(), stayed };
}

/** @type {Element | null} The field whose next input is a secret, or a key of one. */
let awaitsSecret = null;

/** A part of a secret would pass the mask. So an edit inside one replaces it all, and it cannot be carried off. */
function watchSecrets() {
  /** @type {WeakMap<Element, string>} */
  const secrets = new WeakMap();
  let before = "";
  /** @param {string} type @param {(field: HTMLInputElement, event: any) => unknown} then */
  const on = (type, then) =>
    addEventListener(type, (event) => event.isTrusted && then(/** @type {any} */ (focused()) ?? {}, event), true);
  on("beforeinput", (field) => (before = field.value));
  on("input", (field, event) => {
    const secret = secrets.get(field);
    if (field === awaitsSecret) secrets.set(field, field.value);
    else if (secret && before?.includes(secret) && !field.value.includes(secret)) field.value = event.data ?? "";
    awaitsSecret = null;
  });
  for (const type of ["copy", "cut", "dragstart"])
    on(
      type,
      (field, event) =>
        secrets.get(field) &&
        field.value.includes(secrets.get(field) ?? "") &&
        event.composedPath().includes(field) &&
        event.preventDefault(),
    );
}

/**
 * Gives what then has the keyboard, or null if the field refused it. `had` says that it had the keyboard already.
 * @param {number} id @param {"all" | "end" | "keep"} caret
 */
async function focusField(id, caret) {
  const old = numbered.get(id)?.deref();
  const redrawn = old && !old.isConnected && currentFieldOf(id);
  let el = /** @type {HTMLElement} */ (redrawn && redrawn.isConnected ? redrawn : elementOf(id));
  const had = focused() === el;
  const host = [...lineage(el)].find(isEditor) ?? el;
  /** @type {HTMLElement} */ (host).focus({ preventScroll: true });
  if (!had) await nextTask(); // a framework answers the focus only after this script has returned
  forget();
  if (!holds(host, focused())) {
    if (host.isConnected && faceOf(host)) return null;
    // The field has made way for another: either that one took the focus, or it is a copy that still needs it.
    const next = /^(text|rich)$/.test(kindOf(focused() ?? host)) ? focused() : currentField(host);
    if (!(next instanceof HTMLElement)) return null;
    (el = next).focus({ preventScroll: true });
    if (focused() !== el) return null;
  }
  if (caret === "all" && el.getAttribute("type") !== "password") veiled.delete(el);
  if (caret === "keep" || (caret === "end" && had) || kindOf(el) === "code") return { ...inspectFocus(), had };
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) el.select();
  else if (el.isContentEditable) getSelection()?.selectAllChildren(el);
  if (caret === "end") getSelection()?.modify("move", "forward", "documentboundary");
  return { ...inspectFocus(), had };
}

/** The field that has got the text, wherever the page has put it since. @param {number} id */
function readField(id) {
  const el = currentFieldOf(id);
  if (!el?.isConnected) {
    // An emptied field, or one box of a code, does not tell what the page has taken from it.
    const last = isField(el) && !isDigitBox(el) ? el.value : "";
    return { facts: null, text: last || null, usable: false, focused: false };
  }
  if (codeEditorOf(el)) acceptCodeEdit(el);
  const usable = !!faceOf(el) && !isDisabled(el) && !el.hasAttribute("readonly");
  return { facts: describe(el), text: heldIn(el), usable, focused: focused() === el };
}

/** Whether it may be one of a row of boxes that take a character each. @param {Element} el */
const isDigitBox = (el) =>
  el instanceof HTMLInputElement &&
  el.value.length <= 1 &&
  (el.maxLength === 1 || (fieldRecords.get(el)?.box ?? boxOf(el)).width < 70);

/** @param {number} id */
function heldBy(id) {
  const el = numbered.get(id)?.deref();
  return el instanceof Element && el.isConnected ? heldIn(el) : null;
}

/** The value that a field holds, or for one box of a code, that it and the next boxes hold. @param {Element} el */
function heldIn(el) {
  if (!(el instanceof HTMLElement)) return null;
  if (kindOf(el) === "code") return codeOf(el);
  if (kindOf(el) === "editor")
    return editContextOf(el)?.text ?? /** @type {HTMLElement} */ (faceOf(el) ?? el).innerText;
  if (el instanceof HTMLInputElement && el.value.length === 1 && focused() !== el) {
    // The last box may give the focus away, so boxes of one character are also known without it.
    const group = [...lineage(el)]
      .slice(1, 4)
      .find((outer) => holds(outer, focused()) || (el.maxLength === 1 && outer.querySelectorAll("input").length > 2));
    const boxes = [...(group?.querySelectorAll("input") ?? [])].filter((box) => box.type === el.type);
    if (boxes.length > 2 && boxes.every((box) => box.value.length <= 1))
      return boxes
        .slice(boxes.indexOf(el))
        .map((box) => box.value)
        .join("");
  }
  if (el instanceof HTMLSelectElement) return valueOf(el, "");
  return isField(el) ? el.value : (el.ariaValueNow ?? el.innerText);
}

/** @param {Element} el */
function announce(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** For inputs whose picker is the browser's own. False if the value is not in their format. @param {number} id @param {string} value */
function setValue(id, value) {
  const el = /** @type {HTMLInputElement} */ (elementOf(id));
  const trial = Object.assign(document.createElement("input"), { type: el.type, value });
  const fits =
    el.type === "range"
      ? value.trim() && !isNaN(Number(value))
      : el.type === "color"
        ? /^#[0-9a-f]{6}$/i.test(value)
        : trial.value || !value;
  if (!fits) return false;
  el.focus({ preventScroll: true });
  el.value = value;
  announce(el);
  return true;
}

/** @param {number} id @returns {[label: string, value: string, disabled: boolean][]} */
const nativeOptions = (id) =>
  [.../** @type {HTMLSelectElement} */ (elementOf(id)).options].map((option) => [
    squash(option.label),
    option.value,
    option.matches(":disabled"),
  ]);

/** @param {number} id @param {number[]} indexes */
function pickOptions(id, indexes) {
  const el = /** @type {HTMLSelectElement} */ (elementOf(id));
  if (el.disabled) throw new Problem("disabled");
  if (indexes.length !== 1 && !el.multiple) throw new Problem("single");
  el.focus({ preventScroll: true });
  [...el.options].forEach((option, index) => (option.selected = indexes.includes(index)));
  announce(el);
}

/** @param {Element} el */
const floats = (el) => [...lineage(el)].some(isAfloat);

/** @param {Element} el */
const isAfloat = (el) => /absolute|fixed/.test(getComputedStyle(el).position);

/**
 * The items of a list that has no roles, in what floats around the list that `el` names or that the action changed.
 * @param {Element} el @param {Node[]} clues
 */
function revealedItems(el, clues) {
  const ITEM = "a,button,li";
  const around = clues.map((node) => [...lineage(node)].findLast((outer) => isAfloat(outer) && !holds(outer, el)));
  const inside = clues.flatMap((node) => (node instanceof Element && !holds(node, el) ? [...node.children] : []));
  const menus = [...new Set([...around, ...inside.filter(isAfloat)])].filter((menu) => menu?.isConnected);
  const all = /** @type {Element[]} */ (menus).flatMap((menu) => deepQuery(menu, "*"));
  const tagged = all.filter((item) => item.matches(ITEM) && !item.querySelector(ITEM) && isVisible(item));
  /** @param {Element} item */
  const worded = (item) => [...item.childNodes].some((node) => node instanceof Text && node.data.trim());
  /** @param {Element} item */
  const invited = (item) =>
    worded(item) && !worded(item.parentElement ?? item) && getComputedStyle(item).cursor === "pointer";
  return tagged.length ? tagged : all.filter((item) => invited(item) && isVisible(item));
}

/** The options on show before a list was opened, which are `foreign` to it once it has brought up others. */
let standing = { options: new Set(), foreign: false };

/** The options that are on show for a drawn list, and the pane that scrolls them. @param {number} id @param {boolean} opened */
function shownOptions(id, opened) {
  const el = /** @type {Element} */ (numbered.get(id)?.deref() ?? elementOf(id));
  const OPTION =
    "[role=option],[role=menuitem],[role=menuitemradio],[role=menuitemcheckbox],[role=treeitem]" +
    (el.matches("fieldset,[role=group],[role=radiogroup]") ? ",[role=radio],input[type=radio]" : "");
  /** @param {Element} root @returns {Element[]} */
  const within = (root) => [
    ...deepQuery(root, OPTION),
    ...[...root.querySelectorAll("slot")].flatMap((slot) =>
      slot.assignedElements({ flatten: true }).flatMap((one) => (one.matches(OPTION) ? [one] : within(one))),
    ),
  ];
  const expanded = el.ariaExpanded === "true";
  const named = [...referenced(el, "aria-controls"), ...referenced(el, "aria-owns")];
  let own = [el, ...named].flatMap(within).filter((one) => faceOf(one));
  // A combobox may show its value as an option too, outside the list that drops down.
  if (roleOf(el) === "combobox" && el.ariaExpanded) {
    const dropped = own.filter((one) => [...lineage(one)].some((outer) => isAfloat(outer) && !holds(outer, el)));
    if (dropped.length) own = dropped;
    else if (!expanded && !opened) own = own.filter((one) => !holds(el, one));
  }
  // Where the page does not say which list is this one's, it is the one that floats.
  const floating = own.length ? NONE : deepQuery(document, OPTION).filter((one) => isVisible(one) && floats(one));
  if (!opened) standing = { options: new Set(expanded ? NONE : floating), foreign: false };
  const fresh = floating.filter((one) => !standing.options.has(one));
  standing.foreign ||= fresh.length > 0;
  let options = own.length || !(opened || expanded) ? own : standing.foreign ? fresh : floating;
  if (!options.length && (opened || expanded)) options = revealedItems(el, named);
  if (!options.length && opened) options = revealedItems(el, [...touched]);
  options = [...new Set(options)];
  const pane = [...lineage(options[0] ?? null)].find(
    (outer) => canScroll(outer, 0, 1) || (!holds(outer, el) && clipsMore(outer)),
  );
  return {
    options: options.map(describe),
    texts: options.map((one) => (one instanceof HTMLElement ? one.innerText.trim().slice(0, 300) : "")),
    many: !!options[0]?.closest("[aria-multiselectable=true]"),
    pane: pane ? identityOf(pane).id : null,
    expanded,
    // What was chosen now stands beside it, which makes it look like another row's.
    self: el.isConnected && holds(el, focused()) ? describe(el) : null,
  };
}

/** A list that draws its own scrollbar. @param {Element} el */
const clipsMore = (el) => getComputedStyle(el).overflowY === "hidden" && el.scrollHeight > el.clientHeight + 30;

/** Scroll a list of options to its top, or a page on. False at its end. @param {number} id @param {boolean} rewind */
function turnPage(id, rewind) {
  const pane = elementOf(id);
  const top = pane.scrollTop;
  pane.scrollTo({ top: rewind ? 0 : top + pane.clientHeight, behavior: "instant" });
  stirred = true;
  return rewind || pane.scrollTop > top;
}

/** Put the keyboard in a list's own search field, and give what that holds. Null if it has none. @param {number} id */
function focusFilter(id) {
  const el = elementOf(id);
  /** @param {Element | null} one @returns {one is HTMLInputElement} */
  const takesText = (one) =>
    one instanceof HTMLInputElement && kindOf(one) === "text" && !one.readOnly && !isPassword(one);
  if (takesText(el)) el.focus({ preventScroll: true });
  const field = focused();
  const inList = [...lineage(field)].some(
    (outer) => isAfloat(outer) && outer.querySelector("[role=listbox],[role=tree]"),
  );
  return takesText(field) && (holds(el, field) || inList) ? field.value : null;
}

/** @param {number} id */
const hasFace = (id) => !!faceOf(elementOf(id));
