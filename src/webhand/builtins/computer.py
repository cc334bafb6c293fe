"""The tool behind each provider's own computer-use tool. Each action is a step through the toolbox."""

import asyncio
import io
import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_serializer

from webhand.browser.actions.outcome import Outcome
from webhand.browser.input.locate import read_target
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.builtins.raw_input import RAW_TOOLS, Button, Lower, Modifier
from webhand.errors import ActionError
from webhand.tools.context import Context
from webhand.tools.result import Image, ToolResult
from webhand.tools.tool import Tool
from webhand.tools.traits import Traits

# Providers shrink a larger picture unasked, and the model's points are then on a picture that we never saw.
MOST_PIXELS, LONGEST_SIDE = 1_050_000, 1568
WHEEL_CLICK = 114  # pixels; what pydantic-ai divides OpenAI's distances by

_LOOKING = ("screenshot", "zoom", "cursor_position", "wait")
_KEYS = {" ": "space", "menu": "ContextMenu"}
# These belong to the browser's window, which input to a page never reaches.
_SHORTCUTS = {"alt+left": "back", "alt+right": "forward", "f5": "reload", "ctrl+r": "reload", "super+r": "reload"}

_Step = tuple[str, dict[str, Any]]


class Point(BaseModel):
    x: int
    y: int


class Region(BaseModel):
    left: int
    top: int
    right: int
    bottom: int


class ComputerAction(BaseModel, extra="forbid"):
    """pydantic-ai's actions in one shape, with what it has no room for: OpenAI's side buttons, keys held on a move."""

    type: Literal[
        "click", "mouse_move", "drag", "mouse_down", "mouse_up", "scroll", "type_text", "press_keys", "hold_keys",
        "wait", "screenshot", "zoom", "cursor_position",
    ]  # fmt: skip
    x: int | None = None
    y: int | None = None
    button: Literal["left", "right", "middle", "back", "forward"] = "left"
    count: int = 1
    modifiers: list[Modifier] = []
    path: Annotated[list[Point], Field(min_length=2, max_length=200)] | None = None
    direction: Literal["up", "down", "left", "right"] = "down"
    amount: Annotated[int, Field(ge=1)] = 1
    text: str = ""
    keys: list[Annotated[str, Lower]] = []
    repeat: Annotated[int, Field(ge=1, le=100)] = 1
    seconds: float = 1
    region: Region | None = None

    @model_serializer
    def _as_given(self) -> dict[str, Any]:
        """For a person who is asked to approve it."""
        return {name: value for name, value in self if name in self.model_fields_set}


def only_looks(args: Any) -> bool:
    """Whether a call of `computer` means the same on any page."""
    actions = args.get("actions") if isinstance(args, dict) else None
    return isinstance(actions, list) and all(isinstance(a, dict) and a.get("type") in _LOOKING for a in actions)


