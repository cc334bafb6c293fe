"""CallRegistry that can stop to ask the client's user, and go on in a later request."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mcp.types import CallToolRequestParams, ElicitRequestFormParams, ElicitResult

from webhand.tools.result import ToolResult

ANSWER_TIMEOUT = 900  # seconds that a suspended call waits for its answer

_current: ContextVar["RunningCall"] = ContextVar("call")


@dataclass
class Question:
    """A form for the client's user to fill in. `answer` resolves to None if the client cannot ask."""

    form: ElicitRequestFormParams
    answer: asyncio.Future[ElicitResult | None] = field(default_factory=asyncio.Future)

    def set_answer(self, answer: ElicitResult | None) -> None:
        """Pass the answer to the waiting call, unless that was cancelled."""
        if not self.answer.done():
            self.answer.set_result(answer)


async def elicit(message: str, **properties: Any) -> ElicitResult | None:
    """Ask the client's user to fill in a form with these properties. It must be called from within a tool call."""
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    question = Question(ElicitRequestFormParams(message=message, requested_schema=schema))
    _current.get().events.put_nowait(question)
    return await question.answer


class RunningCall:
    """One tool call, in its own task. `events` yields each question that it asks, then None when `task` is done."""

    def __init__(self, params: CallToolRequestParams, run: Callable[[str, Any], Awaitable[ToolResult]]) -> None:
        async def work() -> ToolResult:
            _current.set(self)
            return await run(params.name, params.arguments)

        self.identity = _identity(params)
        self.events: asyncio.Queue[Question | None] = asyncio.Queue()
        self.task = asyncio.create_task(work())
        self.task.add_done_callback(lambda _: self.events.put_nowait(None))


class CallRegistry:
    """Owns the running calls. A suspended call is resumed where it stopped, so no part of it runs twice."""

    def __init__(self, run: Callable[[str, Any], Awaitable[ToolResult]]) -> None:
        self._run = run
        self._tasks: set[asyncio.Task[ToolResult]] = set()
        self._suspended: dict[str, tuple[RunningCall, Question, asyncio.TimerHandle]] = {}

    def start(self, params: CallToolRequestParams) -> RunningCall:
        """Start a call."""
        call = RunningCall(params, self._run)
        self._tasks.add(call.task)
        call.task.add_done_callback(self._tasks.discard)
        return call

    def suspend(self, call: RunningCall, question: Question) -> str:
        """Keep a call waiting for an answer, at most `ANSWER_TIMEOUT`. Returns the `requestState` that resumes it."""
        state = secrets.token_urlsafe()
        expiry = asyncio.get_running_loop().call_later(
            ANSWER_TIMEOUT, lambda: self._suspended.pop(state)[0].task.cancel()
        )
        self._suspended[state] = call, question, expiry
        return state

    def resume(self, params: CallToolRequestParams) -> tuple[RunningCall, Question] | None:
        """The suspended call that a request answers, or None. A state works once, and only for the same call."""
        state = params.request_state or ""
        if state not in self._suspended or self._suspended[state][0].identity != _identity(params):
            return None
        call, question, expiry = self._suspended.pop(state)
        expiry.cancel()
        return call, question

    async def aclose(self) -> None:
        """Cancel all calls, and wait for them to end."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def _identity(params: CallToolRequestParams) -> str:
    return json.dumps([params.name, params.arguments or {}], sort_keys=True)  # as JSON, since True == 1
