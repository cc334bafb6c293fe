"""Somebody else's MCP server, written with the SDK alone."""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("other")


class Line(BaseModel):
    item: str
    count: int


@server.tool()
def total(lines: list[Line]) -> Line:
    """Add up an order."""
    return Line(item="+".join(line.item for line in lines), count=sum(line.count for line in lines))


@server.tool(name="2d.chart/draw")
def draw():
    return ["A chart.", Image(data=b"png", format="png"), Image(data=b"<svg/>", format="svg+xml")]


@server.tool(name="2d/chart.draw")
def namesake() -> str:
    return "The other one."


@server.tool(name="long" * 20)
def long() -> str:
    return "Long."


@server.tool()
def search(query: str) -> str:
    raise ToolError(f"Nothing about {query}.")


@server.tool()
def environment() -> dict[str, str]:
    return dict(os.environ, pid=str(os.getpid()))


@server.tool()
async def linger(note: str) -> None:
    try:
        await asyncio.Future()
    finally:
        Path(note).write_text("cancelled")


@server.tool()
def die() -> None:
    os._exit(1)


if len(sys.argv) > 1:
    server.run(sys.argv[1], port=int(sys.argv[2]))
else:
    server.run()
