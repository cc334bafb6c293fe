// The isolated world's one entry point.

const LARGEST_BODY = 100 * 2 ** 20; // bytes

/**
 * A request with the page's cookies, out of reach of its scripts.
 * @param {string} url @param {string} method @param {Record<string, string>} headers
 * @param {string | null} body In base64. @param {number} seconds
 */
async function request(url, method, headers, body, seconds) {
  try {
    const bytes = body === null ? null : Uint8Array.from(atob(body), (c) => c.charCodeAt(0));
    const reply = await fetch(url, { method, headers, body: bytes, signal: AbortSignal.timeout(seconds * 1000) });
    let size = 0;
    const limited = new TransformStream({
      transform: (chunk, out) => ((size += chunk.length) > LARGEST_BODY ? out.error(new Error()) : out.enqueue(chunk)),
    });
    const blob = await new Response(reply.body?.pipeThrough(limited)).blob().catch((error) => {
      throw size > LARGEST_BODY ? `its body is over ${LARGEST_BODY >> 20} MiB. Download it instead.` : error;
    });
    const reader = new FileReader();
    reader.readAsDataURL(blob);
    await new Promise((resolve) => (reader.onloadend = resolve));
    const encoded = String(reader.result).split("base64,")[1] ?? "";
    return { status: reply.status, url: reply.url, headers: Object.fromEntries(reply.headers), body: encoded };
  } catch (error) {
    return { failed: String(error) };
  }
}

/** @param {string} name Of the channel to the shim. */
function start(name) {
  channel = name;
  /** @param {Event} event */
  const nodeOf = (event) => /** @type {any} */ (/** @type {FocusEvent} */ (event).relatedTarget);
  for (const [kind, elements] of Object.entries({ ...listeners, ...fieldListeners, wheel: wheelListeners })) {
    performance.addEventListener(channel + kind, (event) => elements.add(nodeOf(event)));
  }
  performance.addEventListener(channel + "shadow", (event) => {
    shadows.set(nodeOf(event).host, nodeOf(event));
    sweepLater(nodeOf(event).host);
  });
  performance.addEventListener(channel + "event", (event) => emit(/** @type {CustomEvent} */ (event).detail));
  addEventListener("copy", () => emit({ kind: "asked", what: "copy" }), true);
  // Listeners run in the order added, and the guard has to come before the page's own.
  watchPresses();
  watchSecrets();
  watchEntries();
  /** @type {any} */ (window).navigation?.addEventListener("navigate", noticeDownload);
  addEventListener("scroll", () => (stirred = true), { capture: true, passive: true });

  /** @type {Record<string, Function>} */
  const calls = {
    collect,
    begin,
    quiet,
    settle,
    finishWrites,
    unseenEffects,
    ticks: () => [...ticks],
    nextTask,
    nextFrame,
    drawn,
    isOnScreen: (/** @type {number} */ id) => isVisible(elementOf(id)) && onScreen(boxOf(elementOf(id))),
    nextChange,
    noticeHover,
    query,
    selectableText,
    describeId,
    describeAt,
    frameOrigin,
    aim,
    liftPoint,
    guard,
    unguard,
    planScroll,
    finishScroll,
    scrollRest,
    inspectField,
    inspectFocus,
    veilFocus,
    focusField,
    heldBy,
    readField,
    keepFocus,
    stopKeepingFocus: () => stopKeepingFocus(),
    pasteCode,
    selectedCode,
    rememberCode,
    commitField,
    setValue,
    nativeOptions,
    pickOptions,
    shownOptions,
    turnPage,
    focusFilter,
    hasFace,
    request,
    screenSize: () => [innerWidth, innerHeight, devicePixelRatio],
  };
  return {
    node: (/** @type {number} */ id) => numbered.get(id)?.deref(),
    number: (/** @type {Node} */ node) => identityOf(node).id,
    /** @param {string} call @param {unknown[]} args */
    async run(call, args) {
      forget();
      if (unsent.length) emit();
      try {
        return JSON.stringify({ value: await calls[call](...args) });
      } catch (error) {
        if (error instanceof Problem) return JSON.stringify(error);
        throw error;
      } finally {
        forget();
      }
    },
  };
}
