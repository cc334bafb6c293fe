"""Writing a run's own steps as a script with durable targets, for the model to make a flow of."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from webhand.flows.detours import Effect, effects_of
from webhand.flows.recording import RecordedStep, Recording
from webhand.flows.writes import writes_besides_login
from webhand.records.steps import CallRecord
from webhand.script.interpreter import function_name
from webhand.script.source import calls_in, parse
from webhand.view.named_target import NamedTarget, parse_ref
from webhand.view.text import clip

_LOOKS = (
    "snapshot",
    "find",
    "read",
    "read_file",
    "screenshot",
    "think",
    "tabs",
    "text",
    "rows",
    "query",
    "exists",
    "url",
)
_MOST_STEPS_OF_SCRIPT = 30  # a script that failed after more than these is shown as its source
_LONGEST_OUTPUT = 300  # characters
_MOST_NEW_LINES = 5


class DraftWriter:
    """Writes one run's draft.

    Args:
        allowed: The task and the instructions. A value that they spell out is not taken for a variable's.
    """

    def __init__(self, recording: Recording, variables: Mapping[str, str], allowed: str) -> None:
        self._recording, self._variables, self._allowed = recording, variables, allowed.casefold()
        self._effects = dict(zip(recording.steps, effects_of(recording), strict=True))
        self._last_write = next(reversed(writes_besides_login(recording.steps)), None)

    def write(self, calls: Sequence[CallRecord], output: Any) -> str:
        """`calls` are those that the model made, and `output` is the run's as JSON values."""
        lines: list[str] = []
        ended = False
        for call in calls:
            steps = [step for step in self._recording.steps if f"{step.id}.".startswith(f"{call.id}.")]
            source = self._source_of(call, steps)
            if source is None:
                lines += [line for step in steps for line in self._lines(step, _as_written(step, call))]
            else:
                lines.append(source)
                ended = bool(call.result and call.result.done)
            ended = ended or any(step.ended for step in steps)
            if source is not None and self._last_write in steps:
                lines += self._advice_after_write()
        if not ended:
            short = len(repr(output)) <= _LONGEST_OUTPUT
            lines.append(f"done({self._value(output)})" if short else "done(...)  # build it from what the flow reads")
        return "\n".join(lines)

    def _source_of(self, call: CallRecord, steps: list[RecordedStep]) -> str | None:
        """A script's own code, with durable targets for its refs. None if its steps say better what it did."""
        code = call.args.get("code") if call.name == "script" and isinstance(call.args, dict) else None
        failed = not (call.result and call.result.ok)
        if not isinstance(code, str) or (failed and len(steps) <= _MOST_STEPS_OF_SCRIPT):
            return None
        tree = parse(code) or ast.Module([], [])
        only_looked = all(step.name in _LOOKS for step in steps) and not (call.result and call.result.done)
        if only_looked and all(isinstance(node, ast.Expr) for node in tree.body) and calls_in(tree):
            return None
        named = {
            ref: target
            for step in steps
            for value in step.args.values()
            if isinstance(value, str) and (ref := parse_ref(value)) and f"{ref}" in code
            if (target := self._recording.page_at(self._recording.steps.index(step)).durable_target(ref))
        }
        code = re.sub(r"""(["'])(e\d+)\1""", lambda ref: repr(str(named[ref[2]])) if ref[2] in named else ref[0], code)
        note = f"\n# That stopped. {_comment(str(call.result and call.result.error))}" if failed else ""
        return code.strip("\n") + note

    def _lines(self, step: RecordedStep, written: Mapping[str, Any]) -> Iterator[str]:
        if (step.name in _LOOKS and not step.tool.is_custom) or (step.error and not step.writes):
            return
        line = self._call(step, written)
        if step.failure or self._effects[step] is Effect.RETRIED:
            line += f"  # {_comment(step.failure or 'This was done again later.')}"
        elif any(self._durable(step, name) is None for name in step.elements if step.args.get(name)):
            line += "  # no name finds this element: pick it from query() or rows()"
        yield line
        if step is self._last_write:
            yield from self._advice_after_write()

    def _call(self, step: RecordedStep, written: Mapping[str, Any]) -> str:
        name, given = function_name(step.name), step.given
        if step.name == "click" and step.entered is not None and step.element and step.element.role != "radio":
            name, given = "fill", {"target": given["target"], "value": step.entered == "true"}  # whatever its state is
        arguments, order = [], iter(step.tool.schema["properties"] if name != "fill" else ("target", "value"))
        by_position = not step.tool.is_custom
        for key, value in given.items():
            if key in step.elements and (target := self._durable(step, key)):
                text = self._target(target)
            elif key == "tab" and not step.tool.is_custom and step.before:
                ids = [tab["id"] for tab in step.before.tabs.value]
                text = f'tabs()[{ids.index(value)}]["id"]' if value in ids else repr(value)
            else:
                text = self._value(value, written.get(key))
            by_position = by_position and key == next(order, None)
            arguments.append(text if by_position else f"{key}={text}")
        return f"{name}({', '.join(arguments)})"

    def _durable(self, step: RecordedStep, name: str) -> NamedTarget | None:
        return step.before.durable_target(step.elements[name].ref) if step.before else None

    def _target(self, target: NamedTarget) -> str:
        name, beside = self._variable_with(target.name), self._variable_with(target.beside)
        if not (name or beside):
            return repr(str(target))
        arguments = [_literal(target.role), name or _literal(target.name)]
        arguments += [f"beside={beside or _literal(target.beside)}"] if target.beside else []
        arguments += [f"inside={str(target.inside)!r}"] if target.inside else []
        return f"by({', '.join(arguments)})"

    def _value(self, value: Any, written: Any = None) -> str:
        """`written` is what the model wrote for it, where a `%name%` tells two variables of one value apart."""
        if isinstance(written, str) and any(f"%{name}%" in written for name in self._variables):
            whole = written[1:-1] if written[1:-1] in self._variables else None
            return f"variables[{_literal(whole)}]" if whole else _literal(written)
        if isinstance(value, dict):
            return "{" + ", ".join(f"{_literal(key)}: {self._value(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._value, value))}]"
        return self._variable_with(value) or _literal(value)

    def _variable_with(self, value: Any) -> str | None:
        """The code that reads the one variable with this value."""
        names = [name for name, own in self._variables.items() if own and own == value]
        if len(names) != 1 or re.search(rf"(?<!\w){re.escape(value.casefold())}(?!\w)", self._allowed):
            return None
        return f"variables[{_literal(names[0])}]"

    def _advice_after_write(self) -> Iterator[str]:
        assert self._last_write
        position = self._recording.steps.index(self._last_write)
        before, after = self._recording.page_at(position), self._recording.page_at(position + 1)
        old = set(before.text.splitlines())
        new = [*self._last_write.messages, *(line for line in after.text.splitlines() if line not in old)]
        shown = ", ".join(_literal(clip(line, 100)) for line in list(dict.fromkeys(new))[:_MOST_NEW_LINES])
        yield f"# The last write. New on the page after it: {_comment(shown) or 'nothing'}"


def _as_written(step: RecordedStep, call: CallRecord) -> Mapping[str, Any]:
    """The step's arguments as the model wrote them, if it did."""
    args = call.args if isinstance(call.args, dict) else {}
    if step.id == call.id:
        return args
    fields, number = args.get("fields"), step.id.removeprefix(f"{call.id}.")
    field = fields[int(number) - 1] if isinstance(fields, list) and number.isdigit() else None
    return field if isinstance(field, dict) else {}


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else repr(value)


def _comment(text: str) -> str:
    return clip(" ".join(text.split()), 600)
