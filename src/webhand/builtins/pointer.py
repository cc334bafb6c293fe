from typing import Annotated

from pydantic import Field

from webhand.browser.actions.outcome import Outcome
from webhand.browser.input.dispatch import Button
from webhand.browser.page import Page
from webhand.builtins.clipboard import refuse_middle_paste
from webhand.tools.context import Context
from webhand.tools.tool import tool


@tool
async def click(
    target: str,
    page: Page,
    context: Context,
    button: Button = "left",
    count: Annotated[int, Field(ge=1, le=3)] = 1,
    modifiers: str | None = None,
) -> Outcome:
    """Click an element, scrolling to it. In every tool a target is a ref (e12), a CSS selector or an XPath.

    Args:
        modifiers: Keys to hold, such as Shift.
    """
    await refuse_middle_paste(button, target, page, context)
    return await page.click(target, button=button, count=count, modifiers=modifiers or "")


@tool
async def hover(target: str, page: Page) -> Outcome:
    """Move the pointer over an element."""
    return await page.hover(target)


@tool
async def drag(source: str, destination: str, page: Page) -> Outcome:
    """Drag one target onto another."""
    return await page.drag(source, destination)


@tool
async def hold(target: str, page: Page, seconds: Annotated[float, Field(ge=0, le=30)] = 1) -> Outcome:
    """Press and hold the mouse button on an element."""
    return await page.hold(target, seconds)


@tool
async def scroll(page: Page, target: str | None = None, dx: float = 0, dy: float = 0) -> Outcome:
    """Scroll the page, or target's pane, by pixels: positive is right and down. By default one screen down."""
    return await page.scroll(target or None, dx=dx, dy=dy)
