"""An MCP server's tools as webhand's own."""

import os
import re
import shlex
import sys
import zlib
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from webhand.browser.options import StrPath
from webhand.builtins import BUILTINS
from webhand.errors import UsageError
from webhand.mcp.config import ServerConfig, read_config
from webhand.toolbox.registry import nearest
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool

if TYPE_CHECKING:
    from mcp import types

    from webhand.mcp.connection import McpConnection


class _RemoteTool(NamedTuple):
    connection: "McpConnection"
    tool: "types.Tool"
    name: str

    def is_named_in(self, names: Collection[str]) -> bool:
        return self.name in names or self.tool.name in names


@asynccontextmanager
async def mcp_tools(
    server: str | Sequence[StrPath] | None = None,
    *,
    config: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    prefix: str | None = None,
    only: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
    approval: bool | Iterable[str] | Callable[[Any], Any] = False,
    timeout: float | None = 60,
    start_timeout: float = 60,
) -> AsyncIterator[list[Tool]]:
    """The tools of MCP servers, for `tools=`. A server that is started here ends with the block.

    Args:
        server: A command, as a list or as one line; or an `http(s)://` address.
        config: In place of `server`, an `mcpServers` JSON file.
        env: For a command. Of our own environment it gets only `PATH`, `HOME` and the like.
        headers: For an address.
        prefix: Makes `read` into `prefix_read`. With `config` it is each server's name by default.
        only: The tools to keep. Here and below a name may be given with its prefix or without.
        exclude: Tools to leave out.
        approval: True, tool names, or a predicate on the call: `approve` is asked first.
        timeout: Seconds that a call may take.
        start_timeout: Seconds that a server may take to list its tools.

    Raises:
        UsageError: The arguments, the file or a tool's name cannot work.
        WebhandError: A server did not start.
    """
    from webhand.mcp.connection import McpConnection  # the SDK is slow to import

    if bool(server) == bool(config):
        raise UsageError("mcp_tools takes either a server (a command or an address) or config=FILE.")
    configs = read_config(config) if config else {"": _config_of(server or "")}
    async with AsyncExitStack() as stack:
        connections = {}
        for key, server_config in configs.items():  # they all start at once
            server_config.env |= env or {}
            server_config.headers |= headers or {}
            connection = McpConnection(key or server_config.label, server_config, start_timeout)
            connections[key] = await stack.enter_async_context(aclosing(connection))
        remotes: list[_RemoteTool] = []
        for key, connection in connections.items():
            for tool in await connection.tools():
                name = _safe_name(key if prefix is None else prefix, tool.name, [one.name for one in remotes])
                remotes.append(_RemoteTool(connection, tool, name))
        wanted, unwanted = _checked_names("only", only or (), remotes), _checked_names("exclude", exclude, remotes)
        guarded = _checked_names("approval", approval if isinstance(approval, Iterable) else (), remotes)
        yield [
            _tool(remote, remote.is_named_in(guarded) if isinstance(approval, Iterable) else approval, timeout)
            for remote in remotes
            if (only is None or remote.is_named_in(wanted)) and not remote.is_named_in(unwanted)
        ]


def _config_of(server: str | Sequence[StrPath]) -> ServerConfig:
    if isinstance(server, str) and re.match("https?://", server, re.IGNORECASE):
        return ServerConfig(url=server)
    command, *args = _split_command(server) if isinstance(server, str) else [os.fspath(word) for word in server]
    return ServerConfig(command=command, args=args)


def _split_command(line: str) -> list[str]:
    """Split a command line into words. On Windows a backslash separates folders, and escapes nothing."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def _safe_name(prefix: str, own: str, taken: Collection[str]) -> str:
    """A tool name that every provider accepts. A checksum is added if shortening or cleaning it could make two
    equal.
    """
    whole = f"{prefix.removesuffix('_')}_{own}" if prefix else own
    name = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", whole)
    if len(name) > 64 or (name in taken and name != whole):
        name = f"{name[:55]}_{zlib.crc32(whole.encode()):08x}"
    return _safe_name("", f"{name}_", taken) if name in taken else name


def _checked_names(option: str, given: Iterable[str], remotes: list[_RemoteTool]) -> list[str]:
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        if not any(remote.is_named_in([name]) for remote in remotes):
            raise UsageError(f"{option}: there is no tool {name!r}. {nearest(name, [one.name for one in remotes])}")
    return names


def _tool(remote: _RemoteTool, approval: bool | Callable[[Any], Any], timeout: float | None) -> Tool:
    connection, tool, name = remote
    if name in BUILTINS or name == "done":
        raise UsageError(
            f"The MCP server {connection.name} has a tool {name}, and so has webhand. "
            "Give mcp_tools a prefix=, or exclude that tool."
        )

    async def call(**arguments: Any) -> ToolResult:
        return await connection.call(tool.name, arguments)

    description = tool.description or tool.title or tool.name
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return Tool.from_schema(
        name, description, tool.input_schema, call, approval=approval, timeout=timeout, read_only=read_only
    )
