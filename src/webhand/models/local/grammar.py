"""The few calls that make sense at each step, and the JSON Schema that restricts the model to them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from pydantic_ai.tools import ToolDefinition

from webhand.models.local.page import FIELD_ROLES, TOGGLE_ROLES, Control, PageExcerpt
from webhand.models.local.prompts import WORDS
from webhand.models.local.run_state import RunState, StepEffect
from webhand.view.text import clip, collapse_whitespace

Json = dict[str, Any]

_TEXT: Json = {"type": "string", "maxLength": 1000}
_NUMBER: Json = {"type": "string", "pattern": r"^(-?[0-9]{1,20}(\.[0-9]{1,10})?|%[A-Za-z0-9_]{1,64}%)$"}
_ADDRESS = re.compile(r"https?://|\b[a-z0-9-]+\.[a-z]{2,}\b", re.I)
_LONGEST_FORM = 12  # in a form with more fields, the model may leave fields out
_FEW_TOOLS = 6  # with this many tools or fewer, the user has picked them, so none is hidden
_OPT_IN_BUILTINS = {"ask_user", "evaluate"}  # never hidden, since the user had to turn them on


@dataclass(frozen=True)
class Choice:
    """One call that the model may choose.

    Attributes:
        name: What the model writes.
        tool: The tool that is then called. With None, the answer is given as text.
        properties: The schemas of the arguments that the model writes.
        fixed: Arguments that are added to those.
        targets: The controls that the `target` argument may name.
        fields: The fields of the form, if this choice fills one.
    """

    name: str
    tool: str | None
    properties: Json = field(default_factory=dict)
    required: Sequence[str] | None = None  # by default, all
    fixed: Json = field(default_factory=dict)
    targets: Sequence[Control] = ()
    fields: Sequence[Control] = ()

    def schema(self, thought: Json) -> Json:
        """The schema of an answer that makes this choice. `thought` holds the properties that come first."""
        target = {"target": {"enum": [control.label for control in self.targets]}} if self.targets else {}
        properties = target | self.properties
        arguments = object_of(properties, properties if self.required is None else self.required)
        whole = thought | {"tool": {"const": self.name}} | ({"args": arguments} if properties else {})
        return object_of(whole, whole)

    def calls(self, written: Json) -> list[Json]:
        """The arguments of each call that the answer stands for: one, or for a form one for each field that changes."""
        if self.fields:
            values = [(control, written.get(control.label)) for control in self.fields]
            return [
                {"target": control.ref, "value": value} for control, value in values if _would_change(control, value)
            ]
        refs = {control.label: control.ref for control in self.targets}
        return [written | ({"target": refs[written["target"]]} if refs else {}) | self.fixed]


class ToolMenu:
    """The tools as the embedded model is offered them: a few built-ins in a simpler form, and the user's own.

    Attributes:
        browsing: The request is to act on a page, and not only to answer a question.
        as_is: The tools that are offered unchanged.
        signatures: A line for each tool. They stay the same throughout a run, so that the engine's cache stays
            valid.
    """

    def __init__(self, tools: Sequence[ToolDefinition], builtins: Collection[str]) -> None:
        self._definitions: Json = {}
        self._tools = {tool.name: tool for tool in tools}
        self._schemas = {tool.name: self._register_schema(tool) for tool in tools}
        self.browsing = "done" in self._tools or "click" in self._tools
        hidden = set(WORDS["signatures"])
        if len(tools) > _FEW_TOOLS:
            hidden |= set(builtins) - _OPT_IN_BUILTINS
        self.as_is = [name for name in self._tools if not self.browsing or name not in hidden]
        self.signatures = [line for name, line in WORDS["signatures"].items() if self._has_simplified(name)]
        self.signatures += map(self._signature, self.as_is)
        if self._has_simplified("done"):
            self.signatures.append(WORDS["done"].format(type=self._type(self._output_schema())))
        self.signatures.append(WORDS["give_up"])
        self.signatures = list(filter(None, self.signatures))

    def choices(self, state: RunState, excerpt: PageExcerpt) -> list[Choice]:
        """The calls that could be of use now."""
        calls = [step for step in state.steps if step.tool]
        last = calls[-1] if calls else StepEffect()
        if self._has_simplified("dialog") and state.situation.dialog_open:
            return [Choice("dialog", "dialog", {"accept": {"type": "boolean"}})]
        # A call that was made since the page last changed would have no effect again, so it is not offered.
        tried = list(takewhile(lambda step: not step.changed, reversed(state.steps)))
        choices = [
            choice for choice in self._page_choices(state, excerpt, last, tried) if self._has_simplified(choice.name)
        ]
        for name in self.as_is:
            schema = self._schemas[name]
            choices.append(Choice(name, name, schema.get("properties", {}), schema.get("required", ())))
        choices = [c for c in choices if c.properties or c.targets or all(step.tool != c.tool for step in tried)]
        if not self._has_simplified("done"):
            return [*choices, Choice("give_up", None, {"reason": _TEXT})]
        if last.tool != "done" or not last.failed or not choices or sum(d.tool == "done" for d in tried) < 2:
            choices.append(Choice("done", "done", {"output": self._output_schema()}, fixed={"success": True}))
        return [*choices, Choice("give_up", "done", {"output": _TEXT}, fixed={"success": False})]

    def _page_choices(
        self, state: RunState, excerpt: PageExcerpt, last: StepEffect, tried: list[StepEffect]
    ) -> Iterator[Choice]:
        usable = [c for c in excerpt.controls if not {"disabled", "covered"} & set(c.states)]
        clicked = {
            state.page.refs[step.target_index]
            for step in tried
            if step.tool == "click" and step.target_index is not None
        }
        fields = [c for c in usable if c.role in FIELD_ROLES and not {"readonly", "file"} & set(c.states)]
        if targets := [c for c in usable if c not in fields and c.ref not in clicked]:
            yield Choice("click", "click", targets=targets)
        if fields and sum(step.tool == "fill" and not step.failed for step in tried) < len(fields) * 2:
            # Ask for all the fields at once, so that a small model forgets none.
            form = [c for c in usable if c in fields or c.role in TOGGLE_ROLES]
            form, required = (form, None) if len(form) <= _LONGEST_FORM else (fields, ())
            yield Choice("fill", "fill", {c.label: _value_schema(c) for c in form}, required, fields=form)
        if last.tool == "fill" and not last.failed and all(c.role != "button" for c in usable):
            yield Choice("press", "press", fixed={"keys": "Enter"})
        if targets := [c for c in usable if "file" in c.states]:
            yield Choice("upload", "upload", {"files": _TEXT}, targets=targets)
        if excerpt.partial and last.tool != "find":
            yield Choice("find", "find", {"query": _TEXT})
        if state.situation.can_go_back and last.tool != "back":
            yield Choice("back", "back")
        known_text = [state.situation.task, *(step.summary for step in state.steps if step.tool in self.as_is)]
        if not state.page.header or (
            last.tool != "goto" and _ADDRESS.search(re.sub(r"\S+@\S+", "", " ".join(known_text)))
        ):
            yield Choice("goto", "goto", {"url": _TEXT})
        if last.pending:
            yield Choice("wait", "wait", fixed={"seconds": 3})

    def schema(self, choices: Sequence[Choice]) -> Json:
        """The schema of an answer: a short thought, then one of the choices."""
        thought = {"thought": {"type": "string", "maxLength": 300}}
        return {"anyOf": [choice.schema(thought) for choice in choices], "$defs": self._definitions}

    def _has_simplified(self, name: str) -> bool:
        """Whether this built-in is on offer in its simpler form."""
        return name in self._tools and name not in self.as_is

    def _output_schema(self) -> Json:
        """The run's output type, without the text that `done` takes for giving up."""
        output: Json = self._schemas["done"].get("properties", {}).get("output", _TEXT)
        kinds = [kind for kind in output.get("anyOf", ()) if "success=false" not in kind.get("description", "")]
        output = kinds[0] if len(kinds) == 1 else output
        return _TEXT | output if output.get("type") == "string" else output

    def _register_schema(self, tool: ToolDefinition) -> Json:
        """Put a tool's schema under the shared `$defs`, with its references rewritten to point there."""

        def rewritten(node: Any) -> Any:
            if isinstance(node, list):
                return list(map(rewritten, node))
            if not isinstance(node, dict):
                return node
            node = {key: rewritten(value) for key, value in node.items()}
            if isinstance(node.get("$ref"), str):
                node["$ref"] = f"#/$defs/{tool.name}{node['$ref'].removeprefix('#')}"
            return (
                {"additionalProperties": False} | node
                if node.get("type") == "object" and "properties" in node
                else node
            )

        schema: Json = rewritten(tool.parameters_json_schema)
        self._definitions[tool.name] = schema
        return schema

    def _signature(self, name: str) -> str:
        description = collapse_whitespace(self._tools[name].description or "")
        return f"{name}({self._fields(self._schemas[name], 0)}): {clip(description, 300)}"

    def _fields(self, schema: Json, depth: int) -> str:
        return ", ".join(
            f"{name}{'' if name in schema.get('required', ()) else '?'}: {self._type(kind, depth + 1)}"
            + (f" ({clip(kind['description'], 100)})" if isinstance(kind, dict) and "description" in kind else "")
            for name, kind in schema.get("properties", {}).items()
        )

    def _type(self, schema: Any, depth: int = 0) -> str:
        if not isinstance(schema, dict) or depth > 5:
            return "any"
        if "$ref" in schema:
            found = self._definitions
            for key in schema["$ref"].split("/")[2:]:
                found = found.get(key, {})
            return self._type(found, depth + 1)
        if "enum" in schema:
            return clip("|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"]), 200)
        if kinds := schema.get("anyOf") or schema.get("oneOf"):
            return "|".join(self._type(kind, depth) for kind in kinds)
        if "properties" in schema:
            return f"{{{self._fields(schema, depth)}}}"
        return f"[{self._type(schema['items'], depth + 1)}]" if "items" in schema else str(schema.get("type", "any"))


def _value_schema(control: Control) -> Json:
    if control.role in TOGGLE_ROLES:
        return {"type": "boolean"}
    if control.options and not any(option.endswith("…") for option in control.options):
        return {"enum": list(dict.fromkeys(control.options))}
    return {"anyOf": [_NUMBER if control.role == "spinbutton" else _TEXT, {"type": "null"}]}


def _would_change(control: Control, value: str | bool | None) -> bool:
    if isinstance(value, bool):
        return value != ("checked" in control.states) and (value or control.role != "radio")
    return value not in (None, control.value)


def object_of(properties: Json, required: Any) -> Json:
    """The schema of an object that has only these properties."""
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
