"""Giving files to a file input, or to whatever opens the file chooser."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from webhand.browser.actions.action import Action, retry_if_target_replaced
from webhand.browser.actions.field_value import locate_field
from webhand.browser.actions.outcome import Outcome
from webhand.browser.core import injected
from webhand.browser.core.frame import Document, DocumentReplacedError
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point, press_on, require_enabled
from webhand.browser.input.dispatch import clicks
from webhand.browser.input.locate import Target
from webhand.browser.options import StrPath
from webhand.errors import ActionError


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
        document, number = await _open_chooser(action, handle, point) if point else (handle.document, handle.number)
        if len(paths) > 1 and not await injected.takes_many_files(document, number):
            raise ActionError(f"{handle.element} takes one file at a time.")
        given = {"objectId": await injected.object_id(document, number), "files": list(map(str, paths))}
        with suppress(DocumentReplacedError):  # the page may submit its form as soon as it has the file
            await document.send("DOM.setFileInputFiles", given)
        action.outcome.changed = True
        await action.settle()
    return action.outcome


async def _open_chooser(action: Action, handle: ElementHandle, point: Point) -> tuple[Document, int]:
    """Click, and give the file input that the page opened the chooser for."""
    tab = action.tab
    await press_on(handle, point, clicks)
    await action.settle()
    await tab.context.waiter.wait_for(lambda: tab.chooser, 0.5)
    if tab.chooser is None:
        raise ActionError(f"Clicked {handle.element}, but it opened no file chooser. Nothing was uploaded.")
    (frame, node), tab.chooser = tab.chooser, None
    return frame.document, await frame.document.world.number(node)
