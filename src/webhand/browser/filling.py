"""What a page lets you do with a form's fields."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from webhand.browser import world
from webhand.browser.action import Action
from webhand.browser.choosing import choose
from webhand.browser.devices import chord, clicks, paste, press_on, send
from webhand.browser.frame import LeavingError
from webhand.browser.keyboarding import Receiver, reveal
from webhand.browser.options import StrPath
from webhand.browser.outcome import Outcome, combined
from webhand.browser.refs import Handle, handle_from
from webhand.browser.surface import Surface
from webhand.browser.targets import Target, aim, explained, focus_of
from webhand.cdp.connection import Json
from webhand.errors import ActionError, RefusedError
from webhand.policy.secrets import Vault
from webhand.view.text import quote

_FORMATS = {
    "date": "2027-03-14",
    "time": "13:45",
    "datetime-local": "2027-03-14T13:45",
    "month": "2027-03",
    "week": "2027-W11",
    "color": "#ff8800",
    "range": "42",
}
_STATES = dict.fromkeys(("true", "yes", "on", "checked", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "unchecked", "0", ""), False
)


class Filling(Surface):
    async def fill(self, target: Target, value: str, *, secrets: Vault | None = None) -> Outcome:
        """Replace what a field holds. A checkbox takes `"true"` or `"false"`, and a list an option's text.

        `secrets` fills in `%name%`, if the field's frame is that secret's site.
        """
        handle, field = await self._field(target)
        kind, secret = field["kind"], bool(secrets and secrets.secrets_in(value))
        if secret and kind not in ("text", "rich", "editor", "preset", "select"):
            raise RefusedError(f"A secret goes only into a field, and {handle.element} is none.")
        async with Action.on(handle) as action:
            if kind in ("select", "list"):
                await choose(action, handle, kind, [reveal(value, secrets, field)])
            elif kind == "toggle":
                await _toggle(action, handle, reveal(value, secrets, field))
            elif kind == "slider":
                await _slide(action, handle, value)
            elif kind in ("", "file"):
                advice = "Use upload." if kind else "Give the ref of a textbox, or click this and then type."
                raise ActionError(f"{handle.element} is not a field to fill. {advice}")
            elif field["readonly"]:
                raise ActionError(f"{handle.element} is read-only. Clicking it may open a picker.")
            else:
                await _enter(action, handle, field, value, secrets)
        return action.outcome

    async def fill_form(self, fields: Mapping[str, str] | Sequence[Mapping[str, str]]) -> Outcome:
        """Fill fields in turn: targets to values, or a list of `{"target": ..., "value": ...}`."""
        pairs = fields.items() if isinstance(fields, Mapping) else [(f["target"], f["value"]) for f in fields]
        return combined([await self.fill(target, value) for target, value in pairs])

    async def select(self, target: Target, option: str | Sequence[str]) -> Outcome:
        """Choose by visible text in a native or ARIA list, which is opened if need be."""
        handle, field = await self._field(target)
        async with Action.on(handle) as action:
            await choose(action, handle, field["kind"], [option] if isinstance(option, str) else list(option))
        return action.outcome

    async def upload(self, target: Target, files: StrPath | Sequence[StrPath]) -> Outcome:
        """Give files to a file input, hidden or not, or to whatever opens the file chooser."""
        paths = [Path(file).resolve() for file in ([files] if isinstance(files, str | PathLike) else files)]
        for path in paths:
            if not path.is_file():
                raise ActionError(f"There is no file {path}.")
        handle, field = await self._field(target)
        async with Action.on(handle) as action:
            tab, document, number = action.tab, handle.document, handle.number
            if "disabled" in handle.element.states:
                raise ActionError(f"{handle.element} is disabled.")
            point = None if field["kind"] == "file" else await aim(handle, enabled=True)
            await action.begin(f"Gave {', '.join(path.name for path in paths)} to {handle.element}.")
            if point:
                await press_on(handle, point, clicks)
                await action.settle()
                if not await tab.space.news.until(lambda: tab.chooser, 0.5) or not tab.chooser:
                    raise ActionError(f"Clicked {handle.element}, but it opened no file chooser. Nothing was uploaded.")
                (frame, node), tab.chooser = tab.chooser, None
                document, number = frame.document, await frame.document.number(node)
            input = await document.evaluate(f"{world.NAME}.node({number})")
            if len(paths) > 1 and not (await document.evaluate(f"{world.NAME}.node({number}).multiple"))["value"]:
                raise ActionError(f"{handle.element} takes one file at a time.")
            await document.send(
                "DOM.setFileInputFiles", {"objectId": input["objectId"], "files": list(map(str, paths))}
            )
            action.outcome.changed = True
            await action.settle()
        return action.outcome

    async def _field(self, target: Target) -> tuple[Handle, Json]:
        found = await self._locate(target)
        with explained(found.element):
            field = await found.document.call("inspectField", found.number)
        return handle_from(found.document, field["facts"]), field


async def _enter(action: Action, handle: Handle, field: Json, value: str, secrets: Vault | None) -> None:
    """Put text in at once, which is quick; and if the field keeps something else, key by key, which masks need."""
    document, tab, kind, outcome = handle.document, action.tab, field["kind"], action.outcome
    wanted = reveal(value, secrets, field)  # so that a refusal comes before any input
    hidden = field["password"] or bool(secrets and secrets.secrets_in(value))
    point = await aim(handle, enabled=True)
    await action.begin(f"Filled {handle.element}.")
    was = await document.call("heldBy", handle.number)

    async def clear() -> Receiver:
        if kind == "editor" or not await document.call("focusField", handle.number, "all"):
            await press_on(handle, point, clicks)
        receiver = Receiver(*await focus_of(tab), value, secrets)
        if not receiver.focus["typed"] or receiver.handle.document is not document:
            raise ActionError(f"{handle.element} did not take the focus. Nothing was typed.")
        if kind == "editor" or receiver.handle.number != handle.number:
            await send(tab, chord("Control+a"))
        await receiver.check()
        return receiver

    if kind == "preset":
        if not await document.call("setValue", handle.number, wanted):
            raise ActionError(f"{handle.element} takes a value such as {_FORMATS[field['type']]}.")
    else:
        receiver = await clear()
        wanted = receiver.text
        await send(tab, paste(wanted) if wanted else chord("Backspace"))
    # The last digit of a code often sends its form, which leaves no field to read.
    with suppress(LeavingError):
        await action.settle()
        held = await document.call("heldBy", handle.number)
        if kind == "text" and held is not None and _needs_keys(wanted, held, was, field["limit"]):
            receiver = await clear()
            await send(tab, chord("Backspace"))
            await receiver.type()
            await action.settle()
            held = await document.call("heldBy", handle.number)
        outcome.changed = held != was
        outcome.value = None if hidden else held
        if held is not None and not _holds(held, wanted, kind):
            kept = "other text than was given" if hidden else f"{quote(held)} instead"
            limit = f" It takes at most {field['limit']} characters." if len(wanted) > field["limit"] >= 0 else ""
            outcome.message = f"Filled {handle.element}, but it holds {kept}.{limit}"
            outcome.faithful = False


def _holds(held: str, wanted: str, kind: str) -> bool:
    if kind == "text":
        return held == wanted.replace("\r\n", "\n")
    held, wanted = ("".join(text.replace("\u200b", "").lower().split()) for text in (held, wanted))
    return held == wanted or (kind == "editor" and wanted[-20:] in held)  # it also draws line numbers


def _needs_keys(wanted: str, held: str, was: str | None, limit: int) -> bool:
    """Whether the field lost part of the text, as opposed to formatting it or reaching its stated length."""
    if not wanted or len(wanted) > 200 or "\n" in wanted or "\t" in wanted or (limit > 1 and held == wanted[:limit]):
        return False
    core, kept = ("".join(filter(str.isalnum, text.lower())) for text in (wanted, held))
    return core not in kept and (len(kept) < len(core) or held == was)


async def _toggle(action: Action, handle: Handle, value: str) -> None:
    element = handle.element
    wanted = True if value.strip().lower() == element.name.lower() else _STATES.get(value.strip().lower())
    if wanted is None:
        raise ActionError(f'{element} takes "true" or "false".')
    point, state = await aim(handle, enabled=True), "checked" if wanted else "unchecked"
    if ("checked" in element.states) == wanted:
        return await action.begin(f"{element} was already {state}.")
    await action.begin(f"{state.title()} {element}.")
    await press_on(handle, point, clicks)
    await action.settle()
    with suppress(ActionError):  # the page may have drawn it anew
        now = handle_from(handle.document, await handle.document.call("describeId", handle.number))
        if ("checked" in now.element.states) != wanted:
            action.outcome.message = f"Clicked {element}, but it is not {state}."
            action.outcome.faithful = False


async def _slide(action: Action, handle: Handle, value: str) -> None:
    """Step an ARIA slider with the arrow keys, as near as it goes."""
    try:
        goal, now = float(value), float(await handle.document.call("heldBy", handle.number))
    except ValueError:
        raise ActionError(f"{handle.element} takes a number, if it shows one. Otherwise drag it.") from None
    await aim(handle, enabled=True)
    await action.begin(f"Moved {handle.element}.")
    await handle.document.call("focusField", handle.number, "keep")
    rising = goal > now
    while now < goal if rising else now > goal:
        await send(action.tab, chord("ArrowRight" if rising else "ArrowLeft"))
        await handle.document.call("nextTask")
        before, now = now, float(await handle.document.call("heldBy", handle.number) or now)
        if (now <= before) if rising else (now >= before):
            break
    action.outcome.message = f"Moved {handle.element} to {now:g}{'' if now == goal else f', not {goal:g}'}."
    action.outcome.faithful = now == goal
