"""The frame around every action: look, act, wait for what it started, look again, and say what changed."""

from contextlib import suppress
from types import TracebackType
from typing import Self

from webhand.browser.frame import Frame, HungError, LeavingError, PageProblemError
from webhand.browser.looking import look
from webhand.browser.outcome import Outcome
from webhand.browser.refs import Handle
from webhand.browser.settling import CAP, Settler
from webhand.browser.tab import Tab
from webhand.browser.targets import explain
from webhand.errors import BrowserError, DialogOpenError, NavigationError
from webhand.view.diff import difference
from webhand.view.model import View
from webhand.view.text import quote


class Action:
    """Holds the tab for one action. Scroll and aim first, then `begin`, then send the input.

    A dialog that opens after `begin` is the action's outcome, not an error.
    """

    def __init__(self, tab: Tab, handle: Handle | None = None) -> None:
        self.tab, self.handle = tab, handle
        self.outcome = Outcome(element=handle.element if handle else None)
        self.draw = False  # the page will answer in its next frame, even if it has not changed yet
        self.restyled = False
        self._settler: Settler | None = None
        self._settled = False

    @classmethod
    def on(cls, handle: Handle) -> Self:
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
        self.outcome.message = message
        if compare:
            self.outcome.before = await look(tab, begin=not sequel)
        elif not (sequel or tab.crashed):
            with suppress(LeavingError, HungError):
                await tab.main.document.call("begin", limit=1)
        self._news, self._place = tab.space.news.count, (tab.main.document, tab.main.url)
        self._settler = Settler(tab, frame or (self.handle.document.frame if self.handle else None))
        await tab.catch_choosers(True)

    async def settle(self, seconds: float = CAP) -> None:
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
            await self._judge(self._settler)
            return True
        finally:
            self.tab.busy.release()
            if not self.tab.space.settings.unseen:  # a person may need it
                await self.tab.catch_choosers(False)

    async def _observe(self, settler: Settler) -> None:
        """Record where the action has left the browser."""
        outcome, space = self.outcome, self.tab.space
        outcome.view = await _view_after(settler)
        if space.root.ended:
            raise type(space.root.ended)(*space.root.ended.args)
        outcome.pending, outcome.notices = settler.settled.pending, space.news.since(self._news)
        if not (shown := settler.shown):
            return
        outcome.url, outcome.tab, outcome.title = shown.main.url, shown.id, outcome.view.title if outcome.view else ""
        outcome.navigated = shown is self.tab and (shown.main.document, shown.main.url) != self._place
        if (request := shown.traffic.visit) and request.started > settler.mark(shown):
            outcome.status = request.status
            if request.error and request.error != "net::ERR_ABORTED":
                outcome.remarks.append(f"{quote(request.url)} did not load: {request.error}.")
            elif request.status and request.status >= 400 and f"HTTP {request.status}" not in outcome.message:
                outcome.remarks.append(f"The server answered HTTP {request.status}.")

    async def _judge(self, settler: Settler) -> None:
        """Decide whether anything came of the action, and say what the view does not."""
        outcome, settled = self.outcome, settler.settled
        told = any(notice.says for notice in outcome.notices)
        outcome.changed = bool(
            outcome.changed or told or outcome.navigated or outcome.pending or await self._shows_change(settled.ticking)
        )
        remarks = self._unseen(settler)
        if not (outcome.changed or remarks) and self.restyled:
            remarks.append("Only its styling changed.")
        outcome.changed = outcome.changed or bool(remarks)
        if not outcome.changed:
            timers = [float(delay) / 1000 for delay in settled.noted("timer")]
            later = f"Nothing has changed yet; the page set a timer of {min(timers, default=0):g} s."
            remarks.append(later if timers else "Nothing changed.")
        late = map(_ending, settled.noted("late"))
        news = [f"The earlier {settler.shorten(label)} {said}." for bad, label, said in late if bad or _writes(label)]
        outcome.remarks += remarks[:4] + news[:2]

    async def _shows_change(self, ticking: bool) -> bool:
        """Whether the view is another, in more than what the page's own clocks have written."""
        before, after = self.outcome.before, self.outcome.view
        if not (after and difference(before, after)):
            return False
        if before is None or not ticking or _outline(before) != _outline(after):
            return True
        try:
            ticks = await self.tab.main.document.call("ticks")
        except BrowserError:
            return True
        pairs = zip(before.lines, after.lines, strict=True)
        return not all(old.text == new.text or _has_ticked(old.text, new.text, ticks) for old, new in pairs)

    def _unseen(self, settler: Settler) -> list[str]:
        """Failed requests always; other requests if the action would otherwise seem to have done nothing."""
        outcome, settled = self.outcome, settler.settled
        stayed = outcome.before is not None and not outcome.navigated
        remarks = [
            f"The page asked for permission to use {settler.shorten(what)}; none was given."
            for what in settled.noted("permission")
        ]
        for failed, label, said in map(_ending, settled.noted("request")):
            if (failed and stayed) or (not outcome.changed and _writes(label)):
                remarks.append(f"{settler.shorten(label)} {said}.")
        if stayed and outcome.view and not outcome.view.whole:
            unseen = [text for text in settled.elsewhere if text not in outcome.view.text]
            remarks += [f"Off screen, the page now says {quote(text)}." for text in unseen]
        if self.tab.chooser:
            remarks.append("It asks for a file: use upload on it.")
        return remarks


async def _view_after(settler: Settler) -> View | None:
    """None if something hides the page, which the notices or what is pending then name."""
    while (tab := settler.shown) and not (tab.main.hung or tab.space.root.ended):
        try:
            return await look(tab, patience=0 if settler.settled.pending else CAP)
        except (DialogOpenError, NavigationError):
            break
        except BrowserError:
            if tab is settler.shown:
                raise
            await settler.settle()  # it closed itself just now
    return None


def _ending(note: str) -> tuple[bool, str, str]:
    """From the shim's `"404 GET /a"`: whether the request failed, what it was, and how it ended."""
    status, _, label = note.partition(" ")
    code = int(status) if status.isdecimal() else 0
    return not 0 < code < 400, label, f"got HTTP {code}" if code else "failed"


def _writes(label: str) -> bool:
    return not label.startswith("GET")


def _outline(view: View) -> object:
    """All of a view but its words."""
    lines = [[(element.ref, element.value, element.states) for element in line.elements] for line in view.lines]
    return view.document, view.header, view.scrolled, lines


def _has_ticked(old: str, new: str, ticks: list[str]) -> bool:
    """Whether two lines are the same around one of those texts."""
    parts = (new.partition(tick) for tick in ticks if tick and tick in new)
    return any(old.startswith(front) and old.endswith(back) for front, _, back in parts)
