"""A flow: a run, as a file that a person can read and a program can repeat.

Text in a flow may hold placeholders: `%name%` for a variable or a secret, and `%@1%`
for a value that is read again at each replay. `patterns.py` has the wildcards.
"""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from webhand.browser.options import StrPath
from webhand.errors import UsageError, WebhandError
from webhand.storage import write_private
from webhand.view.text import clip

VERSION = 1


class MisfitError(WebhandError):
    """The page, or a tool's result, is not as it was when the flow was recorded."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Locator(_Part):
    """An element. Each of `beside` must be a text of its row or section; `under`, its heading, only breaks ties.

    Attributes:
        columns: For a text of `beside`, the heading of the table's column that must hold it.
        among: What it was chosen from, if the task does not name it. The choice stands while there is nothing else.
    """

    role: str
    name: str
    beside: list[str] = []
    under: str = ""
    columns: dict[str, str] = {}
    among: list[str] = []


class Spot(_Part):
    """A piece of a page: a line that fits `line`, which follows one that fits `after`, or is below `columns`."""

    line: str
    after: str | None = None
    columns: str | None = None


class Copy(_Part):
    """A value to read again: from spots that must agree, or from the result of the step numbered `result`.

    Attributes:
        decimal: The decimal mark that the number was written with, if that could be told.
        was: What it must still be, since a choice may have rested on it.
    """

    spots: list[Spot] = []
    result: int | None = None
    path: list[str | int] | None = None
    pattern: str | None = None
    number: bool = False
    decimal: Literal[".", ","] | None = None
    was: str | None = None


class Reaction(_Part):
    """What a step led to. Of `shows`, at least one must appear; of `warns`, no more than were recorded."""

    changed: bool = False
    faithful: bool = True
    page: str | None = None
    status: int | None = None
    dialog: str | None = None
    download: bool = False
    shows: list[str] = []
    warns: int = 0


class FlowStep(_Part):
    """`reads` are taken just before the step. `targets` and `tab` (a position, from 1) fill those arguments.

    `sets` is the state in which a click left its checkbox or switch. One that is in that state is not clicked.
    `told` are the words that were taken from the agent's instructions.
    """

    tool: str
    args: dict[str, Any] = {}
    targets: dict[str, Locator] = {}
    tab: int | None = None
    sets: bool | None = None
    told: list[str] = []
    reads: dict[str, Copy] = {}
    expect: Reaction | None = None
    needs_model: str | None = None


class Flow(_Part):
    """A last step `done` holds the typed output, if the run had one."""

    format: Literal["webhand-flow"]
    version: int
    task: str
    url: str | None = None
    variables: list[str] = []
    secrets: list[str] = []
    steps: list[FlowStep]

    def check_task(self, task: str) -> None:
        """`task` is masked, as the recorded one was."""
        if self.task.split() != task.split():
            raise UsageError(
                f"That flow was recorded for another task: {clip(self.task, 200)!r}. Use another file; "
                "or if only the data differs, write it as %name% and give it in variables."
            )


def read_flow(path: StrPath) -> Flow:
    try:
        data = json.loads(Path(path).read_bytes())
        if not isinstance(data, dict) or data.get("format") != "webhand-flow":
            raise UsageError(f"{path} is not a webhand flow. Record one with `webhand run --flow`, to a new file.")
        if data.get("version") != VERSION:
            raise UsageError(f"{path} is a flow of version {data.get('version')!r}, and this webhand reads {VERSION}.")
        return Flow.model_validate(data)
    except OSError as error:
        raise UsageError(f"The flow {path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    except ValueError as error:
        raise UsageError(
            f"The flow {path} is not valid JSON ({error}). Mend it, or delete it to record anew."
        ) from None


def open_flow(path: StrPath) -> Flow | None:
    """The flow, or None if it is yet to be recorded. A run must not find out at its end that it cannot be."""
    if Path(path).exists():
        return read_flow(path)
    folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"The flow {path} cannot be recorded: {folder} is not a folder that can be written to.")
    return None


def write_flow(flow: Flow, path: StrPath) -> None:
    write_private(path, flow.model_dump_json(indent=2, exclude_defaults=True) + "\n")
