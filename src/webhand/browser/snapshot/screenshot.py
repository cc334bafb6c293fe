"""Screenshots. Secrets are painted over and labels are drawn on the picture, never in the page."""

import asyncio
import base64
import io
from contextlib import suppress

from webhand.browser.core import injected
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.frame import Frame
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import FRAME_LIMIT, collect_lines
from webhand.errors import BrowserError
from webhand.view.model import Box, Element, Line, Zone
from webhand.view.redaction import current_redactor


async def capture(tab: Tab, labels: bool) -> bytes:
    redacted = current_redactor.get() is not None
    needs_boxes = labels or redacted
    before = await _lines_on_screen(tab) if needs_boxes else []
    await tab.ready()
    document = tab.main.document
    width, height, scale = await injected.screen_size(document)
    await asyncio.gather(*map(_wait_for_paint, tab.main.descendants()))
    reply = await document.send("Page.captureScreenshot", {"optimizeForSpeed": True})
    png = base64.b64decode(reply["data"])
    # The page may move while the picture is taken, so a secret is covered where it was and where it is.
    after = await _lines_on_screen(tab) if redacted else []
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


async def _lines_on_screen(tab: Tab) -> list[Line]:
    lines = (await collect_lines(tab, {"budget": 500_000, "boxes": True}, Cursor())).lines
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
