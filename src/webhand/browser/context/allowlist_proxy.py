"""A local proxy that enforces `allowed_domains` on every request, whichever part of the browser makes it.

Chromium is told to use this proxy for every host but the allowed ones, and the proxy closes each connection.
If the user has a proxy of their own, all requests come here, and the allowed ones are forwarded to that proxy.
This proxy stores no password. Chromium sends it with each request, so other local programs cannot use the login.
"""

import asyncio
import base64
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from urllib.parse import SplitResult, urlsplit

from webhand.policy.domains import Domains

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_CHALLENGE = b'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="socks"\r\n\r\n'
_MAX_HEADER_BYTES = 2**18  # Chromium's own limit


@asynccontextmanager
async def allowlist_proxy(allowed: Domains, upstream: SplitResult | None) -> AsyncIterator[tuple[str, str]]:
    """Run the proxy for the length of the block. Yields its address and the bypass list to give to Chromium."""
    tasks: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if upstream is None:
            return writer.close()
        task = asyncio.create_task(_relay(reader, writer, allowed, upstream))
        tasks.add(task)
        task.add_done_callback(tasks.discard)
        task.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_server(accept, "127.0.0.1", 0, limit=_MAX_HEADER_BYTES)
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
    with ExitStack() as stack, suppress(OSError, EOFError, asyncio.LimitOverrunError, ValueError):
        head = await reader.readuntil(b"\r\n\r\n")
        method, target, _ = head.decode("latin-1").split(" ", 2)
        tunnel, socks = method == "CONNECT", upstream.scheme.startswith("socks")
        # A tunnel carries https, or a WebSocket of either kind.
        if not any(map(allowed.allows, [f"https://{target}", f"http://{target}"] if tunnel else [target])):
            return None
        if socks:
            login = re.search(rb"(?i)\r\nproxy-authorization: basic (\S+)", head)
            if upstream.username and not login:
                return writer.write(_with_connection_close(_CHALLENGE))
            site = urlsplit(f"//{target}" if tunnel else target)
            answers, onward = await _through_socks(upstream, site, base64.b64decode(login[1] if login else "").decode())
            # Through SOCKS the request goes straight to the site, so drop the absolute URL and the Proxy-* headers.
            head = re.sub(rb"(?i)\r\nproxy-[^\r]*", b"", re.sub(rb"^(\S+ )\w+://[^/]*", rb"\1", head))
        else:
            secure = upstream.scheme == "https"
            port = upstream.port or (443 if secure else 80)
            answers, onward = await asyncio.open_connection(
                upstream.hostname, port, ssl=secure, limit=_MAX_HEADER_BYTES
            )
        stack.callback(onward.close)
        if not (socks and tunnel):
            onward.write(head if tunnel else _with_connection_close(head))
        stack.callback(asyncio.create_task(_pump(reader, onward)).cancel)
        reply = b"HTTP/1.1 200 OK\r\n\r\n" if socks and tunnel else await answers.readuntil(b"\r\n\r\n")
        while re.match(rb"\S+ 1", reply):  # such as Early Hints, which come before the real answer
            reply = await answers.readuntil(b"\r\n\r\n")
        writer.write(reply if tunnel and re.match(rb"\S+ 200", reply) else _with_connection_close(reply))
        await _pump(answers, writer)


async def _through_socks(upstream: SplitResult, site: SplitResult, login: str) -> _Streams:
    from python_socks import ProxyError, ProxyType
    from python_socks.async_.asyncio import Proxy

    user, _, password = login.partition(":")
    kind = ProxyType[upstream.scheme.upper()]
    proxy = Proxy(kind, upstream.hostname or "", upstream.port or 1080, user or None, password or None, rdns=True)
    try:
        socket = await proxy.connect(site.hostname or "", site.port or 80)
    except ProxyError as error:
        raise ConnectionError from error
    return await asyncio.open_connection(sock=socket, limit=_MAX_HEADER_BYTES)


def _with_connection_close(head: bytes) -> bytes:
    """Only a connection's first request is checked, so Chromium must not send it another."""
    return re.sub(rb"(?i)\r\n(proxy-)?connection:[^\r]*", b"", head)[:-2] + b"Connection: close\r\n\r\n"


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(2**16):
            sink.write(data)
            await sink.drain()
    sink.close()
