"""Where an element is on the screen."""

import json
from contextlib import suppress

from webhand.browser.core import world
from webhand.browser.core.refs import ElementHandle
from webhand.browser.page import Page
from webhand.errors import ActionError
from webhand.view.model import Box, Element

# A tick box is often hidden behind its label.
_EDGES = """JSON.stringify([{node}].flatMap(el => [el, ...el.labels ?? []])
    .map(el => el.getBoundingClientRect()).filter(box => box.width > 1 && box.height > 1)
    .map(box => [box.left, box.top, box.right, box.bottom])[0] ?? null)"""


async def box_of(page: Page, target: Element, aim: dict[str, bool] | None = None) -> Box | None:
    """None if it is off the screen, or gone. With `aim`, it is first scrolled to as an action would do that."""
    with suppress(ActionError):  # for the action to explain
        handle = await page._locate(target)
        size = await page._tab.main.document.call("screenSize")
        box = await _edges(handle)
        if box and aim is not None and not _is_within(box, size):
            await handle.document.call("aim", handle.number, aim)
            box = await _edges(handle)
        return box if box and _is_within(box, size) else None
    return None


async def _edges(handle: ElementHandle) -> Box | None:
    """In the tab's coordinates, whichever frame holds the element."""
    source = _EDGES.format(node=f"{world.NAME}.node({handle.number})")
    box = json.loads((await handle.document.evaluate(source))["value"])
    if box is None:
        return None
    for frame in handle.document.frame.ancestors():
        if frame.parent:
            *origin, scale = await frame.parent.document.call("frameOrigin", await frame.owner())
            box = [start + edge * scale for start, edge in zip(origin * 2, box, strict=True)]
    left, top, right, bottom = map(round, box)
    return left, top, right, bottom


def _is_within(box: Box, size: tuple[int, ...]) -> bool:
    left, top, right, bottom = box
    return right > 0 and bottom > 0 and left < size[0] and top < size[1]
