"""The frame around every action: look, act, wait for what it started, look again, and say what changed."""

from contextlib import suppress
from types import TracebackType
from typing import Self

from webhand.browser.actions.effects import unseen_effects
from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import SETTLE_TIMEOUT, Settled, Settler
from webhand.browser.core.frame import DocumentReplacedError, Frame, HungError, PageProblemError
from webhand.browser.core.refs import ElementHandle
from webhand.browser.core.tab import Tab
from webhand.browser.events import BrowserEvent, MessageShown, RequestEnded
from webhand.browser.input.problems import explain
from webhand.browser.snapshot.paginate import take_snapshot
from webhand.errors import BrowserError, DialogOpenError, NavigationError
from webhand.view.diff import difference
from webhand.view.model import Element, Line, View
from webhand.view.text import quote


class Action:
    """Holds the tab for one action. Scroll and aim first, then `begin`, then send the input.

    A dialog that opens after `begin` is the action's outcome, not an error.
    """

    def __init__(self, tab: Tab, handle: ElementHandle | None = None) -> None:
        self.tab, self.handle = tab, handle
        self.outcome = Outcome(element=handle.element if handle else None)
        self.draw = False  # the page will answer in its next frame, even if it has not changed yet
        self.tells_status = False  # its own message names the HTTP status
        self._settler: Settler | None = None
        self._settled = self._continuation = False

    @classmethod
    def on(cls, handle: ElementHandle) -> Self:
        return cls(handle.document.frame.tab, handle)

    async def __aenter__(self) -> Self:
        await self.tab.ready()
        await self.tab.busy.acquire()
        return self

    async def begin(
        self, message: str, frame: Frame | None = None, *, compare: bool = True, sequel: bool = False
    ) -> None:
        """From here on, what the page does counts as this action's doing.

        Args:
            message: What was done, as the outcome will say it.
            frame: Where the input goes, if that is not to the action's element.
            compare: Take a view now, to compare the next one with.
            sequel: What the last action left pending is this one's too.
        """
        tab = self.tab
        self.outcome.message, self._continuation = message, sequel and compare
        if compare:
            self.outcome.before = await take_snapshot(tab, begin=not sequel)
        elif not (sequel or tab.crashed):
            with suppress(DocumentReplacedError, HungError):
                await tab.main.document.call("begin", limit=1)
        self._events_before, self._place = tab.context.events.count, (tab.main.document, tab.main.url)
        self._settler = Settler(tab, frame or (self.handle.document.frame if self.handle else None))
        tab.acting = True
        for one in self._settler.frames:
            one.document.acted_in = True
        await tab.catch_choosers(True)

    async def settle(self, seconds: float = SETTLE_TIMEOUT) -> None:
        """Wait for the page. Call it to check something afterwards; leaving the block does it otherwise."""
        assert self._settler
        await self._settler.settle(seconds, self.draw)
        self._settled = True

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        try:
            if isinstance(error, PageProblemError):
                raise explain(error, self.handle.element if self.handle else None) from None
            if self._settler is None or not (error is None or isinstance(error, DialogOpenError)):
                return False
            if error or not self._settled:
                await self.settle()
            await self._observe(self._settler)
            settled = self._settler.settled
            if settled.paused and not (self._continuation or await self._has_reacted(settled)):
                await self._settler.settle_after_pauses()
                await self._observe(self._settler)
            self.tab.acting = False
            await self._judge(self._settler)
            return True
        finally:
            self.tab.acting = False
            self.tab.busy.release()
            if not self.tab.context.settings.private_headless:  # a person may need it
                await self.tab.catch_choosers(False)

    async def _observe(self, settler: Settler) -> None:
        """Record where the action has left the browser."""
        outcome, context = self.outcome, self.tab.context
        outcome.view = await _view_after(settler)
        if context.root.ended:
            raise type(context.root.ended)(*context.root.ended.args)
        own = {None, self.tab.id, *(tab.id for tab in context.tabs if tab not in settler.marks)}
        outcome.events = [event for event in context.events.since(self._events_before) if event.tab in own]
        outcome.pending = settler.settled.pending
        if not (shown := settler.shown):
            return
        outcome.url, outcome.tab, outcome.title = shown.main.url, shown.id, outcome.view.title if outcome.view else ""
        outcome.navigated = shown is self.tab and (shown.main.document, shown.main.url) != self._place
        if (request := shown.network.main_request) and request.started > settler.mark(shown):
            outcome.status = request.status

    async def _has_reacted(self, settled: Settled) -> bool:
        """Whether the page has done anything yet. That a field shows what it was given does not count."""
        outcome = self.outcome
        if outcome.navigated or outcome.pending or _has_events(outcome):
            return True
        if settled.elsewhere or not (outcome.before and outcome.view):
            return True
        return await self._shows_change(settled.ticking, ignored=outcome.element)

    async def _judge(self, settler: Settler) -> None:
        """Decide whether anything came of the action, and say what the view does not."""
        outcome, settled = self.outcome, settler.settled
        outcome.changed = bool(
            outcome.changed
            or outcome.navigated
            or outcome.pending
            or _has_events(outcome)
            or await self._shows_change(settled.ticking)
        )
        remarks = self._load_errors(settler) + self._unseen(settled)
        if not (outcome.changed or remarks or self._continuation):
            remarks = await unseen_effects(settler, outcome)
        outcome.changed = outcome.changed or bool(remarks)
        outcome.remarks += remarks[:5] if outcome.changed else [_word_no_change(outcome.view, settled)]

    async def _shows_change(self, ticking: bool, ignored: Element | None = None) -> bool:
        """Whether the view is another, in more than what the page's own clocks have written."""
        before, after = self.outcome.before, self.outcome.view
        if not (after and difference(before, after)):
            return False
        if before is None or _outline(before, ignored) != _outline(after, ignored):
            return True
        pairs = [
            (_without(ignored, old), _without(ignored, new)) for old, new in zip(before.lines, after.lines, strict=True)
        ]
        if not ticking:
            return ignored is None or any(old != new for old, new in pairs)
        try:
            ticks = await self.tab.main.document.call("ticks")
        except BrowserError:
            return True
        return not all(old == new or _has_ticked(old, new, ticks) for old, new in pairs)

    def _load_errors(self, settler: Settler) -> list[str]:
        shown = settler.shown
        request = shown.network.main_request if shown else None
        if not (shown and request and request.started > settler.mark(shown)):
            return []
        if request.error and request.error != "net::ERR_ABORTED":
            return [f"{quote(request.url)} did not load: {request.error}."]
        failed = request.status and request.status >= 400
        return [f"The server answered HTTP {request.status}."] if failed and not self.tells_status else []

    def _unseen(self, settled: Settled) -> list[str]:
        """Failed requests always; other writes if the action would otherwise seem to have done nothing."""
        outcome, remarks = self.outcome, []
        stayed = outcome.before is not None and not outcome.navigated
        for event in dict.fromkeys(outcome.events):
            if not isinstance(event, RequestEnded) or event.late or (outcome.navigated and event.url == outcome.url):
                continue
            if (stayed or event.write) if event.failed else (event.write and not outcome.changed):
                remarks.append(event.summary)
        if stayed and outcome.view and not outcome.view.whole:
            unseen = [text for text in settled.elsewhere if text not in outcome.view.text]
            remarks += [f"Off screen, the page now says {quote(text)}." for text in unseen]
        if self.tab.chooser:
            remarks.append("It asks for a file: use upload on it.")
        return remarks


