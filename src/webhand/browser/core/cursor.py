"""The position from which a view that was cut continues. A tab keeps its cursors until it navigates."""

from dataclasses import dataclass, field

from webhand.browser.core.frame import Document
from webhand.browser.core.injected_types import SnapshotRequest
from webhand.browser.core.refs import ElementHandle
from webhand.view.model import Place


@dataclass(frozen=True)
class Cursor:
    """A range of a page to show, from `start` up to `until`.

    Attributes:
        root: If set, only this element is shown.
        shown: The lines that the first view showed, which are left out.
        cuts: Where the first view skipped something. Lines must break at the same places.
    """

    start: Place = ()
    until: Place = ()
    root: ElementHandle | None = None
    shown: frozenset[Place] = field(default=frozenset(), compare=False)
    cuts: frozenset[Place] = field(default=frozenset(), compare=False)

    def within(self, document: Document) -> SnapshotRequest:
        """The places of this cursor that lie in one document."""

        def own(*places: Place) -> list[tuple[int, int]]:
            return [place[-1][1:] for place in places if place and place[-1][0] == document.serial]

        request: SnapshotRequest = {}
        if start := [step[1:] for step in self.start if step[0] == document.serial]:
            request["start"] = start[0]
        if until := own(self.until):
            request["until"] = until[0]
        if shown := own(*self.shown):
            request["shown"] = shown
        if cuts := own(*self.cuts) + until:
            request["cuts"] = cuts
        return request
