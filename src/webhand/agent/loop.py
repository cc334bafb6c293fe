"""One run: the loop between a model and a toolbox."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webhand.agent.completion import judge, shown_reason
from webhand.agent.config import Limits, RunConfig, RunEnd
from webhand.agent.loop_detection import STOP, WARN, LoopDetector
from webhand.agent.prompts import NOTES, prompt
from webhand.agent.situation_tracker import SituationTracker
from webhand.agent.tool_calls import CallExecutor, Emit
from webhand.errors import ModelError, SetupError, TooLongError, UnconfirmedError, WebhandError
from webhand.models.client import ModelReply
from webhand.models.surrogates import well_formed
from webhand.models.usage import Usage
from webhand.models.usage_meter import UsageMeter
from webhand.policy.masking import masked_values
from webhand.records.events import HistoryCompacted, ModelReplied, StepStarted
from webhand.records.steps import CallRecord, Reason, Step
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import Tool

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

    from webhand.agent.computer import Computer
    from webhand.agent.history import History

_MOST_GARBLED = 3  # unusable replies in a row


class Run:
    """Call `visit`, then `loop`. Each step of that is `ask` and `_follow`."""

    def __init__(
        self, config: RunConfig, box: Toolbox, meters: list[UsageMeter], limits: Limits, steps: list[Step], emit: Emit
    ) -> None:
        self.config, self.box, self.meters, self.limits = config, box, meters, limits
        self.steps, self.emit = steps, emit
        self.history: History | None = None
        self.opening: list[str] = []  # what the first request says beside the task
        self.files: list[Path] = []  # downloaded by the start address
        self.executor = CallExecutor(box, emit)
        self.events_told = box.browser.events.count  # how many of the browser's events the model has read
        self.end: RunEnd | None = None
        self.flow_error: str | None = None
        self._computer: Computer | None = None
        self._repeats = LoopDetector()
        self._tracker = SituationTracker(config, box, steps)
        self._has_view = False  # `opening` shows the page
        self._garbled = 0
        self._asked_for_done = False
        self._prose = ""
        self._last_rejection: str | None = None  # why the last claim of success did not stand
        self._compact_above = limits.context_limit

    @property
    def usage(self) -> Usage:
        return sum((meter.usage for meter in self.meters), Usage())

    async def visit(self) -> bool:
        """Open the start address, if there is one. It is the programmer's own, so no tool's rules apply."""
        if not self.config.url:
            return True
        box = self.box
        try:
            if "goto" in box.handled and "goto" in box.tools:  # the pages are not in our browser
                result = await box.call("goto", {"url": self.config.url})
            else:
                with box.formatter.masked():
                    page = await box.browser.tab()
                    result = ToolResult(await page.goto(self.config.url))
                    await box.formatter.complete(result, page, look=False)
        except WebhandError as error:
            cause = error.with_problem(shown_reason(box, error.problem))
            self.end = RunEnd(Reason.ERROR, str(cause), cause=cause)
            return False
        if result.ok:
            self.opening.append(result.text)
            self._has_view = bool(result.view_text)
            self.files += result.attachments
        else:
            self.end = RunEnd(Reason.ERROR, result.error)
        return result.ok

    async def loop(self, earlier: "History | None") -> None:
        """Ask the model and run its calls, until `end` is set."""
        history = await self._begin(earlier)
        while self.end is None:
            if len(self.steps) + 1 == self.limits.max_steps > 1:
                self._remark(history, NOTES["last_step"])
            if history.tokens > self._compact_above or history.images > self.limits.max_images:
                await self._compact(history)
            try:
                response = await self.ask(history)
            except ModelError as error:
                if isinstance(error, SetupError) and not self.steps:
                    raise error.with_problem(self.box.vault.mask(error.problem)) from None
                self.end = RunEnd(Reason.MODEL_ERROR, self.box.vault.mask(str(error)))
                break
            await self._follow(history, response)
            self.end = self.end or self._past_limit()
        await self._report_background(history, wait=True)
        if self._last_rejection and self.end.reason in (Reason.MAX_STEPS, Reason.TOKEN_LIMIT, Reason.LOOP):
            self.end.error = (
                f"{self.end.error} The model's last claim of success got this answer: {self._last_rejection}"
            )

    def replace_opening(self, text: str) -> None:
        """Have the first request say this in place of the start page. It then shows the page as it is by that time."""
        self.opening, self._has_view = [text], False

    def close_history(self) -> None:
        """Give each call that was cut off a result, so that the record is true and a later run can continue."""
        for call in (call for step in self.steps for call in step.calls if call.result is None):
            call.result = ToolResult(error=NOTES["interrupted"])
        if self.history:
            self.history.close()

    async def _begin(self, earlier: "History | None") -> "History":
        """The history for the first request: a new one, or that of the run which this one goes on from."""
        model = await self.meters[0].client.model()  # with the imports that the next lines need, off the event loop
        from webhand.agent.computer import Computer
        from webhand.agent.history import History

        box, config = self.box, self.config
        if box.screen and config.mode == "computer":
            self._computer = Computer(model, box.screen, box.tools.values())
        lines = [prompt("system.md").replace("{guide}", box.instructions), NOTES.get(config.mode)]
        lines += [NOTES["recorded"] if config.is_recorded else None, config.instructions]
        system = box.vault.mask("\n".join(filter(None, lines)))
        self.history = history = earlier.copy() if earlier else History(system)
        task = box.vault.expand(config.task)
        if config.is_recorded and task != config.task:  # only the placeholders tell which words will vary
            task += f"\n(With its variables: {config.task})"
        history.tasks.append(box.vault.mask(f"Task: {task}"))
        self._tracker.begin(self.opening[:-1] if self._has_view else self.opening, history, earlier)
        offered = [(tool.name, tool.schema) for tool in box.tools.values()]
        if earlier and (history.system, history.offered) != (system, offered):
            history.system = system
            for text in self.opening:
                history.say(text, keep=not self._has_view)
            await self._compact(history)  # a provider may refuse old thinking under other tools or instructions
        else:
            if not self._has_view:
                self.opening.append(await self.box.formatter.view())
            history.say(
                "\n\n".join(filter(None, [history.tasks[-1], *self.opening])), await self._pictures(), keep=False
            )
        history.offered = offered
        return history

    async def ask(self, history: "History", more_tools: Sequence[Tool] = ()) -> "ModelResponse":
        """Get the model's reply, and record it as a step. `more_tools` are offered beside the toolbox's."""
        await self.emit(StepStarted(len(self.steps) + 1, "\n".join(history.unread)))
        started, self.events_told = time.perf_counter(), self.box.formatter.events_read
        try:
            response, usage = await self._request(history, more_tools)
        except (TooLongError, UnconfirmedError) as error:  # compacting solves both
            if isinstance(error, TooLongError):
                self._compact_above = history.tokens * 3 // 4
            await self._compact(history)
            response, usage = await self._request(history, more_tools)
        history.replied(response)
        mask, names = self.box.vault.mask, self._computer.names if self._computer else {}
        calls = [
            CallRecord(call.tool_call_id, mask(names.get(call.tool_name, call.tool_name)), _readable(call.args, mask))
            for call in response.tool_calls
        ]
        step = Step(len(self.steps) + 1, mask(response.text or ""), calls, usage, time.perf_counter() - started)
        self.steps.append(step)
        history.steps.append(step)
        await self.emit(ModelReplied(step))
        return response

    async def _request(self, history: "History", more_tools: Sequence[Tool]) -> ModelReply:
        if computer := self._computer:
            return await self.meters[0].request(
                history.request(), [*computer.tools, *more_tools], **computer.parameters
            )
        situation = await self._tracker.situation() if self.meters[0].client.is_embedded else None
        return await self.meters[0].request(
            history.request(), [*self.box.tools.values(), *more_tools], situation=situation
        )

    def _remark(self, history: "History", text: str) -> None:
        history.say(text)
        self._tracker.remark(text)

    async def _follow(self, history: "History", response: "ModelResponse") -> None:
        """Run the reply's calls, and put their results and anything else that is new into the history."""
        from webhand.agent.computer import warning_of

        step, calls = self.steps[-1], response.tool_calls
        if not calls:
            return await self._follow_prose(history, response)
        self._asked_for_done, self._garbled = False, 0
        warnings = {call.tool_call_id: warning_of(call) for call in calls}
        cut_off = response.finish_reason == "length" and response.parts[-1] is calls[-1]
        await self.executor.take_turn(step, [call.args for call in calls], self.judge, warnings, cut_off)
        for call in self._computer.as_sent(step.calls) if self._computer else step.calls:
            history.answer(call, NOTES["started"] if self.executor.is_running(call) else None)
        await self._report_background(history, wait=False)
        if self.end is None:
            self._notice_repeats(history, step)
        last = step.calls[-1]
        shown = last.name in ("screenshot", "computer") and last.result and last.result.images
        if self.end is None and not shown and (images := await self._pictures()):
            history.say(NOTES["screen"], images)

    async def _follow_prose(self, history: "History", response: "ModelResponse") -> None:
        """A reply with no call: ask once for `done`."""
        self._prose = self.steps[-1].text or self._prose
        if response.finish_reason in ("length", "error"):
            self._garbled += 1
            self._remark(history, NOTES["garbled"])
            if self._garbled == _MOST_GARBLED:
                self.end = RunEnd(Reason.MODEL_ERROR, f"{_MOST_GARBLED} replies in a row were cut off or malformed.")
        elif await self._report_background(history, wait=True):
            pass  # the model was waiting for those
        elif self._asked_for_done:
            self.end = RunEnd(Reason.NO_DONE, "The model did not call done.", self._prose or None)
        else:
            self._asked_for_done = True
            self._remark(history, NOTES["ask_for_done"])

    async def judge(self, call: CallRecord) -> bool:
        """Whether a result that says `done` ends the run."""
        end = await judge(call, self.config, self.executor, self.events_told)
        if end is None and call.result:
            self._last_rejection = call.result.error
        self.end = end or self.end
        return end is not None

    async def _report_background(self, history: "History", *, wait: bool) -> bool:
        """Pass on the results of background calls, any of which may end the run. False if there were none."""
        calls = await self.executor.collect(wait=wait)
        for call in calls:
            assert call.result
            if call.result.done and self.end is None:
                await self.judge(call)
            text = NOTES["background"].format(name=call.name, id=call.id, text=call.result.text)
            history.say(text, call.result.images, keep=not call.result.view_text)
            self._tracker.remark(NOTES["background"].format(name=call.name, id=call.id, text=call.result.summary))
        return bool(calls)

    def _notice_repeats(self, history: "History", step: Step) -> None:
        counts = [
            self._repeats.count(call, self.box.traits_of(call.name).repeats) for call in step.calls if call.result
        ]
        # One new result in the turn is progress, whatever else it repeats.
        if counts and min(counts) >= STOP:
            self.end = RunEnd(Reason.LOOP, f"The model kept repeating {step.calls[0].name}, which changed nothing.")
        elif counts and min(counts) >= WARN:
            self._remark(history, NOTES["repeating"])

    def _past_limit(self) -> RunEnd | None:
        limits = self.limits
        if len(self.steps) >= limits.max_steps:
            return RunEnd(Reason.MAX_STEPS, f"The limit of {limits.max_steps} steps was reached.", self._prose or None)
        if limits.token_limit is not None and self.usage.total_tokens >= limits.token_limit:
            return RunEnd(Reason.TOKEN_LIMIT, f"The limit of {limits.token_limit:,} tokens was reached.")
        return None

    async def _compact(self, history: "History") -> None:
        self.box.formatter.forget()
        calls = self.steps[-1].calls if self.steps else []
        unseen = [image for call in calls if call.result for image in call.result.images]
        view, images = await self.box.formatter.view(), await self._pictures() or unseen[-1:]
        history.compact(view, images, self._compact_above // 5, lambda name: self.box.traits_of(name).memory_is_note)
        self._compact_above = max(self._compact_above, history.tokens * 3 // 2)  # memories alone may be near the limit
        await self.emit(HistoryCompacted(len(self.steps)))

    async def _pictures(self) -> list[Image]:
        return await self.box.picture() if self.config.mode != "dom" else []


def _readable(args: Any, mask: Callable[[str], str]) -> Any:
    """A call's arguments for the record: parsed if they can be, and with any secret that the model guessed masked."""

    def shown(text: str) -> str:
        return mask(well_formed(text))

    try:
        return masked_values(json.loads(args) if isinstance(args, str) and args else args or {}, shown)
    except (ValueError, RecursionError):
        return shown(str(args))
