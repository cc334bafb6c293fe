"""What a page lets you do with the keyboard."""

import asyncio
import random
import re
import string
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from webhand.browser.actions.action import Action, retry_if_target_replaced
from webhand.browser.actions.field_value import Reading, bare, read, report_other_text, whole_code
from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import SETTLE_TIMEOUT
from webhand.browser.context.clipboard import COPIES
from webhand.browser.context.context import BrowserContext
from webhand.browser.core.frame import DocumentReplacedError, HungError
from webhand.browser.core.refs import ElementHandle, handle_from
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point, press_on
from webhand.browser.input.dispatch import chord, clicks, paste_code, send, strokes_of
from webhand.browser.input.keyboard_layout import holds_chord, key_for, parse_keys
from webhand.browser.input.locate import Target, focus_of, locate
from webhand.cdp.connection import Json
from webhand.errors import ActionError, BrowserError, RefusedError
from webhand.policy.secrets import Vault
from webhand.view.text import mask, quote

MOST_KEYS = 10_000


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
        facts = None if target is None else await handle.document.call("inspectField", handle.number)
        point = await clickable_point(handle, enabled=True) if facts else None
        await action.begin("Typed.")
        if facts and point:
            field = handle_from(handle.document, facts["facts"])
            if facts["password"]:  # so that it counts as one, wherever the page now puts the focus
                reveal(text, secrets, facts)
            focus = None if handle.point else await field.document.call("focusField", field.number, "end")
            if not focus:
                await press_on(handle, point, clicks)
            elif focus["kind"] == "code" and not focus["had"]:
                await send(action.tab, chord("Control+End"))
        receiver = FocusedField(*await focus_of(action.tab), text, secrets, appends=True)
        if receiver.secret and ("\t" in text or "\n" in text.rstrip("\n")):
            raise RefusedError("Keys with a secret must stay in one field: no tab or line break. Use fill.")
        action.outcome.element = receiver.handle.element
        where = "with no field in focus" if receiver.focus["idle"] else f"into {receiver.handle.element}"
        action.outcome.message = (
            f"Typed {len(text)} keys {where}." if receiver.hidden else f"Typed {quote(text, 60)} {where}."
        )
        action.outcome.changed = receiver.hidden and receiver.focus["typed"]
        await _type_and_judge(action, receiver, delay, mistakes)
    return action.outcome


async def press(tab: Tab, keys: str, *, seconds: float = 0) -> Outcome:
    chords = parse_keys(keys)
    handle, _ = await focus_of(tab)
    async with Action(tab) as action:
        await action.begin(f"Pressed {keys.strip() or 'Space'}.", handle.document.frame)
        action.draw = True  # a key may scroll
        for one in chords:
            if holds_chord([one], *COPIES) and (await handle.document.world.evaluate("!!`${getSelection()}`"))["value"]:
                BrowserContext.of(action.tab).process.clipboard.copied(BrowserContext.of(action.tab))
            events = strokes_of(one)
            if seconds:
                await send(action.tab, events[: len(one)])
                await asyncio.sleep(seconds)
            await send(action.tab, events[len(one) if seconds else 0 :])
        await action.settle()
        if (
            handle.document.alive
            and not action.tab.main.suspended
            and action.tab is BrowserContext.of(action.tab).active
        ):
            now, focus = await focus_of(action.tab)
            if now.element.ref != handle.element.ref and not focus["idle"]:
                action.outcome.message += f" The focus is on {now.element}."
                action.outcome.changed = True
    return action.outcome


