"""Running the calls of one reply, so that each gets a result."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from webhand.agent.prompts import NOTES
from webhand.browser.input.locate import POINT
from webhand.browser.page import Page
from webhand.builtins.computer import only_looks
from webhand.records.events import CallFinished, CallStarted, Event
from webhand.records.steps import CallRecord, Step
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult

Emit = Callable[[Event], Awaitable[None]]


class CallExecutor:
    """Makes a run's calls, and owns those that go on in the background."""

    def __init__(self, box: Toolbox, emit: Emit) -> None:
        self.box, self._emit = box, emit
        self._running: dict[str, tuple[int, CallRecord, float]] = {}  # by id, with the step's number and the start
        box.scripts.listeners.append(self)
        self._background: dict[asyncio.Task[None], CallRecord] = {}

    async def take_turn(
        self,
        step: Step,
        raw: list[object],
        judge: Callable[[CallRecord], Awaitable[bool]],
        warnings: Mapping[str, str | None] | None = None,
        cut_off: bool = False,
    ) -> None:
        """Run the calls in order.

        Args:
            raw: Each call's arguments as the model sent them.
            judge: Gets each call that would end the run, and says whether it does.
            warnings: By a call's id, why the provider wants it confirmed.
            cut_off: The reply ended inside the last call, whose arguments may be valid and yet not all there.
        """
        place, failed, ended = self.box.browser.page_identity, False, False
        with self.box.formatter.turn():
            for call, args in zip(step.calls, raw, strict=True):
                if ended or (cut_off and call is step.calls[-1]):
                    skip = "after_end" if ended else "cut_off"
                else:
                    skip = self._reason_to_skip(call, place, failed)
                await self._emit(CallStarted(step.number, call))
                if skip:
                    call.result = ToolResult(error=NOTES[skip])
                    call.result.name = call.name
                elif (tool := self.box.tools.get(call.name)) and tool.background:
                    self._background[asyncio.create_task(self._finish(step, call, args))] = call
                    continue
                else:
                    if self._has_own_target(call):  # so the calls after it were planned for this page too
                        place = self.box.browser.page_identity
                    await self._make(step, call, args, (warnings or {}).get(call.id))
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

    def _reason_to_skip(self, call: CallRecord, place: tuple[object, ...], failed: bool) -> str:
        """The note that says why a call no longer means what it did when it was planned, or ""."""
        tool = self.box.tools.get(call.name)
        on_page = (
            tool
            and (Page in tool.injected.values() or tool.traits.composite or call.name in self.box.handled)
            and not tool.read_only
        )
        acts = on_page and not (call.name == "computer" and only_looks(call.args))
        if failed and (acts or (call.name == "done" and _claims_success(call))):
            return "after_failure"
        moved = self.box.browser.page_identity != place and place != (None, None, None)
        works_anywhere = tool and (tool.traits.navigation or tool.traits.runs_script)
        return "after_navigation" if acts and moved and not (works_anywhere or self._has_own_target(call)) else ""

    def _has_own_target(self, call: CallRecord) -> bool:
        """Whether the call names its elements, by refs, names or selectors. On the wrong page, it then fails by itself.

        A point, like the focus, would be taken for whatever is there.
        """
        args = call.args if isinstance(call.args, dict) else {}
        fields = args.get("fields") if call.name == "fill_form" else None
        targets = [args.get(name) for name in self.box.traits_of(call.name).target_args]
        if isinstance(fields, list | dict):
            targets = [field.get("target") if isinstance(field, dict) else field for field in fields]
        given = [target for target in targets if target and isinstance(target, str)]
        return bool(given) and not any(POINT.fullmatch(target.strip()) for target in given)

    async def step_started(self, id: str, parent: str, name: str, args: Any) -> None:
        """A script has made a call."""
        if parent in self._running:  # else a custom tool runs the script as a step of its own
            number, outer, _ = self._running[parent]
            outer.steps.append(call := CallRecord(id, name, args, parent=parent))
            self._running[id] = number, call, time.perf_counter()
            await self._emit(CallStarted(number, call))

    async def step_finished(self, id: str, result: ToolResult) -> None:
        if id in self._running:
            number, call, started = self._running.pop(id)
            call.result, call.seconds = result, time.perf_counter() - started
            await self._emit(CallFinished(number, call))

    async def _make(self, step: Step, call: CallRecord, args: Any, warning: str | None = None) -> None:
        self._running[call.id] = step.number, call, (started := time.perf_counter())
        try:
            call.result = await self.box.call(call.name, args, call_id=call.id, warning=warning)
        finally:
            call.seconds = time.perf_counter() - started
            self._running.pop(call.id, None)

    async def _finish(self, step: Step, call: CallRecord, args: object) -> None:
        await self._make(step, call, args)
        await self._emit(CallFinished(step.number, call))


def _claims_success(call: CallRecord) -> bool:
    return not (isinstance(call.args, dict) and call.args.get("success") is False)
