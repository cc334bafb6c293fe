"""The frame around every action: look, act, wait for what it started, look again, and say what changed."""

from types import TracebackType
from typing import Self

from webhand.browser.frame import Frame, PageProblemError
from webhand.browser.looking import look
from webhand.browser.outcome import Outcome
from webhand.browser.refs import Handle
from webhand.browser.settling import CAP, Settled, Settler
from webhand.browser.tab import Tab
from webhand.browser.targets import explain
from webhand.errors import DialogOpenError, NavigationError
from webhand.view.diff import difference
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
        self._settled: Settled | None = None

    @classmethod
    def on(cls, handle: Handle) -> Self:
        return cls(handle.document.frame.tab, handle)

    async def __aenter__(self) -> Self:
        await self.tab.ready()
        await self.tab.busy.acquire()
        return self

    async def begin(self, message: str, frame: Frame | None = None, *, compare: bool = True) -> None:
        tab = self.tab
        self.outcome.message = message
        if compare:
            self.outcome.before = await look(tab, begin=True)
        self._start = tab.space.news.count, tab.main.document, tab.main.url, tab.traffic.visit
        self._settler = Settler(tab, frame or (self.handle.document.frame if self.handle else None))
        tab.chooser = None
        tab.send_all("Page.setInterceptFileChooserDialog", {"enabled": True})

    async def settle(self, seconds: float = CAP) -> None:
        """Wait for the page. Call it to check something afterwards; leaving the block does it otherwise."""
        assert self._settler
        self._settled = await self._settler.settle(seconds, self.draw)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        try:
            if isinstance(error, PageProblemError):
                raise explain(error, self.handle.element if self.handle else None) from None
            if self._settler is None or not (error is None or isinstance(error, DialogOpenError)):
                return False
            if self._settled is None or error:
                await self.settle()
            await self._conclude(self._settler, self._settled or Settled())
            return True
        finally:
            self.tab.busy.release()
            if self.tab.space.settings.attached or not self.tab.space.settings.headless:  # a person may need it
                self.tab.send_all("Page.setInterceptFileChooserDialog", {"enabled": False})

    async def _conclude(self, settler: Settler, settled: Settled) -> None:
        outcome, shown = self.outcome, settler.shown
        news, document, url, visit = self._start
        outcome.pending = settled.pending
        if self.tab.space.root.ended:
            raise type(self.tab.space.root.ended)(*self.tab.space.root.ended.args)
        if shown:
            try:
                outcome.view = await look(shown, patience=0 if settled.pending else CAP)
                outcome.title = outcome.view.title
            except (DialogOpenError, NavigationError):  # the notices, or what is pending, say why
                pass
            outcome.url, outcome.tab = shown.main.url, shown.id
            outcome.navigated = shown is self.tab and (shown.main.document, shown.main.url) != (document, url)
            if (request := shown.traffic.visit) and request is not visit:
                outcome.status = request.status
                if request.error and request.error != "net::ERR_ABORTED":
                    outcome.remarks.append(f"{quote(request.url)} did not load: {request.error}.")
                elif request.status and request.status >= 400 and str(request.status) not in outcome.message:
                    outcome.remarks.append(f"The server answered HTTP {request.status}.")
        outcome.notices = self.tab.space.news.since(news)
        visible = bool(outcome.view and difference(outcome.before, outcome.view))
        told = any(notice.says for notice in outcome.notices)
        outcome.changed = outcome.changed or visible or told or outcome.navigated or bool(outcome.pending)
        self._remark(settler, settled)

    def _remark(self, settler: Settler, settled: Settled) -> None:
        """Say what the view does not: failed requests always, and more when the action seems to have done nothing."""
        outcome, remarks = self.outcome, []
        quiet = not outcome.changed
        for kind, detail in dict.fromkeys(settled.notes):
            if kind == "permission":
                remarks.append(f"The page asked for permission to use {settler.shorten(str(detail))}; none was given.")
            elif kind == "request":
                status, _, label = str(detail).partition(" ")
                failed = not status.isdigit() or not 0 < int(status) < 400
                if (failed and outcome.before and not outcome.navigated) or (quiet and not label.startswith("GET")):
                    answer = f"got HTTP {int(status)}" if status.isdigit() and int(status) else "failed"
                    remarks.append(f"{settler.shorten(label)} {answer}.")
        if outcome.view and not outcome.view.whole and outcome.before and not outcome.navigated:
            unseen = [text for text in settled.elsewhere if text not in outcome.view.text]
            remarks += [f"Off screen, the page now says {quote(text)}." for text in unseen]
        if self.tab.chooser:
            remarks.append("It asks for a file: use upload on it.")
        if quiet and not remarks and self.restyled:
            remarks.append("Only its styling changed.")
        outcome.changed = outcome.changed or bool(remarks)
        if not outcome.changed:
            timers = [detail for kind, detail in settled.notes if kind == "timer" and isinstance(detail, int | float)]
            later = f"Nothing has changed yet; the page set a timer of {min(timers or [0]) / 1000:g} s."
            remarks.append(later if timers else "Nothing changed.")
        outcome.remarks += remarks[:4]
