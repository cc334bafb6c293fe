"""Finding a script's slips before its first line runs: unknown names and modules, and wrong arguments."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from webhand.errors import ArgumentError
from webhand.script.errors import ScriptError
from webhand.script.sandbox import Sandbox
from webhand.script.source import bound_names, calls_in, variable_named_by
from webhand.tools.tool import Tool

MODULES = "re, json, math, datetime, decimal, collections, itertools, functools, csv, statistics and dataclasses"


async def check(tree: ast.Module, tools: Mapping[str, Tool], variables: Collection[str], sandbox: Sandbox) -> None:
    """Raises `ScriptError` for the first slip. `tools` are by their names in a script."""
    bound = bound_names(tree)
    slips = list(_wrong_calls(tree, {name: tool for name, tool in tools.items() if name not in bound}))
    if "variables" not in bound:
        slips += _unknown_variables(tree, variables)
    # Only the sandbox knows its builtins and modules, and what earlier scripts have defined.
    names = _free_names(tree, {*bound, *tools, "variables"})
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    failures = await sandbox.failures([*names, *map(ast.unparse, imports)])
    for (name, line), failure in zip(names.items(), failures, strict=False):
        if failure:
            near = get_close_matches(name, [*tools, *bound], n=1, cutoff=0.7)
            slips.append((line, f"There is no name {name!r}." + (f" Did you mean {near[0]}?" if near else "")))
    for node, failure in zip(imports, failures[len(names) :], strict=True):
        if failure:
            slips.append((node.lineno, f"{failure}. A script has {MODULES}."))
    if slips:
        line, cause = min(slips, key=lambda slip: slip[0])
        raise ScriptError(f"{cause} Nothing was run.", line)


def bind_arguments(tool: Tool, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments by name. Those given by position follow the order of the tool's schema."""
    names = list(tool.schema["properties"])
    if len(args) > len(names):
        raise ArgumentError(f"{tool.name}({', '.join(names)}) was given {len(args)} arguments.")
    given = dict(zip(names, args, strict=False))
    for name in given.keys() & kwargs.keys():
        raise ArgumentError(f"{tool.name} was given {name} twice.")
    return given | dict(kwargs)


def literal_arguments(tool: Tool, call: ast.Call) -> dict[str, ast.expr] | None:
    """A call's arguments by name; None if it unpacks some with `*` or `**`."""
    if any(isinstance(arg, ast.Starred) for arg in call.args) or any(word.arg is None for word in call.keywords):
        return None
    return bind_arguments(tool, call.args, {str(word.arg): word.value for word in call.keywords})


def _wrong_calls(tree: ast.Module, tools: Mapping[str, Tool]) -> Iterator[tuple[int, str]]:
    awaited = {node.value for node in ast.walk(tree) if isinstance(node, ast.Await)}
    for name, call in calls_in(tree):
        if name not in tools:
            continue
        if call in awaited:
            yield call.lineno, f"Call {name} with no await."
        try:
            if (nodes := literal_arguments(tools[name], call)) is not None:
                values = {key: _literal(node) for key, node in nodes.items()}
                unknown = [key for key, value in values.items() if value is ...]
                tools[name].parse(values | dict.fromkeys(unknown, ""), unchecked=unknown)
        except ArgumentError as error:
            yield call.lineno, f"{str(error).rstrip('.')}."


def _literal(node: ast.expr) -> Any:
    """Its value, or `...` if that is known only when the script runs."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return ...


def _unknown_variables(tree: ast.Module, variables: Collection[str]) -> Iterator[tuple[int, str]]:
    guarded = any(
        isinstance(node, ast.Compare) and "variables" in map(ast.unparse, node.comparators) for node in ast.walk(tree)
    )
    for node in () if guarded else ast.walk(tree):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            name = variable_named_by(node)
            if name is not None and name not in variables:
                yield node.lineno, f"There is no variable {name!r}. There are: {', '.join(variables) or 'none'}."


def _free_names(tree: ast.Module, known: set[str]) -> dict[str, int]:
    """The names that the script reads and never sets, each with its first line."""
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id not in known]
    return {node.id: node.lineno for node in sorted(nodes, key=lambda node: -node.lineno)}
