"""What happens in a browser beside the page's content: dialogs, tabs, downloads, blocked requests."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from webhand.view.text import excerpt, quote


@dataclass(frozen=True)
class Notice:
    """`quoted` is the page's own text, which takes the place of `{}` once it can be masked."""

    says: str
    quoted: str = field(default="", repr=False)
    file: Path | None = field(default=None, repr=False)
    blocked: str = field(default="", repr=False)


def word_notices(notices: Iterable[Notice]) -> list[str]:
    notices = list(dict.fromkeys(notices))
    lines = [notice.says.replace("{}", quote(notice.quoted, 500)) for notice in notices if notice.says]
    if len(lines) > 12:
        lines[6:-5] = [f"({len(lines) - 11} more such events)"]
    if blocked := [excerpt(notice.blocked, 100) for notice in notices if notice.blocked]:
        more = f" and {len(blocked) - 8} more" if len(blocked) > 8 else ""
        lines.append(f"Blocked by allowed_domains: {', '.join(blocked[:8])}{more}.")
    return lines


class News:
    """A log that each reader follows at its own pace, and the one way to wait for the browser's state."""

    def __init__(self) -> None:
        self.count = 0
        self._log: deque[Notice] = deque(maxlen=2000)
        self._waiters: dict[asyncio.Future[bool], Callable[[], object]] = {}

    def tell(self, notice: Notice) -> None:
        self._log.append(notice)
        self.count += 1
        self.wake()

    def retract(self, ending: str) -> None:
        """Take back the notices that end so."""
        for index, notice in enumerate(tuple(self._log)):
            if notice.says.endswith(ending):
                self._log[index] = Notice("")

    def since(self, count: int) -> list[Notice]:
        return list(self._log)[count - self.count :] if count < self.count else []

    def wake(self, _: object = None) -> None:
        """Call after any change that someone may be waiting for."""
        for waiter, condition in self._waiters.items():
            if not waiter.done() and condition():
                waiter.set_result(True)

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Whether the condition came to hold in time."""
        if condition():
            return True
        loop = asyncio.get_running_loop()
        waiter: asyncio.Future[bool] = loop.create_future()
        self._waiters[waiter] = condition
        timer = loop.call_later(max(seconds, 0), lambda: None if waiter.done() else waiter.set_result(False))
        try:
            return await waiter
        finally:
            timer.cancel()
            del self._waiters[waiter]
