"""Writing the steps of a flow of version 1 as the lines of a script."""

import keyword
import re
from typing import Any

from webhand.flows.version1.helpers import helpers, needed_by
from webhand.flows.version1.literals import Literals, literal
from webhand.flows.version1.schema import (
    RecordedLocator,
    RecordedReaction,
    RecordedRead,
    StoredFlow,
    StoredStep,
    validate,
)
from webhand.script.interpreter import function_name
from webhand.view.named_target import NamedTarget
from webhand.view.text import clip, collapse_whitespace

_WIDTH = 120
# The arguments that read well without their names, in the order in which these built-ins take them.
_BY_POSITION = {
    "click": ("target",),
    "hover": ("target",),
    "hold": ("target",),
    "drag": ("source", "destination"),
    "fill": ("target", "value"),
    "select": ("target", "option"),
    "upload": ("target", "files"),
    "type": ("text",),
    "press": ("keys",),
    "goto": ("url",),
    "new_tab": ("url",),
    "switch_tab": ("tab",),
    "close_tab": ("tab",),
    "ask_user": ("question",),
}
# These take a point. Version 1 stored only the element at that point, and so could never repeat them.
_AT_A_POINT = ("mouse_down", "mouse_up", "mouse_move", "mouse_wheel")
_SCRIPT_VARIABLES = ("variables", "values", "results", "before", "outcome", "target", "source", "destination")


def convert(data: dict[str, Any], instructions: str = "") -> tuple[str, str | None, str]:
    """The task, the url and the script of a flow of version 1.

    Args:
        data: The file's JSON.
        instructions: Those of the agent that will run it. If there are any, the script stops at a step that types
            words which it took from the instructions of that time, and which these no longer hold.

    Raises:
        UsageError: The file is damaged.
    """
    flow = validate(data)
    return flow.task, flow.url, _ScriptWriter(flow, instructions).write()


