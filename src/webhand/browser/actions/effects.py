"""Words for what an action changed that no view shows, so that "Nothing changed" is said only when it is so."""

from contextlib import suppress

from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import Settler
from webhand.browser.core.refs import element_from
from webhand.errors import BrowserError
from webhand.view.redaction import current_redactor
from webhand.view.text import quote

_WORDS = {
    "drawing": "A drawing changed.",
    "picture": "A picture changed.",
    "media": "A video or sound started, stopped or changed.",
}


async def unseen_effects(settler: Settler, outcome: Outcome) -> list[str]:
    """For an action after which the view is the same."""
    remarks, restyled = [], False
    for frame in settler.frames:
        with suppress(BrowserError):
            effects = await frame.document.call("unseenEffects", limit=1)
            remarks += [_WORDS[kind] for kind in effects["kinds"] if kind in _WORDS]
            restyled |= "styling" in effects["kinds"]
            if effects["selection"] is not None:
                remarks.append(_word_selection(effects["selection"]))
            if effects["focus"]:
                remarks.append(f"The focus is on {element_from(frame.document, effects['focus'])}.")
    if outcome.before and outcome.view and outcome.before.scrolled != outcome.view.scrolled:
        remarks.append("The page scrolled.")
    if settler.settled.sent_message:
        remarks.append("The page sent a message to its server.")
    return list(dict.fromkeys(remarks)) or (["Only its styling changed."] if restyled else [])


def _word_selection(text: str) -> str:
    if not text:
        return "No text is selected any more."
    # A selection may be a part of a secret, which no mask knows.
    return "Some text is selected." if current_redactor.get() else f"The text {quote(text, 100)} is selected."
