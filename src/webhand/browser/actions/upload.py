"""Giving files to a file input, a drop zone, or whatever opens the file chooser."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from webhand.browser.actions.action import Action, retry_if_target_replaced
from webhand.browser.actions.field_value import locate_field
from webhand.browser.actions.file_transfer import send_unless_readable, set_input_files
from webhand.browser.actions.outcome import Outcome
from webhand.browser.core import injected
from webhand.browser.core.frame import Document, DocumentReplacedError
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point, press_on, require_enabled
from webhand.browser.input.dispatch import clicks, send
from webhand.browser.input.locate import Target
from webhand.browser.options import StrPath
from webhand.errors import ActionError

_COPY = 1  # CDP's bit for a drag that copies


@retry_if_target_replaced
async def upload(tab: Tab, target: Target, files: StrPath | Sequence[StrPath]) -> Outcome:
    paths = [Path(file).resolve() for file in ([files] if isinstance(files, str | PathLike) else files)]
    for path in paths:
        if not path.is_file():
            raise ActionError(f"There is no file {path}.")
    handle, field = await locate_field(tab, target)
    async with Action.on(handle) as action:
        await require_enabled(handle)
        point = None if field["kind"] == "file" else await clickable_point(handle, enabled=True)
        await action.begin(f"Gave {', '.join(path.name for path in paths)} to {handle.element}.")
        # A drop zone is not clicked first, because a click on it may do something else, such as open a folder.
        if not point:
            await _set_files(action, handle.document, handle.number, paths)
        elif not (await injected.listens_for_drop(handle) and await _drop(action, handle, point, paths)):
            await _click_and_give(action, handle, point, paths)
        action.outcome.changed = True
        await action.settle()
    return action.outcome


async def _set_files(action: Action, document: Document, number: int, paths: list[Path]) -> None:
    """Give the files to the file input of that number."""
    if len(paths) > 1 and not await injected.takes_many_files(document, number):
        raise ActionError(f"{action.outcome.element} takes one file at a time.")
    await set_input_files(document, number, paths)


async def _click_and_give(action: Action, handle: ElementHandle, point: Point, paths: list[Path]) -> None:
    """Click, and answer the file chooser. If none opens, drop the files: a listener further up may take them."""
    tab = action.tab
    await press_on(handle, point, clicks)
    await action.settle()
    await tab.context.waiter.wait_for(lambda: tab.chooser, 0.5)
    if tab.chooser:
        (frame, node), tab.chooser = tab.chooser, None
        return await _set_files(action, frame.document, await frame.document.world.number(node), paths)
    with suppress(ActionError, DocumentReplacedError):  # the click may have removed or covered the target
        if await _drop(action, handle, await clickable_point(handle), paths):
            return None
    raise ActionError(
        f"Clicked {handle.element}, but it opened no file chooser, and it takes no dropped file. Nothing was uploaded."
    )


async def _drop(action: Action, handle: ElementHandle, point: Point, paths: list[Path]) -> bool:
    """Drag the files onto the point, as from a file manager. Returns whether the page took them."""
    document = handle.document
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": _COPY}

    async def drag(*kinds: str, at: Point = point) -> None:
        for kind in kinds:
            await send(action.tab, [("Input.dispatchDragEvent", {"type": kind, "x": at[0], "y": at[1], "data": data})])

    await injected.start_file_drop(document)
    await drag("dragEnter", "dragOver")
    await injected.wait_until_idle(document, 0.5)  # many pages now show an overlay, which is what takes the drop
    await drag("dragOver", "dragOver")  # over a new element, the first of these only enters it
    accepted = await injected.accepts_file_drop(document)
    if accepted:
        if await send_unless_readable(document, paths):
            await injected.drop_received_files(document)
        await drag("drop")
    else:  # leave the viewport first, so that the page gets `dragleave`
        await drag("dragOver", "dragCancel", at=(-1, -1))
    with suppress(DocumentReplacedError):
        await injected.next_frame(document)
        accepted = await injected.stop_file_drop(document)
    if accepted:
        action.outcome.message = f"Dropped {', '.join(path.name for path in paths)} on {handle.element}."
    return accepted
