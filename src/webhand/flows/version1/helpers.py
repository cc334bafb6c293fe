"""Choosing the helper functions that a converted script needs."""

import ast
from functools import cache
from importlib.resources import files

from webhand.script.source import bound_names


@cache
def helpers() -> dict[str, str]:
    """The source of each import, constant, class and function in helpers.txt, by its name."""
    source = files(__package__).joinpath("helpers.txt").read_text(encoding="utf-8")
    return {
        getattr(node, "name", None) or min(bound_names(node)): ast.get_source_segment(source, node) or ""
        for node in ast.parse(source).body
    }


def names_in(source: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))


@cache
def _used_by(helper: str) -> frozenset[str]:
    return names_in(helpers()[helper])


def needed_by(body: str) -> list[str]:
    """The names of the helpers that this code calls, and of those that they call, in the order of the file."""
    needed: set[str] = set()
    found = helpers().keys() & names_in(body)
    while found:
        needed |= found
        found = {name for helper in found for name in _used_by(helper) if name in helpers()} - needed
    return [name for name in helpers() if name in needed]
