"""Describing a run to the embedded model."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

from webhand.agent.config import RunConfig
from webhand.agent.prompts import NOTES
from webhand.browser.actions.outcome import Outcome
from webhand.errors import BrowserError, DialogOpenError
from webhand.models.situation import PastStep, Situation
from webhand.records.steps import CallRecord, Step
from webhand.toolbox.toolbox import Toolbox
from webhand.view.model import View

_SNAPSHOT_TIMEOUT = 5  # seconds

_by_history: WeakKeyDictionary[object, "SituationTracker"] = WeakKeyDictionary()


class SituationTracker:
    """Makes the `Situation` for each request of one run. It does no work unless `situation` is called.

    Args:
        steps: The run's own list, which grows as the run goes on.
    """

    def __init__(self, config: RunConfig, box: Toolbox, steps: list[Step]) -> None:
        self._config, self._box, self._steps = config, box, steps
        self._task = ""
        self._earlier_tasks: list[tuple[str, object]] = []
        self._headers: set[str] = set()  # of the pages shown, also in earlier tasks
        self._past: list[PastStep] = []
        self._remarks: list[PastStep] = []  # made since the last request
        self._steps_read = 0
        self._first_view: View | None = None
        self._view: View | None = None

    def begin(self, notes: list[str], history: object, earlier_history: object | None) -> None:
        """Call this when the model takes over. Steps that a flow has replayed by then are left out.

        Args:
            notes: What the model is told beside the task.
            history: The run's history, by which a run that continues this one finds it.
            earlier_history: That of the run which this one continues.
        """
        vault = self._box.vault
        self._task = vault.mask("\n\n".join([vault.expand(self._config.task), *notes]))
        self._steps_read = len(self._steps)
        _by_history[history] = self
        if earlier_history is not None:
            earlier = _by_history[earlier_history]
            self._earlier_tasks = [*earlier._earlier_tasks, (earlier._task, earlier._output())]
            self._headers = set(earlier._headers)

    def remark(self, text: str) -> None:
        """Add something that the loop says to the model between its turns."""
        self._remarks.append(PastStep(summary=text))

    async def situation(self) -> Situation:
        """Take in the steps since the last request, and look at the page."""
        box = self._box
        view, dialog_open = await self._snapshot()
        calls = [call for step in self._steps[self._steps_read :] for call in step.calls]
        new = [self._past_step(call) for call in calls]
        if view and new:
            new[-1] = replace(new[-1], view_after=view)
        elif view and not self._past:
            self._first_view = view
        for shown in filter(None, [*(step.view_after for step in new), view]):
            self._view = shown
            self._headers.add(shown.header)
        self._past += [*new, *self._remarks]
        self._steps_read, self._remarks = len(self._steps), []
        return Situation(
            task=self._task,
            instructions=box.vault.mask(self._config.instructions or ""),
            placeholders=box.vault.mask(box.vault.describe()),
            earlier_tasks=self._earlier_tasks,
            steps=tuple(self._past),
            first_view=self._first_view,
            view=self._view,
            dialog_open=dialog_open,
            can_go_back=len(self._headers) > 1,
            builtins={name for name, tool in box.tools.items() if tool.traits.builtin},
            mask=box.vault.mask,
        )

    async def _snapshot(self) -> tuple[View | None, bool]:
        """The active tab's view, if it can be had, and whether a dialog is open on that tab."""
        if page := self._box.browser.active:
            with self._box.formatter.masked(), suppress(BrowserError, TimeoutError):
                try:
                    return await asyncio.wait_for(page.snapshot(), _SNAPSHOT_TIMEOUT), False
                except DialogOpenError:
                    return None, True
        return None, False

    def _past_step(self, call: CallRecord) -> PastStep:
        args, result = call.args if isinstance(call.args, dict) else {}, call.result
        if result is None:
            return PastStep(call.name, args, NOTES["started"])
        step = PastStep(call.name, args, result.summary, failed=not result.ok)
        if isinstance(result.data, Outcome):
            return replace(step, pending=bool(result.data.pending), view_after=result.data.view)
        if isinstance(result.data, View):
            return replace(step, returned_view=result.data)
        tool = self._box.tools.get(call.name)
        # A built-in such as `evaluate` gives what it read from the page in `view_text`.
        return replace(step, summary=result.text) if result.ok and tool and tool.traits.builtin else step

    def _output(self) -> object:
        """What the model last passed to `done`."""
        calls = [call for step in self._steps for call in step.calls if call.name == "done"]
        return calls[-1].args.get("output") if calls and isinstance(calls[-1].args, dict) else None
