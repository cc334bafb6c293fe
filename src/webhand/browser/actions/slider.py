"""Giving a number to a slider or spinbutton that the page draws itself."""

import math

from webhand.browser.actions.action import Action
from webhand.browser.core import injected
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.input.actionability import clickable_point, press_on
from webhand.browser.input.dispatch import chord, clicks, mouse, send
from webhand.errors import ActionError

_HORIZONTAL_KEYS = ("ArrowLeft", "ArrowRight")
_VERTICAL_KEYS = ("ArrowDown", "ArrowUp")
_PAGE_KEYS = ("PageDown", "PageUp")
_MANY_STEPS = 30  # further than this from the goal, the page keys are tried first
_FIRST_MOVE = 16  # pixels


async def set_slider(action: Action, handle: ElementHandle, value: str) -> None:
    """Move it as near to the value as its steps allow."""
    goal, now = _number(value), _number(await injected.value_of(handle))
    if goal is None or now is None:
        raise ActionError(f"{handle.element} takes a number, if it shows one. Otherwise drag it.")
    await clickable_point(handle, enabled=True)
    await action.begin(f"Moved {handle.element}.")
    slider = _Slider(action, handle, now, goal)
    await slider.run()
    action.outcome.faithful = slider.now == goal
    miss = "" if action.outcome.faithful else f", not {goal:.15g}"
    action.outcome.message = f"Moved {handle.element} to {slider.now:.15g}{miss}."


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if math.isfinite(number) else None


class _Slider:
    """Uses the keys, and then the pointer if the keys do nothing or their steps are too large.

    Attributes:
        now: The value that the page showed last.
    """

    def __init__(self, action: Action, handle: ElementHandle, now: float, goal: float) -> None:
        self.tab, self.handle, self.now, self.goal = action.tab, handle, now, goal
        self.can_drag = handle.element.role == "slider"

    async def run(self) -> None:
        await self._use_keys()
        track = await injected.slider_range(self.handle)
        if self.can_drag and self.now != self.goal and not track.ends_at(self.now, self.goal):
            by_keys = self.now
            await self._drag(track.vertical)
            if self.now != by_keys:
                await self._use_keys()

    async def _use_keys(self) -> None:
        # Without the focus, the keys would go to some other control.
        if self.now == self.goal or not await injected.focus_field(self.handle, "keep"):
            return
        # A slider may also be vertical, or run from right to left.
        arrows = _HORIZONTAL_KEYS if self.can_drag else _VERTICAL_KEYS
        if (size := await self._press(arrows, 1)) <= 0 and self.can_drag:
            size = await self._press(arrows := _VERTICAL_KEYS, 1)
        if abs(self.goal - self.now) > _MANY_STEPS * size > 0:
            await self._press(_PAGE_KEYS)
        if size > 0 and 0 < await self._press(arrows) < abs(self.goal - self.now) * 2:  # the step before was nearer
            await self._press(arrows, 1)

    async def _press(self, keys: tuple[str, str], most: float = math.inf) -> float:
        """Press one of two keys, down or up, until the goal is reached or passed. Returns the last step's size."""
        way, size = (self.goal > self.now) - (self.goal < self.now), 0.0
        while (self.goal - self.now) * way > 0 and (most := most - 1) >= 0:
            before = self.now
            await send(self.tab, chord(keys[way > 0]))
            if (size := (await self._read() - before) * way) <= 0:
                break
        return size

    async def _drag(self, vertical: bool) -> None:
        """Hold the thumb and search for the goal, reading the value after each move. Release it at the nearest."""
        start, _ = await press_on(self.handle, await clickable_point(self.handle), lambda point: clicks(point)[:2])
        width, height, _ = await injected.screen_size(self.tab.main.document)
        values = {0.0: await self._read()}  # by the pointer's distance from the start

        def point_at(distance: float) -> Point:
            return (start[0], start[1] - distance) if vertical else (start[0] + distance, start[1])

        async def move(distance: float) -> float:
            await send(self.tab, [mouse("mouseMoved", point_at(distance), "left")])
            values[distance] = await self._read()
            return self.now

        def nearest() -> float:
            return min(values, key=lambda distance: abs(values[distance] - self.goal))

        try:
            if self.now != self.goal:
                await move(_FIRST_MOVE)  # some sliders start to follow only after a first move
                low, high = (start[1] - height + 1, start[1]) if vertical else (-start[0], width - 1 - start[0])
                at_low, at_high = await move(low), await move(high)
                while at_low != at_high and self.now != self.goal and high - low > 0.25:
                    middle = (low + high) / 2
                    is_past = (await move(middle) > self.goal) == (at_high > at_low)
                    low, high = (low, middle) if is_past else (middle, high)
                await move(nearest())
        finally:
            released = self.tab.session.send(*mouse("mouseReleased", point_at(nearest()), "left", 1))
        await released
        await self._read()

    async def _read(self) -> float:
        """Read the value. If it has not changed yet, the page may be going to draw it in its next frame."""
        before = self.now
        for wait in (injected.next_task, injected.next_frame):
            await wait(self.handle.document)
            shown = _number(await injected.value_of(self.handle))
            if shown is not None and shown != before:
                self.now = shown
                break
        return self.now
