"""The decorator for built-in tools."""

from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec, TypeVar, Unpack

from webhand.tools.tool import Options, Tool, tool
from webhand.tools.traits import Traits

P = ParamSpec("P")
R = TypeVar("R")

PAGE_ACTION = Traits(in_act=True, replaced_by_computer=True)
"""The traits of a plain use of the pointer or the keyboard."""


def builtin(
    traits: Traits | None = None, name: str | None = None, description: str | None = None, **options: Unpack[Options]
) -> Callable[[Callable[P, R]], Tool[P, R]]:
    """As `tool`, with the tool's traits."""
    declared = replace(traits or Traits(), builtin=True)
    return lambda function: tool(function, name=name, description=description, **options).with_traits(declared)
