// HTTP requests made from the isolated world.

const LARGEST_BODY = 100 * 2 ** 20; // bytes

/**
 * A request with the page's cookies, out of reach of its scripts.
 * @param {string} url @param {string} method @param {Record<string, string>} headers
 * @param {string | null} body In base64. @param {number} seconds
 */
export async function fetchWithCookies(url, method, headers, body, seconds) {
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
