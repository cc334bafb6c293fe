"""A DevTools connection over a WebSocket, used for a browser that is already running and on Windows."""

import asyncio
import json
import logging
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from webhand.cdp.connection import CDPConnection
from webhand.errors import BrowserError

# At the debug level websockets would log the address, the headers and every password that is typed.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


@asynccontextmanager
async def attach(url: str, headers: Mapping[str, str]) -> AsyncIterator[CDPConnection]:
    """Connect to a `ws(s)://` endpoint, or to the one that an `http(s)://` address announces."""
    try:
        endpoint = await asyncio.to_thread(_discover_endpoint, url, headers) if url.startswith("http") else url
        socket = await connect(
            endpoint,
            additional_headers=headers,
            proxy=None if _is_local(endpoint) else True,
            max_size=None,
            ping_interval=None,
            close_timeout=2,
            compression=None,
            logger=_SILENT,
        )
    except (OSError, ValueError, LookupError, TypeError, HTTPException, WebSocketException) as error:
        failure = f"Could not attach to a browser at {urlsplit(url).netloc.rpartition('@')[2]}: {_cause(error)}."
    else:
        failure = ""
    if failure:  # raise outside `except`, so that __context__ does not keep an error that quotes the address
        raise BrowserError(failure)

    outbox: asyncio.Queue[str] = asyncio.Queue()
    connection = CDPConnection(outbox.put_nowait)

    async def write() -> None:
        with suppress(ConnectionClosed):
            while True:
                await socket.send(await outbox.get())

    async def read() -> None:
        with suppress(ConnectionClosed):
            async for message in socket:
                asyncio.get_running_loop().call_soon(connection.receive, str(message))
        asyncio.get_running_loop().call_soon(connection.end, "The connection to the browser was lost.")

    tasks = [asyncio.create_task(write()), asyncio.create_task(read())]
    try:
        yield connection
    finally:
        connection.end("The browser was closed.")
        for task in tasks:
            task.cancel()
        await socket.close()


def _discover_endpoint(url: str, headers: Mapping[str, str]) -> str:
    """Ask `/json/version` for the browser's WebSocket address."""
    parts = urlsplit(url)
    request = urllib.request.Request(parts._replace(path=parts.path.rstrip("/") + "/json/version").geturl())
    for name, value in headers.items():
        request.add_unredirected_header(name, value)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if _is_local(url) else None))
    with opener.open(request, timeout=10) as reply:
        announced = urlsplit(str(json.load(reply)["webSocketDebuggerUrl"]))
    # Behind a reverse proxy Chromium reports its internal address, without TLS or the API key. Keep the caller's.
    if announced.netloc == parts.netloc or _is_local(announced.geturl()):
        announced = announced._replace(netloc=parts.netloc, query=announced.query or parts.query)
    return announced._replace(scheme="wss" if parts.scheme == "https" else announced.scheme).geturl()


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _cause(error: BaseException) -> str:
    """Describe an error without its own message, which may quote an address that holds a hosted browser's key."""
    if isinstance(error, HTTPError | InvalidStatus):
        status = error.code if isinstance(error, HTTPError) else error.response.status_code
        return f"it answered HTTP {status}. Check cdp_url and cdp_headers"
    if isinstance(error, URLError) and isinstance(error.reason, OSError):
        error = error.reason
    if isinstance(error, OSError):
        return (
            f"{error.strerror or 'no answer'}. Check that it runs, with --remote-debugging-port and a --user-data-dir "
            "of its own: Chrome 136 and later opens no port on its default profile"
        )
    return "what answers there does not speak the DevTools protocol"
