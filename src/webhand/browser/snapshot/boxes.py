"""Where an element is on the screen."""

import json

from webhand.browser.core.isolated_world import WORLD_NAME
from webhand.browser.core.refs import ElementHandle
from webhand.view.model import Box

# A tick box is often hidden behind its label.
_EDGES = """JSON.stringify([{node}].flatMap(el => [el, ...el.labels ?? []])
    .map(el => el.getBoundingClientRect()).filter(box => box.width > 1 && box.height > 1)
    .map(box => [box.left, box.top, box.right, box.bottom])[0] ?? null)"""


async def box_of(handle: ElementHandle) -> Box | None:
    """In the tab's coordinates, whichever frame holds the element."""
    source = _EDGES.format(node=f"{WORLD_NAME}.node({handle.number})")
    box = json.loads((await handle.document.world.evaluate(source))["value"])
    if box is None:
        return None
    for frame in handle.document.frame.ancestors():
        if frame.parent:
            *origin, scale = await frame.parent.document.call("frameOrigin", await frame.owner())
            box = [start + edge * scale for start, edge in zip(origin * 2, box, strict=True)]
    left, top, right, bottom = map(round, box)
    return left, top, right, bottom
