"""Serving over standard input and output."""

import os
import sys
from typing import Any

from anyio import AsyncFile
from mcp.server import Server
from mcp.server.stdio import stdio_server

from webhand.threads import in_thread


class StdioTransport:
    """Serves on standard input and output. Create it before any of the user's code is imported.

    It takes both streams permanently. Anything else that the process or its children print goes to standard error,
    and they read no input.
    """

    def __init__(self) -> None:
        self._input = _Input(os.fdopen(os.dup(0), encoding="utf-8", errors="replace"))
        self._output = AsyncFile(os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n"))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    async def serve(self, server: Server[Any]) -> None:
        """Serve until the client closes its end, or this is cancelled."""
        try:
            async with stdio_server(self._input, self._output) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        except* BrokenPipeError:
            pass


class _Input(AsyncFile[str]):
    async def readline(self, size: int = -1) -> str:
        return await in_thread(self.wrapped.readline)  # anyio's own thread would block the exit
