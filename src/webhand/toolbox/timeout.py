"""Running a tool's function under its time limit."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_json

from webhand.browser.input.patience import LONGEST_EXTRA_WAIT, is_patient
from webhand.errors import RefusedError, WebhandError
from webhand.threads import awaited, start_thread
from webhand.tools.tool import Tool

_GRACE = 0.1  # seconds that a cancelled tool gets to clean up before we go on without it


class PausableTimeout:
    """A time limit that stands still while a person is being waited for, here or in a step of this call."""

    def __init__(self, outer: "PausableTimeout | None") -> None:
        self._outer = outer
        self._limit: asyncio.Timeout | None = None
        self._pauses = 0
        self._left: float | None = None

    def start(self, seconds: float | None) -> asyncio.Timeout:
        self._limit = asyncio.timeout(seconds)
        return self._limit

    def stop(self) -> None:
        self._limit = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._shift(1)
        try:
            yield
        finally:
            self._shift(-1)

    def _shift(self, by: int) -> None:
        self._pauses += by
        now = asyncio.get_running_loop().time()
        if (limit := self._limit) and not limit.expired():
            if by > 0 and (when := limit.when()) is not None:
                self._left = when - now
                limit.reschedule(None)
            elif not self._pauses and self._left is not None:
                limit.reschedule(now + self._left)
        if self._outer:
            self._outer._shift(by)


class Runner:
    def __init__(self) -> None:
        self._overdue: dict[tuple[str, bytes], Future[Any] | asyncio.Task[Any]] = {}

    async def run(
        self,
        tool: Tool,
        args: dict[str, Any],
        injected: dict[str, Any],
        clock: PausableTimeout,
        cancelled: threading.Event,
    ) -> Any:
        """Cancelling this sets `cancelled` and cancels an async tool. A sync one cannot be stopped."""
        if self._overdue and (earlier := self._overdue.get(_key(tool, args))) and not earlier.done():
            raise RefusedError(f"The same call of {tool.name} is still running, and may still take effect.")
        limit = tool.timeout and tool.timeout + LONGEST_EXTRA_WAIT * (tool.traits.builtin and is_patient())
        thread = None if tool.is_async else start_thread(lambda: tool.invoke(args | injected))

        async def work() -> Any:
            try:
                return await awaited(await asyncio.wrap_future(thread) if thread else tool.invoke(args | injected))
            except (Exception, asyncio.CancelledError, KeyboardInterrupt):
                raise
            except BaseException as error:  # such as SystemExit or GeneratorExit, which would end the caller too
                raise RuntimeError(repr(error)) from error

        task = asyncio.create_task(work())
        try:
            async with clock.start(limit):
                await asyncio.wait([task])
        except (TimeoutError, asyncio.CancelledError) as error:
            cancelled.set()
            task.cancel()
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            await asyncio.wait([task], timeout=_GRACE)
            running = thread or task
            self._overdue = {key: one for key, one in self._overdue.items() if not one.done()}
            self._overdue[_key(tool, args)] = running
            if isinstance(error, asyncio.CancelledError):
                raise
            fate = "It may still take effect." if thread or not task.done() else "It was cancelled partway."
            raise WebhandError(f"{tool.name} timed out after {limit:g} s. {fate}") from None
        finally:
            clock.stop()
        if task.cancelled():
            raise WebhandError(f"{tool.name} cancelled itself.")
        return task.result()


def _key(tool: Tool, args: dict[str, Any]) -> tuple[str, bytes]:
    return tool.name, to_json(args, fallback=repr)
