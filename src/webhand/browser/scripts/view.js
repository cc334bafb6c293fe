// One pass over the page that gathers lines of text and controls, and skips what its budget cannot hold.

const ABOVE = -1,
  INSIDE = 0,
  BELOW = 1,
  AFLOAT = 2;
const CELL = 0;
const LINE_LIMIT = 700;
const WIDE = 80; // more children than this are searched by halves, not one by one
const SKIPPED = words("script style noscript template head title desc defs datalist");
const LEAVES = words("input textarea select img canvas video audio progress meter");
const GROUPS = words("dialog alertdialog alert menu radiogroup progressbar meter image");

/**
 * @typedef {[id: number, role: string, name: string, value: string, states: string[], more?: object]} Facts
 * @typedef {string | Facts | typeof CELL} Piece
 * @typedef {{zone: number, node: Node, offset: number, kind: string, pieces: Piece[], size: number,
 *   last: Node, end: number, around?: [string, string]}} Line
 * @typedef {object} Wish
 * @property {number | null} budget Characters; null for all.
 * @property {number} [root] Only this element.
 * @property {[number, number]} [start] A node and an offset to go on from, in document order.
 * @property {boolean} [inOrder] Pay no regard to the viewport.
 * @property {string[]} [terms] Keep only lines with some of these words.
 * @property {boolean} [xpaths]
 * @property {boolean} [boxes] Only the screen, with where each line and control is, and also behind a dialog.
 * @property {number} margin Characters to send beyond each cut, so that a secret can be masked across it.
 * @property {boolean} [begin] An action follows.
 *
 * @typedef {object} Scope What an element's ancestors decide for it.
 * @property {string} kind Of the lines in here: "h1" to "h6", "item", "row", "code" or "".
 * @property {string} said A name that was just given, whose words need not be repeated.
 * @property {boolean} owned Inside a control.
 * @property {boolean} pointer
 * @property {boolean} across Blocks in here stand side by side.
 * @property {Element | null} cell
 * @property {boolean} blocked
 * @property {boolean} afloat In a bar or box that is fixed to the screen.
 * @property {DOMRect | null} clip What lies outside is cut off for good.
 * @property {number} top The edges of what is on screen in here.
 * @property {number} bottom
 * @property {number | null} zone Known, if the enclosing block lies wholly in one.
 */

