"""Screenshots. Secrets are painted over and labels are drawn on the picture, never in the page."""

import asyncio
import base64
import io
import json
from contextlib import suppress

from webhand.browser.core import injected
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.frame import Frame
from webhand.browser.core.injected_types import SnapshotRequest
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import FRAME_LIMIT, collect_lines, move_boxes
from webhand.cdp.connection import Json
from webhand.errors import BrowserError
from webhand.view.model import Box, Element, Line, Zone
from webhand.view.redaction import current_redactor

LONGEST_SIDE = 8000  # pixels; providers refuse a larger picture


async def capture(tab: Tab, labels: bool, full_page: bool = False) -> bytes:
    await tab.ready()
    if not full_page:
        return await _capture(tab, labels, None)
    metrics = await tab.main.document.send("Page.getLayoutMetrics", {})
    try:
        return await _capture(tab, labels, _page_clip(metrics))
    finally:  # Chromium resizes the viewport for a moment, which can scroll the page
        position = {"left": metrics["cssLayoutViewport"]["pageX"], "top": metrics["cssLayoutViewport"]["pageY"]}
        with suppress(BrowserError):
            await tab.main.document.world.evaluate(f"scrollTo({json.dumps(position | {'behavior': 'instant'})})")


async def _capture(tab: Tab, labels: bool, clip: Json | None) -> bytes:
    redacted = current_redactor.get() is not None
    needs_boxes = labels or redacted
    before = await _lines_on_screen(tab, clip) if needs_boxes else []
    document = tab.main.document
    width, height, scale = await injected.screen_size(document)
    await asyncio.gather(*map(_wait_for_paint, tab.main.descendants()))
    options: Json = {"optimizeForSpeed": True}
    if clip:
        width, height = clip["width"], clip["height"]
        options = {"clip": clip, "captureBeyondViewport": True}  # compressed well, to stay within a result's limit
    reply = await document.send("Page.captureScreenshot", options)
    png = base64.b64decode(reply["data"])
    # The page may move while the picture is taken, so a secret is covered where it was and where it is.
    after = await _lines_on_screen(tab, clip) if redacted else []
    # A frame that cannot be read is covered too, because it may show a secret.
    covers = [line.box for line in before + after if line.box and (line.secret or (line.unread and redacted))]
    controls = [e for line in before for e in line.elements if labels and "covered" not in e.states]
    if not covers and not controls and scale == 1:
        return png
    return await asyncio.to_thread(_draw, png, (width, height), covers, controls)


async def _wait_for_paint(frame: Frame) -> None:
    """A cross-site frame is not painted while it is off screen, and may still be blank just after a scroll."""
    if frame.parent is None or frame.session is frame.parent.session or frame.navigation.hung:
        return
    with suppress(BrowserError):
        for inner in frame.ancestors():
            if inner.parent:
                owner = await inner.owner()
                if not await injected.is_on_screen(inner.parent.document, owner, FRAME_LIMIT):
                    return
        await injected.next_paint(frame.document, FRAME_LIMIT)


def _page_clip(metrics: Json) -> Json:
    """The whole page; or, of a longer one than `LONGEST_SIDE`, that much from the viewport on."""
    content, viewport = metrics["cssContentSize"], metrics["cssLayoutViewport"]
    width, height = (min(round(content[side]), LONGEST_SIDE) for side in ("width", "height"))
    top = max(min(viewport["pageY"], content["height"] - height), 0)
    return {"x": 0, "y": top, "width": width, "height": height, "scale": 1}


async def _lines_on_screen(tab: Tab, clip: Json | None) -> list[Line]:
    """The lines in the viewport, or in that part of the page, with their boxes in the picture's coordinates."""
    request: SnapshotRequest = {"budget": 500_000, "boxes": True}
    left = top = 0
    if clip:
        viewport = (await tab.main.document.send("Page.getLayoutMetrics", {}))["cssLayoutViewport"]
        left, top = viewport["pageX"], viewport["pageY"] - clip["y"]
        request["band"] = [-top, clip["height"] - top]
    lines = (await collect_lines(tab, request, Cursor())).lines
    move_boxes(lines, left, top, 1)
    if any(line.kind == "gap" and line.zone in (Zone.INSIDE, Zone.FLOATING) for line in lines):
        raise BrowserError("The screen holds too much text to be checked for secrets, so no picture was taken.")
    return lines


def _draw(png: bytes, size: tuple[int, int], covers: list[Box], controls: list[Element]) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.open(io.BytesIO(png)).convert("RGB").resize(size, Image.Resampling.LANCZOS)
    pen = ImageDraw.Draw(picture)
    for left, top, right, bottom in covers:
        pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), fill="black")
    font = ImageFont.load_default(12)
    for control in controls:
        if control.box and control.box[1] < size[1] and control.box[3] > 0:
            corner = max(control.box[0], 0), max(control.box[1] - 13, 0)
            pen.rectangle(tuple(control.box), outline="#c2185b")
            pen.rectangle((*corner, corner[0] + pen.textlength(control.ref, font) + 3, corner[1] + 13), fill="#c2185b")
            pen.text((corner[0] + 2, corner[1] - 1), control.ref, fill="white", font=font)
    out = io.BytesIO()
    picture.save(out, "PNG", compress_level=1)
    return out.getvalue()
