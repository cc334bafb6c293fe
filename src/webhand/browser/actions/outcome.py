"""What an action did."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from webhand.browser.events import BrowserEvent, files_in, word_events
from webhand.view.diff import difference
from webhand.view.model import Element, Report, View


@dataclass(repr=False)
class Outcome(Report):
    """What an action did. `text` describes it for a model.

    Attributes:
        message: What was done.
        changed: Whether anything came of it: on the page, or a tab, dialog, download, request or exception.
        navigated: Whether the address or the document has changed.
        faithful: False if a field holds something other than it was given.
        url: The address afterwards, in the tab that `tab` names.
        status: The HTTP status, if a document was loaded.
        element: What was acted on.
        value: What a field holds now, unless that is a password or a secret.
        pending: Work that the action started, and that was not over when the wait ended.
        events: What else happened meanwhile: dialogs, tabs, downloads, messages, requests.
        remarks: Sentences about what the view does not show, such as a failed request.
        before: The page just before the input, if it was compared.
        view: The page afterwards; None while a dialog or a navigation hides it.
    """

    message: str = ""
    changed: bool = False
    navigated: bool = False
    faithful: bool = True
    url: str = ""
    title: str = ""
    tab: int | None = None
    status: int | None = None
    element: Element | None = None
    value: str | None = None
    pending: list[str] = field(default_factory=list)
    events: list[BrowserEvent] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    before: View | None = None
    view: View | None = None

    @property
    def xpath(self) -> str | None:
        """The XPath of what was acted on, within its frame."""
        return self.element.xpath if self.element else None

    @property
    def left_page(self) -> bool:
        """Whether refs from before the action are out of date: the document or the tab has changed."""
        return bool(self.before and (self.view is None or self.view.document != self.before.document))

    @property
    def attachments(self) -> list[Path]:
        """The files that were downloaded."""
        return files_in(self.events)

    @property
    def summary(self) -> str:
        """What was done, with the remarks and the pending work, but without the events and the view."""
        waiting = [f"Still pending: {', '.join(self.pending[:5])}. Use wait to see it end."] if self.pending else []
        return " ".join([self.message, *self.remarks, *waiting])

    @property
    def text(self) -> str:
        """The summary, the events, and how the view has changed."""
        change = difference(self.before, self.view) if self.view else ""
        return "\n".join(
            filter(None, [self.summary, *word_events(self.events, change, self.view.text if self.view else ""), change])
        )

    def __repr__(self) -> str:
        return f"<Outcome changed={self.changed}: {self.summary}>"


def combined(outcomes: list[Outcome]) -> Outcome:
    """One outcome for several fills. The view shows each value, so the message names only fields that kept another."""
    if not outcomes:
        return Outcome("There was nothing to do.")
    surprises = [outcome.message for outcome in outcomes if not outcome.faithful]
    changed = any(outcome.changed for outcome in outcomes)
    remarks = [remark for outcome in outcomes if outcome.changed or not changed for remark in outcome.remarks]
    return replace(
        outcomes[-1],
        message=" ".join([f"Filled {len(outcomes)} field{'s' * (len(outcomes) != 1)}.", *surprises]),
        changed=changed,
        faithful=not surprises,
        navigated=any(outcome.navigated for outcome in outcomes),
        element=None,
        value=None,
        events=[event for outcome in outcomes for event in outcome.events],
        remarks=list(dict.fromkeys(remarks)),
        before=outcomes[0].before,
    )
