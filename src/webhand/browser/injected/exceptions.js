// Runs in the page's own world, which alone hears of the page's uncaught exceptions and unhandled rejections.
// Listening here needs no `Runtime.enable`, which sites can detect.

/** Python shows less than this. The rest lets it recognise a secret that its cut would split. */
const LONGEST_EXCEPTION = 4500;

/** @param {(message: string, place: string) => void} onException `place` is "url:line:column", or "" if unknown. */
export function watchExceptions(onException) {
  addEventListener("error", ({ isTrusted, message, filename, lineno, colno }) => {
    // The browser reports a ResizeObserver that loops in the same way, but nothing was thrown.
    if (!isTrusted || message.startsWith("ResizeObserver loop")) return;
    const place = lineno && /^(https?|file):/.test(filename) ? `${filename}:${lineno}:${colno}` : "";
    onException(message.replace(/^Uncaught /, "").slice(0, LONGEST_EXCEPTION), place);
  });
  addEventListener("unhandledrejection", ({ isTrusted, reason }) => {
    // A page aborts its own requests as a matter of course.
    if (!isTrusted || (reason instanceof DOMException && reason.name === "AbortError")) return;
    onException(describeReason(reason).slice(0, LONGEST_EXCEPTION), "");
  });
}

/** @param {unknown} reason What a promise was rejected with. */
function describeReason(reason) {
  if (Object(reason) !== reason) return String(reason);
  if (reason instanceof DOMException) return `${reason.name}: ${reason.message}`;
  return [plainText(reason, "name"), plainText(reason, "message")].filter(Boolean).join(": ") || "an object";
}

/** A property's text, read without running a getter of the page's. @param {unknown} object @param {string} name */
function plainText(object, name) {
  for (; object; object = Object.getPrototypeOf(object)) {
    const property = Object.getOwnPropertyDescriptor(object, name);
    if (property) return typeof property.value === "string" ? property.value : "";
  }
  return "";
}
