"""How a page reacted to a step, and whether it has reacted so again."""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from webhand.browser.actions.outcome import Outcome
from webhand.browser.events import DialogOpened, failed_writes
from webhand.replay.flow import Reaction
from webhand.replay.patterns import PLACEHOLDER, Givens, fit
from webhand.view.model import Line, View
from webhand.view.text import mask

# What these do is judged by the field itself. What else comes of them depends on the data.
_JUDGED_BY_VALUE = ("fill", "select", "type", "scroll", "hover", "upload", "wait")


def describe(tool: str, before: View | None, outcome: Outcome, after: View | None, givens: Givens) -> Reaction:
    reaction = Reaction(faithful=outcome.faithful, download=bool(outcome.attachments), dialog=_dialog(outcome, givens))
    if outcome.status and outcome.status >= 400:
        reaction.status = outcome.status
    if tool in _JUDGED_BY_VALUE and not outcome.left_page:
        return reaction
    reaction.changed = outcome.changed
    reaction.page = _route(outcome.url, givens) if after else None
    reaction.warns = _warnings(before, after, outcome)
    # The message that a page gives matters more than the controls that come with it, so it alone is asked for.
    fresh = [line for line in _fresh(before, after) if line.kind != "row"]
    texts = [text for line in fresh for text in _texts(line) if len(text) < 200]
    if not outcome.left_page and not outcome.navigated:
        texts = [text for line in fresh if not line.elements for text in _texts(line)] or texts
    patterns = [
        pattern for pattern in map(givens.loose, texts) if re.search(r"[^\W\d]{2}", PLACEHOLDER.sub("", pattern))
    ]
    reaction.shows = list(dict.fromkeys(patterns))[:12]
    return reaction


def differs(
    expected: Reaction, before: View | None, outcome: Outcome, after: View | None, values: Mapping[str, str]
) -> str:
    """What is not as it was, or ""."""
    dialog = _dialog(outcome, None)
    if outcome.status and outcome.status >= 400 and outcome.status != expected.status:
        return f"the server answered HTTP {outcome.status}"
    if expected.faithful and not outcome.faithful:
        return "the field did not keep the value"
    if (dialog is None) != (expected.dialog is None) or (dialog and not fit(expected.dialog or "", dialog, values)):
        return f"a dialog says {dialog!r}" if dialog else "the recorded dialog did not open"
    if expected.download and not outcome.attachments:
        return "nothing was downloaded"
    if expected.page is not None and not fit(expected.page, _path(after.url if after else outcome.url), values):
        return f"the page is {_path(outcome.url)}, not {expected.page}"
    if expected.page is not None and _warnings(before, after, outcome) > expected.warns:
        return "the page reports a problem"
    fresh = [text for line in _fresh(before, after) for text in _texts(line)]
    if expected.shows and not any(fit(pattern, text, values) for pattern in expected.shows for text in fresh):
        return f"the page does not show {expected.shows[0]!r}"
    return "nothing changed" if expected.changed and not (outcome.changed or fresh) else ""


def _fresh(before: View | None, after: View | None) -> list[Line]:
    """The lines whose words the page did not have before, or had less often."""
    old = Counter(tuple(_texts(line)) for line in (before.lines if before else ()))
    fresh = []
    for line in after.lines if after else ():
        old[key := tuple(_texts(line))] -= 1
        if old[key] < 0:
            fresh.append(line)
    return fresh


def _texts(line: Line) -> list[str]:
    """A control by its name alone, as its value is data."""
    if not line.elements:
        return [" ".join(line.cells)]
    return [text for piece in line.pieces if (text := piece.strip(" |") if isinstance(piece, str) else piece.name)]


def _warnings(before: View | None, after: View | None, outcome: Outcome) -> int:
    def count(view: View | None) -> int:
        parts = [piece for line in (view.lines if view else ()) for piece in line.pieces if not isinstance(piece, str)]
        return sum(part.role == "alert" or "invalid" in part.states for part in parts)

    failures = 0 if outcome.navigated else len({(event.url, event.status) for event in failed_writes(outcome.events)})
    return max(count(after) - (0 if outcome.left_page else count(before)), 0) + failures


def _dialog(outcome: Outcome, givens: Givens | None) -> str | None:
    said = next((mask(event.message) for event in outcome.events if isinstance(event, DialogOpened)), None)
    return givens.loose(said) if givens and said else said


def _path(url: str) -> str:
    return unquote(urlsplit(url).path) or "/"


def _route(url: str, givens: Givens) -> str:
    """The path, with a wildcard for each part that is an id or is made from a value."""
    words = {word for value in givens.values.values() for word in re.findall(r"[^\W_]{3,}", value.lower())}

    def varies(part: str) -> bool:
        return bool(re.search(r"\d", part) or words & set(re.findall(r"[^\W_]+", part.lower())))

    return "/".join("%*%" if varies(part) else part for part in _path(url).split("/"))
