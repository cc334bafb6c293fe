// Helpers for strings.

/** @param {string} text */
export const wordSet = (text) => new Set(text.split(" "));

/** @param {string} text */
export const collapseWhitespace = (text) => text.replace(/\s\s+|[^\S ]/g, " ");

/** @param {string} text */
export const normalizeWhitespace = (text) => collapseWhitespace(text).trim();
