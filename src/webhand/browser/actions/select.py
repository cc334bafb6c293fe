"""Choosing options by their text, in a native list or in one that the page draws itself."""

from contextlib import suppress
from difflib import get_close_matches

from webhand.browser.actions.action import Action
from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, PageProblemError
from webhand.browser.core.injected import ShownOptions
from webhand.browser.core.refs import ElementHandle
from webhand.browser.input.actionability import clickable_point, press_on
from webhand.browser.input.dispatch import InputEvent, chord, clicks, paste, send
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
        dropdown = CustomDropdown(action, handle)
        chosen = [await dropdown.pick(text) for text in wanted]
        action.outcome.message = f"Selected {', '.join(map(quote, chosen))} in {handle.element}."
        await dropdown.finish()


async def offers(handle: ElementHandle, text: str) -> bool:
    """Whether a field's open list has an option with this text. Typing it may then not be enough to choose it."""
    shown = await injected.shown_options(handle, opened=False)
    return bool(shown.expanded and _match(text, shown.texts))


def _match(text: str, labels: list[str]) -> list[int]:
    """The indexes of the labels that equal the text, or else of those that differ only in case and spacing."""
    exact = [index for index, label in enumerate(labels) if label == text]
    loose = collapse_whitespace(text.casefold())
    return exact or [index for index, label in enumerate(labels) if collapse_whitespace(label.casefold()) == loose]


def _no_such_option(handle: ElementHandle, text: str, labels: list[str]) -> ActionError:
    # Masked before they are compared, or the order of the nearest would give a secret away.
    by_case = {label.casefold(): label for label in (excerpt(label, 80) for label in labels) if label}
    holding = [label for label in by_case if text.casefold() in label]
    near = [*dict.fromkeys(holding + get_close_matches(text.casefold(), by_case, 8, cutoff=0))][:8]
    listed = ", ".join(quote(by_case[label]) for label in near)
    offer = f"Nearest: {listed}." if near else "It shows no options."
    return ActionError(f"{handle.element} has no option {quote(text)}. {offer}")


async def _choose_native(action: Action, handle: ElementHandle, wanted: list[str]) -> None:
    # This comes first, because a list that is enabled later often gets its options then.
    if await injected.has_visible_proxy(handle):  # a hidden list can still be set
        await clickable_point(handle, enabled=True)
    options = await injected.native_options(handle)
    labels, chosen = [option.label for option in options], []
    for text in wanted:
        found = _match(text, labels) or [index for index, option in enumerate(options) if option.value == text]
        if not found:
            raise _no_such_option(handle, text, labels)
        usable = [index for index in found if not options[index].disabled]
        if not usable:
            raise ActionError(f"The option {quote(text)} of {handle.element} is disabled.")
        if len(values := {options[index].value for index in usable}) > 1:
            listed = ", ".join(quote(value, 40) for value in sorted(values)[:8])
            raise ActionError(
                f"Several options of {handle.element} say {quote(text)}. Give the value of one: {listed}."
            )
        chosen.append(usable[0])
    said = ", ".join(labels[index] for index in sorted(chosen))
    await action.begin(f"Selected {quote(said)} in {handle.element}.")
    await injected.pick_options(handle, chosen)
    await action.settle()
    if handle.document.alive and not handle.document.frame.suspended:
        action.outcome.value = held = await injected.value_of(handle)
        if held is not None and collapse_whitespace(held) != said:
            action.outcome.message += f" The page changed it to {quote(held)}."
            action.outcome.faithful = False


