// Roles, names, values and states, as Chromium's accessibility tree gives them. Asking that tree itself
// would cost the whole page for every view.

const CONTROLS = words(
  "button link checkbox radio switch textbox searchbox combobox listbox option menuitem menuitemcheckbox " +
    "menuitemradio tab slider spinbutton treeitem date time datetime color canvas video audio",
);
const NAMED_BY_CONTENT = words(
  "button link checkbox radio switch option menuitem menuitemcheckbox menuitemradio tab treeitem " +
    "gridcell cell columnheader rowheader heading",
);
const OTHER_ROLES = words(
  "alert alertdialog application article banner cell columnheader complementary contentinfo dialog document " +
    "figure form grid gridcell group heading image list listitem log main menu menubar meter navigation note " +
    "progressbar radiogroup region row rowgroup rowheader scrollbar search separator status table tablist " +
    "tabpanel timer toolbar tooltip tree treegrid none presentation generic",
);
const CONTROL_SELECTOR = "a[href],button,input,select,textarea,summary,[role=button],[role=link],[role=checkbox]";

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  date: "date",
  time: "time",
  "datetime-local": "datetime",
  month: "datetime",
  week: "datetime",
  color: "color",
};
const TAG_ROLES = new Map(
  Object.entries({
    button: "button",
    textarea: "textbox",
    summary: "button",
    option: "option",
    dialog: "dialog",
    img: "image",
    canvas: "canvas",
    video: "video",
    audio: "audio",
    progress: "progressbar",
    meter: "meter",
    iframe: "frame",
    frame: "frame",
    object: "frame",
    embed: "frame",
  }),
);

/** @param {string} tag */
const hasOwnRole = (tag) => tag === "a" || tag === "body" || FIELDS.has(tag) || TAG_ROLES.has(tag);

/** @param {Element} el @returns {string} */
function nativeRoleOf(el) {
  const tag = tagOf(el);
  if (tag === "a" || tag === "area")
    return el.hasAttribute("href") || el.hasAttribute("xlink:href") || isPressable(el) ? "link" : "";
  if (el instanceof HTMLInputElement) {
    const role = INPUT_ROLES[el.type] ?? "textbox";
    return /^(textbox|searchbox|spinbutton)$/.test(role) && el.list ? "combobox" : role;
  }
  if (el instanceof HTMLSelectElement) return el.size > 1 || (el.multiple && el.size !== 1) ? "listbox" : "combobox";
  return TAG_ROLES.get(tag) ?? (isEditor(el) ? "textbox" : "");
}

/** Only ever a role that we know: the attribute is the page's text. @param {Element} el @returns {string} */
function roleOf(el) {
  if (el instanceof HTMLFormElement && isClobbered(el)) return "";
  const native = nativeRoleOf(el);
  const attribute = el.getAttribute("role");
  if (!attribute || native === "frame") return native;
  const given = attribute
    .toLowerCase()
    .split(/\s+/)
    .map((role) => (role === "img" ? "image" : /^doc-.*(ref|link)$/.test(role) ? "link" : role))
    .find((role) => CONTROLS.has(role) || OTHER_ROLES.has(role));
  // A control stays usable whatever the page calls it.
  return !given || (CONTROLS.has(native) && !CONTROLS.has(given) && native !== "canvas") ? native : given;
}

/** The root of an editable region. @param {Element} el */
function isEditor(el) {
  const editable = el.hasAttribute("contenteditable") || (el === document.body && document.designMode === "on");
  return editable && /** @type {HTMLElement} */ (el).isContentEditable && !el.parentElement?.isContentEditable;
}

/** @param {Element} el @param {string} attribute @returns {Element[]} */
function referenced(el, attribute) {
  const ids = el.getAttribute(attribute);
  const root = /** @type {Document} */ (el.getRootNode());
  return ids ? ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []) : [];
}

