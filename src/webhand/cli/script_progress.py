"""Showing that a long script is getting on, without a line for each of its steps."""

import time
from collections.abc import Callable
from typing import Any

from webhand.tools.result import ToolResult
from webhand.view.text import clip


class ScriptProgress:
    """Says how far the script has come, at most once in `every` seconds."""

    def __init__(self, say: Callable[[str], None], every: float = 1) -> None:
        self._say, self._every = say, every
        self.start()

    def start(self) -> None:
        """A new script begins."""
        self._steps, self._said_at = 0, time.monotonic()

    def count(self, result: ToolResult) -> None:
        self._steps += 1
        if time.monotonic() - self._said_at >= self._every:
            self._said_at = time.monotonic()
            self._say(f"step {self._steps:,}, {result.name}: {clip(result.text, 150)}".rstrip(": "))

    async def step_started(self, id: str, parent: str, name: str, args: Any) -> None:
        """With `step_finished`, this makes it a toolbox's `StepListener`."""

    async def step_finished(self, id: str, result: ToolResult) -> None:
        self.count(result)
