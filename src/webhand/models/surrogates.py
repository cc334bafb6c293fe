"""Removing lone surrogates, which JSON can express but UTF-8 cannot encode."""

from typing import Any, TypeVar, cast

T = TypeVar("T")


def well_formed(value: T) -> T:
    """Text, or JSON data, with a question mark for each lone surrogate."""
    mended: Any = value
    if isinstance(value, dict):
        mended = {well_formed(key): well_formed(item) for key, item in value.items()}
    elif isinstance(value, list):
        mended = [well_formed(item) for item in value]
    elif isinstance(value, str):
        mended = value.encode(errors="replace").decode()
    return cast(T, mended)
