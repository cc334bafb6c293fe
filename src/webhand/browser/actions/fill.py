"""Giving a field a value: text, a date, an option, a tick or a slider's position."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from webhand.browser.actions.action import Action, retry_if_target_replaced
from webhand.browser.actions.field_value import locate_field, normalized, read_all_code, read_field, report_other_text
from webhand.browser.actions.keyboard import FocusedField, reveal
from webhand.browser.actions.outcome import Outcome, combined
from webhand.browser.actions.select import choose, offers
from webhand.browser.actions.slider import set_slider
from webhand.browser.core import injected
from webhand.browser.core.frame import HungError
from webhand.browser.core.injected_types import FieldReading, TargetField
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point, press_on
from webhand.browser.input.dispatch import chord, clicks, paste, paste_code, send
from webhand.browser.input.locate import Target, focus_of
from webhand.errors import ActionError, RefusedError, WebhandError
from webhand.policy.secrets import Vault

_EXAMPLE_VALUES = {
    "date": "2027-03-14",
    "time": "13:45",
    "datetime-local": "2027-03-14T13:45",
    "month": "2027-03",
    "week": "2027-W11",
    "color": "#ff8800",
    "range": "42",
}
CHECKED_BY_WORD = dict.fromkeys(("true", "yes", "on", "checked", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "unchecked", "0", ""), False
)


@retry_if_target_replaced
async def fill(tab: Tab, target: Target, value: str, *, secrets: Vault | None = None) -> Outcome:
    handle, field = await locate_field(tab, target)
    kind, secret = field["kind"], bool(secrets and secrets.secrets_in(value))
    if kind == "text" and field["readonly"] and handle.element.role == "combobox":
        kind = "list"
    if secret and kind not in ("text", "rich", "editor", "code", "preset", "select"):
        raise RefusedError(f"A secret goes only into a field, and {handle.element} is none.")
    async with Action.on(handle) as action:
        if kind in ("select", "list"):
            await choose(action, handle, kind, [reveal(value, secrets, field)])
        elif kind == "toggle":
            await _toggle(action, handle, reveal(value, secrets, field))
        elif kind == "slider":
            await set_slider(action, handle, value)
        elif kind in ("", "file"):
            advice = "Use upload." if kind else "Give the ref of a textbox, or click this and then type."
            raise ActionError(f"{handle.element} is not a field to fill. {advice}")
        elif field["readonly"]:
            raise ActionError(f"{handle.element} is read-only. Clicking it may open a picker.")
        else:
            await TextFill(action, handle, field, value, secrets).run()
    return action.outcome


@retry_if_target_replaced
async def select(tab: Tab, target: Target, option: str | Sequence[str]) -> Outcome:
    handle, field = await locate_field(tab, target)
    if field["suggests"] and isinstance(option, str):  # the browser draws a `datalist`, out of the page's reach
        return await fill(tab, handle.element, option)
    async with Action.on(handle) as action:
        await choose(action, handle, field["kind"], [option] if isinstance(option, str) else list(option))
    return action.outcome


async def fill_in_turn(fields: Sequence[tuple[str, str]], fill: Callable[[str, str], Awaitable[Outcome]]) -> Outcome:
    """Call `fill` with each target and value. An error says which fields were filled, and which one failed."""
    outcomes: list[Outcome] = []
    for number, (target, value) in enumerate(fields, 1):
        left = len(fields) - number
        try:
            outcomes.append(await fill(target, value))
        except WebhandError as error:
            before = f"{combined(outcomes).message} " if outcomes else ""
            after = " The fields after it were not tried." if left else ""
            error.args = (f"{before}Field {number} ({target}): {error}{after}",)
            raise
        if left and outcomes[-1].left_page:
            raise ActionError(f"Field {number} led away from the page, so {left} more were not filled.")
    return combined(outcomes)


class TextFill:
    """Puts text into one field, and reads it back.

    The text is inserted all at once, which is quick. If the field loses part of it, as input masks do, it is typed
    again key by key.
    """

    def __init__(
        self, action: Action, handle: ElementHandle, field: TargetField, value: str, secrets: Vault | None
    ) -> None:
        self.action, self.handle, self.field, self.value, self.secrets = action, handle, field, value, secrets
        self.document, self.kind = handle.document, field["kind"]
        self.has_secret = bool(secrets and secrets.secrets_in(value))
        self.wanted = reveal(value, secrets, field)  # now, so that a refusal comes before any input

    async def run(self) -> None:
        outcome = self.action.outcome
        point = await clickable_point(self.handle, enabled=True)
        await self.action.begin(f"Filled {self.handle.element}.")
        await (self._set() if self.kind == "preset" else self._paste(point))
        # The text has gone in, so nothing from here on is an error. The last digit of a code often sends its form,
        # which leaves no field to read.
        with suppress(ActionError, HungError):
            entered, reading = self.handle.number, await self._read()
            # An empty field in the place of the one that got the text may be asking for the next entry.
            moved_on = not reading.text and (not reading.usable or self.handle.number != entered)
            if self.kind == "code":
                reading.text = await self._exact_code(reading)
            elif self.kind == "text" and self.wanted and reading.text == "" and not reading.usable:
                return self._emptied()
            elif self.kind == "text" and not moved_on and _needs_keys(self.wanted, reading.text or "", self.field):
                with suppress(ActionError):
                    await self._retype(point)
                reading = await self._read()
            held = reading.text
            outcome.changed = held != self.field["held"]
            if self.field["commits"]:
                await injected.commit_field(self.handle)
                typed, held = held, (await self._read()).text
                if typed and held == "":
                    return self._emptied()
            self._report(held)
            if held and self.handle.element.role == "combobox" and await offers(self.handle, held):
                outcome.remarks.append("That is typed, not chosen: to choose the option, use select.")

    async def _set(self) -> None:
        if not await injected.set_value(self.handle, self.wanted):
            raise ActionError(f"{self.handle.element} takes a value such as {_EXAMPLE_VALUES[self.field['type']]}.")

    async def _paste(self, point: Point) -> None:
        typist = await self._select_all(point)
        self.wanted = typist.text
        if self.kind == "code" and self.wanted:
            await paste_code(self.handle, self.wanted)
            return
        events = paste(self.wanted) if self.wanted else chord("Backspace")
        if typist.secret:  # the key's own handler may move the focus
            await send(self.action.tab, [events.pop(0)])
            await typist.check_focus()
        await send(self.action.tab, events)

    async def _retype(self, point: Point) -> None:
        typist = await self._select_all(point)
        async with typist.keeping_focus():
            await send(self.action.tab, chord("Backspace"))
            await injected.next_frame(self.document)
            typist = await self._select_all(point)  # a row of boxes may have moved on, as it does after any input
            await typist.type(typist.text, key_per_frame=True)

    async def _select_all(self, point: Point) -> FocusedField:
        """Focus the field and select its text. If the page swaps it for another field, continue with that one."""
        handle, tab = self.handle, self.action.tab
        focus = None if self.kind == "editor" else await injected.focus_field(handle, "all")
        if focus:
            focused, selected = focus["handle"], self.kind == "text"
        else:
            await press_on(handle, point, clicks)
            (focused, focus), selected = await focus_of(tab), False
        typist = FocusedField(focused, focus, self.value, self.secrets)
        if not focus["typed"] or focused.document is not self.document:
            raise ActionError(f"{handle.element} did not take the focus. Nothing was typed.")
        if selected and focused.number != handle.number:
            self.action.outcome.message = f"Filled {focused.element}."
            self.handle, self.kind = focused, focus["kind"]
            self.field["limit"], self.field["commits"] = focus["limit"], focus["commits"]
            self.field["password"] |= focus["password"]
        if not selected:  # an editor keeps a selection of its own
            await send(tab, chord("Control+a"))
        await typist.check_focus()
        return typist

    async def _read(self) -> FieldReading:
        self.action.draw = self.kind == "code"
        await self.action.settle()
        reading = await read_field(self.handle, self.secrets if self.has_secret else None)
        self.handle = reading.handle
        return reading

    async def _exact_code(self, reading: FieldReading) -> str | None:
        """Read an editor's text. If it has reformatted the paste, undo that: editors make it a separate undo step."""
        held = await read_all_code(reading)
        if held is None or not reading.focused or _holds(held, self.wanted, self.kind):
            return held
        if normalized(held) != normalized(self.wanted):  # the editor refused or changed more than spacing
            return held
        await send(self.action.tab, chord("Control+z"))
        if (undone := await read_all_code(await self._read())) and _holds(undone, self.wanted, self.kind):
            return undone
        await send(self.action.tab, chord("Control+a"))  # that undid the paste itself
        await paste_code(self.handle, self.wanted)
        return await read_all_code(await self._read())

    def _emptied(self) -> None:
        self.action.outcome.remarks.append("The page took the text, and emptied the field.")

    def _report(self, held: str | None) -> None:
        hidden = self.field["password"] or self.has_secret
        self.action.outcome.value = None if hidden else held
        if held is not None and not _holds(held, self.wanted, self.kind):
            report_other_text(self.action.outcome, held, self.wanted, hidden=hidden, limit=self.field["limit"])


