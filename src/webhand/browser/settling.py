"""Waiting for the work that an action started, and for nothing else."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webhand.browser.frame import Frame, HungError, LeavingError
from webhand.browser.tab import Tab
from webhand.errors import BrowserError
from webhand.view.joins import finding
from webhand.view.text import excerpt

CAP = 3.0
_GRACE = 2.0  # seconds past the cap, after which a silent page counts as stuck
_HANDOVER = 1.0  # seconds for the browser to confirm what a page has asked for, which it may never do


@dataclass
class Settled:
    """What the wait after an action learnt.

    Attributes:
        notes: The shim's: requests that ended, long timers and permissions.
        elsewhere: Text that changed off screen.
        ticking: The page rewrites some of its text by itself.
    """

    pending: list[str] = field(default_factory=list)
    notes: list[tuple[str, Any]] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    ticking: bool = False

    def noted(self, kind: str) -> list[str]:
        return [str(detail) for one, detail in dict.fromkeys(self.notes) if one == kind]


class Settler:
    """Made just before an action, so that it can tell what the action started."""

    def __init__(self, tab: Tab, frame: Frame | None = None) -> None:
        self.space, self.tab = tab.space, tab
        self.frames = list((frame or tab.main).lineage())
        self.marks = {one: one.tick() for one in self.space.tabs}
        self.was_active = self.space.active
        self.downloads = set(self.space.downloads.running)
        self.settled = Settled()
        self._downloads_due = self.space.downloads.begun
        self._foreign_code: set[str] = set()
        self.space.expected.clear()

    @property
    def shown(self) -> Tab | None:
        """The tab that the action leaves in view: its own, unless that opened another or closed."""
        moved = self.space.active is not self.was_active or self.tab not in self.space.tabs
        return self.space.active if moved else self.tab

    def mark(self, tab: Tab) -> int:
        """When the action began, on that tab's counter."""
        return self.marks.get(tab, 0)

    async def settle(self, seconds: float = CAP, draw: bool = False) -> None:
        """The browser knows of navigations, downloads and code on its way; each document knows of the rest."""
        deadline = time.monotonic() + seconds
        await self._await_browser(deadline, self._loading)
        while True:
            state = self._state()
            scripted = await self._await_documents(deadline, draw)
            calm = state == self._state() and not self._promised() and not self._fetching()
            if calm or time.monotonic() >= deadline:
                self.settled.pending = [self.shorten(label) for label in dict.fromkeys(self._fetching() + scripted)]
                return
            await self._await_browser(deadline, self._fetching)
            draw = True  # code that has arrived has yet to run

    async def _await_browser(self, deadline: float, work: Callable[[], list[str]]) -> None:
        news = self.space.news
        while (self._promised() or work()) and time.monotonic() < deadline:
            if not await news.until(lambda: not self._promised(), min(_HANDOVER, deadline - time.monotonic())):
                self.space.expected.clear()
                for frame in self._watched():
                    frame.announced = False
            await news.until(lambda: not work(), deadline - time.monotonic())
        self._close_empty_popup()

    async def _await_documents(self, deadline: float, draw: bool) -> list[str]:
        """Gives what they still have pending."""
        settled, pending = self.settled, []
        settled.elsewhere = []
        for frame in reversed(self._watched()):  # a frame may pass work on to those above it
            answer = await self._quiet(frame, max(deadline - time.monotonic(), 0), draw)
            pending += [label or "a timer" for label in answer.get("pending", ())]
            settled.notes += [(kind, detail) for kind, detail in answer.get("notes", ())]
            settled.elsewhere += answer.get("elsewhere", ())
            settled.ticking |= answer.get("ticking", False)
            self._foreign_code.update(answer.get("foreignCode", ()))
            self._downloads_due += answer.get("downloads", 0)
        return pending

    def _state(self) -> list[object]:
        """Differs once a document has been replaced, or code has arrived that may start more work."""
        return [(frame.document, frame.stirred) for frame in self._watched()] + [*self._code(done=True)]

    def _code(self, *, done: bool) -> list[str]:
        """The scripts and styles that the action asked for."""
        requests = [one for tab in self._tabs() for one in tab.traffic.code if one.started > self.mark(tab)]
        return [one.url for one in requests if one.done == done and one.url not in self._foreign_code]

    def _fetching(self) -> list[str]:
        """All that the browser is fetching for the action. Only a document can tell whose a script is."""
        return self._loading() + [f"GET {url}" for url in self._code(done=False)]

    def shorten(self, label: str) -> str:
        origin = "/".join((self.shown or self.tab).main.url.split("/")[:3])
        if finding.get():  # a request for each key would spell out a secret, in parts that no mask knows
            label = label.partition("?")[0]
        return excerpt(label.replace(f" {origin}/", " /"), 120)

    def _tabs(self) -> list[Tab]:
        tabs = dict.fromkeys([self.tab, self.shown])
        return [tab for tab in tabs if tab and tab in self.space.tabs and not (tab.dialog or tab.crashed)]

    def _watched(self) -> list[Frame]:
        """The frames acted in, and those that have navigated since."""
        return [
            frame
            for tab in self._tabs()
            for frame in tab.frames.values()
            if frame is tab.main or frame in self.frames or frame.stirred > self.mark(tab)
        ]

    def _promised(self) -> bool:
        return any(count > 0 for count in self.space.expected.values()) or any(f.announced for f in self._watched())

    def _loading(self) -> list[str]:
        running = self.space.downloads.running
        labels = [f"the download {running[guid]}" for guid in running.keys() - self.downloads]
        for frame in self._watched():
            if frame.stirred <= self.mark(frame.tab):
                continue
            if frame.bound_for:
                request = frame.tab.traffic.open.get(frame.loader)
                labels.append(f"{request.method} {request.url}" if request else f"GET {frame.bound_for}")
            elif "DOMContentLoaded" not in frame.reached:
                labels.append(f"the loading of {frame.url}")
        if self.space.downloads.begun < self._downloads_due:
            labels.append("the start of a download")
        return labels

    def _close_empty_popup(self) -> None:
        """A tab that opened for a download, or for a blocked address, is left with nothing to show."""
        tab = self.shown
        visit = tab and tab not in self.marks and tab.fresh and tab.traffic.visit
        if tab and visit and visit.error == "net::ERR_ABORTED":
            self.space.close_tab(tab)
            self.space.news.retract(f"tab {tab.id}.")

    async def _quiet(self, frame: Frame, seconds: float, draw: bool) -> dict[str, Any]:
        if frame.hung and frame.parent:
            return {}
        # A dialog, a crash or a navigation ends the wait here, and is seen by the next round or by the view.
        with suppress(LeavingError, BrowserError):
            try:
                return dict(await frame.document.call("settle", seconds, draw, limit=seconds + _GRACE))
            except HungError:
                return {"pending": ["the page's script, which is busy (if it stays so, use reload)"]}
        return {}
