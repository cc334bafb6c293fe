// Whether an element scrolls, and in which directions.

/** @param {Element} el @param {CSSStyleDeclaration} style @returns {string[]} The directions that hold more. */
export function scrollDirections(el, style) {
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

/** @param {Element} el @param {number} dx @param {number} dy */
export function canScroll(el, dx, dy) {
  const page = document.documentElement;
  if (el === page || (el === document.body && getComputedStyle(page).overflow === "visible")) return false;
  const room = scrollDirections(el, getComputedStyle(el));
  return room.some((way) => (way === "up" || way === "down" ? dy : dx));
}

/** A list that draws its own scrollbar. @param {Element} el */
export const hasHiddenOverflow = (el) =>
  getComputedStyle(el).overflowY === "hidden" && el.scrollHeight > el.clientHeight + 30;
