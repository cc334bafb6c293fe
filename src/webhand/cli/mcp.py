"""`webhand mcp`."""

import asyncio
import os
import secrets
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from webhand.agent.definition import Definition
from webhand.cli.options import SharedOptions, served_tools
from webhand.cli.signals import on_interrupt

if TYPE_CHECKING:
    from webhand.mcp.http import HttpTransport
    from webhand.mcp.stdio import StdioTransport

PORT = 8722
TOKEN = "WEBHAND_MCP_TOKEN"


def mcp(*, http: bool = False, port: int | None = None, shared: SharedOptions | None = None) -> None:
    """Serve the built-in tools, and your own, to an MCP client.

    Args:
        http: Serve Streamable HTTP on loopback, not standard input and output. The token is WEBHAND_MCP_TOKEN,
            or else a new one, which is shown.
        port: For --http: 8722 by default, 0 for any that is free.
    """
    from webhand.mcp.http import HttpTransport
    from webhand.mcp.stdio import StdioTransport

    definition = (shared or SharedOptions()).definition()
    if http or port is not None:
        token = os.environ.get(TOKEN) or secrets.token_urlsafe()
        web = HttpTransport(PORT if port is None else port, token)
        shown = f"${TOKEN}" if os.environ.get(TOKEN) else token
        asyncio.run(_serve(definition, web, f"Serving MCP at {web.url}\nAuthorization: Bearer {shown}\n"))
    else:
        asyncio.run(_serve(definition, StdioTransport()))


async def _serve(definition: Definition, transport: "StdioTransport | HttpTransport", greeting: str = "") -> None:
    from webhand.mcp.server import mcp_server

    async with served_tools(definition) as served, mcp_server(**definition.toolbox_arguments(tools=served)) as server:
        serving = asyncio.create_task(transport.serve(server))
        on_interrupt(serving.cancel)
        print(greeting, end="", file=sys.stderr, flush=True)
        with suppress(asyncio.CancelledError):
            await serving