def _holds(held: str, wanted: str, kind: str) -> bool:
    """Whether a field of that kind holds the wanted text, as far as can be seen."""
    if kind in ("text", "code"):
        return held == wanted.replace("\r\n", "\n")
    if kind == "editor":  # it draws line numbers too, and only the lines near the caret
        return all(normalized(line) in normalized(held) for line in wanted.splitlines()[-3:])
    if kind == "rich" and held.count("\n") >= 20:  # of a long text, it may draw only the end
        return normalized(wanted).endswith(normalized(held))
    return normalized(held) == normalized(wanted)


def _needs_keys(wanted: str, held: str, field: TargetField) -> bool:
    """Whether the field lost part of the text, as opposed to formatting it or cutting it at its `maxlength`."""
    was, limit = field["held"], field["limit"]
    if not wanted or len(wanted) > 200 or "\n" in wanted or "\t" in wanted or (limit > 1 and held == wanted[:limit]):
        return False
    letters, kept, old = ("".join(filter(str.isalnum, text.lower())) for text in (wanted, held, was or ""))
    return letters not in kept and (len(kept) < len(letters) or kept == old)


async def _toggle(action: Action, handle: ElementHandle, value: str) -> None:
    element = handle.element
    wanted = True if value.strip().lower() == element.name.lower() else CHECKED_BY_WORD.get(value.strip().lower())
    if wanted is None:
        raise ActionError(f'{element} takes "true" or "false".')
    point, state = await clickable_point(handle, enabled=True), "checked" if wanted else "unchecked"
    if "mixed" not in element.states and ("checked" in element.states) == wanted:
        return await action.begin(f"{element} was already {state}.")
    await action.begin(f"{state.title()} {element}.")
    await press_on(handle, point, clicks)
    await action.settle()
    with suppress(ActionError):  # the page may have replaced the element
        now = await injected.describe(handle.document, handle.number)
        if "mixed" in element.states and ("checked" in now.element.states) != wanted:  # it takes a second click
            await press_on(now, await clickable_point(now, enabled=True), clicks)
            await action.settle()
            now = await injected.describe(now.document, now.number)
        if ("checked" in now.element.states) != wanted:
            action.outcome.message = f"Clicked {element}, but it is not {state}."
            action.outcome.faithful = False
