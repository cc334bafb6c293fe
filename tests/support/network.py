"""Loopback servers that stand between a browser and a site, and remember who was asked for."""

import asyncio
import base64
import re
import socket
import ssl
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


@asynccontextmanager
async def serving(handle, tls=None):
    """Run `handle(reader, writer)` for each connection. Gives the port."""
    tasks = set()

    async def run(reader, writer):
        try:
            with suppress(OSError, EOFError):
                await handle(reader, writer)
        finally:
            writer.close()

    server = await asyncio.start_server(
        lambda *streams: tasks.add(asyncio.create_task(run(*streams))), "127.0.0.1", 0, ssl=tls
    )
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def splice(reader, writer, port, first=b""):
    """Join a connection to a loopback port."""
    answers, onward = await asyncio.open_connection("127.0.0.1", port)
    onward.write(first)

    async def pump(source, sink):
        try:
            while data := await source.read(2**16):
                sink.write(data)
        finally:
            sink.close()

    await asyncio.gather(pump(reader, onward), pump(answers, writer), return_exceptions=True)


def tls_for(authority, *hosts):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*hosts).configure_cert(context)
    return context


class Proxy:
    """Knows only the hosts in `routes`, each as a loopback port. `asked` has every host that it was asked for."""

    def __init__(self, routes=(), login=None):
        self.routes, self.login, self.asked = dict(routes), login, []

    async def http(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        method, target, _ = head.decode().split(" ", 2)
        site = urlsplit(f"//{target}" if method == "CONNECT" else target)
        self.asked.append(site.hostname)
        if self.login and base64.b64encode(":".join(self.login).encode()) not in head:
            writer.write(b'HTTP/1.1 407 No\r\nProxy-Authenticate: Basic realm="x"\r\nConnection: close\r\n\r\n')
        elif method == "CONNECT" and (port := self.routes.get(f"{site.hostname}:{site.port}")):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await splice(reader, writer, port)
        elif port := self.routes.get(f"{site.hostname}:{site.port or 80}"):
            await splice(reader, writer, port, re.sub(rb"(?i)\r\nproxy-[^\r]*", b"", head))

    async def socks5(self, reader, writer):
        async def field():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        await field()
        writer.write(b"\5\2" if self.login else b"\5\0")
        if self.login:
            await reader.readexactly(1)
            right = ((await field()).decode(), (await field()).decode()) == self.login
            writer.write(b"\1\0" if right else b"\1\1")
            if not right:
                return
        named = (await reader.readexactly(4))[3] == 3
        host = (await field()).decode() if named else socket.inet_ntoa(await reader.readexactly(4))
        self.asked.append(host)
        if port := self.routes.get(f"{host}:{int.from_bytes(await reader.readexactly(2))}"):
            writer.write(b"\5\0\0\1" + bytes(6))
            await splice(reader, writer, port)


async def eventually(condition, seconds=30):
    """For what happens in another process, which tells us nothing."""
    for _ in range(seconds * 50):
        if value := condition():
            return value
        await asyncio.sleep(0.02)
    raise AssertionError(f"It did not come to hold in {seconds} s.")
