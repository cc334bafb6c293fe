"""Choosing options by their text, in a native list or in one that the page draws itself."""

from difflib import get_close_matches

from webhand.browser.action import Action
from webhand.browser.devices import chord, clicks, paste, press_on, send
from webhand.browser.refs import Handle, handle_from
from webhand.browser.targets import aim
from webhand.errors import ActionError
from webhand.view.text import excerpt, quote, squash


async def choose(action: Action, handle: Handle, kind: str, wanted: list[str]) -> None:
    if kind == "select":
        await _choose_native(action, handle, wanted)
    elif handle.element.role in ("link", "checkbox", "radio", "switch", "slider"):
        raise ActionError(f"{handle.element} is not a list of options. Use click or fill.")
    else:
        await aim(handle, enabled=True)
        await action.begin(f"Selected {', '.join(map(quote, wanted))} in {handle.element}.")
        many = False
        for text in wanted:
            many = await _choose_drawn(action, handle, text)
        if many and "expanded" not in handle.element.states and handle.element.role != "listbox":
            await send(action.tab, chord("Escape"))  # a list of several choices stays open over the page
            await action.settle()


def _match(text: str, labels: list[str]) -> list[int]:
    """The options that say this exactly, or else that differ only in case and spacing."""
    exact = [index for index, label in enumerate(labels) if label == text]
    loose = squash(text.casefold())
    return exact or [index for index, label in enumerate(labels) if squash(label.casefold()) == loose]


def _unknown(handle: Handle, text: str, labels: list[str]) -> ActionError:
    # Masked before they are compared, or the order of the nearest would give a secret away.
    by_case = {label.casefold(): label for label in (excerpt(label, 80) for label in labels) if label}
    holding = [label for label in by_case if text.casefold() in label]
    near = [*dict.fromkeys(holding + get_close_matches(text.casefold(), by_case, 8, cutoff=0))][:8]
    listed = ", ".join(quote(by_case[label]) for label in near)
    offer = f"{'Nearest' if len(near) < len(by_case) else 'It has'}: {listed}." if near else "It shows no options."
    return ActionError(f"{handle.element} has no option {quote(text)}. {offer}")


async def _choose_native(action: Action, handle: Handle, wanted: list[str]) -> None:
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
    if await handle.document.call("hasFace", handle.number):  # a widget may stand in for a hidden one
        await aim(handle, enabled=True)
    said = ", ".join(labels[index] for index in sorted(chosen))
    await action.begin(f"Selected {quote(said)} in {handle.element}.")
    await handle.document.call("pickOptions", handle.number, chosen)
    await action.settle()
    if handle.document.alive and not handle.document.frame.suspended:
        action.outcome.value = held = await handle.document.call("heldBy", handle.number)
        if held is not None and squash(held) != said:
            action.outcome.message += f" The page changed it to {quote(held)}."
            action.outcome.faithful = False


async def _choose_drawn(action: Action, handle: Handle, text: str) -> bool:
    """Open the list, then look for the option: as shown, by typing its text, and by scrolling."""
    document = handle.document
    seen: dict[str, None] = {}
    opened = typed = rewound = False
    while True:
        shown = await document.call("shownOptions", handle.number, opened)
        options = [handle_from(document, facts) for facts in shown["options"]]
        labels = [facts[2] for facts in shown["options"]]
        if found := _match(text, labels):
            break
        seen |= dict.fromkeys(labels)
        if not options and not opened:
            opened = True
            await press_on(handle, await aim(handle, enabled=True), clicks)
        elif not typed and await document.call("focusFilter", handle.number):
            typed = True
            await send(action.tab, chord("Control+a") + paste(text))
        elif not (shown["pane"] and await document.call("turnPage", shown["pane"], not rewound)):
            raise _unknown(handle, text, list(seen))
        else:
            rewound = True
        await action.settle()
    if len(found) > 1:
        listed = ", ".join(str(options[index].element) for index in found[:8])
        raise ActionError(f"Several options say {quote(text)}: {listed}. Click one.")
    option = options[found[0]]
    if not (shown["many"] and {"selected", "checked"} & set(option.element.states)):
        await press_on(option, await aim(option, enabled=True), clicks)
        await action.settle()
    return bool(
        shown["many"] and document.alive and (await document.call("shownOptions", handle.number, True))["options"]
    )
