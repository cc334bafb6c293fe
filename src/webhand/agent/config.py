"""What a run is given, and how it can end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from webhand.errors import WebhandError
from webhand.records.steps import Reason
from webhand.tools.tool import Tool


@dataclass(frozen=True)
class Limits:
    max_steps: int
    timeout: float | None
    token_limit: int | None
    context_limit: int
    max_images: int


@dataclass
class RunEnd:
    reason: Reason
    error: str | None = None
    output: Any = None
    verified: bool = False
    cause: WebhandError | None = None


@dataclass
class RunConfig:
    """What a run is asked to do. `reader` validates the output; None if any will do."""

    task: str
    url: str | None
    instructions: str | None
    check: Callable[..., Any] | None
    reader: Tool | None
    mode: str
    is_recorded: bool = False
