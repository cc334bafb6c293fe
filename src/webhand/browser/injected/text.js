// Helpers for strings.

/** @param {string} text */
export const wordSet = (text) => new Set(text.split(" "));

/** @param {string} text */
export const collapseWhitespace = (text) => text.replace(/\s\s+|[^\S ]/g, " ");

/** @param {string} text */
export const normalizeWhitespace = (text) => collapseWhitespace(text).trim();

/** For each tag that shows an edit, what is written on both sides of its text. */
export const EDIT_MARKS = new Map(Object.entries({ del: "~~", s: "~~", strike: "~~", ins: "++" }));

/** Finds a character that is neither a space nor one of the private-use glyphs of icon fonts. */
export const READABLE = /[^\s\p{Co}]/u;
