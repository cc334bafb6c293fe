"""The fixed texts and numbers in a script, and what the script does with each."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from webhand.errors import ArgumentError
from webhand.script.check import literal_arguments
from webhand.tools.tool import Tool

_PASSES_ON = ("str", "int", "float", "list", "tuple", "dict", "zip", "enumerate", "sorted", "Decimal")
_METHODS_THAT_KEEP = ("append", "extend", "add", "insert", "update", "setdefault", "format")
_TYPED_ARGS = ("value", "text", "option", "query", "fields")


class Use(Enum):
    TYPED = auto()  # into a field, or as an argument of the user's tool
    OPTION = auto()  # chosen with `select`
    RETURNED = auto()
    TARGET = auto()
    ADDRESS = auto()
    CONDITION = auto()  # compared with something, or expected
    STORED = auto()  # given a name, so only running the script shows where it goes
    OTHER = auto()


@dataclass(frozen=True)
class FixedValue:
    """A literal. `is_piece` says that it is only a part of a text, as in an f-string."""

    value: str | int | float
    line: int
    use: Use
    is_piece: bool


def fixed_values(tree: ast.Module, tools: Mapping[str, Tool]) -> list[FixedValue]:
    """`tools` are by their names in a script."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    found = []
    for node in ast.walk(tree):
        value = node.value if isinstance(node, ast.Constant) else None
        if isinstance(node, ast.Constant) and isinstance(value, str | int | float) and not isinstance(value, bool):
            is_piece = isinstance(parents[node], ast.JoinedStr | ast.BinOp | ast.Attribute)
            use = Use.OTHER if is_piece and not isinstance(value, str) else _use_of(node, parents, tools, own)
            found.append(FixedValue(value, node.lineno, use, is_piece))
    return sorted(found, key=lambda one: one.line)


def _use_of(node: ast.AST, parents: Mapping[ast.AST, ast.AST], tools: Mapping[str, Tool], own: set[str]) -> Use:
    """Go outwards through the expressions that pass the value on, to the one that uses it."""
    names_field = False  # in the argument of `fill_form`, it is a target and not a value
    while True:
        parent = parents[node]
        match parent:
            case ast.Dict(keys=keys, values=values):
                key = node if node in keys else keys[values.index(node)]  # type: ignore[arg-type]
                if node is key and getattr(key, "value", None) in ("target", "value"):
                    return Use.OTHER
                names_field |= node is key or getattr(key, "value", None) == "target"
            case ast.Compare() | ast.MatchValue():
                return Use.CONDITION
            case ast.Subscript(slice=index) if node is index:
                return Use.OTHER
            case ast.IfExp(test=test) if node is test:
                return Use.OTHER
            case ast.FormattedValue(format_spec=spec) if node is spec:
                return Use.OTHER
            case ast.Call(func=ast.Name(id=name)) if name in own:
                return Use.STORED
            case ast.Call(func=ast.Name(id=name)) if name in tools:
                use = _use_in_call(tools[name], parent, node)
                return (
                    (Use.TARGET if name == "fill_form" else Use.OTHER) if names_field and use is not Use.TARGET else use
                )
            case ast.Call(func=ast.Name(id=name)) if name not in _PASSES_ON:
                return Use.OTHER
            case ast.Call(func=ast.Attribute(attr=method), args=args) if node is not parent.func:
                is_default = method == "get" and node in args[1:]
                if not (method in _METHODS_THAT_KEEP or is_default):
                    return Use.CONDITION if method in ("startswith", "endswith", "search") else Use.OTHER
                if method not in ("format", "get"):
                    return Use.OTHER if names_field else Use.STORED
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.For() | ast.comprehension() | ast.Return():
                return Use.OTHER if names_field else Use.STORED
            case ast.stmt() | ast.arguments() | ast.Slice():
                return Use.OTHER
        node = parent


def _use_in_call(tool: Tool, call: ast.Call, argument: ast.AST) -> Use:
    arguments: dict[str, ast.expr] = {}
    with suppress(ArgumentError):
        arguments = literal_arguments(tool, call) or {}
    value = argument.value if isinstance(argument, ast.keyword) else argument
    name = next((name for name, one in arguments.items() if one is value), None)
    if tool.is_custom:
        return Use.TYPED
    if tool.name == "done":
        gives_up = getattr(arguments.get("success"), "value", True) is False
        return Use.OTHER if gives_up else Use.RETURNED
    if tool.name == "exists" or (tool.name == "expect" and name == "text"):
        return Use.CONDITION
    if name in tool.traits.target_args or (tool.name == "by" and name != "role"):
        return Use.TARGET
    if name == tool.traits.url_arg and name:
        return Use.ADDRESS
    if tool.read_only or name not in _TYPED_ARGS:
        return Use.OTHER
    return Use.OPTION if name == "option" else Use.TYPED