/** The first index in [low, high) that passes a test which all later ones pass too. @param {number} low @param {number} high @param {(index: number) => boolean} passes */
function bisect(low, high, passes) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Walk {
  /** @param {Wish} request @param {ReturnType<typeof layers>} layered */
  constructor(request, { afloat, above }) {
    this.request = request;
    this.budget = request.budget ?? Infinity;
    this.spatial = request.budget !== null && !request.inOrder;
    this.above = above;
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Line | null} */
    this.line = null;
    /** @type {Scope | null} */
    this.lineScope = null;
    /** Characters gathered above, inside and below the viewport, and afloat over it. */
    this.spent = request.boxes ? [Infinity, 0, Infinity, 0] : [0, 0, 0, 0];
    /** The zones in which something was skipped. */
    this.gaps = new Set();
    this.scrolled = Math.round(scrollY);
    this.hidesBlocked = false;
    this.anyBlocked = false;
    this.following = 0;
    this.kept = [0, 0];
    /** @type {Map<Element, Set<Element>>} Children that lead to a floater, which are never skipped. */
    this.pinned = new Map();
    for (const floater of afloat) {
      let child = floater;
      for (const el of lineage(floater)) {
        const children = this.pinned.get(el) ?? new Set();
        this.pinned.set(el, el === floater ? children : children.add(child));
        child = el;
      }
    }
    /** @type {Node[]} The way down to where the walk starts, outermost last. */
    this.path = [];
    if (request.start) {
      const node = numbered.get(request.start[0])?.deref();
      if (!node?.isConnected) throw new Problem("cursor");
      this.path = [...new Set([node, ...lineage(node)])];
    }
  }

  /** @param {number} zone */
  isSpent(zone) {
    return this.spent[zone + 1] + (zone === BELOW ? this.spent[INSIDE + 1] : 0) > this.budget;
  }

  /** @param {number} top @param {number} bottom @param {Scope} scope */
  zoneOf(top, bottom, scope) {
    if (top >= scope.bottom) return BELOW;
    return bottom <= scope.top && top < scope.top ? ABOVE : scope.afloat ? AFLOAT : INSIDE;
  }

  /** Mark the first place in a zone where something is skipped. @param {number} zone @param {Node} node */
  skip(zone, node, offset = 0) {
    this.flush();
    if (this.gaps.has(zone)) return;
    this.gaps.add(zone);
    this.lines.push({ zone, node, offset, kind: "gap", pieces: [], size: 0, last: node, end: offset });
  }

  /** @param {Piece} piece @param {number} size @param {Node} node @param {Scope} scope */
  add(piece, size, node, scope, offset = 0, end = 0) {
    if (scope.blocked) this.anyBlocked = true;
    if (scope.blocked && this.hidesBlocked) return;
    if (!this.line) {
      if (typeof piece === "string" && !piece.trim()) return;
      this.line = { zone: INSIDE, node, offset, kind: scope.kind, pieces: [], size: 0, last: node, end };
      this.lineScope = scope;
    }
    const line = this.line;
    const at = line.pieces.length - 1;
    if (typeof piece === "string" && typeof line.pieces[at] === "string") line.pieces[at] += piece;
    else line.pieces.push(piece);
    line.size += size;
    line.last = node;
    line.end = end;
  }

  space() {
    const pieces = this.line?.pieces;
    if (pieces && typeof pieces.at(-1) === "string") pieces[pieces.length - 1] += " ";
  }

  /** @param {Line} line */
  boxOfLine({ node, offset, last, end }) {
    /** @param {Node} one @param {number} from @param {number} to */
    const part = (one, from, to) => (one instanceof Text ? spanOf(one, from, one, to || one.length) : boxOf(one));
    const [a, b] = [part(node, offset, node === last ? end : 0), part(last, node === last ? offset : 0, end)];
    const whole = this.request.boxes && node !== last ? spanOf(node, node instanceof Text ? offset : 0, last, end) : a;
    const boxes = [a, b, whole].filter((box) => box.width || box.height);
    if (!boxes.length) return a;
    const [left, top] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
    return new DOMRect(
      left,
      top,
      Math.max(...boxes.map((box) => box.right)) - left,
      Math.max(...boxes.map((box) => box.bottom)) - top,
    );
  }

  flush() {
    const { line, lineScope: scope } = this;
    this.line = null;
    if (!line || !scope) return;
    if (line.kind !== "code") {
      line.size = 0;
      line.pieces = line.pieces.map((piece) => (typeof piece === "string" ? piece.replace(/\s+/g, " ") : piece));
      for (const piece of line.pieces)
        line.size += typeof piece === "string" ? piece.length : piece ? 12 + Math.min(piece[2].length, 300) : 2;
    }
    if (line.pieces.every((piece) => piece === CELL || piece === " ")) return;
    if (this.request.terms && !this.isWanted(line, this.request.terms)) return;
    if (this.spatial && scope.zone !== null) line.zone = scope.zone;
    else if (this.spatial) {
      const box = this.boxOfLine(line);
      line.zone = this.zoneOf(box.top, box.bottom, scope);
    }
    if (this.isSpent(line.zone)) return this.skip(line.zone, line.node, line.offset);
    this.spent[line.zone + 1] += line.size;
    this.lines.push(line);
  }

  /** Lines with every term, some with fewer, and the two after each. @param {Line} line @param {string[]} terms */
  isWanted(line, terms) {
    if (line.kind === "frame") return true;
    const said = line.pieces.map((piece) => (Array.isArray(piece) ? ` ${piece.slice(1, 4).join(" ")} ` : piece || " "));
    const text = (said.join("") + (line.around?.[1] ?? "")).toLowerCase();
    const hits = terms.filter((term) => text.includes(term)).length;
    const grade = hits === terms.length ? 0 : 1;
    if (!hits || this.kept[grade]++ >= 200) return this.following-- > 0;
    this.following = 2;
    const parent = line.node instanceof Element ? line.node : parentOf(line.node);
    if (parent && !line.pieces.some((piece) => Array.isArray(piece) && piece[0]))
      line.pieces.unshift([refOf(parent), "text", "", "", []]);
    return true;
  }

  /** @param {Text} node @param {Scope} scope @param {CSSStyleDeclaration} style */
  text(node, scope, style) {
    let offset = this.path.pop() ? (this.request.start?.[1] ?? 0) : 0;
    if (node.length < 400 && !/\S/.test(node.data)) {
      return node.data.includes("\n") && scope.kind === "code" ? this.flush() : this.add(" ", 0, node, scope);
    }
    if (
      scope.said &&
      node.length < 2 * NAME_LIMIT &&
      scope.said.toLowerCase().includes(squash(node.data).toLowerCase())
    )
      return this.space();
    if (
      style.fontSize === "0px" ||
      (style.color.endsWith(", 0)") && style.color.startsWith("rgba") && style.backgroundClip !== "text")
    )
      return;
    const breaks = scope.kind === "code";
    if (node.length <= LINE_LIMIT && !breaks) {
      if (this.line && this.line.size > LINE_LIMIT * (/^\s/.test(node.data) ? 1 : 2)) this.flush();
      return this.add(node.data, node.length, node, scope, 0, node.length);
    }
    const { margin } = this.request;
    const data = node.data;
    while (offset < data.length) {
      if (
        this.spatial &&
        this.isSpent(ABOVE) &&
        data.length - offset > 4 * LINE_LIMIT &&
        spanOf(node, offset, node, offset + 2 * LINE_LIMIT).bottom < scope.top
      ) {
        this.skip(ABOVE, node, offset);
        const shown = bisect(offset, data.length - 40, (at) => spanOf(node, at, node, at + 40).bottom > scope.top);
        offset = Math.max(shown - 80, offset + LINE_LIMIT, data.lastIndexOf(breaks ? "\n" : " ", shown) + 1);
      }
      const window = data.slice(offset, offset + LINE_LIMIT);
      const newline = breaks ? window.indexOf("\n") : -1;
      const isLast = newline < 0 && offset + LINE_LIMIT >= data.length;
      const size =
        newline + 1 ||
        (isLast
          ? window.length
          : window.search(/\s\S{0,100}$/) + 1 || LINE_LIMIT - Number(/[\ud800-\udbff]$/.test(window)));
      const end = offset + size;
      this.add(window.slice(0, newline < 0 ? size : newline), size, node, scope, offset, end);
      if (this.line && margin) {
        const before = this.line.around?.[0] ?? data.slice(Math.max(0, offset - margin), offset);
        this.line.around = [before, data.slice(newline < 0 ? end : end - 1, end + margin)];
      }
      offset = end;
      if (isLast) return;
      const line = this.line;
      this.flush();
      if (line && line.zone !== ABOVE && this.gaps.has(line.zone)) return;
    }
  }

  /** @param {Element} el @param {Scope} scope @param {CSSStyleDeclaration} style @param {boolean} shown */
  children(el, scope, style, shown) {
    const resume = this.path.at(-1);
    const listed = el.localName === "slot" ? childrenOf(el) : null;
    if (listed && Array.isArray(listed)) {
      for (const node of listed.slice(resume ? Math.max(0, listed.indexOf(resume)) : 0))
        this.node(node, scope, style, shown);
      return;
    }
    const parent = shadowOf(el) ?? el;
    const pinned = this.pinned.get(el);
    let count = 0;
    let jumped = false;
    for (let node = /** @type {Node | null} */ (resume ?? parent.firstChild); node; node = node.nextSibling) {
      if (!this.spatial) {
        if (this.gaps.size) return;
      } else if (++count > WIDE && node instanceof Element && (this.isSpent(ABOVE) || this.isSpent(BELOW))) {
        const box = node.getBoundingClientRect();
        const zone = this.zoneOf(box.top, box.bottom, scope);
        const skips = box.height && this.isSpent(zone) && !(zone === ABOVE && jumped) && !floaters.has(node);
        if (skips && this.isStacked(parent, box)) {
          this.skip(zone, node);
          const from = node;
          /** @type {Node | null} */
          const next = zone === ABOVE ? this.firstOnScreen(parent, scope, node) : null;
          /** @param {Node} a @param {Node} b */
          const precedes = (a, b) => a === b || !!(a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING);
          const passed = [...(pinned ?? [])].filter(
            (child) => precedes(from, child) && !(next && precedes(next, child)),
          );
          for (const child of passed.sort((a, b) => (precedes(a, b) ? -1 : 1))) this.node(child, scope, style, shown);
          if (!next) return;
          node = next;
          jumped = true;
        }
      }
      this.node(node, scope, style, shown);
    }
  }

  /** Whether later children lie lower, as far as the last one tells. @param {ParentNode} parent @param {DOMRect} box */
  isStacked(parent, box) {
    let last = parent.lastElementChild;
    while (last && (floaters.has(last) || !last.getBoundingClientRect().height)) last = last.previousElementSibling;
    return !last || last.getBoundingClientRect().top >= box.top;
  }

  /** @param {ParentNode} parent @param {Scope} scope @param {Node} passed A child that lies above. */
  firstOnScreen(parent, scope, passed) {
    const nodes = parent.childNodes;
    const index = bisect(0, nodes.length, (at) => {
      for (let node = /** @type {Node | null} */ (nodes[at]); node; node = node.nextSibling) {
        const box = node instanceof Element && !floaters.has(node) ? node.getBoundingClientRect() : null;
        if (box?.height) return box.bottom > scope.top;
      }
      return true;
    });
    const found = nodes[Math.min(index, nodes.length - 1)];
    return passed.compareDocumentPosition(found) & Node.DOCUMENT_POSITION_FOLLOWING ? found : passed;
  }

  /** @param {Node} node @param {Scope} scope @param {CSSStyleDeclaration} style @param {boolean} shown */
  node(node, scope, style, shown) {
    if (node.nodeType === Node.ELEMENT_NODE) this.element(/** @type {Element} */ (node), scope);
    else if (node.nodeType === Node.TEXT_NODE && shown) this.text(/** @type {Text} */ (node), scope, style);
    this.path.length = 0;
  }

  /** @param {Element} el @param {string} role @param {string} name @param {Scope} scope @param {Node} place */
  control(el, role, name, scope, place = el) {
    if (this.line && this.line.size > LINE_LIMIT) this.flush();
    const facts = factsOf(el, role, name, this.request);
    if (scope.blocked) facts[4].push("covered");
    this.add(facts, 12 + name.length, place, scope);
    return facts;
  }

  /** @param {Element} el @param {Scope} outer @returns {void} */
  element(el, outer) {
    // On the way down to a cursor, what an element says of itself was on an earlier page.
    const passing = !!this.path.pop() && this.path.length > 0;
    const tag = el.localName;
    if (SKIPPED.has(tag) || el.hasAttribute("inert")) return;
    if (tag === "br") return outer.cell && isLow(outer.cell) ? this.space() : this.flush();
    const style = getComputedStyle(el);
    const display = style.display;
    const boxless = display === "contents";
    const field = tag === "input" || tag === "textarea" || tag === "select";
    let shown = true;
    if (field) {
      const face = faceOf(el);
      if (!face || face.localName === "label") return;
    } else if (display === "none") return;
    else if (!el.checkVisibility(SEEN)) {
      shown = style.visibility === "visible";
      if (shown && !boxless) return; // transparent, or in a closed `details`; a hidden parent may have visible children
    }
    if (outer.owned && el.getAttribute("aria-hidden") === "true") return;

    const inline = display === "inline" && !field;
    const scope = { ...outer };
    if (this.above?.has(el)) scope.blocked = false;
    if (scope.blocked && this.hidesBlocked && !this.pinned.has(el) && el !== document.body)
      return void (this.anyBlocked = true);
    const role = roleOf(el);
    const isCell = display === "table-cell" || /^(grid)?cell$|^(column|row)header$/.test(role);
    const isRow = display === "table-row" || role === "row";
    const heading = /^h[1-6]$/.test(tag) ? tag : role === "heading" ? "h" + (el.ariaLevel ?? 2) : "";
    const flows =
      inline || boxless || isCell || display.startsWith("inline") || display.startsWith("ruby") || display === "math";
    const breaks =
      isRow || (!flows && !outer.across && !(outer.cell && isLow(outer.cell)) && !(outer.said && outer.owned));

    /** @type {string[]} */
    let room = [];
    if (!inline && !boxless) {
      const box = el.getBoundingClientRect();
      const position = style.position;
      const loose = position === "absolute" || position === "fixed";
      if (!field && (loose || box.right < 0) && isTuckedAway(el, style, box)) return;
      if (loose && this.escapes(el, position))
        Object.assign(
          scope,
          { clip: null },
          position === "fixed" && { top: 0, bottom: innerHeight, afloat: !fillsScreen(box) },
        );
      const overflow = el === document.body || el === document.documentElement ? "visible" : style.overflow;
      const spills = overflow === "visible";
      const clip = scope.clip;
      const outside =
        clip &&
        box.width &&
        box.height &&
        (box.top >= clip.bottom || box.bottom <= clip.top || box.left >= clip.right || box.right <= clip.left);
      if ((outside || (!spills && (box.width <= 1 || box.height <= 1))) && !field && !this.pinned.has(el)) {
        const typed = el.firstElementChild;
        return typed instanceof HTMLTextAreaElement && !outside ? this.element(typed, outer) : undefined;
      }
      if (breaks) this.flush();
      if (this.spatial) {
        let zone = this.zoneOf(box.top, box.bottom, scope);
        if (zone === ABOVE && spills)
          zone = this.zoneOf(box.top, Math.max(box.bottom, box.top + el.scrollHeight), scope);
        const pinned = this.pinned.has(el);
        if (!this.line && !pinned && this.isSpent(zone) && !outer.cell) return this.skip(zone, el);
        const whole =
          zone === ABOVE || zone === BELOW || (box.top >= scope.top && box.bottom <= scope.bottom && box.height < 200);
        scope.zone = whole && !pinned ? zone : null;
      }
      if (!spills && !field) {
        room = scrollRoom(el, style);
        if (room.length) {
          this.scrolled += Math.round(el.scrollTop);
          const seen = box.top < scope.bottom && box.bottom > scope.top;
          if (seen)
            Object.assign(scope, {
              top: Math.max(scope.top, box.top),
              bottom: Math.min(scope.bottom, box.bottom),
              zone: null,
            });
        }
        scope.clip = /^(hidden|clip)$/.test(overflow) ? box : null;
      }
    }

    if (isCell && this.line && !passing) this.add(CELL, 2, el, scope);
    else if (!inline && !boxless) this.space();
    if (isRow) Object.assign(scope, { kind: "row", cell: null });
    else if (heading && !outer.cell) scope.kind = heading;
    else if (breaks && (display === "list-item" || role === "listitem")) scope.kind = "item";
    else if (breaks && style.whiteSpaceCollapse !== "collapse") scope.kind = "code";
    else if (breaks && scope.kind === "row" && !outer.across) scope.kind = "";
    if (isCell) scope.cell = el;
    if (isCell && !this.line && !passing && el.previousElementSibling) this.add(CELL, 2, el, scope);
    if (!boxless) scope.across = role === "row" || (display.endsWith("flex") && style.flexDirection.startsWith("row"));

    const descend = !shown || this.present(el, role, style, scope, passing, room);
    if (descend && style.contentVisibility !== "hidden") {
      this.children(el, scope, style, shown && (tag !== "details" || el.hasAttribute("open")));
    }
    if (breaks) this.flush();
    else if (!inline && !boxless) this.space();
  }

  /** Whether a positioned element is free of the box that clips its parent. @param {Element} el @param {string} position */
  escapes(el, position) {
    const anchor = /** @type {HTMLElement} */ (el).offsetParent;
    if (position === "fixed" || !anchor) return true;
    for (const between of lineage(parentOf(el))) {
      if (between === anchor) break;
      if (getComputedStyle(between).overflow !== "visible") return true;
    }
    return anchor === document.body;
  }

  /**
   * Add what the element itself has to say, and tell its children. Returns whether they are to be visited.
   * @param {Element} el @param {string} role @param {CSSStyleDeclaration} style @param {Scope} scope
   * @param {boolean} passing @param {string[]} room
   */
  present(el, role, style, scope, passing, room) {
    const cursor = style.cursor;
    const native =
      CONTROLS.has(role) &&
      !(role === "listbox" && !isField(el) && !room.length && el.getAttribute("tabindex") === null && !el.ariaLabel);
    const use = native ? "" : useOf(el, cursor, scope);
    scope.pointer =
      /^(pointer|grab|move|all-scroll|.*-resize)$/.test(cursor) &&
      !/^(html|body|ul|ol|table|tbody)$/.test(el.localName);

    if (role === "frame") {
      const box = boxOf(el);
      if (box.width <= 1 || box.height <= 1) return false;
      this.flush();
      this.add(factsOf(el, role, nameOf(el, role), this.request), 20, el, { ...scope, kind: "frame" });
      if (this.line && scope.blocked) /** @type {Facts} */ (this.line.pieces[0])[4].push("covered");
      this.flush();
      return false;
    }
    if (el instanceof HTMLLabelElement && el.control) {
      const [control, face] = [el.control, faceOf(el.control)];
      const name = face ? nameOf(control, roleOf(control)) : "";
      if (face === el && !passing) this.control(control, roleOf(control), name || hintOf(control), scope, el);
      if (face) Object.assign(scope, { said: name.slice(0, 300), pointer: true });
    }
    if (el instanceof HTMLImageElement && el.useMap && !passing) {
      const areas = document.querySelectorAll(`map[name="${CSS.escape(el.useMap.slice(1))}"] area[href]`);
      for (const area of areas) this.control(area, "link", nameOf(area, "link") || hintOf(area), scope, el);
    }
    if (native || use || room.length) {
      if (!isField(el) && !room.length) {
        const box = boxOf(el);
        if ((box.width <= 1 || box.height <= 1 || box.right < 0) && !isVisible(el)) return true;
      }
      const holder =
        !native &&
        (!use ||
          use === "dropzone" ||
          (el.textContent ?? "").length > 200 ||
          !!el.querySelector(CONTROL_SELECTOR) ||
          el.localName === "tr");
      const content = native || holder ? "" : squash(contentText(el, { owner: el, hidden: false, linked: false }));
      const given = content && !el.ariaLabel ? content : nameOf(el, holder ? "" : role);
      const name = /[^\s\p{Co}]/u.test(given) ? given : holder ? (el.getAttribute("id") ?? "") : hintOf(el);
      if (!passing) {
        const called = native || /^(gridcell|columnheader|rowheader|dialog|image)$/.test(role) ? role : use || "pane";
        const states = this.control(el, called, name, scope)[4];
        if (native && el.getAttribute("draggable") === "true") states.push("draggable");
        if (room.length) states.push("scrolls " + room.join("/"));
      }
      if (role === "listbox" || holder) return !isField(el);
      Object.assign(scope, { said: `${name.slice(0, 300)} ${valueOf(el, role).slice(0, 300)}`.trim(), owned: true });
      const long = isEditor(el) && valueOf(el, role).length > 300;
      return long || (!LEAVES.has(el.localName) && !isEditor(el));
    }
    if ((GROUPS.has(role) || (el.localName === "svg" && !role)) && !passing && !scope.owned) {
      const [name, value] = [nameOf(el, role), valueOf(el, role)];
      const marks = /dialog|alert/.test(role) ? !!el.textContent?.trim() : name || value;
      if (marks && !scope.said.includes(name || "\0"))
        this.add([0, role || "image", name, value, []], 10 + name.length, el, scope);
    }
    return !LEAVES.has(el.localName);
  }
}

