"""Deciding whether anything came of an action, and saying what its view does not show."""

from webhand.browser.actions.effects import unseen_effects
from webhand.browser.actions.load_errors import explain_load_error
from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import Settled, Settler
from webhand.browser.core import injected
from webhand.browser.events import BrowserEvent, ExceptionThrown, MessageShown, RequestEnded
from webhand.errors import BrowserError
from webhand.view.diff import difference
from webhand.view.model import Element, Line, View
from webhand.view.text import quote

_MOST_REMARKS = 5


async def has_reacted(outcome: Outcome, settler: Settler) -> bool:
    """Whether the page has done anything yet. A field that only shows what it was given does not count."""
    if outcome.navigated or outcome.pending or _has_events(outcome):
        return True
    if settler.settled.offscreen_texts or not (outcome.before and outcome.view):
        return True
    return await _view_changed(outcome, settler, ignored=outcome.element)


async def judge(outcome: Outcome, settler: Settler, *, mention_status: bool, look_for_effects: bool) -> None:
    """Set the outcome's `changed`, and add its remarks.

    Args:
        mention_status: Remark on an HTTP error. False if the outcome's message gives the status already.
        look_for_effects: If the view is the same, ask the page for changes that no view shows, such as a drawing.
    """
    outcome.changed = bool(
        outcome.changed
        or outcome.navigated
        or outcome.pending
        or _has_events(outcome)
        or await _view_changed(outcome, settler)
    )
    remarks = _load_errors(settler, mention_status) + _request_remarks(outcome) + _offscreen_remarks(outcome, settler)
    if settler.tab.chooser:
        remarks.append("It asks for a file: use upload on it.")
    if look_for_effects and not (outcome.changed or remarks):
        remarks = await unseen_effects(settler, outcome)
    threw = any(isinstance(event, ExceptionThrown) for event in outcome.events)
    outcome.changed = outcome.changed or bool(remarks) or threw
    outcome.remarks += remarks[:_MOST_REMARKS] if outcome.changed else [_no_change(outcome.view, settler.settled)]


def _has_events(outcome: Outcome) -> bool:
    """Whether one of the events shows that the action did something."""

    def counts(event: BrowserEvent) -> bool:
        if isinstance(event, MessageShown):
            return event.by_action or not (outcome.before and event.is_in(outcome.before.text))
        return bool(event.text) and not isinstance(event, RequestEnded | ExceptionThrown)

    return any(map(counts, outcome.events))


def _load_errors(settler: Settler, mention_status: bool) -> list[str]:
    tab = settler.shown
    request = tab.network.main_request if tab else None
    if not (tab and request and settler.is_since_start(tab, request.started)):
        return []
    if request.error and request.error != "net::ERR_ABORTED":
        return [f"{quote(request.url)} did not load: {explain_load_error(request.error, request.url)}"]
    failed = request.status and request.status >= 400
    return [f"The server answered HTTP {request.status}."] if failed and mention_status else []


def _stayed_on_page(outcome: Outcome) -> bool:
    return outcome.before is not None and not outcome.navigated


def _request_remarks(outcome: Outcome) -> list[str]:
    """Failed writes; other failures unless the page was left; and writes that are the only sign of the action."""
    remarks = []
    for event in dict.fromkeys(outcome.events):
        if not isinstance(event, RequestEnded) or event.late or (outcome.navigated and event.url == outcome.url):
            continue
        if (event.write or _stayed_on_page(outcome)) if event.failed else (event.write and not outcome.changed):
            remarks.append(event.summary)
    return remarks


def _offscreen_remarks(outcome: Outcome, settler: Settler) -> list[str]:
    view = outcome.view
    if not _stayed_on_page(outcome) or view is None or view.whole:
        return []
    texts = [text for text in settler.settled.offscreen_texts if text not in view.text]
    return [f"Off screen, the page now says {quote(text)}." for text in texts]


def _no_change(view: View | None, settled: Settled) -> str:
    if settled.timers:
        return f"Nothing has changed yet; the page set a timer of {min(settled.timers):g} s."
    if view and any(element.role == "canvas" for element in view.elements):
        return "No change was seen, but only a screenshot shows all that a canvas holds."
    return "Nothing changed."


async def _view_changed(outcome: Outcome, settler: Settler, ignored: Element | None = None) -> bool:
    """Whether the view differs in more than the page's own clocks, and the value of the `ignored` element."""
    before, after = outcome.before, outcome.view
    if not (after and difference(before, after)):
        return False
    if before is None or _structure(before, ignored) != _structure(after, ignored):
        return True
    pairs = [
        (_text_without(ignored, old), _text_without(ignored, new))
        for old, new in zip(before.lines, after.lines, strict=True)
    ]
    if not settler.settled.has_clock:
        return ignored is None or any(old != new for old, new in pairs)
    try:
        clock_texts = await injected.clock_texts(settler.tab.main.document)
    except BrowserError:
        return True
    return not all(old == new or _differs_only_in(clock_texts, old, new) for old, new in pairs)


def _structure(view: View, ignored: Element | None) -> object:
    """Everything about a view except its text."""
    ref = ignored.ref if ignored else None
    lines = [[(one.ref, one.value, one.states) for one in line.elements if one.ref != ref] for line in view.lines]
    return view.document, view.header, view.scrolled, lines


def _text_without(ignored: Element | None, line: Line) -> str:
    """A line's text, without the value and states of one element in it."""
    element = next((one for one in line.elements if ignored and one.ref == ignored.ref), None)
    return line.text.replace(element.line(), str(element)) if element else line.text


def _differs_only_in(texts: list[str], old: str, new: str) -> bool:
    """Whether the new line contains one of the texts, and is the same as the old line on both sides of it."""
    parts = (new.partition(text) for text in texts if text and text in new)
    return any(old.startswith(front) and old.endswith(back) for front, _, back in parts)
