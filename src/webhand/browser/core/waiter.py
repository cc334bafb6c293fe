"""Waiting for a browser's state without polling it."""

import asyncio
from collections.abc import Callable


class StateWaiter:
    """Whoever changes the state calls `wake`, and every condition that is waited for is then tested again."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[bool], Callable[[], object]] = {}

    def wake(self, _: object = None) -> None:
        for future, condition in self._waiting.items():
            if not future.done() and condition():
                future.set_result(True)

    async def wait_for(self, condition: Callable[[], object], seconds: float) -> bool:
        """Whether the condition came to hold in time."""
        if condition():
            return True
        loop = asyncio.get_running_loop()
        future: asyncio.Future[bool] = loop.create_future()
        self._waiting[future] = condition
        timer = loop.call_later(max(seconds, 0), lambda: None if future.done() else future.set_result(False))
        try:
            return await future
        finally:
            timer.cancel()
            del self._waiting[future]
