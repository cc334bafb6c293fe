"""Screenshots for a trace, taken without disturbing the run."""

import asyncio
import base64
import io
import json
from contextlib import suppress
from dataclasses import dataclass

from webhand.browser import world
from webhand.browser.page import Page
from webhand.browser.refs import Handle
from webhand.errors import ActionError, WebhandError
from webhand.toolbox.telling import Teller
from webhand.view.model import Box, Element

LIMIT = 5  # seconds; well short of the silence after which a tab counts as stuck

# A tick box is often hidden behind its label.
_EDGES = """JSON.stringify([{node}].flatMap(el => [el, ...el.labels ?? []])
    .map(el => el.getBoundingClientRect()).filter(box => box.width > 1 && box.height > 1)
    .map(box => [box.left, box.top, box.right, box.bottom])[0] ?? null)"""


@dataclass
class Shot:
    """`image` is WebP in base64. `box` is the target's edges, if it is on the screen."""

    image: str
    size: tuple[int, int]
    url: str
    box: Box | None


async def shoot(
    teller: Teller, page: Page, target: Element | None = None, aim: dict[str, bool] | None = None
) -> Shot | None:
    """The screen with its secrets painted over, or None if that cannot be had.

    Args:
        aim: How the coming action will aim at the target. It is given only if that is the first thing that the
            action does, so that to scroll there now is to do the same a moment sooner.
    """
    if not teller.can_picture or page.closed or not page.responsive or page.url == "about:blank":
        return None
    with teller.masked(), suppress(WebhandError, TimeoutError):
        async with asyncio.timeout(LIMIT):
            box = await _find(page, target, aim) if target else None
            png = await page.screenshot()
        image, size = await asyncio.to_thread(_compress, png)
        return Shot(image, size, teller.mask(page.url), box if box and _is_within(box, size) else None)
    return None


async def _find(page: Page, target: Element, aim: dict[str, bool] | None) -> Box | None:
    with suppress(ActionError):  # for the action to explain
        handle = await page._locate(target)
        box = await _edges(handle)
        if box and aim is not None and not _is_within(box, await page._tab.main.document.call("screenSize")):
            await handle.document.call("aim", handle.number, aim)
            return await _edges(handle)
        return box
    return None


async def _edges(handle: Handle) -> Box | None:
    """In the tab's coordinates, whichever frame holds the element."""
    source = _EDGES.format(node=f"{world.NAME}.node({handle.number})")
    box = json.loads((await handle.document.evaluate(source))["value"])
    if box is None:
        return None
    for frame in handle.document.frame.lineage():
        if frame.parent:
            *origin, scale = await frame.parent.document.call("frameOrigin", await frame.owner())
            box = [start + edge * scale for start, edge in zip(origin * 2, box, strict=True)]
    left, top, right, bottom = map(round, box)
    return left, top, right, bottom


def _is_within(box: Box, size: tuple[int, ...]) -> bool:
    left, top, right, bottom = box
    return right > 0 and bottom > 0 and left < size[0] and top < size[1]


def _compress(png: bytes) -> tuple[str, tuple[int, int]]:
    from PIL import Image

    picture, out = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    picture.save(out, "WEBP", quality=70, method=2)
    return base64.b64encode(out.getvalue()).decode(), picture.size
