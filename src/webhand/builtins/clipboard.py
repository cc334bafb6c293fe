"""When a model may not paste: the clipboard would carry a secret, or someone else's text, to any site unchecked."""

from webhand.browser.context.clipboard import PASTES
from webhand.browser.input.keyboard_layout import holds_chord, parse_keys
from webhand.browser.page import Page
from webhand.errors import RefusedError
from webhand.tools.context import Context

_FIELDS = ("textbox", "searchbox", "combobox", "spinbutton")


def refuse_paste(keys: str, page: Page, context: Context) -> None:
    if holds_chord(parse_keys(keys), *PASTES):
        if context.secrets.names:
            raise RefusedError("Pasting is refused, since the clipboard could hold a secret. Type the text instead.")
        _check_owner(page)


async def refuse_middle_paste(button: str, target: str, page: Page, context: Context) -> None:
    """On Linux the middle button pastes what was last selected."""
    if button == "middle":
        role = (await page.element(target)).role
        if context.secrets.names and role != "link":
            raise RefusedError("The middle button could paste a secret, so it works only on links.")
        if role in _FIELDS:
            _check_owner(page)


def _check_owner(page: Page) -> None:
    if not page.owns_clipboard:
        raise RefusedError(
            "Pasting is refused, since the clipboard could hold what the user or another run copied. "
            "Fill or type the text instead."
        )
