"""No pasting beside secrets: the clipboard would carry one that a page shows to any field of any site, unchecked."""

from webhand.browser.keys import parse_keys
from webhand.browser.page import Page
from webhand.errors import RefusedError
from webhand.tools.context import Context

_PASTES = ({"control", "v"}, {"meta", "v"}, {"shift", "insert"})


def refuse_paste(keys: str, context: Context) -> None:
    chords = [{key.key.lower() for key in chord} for chord in parse_keys(keys)]
    if context.secrets.names and any(paste <= chord for chord in chords for paste in _PASTES):
        raise RefusedError("Pasting is refused, since the clipboard could hold a secret. Type the text instead.")


async def refuse_middle_paste(button: str, target: str, page: Page, context: Context) -> None:
    """On Linux the middle button pastes what was last selected."""
    if button == "middle" and context.secrets.names and (await page.element(target)).role != "link":
        raise RefusedError("The middle button could paste a secret, so it works only on links.")
