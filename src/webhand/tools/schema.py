"""JSON Schema with nothing in it that a model does not need, in the part of it that every provider takes."""

import json
from collections.abc import Callable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

Schema = dict[str, Any]

_ONE = {"items", "additionalProperties", "propertyNames", "contains", "contentSchema", "not"}
_MANY = {"anyOf", "oneOf", "allOf", "prefixItems"}
_NAMED = {"properties", "patternProperties"}
EXACT = "x-webhand-exact"  # marks a Decimal, for `repair`; no model is shown it
_NULL = {"type": "null"}


class Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        """A number, without the long pattern for its other spelling as text, which is still accepted."""
        generated = super().decimal_schema(schema)
        number: Schema = generated.get("anyOf", [generated])[0]
        return number | {EXACT: True}

    def is_subclass_schema(self, schema: core_schema.IsSubclassSchema) -> Schema:
        return self.handle_invalid_for_json_schema(schema, "a class")


def compact(schema: Schema) -> Schema:
    """Inline every definition that does not contain itself, and drop titles and other noise."""
    definitions: dict[str, Schema] = schema.get("$defs", {})
    recursive: dict[str, Schema] = {}

    def visit(node: Schema, inside: tuple[str, ...]) -> Schema:
        name = node.get("$ref", "").removeprefix("#/$defs/")
        if name in inside:
            recursive.setdefault(name, {})
        elif name in definitions and name not in recursive:
            body = visit(definitions[name], (*inside, name))
            if name not in recursive:
                return _tidy(body | {key: value for key, value in node.items() if key != "$ref"})
            recursive[name] = body
        return _tidy(map_subschemas(node, lambda child: visit(child, inside)))

    root = visit({key: value for key, value in schema.items() if key != "$defs"}, ())
    return root | {"$defs": recursive} if recursive else root


def unmarked(schema: Schema) -> Schema:
    plain: Schema = json.loads(json.dumps(schema), object_hook=lambda node: {k: node[k] for k in node if k != EXACT})
    return plain


def map_subschemas(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Change each subschema. Property names, defaults and examples are data, and are left alone."""

    def apply(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child

    changed = dict(node)
    for key, value in node.items():
        if key in _ONE:
            changed[key] = apply(value)
        elif key in _MANY:
            changed[key] = [apply(child) for child in value]
        elif key in _NAMED:
            changed[key] = {name: apply(child) for name, child in value.items()}
    return changed


def _tidy(node: Schema) -> Schema:
    node.pop("title", None)
    if node.pop("discriminator", None):  # it points at definitions; the tags tell the choices apart anyway
        node["anyOf"] = node.pop("oneOf")
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "prefixItems" in node:
        node.setdefault("items", {})  # OpenAI refuses an array without it
    if node.get("default", ...) is None:
        del node["default"]
        if _NULL in node.get("anyOf", ()):  # leaving it out says the same
            choices = [choice for choice in node.pop("anyOf") if choice != _NULL]
            node = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | node
    try:
        json.dumps(node.get("default"), allow_nan=False)
    except ValueError:
        del node["default"]
    return node
