"""Typing text and pressing keys."""

import asyncio
import random
import re
import string
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from webhand.browser.actions.action import Action, retry_if_target_replaced
from webhand.browser.actions.field_value import normalized, read_all_code, read_field, report_other_text
from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import SETTLE_TIMEOUT
from webhand.browser.context.clipboard import COPIES
from webhand.browser.context.context import BrowserContext
from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, HungError
from webhand.browser.core.injected_types import FieldInfo, FieldReading, FocusInfo
from webhand.browser.core.refs import ElementHandle
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point, press_on
from webhand.browser.input.dispatch import chord, clicks, key_events, paste_code, send
from webhand.browser.input.keyboard_layout import holds_chord, key_for, parse_keys
from webhand.browser.input.locate import Target, focus_of, locate
from webhand.errors import ActionError, BrowserError, RefusedError
from webhand.policy.secrets import Vault
from webhand.view.text import mask, quote

MOST_KEYS = 10_000

_LONGEST_PAUSE = 0.3  # seconds for the page to catch up before Enter
_PACED_KEYS = 10  # after each of the first keys, which narrow a list of suggestions, the page's due timers may run


@retry_if_target_replaced
async def type_text(
    tab: Tab,
    text: str,
    target: Target | None = None,
    *,
    delay: float = 0,
    mistakes: bool = False,
    secrets: Vault | None = None,
) -> Outcome:
    if len(text) > MOST_KEYS:
        raise ActionError(f"type takes at most {MOST_KEYS:,} characters. Use fill for more.")
    handle = (await focus_of(tab))[0] if target is None else await locate(tab, target)
    async with Action.on(handle) as action:
        field = None if target is None else await injected.inspect_field(handle)
        point = await clickable_point(handle, enabled=True) if field else None
        await action.begin("Typed.")
        if field and point:
            if field["password"]:  # the vault must know that this is a password, even if the page moves the focus
                reveal(text, secrets, field)
            focus = None if handle.point else await injected.focus_field(field["handle"], "end")
            if not focus:
                await press_on(handle, point, clicks)
            elif focus["kind"] == "code" and not focus["had"]:
                await send(action.tab, chord("Control+End"))
        focused = FocusedField(*await focus_of(action.tab), text, secrets, appends=True)
        if focused.secret and ("\t" in text or "\n" in text.rstrip("\n")):
            raise RefusedError("Keys with a secret must stay in one field: no tab or line break. Use fill.")
        action.outcome.element = focused.handle.element
        where = "with no field in focus" if focused.focus["idle"] else f"into {focused.handle.element}"
        action.outcome.message = (
            f"Typed {len(text)} keys {where}." if focused.hidden else f"Typed {quote(text, 60)} {where}."
        )
        action.outcome.changed = focused.hidden and focused.focus["typed"]
        await _type_and_read_back(action, focused, delay, mistakes)
    return action.outcome


async def press(tab: Tab, keys: str, *, seconds: float = 0) -> Outcome:
    chords = parse_keys(keys)
    handle, _ = await focus_of(tab)
    context = BrowserContext.of(tab)
    async with Action(tab) as action:
        await action.begin(f"Pressed {keys.strip() or 'Space'}.", handle.document.frame)
        action.draw = True  # a key may scroll
        for one in chords:
            if holds_chord([one], *COPIES) and await injected.has_selection(handle.document):
                context.process.clipboard.copied(context)
            events = key_events(one)
            if seconds:
                await send(action.tab, events[: len(one)])
                await asyncio.sleep(seconds)
            await send(action.tab, events[len(one) if seconds else 0 :])
        await action.settle()
        if handle.document.alive and not action.tab.main.suspended and action.tab is context.active:
            now, focus = await focus_of(action.tab)
            if now.element.ref != handle.element.ref and not focus["idle"]:
                action.outcome.message += f" The focus is on {now.element}."
                action.outcome.changed = True
    return action.outcome


