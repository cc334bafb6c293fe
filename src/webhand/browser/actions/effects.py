"""Remarks on changes that no view shows, so that an outcome says "Nothing changed" only when that is true."""

from contextlib import suppress

from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import Settler
from webhand.browser.core import injected
from webhand.errors import BrowserError
from webhand.view.redaction import current_redactor
from webhand.view.text import quote

_REMARKS = {
    "drawing": "A drawing changed.",
    "picture": "A picture changed.",
    "media": "A video or sound started, stopped or changed.",
}


async def unseen_effects(settler: Settler, outcome: Outcome) -> list[str]:
    """Ask the frames that were acted in what has changed. Call it only if the view is the same as before."""
    remarks, restyled = [], False
    for frame in settler.frames:
        with suppress(BrowserError):
            effects = await injected.unseen_effects(frame.document, limit=1)
            remarks += [_REMARKS[kind] for kind in effects["kinds"] if kind in _REMARKS]
            restyled |= "styling" in effects["kinds"]
            if effects["selection"] is not None:
                remarks.append(_selection_remark(effects["selection"]))
            if effects["focus"]:
                remarks.append(f"The focus is on {effects['focus']}.")
    if outcome.before and outcome.view and outcome.before.scrolled != outcome.view.scrolled:
        remarks.append("The page scrolled.")
    if settler.settled.sent_message:
        remarks.append("The page sent a message to its server.")
    return list(dict.fromkeys(remarks)) or (["Only its styling changed."] if restyled else [])


def _selection_remark(text: str) -> str:
    if not text:
        return "No text is selected any more."
    # The selection may be part of a secret, and masking only recognises whole secrets.
    return "Some text is selected." if current_redactor.get() else f"The text {quote(text, 100)} is selected."
