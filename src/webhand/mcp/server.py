"""A toolbox as an MCP server."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, Unpack

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from webhand import __version__
from webhand.errors import RefusedError
from webhand.mcp.calls import CallRegistry, Question, RunningCall, elicit
from webhand.mcp.data import structured_content
from webhand.toolbox.approval import Call, Deny
from webhand.toolbox.options import ToolboxOptions
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult

_Request = ServerRequestContext[Any, Any]

_PROGRESS_INTERVAL = 1  # seconds; progress notifications keep a client from giving up on a long call
_KEY = "question"
_CANNOT_ASK = "This MCP client cannot ask its user (it lacks elicitation)."
_UNKNOWN_STATE = "This answer is for another call, or was used already, or has expired. It was ignored. Call again."


@asynccontextmanager
async def mcp_server(**options: Unpack[ToolboxOptions]) -> AsyncIterator[Server[Any]]:
    """The MCP SDK's server for a toolbox with these options. Approval and questions go to the client's user."""
    handlers = _Handlers(options)
    async with handlers.box, aclosing(handlers.calls):
        yield Server(
            "webhand",
            version=__version__,
            instructions=handlers.box.instructions,
            on_list_tools=handlers.list_tools,
            on_call_tool=handlers.call_tool,
        )


class _Handlers:
    def __init__(self, options: ToolboxOptions) -> None:
        asking: ToolboxOptions = {"approve": self._approve, "ask_user": self._ask}
        self.box = Toolbox(**asking | options)
        self.calls = CallRegistry(self.box.call)
        self._client_answers = "ask_user" not in options

    async def list_tools(self, request: _Request, params: object) -> types.ListToolsResult:
        useless = "ask_user" if self._client_answers and not _can_ask(request) else None
        tools = [types.Tool.model_validate(one) for one in self.box.definitions("mcp") if one["name"] != useless]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        self, request: _Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.request_state is None:
            call = self.calls.start(params)
        elif resumed := self.calls.resume(params):
            call, asked = resumed
            answer = (params.input_responses or {}).get(_KEY)
            if not isinstance(answer, types.ElicitResult):
                return self._input_required(call, asked)
            asked.set_answer(answer)
        else:
            return self._result(ToolResult(error=_UNKNOWN_STATE))
        progress = asyncio.create_task(_report_progress(request))
        try:
            while question := await call.events.get():
                if _can_ask(request) and request.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return self._input_required(call, question)
                question.set_answer(await _ask_now(request, question))
        except BaseException:
            call.task.cancel()
            raise
        finally:
            progress.cancel()
        return self._result(call.task.result())

    def _input_required(self, call: RunningCall, question: Question) -> types.InputRequiredResult:
        requests: types.InputRequests = {_KEY: types.ElicitRequest(params=question.form)}
        return types.InputRequiredResult(input_requests=requests, request_state=self.calls.suspend(call, question))

    def _result(self, result: ToolResult) -> types.CallToolResult:
        message = self.box.message(result, "", "mcp")
        if (data := structured_content(result, self.box.formatter.mask)) is not None:
            message["structuredContent"] = data
        return types.CallToolResult.model_validate(message)

    async def _approve(self, call: Call) -> bool | Deny:
        # Codex accepts a form that has no fields without showing it, so only an explicit yes counts.
        field = {"type": "boolean", "title": "Allow", "default": False}
        answer = await elicit(f"Allow {self.box.formatter.mask(call.summary)}?", allow=field)
        if answer is None:
            return Deny(_CANNOT_ASK)
        return answer.action == "accept" and (answer.content or {}).get("allow") is True

    async def _ask(self, question: str) -> str:
        answer = await elicit(question, answer={"type": "string", "title": "Answer"})
        if answer is None or answer.action != "accept" or (text := (answer.content or {}).get("answer")) is None:
            raise RefusedError(_CANNOT_ASK if answer is None else "The user chose not to answer.")
        return str(text)


def _can_ask(request: _Request) -> bool:
    modes = (request.session.client_capabilities or types.ClientCapabilities()).elicitation
    return modes is not None and (modes.form is not None or modes.url is None)  # naming no mode means forms


async def _ask_now(request: _Request, question: Question) -> types.ElicitResult | None:
    """Ask in the middle of a request, as the older protocol versions allow. None if the client cannot ask."""
    if _can_ask(request):
        with suppress(MCPError):
            form = question.form
            return await request.session.elicit_form(form.message, form.requested_schema, request.request_id)
    return None


async def _report_progress(request: _Request) -> None:
    for seconds in itertools.count(0, _PROGRESS_INTERVAL):
        await request.session.report_progress(seconds, message=f"Running for {seconds} s")
        await asyncio.sleep(_PROGRESS_INTERVAL)
