"""Watching a toolbox's calls, to make a `Recording` of them."""

from contextlib import suppress
from typing import Any

from webhand.browser.actions.outcome import Outcome
from webhand.browser.events import RequestEnded, files_in, messages_in
from webhand.browser.page import Page
from webhand.builtins.tabs import TabList, tabs
from webhand.errors import BrowserError, WebhandError
from webhand.flows.recording import RecordedPage, RecordedStep, Recording
from webhand.flows.selectors import RecordedTree
from webhand.policy.domains import is_same_site
from webhand.policy.masking import masked_values
from webhand.script.values import as_json, to_script
from webhand.toolbox.approval import Call
from webhand.toolbox.toolbox import Toolbox
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool


class Recorder:
    """Add it to `box.watchers`.

    Attributes:
        in_full: Keep each page and each value too, as a flow's review needs. Without, it asks nothing of the browser.
    """

    def __init__(self, box: Toolbox, *, in_full: bool) -> None:
        self.recording, self.in_full = Recording(), in_full
        self._box = box
        self._events_read = box.browser.events.count
        self._open: dict[str, RecordedStep] = {}
        self._page: RecordedPage | None = None  # the last one, until a step could have changed it

    async def before(self, call: Call, tool: Tool, page: Page | None) -> None:
        # The user's tool runs again as a whole, so its own steps are not the flow's.
        inner = any(call.id.startswith(f"{outer}.") for outer in self._open)
        if inner or (tool.traits.composite and not tool.is_custom) or (tool.name == "done" and not tool.is_custom):
            return
        self.read_events()
        step = RecordedStep(call.id, tool, {})
        if self.in_full:
            step.args = self._masked(call.args)
            if not tool.read_only:
                step.before = self._page = (not tool.injected and self._page) or await self._record_page(page)
                await self._find_elements(step, call, page)
        elif tool.traits.builtin and not tool.read_only:
            step.args = dict(call.args)
        self.recording.steps.append(step)
        self._open[call.id] = step

    async def after(self, call: Call, result: ToolResult) -> None:
        if (step := self._open.pop(call.id, None)) is None:
            return
        mask, data = self._box.formatter.mask, result.data
        step.finished, step.ended = True, result.done
        if step.tool.injected:
            self._page = None
        if isinstance(data, Outcome):
            step.changed, step.pending = data.changed, bool(data.pending)
            if data.element and not step.elements and not step.tool.is_custom:
                step.elements["target"] = data.element
        self.read_events()
        if self.in_full:
            with suppress(WebhandError):  # the user's mask has failed, which the call's own result says
                step.error, step.value = result.error and mask(result.error), to_script(data, mask)
                if isinstance(data, Outcome):
                    step.trouble = None if data.faithful else mask(data.summary)
                    step.shown = data.view.text if data.view else ""

    async def finish(self) -> Recording:
        """The recording, with the page as it is now."""
        with self._box.formatter.masked():
            self.read_events()
            self.recording.last_page = await self._record_page(None)
        return self.recording

    def read_events(self) -> None:
        """Give the browser's new events to the step that caused them."""
        log = self._box.browser.events
        events, self._events_read = log.since(self._events_read), log.count
        if not events:
            return
        actions = [step for step in self.recording.steps[-500:] if not step.tool.read_only or step.tool.is_custom]
        if not actions:
            return
        actions[-1].downloads += map(str, files_in(events))
        actions[-1].messages += messages_in(events) if self.in_full else ()
        waiting = next((step for step in reversed(actions) if step.pending), actions[-1])
        for event in events:
            if isinstance(event, RequestEnded) and event.write and is_same_site(event.url, event.page):
                (waiting if event.late else actions[-1]).writes.append(event)

    async def _record_page(self, page: Page | None) -> RecordedPage:
        browser, mask = self._box.browser, self._box.formatter.mask
        page, tree, open_tabs = page or browser.active, None, TabList()
        with suppress(BrowserError):
            tree = await page.tree() if page and page.responsive else None
            open_tabs = await tabs(browser)
        return RecordedPage(
            mask(page.url) if page else "about:blank",
            tree and RecordedTree(tree.url, tree.title, tree.root),
            to_script(open_tabs, mask),
        )

    async def _find_elements(self, step: RecordedStep, call: Call, page: Page | None) -> None:
        """The toolbox has looked up the first target. A custom tool's `target` that is no element stays a value."""
        names = [name for name in step.tool.traits.target_args if call.args.get(name)]
        if call.element:
            step.elements[names[0] if names else "target"] = call.element
            for name in names[1:]:
                with suppress(BrowserError):
                    step.elements[name] = await (page or self._box.browser.page).element(call.args[name])

    def _masked(self, args: dict[str, Any]) -> Any:
        return masked_values(as_json(args), self._box.vault.mask)
