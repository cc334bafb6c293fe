"""Reading what a field holds after text has gone into it, and saying so if that is something else."""

from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import SETTLE_TIMEOUT
from webhand.browser.core import injected
from webhand.browser.core.injected_types import FieldReading, TargetField
from webhand.browser.core.refs import ElementHandle
from webhand.browser.core.tab import Tab
from webhand.browser.input.dispatch import chord, send
from webhand.browser.input.locate import Target, locate
from webhand.browser.input.problems import explained
from webhand.policy.secrets import Vault
from webhand.view.text import quote


async def locate_field(tab: Tab, target: Target) -> tuple[ElementHandle, TargetField]:
    """The field that a target names or labels, and the facts about it."""
    found = await locate(tab, target)
    with explained(found.element):
        field = await injected.inspect_field(found)
    return field["handle"], field


async def read_field(handle: ElementHandle, secrets: Vault | None) -> FieldReading:
    """Read a field. Give `secrets` if it got one: whatever the field made of that secret is then masked too."""
    reading = await injected.read_field(handle, SETTLE_TIMEOUT)
    if secrets and reading.text:
        secrets.hide_kept(reading.text)
    return reading


async def read_all_code(reading: FieldReading) -> str | None:
    """A code editor's exact text, of which it draws only a part. This leaves the caret at the end."""
    if not (reading.text and reading.focused):
        return reading.text
    editor = reading.handle
    tab = Tab.of(editor.document.frame)
    await send(tab, chord("Control+a"))
    text = await injected.selected_code(editor)
    await send(tab, chord("ArrowRight"))
    await injected.remember_code(editor, text)
    return text


def normalized(text: str) -> str:
    """The text without spacing and in lower case, because an editor's styles may change both."""
    return "".join(text.replace("\u200b", "").lower().split())


def report_other_text(outcome: Outcome, held: str, wanted: str, *, hidden: bool, limit: int) -> None:
    """Add to the outcome's message what the field has in place of the wanted text."""
    kept = "other text than was given" if hidden else f"{quote(held)} instead"
    why = f" It takes at most {limit} characters." if len(wanted) > limit >= 0 else ""
    outcome.message = f"{outcome.message.removesuffix('.')}, but it holds {kept}.{why}"
    outcome.faithful = False
