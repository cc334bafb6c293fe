"""Getting a PDF from the browser: by printing a document, or by taking the one that a frame shows."""

import asyncio
import base64
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from webhand.browser.core import injected
from webhand.browser.core.frame import Frame
from webhand.cdp.connection import Json, Session
from webhand.errors import BrowserError, ProtocolError

_CHUNK_BYTES = 2**20
_MOST_BYTES = 200 * 2**20
_LOAD_TIMEOUT = 10  # seconds for a copy's styles and pictures; after that it is printed without the rest


def pdf_name(title: str, url: str) -> str:
    """A file name from a title, or else from the last part of an address."""
    parts = urlsplit(url)
    from_address = unquote(parts.path.rpartition("/")[2]) if parts.scheme in ("http", "https", "file") else ""
    name = title.replace("/", "-").replace("\\", "-").strip() or from_address or "page"
    return name if name.lower().endswith(".pdf") else f"{name}.pdf"


async def print_to_pdf(session: Session) -> bytes:
    """Print a tab, with its print styles."""
    options = {"printBackground": True, "preferCSSPageSize": True, "transferMode": "ReturnAsStream"}
    return await _read_stream(session, (await session.send("Page.printToPDF", options))["stream"])


async def print_copy(blank_tab: Session, html: str, url: str) -> bytes:
    """Print HTML as if it were the document at `url`, so that its styles and pictures load with that site's cookies."""
    url = url if url.startswith("http") else "http://print.invalid/"
    body = base64.b64encode(html.encode(errors="replace")).decode()
    headers = {"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": "script-src 'none'"}
    page = {"responseCode": 200, "body": body, "responseHeaders": [{"name": n, "value": v} for n, v in headers.items()]}
    answers = iter([("Fetch.fulfillRequest", page)])

    def serve(event: Json) -> None:
        """Answer the first request for a document. No other reaches a site."""
        method, answer = next(answers, ("Fetch.failRequest", {"errorReason": "Aborted"}))
        blank_tab.send(method, {"requestId": event["requestId"], **answer})

    blank_tab.on("Fetch.requestPaused", serve)
    blank_tab.send("Network.enable")
    blank_tab.send("Network.setBypassServiceWorker", {"bypass": True})
    blank_tab.send("Page.enable")
    await blank_tab.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
    if error := (await blank_tab.send("Page.navigate", {"url": url})).get("errorText"):
        raise BrowserError(error)
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOAD_TIMEOUT):
            is_loaded = {"expression": "document.readyState == 'complete' && location.protocol != 'about:'"}
            while not (await blank_tab.send("Runtime.evaluate", is_loaded))["result"].get("value"):
                await asyncio.sleep(0.02)
    return await print_to_pdf(blank_tab)


async def shown_pdf(frame: Frame, method: str) -> bytes:
    """The PDF that Chromium's viewer shows in a frame: from the cache, or else by repeating its GET request."""
    url = frame.url.partition("#")[0]
    with suppress(ProtocolError):
        reply = await frame.session.send("Page.getResourceContent", {"frameId": frame.id, "url": url})
        if (data := base64.b64decode(reply["content"]) if reply["base64Encoded"] else b"").startswith(b"%PDF-"):
            return data
    if method != "GET":
        raise BrowserError(f"it answered a {method}, which is not sent twice. See it with screenshot")
    return await fetch_pdf(frame, url)


async def fetch_pdf(frame: Frame, url: str) -> bytes:
    """Request a PDF for a frame, with its cookies."""
    if url.startswith("http"):
        data = await _load_resource(frame, url)
    else:  # only the page can open its `blob:` addresses
        data = (await injected.fetch(frame.document, url, "GET", {}, None, 30))["body"]
    if b"%PDF-" not in data[:1024]:
        raise BrowserError("it is not a PDF")
    return data


async def _load_resource(frame: Frame, url: str) -> bytes:
    """Unlike a `fetch` in the page, this needs no CORS."""
    options = {"disableCache": False, "includeCredentials": True}
    reply = await frame.session.send(
        "Network.loadNetworkResource", {"frameId": frame.id, "url": url, "options": options}
    )
    resource = reply["resource"]
    if not resource["success"]:
        status = resource.get("httpStatusCode")
        raise BrowserError(f"HTTP {status:.0f}" if status else resource.get("netErrorName", "the request failed"))
    return await _read_stream(frame.session, resource["stream"])


async def _read_stream(session: Session, handle: str) -> bytes:
    data = bytearray()
    try:
        while len(data) <= _MOST_BYTES:
            chunk = await session.send("IO.read", {"handle": handle, "size": _CHUNK_BYTES})
            data += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
            if chunk["eof"]:
                return bytes(data)
    finally:
        session.send("IO.close", {"handle": handle})
    raise BrowserError(f"it is over {_MOST_BYTES >> 20} MiB")
