"""Waiting for the work that an action started, and for nothing else."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webhand.browser.frame import Frame, HungError, LeavingError
from webhand.browser.tab import Tab
from webhand.errors import BrowserError
from webhand.view.text import excerpt

CAP = 3.0
_HANDOVER = 0.5  # seconds for the browser to confirm what a page has asked for, which it may never do


@dataclass
class Settled:
    """`notes` are the shim's: requests that ended, long timers and permissions. `elsewhere` is text off screen."""

    pending: list[str] = field(default_factory=list)
    notes: list[tuple[str, Any]] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)


class Settler:
    """Made just before an action, so that it can tell what the action started."""

    def __init__(self, tab: Tab, frame: Frame | None = None) -> None:
        self.space, self.tab = tab.space, tab
        self.frames = list((frame or tab.main).lineage())
        self.marks = {one: one.tick() for one in self.space.tabs}
        self.was_active = self.space.active
        self.downloads = set(self.space.downloads.running)
        self.space.expected.clear()

    @property
    def shown(self) -> Tab | None:
        """The tab that the action leaves in view: its own, unless that opened another or closed."""
        moved = self.space.active is not self.was_active or self.tab not in self.space.tabs
        return self.space.active if moved else self.tab

    async def settle(self, seconds: float = CAP, draw: bool = False) -> Settled:
        deadline, news, settled = time.monotonic() + seconds, self.space.news, Settled()
        while True:
            if not await news.until(lambda: not self._promised(), min(_HANDOVER, deadline - time.monotonic())):
                self.space.expected.clear()
                for frame in self._watched():
                    frame.announced = False
            await news.until(lambda: not self._loading(), deadline - time.monotonic())
            if self._promised() and time.monotonic() < deadline:
                continue
            self._close_empty_popup()
            frames = self._watched()
            state = [(frame.document, frame.stirred) for frame in frames]
            left = max(deadline - time.monotonic(), 0)
            answers = await asyncio.gather(*(self._quiet(frame, left, draw) for frame in frames))
            settled.notes = [(kind, detail) for answer in answers for kind, detail in answer.get("notes", ())]
            settled.elsewhere = [text for answer in answers for text in answer.get("elsewhere", ())]
            calm = state == [(frame.document, frame.stirred) for frame in self._watched()]
            if (calm and not self._promised() and not self._loading()) or time.monotonic() >= deadline:
                scripted = [label or "a timer" for answer in answers for label in answer.get("pending", ())]
                settled.pending = [self.shorten(label) for label in dict.fromkeys(self._loading() + scripted)]
                return settled

    def shorten(self, label: str) -> str:
        origin = "/".join((self.shown or self.tab).main.url.split("/")[:3])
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
            if frame is tab.main or frame in self.frames or frame.stirred > self.marks.get(tab, 0)
        ]

    def _promised(self) -> bool:
        return any(count > 0 for count in self.space.expected.values()) or any(f.announced for f in self._watched())

    def _loading(self) -> list[str]:
        running = self.space.downloads.running
        labels = [f"the download {running[guid]}" for guid in running.keys() - self.downloads]
        for frame in self._watched():
            if frame.stirred <= self.marks.get(frame.tab, 0):
                continue
            if frame.bound_for:
                request = frame.tab.traffic.open.get(frame.loader)
                labels.append(f"{request.method} {request.url}" if request else f"GET {frame.bound_for}")
            elif "DOMContentLoaded" not in frame.reached:
                labels.append(f"the loading of {frame.url}")
        for tab in self._tabs():
            labels += [f"GET {request.url}" for request in tab.traffic.awaited(self.marks.get(tab, 0))]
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
                return dict(await frame.document.call("settle", seconds, draw, limit=seconds + 0.5))
            except HungError:
                frame.hung = frame.parent is not None
                return {"pending": ["the page's script, which is busy"]}
        return {}
