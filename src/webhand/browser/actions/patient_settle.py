"""The longer wait within `patient_actions`: until the action's work has finished, not only until the usual cap."""

import time
from urllib.parse import urlsplit

from webhand.browser.actions.settle import SETTLE_TIMEOUT, Settler
from webhand.browser.actions.writes import WRITE_TIMEOUT, finish_writes
from webhand.browser.core.frame import Frame
from webhand.browser.core.injected_types import LongTimers, PendingWork
from webhand.browser.core.tab import Tab

WORK_TIMEOUT = 15.0  # seconds for work other than a write
_CHECK_INTERVAL = 1.0  # seconds. A document never becomes idle beside a long poll, so it is asked again this often.
_WRITE_METHODS = ("POST", "PUT", "PATCH", "DELETE")


class PatientSettler(Settler):
    """After each of the usual waits, this one goes on while anything worth waiting for is left."""

    def __init__(self, tab: Tab, frame: Frame | None = None) -> None:
        super().__init__(tab, frame)
        self._given_up: set[PendingWork] = set()  # an action may settle several times, but waits for each thing once

    async def settle(self, seconds: float = SETTLE_TIMEOUT, draw: bool = False) -> None:
        started = time.monotonic()
        await super().settle(seconds, draw)
        await self._finish(started)

    async def settle_after_pauses(self) -> None:
        started = time.monotonic()
        await super().settle_after_pauses()
        await self._finish(started)

    async def _finish(self, started: float) -> None:
        """Writes get `WRITE_TIMEOUT` from the start. Other work gets `WORK_TIMEOUT`, from the end of the last write."""
        work_started = started
        first_seen = {_endpoint(work.url): started for work in self._unfinished()}
        while True:
            unfinished, long_timers = self._unfinished(), self._timers_to_await()
            writing = any(work.method in _WRITE_METHODS for work in unfinished)
            deadline = started + WRITE_TIMEOUT if writing else work_started + WORK_TIMEOUT
            if not (unfinished or long_timers or self._expects_a_start()):
                return None
            if time.monotonic() >= deadline:
                return await self._give_up(unfinished, first_seen)
            for work in unfinished:
                first_seen.setdefault(_endpoint(work.url), time.monotonic())
            await self._wait(min(_CHECK_INTERVAL, deadline - time.monotonic()), long_timers=long_timers)
            if writing:
                work_started = time.monotonic()

    def _unfinished(self) -> list[PendingWork]:
        """The pending work, without polls and without what has already been waited for in vain."""
        pending = [work for work in self.settled.pending if work.awaited]
        # A document does not say whose body it is reading, so such work is put down to the responses still arriving.
        reading = [work for work in pending if work.label and not work.url]
        if reading and (streams := self._unfinished_responses()):
            pending = [work for work in pending if work not in reading] + streams
        return [work for work in pending if work not in self._given_up and not self._is_long_poll(work)]

    def _unfinished_responses(self) -> list[PendingWork]:
        return [
            PendingWork.request("GET", request.url)
            for tab in self._watched_tabs()
            for request in tab.network.open.values()
            if request.method == "GET" and request.kind == "Fetch" and request.status
            if self.is_since_start(tab, request.started)
        ]

    def _is_long_poll(self, work: PendingWork) -> bool:
        return work.method == "GET" and _endpoint(work.url) in self.context.long_polls

    def _timers_to_await(self) -> LongTimers:
        """Which of the timers that are normally left running to wait for."""
        if self.settled.debouncing:
            return "Debounces"
        return "Delays" if self.settled.delaying else ""

    async def _give_up(self, unfinished: list[PendingWork], first_seen: dict[str, float]) -> None:
        self._given_up.update(unfinished, self.settled.pending)
        now = time.monotonic()
        for work in unfinished:
            # A request that began only near the end of the wait may be an ordinary one.
            if work.method == "GET" and now - first_seen.get(_endpoint(work.url), now) >= WORK_TIMEOUT / 2:
                self.context.long_polls.add(_endpoint(work.url))
        if any(work.method in _WRITE_METHODS for work in unfinished):
            for tab in self._watched_tabs():
                await finish_writes(tab, now, timers=False)


def _endpoint(url: str) -> str:
    """An address's origin and path. A long poll usually changes its query each time."""
    return urlsplit(url)._replace(query="", fragment="").geturl()
