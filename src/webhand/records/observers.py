"""Those that follow a run besides its user."""

from collections.abc import Callable

from webhand.browser.options import StrPath
from webhand.records.events import Event
from webhand.toolbox.toolbox import Toolbox


def observers(box: Toolbox, trace: StrPath | None) -> list[Callable[[Event], object]]:
    """Listeners for one run's events, sync or async."""
    return []
