"""A connection over a WebSocket: to a browser that is already running, and on Windows."""

import asyncio
import json
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from webhand.cdp.connection import Connection
from webhand.errors import BrowserError


@asynccontextmanager
async def attach(url: str, headers: Mapping[str, str]) -> AsyncIterator[Connection]:
    """Connect to a `ws(s)://` endpoint, or to the one that an `http(s)://` address announces."""
    try:
        endpoint = await asyncio.to_thread(_announced, url, headers) if url.startswith("http") else url
        socket = await connect(
            endpoint, additional_headers=headers, max_size=None, ping_interval=None, compression=None
        )
    except (OSError, ValueError, KeyError, WebSocketException) as error:
        # Hosted browsers carry their key in the address, so only its host is named.
        host = urlsplit(url).netloc.rpartition("@")[2]
        cause = str(error).replace(url, "cdp_url")
        raise BrowserError(f"Could not attach to a browser at {host or 'cdp_url'}: {cause}") from None

    outbox: asyncio.Queue[str] = asyncio.Queue()
    connection = Connection(outbox.put_nowait)

    async def write() -> None:
        with suppress(ConnectionClosed):
            while True:
                await socket.send(await outbox.get())

    async def read() -> None:
        with suppress(ConnectionClosed):
            async for message in socket:
                asyncio.get_running_loop().call_soon(connection.receive, str(message))
        connection.end("The connection to the browser was lost.")

    tasks = [asyncio.create_task(write()), asyncio.create_task(read())]
    try:
        yield connection
    finally:
        connection.end("The browser was closed.")
        for task in tasks:
            task.cancel()
        await socket.close()


def _announced(url: str, headers: Mapping[str, str]) -> str:
    parts = urlsplit(url)
    address = parts._replace(path=parts.path.rstrip("/") + "/json/version").geturl()
    with urllib.request.urlopen(urllib.request.Request(address, headers=dict(headers)), timeout=10) as reply:
        return str(json.load(reply)["webSocketDebuggerUrl"])
