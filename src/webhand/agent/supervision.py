"""Ending runs from outside: by `stop`, from any thread, or by a time limit."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from webhand.agent.config import RunEnd
from webhand.agent.loop import Run
from webhand.records.steps import Reason

STOPPED = "The run was stopped."


class Stopper:
    def __init__(self) -> None:
        self._listeners: set[Callable[[], object]] = set()

    def stop(self) -> None:
        for listener in tuple(self._listeners):
            with suppress(RuntimeError):  # its loop has just closed
                listener()

    @contextmanager
    def signal(self) -> Iterator[asyncio.Event]:
        """An event that is set by any `stop` during the block."""
        stopped = asyncio.Event()
        listener = partial(asyncio.get_running_loop().call_soon_threadsafe, stopped.set)
        self._listeners.add(listener)
        try:
            yield stopped
        finally:
            self._listeners.discard(listener)


async def supervise(run: Run, work: Coroutine[Any, Any, None], stopped: asyncio.Event) -> None:
    """Let the work go on until it ends, is stopped or is out of time. It gets a task of its own, to be cancelled."""
    task, waiting = asyncio.create_task(work), asyncio.create_task(stopped.wait())
    limit = run.limits.timeout
    try:
        done, _ = await asyncio.wait([task, waiting], timeout=limit, return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()
        task.cancel()
        await asyncio.gather(task, waiting, run.executor.cancel(), return_exceptions=True)
        run.close_history()
    if task in done:
        task.result()
    elif run.end is None:
        run.end = (
            RunEnd(Reason.STOPPED, STOPPED)
            if done
            else RunEnd(Reason.TIMEOUT, f"The limit of {limit:g} s was reached.")
        )