class FocusedField:
    """The element that has the keyboard, and the text for it. Secrets are filled in here, for this element alone."""

    def __init__(
        self, handle: ElementHandle, focus: Json, text: str, secrets: Vault | None, *, appends: bool = False
    ) -> None:
        self.handle, self.focus, self.tab = handle, focus, Tab.of(handle.document.frame)
        self.secrets = secrets
        self.secret = bool(secrets and secrets.secrets_in(text))
        self.hidden = self.secret or bool(focus["password"])
        if self.secret and not focus["typed"]:
            raise RefusedError(f"A secret goes only into a field, and the focus is on {handle.element}.")
        self.text = reveal(text, secrets, focus, appended=appends and focus["keepsText"])

    async def check(self) -> None:
        """The page may move the focus at any moment, and a secret must not follow it."""
        if not self.secret:
            return
        focus = await self.handle.document.call("veilFocus", self.handle.number)
        same = all(focus[fact] == self.focus[fact] for fact in ("origin", "password", "search", "multiline", "typed"))
        if not (same and focus["active"] and (focus["stayed"] or focus["boxed"])):
            raise RefusedError("The page moved the focus away from the field, so the secret was not typed on.")

    async def type(self, text: str, delay: float = 0, mistakes: bool = False, *, framewise: bool = False) -> None:
        """Send a key for each character.

        `framewise` lets the page draw after each key, as a mask or a row of boxes needs to move the caret.
        """
        letters = [index for index, character in enumerate(text) if character.isalnum()]
        slips = random.sample(letters, 1 + len(letters) // 15) if mistakes and letters and not self.secret else []
        for index, character in enumerate(text):
            if index in slips:
                await self._slip(character, delay)
            await self.check()
            await send(self.tab, strokes_of([key_for(character)]))
            if framewise and index < len(text) - 1:
                await self.handle.document.call("nextFrame")
            await asyncio.sleep(delay)

    @asynccontextmanager
    async def keeping_focus(self, delay: float = 0) -> AsyncIterator[None]:
        """Within the block, a field that the page draws anew gets the focus back."""
        await self.handle.document.call("keepFocus", delay + SETTLE_TIMEOUT)
        try:
            yield
        finally:
            with suppress(BrowserError):  # the last key may have sent the form
                await self.handle.document.call("stopKeepingFocus", limit=SETTLE_TIMEOUT)

    async def read(self) -> Reading:
        reading = await read(self.handle)
        if self.secrets and self.secret:
            self.secrets.hide_kept(reading.text or "")
        return reading

    async def _slip(self, meant: str, delay: float) -> None:
        before = await self.read()
        pool = string.digits if meant.isdigit() else string.ascii_lowercase
        await send(self.tab, strokes_of([key_for(random.choice(pool.replace(meant, "")))]))
        await asyncio.sleep(delay)
        if (await self.read()).text != before.text:  # a key that the field refused needs no undoing
            await send(self.tab, chord("Backspace"))


async def _type_and_judge(action: Action, receiver: FocusedField, delay: float, mistakes: bool) -> None:
    """Tab leaves a field, and Enter may send and empty it. So the field is read before the first of those keys."""
    focus, text = receiver.focus, receiver.text.replace("\r\n", "\n")
    kind, meant, rest = focus["kind"], text, ""
    if kind == "code":
        await receiver.check()
        await paste_code(receiver.handle, text)
        action.draw = True
    else:
        meant = re.split(r"\t|\n+\Z" if focus["multiline"] else r"[\t\n]", text)[0]
        rest = text[len(meant) :]
        async with receiver.keeping_focus(delay):
            await receiver.type(meant, delay, mistakes, framewise=focus["boxed"] and len(text) <= 20)
            if rest:
                with suppress(DocumentReplacedError, HungError):
                    _judge(action.outcome, receiver, meant, (await receiver.read()).text)
                return await receiver.type(rest, delay, mistakes)
    with suppress(DocumentReplacedError, HungError):
        await action.settle()
        reading = await receiver.read()
        # Reading all of an editor moves its caret to the end, which is harmless only if it is there already.
        if kind == "code" and (drawn := bare(reading.text or "")):
            if not (drawn.endswith(bare(meant)) or bare(meant).endswith(drawn)):
                return _judge(action.outcome, receiver, meant, reading.text, exact=False)
            reading.text = await whole_code(reading)
        if reading.text is not None and not (receiver.hidden or focus["veiled"]):
            action.outcome.value = mask(reading.text)
        _judge(action.outcome, receiver, meant, reading.text)


def _judge(outcome: Outcome, receiver: FocusedField, meant: str, held: str | None, *, exact: bool = True) -> None:
    focus = receiver.focus
    if not meant or held is None or focus["kind"] not in ("text", "rich", "code"):
        return
    found = meant in held if exact and focus["kind"] != "rich" else bare(meant) in bare(held)
    if not found or (held == focus["held"] and focus["keepsText"]):
        wanted = (focus["held"] if focus["keepsText"] else "") + meant
        report_other_text(outcome, held, wanted, hidden=receiver.hidden or focus["veiled"], limit=focus["limit"])


def reveal(text: str, secrets: Vault | None, facts: Json, *, appended: bool = False) -> str:
    """`facts` are the in-page script's, about the field that is to get the text."""
    if secrets is None:
        return text
    return secrets.reveal(
        text,
        str(facts["origin"]),
        password_field=facts["password"],
        search_box=facts["search"],
        multiline=facts["multiline"],
        appended=appended,
    )
