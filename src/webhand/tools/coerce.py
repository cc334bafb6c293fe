"""Reading the JSON that a model sent, and mending the slips in it whose meaning is plain."""

import json
import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from webhand.errors import ArgumentError
from webhand.tools.schema import EXACT, Schema
from webhand.view.text import clip

Location = tuple[str | int, ...]
Problems = dict[Location, str]


class _Number(float):
    """Remembers how it was written, so that 19.90 sent for a text field keeps its zero."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


_DECODER = json.JSONDecoder(parse_float=_Number, strict=False)  # models leave line breaks unescaped


def load(tool: str, args: Mapping[str, Any] | str | None) -> dict[str, Any]:
    """The arguments as plain JSON data of our own."""
    data: Any = args
    try:
        if isinstance(data, Mapping):
            data = json.dumps(dict(data), default=to_jsonable_python)
        for _ in range(2):  # some models quote the whole object
            if isinstance(data, str):
                data = _DECODER.decode(data.strip() or "null")
    except (ValueError, TypeError) as error:
        raise ArgumentError(f"The arguments of {tool} are not valid JSON: {clip(str(error), 120)}.") from None
    if not isinstance(data, dict | None):
        raise ArgumentError(f'The arguments of {tool} must be one JSON object: {{"name": value}}.')
    return data or {}


def repair(value: Any, schemas: list[Any], root: Schema, path: Location, problems: Problems) -> Any:
    """Mend the slips whose meaning is plain, at any depth. `schemas` are the shapes allowed here."""
    choices = [choice for schema in schemas for choice in _choices(schema, root)]
    if isinstance(value, str) and not _admits(choices, "string"):
        value = _unquote(value)
    if isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
        problems[path] = "must be a finite number"
        return 0
    if isinstance(value, bool):  # as text, it is refused where a number is wanted, and not taken for 1
        return value if _admits(choices, "boolean") else json.dumps(value)
    if isinstance(value, int | float):
        if _admits(choices, "string") and not _admits(choices, "number"):
            return str(value)
        takers = [one for one in choices if one.get("type") in ("number", "string", None)]
        if isinstance(value, float) and takers and all(EXACT in one for one in takers):
            return str(value)  # as a float, it would lose its last zeros and its digits past the fifteenth
        return float(value) if isinstance(value, float) else value
    if isinstance(value, list):
        arrays = [choice for choice in choices if _admits([choice], "array")]
        return [
            repair(item, [_item(array, index) for array in arrays], root, (*path, index), problems)
            for index, item in enumerate(value)
        ]
    if isinstance(value, dict):
        objects = [choice for choice in choices if _admits([choice], "object")]
        repaired = {}
        for key, item in value.items():
            owners = [owner for owner in objects if key in owner.get("properties", ())]
            shapes = [owner["properties"][key] for owner in owners]
            shapes += [o.get("additionalProperties", {}) for o in objects if not owners or not o.get("properties")]
            optional = any(key not in owner.get("required", ()) for owner in owners)
            nullable = any(_admits(_choices(shape, root), "null") for shape in shapes)
            if item is not None or nullable or not optional:
                repaired[key] = repair(item, shapes, root, (*path, key), problems)
        return repaired
    return value


def _unquote(text: str) -> Any:
    with suppress(ValueError):
        if (value := _DECODER.decode(text)) is not None:
            return value
    with suppress(ValueError):
        if not math.isfinite(float(text)):  # pydantic would take "nan" and "inf" for numbers
            return math.nan
    return text


def _choices(schema: Any, root: Schema) -> list[Schema]:
    if not isinstance(schema, dict):
        return [{}]
    if "$ref" in schema and "properties" not in schema:
        section, _, name = schema["$ref"].removeprefix("#/").partition("/")
        return _choices(root.get(section, {}).get(name), root)
    branches = None if "type" in schema else schema.get("anyOf") or schema.get("oneOf")
    return [choice for branch in branches for choice in _choices(branch, root)] if branches else [schema]


def _admits(choices: list[Schema], kind: str) -> bool:
    """Whether a value of this JSON type might fit. Where nothing is known, anything might."""
    for choice in choices:
        declared = choice.get("type", [kind])
        kinds = [declared] if isinstance(declared, str) else declared
        if kind in kinds or (kind == "number" and "integer" in kinds):
            return True
    return not choices


def _item(array: Schema, index: int) -> Any:
    prefix = array.get("prefixItems", ())
    return prefix[index] if index < len(prefix) else array.get("items")
