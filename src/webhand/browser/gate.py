"""The proxy that makes `allowed_domains` hold for every request, whoever in the browser starts it.

Chromium is told to send everything here, except what goes to the allowed hosts, and gets no answer.
With a proxy of the user's own nothing is excepted, and what is allowed is passed on to that proxy.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import SplitResult

from webhand.policy.domains import Domains


@asynccontextmanager
async def gate(allowed: Domains, upstream: SplitResult | None) -> AsyncIterator[tuple[str, str]]:
    """Gives the proxy's address and its bypass list."""
    tasks: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if upstream is None:
            return writer.close()
        task = asyncio.create_task(_relay(reader, writer, allowed, upstream))
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    server = await asyncio.start_server(accept, "127.0.0.1", 0, limit=2**18)
    try:
        bypass = ["<-loopback>", *([] if upstream else allowed.bypass_rules())]
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", ";".join(bypass)
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _relay(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, allowed: Domains, upstream: SplitResult
) -> None:
    writers = [writer]
    try:
        with suppress(OSError, EOFError, asyncio.LimitOverrunError, ValueError):
            head = await reader.readuntil(b"\r\n\r\n")
            method, target, _ = head.decode("latin-1").split(" ", 2)
            tunnel = method == "CONNECT"
            if not allowed.allows(f"https://{target}" if tunnel else target):
                return
            secure = upstream.scheme == "https"
            port = upstream.port or (443 if secure else 80)
            answers, onward = await asyncio.open_connection(upstream.hostname, port, ssl=secure or None)
            writers.append(onward)
            onward.write(head if tunnel else _last_on_its_connection(head))
            sending = asyncio.create_task(_pump(reader, onward))
            try:
                reply = await answers.readuntil(b"\r\n\r\n")
                opened = tunnel and reply.split()[1:2] == [b"200"]
                writer.write(reply if opened else _last_on_its_connection(reply))
                await _pump(answers, writer)
            finally:
                sending.cancel()
    finally:
        for one in writers:
            one.close()


def _last_on_its_connection(head: bytes) -> bytes:
    """Only a connection's first request is checked, so Chromium must not send it another."""
    return re.sub(rb"(?i)\r\n(proxy-)?connection:[^\r]*", b"", head)[:-2] + b"Connection: close\r\n\r\n"


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(2**16):
            sink.write(data)
            await sink.drain()
    sink.close()
