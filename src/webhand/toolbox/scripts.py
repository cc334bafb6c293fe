"""Running a script against the real browser: each of its calls is a step through the toolbox."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from webhand.browser.actions.outcome import Outcome
from webhand.browser.browser import Browser
from webhand.browser.events import RequestEnded, failed_writes, files_in
from webhand.browser.input.patience import patient_actions
from webhand.errors import RefusedError, WebhandError
from webhand.policy.domains import is_same_site
from webhand.policy.masking import masked_values
from webhand.script.errors import ScriptError, ScriptHalt, StepError
from webhand.script.placeholders import as_data, for_call
from webhand.script.transcript import LONGEST_STEP, Transcript
from webhand.script.values import ScriptValue, to_script
from webhand.toolbox.call_state import CallState
from webhand.toolbox.result_formatter import LONGEST_ERROR, ResultFormatter
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool
from webhand.view.text import clip, collapse_whitespace, excerpt

if TYPE_CHECKING:
    from webhand.script.interpreter import Interpreter

LONGEST_SLEEP = 60  # seconds, as for the `wait` tool

Attempt = Callable[[str, dict[str, Any], CallState], Awaitable[ToolResult]]


class StepListener(Protocol):
    """Is told of each call that a script makes, also of one that is refused. All that it gets is masked."""

    async def step_started(self, id: str, parent: str, name: str, args: Any) -> None: ...
    async def step_finished(self, id: str, result: ToolResult) -> None: ...


class Scripts:
    """One toolbox's scripts. They run one at a time, and share their names. The sandbox starts with the first."""

    def __init__(self, browser: Browser, formatter: ResultFormatter, attempt: Attempt) -> None:
        self.browser, self.formatter, self.attempt = browser, formatter, attempt
        self.listeners: list[StepListener] = []
        self.seen_failures: list[RequestEnded] = []
        self._interpreter: Interpreter | None = None
        self._lock = asyncio.Lock()

    async def run(self, code: str, tools: Iterable[Tool], state: CallState) -> ToolResult:
        """`state` is that of the call which runs the script."""
        from webhand.script.interpreter import Interpreter, ScriptCallbacks  # Monty is slow to import

        outer = state.outer
        while outer and not outer.in_script:
            outer = outer.outer
        if outer:
            raise RefusedError("A step of a script cannot run another script.")
        async with self._lock:
            self._interpreter = self._interpreter or Interpreter(state.vault)
            run = _ScriptRun(self, state)
            try:
                with patient_actions():
                    await self._interpreter.run(
                        code, tools, ScriptCallbacks(run.step, _sleep, run.transcript.add_output)
                    )
                    if run.ending is None:
                        await run.finish_writes(timers=False)
            except ScriptError as error:
                return run.result(error)
            except StepError as error:
                return run.result(ScriptError(str(error)))
            return run.result(None)

    def has_seen(self, failure: RequestEnded) -> bool:
        """Whether a script was told of this failed write, and so could act on it."""
        return any(failure is one for one in self.seen_failures)

    async def close(self) -> None:
        if interpreter := self._interpreter:
            self._interpreter = None
            await interpreter.close()


