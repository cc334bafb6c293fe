"""From an element to a point at which it can be clicked, and a press that is sure to land on it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from webhand.browser.core.frame import Document, Frame, PageProblemError
from webhand.browser.core.refs import ElementHandle, Point, handle_from
from webhand.browser.core.tab import Tab
from webhand.browser.input.dispatch import Event, send
from webhand.browser.input.patience import TARGET_TIMEOUT, is_patient
from webhand.browser.input.problems import explain, explained
from webhand.cdp.connection import Json
from webhand.errors import ActionError, BrowserError

ACTIONABLE_TIMEOUT = 1.0  # seconds for a cover to leave, or for a moving element to stop
_POLL_INTERVAL = 0.1  # seconds between tries, in a wait longer than that
_RETRY_TIMEOUT = 3  # seconds of pressing again at an element that keeps moving
_VERDICT_TIMEOUT = 3  # seconds for the page to say where a press landed
_MOVE_ASIDE = {"type": "mouseMoved", "x": 0, "y": 200}


async def clickable_point(handle: ElementHandle, **how: bool) -> Point:
    """Scroll to the element if need be, and give a point in the tab at which a press would reach it.

    A cover gets a second to leave. Within `patient_actions` it gets longer, as does a hidden or disabled element.
    """
    if handle.point:
        if how.get("enabled"):
            await require_enabled(handle)
        return handle.point
    started, moved_aside = time.monotonic(), False
    deadline = started + (TARGET_TIMEOUT if is_patient() else ACTIONABLE_TIMEOUT)
    temporary = ("covered", "unreachable", *(("hidden", "disabled", "inert") if is_patient() else ()))
    while True:
        try:
            point = await handle.document.call("aim", handle.number, how)
            return await to_tab_coordinates(handle.document.frame, point)
        except PageProblemError as problem:
            if problem.kind not in temporary or how.get("stay") or time.monotonic() > deadline:
                raise explain(problem, handle.element) from None
            if problem.facts.get("tip") and not moved_aside:  # an earlier action left the pointer on a tooltip
                moved_aside = True
                await Tab.of(handle.document.frame).send("Input.dispatchMouseEvent", _MOVE_ASIDE)
            if problem.kind == "disabled":  # each try would blur the focused field, and so restart its validation
                await _becomes_enabled(handle, deadline)
            how |= {"still": True, "centre": problem.document is not handle.document}
            if time.monotonic() > started + ACTIONABLE_TIMEOUT:
                await asyncio.sleep(_POLL_INTERVAL)
            await handle.document.call("nextFrame")


async def require_enabled(handle: ElementHandle) -> None:
    """Raise if the element is disabled. Within `patient_actions`, wait for it to be enabled first."""
    if "disabled" not in handle.element.states:
        return
    if not (is_patient() and await _becomes_enabled(handle, time.monotonic() + TARGET_TIMEOUT)):
        raise ActionError(f"{handle.element} is disabled.")


async def _becomes_enabled(handle: ElementHandle, deadline: float) -> bool:
    while time.monotonic() < deadline:
        await asyncio.sleep(_POLL_INTERVAL)
        with explained(handle.element):
            now = handle_from(handle.document, await handle.document.call("describeId", handle.number))
        if "disabled" not in now.element.states:
            return True
    return False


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
        await send(Tab.of(frame), events(point))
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