class CustomDropdown:
    """A list that the page draws itself. After a failed search, it is left as it was found."""

    def __init__(self, action: Action, handle: ElementHandle) -> None:
        self.action, self.handle, self.document = action, handle, handle.document
        self.was_open = "expanded" in handle.element.states or handle.element.role == "listbox"
        self.seen: dict[str, None] = {}
        self.many = False
        self.popup: int | None = None

    async def pick(self, text: str) -> str:
        """Choose one option, and return its whole text."""
        shown, found = await self._search(text)
        options = [shown.options[index].handle() for index in found[:8]]
        if len(options) > 1:
            listed = ", ".join(str(option.element) for option in options)
            raise ActionError(f"Several options say {quote(text)}: {listed}. Click one.")
        option, self.many, self.popup = options[0], shown.many, shown.popup
        is_chosen = shown.ticked[found[0]] or {"selected", "checked"} & set(option.element.states)
        if not (self.many and is_chosen):
            await press_on(option, await clickable_point(option, enabled=True), clicks)
            await self.action.settle()
        return collapse_whitespace(shown.texts[found[0]]) or text

    async def finish(self) -> None:
        """Close the list if it has stayed open, as a multi-select does, unless the choice opened a submenu."""
        if not self.document.alive:
            return
        with suppress(DocumentReplacedError, PageProblemError, ActionError):  # the choice itself has been made
            state = await self._popup_state()
            shown = await self._shown_options(opened=self.many or bool(state))
            if state == "confirm":
                self.action.outcome.remarks.append("The list is still open, with a button to confirm the choice.")
                return
            if not self.many and any(option.name not in self.seen for option in shown.options):
                return
            is_expanded = shown.expanded and (self.many or self.handle.element.role == "combobox")
            if state or (is_expanded and not self.was_open):
                await self._close()

    async def _close(self) -> None:
        """Try Escape and a click on the control. A button is clicked first: Escape might close a dialog around it."""
        ways = [self._click_control, self._press_escape]
        for close in ways if self.handle.element.role in ("button", "clickable") else reversed(ways):
            await close()
            if not await self._popup_state():
                return

    async def _press_escape(self) -> None:
        await self._send(chord("Escape"))

    async def _click_control(self) -> None:
        with suppress(PageProblemError, ActionError):  # the list's backdrop may cover it
            await press_on(self.handle, await clickable_point(self.handle, stay=True), clicks)
            await self.action.settle()

    async def _popup_state(self) -> str:
        return await injected.popup_state(self.document, self.popup) if self.popup else ""

    async def _search(self, text: str) -> tuple[ShownOptions, list[int]]:
        """Open the list, then look for the option: as shown, by typing its text, and by scrolling."""
        document, rewound = self.document, False
        opened = bool(await self._popup_state())  # it may be open still, after an earlier option
        replaced: str | None = None  # what the filter held before the text was typed into it
        while True:
            shown = await self._shown_options(opened)
            labels = [option.name for option in shown.options]
            self.seen |= dict.fromkeys(labels)
            # An option's name may hold an icon's too, and its later lines a description.
            heads = [whole.partition("\n")[0] for whole in shown.texts]
            if found := _match(text, labels) or _match(text, shown.texts) or _match(text, heads):
                return shown, found
            if not (labels or opened):
                opened = True
                await press_on(self.handle, await clickable_point(self.handle, enabled=True), clicks)
                await self.action.settle()
            elif replaced is None and (replaced := await injected.focus_filter(self.handle)) is not None:
                await self._send(chord("Control+a") + paste(text))
            elif shown.pane and await injected.scroll_options(document, shown.pane, to_top=not rewound):
                rewound = True
                await self.action.settle()
            else:
                if not any(
                    text.casefold() in label.casefold() for label in labels
                ):  # else leave the near matches on show
                    await self._restore(replaced)
                raise _no_such_option(self.handle, text, list(self.seen))

    async def _restore(self, replaced: str | None) -> None:
        if replaced is not None:
            await self._send(chord("Control+a") + (paste(replaced) if replaced else chord("Backspace")))
        # With no list open, Escape would close the dialog around it.
        if not self.was_open and (await self._shown_options(opened=False)).expanded:
            await self._press_escape()

    async def _shown_options(self, opened: bool) -> ShownOptions:
        shown = await injected.shown_options(self.handle, opened=opened)
        self.handle = shown.control or self.handle
        return shown

    async def _send(self, events: list[InputEvent]) -> None:
        await send(self.action.tab, events)
        await self.action.settle()
