"""Watching a run, to keep what a flow will be made from."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webhand.browser.actions.outcome import Outcome
from webhand.browser.page import Page
from webhand.builtins import BUILTINS
from webhand.errors import BrowserError
from webhand.replay.flow import FlowStep
from webhand.replay.locating import Sighting, sight
from webhand.toolbox.approval import Call
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult
from webhand.tools.traits import TARGET_ARGS
from webhand.view.model import View

# Of the built-ins that change nothing, two are still steps: later ones depend on the wait, or on the answer.
_LOOKS = ("done", *(name for name, tool in BUILTINS.items() if tool.read_only and name not in ("wait", "ask_user")))
_MADE_OF_STEPS = ("fill_form", "act", "computer")


@dataclass
class Moment:
    """One call, with the whole page before and after it. `step` is the flow's own, if the call was a replay."""

    call: Call
    before: View | None
    sightings: dict[str, Sighting | None] = field(default_factory=dict)
    tab: int | None = None
    step: FlowStep | None = None
    text: str = ""
    outcome: Outcome | None = None
    after: View | None = None
    ended: bool = False


async def whole_view(box: Toolbox, page: Page | None = None) -> View | None:
    """All of the active tab, masked; None if it cannot be seen now."""
    page = page or box.browser.active
    with box.formatter.masked(), suppress(BrowserError):
        if page and page.responsive:
            return await page.snapshot(budget=None)
    return None


class Recorder:
    """A toolbox's watcher."""

    def __init__(self, box: Toolbox, moments: list[Moment]) -> None:
        self.box, self.moments = box, moments
        self._names: dict[str, str] = {}

    async def before(self, call: Call, page: Page | None) -> None:
        self._names[call.id] = call.name
        # A custom tool runs again as a whole, so its own steps are not the flow's.
        if call.name in _LOOKS + _MADE_OF_STEPS or (call.parent and self._names.get(call.parent) not in _MADE_OF_STEPS):
            return
        moment = Moment(call, await whole_view(self.box, page))
        for argument in TARGET_ARGS:
            target = call.args.get(argument)
            if page and isinstance(target, str) and target and self._is_target(call, target):
                moment.sightings[argument] = await _sight(page, moment.before, target)
        if call.name in ("switch_tab", "close_tab"):
            ids = [one.id for one in self.box.browser.pages]
            moment.tab = ids.index(call.args["tab"]) + 1 if call.args.get("tab") in ids else None
        self.moments.append(moment)

    async def after(self, call: Call, result: ToolResult) -> None:
        moment = next((moment for moment in reversed(self.moments) if moment.call is call), None)
        if moment and result.ok:
            await conclude(self.box, moment, result)
        elif moment:
            self.moments.remove(moment)

    def _is_target(self, call: Call, value: str) -> bool:
        """A custom tool's `target` may be a sales target."""
        return bool(call.element or self.box.browser.page_of(value))


async def conclude(box: Toolbox, moment: Moment, result: ToolResult) -> None:
    data: Any = result.data
    moment.ended = result.done
    if isinstance(data, Outcome):
        moment.outcome = data
        moment.after = data.view if data.view is None or data.view.whole else await whole_view(box)
    else:
        moment.text = box.formatter.mask(ToolResult(data).text[:100_000])


async def _sight(page: Page, view: View | None, target: str) -> Sighting | None:
    with suppress(BrowserError):
        return await sight(page, view, await page.element(target)) if view else None
    return None
