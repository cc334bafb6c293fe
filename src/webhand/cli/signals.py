"""Ctrl-C and SIGTERM."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress


def on_interrupt(callback: Callable[[], object]) -> None:
    """Call `callback` on Ctrl-C or SIGTERM, instead of exiting. On Windows, Ctrl-C still cancels the main task."""
    with suppress(NotImplementedError):
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, callback)
