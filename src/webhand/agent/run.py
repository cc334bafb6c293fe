"""One run: the loop between a model and a toolbox."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webhand.agent.prompts import NOTES, prompt
from webhand.agent.repeats import STOP, WARN, Repeats
from webhand.agent.turn import Caller, Emit
from webhand.errors import ArgumentError, ModelError, WebhandError
from webhand.models.client import Meter, SetupError, TooLongError
from webhand.models.usage import Usage
from webhand.records.events import HistoryCompacted, ModelReplied, StepStarted
from webhand.records.steps import CallRecord, Reason, Step, masked_values
from webhand.threads import call_back
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import Tool

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

    from webhand.agent.history import History


@dataclass(frozen=True)
class Limits:
    max_steps: int
    timeout: float | None
    token_limit: int | None
    context_limit: int
    max_images: int


@dataclass
class End:
    reason: Reason
    error: str | None = None
    output: Any = None
    verified: bool = False


@dataclass
class Brief:
    """What a run is asked to do. `reader` validates the output; None if any will do."""

    task: str
    url: str | None
    instructions: str | None
    check: Callable[..., Any] | None
    reader: Tool | None
    mode: str


class Run:
    def __init__(
        self, brief: Brief, box: Toolbox, meters: list[Meter], limits: Limits, steps: list[Step], emit: Emit
    ) -> None:
        self.brief, self.box, self.meters, self.limits, self.steps, self.emit = (
            brief,
            box,
            meters,
            limits,
            steps,
            emit,
        )
        self.history: History | None = None
        self.opening: list[str] = []  # what the first request says beside the task
        self.files: list[Path] = []  # downloaded by the start address
        self.caller = Caller(box, emit)
        self.end: End | None = None
        self._repeats = Repeats()
        self._asked_for_done = False
        self._prose = ""
        self._ceiling = limits.context_limit

    @property
    def usage(self) -> Usage:
        return sum((meter.usage for meter in self.meters), Usage())

    async def visit(self) -> bool:
        """Open the start address, if there is one. It is the programmer's own, so no tool's rules apply."""
        if self.brief.url:
            try:
                with self.box.teller.masked():
                    page = await self.box.browser.tab()
                    result = ToolResult(await page.goto(self.box.vault.expand(self.brief.url)))
                    await self.box.teller.complete(result, page, look=False, anew=False, whole=False)
            except WebhandError as error:
                self.end = End(Reason.ERROR, self.box.vault.mask(str(error)))
                return False
            self.opening.append(result.text)
            self.files += result.attachments
        return True

    async def loop(self, earlier: "History | None") -> None:
        """Ask the model and run its calls, until `end` is set."""
        history = await self._begin(earlier)
        while self.end is None:
            if len(self.steps) + 1 == self.limits.max_steps > 1:
                history.say(NOTES["last_step"])
            if history.tokens > self._ceiling or history.images > self.limits.max_images:
                await self._compact(history)
            try:
                response = await self._ask(history)
            except ModelError as error:
                if isinstance(error, SetupError) and not self.steps:
                    raise
                self.end = End(Reason.MODEL_ERROR, self.box.vault.mask(str(error)))
                break
            await self._follow(history, response)
            self.end = self.end or self._past_limit()
        self._deliver(history, await self.caller.collect(wait=True))

    def close_history(self) -> None:
        """Give each call that was cut off a result, so that the record is true and the talk can go on."""
        for call in (call for step in self.steps for call in step.calls if call.result is None):
            call.result = ToolResult(error=NOTES["interrupted"])
        if self.history:
            self.history.close()

    async def _begin(self, earlier: "History | None") -> "History":
        await self.meters[0].client.model()  # the imports that the next line needs, off the event loop
        from webhand.agent.history import History

        box, brief = self.box, self.brief
        extras = [NOTES["hybrid"] if brief.mode == "hybrid" else "", brief.instructions or ""]
        system = "\n".join(filter(None, [prompt("system.md").replace("{guide}", box.instructions), *extras]))
        self.history = history = earlier.copy() if earlier else History(box.vault.mask(system))
        history.tasks.append(box.vault.mask(f"Task: {box.vault.expand(brief.task)}"))
        if not any("<page>" in text for text in self.opening):
            with box.teller.masked():
                self.opening.append(await box.teller.view())
        offered = [(tool.name, tool.schema) for tool in box.tools.values()]
        if earlier and (history.system, history.offered) != (box.vault.mask(system), offered):
            history.system = box.vault.mask(system)
            await self._compact(history)  # a provider may refuse old thinking under other tools or instructions
        else:
            history.say("\n\n".join(filter(None, [history.tasks[-1], *self.opening])), await self._pictures())
        history.offered = offered
        return history

    async def _ask(self, history: "History") -> "ModelResponse":
        await self.emit(StepStarted(len(self.steps) + 1, "\n".join(history.unread)))
        started, tools = time.perf_counter(), list(self.box.tools.values())
        try:
            response, usage = await self.meters[0].request(history.request(), tools)
        except TooLongError:
            self._ceiling = history.tokens * 3 // 4
            await self._compact(history)
            response, usage = await self.meters[0].request(history.request(), tools)
        history.replied(response)
        mask = self.box.vault.mask
        calls = [CallRecord(c.tool_call_id, c.tool_name, _readable(c.args, mask)) for c in response.tool_calls]
        step = Step(len(self.steps) + 1, mask(response.text or ""), calls, usage, time.perf_counter() - started)
        self.steps.append(step)
        history.steps.append(step)
        await self.emit(ModelReplied(step))
        return response

    async def _follow(self, history: "History", response: "ModelResponse") -> None:
        """Run the reply's calls, and put their results and anything else that is new into the history."""
        step = self.steps[-1]
        if not step.calls:
            self._prose = step.text or self._prose
            if late := await self.caller.collect(wait=True):
                return self._deliver(history, late)
            if self._asked_for_done:
                self.end = End(Reason.NO_DONE, "The model did not call done.", self._prose or None)
            else:
                history.say(NOTES["ask_for_done"])
            self._asked_for_done = True
            return None
        self._asked_for_done = False
        await self.caller.take_turn(step, [call.args for call in response.tool_calls], self._judge)
        for call in step.calls:
            history.answer(call, NOTES["started"] if self.caller.is_running(call) else None)
        self._deliver(history, await self.caller.collect(wait=False))
        if self.end is None:
            self._notice_repeats(history, step)
            if not any(call.result and call.result.images for call in step.calls) and (
                images := await self._pictures()
            ):
                history.say("The screen now:", images)
        return None

    async def _judge(self, call: CallRecord) -> bool:
        """Decide whether a result that says `done` ends the run. If not, it becomes an error that says why."""
        result = call.result
        assert result
        if not result.success:
            said = result.data if result.data is not None else result.error
            reason = Reason.DENIED if result.denied else Reason.GAVE_UP
            self.end = End(reason, result.error or self.box.vault.mask(ToolResult(said).text) or "It gave up.", said)
            return True
        if call.name == "done" and await self.caller.settle():
            result.reject(NOTES["background_first"])
            return False
        output = result.data
        try:
            if self.brief.reader and call.name != "done":
                output = self.brief.reader.parse({"output": output})["output"]
            verdict = await self._verify(output)
        except ArgumentError as error:
            verdict = str(error)
        except Exception as error:  # noqa: BLE001 - a fault in the user's check must not cost them the run's record
            self.end = End(Reason.ERROR, self.box.vault.mask(f"check raised {type(error).__name__}: {error}"), output)
            return True
        if verdict is True:
            self.end = End(Reason.DONE, None, output, verified=self.brief.check is not None)
        else:
            why = self.box.teller.mask(verdict)[:2000] if isinstance(verdict, str) else ""
            result.reject(NOTES["check_failed"].format(reason=why).strip())
        return verdict is True

    async def _verify(self, output: Any) -> object:
        if self.brief.check is None:
            return True
        browser = self.box.browser
        try:
            return await call_back(self.brief.check, browser.page if browser.pages else None, output)
        except (AssertionError, WebhandError) as error:
            return str(error)

    def _deliver(self, history: "History", calls: list[CallRecord]) -> None:
        for call in calls:
            assert call.result
            history.say(
                NOTES["background"].format(name=call.name, id=call.id, text=call.result.text),
                call.result.images,
            )

    def _notice_repeats(self, history: "History", step: Step) -> None:
        counts = [self._repeats.count(call) for call in step.calls if call.result]
        # One new result in the turn is progress, whatever else it repeats.
        if counts and min(counts) >= STOP:
            self.end = End(Reason.LOOP, f"The model kept repeating {step.calls[0].name}, which changed nothing.")
        elif counts and min(counts) >= WARN:
            history.say(NOTES["repeating"].format(count=int(min(counts))))

    def _past_limit(self) -> End | None:
        limits = self.limits
        if len(self.steps) >= limits.max_steps:
            return End(Reason.MAX_STEPS, f"The limit of {limits.max_steps} steps was reached.", self._prose or None)
        if limits.token_limit is not None and self.usage.total_tokens >= limits.token_limit:
            return End(Reason.TOKEN_LIMIT, f"The limit of {limits.token_limit:,} tokens was reached.")
        return None

    async def _compact(self, history: "History") -> None:
        self.box.teller.forget()
        with self.box.teller.masked():
            view = await self.box.teller.view()
        last = (
            [image for call in self.steps[-1].calls if call.result for image in call.result.images]
            if self.steps
            else []
        )
        history.compact(view, last[-1:] or await self._pictures(), self._ceiling // 5)
        self._ceiling = max(self._ceiling, history.tokens * 3 // 2)  # memories alone may be near the limit
        await self.emit(HistoryCompacted(len(self.steps)))

    async def _pictures(self) -> list[Image]:
        return await self.box.picture() if self.brief.mode != "dom" else []


def _readable(args: Any, mask: Callable[[str], str]) -> Any:
    """A call's arguments for the record: parsed if they can be, and with any secret that the model guessed masked."""
    try:
        return masked_values(json.loads(args) if isinstance(args, str) and args else args or {}, mask)
    except (ValueError, RecursionError):
        return mask(str(args))