/** A selector for all that the rules may give generated text, or null if that cannot be told. @param {CSSRuleList} rules @returns {string[] | null} */
function decoratedBy(rules) {
  const selectors = [];
  for (const rule of rules) {
    if (rule instanceof CSSStyleRule && /^(?!none$|normal$|" ?"$)./.test(rule.style.content)) {
      if (rule.selectorText.includes("&") || rule.selectorText.includes(":scope")) return null;
      selectors.push(rule.selectorText.replace(/::(before|after)/g, ":is(*)"));
    }
    const inner =
      rule instanceof CSSImportRule ? rulesOf(rule.styleSheet) : /** @type {CSSGroupingRule} */ (rule).cssRules;
    if (inner === null) return null;
    const more = inner?.length ? decoratedBy(inner) : NONE;
    if (!more) return null;
    selectors.push(...more);
  }
  return selectors;
}

/** A selector for all in the document that may have generated text. */
function decorationSelector() {
  const lists = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => {
    const rules = rulesOf(sheet);
    return rules && decoratedBy(rules);
  });
  return lists.includes(null) || lists.flat().length > 100 ? "*" : ["q", ...lists.flat()].join();
}

/** Null for another site's sheet, which cannot be read. @param {CSSStyleSheet | null} sheet */
function rulesOf(sheet) {
  try {
    return sheet?.cssRules ?? null;
  } catch (error) {
    if (error instanceof DOMException) return null;
    throw error;
  }
}

/** Asking an element for its generated text is dear, and so is reading the rules: that waits until it pays. */
const decoration = memo((/** @type {Document} */ { styleSheets }) => ({
  selector: "*",
  left: Math.ceil([...styleSheets].reduce((sum, sheet) => sum + (rulesOf(sheet)?.length ?? 0) / 3, 30)),
}));

/** An element's text, with what its style puts before and after it. @param {Element} el @param {string} text */
function decorated(el, text) {
  const known = decoration(document);
  if (!--known.left) known.selector = decorationSelector();
  const may = known.selector === "*" || el.matches(known.selector) || el.getRootNode() !== document || shadowOf(el);
  return may ? generated(el, "::before") + text + generated(el, "::after") : text;
}