async def _view_after(settler: Settler) -> View | None:
    """None if something hides the page, which the events or what is pending then name."""
    while (tab := settler.shown) and not (tab.main.navigation.hung or tab.context.root.ended):
        try:
            return await take_snapshot(tab, patience=0 if settler.settled.pending else SETTLE_TIMEOUT)
        except (DialogOpenError, NavigationError):
            break
        except BrowserError:
            if tab is settler.shown:
                raise
            await settler.settle()  # it closed itself just now
    return None


def _has_events(outcome: Outcome) -> bool:
    """Whether one of the events shows that the action did something."""

    def counts(event: BrowserEvent) -> bool:
        if isinstance(event, MessageShown):
            return event.by_action or not (outcome.before and event.is_in(outcome.before.text))
        return bool(event.text) and not isinstance(event, RequestEnded)

    return any(map(counts, outcome.events))


def _word_no_change(view: View | None, settled: Settled) -> str:
    if settled.timers:
        return f"Nothing has changed yet; the page set a timer of {min(settled.timers):g} s."
    if view and any(element.role == "canvas" for element in view.elements):
        return "No change was seen, but only a screenshot shows all that a canvas holds."
    return "Nothing changed."


def _outline(view: View, ignored: Element | None) -> object:
    """All of a view but its words."""
    ref = ignored.ref if ignored else None
    lines = [[(one.ref, one.value, one.states) for one in line.elements if one.ref != ref] for line in view.lines]
    return view.document, view.header, view.scrolled, lines


def _without(ignored: Element | None, line: Line) -> str:
    """A line's text, without what one element in it holds."""
    held = next((one for one in line.elements if ignored and one.ref == ignored.ref), None)
    return line.text.replace(held.line(), str(held)) if held else line.text


def _has_ticked(old: str, new: str, ticks: list[str]) -> bool:
    """Whether two lines are the same around one of those texts."""
    parts = (new.partition(tick) for tick in ticks if tick and tick in new)
    return any(old.startswith(front) and old.endswith(back) for front, _, back in parts)
