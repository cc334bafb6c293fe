"""Choosing options by their text, in a native list or in one that the page draws itself."""

from contextlib import suppress
from difflib import get_close_matches

from webhand.browser.actions.action import Action
from webhand.browser.core.frame import DocumentReplacedError, PageProblemError
from webhand.browser.core.refs import ElementHandle, handle_from
from webhand.browser.input.actionability import clickable_point, press_on
from webhand.browser.input.dispatch import Event, chord, clicks, paste, send
from webhand.cdp.connection import Json
from webhand.errors import ActionError
from webhand.view.text import collapse_whitespace, excerpt, quote


async def choose(action: Action, handle: ElementHandle, kind: str, wanted: list[str]) -> None:
    if kind == "select":
        await _choose_native(action, handle, wanted)
    elif handle.element.role in ("link", "checkbox", "radio", "switch", "slider"):
        raise ActionError(f"{handle.element} is not a list of options. Use click or fill.")
    else:
        await clickable_point(handle, enabled=True)
        await action.begin(f"Selected {', '.join(map(quote, wanted))} in {handle.element}.")
        drawn = _CustomDropdown(action, handle)
        chosen = [await drawn.pick(text) for text in wanted]
        action.outcome.message = f"Selected {', '.join(map(quote, chosen))} in {handle.element}."
        await drawn.finish()


async def offers(handle: ElementHandle, text: str) -> bool:
    """Whether a field's open list shows this very text, which may then count only once it is chosen."""
    shown = await handle.document.call("shownOptions", handle.number, False)
    return bool(shown["expanded"] and _match(text, shown["texts"]))


def _match(text: str, labels: list[str]) -> list[int]:
    """The options that say this exactly, or else that differ only in case and spacing."""
    exact = [index for index, label in enumerate(labels) if label == text]
    loose = collapse_whitespace(text.casefold())
    return exact or [index for index, label in enumerate(labels) if collapse_whitespace(label.casefold()) == loose]


def _unknown(handle: ElementHandle, text: str, labels: list[str]) -> ActionError:
    # Masked before they are compared, or the order of the nearest would give a secret away.
    by_case = {label.casefold(): label for label in (excerpt(label, 80) for label in labels) if label}
    holding = [label for label in by_case if text.casefold() in label]
    near = [*dict.fromkeys(holding + get_close_matches(text.casefold(), by_case, 8, cutoff=0))][:8]
    listed = ", ".join(quote(by_case[label]) for label in near)
    offer = f"Nearest: {listed}." if near else "It shows no options."
    return ActionError(f"{handle.element} has no option {quote(text)}. {offer}")


async def _choose_native(action: Action, handle: ElementHandle, wanted: list[str]) -> None:
    # This comes first, because a list that is enabled later often gets its options then.
    if await handle.document.call("hasFace", handle.number):  # a widget may stand in for a hidden one
        await clickable_point(handle, enabled=True)
    options = await handle.document.call("nativeOptions", handle.number)
    labels, chosen = [label for label, _, _ in options], []
    for text in wanted:
        found = _match(text, labels) or [index for index, option in enumerate(options) if option[1] == text]
        if not found:
            raise _unknown(handle, text, labels)
        usable = [index for index in found if not options[index][2]]
        if not usable:
            raise ActionError(f"The option {quote(text)} of {handle.element} is disabled.")
        if len(values := {options[index][1] for index in usable}) > 1:
            listed = ", ".join(quote(value, 40) for value in sorted(values)[:8])
            raise ActionError(
                f"Several options of {handle.element} say {quote(text)}. Give the value of one: {listed}."
            )
        chosen.append(usable[0])
    said = ", ".join(labels[index] for index in sorted(chosen))
    await action.begin(f"Selected {quote(said)} in {handle.element}.")
    await handle.document.call("pickOptions", handle.number, chosen)
    await action.settle()
    if handle.document.alive and not handle.document.frame.suspended:
        action.outcome.value = held = await handle.document.call("heldBy", handle.number)
        if held is not None and collapse_whitespace(held) != said:
            action.outcome.message += f" The page changed it to {quote(held)}."
            action.outcome.faithful = False


class _CustomDropdown:
    """A list that the page draws itself. It is left as it was found: closed, and with no text of ours in its filter."""

    def __init__(self, action: Action, handle: ElementHandle) -> None:
        self.action, self.handle, self.document = action, handle, handle.document
        self.was_open = "expanded" in handle.element.states or handle.element.role == "listbox"
        self.seen: dict[str, None] = {}
        self.many = False

    async def pick(self, text: str) -> str:
        """Gives all that the option says."""
        shown, found = await self._search(text)
        options = [handle_from(self.document, shown["options"][index]) for index in found[:8]]
        if len(options) > 1:
            listed = ", ".join(str(option.element) for option in options)
            raise ActionError(f"Several options say {quote(text)}: {listed}. Click one.")
        option, self.many = options[0], shown["many"]
        if not (self.many and {"selected", "checked"} & set(option.element.states)):
            await press_on(option, await clickable_point(option, enabled=True), clicks)
            await self.action.settle()
        return collapse_whitespace(shown["texts"][found[0]]) or text

    async def finish(self) -> None:
        """A list of several choices stays open over the page. One that has led on to more options is left so."""
        if self.was_open or not self.document.alive or not (self.many or self.handle.element.role == "combobox"):
            return
        with suppress(DocumentReplacedError, PageProblemError):
            shown = await self._look(opened=self.many)
            led_on = any(facts[2] not in self.seen for facts in shown["options"])
            if shown["options"] if self.many else shown["expanded"] and not led_on:
                await self._send(chord("Escape"))

    async def _search(self, text: str) -> tuple[Json, list[int]]:
        """Open the list, then look for the option: as shown, by typing its text, and by scrolling."""
        document, opened, rewound = self.document, False, False
        replaced: str | None = None  # what the filter held before the text was typed into it
        while True:
            shown = await self._look(opened)
            labels = [facts[2] for facts in shown["options"]]
            self.seen |= dict.fromkeys(labels)
            # An option's name may hold an icon's too, and its later lines a description.
            heads = [whole.partition("\n")[0] for whole in shown["texts"]]
            if found := _match(text, labels) or _match(text, shown["texts"]) or _match(text, heads):
                return shown, found
            if not (labels or opened):
                opened = True
                await press_on(self.handle, await clickable_point(self.handle, enabled=True), clicks)
                await self.action.settle()
            elif replaced is None and (replaced := await document.call("focusFilter", self.handle.number)) is not None:
                await self._send(chord("Control+a") + paste(text))
            elif shown["pane"] and await document.call("turnPage", shown["pane"], not rewound):
                rewound = True
                await self.action.settle()
            else:
                if not any(text.casefold() in label.casefold() for label in labels):  # else one of them may be meant
                    await self._put_back(replaced)
                raise _unknown(self.handle, text, list(self.seen))

    async def _put_back(self, replaced: str | None) -> None:
        if replaced is not None:
            await self._send(chord("Control+a") + (paste(replaced) if replaced else chord("Backspace")))
        # With no list open, Escape would close the dialog around it.
        if not self.was_open and (await self._look(opened=False))["expanded"]:
            await self._send(chord("Escape"))

    async def _look(self, opened: bool) -> Json:
        shown: Json = await self.document.call("shownOptions", self.handle.number, opened)
        if shown["self"]:
            self.handle = handle_from(self.document, shown["self"])
        return shown

    async def _send(self, events: list[Event]) -> None:
        await send(self.action.tab, events)
        await self.action.settle()
