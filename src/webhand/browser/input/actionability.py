"""From an element to a point at which it can be clicked, and a press that is sure to land on it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Unpack

from webhand.browser.core import injected
from webhand.browser.core.frame import Document, Frame, PageProblemError
from webhand.browser.core.injected_types import AimOptions, HitTargetResult
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.dispatch import InputEvent, mouse, send
from webhand.browser.input.patience import TARGET_TIMEOUT, is_patient
from webhand.browser.input.problems import explain, explained
from webhand.errors import ActionError, BrowserError

ACTIONABLE_TIMEOUT = 1.0  # seconds for a cover to leave, or for a moving element to stop
_POLL_INTERVAL = 0.1  # seconds between tries, in a wait longer than that
_RETRY_TIMEOUT = 3  # seconds of pressing again at an element that keeps moving
_VERDICT_TIMEOUT = 3  # seconds for the page to say where a press landed
_MOVE_ASIDE = {"type": "mouseMoved", "x": 0, "y": 200}


async def clickable_point(handle: ElementHandle, **how: Unpack[AimOptions]) -> Point:
    """Scroll to the element if need be, and give a point in the tab at which a press would reach it.

    An element that appears on hover is hovered first. A cover gets a second to leave. Within `patient_actions` it
    gets longer, as does a hidden or disabled element.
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
            point = await injected.clickable_point(handle, how)
            return await to_tab_coordinates(handle.document.frame, point, scroll=how.get("centre", False))
        except PageProblemError as problem:
            if (hover := problem.facts.get("hover")) and time.monotonic() <= deadline:
                await _hover_at(handle, hover)
            elif problem.kind not in temporary or how.get("stay") or time.monotonic() > deadline:
                raise explain(problem, handle.element) from None
            if problem.facts.get("tip") and not moved_aside:  # an earlier action left the pointer on a tooltip
                moved_aside = True
                await Tab.of(handle.document.frame).send("Input.dispatchMouseEvent", _MOVE_ASIDE)
            if problem.kind == "disabled":  # each try would blur the focused field, and so restart its validation
                await _becomes_enabled(handle, deadline)
            how |= {"still": True, "centre": problem.document is not handle.document}
            if time.monotonic() > started + ACTIONABLE_TIMEOUT:
                await asyncio.sleep(_POLL_INTERVAL)
            await injected.next_frame(handle.document)


async def _hover_at(handle: ElementHandle, point: Point) -> None:
    """Move the pointer to a point in the element's frame, where it makes the hidden element appear."""
    frame = handle.document.frame
    with explained(handle.element):
        await send(Tab.of(frame), [mouse("mouseMoved", await to_tab_coordinates(frame, point))])
        await injected.notice_hover(handle)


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
            now = await injected.describe(handle.document, handle.number)
        if "disabled" not in now.element.states:
            return True
    return False


async def to_tab_coordinates(frame: Frame, point: Point, *, scroll: bool = False) -> Point:
    """Convert a point in a frame. Raises `PageProblemError` if something covers the frame there."""
    while frame.parent:
        point = await injected.point_in_parent_frame(frame.parent.document, await frame.owner(), point, scroll)
        frame = frame.parent
    return point


async def press_on(
    handle: ElementHandle, point: Point, events: Callable[[Point], list[InputEvent]]
) -> tuple[Point, HitTargetResult]:
    """Send a press, which the page gets only if it lands on the element. After a miss, aim again and repeat it.

    Returns the point at which it landed, and what the element's document saw.
    """
    frame, deadline = handle.document.frame, time.monotonic() + _RETRY_TIMEOUT
    checked = [(handle.document, handle.number)]
    checked += [(inner.parent.document, await inner.owner()) for inner in frame.ancestors() if inner.parent]
    while True:
        for document, number in checked:
            await injected.start_hit_target_check(
                document, number, strict=handle.point is None, outer=document is not handle.document
            )
        await send(Tab.of(frame), events(point))
        results = [await _stop_check(document) for document, _ in checked]
        if all(result.get("verdict") != "miss" for result in results):
            return point, results[0]
        if time.monotonic() > deadline:
            raise ActionError(f"{handle.element} keeps moving away from the pointer. Nothing was done.")
        point = await clickable_point(handle, enabled=True, still=True)


async def _stop_check(document: Document) -> HitTargetResult:
    with suppress(BrowserError):  # the document has gone or is blocked, so the press did land
        return await injected.stop_hit_target_check(document, _VERDICT_TIMEOUT)
    return {}
