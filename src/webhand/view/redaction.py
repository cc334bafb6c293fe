"""The redactor that applies to the page text which the current task reads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Redactor:
    """How to hide what a reader must not see.

    Attributes:
        mask: Replaces each secret with its `%name%`, and applies the user's own mask function.
        find_secrets: Returns the start, end and name of each secret in a text. None if there are no secrets.
            It leaves out the user's mask function, because it runs on text joined from separate elements,
            where a general pattern would match by chance.
    """

    mask: Callable[[str], str]
    find_secrets: Callable[[str], list[tuple[int, int, str]]] | None = None


# Set during a tool call, so that code which shortens page text can mask it first. None if nothing is to be hidden.
current_redactor: ContextVar[Redactor | None] = ContextVar("current_redactor", default=None)


@contextmanager
def redacting(redactor: Redactor | None) -> Iterator[None]:
    """Make this the current redactor for the length of the block."""
    token = current_redactor.set(redactor)
    try:
        yield
    finally:
        current_redactor.reset(token)
