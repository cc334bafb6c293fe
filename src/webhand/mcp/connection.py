"""A connection to one MCP server."""

import asyncio
import base64
import tempfile
from contextlib import AsyncExitStack
from typing import IO, Any, TextIO, cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from webhand import __version__
from webhand.errors import UsageError, WebhandError
from webhand.mcp.config import ServerConfig
from webhand.tools.result import Image, ToolResult

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # those that the providers accept


class McpConnection:
    """A connection to one MCP server. The constructor begins to connect.

    The SDK's client runs in a task of its own, because its `async with` block cancels the code inside it on a
    failure, and wraps that code's exceptions in groups.
    """

    def __init__(self, name: str, server_config: ServerConfig, start_timeout: float) -> None:
        self.name, self._config, self._start_timeout = name, server_config, start_timeout
        self._client: Client | None = None
        self._tools: asyncio.Future[list[types.Tool]] = asyncio.Future()
        self._closing = asyncio.Event()
        self._diagnosis = ""  # the end of the server's standard error, or the HTTP status with which it refused
        self._task = asyncio.create_task(self._stay_connected())

    async def tools(self) -> list[types.Tool]:
        """Wait until the server has started, and return its tools. Raises `WebhandError` if it does not start in
        time.
        """
        either: list[asyncio.Future[Any]] = [self._tools, self._task]
        await asyncio.wait(either, timeout=self._start_timeout, return_when=asyncio.FIRST_COMPLETED)
        if self._tools.done():
            return self._tools.result()
        error = self._task.exception() if self._task.done() else None
        await self.aclose()
        cause = _cause(error) if error else f"it gave no answer in {self._start_timeout:g} s"
        failed = "did not start" if self._config.command else "cannot be used"
        raise WebhandError(f"The MCP server {self.name} {failed}: {cause}. {self._diagnosis}".strip())

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Call one of the server's tools. Cancelling this cancels the call at the server."""
        if self._client is None:
            raise WebhandError(f"The MCP server {self.name} is no longer connected.")
        try:
            return _result(await self._client.call_tool(name, arguments))
        except ConnectionClosedError:
            raise WebhandError(
                f"The MCP server {self.name} has stopped or cannot be reached. It is not known whether {name} ran."
            ) from None
        except MCPError as error:
            raise WebhandError(f"The MCP server {self.name} answered: {error}") from None

    async def aclose(self) -> None:
        """Disconnect, and end the server if it was started here."""
        self._closing.set()
        if not self._tools.done():
            self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def _stay_connected(self) -> None:
        async with AsyncExitStack() as stack:
            me = types.Implementation(name="webhand", version=__version__)
            client = await stack.enter_async_context(Client(await self._transport(stack), client_info=me))
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            self._client = client
            stack.callback(setattr, self, "_client", None)
            self._tools.set_result(tools)
            await self._closing.wait()

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server_config = self._config
        if server_config.command:
            file: IO[str] = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
            log = cast(TextIO, file)  # on Windows it is a wrapper around one
            stack.callback(self._note_log, log)
            # To `env` the SDK adds only PATH, HOME and the like, so none of our keys is inherited.
            server = StdioServerParameters(
                command=server_config.command, args=server_config.args, env=server_config.env, cwd=server_config.cwd
            )
            return stdio_client(server, log)
        assert server_config.url
        for name, value in server_config.headers.items():  # the HTTP library's own error would show the value
            if not (value.isascii() and value.isprintable() and value == value.strip()):
                raise UsageError(f"the header {name} has a stray space, or a character that HTTP does not allow")
        if server_config.type == "sse":
            return sse_client(server_config.url, server_config.headers)
        limits = httpx2.Timeout(30, read=None)  # a call has its tool's time limit
        http = httpx2.AsyncClient(
            headers=server_config.headers, timeout=limits, event_hooks={"response": [self._note_status]}
        )
        await stack.enter_async_context(http)
        return streamable_http_client(server_config.url, http_client=http, keep_open_on_network_error=True)

    def _note_log(self, log: TextIO) -> None:
        log.seek(0)
        if text := log.read().strip():
            self._diagnosis = f"It wrote: {text[-600:]}"

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.is_error:
            fix = "headers" if response.status_code in (401, 403) else "address"
            self._diagnosis = f"It answered with HTTP {response.status_code}: check the {fix}."


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):  # its own text has the whole URL, which may hold a key
        return f"it answered with HTTP {error.response.status_code}"
    if isinstance(error, ConnectionClosedError):
        return _cause(error.__cause__) if error.__cause__ else "it closed the connection"
    return (str(error) or type(error).__name__).rstrip(".")


def _result(answer: types.CallToolResult) -> ToolResult:
    parts = [_part(block) for block in answer.content]
    images = [part for part in parts if isinstance(part, Image)]
    text, data = "\n".join(part for part in parts if isinstance(part, str)), answer.structured_content
    if answer.is_error:
        result = ToolResult(
            images or None, error=text or ToolResult(data).text or "The tool failed, and gave no reason."
        )
    else:
        result = ToolResult([text or data, *images] if images else text or data)
    if data is not None:
        result.data = data
    return result


def _part(block: types.ContentBlock) -> str | Image:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case (
            types.ImageContent(data=data, mime_type=kind)
            | types.EmbeddedResource(resource=types.BlobResourceContents(blob=data, mime_type=str(kind)))
        ) if kind in _IMAGE_TYPES:
            return Image(base64.b64decode(data), kind)
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    source = block.resource if isinstance(block, types.EmbeddedResource) else block
    return f"[Content of type {getattr(source, 'mime_type', None) or 'unknown'}, which cannot be shown.]"
