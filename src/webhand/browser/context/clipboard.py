"""Whose text the clipboard holds. Forks share one, and a window or an attached browser shares the user's."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webhand.browser.context.context import BrowserContext

COPIES = ({"control", "c"}, {"meta", "c"}, {"control", "x"}, {"meta", "x"}, {"control", "insert"})
PASTES = ({"control", "v"}, {"meta", "v"}, {"shift", "insert"})


class Clipboard:
    """A page can write to it unseen, so it is one workspace's only while no other has a tab."""

    def __init__(self, contexts: Iterable["BrowserContext"], *, empty: bool) -> None:
        self._contexts, self._empty = contexts, empty
        self.owner: BrowserContext | None = None

    def tab_opened(self, context: "BrowserContext") -> None:
        self.owner = context if self._empty or self.owner is context else None
        self._empty = False

    def copied(self, context: "BrowserContext") -> None:
        if not any(other.tabs for other in self._contexts if other is not context):
            self.owner = context
