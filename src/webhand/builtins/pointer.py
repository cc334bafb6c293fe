"""Tools that use the pointer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, NotRequired, TypeAlias

from pydantic import Field
from typing_extensions import TypedDict

from webhand.browser.actions.outcome import Outcome
from webhand.browser.input.dispatch import Button
from webhand.browser.page import Page
from webhand.builtins.clipboard import refuse_middle_paste
from webhand.builtins.define import PAGE_ACTION, builtin
from webhand.tools.context import Context


def _describe_points(options: Mapping[str, Any]) -> str:
    return " Points are on the screenshot." if options.get("mode") == "hybrid" else ""


class ClickInput(TypedDict):
    target: str
    button: NotRequired[Button]
    count: NotRequired[int]
    modifiers: NotRequired[str | None]


ClickOutput: TypeAlias = Outcome


@builtin(replace(PAGE_ACTION, aims="enabled", describe=_describe_points))
async def click(
    target: str,
    page: Page,
    context: Context,
    button: Button = "left",
    count: Annotated[int, Field(ge=1, le=3)] = 1,
    modifiers: str | None = None,
) -> Outcome:
    """Click an element, scrolling to it. Any tool's target is a ref (e12), a CSS selector, a point "x,y", or a
    role and name: 'link "Next"', 'button "Remove" beside "Blue mug"'.

    Args:
        modifiers: Keys to hold, such as Shift.
    """
    await refuse_middle_paste(button, target, page, context)
    return await page.click(target, button=button, count=count, modifiers=modifiers or "")


class HoverInput(TypedDict):
    target: str


HoverOutput: TypeAlias = Outcome


@builtin(replace(PAGE_ACTION, aims="visible"))
async def hover(target: str, page: Page) -> Outcome:
    """Move the pointer over an element."""
    return await page.hover(target)


class DragInput(TypedDict):
    source: str
    destination: str


DragOutput: TypeAlias = Outcome


@builtin(PAGE_ACTION)
async def drag(source: str, destination: str, page: Page) -> Outcome:
    """Drag one target onto another."""
    return await page.drag(source, destination)


class HoldInput(TypedDict):
    target: str
    seconds: NotRequired[float]


HoldOutput: TypeAlias = Outcome


@builtin(replace(PAGE_ACTION, aims="enabled"))
async def hold(target: str, page: Page, seconds: Annotated[float, Field(ge=0, le=30)] = 1) -> Outcome:
    """Press and hold the mouse button on an element."""
    return await page.hold(target, seconds)


class ScrollInput(TypedDict):
    target: NotRequired[str | None]
    dx: NotRequired[float]
    dy: NotRequired[float]


ScrollOutput: TypeAlias = Outcome


@builtin(PAGE_ACTION)
async def scroll(page: Page, target: str | None = None, dx: float = 0, dy: float = 0) -> Outcome:
    """Scroll the page, or target's pane, by pixels: positive is right and down. By default one screen down."""
    return await page.scroll(target or None, dx=dx, dy=dy)
