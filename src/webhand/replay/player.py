"""From a flow to toolbox calls."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from webhand.errors import BrowserError
from webhand.replay import copies, locating, reactions
from webhand.replay.flow import FlowStep, MisfitError
from webhand.replay.locating import MissingError
from webhand.replay.patterns import PLACEHOLDER, Givens
from webhand.replay.recorder import Moment, conclude, whole_view
from webhand.toolbox.approval import Call
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult
from webhand.view.model import Element, View
from webhand.view.text import clip

T = TypeVar("T")

PATIENCE = 3  # seconds for what a step needs, or should lead to, to turn up late


class Player:
    """`call` makes each call through the toolbox. `moments` are those of the steps that were done."""

    def __init__(
        self, box: Toolbox, call: Callable[[str, dict[str, Any]], Awaitable[ToolResult]], instructions: str
    ) -> None:
        self.box, self._call, self._instructions = box, call, Givens(instructions, {})
        self.moments: list[Moment] = []
        self.values: dict[str, str] = dict(box.vault.variables)
        self._copied: dict[str, Any] = {}
        self._found: dict[str, Element] = {}
        self._view: View | None = None

    async def arguments(self, step: FlowStep) -> dict[str, Any]:
        """Find the step's elements and read its values, or raise `MisfitError`. Nothing is done to the page."""
        if step.needs_model:
            raise MisfitError(f"it needs a model, since {step.needs_model}")
        for text in step.told if self._instructions.task else ():
            if not self._instructions.says(text):
                raise MisfitError(f"the instructions no longer say {clip(text, 40)!r}")
        return await self._patiently(lambda: self._prepare(step))

    async def play(self, step: FlowStep) -> ToolResult:
        args = await self.arguments(step)
        moment = Moment(Call(step.tool, args), self._view, step=step)
        if step.sets is not None and "target" in step.targets and step.sets == locating.is_on(self._found["target"]):
            self.moments.append(moment)
            return ToolResult()
        result = await self._call(step.tool, args)
        if result.done and not result.success:
            return result
        if not result.ok:
            raise MisfitError(clip(result.error or "", 300).rstrip("."))
        self.moments.append(moment)
        await conclude(self.box, moment, result)
        self._view = moment.after

        async def compare() -> None:
            moment.after = self._view
            if step.expect and moment.outcome:
                with self.box.formatter.masked():
                    how = reactions.differs(step.expect, moment.before, moment.outcome, moment.after, self.values)
                if how:
                    late = moment.outcome.pending or "does not show" in how
                    raise (MissingError if late else MisfitError)(f"it was done, but {how}")

        await self._patiently(compare)
        return result

    def fill(self, value: Any, whole: bool = False) -> Any:
        """Put in what was read. Variables and secrets are left to the toolbox, unless `whole`."""
        if isinstance(value, dict):
            return {str(self.fill(key, True)): self.fill(item, whole) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, whole) for item in value]
        if not isinstance(value, str):
            return value
        if value.strip("%") in self._copied and PLACEHOLDER.fullmatch(value):
            return self._copied[value.strip("%")]
        known = self.values if whole else {name: self.values[name] for name in self._copied}
        return PLACEHOLDER.sub(lambda hole: known.get(hole[1], hole[0]), value)

    async def _prepare(self, step: FlowStep) -> dict[str, Any]:
        box = self.box
        if self._view is None and (step.targets or step.reads or step.expect):
            self._view = await whole_view(box)
        results = {number: moment.text for number, moment in enumerate(self.moments, 1)}
        for name, copy in step.reads.items():
            value = self._copied[name] = copies.read(copy, self._view, results, self.values)
            if value is None and not (step.tool == "done" and f"'%{name}%'" in str(step.args)):
                raise MisfitError(f"the result of step {copy.result} is empty where it had a value")
            self.values[name] = text = str(value)
            if step.tool != "done" and (box.vault.secrets_in(text) or box.vault.expand(text) != text):
                raise MisfitError("a value that was read looks like a placeholder, and so is not passed on")
        args: dict[str, Any] = self.fill(step.args, whole=step.tool == "done")
        for argument, locator in step.targets.items():
            if self._view is None:
                raise MisfitError("the page cannot be seen")
            with box.formatter.masked():
                self._found[argument] = await locating.find(box.browser.page, self._view, locator, self.values)
            args[argument] = self._found[argument].ref
        if step.tab:
            if step.tab > len(box.browser.pages):
                raise MisfitError(f"only {len(box.browser.pages)} tabs are open")
            args["tab"] = box.browser.pages[step.tab - 1].id
        return args

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return await attempt()
            except (MissingError, BrowserError) as error:
                if time.monotonic() > deadline or not self.box.browser.pages:
                    raise MisfitError(str(error)) from None
            try:
                await self.box.browser.page.wait(0.1)
            except BrowserError as error:
                raise MisfitError(str(error)) from None
            self._view = await whole_view(self.box)
