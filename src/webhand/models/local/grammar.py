"""The few calls that make sense now, and the JSON Schema that holds the model to them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from pydantic_ai.tools import ToolDefinition

from webhand.models.local.prompts import WORDS
from webhand.models.local.screen import TOGGLES, TYPED, Control, Shown
from webhand.models.local.situation import Deed, Situation
from webhand.view.text import clip, collapse_whitespace

Json = dict[str, Any]

_TEXT: Json = {"type": "string", "maxLength": 1000}
_NUMBER: Json = {"type": "string", "pattern": r"^(-?[0-9]{1,20}(\.[0-9]{1,10})?|%[A-Za-z0-9_]{1,64}%)$"}
_ADDRESS = re.compile(r"https?://|\b[a-z0-9-]+\.[a-z]{2,}\b", re.I)
_LONGEST_FORM = 12  # fields that the model is made to consider one by one
_FEW = 6  # so few tools are somebody's choice, and all are offered


@dataclass(frozen=True)
class Choice:
    """The model writes `name`. It stands for a call of `tool` with `fixed` added, or without a `tool` for text."""

    name: str
    tool: str | None
    properties: Json = field(default_factory=dict)
    required: Sequence[str] | None = None  # by default, all
    fixed: Json = field(default_factory=dict)
    targets: Sequence[Control] = ()
    fields: Sequence[Control] = ()

    def schema(self, thought: Json) -> Json:
        target = {"target": {"enum": [control.label for control in self.targets]}} if self.targets else {}
        properties = target | self.properties
        arguments = object_of(properties, properties if self.required is None else self.required)
        whole = thought | {"tool": {"const": self.name}} | ({"args": arguments} if properties else {})
        return object_of(whole, whole)

    def calls(self, written: Json) -> list[Json]:
        """The arguments of each call that the answer stands for: one, or for a form one for each field that changes."""
        if self.fields:
            values = [(control, written.get(control.label)) for control in self.fields]
            return [{"target": control.ref, "value": value} for control, value in values if _changes(control, value)]
        refs = {control.label: control.ref for control in self.targets}
        return [written | ({"target": refs[written["target"]]} if refs else {}) | self.fixed]


class Menu:
    """What the embedded model may choose from.

    Attributes:
        own: The tools that are offered as they are. Of the built-ins, the model gets a few, with fewer arguments.
        signatures: A line for each tool. They stay the same all through a run, so that the engine's cache holds.
    """

    def __init__(self, tools: Sequence[ToolDefinition]) -> None:
        self._definitions: Json = {}
        self._tools = {tool.name: tool for tool in tools}
        self._schemas = {tool.name: self._hoisted(tool) for tool in tools}
        self.browsing = "done" in self._tools or "click" in self._tools
        hidden = WORDS["builtins"] if len(tools) > _FEW else WORDS["signatures"]
        self.own = [name for name in self._tools if not self.browsing or name not in hidden]
        self.signatures = [line for name, line in WORDS["signatures"].items() if self._has(name)]
        self.signatures += map(self._signature, self.own)
        if self._has("done"):
            self.signatures.append(WORDS["done"].format(type=self._type(self._output())))
        self.signatures.append(WORDS["give_up"])
        self.signatures = list(filter(None, self.signatures))

    def choices(self, situation: Situation, shown: Shown) -> list[Choice]:
        calls = [deed for deed in situation.deeds if deed.name]
        last = calls[-1] if calls else Deed("", {}, "")
        if self._has("dialog") and "dialog()" in last.result:
            return [Choice("dialog", "dialog", {"accept": {"type": "boolean"}})]
        # What was tried since the page last changed would only do the same again.
        tried = list(takewhile(lambda deed: not deed.changed, reversed(situation.deeds)))
        choices = [choice for choice in self._on_page(situation, shown, last, tried) if self._has(choice.name)]
        for name in self.own:
            schema = self._schemas[name]
            choices.append(Choice(name, name, schema.get("properties", {}), schema.get("required", ())))
        choices = [c for c in choices if c.properties or c.targets or all(deed.name != c.tool for deed in tried)]
        if not self._has("done"):
            return [*choices, Choice("give_up", None, {"reason": _TEXT})]
        if last.name != "done" or not last.failed or not choices or sum(d.name == "done" for d in tried) < 2:
            choices.append(Choice("done", "done", {"output": self._output()}, fixed={"success": True}))
        return [*choices, Choice("give_up", "done", {"output": _TEXT}, fixed={"success": False})]

    def _on_page(self, situation: Situation, shown: Shown, last: Deed, tried: list[Deed]) -> Iterator[Choice]:
        usable = [c for c in shown.controls if not {"disabled", "covered"} & set(c.states)]
        clicked = {
            situation.screen.refs[deed.place] for deed in tried if deed.name == "click" and deed.place is not None
        }
        fields = [c for c in usable if c.role in TYPED and not {"readonly", "file"} & set(c.states)]
        if targets := [c for c in usable if c not in fields and c.ref not in clicked]:
            yield Choice("click", "click", targets=targets)
        if fields and sum(deed.name == "fill" and not deed.failed for deed in tried) < len(fields) * 2:
            # Asked for every field at once, a small model forgets none.
            form = [c for c in usable if c in fields or c.role in TOGGLES]
            form, required = (form, None) if len(form) <= _LONGEST_FORM else (fields, ())
            yield Choice("fill", "fill", {c.label: _value(c) for c in form}, required, fields=form)
        if last.name == "fill" and not last.failed and all(c.role != "button" for c in usable):
            yield Choice("press", "press", fixed={"keys": "Enter"})
        if targets := [c for c in usable if "file" in c.states]:
            yield Choice("upload", "upload", {"files": _TEXT}, targets=targets)
        if shown.partial and last.name != "find":
            yield Choice("find", "find", {"query": _TEXT})
        if situation.screen.pages > 1 and last.name != "back":
            yield Choice("back", "back")
        told = [situation.task, *(deed.result for deed in situation.deeds if deed.name in self.own)]
        if not situation.screen.header or (
            last.name != "goto" and _ADDRESS.search(re.sub(r"\S+@\S+", "", " ".join(told)))
        ):
            yield Choice("goto", "goto", {"url": _TEXT})
        if "Still pending" in last.result:
            yield Choice("wait", "wait", fixed={"seconds": 3})

    def schema(self, choices: Sequence[Choice]) -> Json:
        thought = {"thought": {"type": "string", "maxLength": 300}}
        return {"anyOf": [choice.schema(thought) for choice in choices], "$defs": self._definitions}

    def _has(self, name: str) -> bool:
        return name in self._tools and name not in self.own

    def _output(self) -> Json:
        """The run's output type, without the text that `done` takes for giving up."""
        output: Json = self._schemas["done"].get("properties", {}).get("output", _TEXT)
        kinds = [kind for kind in output.get("anyOf", ()) if "success=false" not in kind.get("description", "")]
        output = kinds[0] if len(kinds) == 1 else output
        return _TEXT | output if output.get("type") == "string" else output

    def _hoisted(self, tool: ToolDefinition) -> Json:
        """A tool's schema, whose references lead to its place among the definitions of all."""

        def moved(node: Any) -> Any:
            if isinstance(node, list):
                return list(map(moved, node))
            if not isinstance(node, dict):
                return node
            node = {key: moved(value) for key, value in node.items()}
            if isinstance(node.get("$ref"), str):
                node["$ref"] = f"#/$defs/{tool.name}{node['$ref'].removeprefix('#')}"
            return (
                {"additionalProperties": False} | node
                if node.get("type") == "object" and "properties" in node
                else node
            )

        schema: Json = moved(tool.parameters_json_schema)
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


def _value(control: Control) -> Json:
    if control.role in TOGGLES:
        return {"type": "boolean"}
    if control.options and not any(option.endswith("…") for option in control.options):
        return {"enum": list(dict.fromkeys(control.options))}
    return {"anyOf": [_NUMBER if control.role == "spinbutton" else _TEXT, {"type": "null"}]}


def _changes(control: Control, value: str | bool | None) -> bool:
    if isinstance(value, bool):
        return value != ("checked" in control.states) and (value or control.role != "radio")
    return value not in (None, control.value)


def object_of(properties: Json, required: Any) -> Json:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
