"""From a target to exactly one element."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal, TypeVar

from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, Frame, HungError
from webhand.browser.core.injected_types import FocusInfo
from webhand.browser.core.isolated_world import ANSWER_TIMEOUT
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.patience import TARGET_TIMEOUT, is_patient
from webhand.browser.input.problems import explained
from webhand.browser.snapshot.collect import FRAME_LIMIT
from webhand.browser.snapshot.tree import collect_part, collect_tree
from webhand.errors import ActionError, StaleRefError, TargetNotFoundError
from webhand.view.named_target import NamedTarget, parse_ref
from webhand.view.text import clip, in_quotes
from webhand.view.tree.names import NAMED_BY_TITLE
from webhand.view.tree.page_tree import PageTree, target_text
from webhand.view.tree.page_tree import Target as Target

T = TypeVar("T")

POINT = re.compile(r"[(\[]?\s*(-?\d{1,7}(?:\.\d+)?)\s*,\s*(-?\d{1,7}(?:\.\d+)?)\s*[)\]]?")


def read_target(
    target: Target,
) -> tuple[Literal["ref"], str] | tuple[Literal["selector"], str] | tuple[Literal["point"], Point]:
    text = target_text(target)
    if ref := parse_ref(text):
        return "ref", ref
    if point := POINT.fullmatch(text):
        return "point", (float(point[1]), float(point[2]))
    return "selector", text


async def locate(tab: Tab, target: Target) -> ElementHandle:
    """The one element that a target names. Within `patient_actions`, a name or selector is given time to match."""
    if read_target(target)[0] != "selector":
        return await locate_now(tab, target)
    return await wait_for_target(lambda: locate_now(tab, target))


async def wait_for_target(find: Callable[[], Awaitable[T]]) -> T:
    """Within `patient_actions`, call `find` again while it finds nothing."""
    deadline, pause = time.monotonic() + TARGET_TIMEOUT, 0.02
    while True:
        try:
            return await find()
        except (TargetNotFoundError, StaleRefError):  # stale: the page changed during the search
            if not is_patient() or time.monotonic() >= deadline:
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
                handle = await injected.describe(document, abs(number))
                if number < 0:  # a row with no element of its own, for which its first element stands in
                    handle.element.ref = read[1]
                return handle
            await _arrived(tab.main)
            return await (_at(tab.main, read[1]) if read[0] == "point" else _only_match(tab, read[1]))
    except DocumentReplacedError:
        raise StaleRefError(f"{text} is stale: the page is navigating. Nothing was done.") from None


async def _arrived(frame: Frame) -> None:
    """A navigation under way may yet turn out to be a download, and leave the page as it is."""
    await frame.host.waiter.wait_for(lambda: not frame.suspended or Tab.of(frame).dialog, 3)


async def _only_match(tab: Tab, text: str) -> ElementHandle:
    if named := NamedTarget.parse(text):
        return await locate_now(tab, (await tree_for(tab, named)).node(named).ref)
    count, found = await query(tab, text, limit=8)
    if count == 1:
        return found[0]
    if not count:
        raise TargetNotFoundError(f"Nothing matches {in_quotes(clip(text, 200))}. Use a ref from the view, or find.")
    listed = ", ".join(clip(str(handle.element), 100) for handle in found[:8])
    raise ActionError(f"{count} elements match {in_quotes(clip(text, 200))}: {listed}. Use the ref of one.")


async def tree_for(tab: Tab, target: NamedTarget) -> PageTree:
    """As much of the page as the target depends on."""
    if isinstance(target.inside, str) and target.beside is None and target.role not in NAMED_BY_TITLE:
        return await collect_part(tab, target.inside)
    return await collect_tree(tab)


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
