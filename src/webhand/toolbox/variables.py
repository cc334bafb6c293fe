"""Filling the variables into a call's arguments."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from webhand.errors import ArgumentError
from webhand.policy.domains import fill_address
from webhand.policy.secrets import Vault
from webhand.tools.tool import Tool

LONGEST_ARGUMENTS = 10_000_000  # characters of text in one call


def expand_arguments(tool: Tool, args: Any, vault: Vault) -> tuple[Any, Vault]:
    """The arguments, and the vault for their call. JSON is parsed first, so no value can break out of its string."""
    try:
        if sum(map(len, _texts(args))) > LONGEST_ARGUMENTS:
            raise ArgumentError(f"The arguments of {tool.name} are over {LONGEST_ARGUMENTS:,} characters. Send less.")
        if not vault.variables or tool.traits.runs_script:
            return args, vault
        given = json.loads(args, strict=False) if isinstance(args, str) and "%" in args else args
        expanded = _expand(given, vault)
        if (name := tool.traits.url_arg) and isinstance(given, Mapping) and isinstance(given.get(name), str):
            expanded[name] = fill_address(given[name], vault.variables)
        return expanded, vault.for_call(_texts(given))
    except (ValueError, RecursionError):
        return args, vault  # for `Tool.parse` to explain


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _expand(value: Any, vault: Vault) -> Any:
    if isinstance(value, Mapping):
        return {key: _expand(item, vault) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_expand(item, vault) for item in value]
    return vault.expand(value) if isinstance(value, str) else value