class FocusedField:
    """The element that has the focus, and the text for it. Secrets are filled in here, for this element alone.

    Attributes:
        text: The text, with its secrets filled in.
        secret: The text has a secret in it.
        hidden: The text must not be repeated in an outcome: it has a secret, or this is a password field.
    """

    def __init__(
        self, handle: ElementHandle, focus: FocusInfo, text: str, secrets: Vault | None, *, appends: bool = False
    ) -> None:
        self.handle, self.focus, self.tab = handle, focus, Tab.of(handle.document.frame)
        self.secrets = secrets
        self.secret = bool(secrets and secrets.secrets_in(text))
        self.hidden = self.secret or bool(focus["password"])
        if self.secret and not focus["typed"]:
            raise RefusedError(f"A secret goes only into a field, and the focus is on {handle.element}.")
        self.text = reveal(text, secrets, focus, appended=appends and focus["keepsText"])

    async def check_focus(self) -> None:
        """Raise if the text has a secret and the focus has left the field. A page may move the focus at any moment."""
        if not self.secret:
            return
        focus = await injected.mask_focused_field(self.handle)
        same = _purpose(focus) == _purpose(self.focus)
        if not (same and focus["active"] and (focus["stayed"] or focus["boxed"])):
            raise RefusedError(
                "The page moved the focus away from the field, so typing of the secret stopped. Fill it again."
            )
        self.handle = focus["handle"]  # the field gets a new ref if the text around it changes with each key

    async def type(self, text: str, delay: float = 0, mistakes: bool = False, *, key_per_frame: bool = False) -> None:
        """Send a key for each character.

        `key_per_frame` lets the page draw after each key, as a mask or a row of boxes needs to move the caret.
        """
        self.tab.typing_secret |= self.secret
        letters = [index for index, character in enumerate(text) if character.isalnum()]
        mistyped = random.sample(letters, 1 + len(letters) // 15) if mistakes and letters and not self.secret else []
        for index, character in enumerate(text):
            if index in mistyped:
                await self._mistype(character, delay)
            await self.check_focus()
            await send(self.tab, key_events([key_for(character)]))
            if key_per_frame and index < len(text) - 1:
                await injected.next_frame(self.handle.document)
            elif index < min(len(text) - 1, _PACED_KEYS):  # Chromium runs input ahead of timers that are due
                with suppress(DocumentReplacedError):
                    await injected.next_task(self.handle.document)
            await asyncio.sleep(delay)

    @asynccontextmanager
    async def keeping_focus(self, delay: float = 0) -> AsyncIterator[None]:
        """Within the block, a field that the page draws anew gets the focus back."""
        await injected.keep_focus(self.handle.document, delay + SETTLE_TIMEOUT)
        try:
            yield
        finally:
            with suppress(BrowserError):  # the last key may have sent the form
                await injected.stop_keeping_focus(self.handle.document, SETTLE_TIMEOUT)

    async def read(self) -> FieldReading:
        return await read_field(self.handle, self.secrets if self.secret else None)

    async def _mistype(self, meant: str, delay: float) -> None:
        before = await self.read()
        pool = string.digits if meant.isdigit() else string.ascii_lowercase
        await send(self.tab, key_events([key_for(random.choice(pool.replace(meant, "")))]))
        await asyncio.sleep(delay)
        if (await self.read()).text != before.text:  # a key that the field refused needs no undoing
            await send(self.tab, chord("Backspace"))


async def _type_and_read_back(action: Action, focused: FocusedField, delay: float, mistakes: bool) -> None:
    """Type, and check what the field holds. It is read before the first Tab or Enter, which may leave or submit it."""
    focus, text = focused.focus, focused.text.replace("\r\n", "\n")
    kind, meant, rest = focus["kind"], text, ""
    if kind == "code":
        await focused.check_focus()
        await paste_code(focused.handle, text)
        action.draw = True
    else:
        meant = re.split(r"\t|\n+\Z" if focus["multiline"] else r"[\t\n]", text)[0]
        rest = text[len(meant) :]
        async with focused.keeping_focus(delay):
            await focused.type(meant, delay, mistakes, key_per_frame=focus["boxed"] and len(text) <= 20)
            if rest:
                with suppress(DocumentReplacedError, HungError):
                    _compare(action.outcome, focused, meant, (await focused.read()).text)
                    # Enter acts on the suggestions that are on show, so let the page update them first.
                    await injected.wait_until_idle(focused.handle.document, _LONGEST_PAUSE)
                return await focused.type(rest, delay, mistakes)
    with suppress(DocumentReplacedError, HungError):
        await action.settle()
        reading = await focused.read()
        # Reading all of an editor moves its caret to the end, which is harmless only if it is there already.
        if kind == "code" and (drawn := normalized(reading.text or "")):
            if not (drawn.endswith(normalized(meant)) or normalized(meant).endswith(drawn)):
                return _compare(action.outcome, focused, meant, reading.text, exact=False)
            reading.text = await read_all_code(reading)
        if reading.text is not None and not (focused.hidden or focus["veiled"]):
            action.outcome.value = mask(reading.text)
        _compare(action.outcome, focused, meant, reading.text)


def _compare(outcome: Outcome, focused: FocusedField, meant: str, held: str | None, *, exact: bool = True) -> None:
    """Say so in the outcome if the field does not hold what was typed."""
    focus = focused.focus
    if not meant or held is None or focus["kind"] not in ("text", "rich", "code"):
        return
    found = meant in held if exact and focus["kind"] != "rich" else normalized(meant) in normalized(held)
    if not found or (held == focus["held"] and focus["keepsText"]):
        wanted = ((focus["held"] or "") if focus["keepsText"] else "") + meant
        report_other_text(outcome, held, wanted, hidden=focused.hidden or focus["veiled"], limit=focus["limit"])


def _purpose(focus: FocusInfo) -> tuple[object, ...]:
    """The facts that decide whether a field may get a secret."""
    return focus["origin"], focus["password"], focus["search"], focus["multiline"], focus["typed"]


def reveal(text: str, secrets: Vault | None, field: FieldInfo, *, appended: bool = False) -> str:
    """Replace each `%name%` with its secret. Raises `RefusedError` if this field may not have it."""
    if secrets is None:
        return text
    return secrets.reveal(
        text,
        field["origin"],
        password_field=field["password"],
        search_box=field["search"],
        multiline=field["multiline"],
        appended=appended,
    )
