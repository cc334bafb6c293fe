"""A flow's file: a script under a header of comments, which give the format, the task and the start address."""

import itertools
import json
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.script.source import read_source, syntax_error
from webhand.storage import write_private
from webhand.view.text import clip

VERSION = 2
UNNAMED_TASK = "Do what the flow does."  # for a flow whose header gives no task

_FIRST_LINE = re.compile(r"\s*#\s*webhand-flow\s+(\S+)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"\s*#\s*(task|url)\s*=(.*)")


@dataclass(frozen=True)
class Flow:
    """A script that does one task.

    Attributes:
        task: "" if the file names none. It then serves whatever task it is given.
        script: The whole file as a script, header included, so that an error's line is the file's.
        stored: The text that the file holds. It differs from `script` only for an earlier format.
    """

    task: str
    url: str | None
    script: str
    stored: str

    def check_task(self, task: str) -> None:
        """Raise unless the flow serves this task. `task` is masked, as the recorded one was."""
        if self.task and self.task.split() != task.split():
            raise UsageError(
                f"That flow was recorded for another task: {clip(self.task, 200)!r}. Use another file; "
                "or if only the data differs, write it as %name% and give it in variables."
            )


def with_header(task: str, url: str | None, code: str) -> str:
    """The text of a flow's file. A header that `code` has already is replaced."""
    if found := _FIRST_LINE.match(code):
        code = "\n".join(itertools.dropwhile(_FIELD.fullmatch, code[found.end() :].split("\n")))
    fields = [f"# {name} = {_toml_string(value)}\n" for name, value in {"task": task, "url": url}.items() if value]
    return f"# webhand-flow {VERSION}\n{''.join(fields)}\n" + code.strip("\n").rstrip() + "\n"


def parse_flow(text: str, name: str, instructions: str = "") -> Flow:
    """`name` is for errors. `instructions` are the agent's, on which a flow of version 1 may depend."""
    if text.lstrip().startswith("{"):
        from webhand.flows.version1 import convert

        try:
            task, url, code = convert(json.loads(text), instructions)
        except json.JSONDecodeError as error:
            raise UsageError(f"The flow {name} is not valid JSON ({error}). Mend it, or delete it.") from None
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None
        return Flow(task, url, with_header(task, url, code), text)
    if not (first := _FIRST_LINE.match(text)):
        raise UsageError(
            f"{name} is not a webhand flow: its first line is not `# webhand-flow {VERSION}`. Add that line, or "
            "record a flow to a new file with `webhand run --flow`."
        )
    if first[1] != str(VERSION):
        raise UsageError(f"{name} is a flow of version {clip(first[1], 20)}, and this webhand reads {VERSION}.")
    if slip := syntax_error(text):
        raise UsageError(f"{name}, line {slip.lineno}: {slip.msg}.")
    fields = _header_fields(text, name)
    return Flow(fields.get("task", ""), fields.get("url") or None, text, text)


def read_flow(path: StrPath, instructions: str = "") -> Flow:
    return parse_flow(read_source(path), str(path), instructions)


def open_flow(path: StrPath, instructions: str = "") -> Flow | None:
    """The flow, or None if it is yet to be recorded. A run must not find out at its end that it cannot be."""
    file = Path(path).expanduser()
    if file.exists():
        return read_flow(path, instructions)
    folder = next(parent for parent in file.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"The flow {path} cannot be recorded: {folder} is not a folder that can be written to.")
    return None


def holds(path: StrPath, flow: Flow | None) -> bool:
    """Whether the file still holds this flow, or for None is still missing. Another run may have written it."""
    if not Path(path).expanduser().exists():
        return True
    return flow is not None and read_source(path) == flow.stored


def write_flow(path: StrPath, text: str) -> None:
    """Write a flow. What the file held before is kept beside it as `NAME.1`, `NAME.2` and so on."""
    file = Path(path).expanduser()
    if file.exists():
        names = (file.with_name(f"{file.name}.{number}") for number in itertools.count(1))
        write_private(next(name for name in names if not name.exists()), file.read_bytes())
    write_private(file, text)


def _header_fields(text: str, name: str) -> dict[str, str]:
    """The `task` and `url` in the comments before the first line of code. Each is a line of TOML."""
    fields: dict[str, str] = {}
    comments = itertools.takewhile(lambda line: line.strip()[:1] in ("", "#"), text.split("\n"))
    for number, line in enumerate(comments, 1):
        if not (found := _FIELD.fullmatch(line)):
            continue
        try:
            [(key, value)] = tomllib.loads(f"{found[1]} = {found[2].strip()}").items()
        except tomllib.TOMLDecodeError:
            value = None
        if not isinstance(value, str):
            raise UsageError(
                f'{name}, line {number}: write the value on one line between straight quotes, as in # task = "Order a '
                'lamp". Inside it, write a quote as \\" and a backslash as \\\\.'
            )
        if fields.setdefault(key, value) != value:
            raise UsageError(f"{name}, line {number}: the header gives {key} twice. Delete one.")
    return fields


def _toml_string(text: str) -> str:
    """On one line, with every character escaped that TOML, Python or an editor could take for a line's end."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