class _ScriptRun:
    """One script's steps, and what its result gathers from them."""

    def __init__(self, scripts: Scripts, state: CallState) -> None:
        self._scripts, self._state = scripts, state
        self._events, self._formatter = scripts.browser.events, scripts.formatter
        self._checked = self._last_action = self._events.count
        self._url = scripts.browser.active.url if scripts.browser.active else ""
        self._gathered = ToolResult()
        self._memories: list[str] = []
        self.transcript = Transcript()
        self.ending: ToolResult | None = None

    async def step(self, tool: Tool, args: dict[str, Any]) -> ScriptValue:
        state = self._state.step()
        try:
            args, state.vault = for_call(args, state.vault)
        except RefusedError as refusal:
            raise StepError(str(refusal)) from None
        if not tool.read_only:
            self._last_action = self._events.count
        state.tool, state.in_script, state.events_from = tool, True, self._last_action
        if tool.name == "done" and args.get("success") is not False:
            await self.finish_writes(timers=True)
        for listener in self._scripts.listeners:
            await listener.step_started(state.id, self._state.id, tool.name, masked_values(args, state.vault.mask))
        result = await self._scripts.attempt(tool.name, args, state)
        error = result.error or self._trouble(result)
        error = error and self._formatter.cut(error, LONGEST_ERROR)
        await self._record(tool, args, state.id, result, error)
        if result.done:
            self.ending = result
            raise ScriptHalt
        if error:
            raise StepError(as_data(error))
        return to_script(result.data, self._formatter.mask)

    async def finish_writes(self, *, timers: bool) -> None:
        await self._scripts.browser.finish_writes(timers=timers)
        if failure := self._failed_write():
            raise StepError(as_data(failure))

    def result(self, error: ScriptError | None) -> ToolResult:
        result, ending = self._gathered, self.ending
        if error:
            self.transcript.drop_last_failure()
            result.error, result.success, result.data = str(error), False, error
        elif ending:
            result.error, result.data, result.validated = ending.error, ending.data, ending.validated
            result.done, result.success = True, ending.success
            result.message = ending.message
        result.memory = "\n".join(dict.fromkeys(self._memories)) or None
        result.view_text = self.transcript.text(self._formatter.mask)
        # A script that printed has said what it wants to know, so the view need only show how the page is laid out.
        result.tables = "count" if self.transcript.has_output and not error else "text"
        if not (result.text or ending):
            result.message = "The script ran, and printed nothing."
        return result

    def _trouble(self, result: ToolResult) -> str | None:
        """Why a step that ran must raise all the same."""
        if failure := self._failed_write():
            return f"{result.data.message} But {failure}" if isinstance(result.data, Outcome) else failure
        return result.data.summary if isinstance(result.data, Outcome) and not result.data.faithful else None

    def _failed_write(self) -> str | None:
        """A write to the page's own site that has failed since the last look."""
        events, self._checked = self._events.since(self._checked), self._events.count
        self._gathered.attachments += files_in(events)  # now, since the log keeps only the latest events
        failures = failed_writes(events)
        self._scripts.seen_failures[:] = [*self._scripts.seen_failures, *failures][-2000:]
        return next((one.summary for one in failures if is_same_site(one.url, one.page)), None)

    async def _record(self, tool: Tool, args: dict[str, Any], id: str, result: ToolResult, error: str | None) -> None:
        self._gathered.images += result.images
        self._gathered.attachments += result.attachments
        self._memories += [result.memory] if result.memory else []
        said = self._word(result)
        if error:
            self.transcript.add_step(tool.name, f"{tool.name} failed: {error}", failed=True)
        elif not tool.traits.builtin:
            given = self._formatter.mask(
                ", ".join(json.dumps(value, ensure_ascii=False) for value in args.values())[:5000]
            )
            self.transcript.add_step(tool.name, f"{tool.name}({clip(given, 100)}) → {said or 'no value'}")
        elif not tool.read_only:
            self.transcript.add_step(tool.name, said or f"{tool.name} ran.")
        # Not the result itself: that is unmasked, and a long script's views would fill the memory.
        told = ToolResult(None if error else said, error=error)
        told.name, told.approved = tool.name, result.approved
        for listener in self._scripts.listeners:
            await listener.step_finished(id, told)

    def _word(self, result: ToolResult) -> str:
        """A step's result on one line, masked."""
        with suppress(WebhandError):  # the user's mask has failed
            said = collapse_whitespace(self._formatter.mask(result.message[:5000]))
            if isinstance(outcome := result.data, Outcome):
                said = said.replace(f"[{outcome.element.ref}] ", "", 1) if outcome.element else said
                if outcome.navigated and outcome.url != self._url:
                    said += f" Now at {self._address(outcome.url)}"
                said += "".join(f" Downloaded {excerpt(str(path), 200)}" for path in outcome.attachments)
                self._url = outcome.url or self._url
            return clip(said, LONGEST_STEP)
        return ""

    def _address(self, url: str) -> str:
        """Without the site, if the last step was on it too."""
        origin = "/".join(self._url.split("/")[:3])
        return excerpt(url.removeprefix(origin) if url.startswith(f"{origin}/") else url, 80)


async def _sleep(seconds: float) -> None:
    await asyncio.sleep(min(seconds, LONGEST_SLEEP))