class _ScriptWriter:
    def __init__(self, flow: StoredFlow, instructions: str) -> None:
        self._flow, self._instructions = flow, collapse_whitespace(instructions)
        self._literals = Literals(flow)
        self._results = {read.result for step in flow.steps for read in step.reads.values() if read.result}
        self._aliases: dict[str, str] = {}  # for tools whose names the script uses for something else

    def write(self) -> str:
        lines = [f'need_secret({literal(name)}, "%{name}%")' for name in self._flow.secrets]
        for number, step in enumerate(self._flow.steps, 1):
            lines += self._step(number, step)
        body = "\n".join(lines)
        needed = needed_by(body)
        sources = [helpers()[name] for name in needed]
        definitions = [source for source in sources if source.startswith(("def ", "class "))]
        blocks = [
            "\n".join(f"{alias} = {name}" for name, alias in self._aliases.items()),
            "\n".join(source for source in sources if source.startswith("import ")),
            "\n".join(source for source in sources if re.match(r"\w+ = ", source)),
            *definitions,
            "\n".join([*self._setup(helpers_use_values="regex" in needed), *lines]),
        ]
        return ("\n\n\n" if definitions else "\n\n").join(filter(None, blocks)) + "\n"

    def _setup(self, *, helpers_use_values: bool) -> list[str]:
        """The lines that make `values` and `results`. Every variable of the flow is spelled out somewhere."""
        literals, listed = self._literals, self._flow.variables
        names = dict.fromkeys([*literals.in_patterns, *(name for name in listed if name not in literals.spelled)])
        pairs = [
            f"{literal(name)}: "
            + (literals.variable(name) if name in listed else f"variables.get({literal(name)}, {literal(f'%{name}%')})")
            for name in names
        ]
        lines = [_wrapped("values = {", pairs, "}")] if pairs or literals.reads or helpers_use_values else []
        return lines + ["results = {}"] * bool(self._results)

    def _step(self, number: int, step: StoredStep) -> list[str]:
        lines = [line for name, read in step.reads.items() for line in self._read(name, read, step)]
        if reason := self._reason_to_stop(step):
            return [
                f"raise RuntimeError({literal(f'Step {number} ({step.tool}) needs a model, since {reason}.')})",
                *lines,
            ]
        if step.tool == "done":
            return [*lines, f"done({self._literals.value(step.args.get('output'), output=True)})"]
        arguments = {}
        for name, locator in step.targets.items():
            arguments[name] = self._target(locator, as_element=step.sets is not None)
            if name in _SCRIPT_VARIABLES[-3:] and arguments[name].startswith("element("):
                lines.append(f"{name} = {arguments[name]}")
                arguments[name] = name
        for name, value in step.args.items():
            is_address = name == "url" and step.tool in ("goto", "new_tab") and isinstance(value, str)
            arguments.setdefault(
                name, self._literals.text(value, address=True) if is_address else self._literals.value(value)
            )
        if step.tab:
            arguments["tab"] = f"tab_at({step.tab})"
        action = self._action(number, step, self._call(step.tool, arguments))
        if step.sets is not None and "target" in step.targets:
            indented = ["    " + line for line in "\n".join(action).split("\n")]
            action = [f"if is_on(target) is not {step.sets}:", *indented]
        return lines + action

    def _reason_to_stop(self, step: StoredStep) -> str | None:
        if step.needs_model:
            return step.needs_model
        if step.tool in _AT_A_POINT:
            return "the point on the screen was not recorded"
        for words in step.told if self._instructions else ():
            whole = rf"(?<![A-Za-z0-9])(?<!\d[.,]){re.escape(collapse_whitespace(words))}(?![A-Za-z0-9]|[.,]\d)"
            if not re.search(whole, self._instructions, re.IGNORECASE):
                return f"the instructions no longer say {clip(words, 40)!r}"
        return None

    def _call(self, tool: str, arguments: dict[str, str]) -> str:
        name, named, written = function_name(tool), dict(arguments), []
        if name in helpers() or name in _SCRIPT_VARIABLES:
            name = self._aliases.setdefault(name, f"{name}_tool")
        for key in _BY_POSITION.get(tool, ()):
            if key not in named:
                break
            written.append(named.pop(key))
        for key, source in named.items():
            is_name = key.isascii() and key.isidentifier() and not keyword.iskeyword(key) and key != "__debug__"
            written.append(f"{key}={source}" if is_name else f"**{{{literal(key)}: {source}}}")
        return f"{name}({', '.join(sorted(written, key=lambda source: source.startswith('**')))})"

    def _action(self, number: int, step: StoredStep, call: str) -> list[str]:
        """The call, and the check of what it leads to."""
        if (expected := step.expect) is None:
            return [f"results[{number}] = {call}" if number in self._results else call]
        # `type` did not compare the field with its text in version 1, so a field that reformats it was not noticed.
        allowed = ["other_value=True"] * (not expected.faithful or step.tool == "type")
        allowed += ["failed_write=True"] * bool(expected.warns or expected.status)
        call = f"tolerate(lambda: {call}, {', '.join(allowed)})" if allowed else call
        conditions = self._conditions(expected)
        if expected.page is None and not expected.shows and not expected.changed:
            return [_wrapped("check(", [call, *conditions], ")")]
        return ["before = page_state()", _wrapped("check(", [call, "before", *conditions], ")")]

    def _conditions(self, expected: RecordedReaction) -> list[str]:
        pattern = self._literals.pattern
        conditions = {
            "status": expected.status,
            "dialog": expected.dialog is not None and pattern(expected.dialog),
            "download": expected.download,
            "path": expected.page is not None and pattern(expected.page),
            "problems": expected.warns,
            "shows": expected.shows and self._literals.patterns(expected.shows),
            "changed": expected.changed and not expected.shows,
        }
        return [f"{name}={source}" for name, source in conditions.items() if source]

    def _target(self, locator: RecordedLocator, *, as_element: bool) -> str:
        """A named target where that finds the same element, and otherwise a call of `element`.

        A named target's `beside` also accepts words within a longer text, such as "Ann" in "Ann (closed)".
        Version 1 did not, so it is not used here.
        """
        literals = self._literals
        is_plain = not (locator.beside or locator.among or locator.role == "hidden" or as_element)
        if is_plain and (name := literals.exact(locator.name)):
            if "%" in locator.name or "\\" in locator.name:
                return f"by({literal(locator.role)}, {name})"
            return literal(str(NamedTarget(locator.role, collapse_whitespace(locator.name))))
        columns = ", ".join(f"{literals.pattern(text)}: {literal(title)}" for text, title in locator.columns.items())
        options = {
            "beside": locator.beside and literals.patterns(locator.beside),
            "columns": columns and f"{{{columns}}}",
            "under": locator.under and locator.under not in locator.beside and literals.pattern(locator.under),
            "among": locator.among and literals.patterns(locator.among),
        }
        given = [f"{name}={source}" for name, source in options.items() if source]
        return _wrapped("element(", [literal(locator.role), literals.pattern(locator.name), *given], ")")

    def _read(self, name: str, read: RecordedRead, step: StoredStep) -> list[str]:
        pattern = self._literals.pattern
        if read.result:
            options = (
                [f"path=[{', '.join(literal(k) if isinstance(k, str) else str(k) for k in read.path)}]"]
                if read.path is not None
                else []
            )
            options += [f"pattern={pattern(read.pattern)}"] if read.pattern else []
            source = f"read_result({', '.join([f'results.get({read.result})', *options])})"
        else:
            spots = [
                "{" + ", ".join(f'"{key}": {pattern(text)}' for key, text in spot if text is not None) + "}"
                for spot in read.spots
            ]
            source = _wrapped("read_page(", spots, ")")
        if read.was is not None:
            source = f"still({source}, {literal(read.was)})"
        if read.number:
            source = f"number({source}, {literal(read.decimal)})" if read.decimal else f"number({source})"
        if step.tool != "done":
            source = f"usable({source})" if read.was is None else source
        elif f"'%{name}%'" not in str(step.args):  # only a whole field of the output may be empty
            source = f"usable({source})"
        self._literals.reads.add(name)
        return [f"values[{literal(name)}] = {source}"]


def _wrapped(opening: str, items: list[str], closing: str) -> str:
    """On one line if it fits, and otherwise with a line to each item."""
    line = f"{opening}{', '.join(items)}{closing}"
    return line if len(line) <= _WIDTH else "\n".join([opening, *(f"    {item}," for item in items), closing])
