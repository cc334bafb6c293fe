"""Screenshots for a trace, taken without disturbing the run."""

import asyncio
import base64
import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from webhand.browser.page import Page
from webhand.errors import WebhandError
from webhand.toolbox.result_formatter import ResultFormatter
from webhand.view.model import Box, Element

LIMIT = 5  # seconds; well short of the silence after which a tab counts as stuck


@dataclass
class Shot:
    """`image` is WebP in base64. `box` is the target's edges, if it is on the screen."""

    image: str
    size: tuple[int, int]
    url: str
    box: Box | None


async def take_screenshot(
    formatter: ResultFormatter,
    page: Page,
    target: Element | None = None,
    aim: Literal["visible", "enabled"] | None = None,
) -> Shot | None:
    """The screen with its secrets painted over, or None if that cannot be had.

    Args:
        aim: Scroll the target into view first, if it is "visible" or "enabled". Give this only for an action that
            would begin by scrolling there anyway, so that the screenshot does not change what happens.
    """
    if not formatter.can_picture or page.closed or not page.responsive or page.url == "about:blank":
        return None
    with formatter.masked(), suppress(WebhandError, TimeoutError):
        async with asyncio.timeout(LIMIT):
            box = await page.bounding_box(target, scroll=aim) if target else None
            png = await page.screenshot()
        image, size = await asyncio.to_thread(_compress, png)
        return Shot(image, size, formatter.mask(page.url), box)
    return None


def _compress(png: bytes) -> tuple[str, tuple[int, int]]:
    from PIL import Image

    picture, out = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    picture.save(out, "WEBP", quality=70, method=2)
    return base64.b64encode(out.getvalue()).decode(), picture.size
