"""Reading what a field holds after text has gone into it, and saying so if that is something else."""

from dataclasses import dataclass

from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import SETTLE_TIMEOUT
from webhand.browser.core.refs import ElementHandle, handle_from
from webhand.browser.core.tab import Tab
from webhand.browser.input.dispatch import chord, send
from webhand.browser.input.locate import Target, locate
from webhand.browser.input.problems import explained
from webhand.cdp.connection import Json
from webhand.view.text import quote


@dataclass
class Reading:
    """A field as it is now.

    Attributes:
        handle: The field, or the one that the page has put in its place.
        text: What it holds, or last held if it has left the page. None if that cannot be told.
        usable: Whether it is still on show and enabled.
        focused: Whether it has the keyboard.
    """

    handle: ElementHandle
    text: str | None
    usable: bool = False
    focused: bool = False


async def locate_field(tab: Tab, target: Target) -> tuple[ElementHandle, Json]:
    """The field that a target names or labels, and the facts about it."""
    found = await locate(tab, target)
    with explained(found.element):
        field = await found.document.call("inspectField", found.number)
    return handle_from(found.document, field["facts"]), field


async def read(handle: ElementHandle) -> Reading:
    found = await handle.document.call("readField", handle.number, limit=SETTLE_TIMEOUT)
    if found["facts"]:
        handle = handle_from(handle.document, found["facts"])
    return Reading(handle, found["text"], found["usable"], found["focused"])


async def whole_code(reading: Reading) -> str | None:
    """A code editor's exact text, of which it draws only a part. This leaves the caret at the end."""
    if not (reading.text and reading.focused):
        return reading.text
    document, number = reading.handle.document, reading.handle.number
    await send(Tab.of(document.frame), chord("Control+a"))
    text: str = await document.call("selectedCode", number)
    await send(Tab.of(document.frame), chord("ArrowRight"))
    await document.call("rememberCode", number, text)
    return text


def bare(text: str) -> str:
    """Without the spacing and letter case that an editor's styles may change."""
    return "".join(text.replace("\u200b", "").lower().split())


def report_other_text(outcome: Outcome, held: str, wanted: str, *, hidden: bool, limit: int) -> None:
    """Add to the outcome's message what the field has in place of the wanted text."""
    kept = "other text than was given" if hidden else f"{quote(held)} instead"
    why = f" It takes at most {limit} characters." if len(wanted) > limit >= 0 else ""
    outcome.message = f"{outcome.message.removesuffix('.')}, but it holds {kept}.{why}"
    outcome.faithful = False
