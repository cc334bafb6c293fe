"""Clicking, hovering, dragging and scrolling."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from webhand.browser.actions.action import Action, retry_if_target_replaced
from webhand.browser.actions.outcome import Outcome
from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, Frame, PageProblemError
from webhand.browser.core.injected_types import ScrollPlan
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point, press_on, to_tab_coordinates
from webhand.browser.input.dispatch import Button, InputEvent, clicks, mouse, send, tap
from webhand.browser.input.keyboard_layout import modifier_bits
from webhand.browser.input.locate import Target, locate
from webhand.cdp.connection import Json
from webhand.errors import ActionError


@retry_if_target_replaced
async def click(tab: Tab, target: Target, *, button: Button = "left", count: int = 1, modifiers: str = "") -> Outcome:
    held = modifier_bits(modifiers)
    handle = await locate(tab, target)
    async with Action.on(handle) as action:
        point = await clickable_point(handle, enabled=True)
        verb = {1: "Clicked", 2: "Double-clicked"}.get(count, f"Clicked {count} times")
        await action.begin(f"{verb if button == 'left' else f'{button.title()}-{verb.lower()}'} {handle.element}.")
        by_touch = tab.context.settings.options.get("mobile") and (button, count, held) == ("left", 1, 0)
        events = tap if by_touch else partial(clicks, button=button, count=count, modifiers=held)
        _, result = await press_on(handle, point, events)
        if result.get("lost") and button == "left":
            cause = "the page removed it before the release, so it got no click"
            action.outcome.message = f"Pressed {handle.element}, but {cause}."
    return action.outcome


@retry_if_target_replaced
async def hover(tab: Tab, target: Target) -> Outcome:
    handle = await locate(tab, target)
    async with Action.on(handle) as action:
        point = await clickable_point(handle)
        await action.begin(f"Hovering over {handle.element}.")
        await send(action.tab, [mouse("mouseMoved", point)])
        with suppress(DocumentReplacedError):
            await injected.notice_hover(handle)
    return action.outcome


@retry_if_target_replaced
async def hold(tab: Tab, target: Target, seconds: float = 1) -> Outcome:
    handle = await locate(tab, target)
    async with Action.on(handle) as action:
        point = await clickable_point(handle, enabled=True)
        await action.begin(f"Held {handle.element} for {seconds:g} s.")
        point, _ = await press_on(handle, point, _press_down)
        try:
            await asyncio.sleep(seconds)
        finally:
            released = action.tab.session.send(*mouse("mouseReleased", point, "left", 1))
        await released
    return action.outcome


@retry_if_target_replaced
async def drag(tab: Tab, source: Target, destination: Target, *, via: Sequence[Point] = ()) -> Outcome:
    start, end = await locate(tab, source), await locate(tab, destination)
    async with Action.on(start) as action:
        if Tab.of(end.document.frame) is not action.tab:
            raise ActionError("Both ends of a drag must be in one tab.")
        await clickable_point(end)
        origin, goal = await clickable_point(start, enabled=True), None
        with suppress(ActionError):  # too far apart to see both: scroll once the drag is under way
            goal = await clickable_point(end, stay=True)
        await action.begin(f"Dragged {start.element} to {end.element}.")
        await _Drag(action, start).run(origin, via, goal or end)
    return action.outcome


async def scroll(tab: Tab, target: Target | None = None, *, dx: float = 0, dy: float = 0) -> Outcome:
    handle = None if target is None else await locate(tab, target)
    async with Action(Tab.of(handle.document.frame) if handle else tab, handle) as action:
        frame, plan = await _plan_scroll(action.tab.main, handle, dx, dy)
        dx, dy = plan["by"]
        await action.begin("Scrolled.", frame)
        action.draw, wheeled = True, False
        with suppress(PageProblemError):
            if plan["point"]:
                x, y = handle.point if handle and handle.point else await to_tab_coordinates(frame, plan["point"])
                wheel = {"type": "mouseWheel", "x": x, "y": y, "deltaX": dx, "deltaY": dy}
                await send(action.tab, [mouse("mouseMoved", (x, y)), ("Input.dispatchMouseEvent", wheel)])
                wheeled = True
        with suppress(DocumentReplacedError):  # a page may answer the wheel by navigating
            moved = await injected.finish_scroll(frame.document, wheeled)
            await action.settle()
            name = str(plan["pane"] or "the page")
            action.outcome.changed = any(moved)
            remaining = await injected.scroll_remaining(frame.document)
            action.outcome.message = _scroll_message(name, (dx, dy), moved, remaining)
            if plan["scripted"] and not any(moved):  # its script may have moved the content without scrolling
                action.outcome.message = f"Turned the wheel over {name}."
    return action.outcome


def _press_down(point: Point) -> list[InputEvent]:
    return clicks(point)[:2]


class _Drag:
    """One drag. It sends mouse events, or drag events once the page has started HTML drag-and-drop.

    Attributes:
        data: The drag's data, once Chromium has reported an HTML drag.
    """

    def __init__(self, action: Action, source: ElementHandle) -> None:
        self.tab, self.source = action.tab, source
        self.data: Json | None = None

    async def run(self, at: Point, via: Sequence[Point], goal: Point | ElementHandle) -> None:
        session = self.tab.session
        session.on("Input.dragIntercepted", self._intercepted)
        session.send("Input.setInterceptDrags", {"enabled": True})
        try:
            at, _ = await press_on(self.source, at, _press_down)
            start = at
            await injected.wait_until_idle(
                self.source.document, 0.35
            )  # some pages start a drag only after a long press
            if not via:  # far enough to count as a drag, and towards the goal so as to draw no stray line
                x, y = (at[0], at[1] + 100) if isinstance(goal, ElementHandle) else goal
                share = min(12 / max(abs(x - at[0]), abs(y - at[1]), 1), 0.5)
                for part in (share / 2, share):
                    await self._move((at[0] + (x - at[0]) * part, at[1] + (y - at[1]) * part))
            for point in via:
                await self._move(point)
            at = await clickable_point(goal, loose=True) if isinstance(goal, ElementHandle) else goal
            await self._move(at)
            if not (via or self.data or self.source.point):
                # A sortable list gives way only once the pointer has passed an item's middle, in reading order.
                dx, dy = at[0] - start[0], at[1] - start[1]
                onward = math.copysign(2, dy if abs(dy) > 10 else dx)
                await self._move((at[0] + onward, at[1] + onward))
            await self._move(at)  # the first move only enters the target; this one moves over it
            if self.data:
                await send(self.tab, [self._drag_event("drop", at)])
        finally:
            session.off("Input.dragIntercepted", self._intercepted)
            released = session.send(*mouse("mouseReleased", at, "left", 1))
            session.send("Input.setInterceptDrags", {"enabled": False})
        await released

    def _intercepted(self, event: Json) -> None:
        self.data = event["data"]

    def _drag_event(self, kind: str, point: Point) -> InputEvent:
        return "Input.dispatchDragEvent", {"type": kind, "x": point[0], "y": point[1], "data": self.data}

    async def _move(self, point: Point) -> None:
        if self.data:
            await send(self.tab, [self._drag_event("dragEnter", point)])
        await send(
            self.tab,
            [self._drag_event("dragOver", point) if self.data else mouse("mouseMoved", point, "left")],
        )
        await injected.wait_until_idle(self.source.document, 0.25)


async def _plan_scroll(main: Frame, handle: ElementHandle | None, dx: float, dy: float) -> tuple[Frame, ScrollPlan]:
    """Find the pane to scroll. If a frame cannot move that way, its parent is tried."""
    frame, number = (handle.document.frame, handle.number) if handle else (main, None)
    if handle and handle.element.role == "frame" and (inner := await frame.child(handle.number)):
        frame, number = inner, None
    while True:
        plan = await injected.plan_scroll(frame.document, number, dx, dy)
        if not (plan["still"] and frame.parent):
            return frame, plan
        frame, number = frame.parent, await frame.owner()


def _scroll_message(name: str, asked: Point, moved: Point, remaining: tuple[Point, Point]) -> str:
    ways = [("left", "right", "left edge", "right edge"), ("up", "down", "top", "bottom")]
    parts = []
    for axis, (back, on, first, last) in enumerate(ways):
        if asked[axis]:
            forward = asked[axis] > 0
            left = remaining[axis][forward]
            where = f"{left} px to go" if left > 1 else f"at the end ({last if forward else first})"
            parts.append(f"{on if forward else back} {abs(moved[axis]):.0f} px, {where}" if moved[axis] else where)
    return f"{'Scrolled' if any(moved) else 'Did not scroll'} {name}: {'; '.join(parts)}."
