"""A tool's schema as every provider accepts it.

A provider refuses the whole request for one schema that it does not like, and an MCP server or a model may have written
that schema. The form made here is only shown to the model. It may allow more than the original, against which the
arguments are still validated.
"""

import re
from collections.abc import Iterable
from typing import Any

from webhand.tools.schema import Schema, map_subschemas

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_NOT_AT_ROOT = {*_COMBINATORS, "$ref", "$schema", "enum", "const", "not", "if", "then", "else"}


def portable(schema: Schema) -> Schema:
    """One plain object at the root, with acceptable argument names, `items` in each array and no broken `$ref`."""
    root = _flattened(schema, schema)
    if aliases := _aliases(root["properties"]):
        root["properties"] = {
            aliases.get(name, name): _described(one, f"Stands for {name}.") if name in aliases else one
            for name, one in root["properties"].items()
        }
        root["required"] = [aliases.get(name, name) for name in root.get("required", ())]
    return _mended(root, root)


def original_names(schema: Schema) -> dict[str, str]:
    """The name of each argument that `portable` renames, by the name that the model sees."""
    return {alias: name for name, alias in _aliases(_flattened(schema, schema)["properties"]).items()}


def _flattened(node: Any, root: Schema, inside: tuple[str, ...] = ()) -> Schema:
    """An object's schema with the properties of its `$ref`, `allOf`, `anyOf` and `oneOf` merged into its own."""
    node = node if isinstance(node, dict) else {}
    own = {key: value for key, value in node.items() if key not in _NOT_AT_ROOT}
    own.setdefault("properties", {})
    if not node.keys() & {"$ref", *_COMBINATORS}:
        return own
    parts = {key: [_flattened(part, root, inside) for part in node.get(key, ())] for key in _COMBINATORS}
    if "$ref" in node and node["$ref"] not in inside:
        parts["allOf"].append(_flattened(_resolve(node["$ref"], root), root, (*inside, node["$ref"])))

    shapes: dict[str, list[Any]] = {}
    for part in [part for group in parts.values() for part in group]:
        for name, shape in part["properties"].items():
            if shape not in shapes.setdefault(name, []):
                shapes[name].append(shape)
    merged = {name: found[0] if len(found) == 1 else {"anyOf": found} for name, found in shapes.items()}
    own["properties"] = own["properties"] | {name: merged[name] for name in merged if name not in own["properties"]}

    required = [name for part in [own, *parts["allOf"]] for name in part.get("required", ())]
    for choices in filter(None, (parts["anyOf"], parts["oneOf"])):
        needs = [choice.get("required", []) for choice in choices]
        required += [name for name in needs[0] if all(name in need for need in needs)]
        if all(needs) and any(need != needs[0] for need in needs):
            own = _described(own, f"Give {', or '.join(' and '.join(need) for need in needs)}.")
    return own | {"required": list(dict.fromkeys(required))}


def _aliases(names: Iterable[str]) -> dict[str, str]:
    """A free, acceptable name for each one that Anthropic refuses, such as `_filter` for `$filter`."""
    aliases: dict[str, str] = {}
    for name in (names := list(names)):
        alias = stem = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:64] or "_"
        if alias != name:
            number = 1
            while alias in names or alias in aliases.values():
                number += 1
                alias = f"{stem[:59]}_{number}"
            aliases[name] = alias
    return aliases


def _mended(node: Schema, root: Schema) -> Schema:
    node = dict(node)
    if "$ref" in node and _resolve(node["$ref"], root) is None:
        del node["$ref"]
    if isinstance(node.get("items"), list):  # a tuple, as drafts before 2020-12 write it
        node["prefixItems"] = node.pop("items")
    kind = node.get("type")
    if (kind == "array" or (isinstance(kind, list) and "array" in kind)) and not isinstance(node.get("items"), dict):
        node["items"] = {}
    for section in node.keys() & {"$defs", "definitions"}:
        node[section] = {
            name: _mended(one, root) if isinstance(one, dict) else one for name, one in node[section].items()
        }
    return map_subschemas(node, lambda child: _mended(child, root))


def _resolve(reference: str, root: Schema) -> Any:
    """What a `$ref` points at, or None if that is not within the schema."""
    start, *steps = reference.split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        children = {str(index): item for index, item in enumerate(node)} if isinstance(node, list) else node
        node = children.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(children, dict) else None
    return node


def _described(node: Any, sentence: str) -> Schema:
    schema: Schema = node if isinstance(node, dict) else {}
    return schema | {"description": f"{schema.get('description', '')} {sentence}".strip()}
