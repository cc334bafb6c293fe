"""Deciding whether the script that a model wrote may be saved as the flow of its run."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from webhand.errors import ArgumentError
from webhand.flows.fixed_text import FixedTextCheck
from webhand.flows.inputs import unread_variables
from webhand.flows.literals import FixedValue, Use, fixed_values
from webhand.flows.recording import Recording
from webhand.flows.rehearsal import Extract, ReadFile, Rehearsed, agrees, rehearse
from webhand.flows.writes import writes_besides_login
from webhand.policy.masking import masked_values
from webhand.policy.secrets import Vault
from webhand.script.errors import ScriptError
from webhand.script.interpreter import by_function_name
from webhand.script.source import parse, syntax_error
from webhand.script.values import as_json
from webhand.tools.tool import Tool
from webhand.view.named_target import NamedTarget, parse_ref
from webhand.view.text import clip

_POINT = re.compile(r"\s*\(?-?[\d.]+\s*,\s*-?[\d.]+\)?\s*")
_MOST_PROBLEMS = 8


@dataclass
class Reviewer:
    """Holds scripts against one successful run.

    Attributes:
        tools: What the flow may call.
        task: With its `%name%`s.
        url: The start address, with its `%name%`s.
        output_reader: Validates the output; None if the run has no `output` type.
        output: The run's.
    """

    recording: Recording
    tools: Sequence[Tool]
    vault: Vault
    extract: Extract
    read_file: ReadFile
    task: str
    instructions: str
    url: str
    output_reader: Tool | None
    output: Any

    async def problems(self, code: str, unused: Collection[str]) -> list[str]:
        """Why the script may not be saved. Empty if it may."""
        if (tree := parse(code)) is None:
            error = syntax_error(code)
            return [f"Line {error.lineno}: SyntaxError: {error.msg}" if error else "The code cannot be read."]
        literals = fixed_values(tree, by_function_name(self.tools))
        problems = list(_refs_and_points(literals))
        rehearsed = Rehearsed()
        if not problems:
            try:
                rehearsed = await rehearse(code, self.recording, self.tools, self.vault, self.extract, self.read_file)
                problems += [*self._other_output(rehearsed), *self._unchecked_write(rehearsed)]
            except ScriptError as error:
                problems.append(str(error))
        check = FixedTextCheck(literals, self.recording, rehearsed, self.vault.variables, self._allowed_text(), unused)
        problems += [*self._unread(code, unused), *check.problems()]
        return list(dict.fromkeys(problems))[:_MOST_PROBLEMS]

    def _other_output(self, rehearsed: Rehearsed) -> Iterator[str]:
        if self.output_reader is None:
            return
        output = rehearsed.output
        if isinstance(self.output, str) and isinstance(output, list | dict | bool):
            output = json.dumps(output, ensure_ascii=False)
        try:
            given = as_json(self.output_reader.parse({"output": output})["output"])
        except ArgumentError as error:
            yield "The flow must end with done(output)." if output is None else str(error)
            return
        wanted = masked_values(as_json(self.output), self.vault.mask)
        if not agrees(given, wanted, rehearsed.written):
            yield f"The flow's output is not the run's. {_difference(given, wanted, 'output', rehearsed.written)}"

    def _unchecked_write(self, rehearsed: Rehearsed) -> Iterator[str]:
        writes = writes_besides_login(self.recording.steps)
        if writes and not rehearsed.checked_last_write:
            yield (
                f"{clip(str(writes[-1]), 200)} sent the run's last write. After it, the flow must expect() a text that "
                "was not on the page before it, and that only success shows."
            )

    def _unread(self, code: str, unused: Collection[str]) -> Iterator[str]:
        names = [name for name in self.vault.variables if name not in unused and f"%{name}%" not in self.url]
        if unread := unread_variables(code, names):
            yield (
                f"No line reads {', '.join(f'variables[{json.dumps(name)}]' for name in unread)}. Next time each may "
                "have another value, even if it is empty now. Use it, or list it in unused if the task never needs it."
            )

    def _allowed_text(self) -> str:
        """The task's own words, and the values that the output's type and the user's tools list as choices."""
        schemas = [tool.schema for tool in (*self.tools, self.output_reader) if tool and not tool.traits.builtin]
        choices = re.findall(r'"(?:enum|const)": (\[.*?\]|"[^"]*")', json.dumps(schemas, ensure_ascii=False))
        return re.sub(r"%[\w.-]+%", "…", "\n".join([self.task, self.instructions, *choices]))


def _refs_and_points(literals: list[FixedValue]) -> Iterator[str]:
    for literal in literals:
        text = str(literal.value)
        named = NamedTarget.parse(text) if literal.use is Use.TARGET else None
        while named and isinstance(named.inside, NamedTarget):
            named = named.inside
        is_ref = parse_ref(text) and literal.use in (Use.TARGET, Use.STORED, Use.CONDITION) and not literal.is_piece
        if is_ref or (named and named.inside) or (literal.use is Use.TARGET and _POINT.fullmatch(text)):
            yield f"Line {literal.line}: {clip(text, 100)!r} is a ref or a point. Use a role and name."


def _difference(given: Any, wanted: Any, path: str, written: list[str]) -> str:
    """The first place where two JSON values differ."""
    if isinstance(given, list) and isinstance(wanted, list):
        if len(given) != len(wanted):
            return f"{path} has {len(given)} items, and the run's has {len(wanted)}."
        given, wanted = dict(enumerate(given)), dict(enumerate(wanted))
    if isinstance(given, dict) and isinstance(wanted, dict) and given.keys() == wanted.keys():
        key = next(key for key in given if not agrees(given[key], wanted[key], written))
        return _difference(given[key], wanted[key], f"{path}[{key!r}]", written)
    return f"{path} is {given!r:.300}, and the run's is {wanted!r:.300}."
