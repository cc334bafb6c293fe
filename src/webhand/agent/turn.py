"""Running the calls of one reply, so that each gets a result."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from webhand.agent.prompts import NOTES
from webhand.browser.page import Page
from webhand.records.events import CallFinished, CallStarted, Event
from webhand.records.steps import CallRecord, Step
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult

Emit = Callable[[Event], Awaitable[None]]

_PLACELESS = ("goto", "search", "back", "forward", "reload")  # they mean the same after a navigation


class Caller:
    """Makes a run's calls, and owns those that go on in the background."""

    def __init__(self, box: Toolbox, emit: Emit) -> None:
        self.box, self._emit = box, emit
        self._background: dict[asyncio.Task[None], CallRecord] = {}

    async def take_turn(self, step: Step, raw: list[object], judge: Callable[[CallRecord], Awaitable[bool]]) -> None:
        """Run the calls in order. `judge` gets each that would end the run, and says whether it does."""
        place, failed, ended = self.box.browser.place, False, False
        for call, args in zip(step.calls, raw, strict=True):
            tool = self.box.tools.get(call.name)
            acts = bool(tool and Page in tool.injected.values() and not tool.read_only)
            if ended:
                skip = "after_end"
            elif failed and (acts or (call.name == "done" and _claims_success(call))):
                skip = "after_failure"
            else:
                moved = self.box.browser.place != place and place != (None, None, None)
                skip = "after_navigation" if acts and moved and call.name not in _PLACELESS else ""
            await self._emit(CallStarted(step.number, call))
            if tool and tool.background and not skip:
                self._background[asyncio.create_task(self._finish(step, call, args))] = call
                continue
            if skip:
                call.result = ToolResult(error=NOTES[skip])
                call.result.name = call.name
            else:
                await self._make(call, args)
            assert call.result
            ended = ended or (call.result.done and await judge(call))
            failed = failed or not call.result.ok
            await self._emit(CallFinished(step.number, call))

    def is_running(self, call: CallRecord) -> bool:
        return any(call is one for one in self._background.values())

    async def settle(self) -> bool:
        """Wait for the background calls. True if there are results that the model has not had."""
        if self._background:
            await asyncio.wait(self._background)
        return bool(self._background)

    async def collect(self, *, wait: bool) -> list[CallRecord]:
        """The background calls that have ended since the last time; with `wait`, all of them."""
        if wait:
            await self.settle()
        finished = [task for task in self._background if task.done()]
        for task in finished:
            task.result()
        return [self._background.pop(task) for task in finished]

    async def cancel(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        self._background.clear()

    async def _make(self, call: CallRecord, args: object) -> None:
        started = time.perf_counter()
        try:
            call.result = await self.box.call(call.name, args, call_id=call.id)  # type: ignore[arg-type]
        finally:
            call.seconds = time.perf_counter() - started

    async def _finish(self, step: Step, call: CallRecord, args: object) -> None:
        await self._make(call, args)
        await self._emit(CallFinished(step.number, call))


def _claims_success(call: CallRecord) -> bool:
    return not (isinstance(call.args, dict) and call.args.get("success") is False)
