"""From a target to exactly one element."""

import asyncio
import re
import time
from dataclasses import replace
from typing import Literal

from webhand.browser.core import injected
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.frame import DocumentReplacedError, Frame, HungError
from webhand.browser.core.injected_types import FocusInfo
from webhand.browser.core.isolated_world import ANSWER_TIMEOUT
from webhand.browser.core.refs import REF, ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.patience import TARGET_TIMEOUT, is_patient
from webhand.browser.input.problems import explained
from webhand.browser.snapshot.collect import FRAME_LIMIT, collect_lines
from webhand.errors import ActionError, StaleRefError, TargetNotFoundError
from webhand.view.model import Element
from webhand.view.text import clip, in_quotes

Target = str | Element
"""A ref (`e12`), a role and name (`link "Next"`), a CSS selector, an XPath, a point (`"320,240"`), or an element."""

POINT = re.compile(r"[(\[]?\s*(-?\d{1,7}(?:\.\d+)?)\s*,\s*(-?\d{1,7}(?:\.\d+)?)\s*[)\]]?")
NAMED = re.compile(r'(?:([a-z]+) )?"(.+)"')


def read_target(
    target: Target,
) -> tuple[Literal["ref"], str] | tuple[Literal["selector"], str] | tuple[Literal["point"], Point]:
    text = target.ref if isinstance(target, Element) else target.strip()
    if ref := REF.fullmatch(text) or re.match(r"\[(e\d+)\] ", text):
        return "ref", ref[1]
    if point := POINT.fullmatch(text):
        return "point", (float(point[1]), float(point[2]))
    return "selector", text


async def locate(tab: Tab, target: Target) -> ElementHandle:
    """The one element that a target names. Within `patient_actions`, a name or selector is given time to match."""
    may_appear = is_patient() and read_target(target)[0] == "selector"
    deadline, pause = time.monotonic() + TARGET_TIMEOUT, 0.02
    while True:
        try:
            return await locate_now(tab, target)
        except (TargetNotFoundError, StaleRefError):  # stale: the page changed during the search
            if not may_appear or time.monotonic() >= deadline:
                raise
        await asyncio.sleep(pause)
        pause = min(2 * pause, 0.25)


async def locate_now(tab: Tab, target: Target) -> ElementHandle:
    """The one element that a target names at this moment."""
    read, text = read_target(target), clip(str(target).strip(), 200)
    await tab.ready()
    try:
        with explained(read[1] if read[0] == "ref" else in_quotes(text)):
            if read[0] == "ref":
                document, number = tab.context.refs.find(read[1])
                await _arrived(document.frame)
                return await injected.describe(document, number)
            await _arrived(tab.main)
            return await (_at(tab.main, read[1]) if read[0] == "point" else _only_match(tab, read[1]))
    except DocumentReplacedError:
        raise StaleRefError(f"{text} is stale: the page is navigating. Nothing was done.") from None


async def _arrived(frame: Frame) -> None:
    """A navigation under way may yet turn out to be a download, and leave the page as it is."""
    await frame.host.waiter.wait_for(lambda: not frame.suspended or Tab.of(frame).dialog, 3)


async def _only_match(tab: Tab, text: str) -> ElementHandle:
    named = NAMED.fullmatch(text)
    count, found = await (_named(tab, named[1], named[2]) if named else query(tab, text, limit=8))
    if count == 1:
        return found[0]
    if not count:
        raise TargetNotFoundError(f"Nothing matches {in_quotes(clip(text, 200))}. Use a ref from the view, or find.")
    listed = ", ".join(clip(str(handle.element), 100) for handle in found[:8])
    raise ActionError(f"{count} elements match {in_quotes(clip(text, 200))}: {listed}. Use the ref of one.")


async def _named(tab: Tab, role: str | None, name: str) -> tuple[int, list[ElementHandle]]:
    """The controls of the whole page that a view would write so."""
    name = name.replace('\\"', '"')
    lines = (await collect_lines(tab, {"budget": None}, Cursor())).lines
    refs = [e.ref for line in lines for e in line.elements if e.name == name and role in (None, e.role)]
    return len(refs), [await locate_now(tab, ref) for ref in refs[:8]]


async def query(tab: Tab, selector: str, limit: int | None = None) -> tuple[int, list[ElementHandle]]:
    """Matches in every frame. With a limit they are for a target: the tab's own document then comes first."""

    async def search(frame: Frame) -> tuple[int, list[ElementHandle]]:
        try:
            return await injected.query(
                frame.document, selector, limit, FRAME_LIMIT if frame.parent else ANSWER_TIMEOUT
            )
        except (HungError, DocumentReplacedError):
            if frame.parent:
                return 0, []
            raise

    main, *children = tab.main.descendants()
    results = [await search(main)]
    if not (limit and results[0][0]):
        results += await asyncio.gather(*map(search, children))
    return sum(count for count, _ in results), [handle for _, found in results for handle in found]


async def _at(frame: Frame, point: Point) -> ElementHandle:
    x, y = point
    while True:
        document = frame.document
        found = await injected.describe_at(document, (x, y))
        child = await frame.child(found.number) if found.role == "frame" else None
        if child is None:
            return replace(found.handle(), point=point)
        left, top, scale = await injected.frame_origin(document, found.number)
        frame, x, y = child, (x - left) / scale, (y - top) / scale


async def focus_of(tab: Tab) -> tuple[ElementHandle, FocusInfo]:
    """The element that has the keyboard, in whichever frame, and facts about it."""
    await tab.ready()
    frame = tab.main
    while True:
        focus = await injected.inspect_focus(frame.document)
        handle = focus["handle"]
        child = await frame.child(handle.number) if handle.element.role == "frame" else None
        if child is None:
            return handle, focus
        frame = child
