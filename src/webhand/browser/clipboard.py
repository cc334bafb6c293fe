"""Whose text the clipboard holds. Forks share one, and a window or an attached browser shares the user's."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webhand.browser.workspace import Workspace

COPIES = ({"control", "c"}, {"meta", "c"}, {"control", "x"}, {"meta", "x"}, {"control", "insert"})
PASTES = ({"control", "v"}, {"meta", "v"}, {"shift", "insert"})


class Clipboard:
    """A page can write to it unseen, so it is one workspace's only while no other has a tab."""

    def __init__(self, spaces: Iterable["Workspace"], *, empty: bool) -> None:
        self._spaces, self._empty = spaces, empty
        self.owner: Workspace | None = None

    def tab_opened(self, space: "Workspace") -> None:
        self.owner = space if self._empty or self.owner is space else None
        self._empty = False

    def copied(self, space: "Workspace") -> None:
        if not any(other.tabs for other in self._spaces if other is not space):
            self.owner = space
