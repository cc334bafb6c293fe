// The texts around elements that look alike, by which a recorded flow tells them apart.

/** @param {Element[]} alike In one document. */
export function surroundings(...alike) {
  /** @param {Element} el */
  const up = (el) => el.parentElement ?? /** @type {ShadowRoot} */ (el.getRootNode()).host ?? null;
  /** @param {Element} root @param {Element} skipped */
  function textsOf(root, skipped) {
    /** @type {string[]} */
    const texts = [];
    /** @param {Element} el */
    const gather = (el) => {
      if (el === skipped || el.matches("select,textarea,script,style") || texts.length > 40) return;
      if (!el.checkVisibility({ visibilityProperty: true }) && getComputedStyle(el).display !== "contents") return;
      // Marked-up words, such as a search's highlights, are one text with those around them.
      const own = [...el.childNodes].some((node) => node instanceof Text && node.data.trim());
      if (own && el instanceof HTMLElement && !el.querySelector(":not(b,i,em,strong,mark,u)")) {
        texts.push(el.innerText);
        return;
      }
      for (const node of [...(el.shadowRoot?.childNodes ?? []), ...el.childNodes]) {
        if (node instanceof Element) gather(node);
        else if (node instanceof Text && node.data.trim()) texts.push(node.data);
      }
    };
    gather(root);
    return texts.filter((text) => text.length < 300);
  }

  /** @type {Map<Element, number>} How many of them each ancestor holds. */
  const held = new Map();
  for (const el of alike) for (let at = up(el); at; at = up(at)) held.set(at, (held.get(at) ?? 0) + 1);
  const headings = [...document.querySelectorAll("h1,h2,h3,h4,h5,h6,legend,caption,[role=heading]")];

  return alike.map((el) => {
    let own = el;
    /** @type {Element | null} */
    let row = null;
    for (let at = up(el); at && at !== document.body && held.get(at) === 1; at = up(at)) {
      own = at;
      const listed = at.matches("tr,li,article,[role=row],[role=listitem]");
      const here = at;
      const twin = [at.previousElementSibling, at.nextElementSibling].some(
        (other) => other?.localName === here.localName && here.className && other.className === here.className,
      );
      const card = twin && !el.matches("input,select,textarea") && !at.querySelector("input,select,textarea");
      if (!row && (listed || card)) row = at;
    }
    const before = headings.findLast(
      (one) =>
        one.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING &&
        !one.contains(el) &&
        one.checkVisibility(),
    );
    return {
      row: row && textsOf(row, el),
      texts: textsOf(alike.length > 1 ? own : (row ?? el), el),
      heading: /** @type {HTMLElement | undefined} */ (before)?.innerText.slice(0, 300) ?? "",
    };
  });
}
