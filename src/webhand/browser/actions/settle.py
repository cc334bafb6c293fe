"""Waiting for the work that an action started, and for nothing else."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webhand.browser.core.frame import DocumentReplacedError, Frame, HungError
from webhand.browser.core.tab import Tab
from webhand.browser.events import TabOpened, shorten_request
from webhand.errors import BrowserError

SETTLE_TIMEOUT = 3.0
LONGEST_PAUSE = 2.0  # seconds; as in main_world.js
_GRACE = 2.0  # seconds past the cap, after which a silent page counts as stuck
_HANDOVER = 1.0  # seconds for the browser to confirm what a page has asked for, which it may never do


@dataclass
class Settled:
    """What the wait after an action learnt.

    Attributes:
        timers: The seconds of the action's timers that were not waited for.
        debouncing: Typing started one of those, of up to `LONGEST_PAUSE`.
        paused: One of those is of up to `LONGEST_PAUSE`.
        sent_message: The action made the page send something over a WebSocket.
        elsewhere: Text that changed off screen.
        ticking: The page rewrites some of its text by itself.
    """

    pending: list[str] = field(default_factory=list)
    timers: list[float] = field(default_factory=list)
    debouncing: bool = False
    paused: bool = False
    sent_message: bool = False
    elsewhere: list[str] = field(default_factory=list)
    ticking: bool = False


class Settler:
    """Made just before an action, so that it can tell what the action started."""

    def __init__(self, tab: Tab, frame: Frame | None = None) -> None:
        self.context, self.tab = tab.context, tab
        self.frames = list((frame or tab.main).ancestors())
        self.marks = {one: one.tick() for one in self.context.tabs}
        self.downloads = set(self.context.downloads.running)
        self.settled = Settled()
        self._downloads_due = self.context.downloads.begun
        self._foreign_code: set[str] = set()
        self.context.expected.clear()

    @property
    def shown(self) -> Tab | None:
        """The tab that the action leaves in view: its own, unless that opened another or closed."""
        active = self.context.active
        if self.tab not in self.context.tabs:
            return active
        opener = active
        while opener and opener not in self.marks:
            opener = opener.opener
        return active if opener is self.tab else self.tab

    def mark(self, tab: Tab) -> int:
        """When the action began, on that tab's counter."""
        return self.marks.get(tab, 0)

    async def settle(self, seconds: float = SETTLE_TIMEOUT, draw: bool = False) -> None:
        """Wait for the action's work, and then for each debounce that its typing started."""
        await self._settle(seconds, draw, "")
        while self.settled.debouncing and not self.settled.pending and seconds >= SETTLE_TIMEOUT:
            await self._settle(LONGEST_PAUSE + seconds, False, "Debounces")

    async def settle_after_pauses(self) -> None:
        """Wait also for the action's timers of up to `LONGEST_PAUSE`, and for what follows them."""
        await self._settle(LONGEST_PAUSE + SETTLE_TIMEOUT, False, "Pauses")

    async def _settle(self, seconds: float, draw: bool, long_timers: str) -> None:
        """The browser knows of navigations, downloads and code on its way; each document knows of the rest."""
        deadline = time.monotonic() + seconds
        await self._await_browser(deadline, self._loading)
        while True:
            state = self._state()
            scripted, long_timers = await self._await_documents(deadline, draw, long_timers), ""
            calm = state == self._state() and not self._promised() and not self._fetching()
            if calm or time.monotonic() >= deadline:
                page, labels = (self.shown or self.tab).main.url, dict.fromkeys(self._fetching() + scripted)
                self.settled.pending = [shorten_request(label, page) for label in labels]
                return
            await self._await_browser(deadline, self._fetching)
            draw = True  # code that has arrived has yet to run

    async def _await_browser(self, deadline: float, work: Callable[[], list[str]]) -> None:
        waiter = self.context.waiter
        while (self._promised() or work()) and time.monotonic() < deadline:
            if not await waiter.wait_for(lambda: not self._promised(), min(_HANDOVER, deadline - time.monotonic())):
                self.context.expected.clear()
                for frame in self._watched():
                    frame.navigation.on_request_expired()
            await waiter.wait_for(lambda: not work(), deadline - time.monotonic())
        self._close_empty_popup()

    async def _await_documents(self, deadline: float, draw: bool, long_timers: str) -> list[str]:
        """Gives what they still have pending."""
        settled, pending = self.settled, []
        settled.elsewhere, settled.timers, settled.debouncing, settled.paused = [], [], False, False
        for frame in reversed(self._watched()):  # a frame may pass work on to those above it
            answer = await self._quiet(frame, max(deadline - time.monotonic(), 0), draw, long_timers)
            pending += [label or "a timer" for label in answer.get("pending", ())]
            settled.timers += [delay / 1000 for delay in answer.get("timers", ())]
            settled.debouncing |= answer.get("debouncing", False)
            settled.paused |= answer.get("paused", False)
            settled.sent_message |= answer.get("sentMessage", False)
            settled.elsewhere += answer.get("elsewhere", ())
            settled.ticking |= answer.get("ticking", False)
            self._foreign_code.update(answer.get("foreignCode", ()))
            self._downloads_due += answer.get("downloads", 0)
        return pending

    def _state(self) -> list[object]:
        """Differs once a document has been replaced, or code has arrived that may start more work."""
        return [(frame.document, frame.navigation.started_at) for frame in self._watched()] + [*self._code(done=True)]

    def _code(self, *, done: bool) -> list[str]:
        """The scripts and styles that the action asked for."""
        requests = [one for tab in self._tabs() for one in tab.network.assets if one.started > self.mark(tab)]
        return [one.url for one in requests if one.done == done and one.url not in self._foreign_code]

    def _fetching(self) -> list[str]:
        """All that the browser is fetching for the action. Only a document can tell whose a script is."""
        return self._loading() + [f"GET {url}" for url in self._code(done=False)]

    def _tabs(self) -> list[Tab]:
        tabs = dict.fromkeys([self.tab, self.shown])
        return [tab for tab in tabs if tab and tab in self.context.tabs and not (tab.dialog or tab.crashed)]

    def _watched(self) -> list[Frame]:
        """The frames acted in, and those that have navigated since."""
        return [
            frame
            for tab in self._tabs()
            for frame in tab.frames.values()
            if frame is tab.main or frame in self.frames or frame.navigation.started_at > self.mark(tab)
        ]

    def _promised(self) -> bool:
        return any(count > 0 for count in self.context.expected.values()) or any(
            f.navigation.requested for f in self._watched()
        )

    def _loading(self) -> list[str]:
        running = self.context.downloads.running
        labels = [f"the download {running[guid]}" for guid in running.keys() - self.downloads]
        for frame in self._watched():
            if frame.navigation.started_at <= self.mark(frame.tab):
                continue
            if frame.navigation.pending_url:
                request = frame.tab.network.open.get(frame.navigation.loader_id)
                labels.append(f"{request.method} {request.url}" if request else f"GET {frame.navigation.pending_url}")
            elif "DOMContentLoaded" not in frame.navigation.lifecycle_events:
                labels.append(f"the loading of {frame.url}")
        if self.context.downloads.begun < self._downloads_due:
            labels.append("the start of a download")
        return labels

    def _close_empty_popup(self) -> None:
        """A tab that opened for a download, or for a blocked address, is left with nothing to show."""
        tab = self.shown
        visit = tab and tab not in self.marks and tab.fresh and tab.network.main_request
        if tab and visit and visit.error == "net::ERR_ABORTED":
            self.context.close_tab(tab)
            self.context.events.retract(TabOpened(tab.id, tab=tab.opener.id if tab.opener else None))

    async def _quiet(self, frame: Frame, seconds: float, draw: bool, long_timers: str) -> dict[str, Any]:
        if frame.navigation.hung and frame.parent:
            return {}
        # A dialog, a crash or a navigation ends the wait here, and is seen by the next round or by the view.
        with suppress(DocumentReplacedError, BrowserError):
            try:
                return dict(await frame.document.call("settle", seconds, draw, long_timers, limit=seconds + _GRACE))
            except HungError:
                return {"pending": ["the page's script, which is busy (if it stays so, use reload)"]}
        return {}
