"""From an element to a point at which it can be clicked, and a press that is sure to land on it."""

import time
from collections.abc import Callable
from contextlib import suppress

from webhand.browser.core.frame import Document, Frame, PageProblemError
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.input.dispatch import Event, send
from webhand.browser.input.problems import explain
from webhand.cdp.connection import Json
from webhand.errors import ActionError, BrowserError

ACTIONABLE_TIMEOUT = 1.0  # seconds for a cover to leave, or for a moving element to stop
_RETRY_TIMEOUT = 3  # seconds of pressing again at an element that keeps moving
_VERDICT_TIMEOUT = 3  # seconds for the page to say where a press landed
_MOVE_ASIDE = {"type": "mouseMoved", "x": 0, "y": 200}


async def clickable_point(handle: ElementHandle, **how: bool) -> Point:
    """Scroll to the element if need be, and give a point in the tab at which a press would reach it."""
    if handle.point:
        if how.get("enabled") and "disabled" in handle.element.states:
            raise ActionError(f"{handle.element} is disabled.")
        return handle.point
    deadline, parked = time.monotonic() + ACTIONABLE_TIMEOUT, False
    while True:
        try:
            point = await handle.document.call("aim", handle.number, how)
            return await to_tab_coordinates(handle.document.frame, point)
        except PageProblemError as problem:
            passing = problem.kind in ("covered", "unreachable") and not how.get("stay")
            if not passing or time.monotonic() > deadline:
                raise explain(problem, handle.element) from None
            if problem.facts.get("tip") and not parked:  # the pointer itself keeps it open, from an earlier action
                parked = True
                await handle.document.frame.tab.send("Input.dispatchMouseEvent", _MOVE_ASIDE)
            how |= {"still": True, "centre": problem.document is not handle.document}
            await handle.document.call("nextFrame")


async def to_tab_coordinates(frame: Frame, point: Point) -> Point:
    """Convert a point in a frame. Raises `PageProblemError` if something covers the frame there."""
    while frame.parent:
        point = await frame.parent.document.call("liftPoint", await frame.owner(), point)
        frame = frame.parent
    return point[0], point[1]


async def press_on(handle: ElementHandle, point: Point, events: Callable[[Point], list[Event]]) -> tuple[Point, Json]:
    """Send a press that lands on the element or on nothing. Gives where, and what `unguard` in the page saw."""
    frame, deadline = handle.document.frame, time.monotonic() + _RETRY_TIMEOUT
    guards = [(handle.document, handle.number)]
    guards += [(inner.parent.document, await inner.owner()) for inner in frame.ancestors() if inner.parent]
    while True:
        for document, number in guards:
            await document.call("guard", number, handle.point is None, document is not handle.document)
        await send(frame.tab, events(point))
        results = [await _unguard(document) for document, _ in guards]
        if all(result.get("verdict") != "miss" for result in results):
            return point, results[0]
        if time.monotonic() > deadline:
            raise ActionError(f"{handle.element} keeps moving away from the pointer. Nothing was done.")
        point = await clickable_point(handle, enabled=True, still=True)


async def _unguard(document: Document) -> Json:
    with suppress(BrowserError):  # the document has gone or is blocked, so the press did land
        return dict(await document.call("unguard", limit=_VERDICT_TIMEOUT))
    return {}