/** @param {Element} el @param {string} pseudo */
function generated(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (content === "open-quote" || content === "close-quote") return content === "open-quote" ? "“" : "”";
  if (!content.includes('"') || style.display === "none") return "";
  const spoken =
    content
      .replace(/url\("(?:[^"\\]|\\.)*"\)/g, "")
      .split(/ \/ (?=")/)
      .at(-1) ?? "";
  const text = [...spoken.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map((match) => match[1]).join("");
  const plain = text.replace(
    /\\([0-9a-f]+) ?|\\(.)/g,
    (_, hex, char) => char ?? String.fromCodePoint(parseInt(hex, 16)),
  );
  return style.display === "inline" ? plain : ` ${plain} `;
}

/** @param {string} text @param {string} transform */
function transformed(text, transform) {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize" ? text.replace(/(?<![\p{L}\p{N}'’])\p{Ll}/gu, (c) => c.toUpperCase()) : text;
}

/** @typedef {{owner: Element, hidden: boolean, linked: boolean}} Naming */

const NAME_LIMIT = 2000;

/** @param {Element} owner @returns {Naming} */
const namingOf = (owner) => ({ owner, hidden: false, linked: false });

/** @param {Element} el @param {Naming} naming @returns {string} */
function contentText(el, naming, style = getComputedStyle(el)) {
  let text = "";
  const transform = style.textTransform;
  for (const child of nodesIn(el)) {
    if (text.length > NAME_LIMIT) break;
    if (child instanceof Text) text += transformed(child.substringData(0, 2 * NAME_LIMIT), transform);
    else if (child instanceof Element) text += partText(child, naming);
  }
  return decorated(el, text);
}

/** What a descendant adds to a name. @param {Element} el @param {Naming} naming @returns {string} */
function partText(el, naming) {
  if (el === naming.owner || /^(script|style|noscript|template|title|desc)$/.test(el.localName)) return "";
  const style = getComputedStyle(el);
  const display = style.display;
  if (!naming.hidden && (display === "none" || style.visibility !== "visible" || el.ariaHidden === "true")) return "";
  if (el.localName === "br" || el.localName === "wbr") return " ";
  const role = roleOf(el);
  if (/^(group|menu|tree|listbox|dialog|tabpanel|frame)$/.test(role) && !isField(el)) return "";
  const embedded = /^(textbox|searchbox|combobox|slider|spinbutton)$/.test(role) ? valueOf(el, role) : "";
  const own = embedded || givenName(el, naming);
  if (own) return ` ${own} `;
  const text = isField(el) ? "" : contentText(el, naming, style);
  if (!text.trim() && el.hasAttribute("title") && (role || el.localName === "abbr"))
    return ` ${el.getAttribute("title")} `;
  return display === "inline" ? text : ` ${text} `;
}

/** A name that the author gave, other than by content. @param {Element} el @param {Naming} naming @returns {string} */
function givenName(el, naming) {
  /** @param {Element[]} sources */
  const from = (sources) =>
    sources
      .map((source) => {
        const inner = { owner: el, hidden: !source.checkVisibility({ visibilityProperty: true }), linked: true };
        if (source === el) return el.ariaLabel || contentText(el, inner);
        return (
          (isField(source) && valueOf(source, roleOf(source))) || givenName(source, inner) || contentText(source, inner)
        );
      })
      .join(" ")
      .trim();
  const name = (!naming.linked && from(referenced(el, "aria-labelledby"))) || el.getAttribute("aria-label")?.trim();
  if (name) return name;
  if (el === naming.owner && "labels" in el) {
    // An input that is not drawn has no name in the tree, and goes by the label that stands in for it.
    const labels = labelsOf(el);
    const face = labels.length > 1 && !el.checkVisibility() && labels.find(isVisible);
    const labelled = from(face ? [face] : labels);
    if (labelled) return labelled;
  }
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || el.value || el.title || "Submit";
    if (el.type === "submit" || el.type === "reset")
      return el.getAttribute("value") ?? (el.type === "reset" ? "Reset" : "Submit");
    return el.type === "button" ? el.value : "";
  }
  if (el instanceof SVGElement) return el.querySelector(":scope > title")?.textContent ?? "";
  return el.localName === "img" || el.localName === "area" ? (el.getAttribute("alt") ?? "") : "";
}

/** @param {Element} el @param {string} role */
function nameOf(el, role) {
  const naming = namingOf(el);
  const byContent = NAMED_BY_CONTENT.has(role) && !isField(el);
  return (
    squash(givenName(el, naming)) ||
    (byContent && squash(contentText(el, naming))) ||
    squash(el.getAttribute("title") || el.getAttribute("placeholder") || el.getAttribute("aria-placeholder") || "") ||
    (el instanceof HTMLInputElement && el.type === "file" ? `Choose File${el.multiple ? "s" : ""}` : "")
  );
}

const ICON =
  /(?:(?:^|\s)(?:ri|[pt]i|bxs?|ph|la|feather|\w+icons?)|(?:^|[\s-])(?:fa|bi|mdi|icon|lucide))-([a-z][\w-]*)/g;
const MANNER = /^(solid|regular|light|bold|only|fw|lg|sm|xs|xl|spin|pulse|button|btn|wrapper|inner|container|size)\b/;

/** @param {Element} el */
const iconOf = (el) =>
  [...(el.getAttribute("class") ?? "").matchAll(ICON)].findLast((match) => !MANNER.test(match[1]))?.[1];

/** Class names, unless they are generated or only say how it looks. @param {string} classes */
function tellingClasses(classes) {
  const all = [...new Set(classes.split(/\s+/))];
  const telling = all.filter((one) => !/[:[/]|^(css|sc|jsx)-|^[a-z]{1,2}-[\d.]+$|-\d00$/.test(one));
  return all.length - telling.length > 1 ? "" : telling.slice(0, 3).join(" ");
}

/** A label that stands with a field but is not tied to it. @param {Element} el */
function looseLabelOf(el) {
  for (const outer of [...lineage(el)].slice(1, 11)) {
    if (
      !isLow(outer) ||
      outer.querySelectorAll("input:not([type=hidden]),select,textarea").length > Number(isField(el))
    )
      break;
    const labels = outer.querySelectorAll("label");
    if (labels.length) return labels.length === 1 && !labels[0].control && isVisible(labels[0]) ? labels[0] : null;
  }
  return null;
}

/** The element and the first few that are drawn within it. @param {Element} el @param {Element[]} parts */
function partsOf(el, parts) {
  if (!/^(slot|style)$/.test(tagOf(el))) parts.push(el);
  for (const child of childrenOf(el)) {
    if (parts.length > 6) break;
    if (child instanceof Element) partsOf(child, parts);
  }
  return parts;
}

/** The best that can be said of a control that has no name. @param {Element} el */
function hintOf(el) {
  const face = faceOf(el) ?? el;
  const parts = partsOf(el, []);
  /** @param {string} attribute */
  const first = (attribute) => parts.map((part) => part.getAttribute(attribute)).find(Boolean);
  const told = first("title") ?? first("data-tooltip") ?? first("data-placeholder") ?? first("aria-label");
  if (told) return squash(told);
  if (isField(el) || /box$|^(radio|switch|slider)$/.test(roleOf(el))) {
    const ticks = /^(checkbox|radio|switch)$/.test(roleOf(el));
    const label = () => squash(looseLabelOf(el)?.innerText ?? "");
    const beside = ticks ? textBeside(face, true) || label() : label() || textBeside(face, false);
    if (beside) return beside;
    if (!isField(el) && /^(list|combo)box$/.test(roleOf(el))) return ""; // its text is its options or its value
  }
  const text = isField(el) || isEditor(el) ? "" : squash(el.textContent ?? ""); // cut once it is masked
  if (/[^\s\p{Co}]/u.test(text) && el.localName !== "canvas") return text;
  if (el instanceof SVGGeometryElement) return squash(`${el.id} ${el.getAttribute("fill") ?? ""} ${el.localName}`);
  const icon = parts.map(iconOf).find(Boolean);
  const style = getComputedStyle(el);
  const sprite = style.backgroundPosition.includes("px"); // one file holds many icons, so its name tells nothing
  const picture =
    first("src") ??
    el.querySelector("use")?.href.baseVal ??
    (style.content + (sprite ? "" : style.backgroundImage)).match(/url\("(.*?)"/)?.[1];
  const file = picture?.startsWith("data:") ? "" : picture?.split("?")[0].match(/([\w-]+)(\.\w+)?$/)?.[1];
  const link = el.getAttribute("href")?.replace(/^(#|javascript:.*)$/, "");
  const hint =
    first("data-icon") ??
    first("icon") ??
    icon ??
    (file || null) ??
    first("data-testid") ??
    first("name") ??
    first("data-action") ??
    (el.getAttribute("id")?.replace(/^(_r_|.*[:«]).*/, "") || link || tellingClasses(first("class") ?? ""));
  // A swatch is told from its neighbours by a colour of its own.
  const colour = el instanceof HTMLElement && !isField(el) ? el.style.backgroundColor : "";
  const own = squash(
    `${/^(initial|inherit|unset|transparent)$/.test(colour) ? "" : colour} ${hint.length > 200 ? "" : hint}`,
  );
  return own || (isField(el) ? textBeside(face, true) : "");
}

/** Text that stands just before the element, or for a tick box just after. @param {Element} el @param {boolean} after */
function textBeside(el, after) {
  let levels = 3;
  for (const outer of lineage(el)) {
    for (const step of /** @type {const} */ (["nextSibling", "previousSibling"]).slice(after ? 0 : 1)) {
      for (let node = outer[step], left = 4; node && left--; node = node[step]) {
        if (node instanceof Element && (node.matches(CONTROL_SELECTOR) || node.querySelector("input,select,textarea")))
          break;
        const shown = node instanceof HTMLElement && isVisible(node) ? node.innerText : "";
        const text = squash(node instanceof Text ? node.data : shown);
        // A table or a paragraph is not a label, and the view has just shown it.
        if (text) return text.length > 80 || /\S\s*\t|^.{30,}[.!]$/.test(shown.trim() || text) ? "" : text;
      }
    }
    if (!--levels || (outer.parentElement?.querySelectorAll("input,select,textarea").length ?? 2) > 1) break;
  }
  return "";
}

/** @type {WeakSet<Element>} Fields that hold or once held a password or a secret, even if the page unveils them. */
const veiled = new WeakSet();

/** @param {Element} el @param {string} role @returns {string} */
function valueOf(el, role) {
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => option.label).join(", ");
  if (el instanceof HTMLInputElement && el.files) return [...el.files].map((file) => file.name).join(", ");
  if (isPassword(el)) veiled.add(el);
  if (role === "textbox" && codeEditorOf(el)) return veiled.has(el) && codeOf(el) ? "••••" : codeOf(el);
  if (isField(el)) {
    if (/^(button|checkbox|radio|switch)$/.test(role)) return "";
    return veiled.has(el) && el.value ? "••••" : el.value;
  }
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return `${el.value}/${el.max}`;
  const native = role === "combobox" && el.querySelector("select");
  if (native) return valueOf(native, role);
  if (/^(textbox|searchbox|combobox)$/.test(role) && el instanceof HTMLElement)
    return el.innerText.replace(/^[\s\u200b]+|\s+$/g, "");
  return el.ariaValueText ?? el.ariaValueNow ?? "";
}

/** @param {Element} el */
const isDisabled = (el) => el.matches(":disabled") || !!el.closest('[aria-disabled="true"]');

/** @param {Element} el @param {string} role @returns {string[]} */
function statesOf(el, role) {
  const states = [];
  if (el instanceof HTMLInputElement) {
    if (el.type === "password" || el.type === "file") states.push(el.type);
    if (el.type === "month" || el.type === "week") states.push(el.type);
    if (el.indeterminate) states.push("mixed");
    else if (el.checked) states.push("checked");
    if (el.type === "range") states.push(`${Number(el.min)}..${Number(el.max || 100)}`);
  }
  if (isField(el)) {
    if (el.required) states.push("required");
    if (el.hasAttribute("readonly")) states.push("readonly");
    if (el.matches(":user-invalid")) states.push("invalid");
  }
  const room = el instanceof HTMLTextAreaElement ? scrollRoom(el, getComputedStyle(el)) : NONE;
  if (room.length) states.push("scrolls " + room.join("/"));
  if (el.localName === "summary") states.push(el.parentElement?.hasAttribute("open") ? "expanded" : "collapsed");
  for (const attribute of el.getAttributeNames()) {
    if (!attribute.startsWith("aria-")) continue;
    const [state, value] = [attribute.slice(5), el.getAttribute(attribute)];
    if (value === "true" && /^(checked|selected|pressed|expanded|required|invalid|readonly)$/.test(state))
      states.push(state);
    else if (state === "expanded" && value === "false" && role !== "combobox") states.push("collapsed");
    else if (state === "current" && value && value !== "false") states.push(state);
    else if (value === "mixed" || (state === "sort" && (value === "ascending" || value === "descending")))
      states.push(value);
    else if (state === "valuemax" && role === "slider") states.push(`${Number(el.ariaValueMin)}..${Number(value)}`);
  }
  if (isDisabled(el)) states.push("disabled");
  return [...new Set(states)];
}
