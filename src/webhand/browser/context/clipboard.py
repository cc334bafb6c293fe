"""Who owns the clipboard. Forks share one, and a window or an attached browser shares the user's."""

from collections.abc import Iterable, Sized
from typing import Protocol

COPIES = ({"control", "c"}, {"meta", "c"}, {"control", "x"}, {"meta", "x"}, {"control", "insert"})
PASTES = ({"control", "v"}, {"meta", "v"}, {"shift", "insert"})


class ClipboardUser(Protocol):
    """What the clipboard needs to know of a browser context."""

    @property
    def tabs(self) -> Sized: ...


class Clipboard:
    """Tracks the context that the clipboard's text is known to come from.

    Any page can write to the clipboard without webhand noticing. So a context owns it only while no other context
    has opened a tab.

    Args:
        contexts: A live view of all the contexts of the process.
        empty: The clipboard starts empty, as in a headless browser of webhand's own.
    """

    def __init__(self, contexts: Iterable[ClipboardUser], *, empty: bool) -> None:
        self._contexts, self._empty = contexts, empty
        self.owner: ClipboardUser | None = None

    def tab_opened(self, context: ClipboardUser) -> None:
        self.owner = context if self._empty or self.owner is context else None
        self._empty = False

    def copied(self, context: ClipboardUser) -> None:
        if not any(other.tabs for other in self._contexts if other is not context):
            self.owner = context
