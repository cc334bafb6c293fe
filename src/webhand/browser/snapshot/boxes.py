"""Where an element is on the screen."""

from webhand.browser.core import injected
from webhand.browser.core.refs import ElementHandle
from webhand.view.model import Box


async def box_of(handle: ElementHandle) -> Box | None:
    """An element's edges in the tab's viewport, whichever frame holds it. None if it is off the screen."""
    box = await injected.box_on_screen(handle)
    for frame in handle.document.frame.ancestors():
        if box and frame.parent:
            box = await injected.box_in_parent_frame(frame.parent.document, await frame.owner(), box)
    if box is None:
        return None
    left, top, right, bottom = map(round, box)
    return left, top, right, bottom
