"""Asking a person before a call runs."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from webhand.view.model import Element
from webhand.view.text import escape_markers


@dataclass(frozen=True, repr=False)
class Call:
    """A call that is about to run.

    Attributes:
        args: Validated, with defaults. A secret is still its `%name%`.
        url: The address of the tab that it concerns, if one is open.
        element: What it would act on, if anything.
        parent: The id of the call that this one is a step of.
        warning: Why the model's provider wants a person to confirm it, if it does.
        mask: Hides the secrets, and what the `mask` option hides. `summary` has been through it.
    """

    name: str
    args: dict[str, Any]
    url: str | None = None
    element: Element | None = None
    id: str = ""
    parent: str | None = None
    warning: str | None = None
    mask: Callable[[str], str] = field(default=str, compare=False)

    @property
    def summary(self) -> str:
        """One line for a person to decide on. Nothing in it is cut."""
        given = [f"{name}={_json(value)}" for name, value in self.args.items() if value is not None]
        on = f" on {self.element}" if self.element else ""
        at = f" at {escape_markers(self.url)}" if self.url else ""
        warning = f" (the provider warns: {escape_markers(_json(self.warning))})" if self.warning else ""
        return f"{self.name}({escape_markers(self.mask(', '.join(given)))}){on}{at}{warning}"

    def __repr__(self) -> str:
        return f"<Call {self.id}: {self.summary}>"


def _json(value: object) -> str:
    return to_json(value, fallback=str, bytes_mode="base64").decode()


@dataclass(frozen=True)
class Deny:
    """A refusal. The model reads `reason`; with `stop`, the run ends."""

    reason: str = ""
    stop: bool = False

    def __bool__(self) -> bool:
        return False


_console = threading.Lock()  # concurrent runs must not take each other's answers


def read_console(prompt: str) -> str | None:
    """A line from standard input, or None at its end. The prompt goes to standard error."""
    with _console:
        print(prompt, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
    return line.strip() if line else None


def ask_on_console(call: Call | str) -> Any:
    """For `approve`: ask at the terminal. Only y or yes allows the call. It serves as `ask_user` too."""
    if isinstance(call, str):
        answer = read_console(f"{escape_markers(call)}\n> ")
        return "Nobody is there to answer." if answer is None else answer
    answer = read_console(f"Allow {call.summary}? [y/N] ")
    if answer is None:
        return Deny("Nobody is at the console to approve it.")
    return answer.lower() in ("y", "yes")
