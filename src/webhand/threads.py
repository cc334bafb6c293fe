"""Running blocking code without holding up the event loop, or the process's exit."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


def start_thread(function: Callable[[], T]) -> Future[T]:
    """Run on a daemon thread. An executor's threads are joined at exit, so one stuck call would hang it."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()  # so that it stays unfinished for as long as the thread runs

    def work() -> None:
        try:
            future.set_result(function())
        except StopIteration as error:  # which a future cannot carry
            future.set_exception(RuntimeError(f"StopIteration: {error}"))
        except BaseException as error:  # noqa: BLE001 - handed on, to be raised where it is awaited
            future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return future


async def in_thread(function: Callable[[], T]) -> T:
    """Cancelling this leaves the thread to finish unheard."""
    return await asyncio.wrap_future(start_thread(function))


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


async def call_back(callback: Callable[..., Any], *args: Any) -> Any:
    """Call a user's function, sync or async. A sync one may block, as one that asks a person does."""
    if inspect.iscoroutinefunction(callback):
        return await callback(*args)
    return await awaited(await in_thread(lambda: callback(*args)))
