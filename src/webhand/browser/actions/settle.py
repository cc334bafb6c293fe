"""Waiting for the work that an action started, and for nothing else."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from webhand.browser.context.context import BrowserContext
from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, Frame, HungError
from webhand.browser.core.injected_types import LongTimers, PendingWork, SettleReport
from webhand.browser.core.tab import Tab
from webhand.browser.events import BrowserEvent, TabOpened, shorten_request
from webhand.errors import BrowserError

SETTLE_TIMEOUT = 3.0
LONGEST_PAUSE = 2.0  # seconds; as in main_world.js
_START_TIMEOUT = 1.0  # seconds for the browser to start a navigation, tab or download that a page has asked for


@dataclass
class Settled:
    """The state of the page when the wait ended.

    Attributes:
        pending: The action's work that is not over.
        timers: The lengths in seconds of the action's timers that were not waited for.
        paused: One of those timers is no longer than `LONGEST_PAUSE`.
        debouncing: One of those short timers was started by typing.
        delaying: One of those short timers may do real work, as opposed to hiding a toast or polling.
        sent_message: The action made the page send something over a WebSocket.
        offscreen_texts: Text that the action changed outside the viewport.
        has_clock: The page rewrites some of its text by itself, as a clock does.
    """

    pending: list[PendingWork] = field(default_factory=list)
    timers: list[float] = field(default_factory=list)
    paused: bool = False
    debouncing: bool = False
    delaying: bool = False
    sent_message: bool = False
    offscreen_texts: list[str] = field(default_factory=list)
    has_clock: bool = False


class Settler:
    """Waits for one action's work. Make it just before the input is sent: what starts later is the action's.

    Attributes:
        frames: The frame that gets the input, and the frames above it.
        settled: What the latest wait found.
    """

    def __init__(self, tab: Tab, frame: Frame | None = None) -> None:
        self.context, self.tab = BrowserContext.of(tab), tab
        self.frames = list((frame or tab.main).ancestors())
        self.settled = Settled()
        self._start_ticks = {one: one.tick() for one in self.context.tabs}
        self._events_before = self.context.events.count
        self._downloads_before = set(self.context.downloads.running)
        self._downloads_due = self.context.downloads.begun
        self._background_scripts: set[str] = set()
        self.context.expected.clear()

    @property
    def shown(self) -> Tab | None:
        """The tab that the action leaves in view: its own, unless that has closed or has opened another."""
        active = self.context.active
        if self.tab not in self.context.tabs:
            return active
        opener = active
        while opener and self.is_new(opener):
            opener = opener.opener
        return active if opener is self.tab else self.tab

    def is_new(self, tab: Tab) -> bool:
        """Whether the tab has opened since the action began."""
        return tab not in self._start_ticks

    def is_since_start(self, tab: Tab, tick: int) -> bool:
        """Whether a value of that tab's counter was taken after the action began."""
        return tick > self._start_ticks.get(tab, 0)

    def events(self) -> list[BrowserEvent]:
        """The events since the action began, except those of other tabs that were already open."""
        own = {None, self.tab.id, *(tab.id for tab in self.context.tabs if self.is_new(tab))}
        return [event for event in self.context.events.since(self._events_before) if event.tab in own]

    def pending_labels(self) -> list[str]:
        """The pending work, as an outcome names it."""
        page = (self.shown or self.tab).main.url
        labels = dict.fromkeys(work.label or "a timer" for work in self.settled.pending)
        return [shorten_request(label, page) for label in labels]

    async def settle(self, seconds: float = SETTLE_TIMEOUT, draw: bool = False) -> None:
        """Wait for the action's work, and then for each debounce that its typing started.

        Args:
            draw: Wait for the next frame, even if the page has not changed.
        """
        await self._wait(seconds, draw)
        while self.settled.debouncing and not self.settled.pending and seconds >= SETTLE_TIMEOUT:
            await self._wait(LONGEST_PAUSE + seconds, long_timers="Debounces")

    async def settle_after_pauses(self) -> None:
        """Wait also for the action's timers of up to `LONGEST_PAUSE`, and for what follows them."""
        await self._wait(LONGEST_PAUSE + SETTLE_TIMEOUT, long_timers="Pauses")

    async def _wait(self, seconds: float, draw: bool = False, long_timers: LongTimers = "") -> None:
        """Ask the browser and the documents in turn, until neither has work left or the time is up.

        The browser knows of navigations, downloads, scripts and styles. Each document knows of the rest.
        """
        deadline = time.monotonic() + seconds
        await self._wait_for_browser(deadline, self._navigations_and_downloads)
        while True:
            progress = self._progress()
            in_documents, long_timers = await self._wait_for_documents(deadline, draw, long_timers), ""
            idle = progress == self._progress() and not self._expects_a_start() and not self._browser_work()
            if idle or time.monotonic() >= deadline:
                self.settled.pending = self._browser_work() + in_documents
                return
            await self._wait_for_browser(deadline, self._browser_work)
            draw = True  # a script that has just arrived has yet to run

    async def _wait_for_browser(self, deadline: float, work: Callable[[], list[PendingWork]]) -> None:
        waiter = self.context.waiter
        while (self._expects_a_start() or work()) and time.monotonic() < deadline:
            if not await waiter.wait_for(lambda: not self._expects_a_start(), _START_TIMEOUT):
                self.context.expected.clear()
                for frame in self._watched_frames():
                    frame.navigation.on_request_expired()
            await waiter.wait_for(lambda: not work(), deadline - time.monotonic())
        self._close_empty_popup()

    async def _wait_for_documents(self, deadline: float, draw: bool, long_timers: LongTimers) -> list[PendingWork]:
        """Returns the work that they still have pending."""
        settled = self.settled = Settled(sent_message=self.settled.sent_message, has_clock=self.settled.has_clock)
        pending: list[PendingWork] = []
        for frame in reversed(self._watched_frames()):  # innermost first: it may pass work on to those above it
            report = await _wait_for_document(frame, max(deadline - time.monotonic(), 0), draw, long_timers)
            pending += report.get("pending", ())
            settled.timers += [delay / 1000 for delay in report.get("timers", ())]
            settled.paused |= report.get("paused", False)
            settled.debouncing |= report.get("debouncing", False)
            settled.delaying |= report.get("delaying", False)
            settled.sent_message |= report.get("sentMessage", False)
            settled.offscreen_texts += report.get("elsewhere", ())
            settled.has_clock |= report.get("ticking", False)
            self._background_scripts.update(report.get("foreignCode", ()))
            self._downloads_due += report.get("downloads", 0)
        return pending

    def _progress(self) -> list[object]:
        """A value that changes when a document is replaced, or a script arrives that may start more work."""
        documents = [(frame.document, frame.navigation.started_at) for frame in self._watched_frames()]
        return [*documents, *self._assets(done=True)]

    def _assets(self, *, done: bool) -> list[str]:
        """The addresses of the action's scripts and styles. A document reports which scripts are not the action's."""
        requests = [
            one for tab in self._watched_tabs() for one in tab.network.assets if self.is_since_start(tab, one.started)
        ]
        return [one.url for one in requests if one.done == done and one.url not in self._background_scripts]

    def _browser_work(self) -> list[PendingWork]:
        return self._navigations_and_downloads() + [PendingWork.request("GET", url) for url in self._assets(done=False)]

    def _watched_tabs(self) -> list[Tab]:
        tabs = dict.fromkeys([self.tab, self.shown])
        return [tab for tab in tabs if tab and tab in self.context.tabs and not (tab.dialog or tab.crashed)]

    def _watched_frames(self) -> list[Frame]:
        """The frames that the action is in or under, and those that have navigated since it began."""
        return [
            frame
            for tab in self._watched_tabs()
            for frame in tab.frames.values()
            if frame is tab.main or frame in self.frames or self.is_since_start(tab, frame.navigation.started_at)
        ]

    def _expects_a_start(self) -> bool:
        """Whether a page has asked for a tab, a download or a navigation that the browser has not started yet."""
        expected = any(count > 0 for count in self.context.expected.values())
        return expected or any(frame.navigation.requested for frame in self._watched_frames())

    def _navigations_and_downloads(self) -> list[PendingWork]:
        running = self.context.downloads.running
        work = [PendingWork(f"the download {running[guid]}") for guid in running.keys() - self._downloads_before]
        for frame in self._watched_frames():
            navigation = frame.navigation
            if not self.is_since_start(Tab.of(frame), navigation.started_at):
                continue
            if navigation.pending_url:
                request = Tab.of(frame).network.open.get(navigation.loader_id)
                method, url = (request.method, request.url) if request else ("GET", navigation.pending_url)
                work.append(PendingWork.request(method, url))
            elif "DOMContentLoaded" not in navigation.lifecycle_events:
                work.append(PendingWork(f"the loading of {frame.url}"))
        if self.context.downloads.begun < self._downloads_due:
            work.append(PendingWork("the start of a download"))
        return work

    def _close_empty_popup(self) -> None:
        """A tab that opened for a download, or for a blocked address, is left with nothing to show."""
        tab = self.shown
        request = tab and self.is_new(tab) and tab.fresh and tab.network.main_request
        if tab and request and request.error == "net::ERR_ABORTED":
            self.context.close_tab(tab)
            self.context.events.retract(TabOpened(tab.id, tab=tab.opener.id if tab.opener else None))


async def _wait_for_document(frame: Frame, seconds: float, draw: bool, long_timers: LongTimers) -> SettleReport:
    if frame.navigation.hung and frame.parent:
        return {}
    # A dialog, a crash or a navigation ends this wait. The next round, or the view, finds out which it was.
    with suppress(DocumentReplacedError, BrowserError):
        try:
            return await injected.settle(frame.document, seconds, draw, long_timers)
        except HungError:
            return {"pending": [PendingWork("the page's script, which is busy (if it stays so, use reload)")]}
    return {}