class Screen:
    """The viewport as one run's model sees it, and that model's pointer.

    Attributes:
        size: Of the last screenshot, whose pixels the model's points are in.
    """

    def __init__(self, viewport: tuple[int, int]) -> None:
        self._measure(viewport)
        self._pointer = Point(x=0, y=0)
        self._held: Button = "none"
        self._shown = False

    @property
    def tools(self) -> list[Tool]:
        return [self.computer, *RAW_TOOLS]

    async def fit(self, png: bytes) -> Image:
        """A screenshot in CSS pixels as the model is to get it."""
        from PIL import Image as Pictures

        self._measure(Pictures.open(io.BytesIO(png)).size)  # reads only the header
        self._shown = True
        return Image(png if self.size == self._viewport else await asyncio.to_thread(_resized, png, self.size))

    def aim(self, target: str) -> str:
        """A target as the page takes it: a point on the last screenshot is turned into CSS pixels."""
        read = read_target(target)
        return self._as_target(*read[1]) if read[0] == "point" and self._shown else target

    @builtin(Traits(composite=True), timeout=None)  # each step has its own
    async def computer(self, actions: list[ComputerAction], page: Page, context: Context) -> ToolResult:
        """Use the pointer and the keyboard, at points on the last screenshot."""
        said: list[str | Image] = []
        place, left_tab = page.page_identity, False
        for index, action in enumerate(actions):
            try:
                if (left_tab or page.page_identity != place) and action.type not in _LOOKING:
                    raise ActionError("Not run: it was planned for the page before this one.")
                if action.type == "zoom":
                    said.append(await self._zoom(page, action.region))
                elif action.type == "cursor_position":
                    said.append(f"The pointer is at {self._pointer.x},{self._pointer.y}.")
                for name, args in self._steps(action):
                    result = await context.call(name, args)
                    if not result.ok:
                        raise ActionError(result.error)
                    outcome = result.data if isinstance(result.data, Outcome) else None
                    left_tab |= bool(outcome and outcome.tab not in (None, page.id))
                    if (text := outcome.summary if outcome else result.text) not in said[-1:]:
                        said.append(text)
            except ActionError as error:
                where = f"Action {index + 1} of {len(actions)} ({action.type}): " if len(actions) > 1 else ""
                rest = " The rest were not tried." if index + 1 < len(actions) else ""
                return _told(said, f"{where}{error}{rest}")
        return _told(said)

    def _measure(self, viewport: tuple[int, int]) -> None:
        width, height = self._viewport = viewport
        scale = min(1, LONGEST_SIDE / max(viewport), math.sqrt(MOST_PIXELS / (width * height)))
        self.size = round(width * scale), round(height * scale)

    def _in_css(self, x: float, y: float) -> tuple[float, float]:
        return x * self._viewport[0] / self.size[0], y * self._viewport[1] / self.size[1]

    def _move(self, point: Point) -> str:
        """Take the pointer there, and give the place as a target."""
        if not (0 <= point.x < self.size[0] and 0 <= point.y < self.size[1]):
            raise ActionError(f"{point.x},{point.y} is outside the screenshot, which is {self.size[0]}x{self.size[1]}.")
        self._pointer = point
        return self._as_target(point.x, point.y)

    def _as_target(self, x: float, y: float) -> str:
        return ",".join(f"{round(value, 1):g}" for value in self._in_css(x, y))

    def _steps(self, action: ComputerAction) -> Iterator[_Step]:
        """What an action comes to. The code after a `yield` runs only if that step succeeded."""
        chord = "+".join(_KEYS.get(key, key) for key in action.keys)
        match action.type:
            case "type_text":
                yield "type", {"text": action.text}
            case "press_keys" if chord in _SHORTCUTS:
                yield from [(_SHORTCUTS[chord], {})] * action.repeat
            case "press_keys":  # one by one, since a key may move the focus to what needs approval
                yield from [("press", {"keys": chord})] * action.repeat
            case "hold_keys":
                yield "hold_keys", {"keys": chord, "seconds": action.seconds}
            case "wait":
                yield "wait", {"seconds": action.seconds}
            case "click" if action.button in ("back", "forward"):
                yield action.button, {}
            case "drag":
                yield from self._drag(action.path or (), action.modifiers)
            case "click" | "mouse_move" | "mouse_down" | "mouse_up" | "scroll":
                yield from self._point(action)

    def _point(self, action: ComputerAction) -> Iterator[_Step]:
        at = self._pointer if action.x is None or action.y is None else Point(x=action.x, y=action.y)
        aim, held = {"target": self._move(at)}, {"modifiers": action.modifiers}
        if action.type == "click":
            modifiers = "+".join(action.modifiers)
            yield "click", {**aim, "button": action.button, "count": action.count, "modifiers": modifiers or None}
        elif action.type == "mouse_move":
            plain = self._held == "none" and not action.modifiers
            yield ("hover", aim) if plain else ("mouse_move", {**aim, **held, "button": self._held})
        elif action.type == "scroll":
            axis = "dy" if action.direction in ("up", "down") else "dx"
            by = {axis: action.amount * WHEEL_CLICK * (-1 if action.direction in ("up", "left") else 1)}
            yield ("mouse_wheel", {**aim, **by, **held}) if action.modifiers else ("scroll", {**aim, **by})
        else:
            yield action.type, {**aim, "button": action.button}
            self._held = action.button if action.type == "mouse_down" else "none"  # type: ignore[assignment]

    def _drag(self, path: Sequence[Point], modifiers: list[Modifier]) -> Iterator[_Step]:
        if not path:
            raise ActionError("A drag needs a path.")
        start, *rest = [self._move(point) for point in path]
        if len(rest) == 1 and not modifiers:
            yield "drag", {"source": start, "destination": rest[0]}
            return
        yield "mouse_down", {"target": start, "modifiers": modifiers}
        self._held = "left"
        for target in rest:
            yield "mouse_move", {"target": target, "button": "left", "modifiers": modifiers}
        yield "mouse_up", {"target": rest[-1], "modifiers": modifiers}
        self._held = "none"

    async def _zoom(self, page: Page, region: Region | None) -> Image:
        width, height = self.size
        if not (region and 0 <= region.left < region.right <= width and 0 <= region.top < region.bottom <= height):
            raise ActionError(f"Zoom needs a region within the screenshot, which is {width}x{height}.")
        wide, high = region.right - region.left, region.bottom - region.top
        scale = min(width / wide, height / high)
        box = *self._in_css(region.left, region.top), *self._in_css(region.right, region.bottom)
        size = round(wide * scale), round(high * scale)
        return Image(await asyncio.to_thread(_resized, await page.screenshot(), size, box))


def _told(said: list[str | Image], error: str | None = None) -> ToolResult:
    text = "\n".join(item for item in said if isinstance(item, str) and item)
    result = ToolResult(text or None, error=error)
    result.images = [item for item in said if isinstance(item, Image)]
    return result


def _resized(png: bytes, size: tuple[int, int], box: tuple[float, float, float, float] | None = None) -> bytes:
    from PIL import Image as Pictures

    out = io.BytesIO()
    Pictures.open(io.BytesIO(png)).resize(size, Pictures.Resampling.LANCZOS, box).save(out, "PNG", compress_level=1)
    return out.getvalue()