/** A cell so low that all in it belongs on its row's line. */
const isLow = memo((/** @type {Element} */ cell) => cell.getBoundingClientRect().height < 150);

/** @param {Wish} request */
function collect(request) {
  const page = document.documentElement;
  const about = { title: document.title, url: location.href, type: document.contentType };
  if (!page) return { ...about, lines: [], scrolled: 0, cover: "", height: [0, 0, 0] };
  const layered = layers();
  const root = request.root ? elementOf(request.root) : page;
  const walk = new Walk(request, layered);
  walk.hidesBlocked = layered.modal && !request.boxes && !request.root;
  walk.path = walk.path.slice(0, walk.path.indexOf(root) + 1);
  const blocked = !!layered.above && ![...layered.above].some((top) => holds(top, root));
  walk.element(root, {
    kind: "",
    said: "",
    owned: false,
    pointer: false,
    across: false,
    cell: null,
    blocked,
    afloat: false,
    clip: null,
    top: 0,
    bottom: innerHeight,
    zone: null,
  });
  walk.flush();
  const lines = walk.lines.map((line) => [
    line.zone,
    request.budget === null ? 0 : identityOf(line.node).id,
    line.offset,
    line.kind,
    line.pieces,
    line.around ?? null,
    request.boxes ? edges(walk.boxOfLine(line)) : null,
  ]);
  if (request.begin) begin();
  const cover = !walk.anyBlocked ? "" : layered.modal ? "dialog" : "overlay";
  return {
    ...about,
    lines,
    scrolled: walk.scrolled,
    cover,
    height: [scrollY, innerHeight, (document.scrollingElement ?? page).scrollHeight],
  };
}
