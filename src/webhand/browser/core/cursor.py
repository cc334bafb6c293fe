"""The position from which a view that was cut continues. A tab keeps its cursors until it navigates."""

from dataclasses import dataclass, field

from webhand.browser.core.frame import Document
from webhand.browser.core.refs import ElementHandle
from webhand.cdp.connection import Json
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

    def within(self, document: Document) -> Json:
        """The part of this cursor that concerns one document, as the in-page script takes it."""

        def own(*places: Place) -> list[tuple[int, int]]:
            return [place[-1][1:] for place in places if place and place[-1][0] == document.serial]

        until = own(self.until)
        start = [step[1:] for step in self.start if step[0] == document.serial]
        places = {"shown": own(*self.shown), "cuts": own(*self.cuts) + until, "until": until and until[0]}
        return {key: value for key, value in (places | {"start": start and start[0]}).items() if value}
