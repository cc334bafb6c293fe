"""Leaving out of one turn's results the pages that the turn only passed through."""

from dataclasses import dataclass

from webhand.browser.events import BrowserEvent, MessageShown, word_events
from webhand.toolbox.shown_views import ShownViews
from webhand.tools.result import ToolResult
from webhand.view.model import Element, Line, View
from webhand.view.text import clip, fence

_LONGEST_SMALL_CHANGE = 500  # characters
_MOST_ALERT_LINES = 6


@dataclass
class Showing:
    """A view that was added to the end of a result.

    Attributes:
        text: The view or difference, as the result has it.
        before: What the reader knew until then.
        since: The view that `text` is the difference from, if any.
        requested: The call asked for this view.
        events: Those that the result reported, or left to its view.
    """

    result: ToolResult
    view: View
    text: str
    before: ShownViews
    since: View | None
    requested: bool
    events: list[BrowserEvent]

    @property
    def is_new_page(self) -> bool:
        """Whether it replaces what the tab showed: another document or route, or a modal dialog that came or went."""
        old, new = self.since, self.view
        if old is None or old.document != new.document or old.modal != new.modal:
            return True
        return old.url != new.url and len(self.text) > _LONGEST_SMALL_CHANGE


def shorten(showings: list[Showing]) -> tuple[list[str], ShownViews]:
    """The text that each of a turn's showings should have, and what the reader then knows.

    In each tab, the pages before the last give only their titles and alerts, and the small changes made on them.
    """
    known, texts = showings[0].before, []
    passing: set[int] = set()  # the tabs whose present page the reader has not been shown
    for index, one in enumerate(showings):
        tab = one.view.tab
        replaced = any(later.is_new_page and later.view.tab == tab for later in showings[index + 1 :])
        if replaced and not one.requested and (one.is_new_page or tab in passing):
            passing.add(tab)
            is_small = not one.is_new_page and len(one.text) <= _LONGEST_SMALL_CHANGE
            texts.append(one.text if is_small else _outline(one))
        else:
            since = one.since and known.by_tab.get(tab, None if tab in passing else one.since)
            text, known = known.show(one.view, since, fold=not one.requested, tables=one.result.tables)
            if tab in passing and not text:
                text = "The page is as it was before this turn."
            passing.discard(tab)
            texts.append(text)
    return texts, known


def _outline(showing: Showing) -> str:
    """A page's title and address, its alerts and field errors, and the messages that only its view would have told."""
    lines = showing.view.lines
    chosen: set[int] = set()
    for index, line in enumerate(lines):
        if _is_alert(line):
            has_text = any(isinstance(piece, str) and piece.strip() for piece in line.pieces)
            chosen.update(range(index, index + (1 if has_text or line.elements else 3)))
    alerts = [clip(line.text, 300) for index, line in enumerate(lines) if index in chosen][:_MOST_ALERT_LINES]
    outline = fence("\n".join(alerts), showing.view.header)
    messages = word_events([event for event in showing.events if isinstance(event, MessageShown)], outline)
    untold = [message for message in messages if message not in showing.result.message]
    return "\n".join([*untold, "Passed through:", outline])


def _is_alert(line: Line) -> bool:
    return any(
        isinstance(piece, Element) and (piece.role in ("alert", "alertdialog", "dialog") or "invalid" in piece.states)
        for piece in line.pieces
    )
