"""Serving MCP over Streamable HTTP, on loopback, to clients that have the token."""

import secrets
import socket
from contextlib import nullcontext
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from webhand.errors import WebhandError


class HttpTransport:
    """Serves at `url`. The constructor binds the port; 0 means any free one."""

    def __init__(self, port: int, token: str) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            cause = str(error).partition(" (while")[0].rpartition("] ")[2]
            raise WebhandError(f"Port {port} cannot be used: {cause}. Choose another with --port.") from None
        self._token = token.encode()
        self._hosts = [f"{host}:{self._socket.getsockname()[1]}" for host in ("127.0.0.1", "localhost")]
        self.url = f"http://{self._hosts[0]}/mcp"

    async def serve(self, server: Server[Any]) -> None:
        """Serve until cancelled."""
        origins = [f"http://{host}" for host in self._hosts]
        security = TransportSecuritySettings(allowed_hosts=self._hosts, allowed_origins=origins)
        app = self._require_token(server.streamable_http_app(transport_security=security))
        web = _ServerWithoutSignals(
            uvicorn.Config(app, lifespan="off", ws="none", log_level="critical", timeout_graceful_shutdown=1)
        )
        try:
            async with server.session_manager.run():
                await web.serve([self._socket])
        finally:
            if web.started:
                await web.shutdown([self._socket])

    def _require_token(self, app: ASGIApp) -> ASGIApp:
        refusal = PlainTextResponse("Send the header Authorization: Bearer TOKEN.", 401, {"WWW-Authenticate": "Bearer"})

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
            admitted = scheme.lower() == b"bearer" and secrets.compare_digest(token, self._token)
            await (app if admitted else refusal)(scope, receive, send)

        return guarded


class _ServerWithoutSignals(uvicorn.Server):
    def capture_signals(self) -> Any:
        return nullcontext()  # the program handles signals itself, since it must close its browser
