"""Filling the variables into a call's arguments."""

import json
from collections.abc import Mapping
from typing import Any

from webhand.policy.secrets import Vault


def expand_arguments(args: Any, vault: Vault) -> Any:
    """JSON text is parsed first, so that no value can break out of its string."""
    if not vault.variables:
        return args
    try:
        return _expand(json.loads(args, strict=False) if isinstance(args, str) and "%" in args else args, vault)
    except (ValueError, RecursionError):
        return args  # for `Tool.parse` to explain


def _expand(value: Any, vault: Vault) -> Any:
    if isinstance(value, Mapping):
        return {key: _expand(item, vault) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_expand(item, vault) for item in value]
    return vault.expand(value) if isinstance(value, str) else value
