"""The functions that only a script has. But for `by` and `quote`, each is a step like any other tool."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any
from urllib import parse

from pydantic import Field

from webhand.browser.browser import Browser
from webhand.browser.events import messages_in
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.errors import ActionError, NavigationError
from webhand.tools.context import Context
from webhand.tools.result import ToolResult
from webhand.tools.tool import Tool
from webhand.tools.traits import Traits
from webhand.view.expectation import is_shown, word_missing
from webhand.view.model import Element
from webhand.view.named_target import NamedTarget
from webhand.view.tree.row import Row

_POLL = 0.1  # seconds


def _value(data: Any) -> ToolResult:
    """Only the script reads it, so it is not worded."""
    result = ToolResult()
    result.data = data
    return result


@builtin(read_only=True)
async def text(page: Page, target: str | None = None) -> str:
    """The visible text of the page or an element, or a field's value."""
    return await page.text(target)


@builtin(read_only=True, timeout=300)
async def rows(page: Page, target: str | None = None) -> ToolResult:
    """The rows of the table or list that is or holds the target; by default the page's largest."""
    found: list[Row] = await page.rows(target)
    return _value(found)


@builtin(Traits(target_args=("inside", "selector")), read_only=True)
async def query(
    page: Page, selector: str | None = None, role: str | None = None, name: str | None = None, inside: str | None = None
) -> ToolResult:
    """Every match."""
    found: list[Element] = await page.query(selector, role=role, name=name, inside=inside)
    return _value(found)


@builtin(Traits(target_args=("inside",), pure=True), read_only=True)
def by(role: str | None, name: str | None = None, beside: str | None = None, inside: str | None = None) -> str:
    """A target made from data."""
    return str(NamedTarget(role, name, beside, inside))


@builtin(Traits(pure=True), read_only=True)
def quote(text: str) -> str:
    """The text, escaped for use in an address."""
    return parse.quote(text, safe="")


@builtin(read_only=True)
async def exists(target: str, page: Page) -> bool:
    """Whether the page shows the target now."""
    return await page.exists(target)


@builtin(read_only=True)
async def url(browser: Browser) -> str:
    """The address of the active tab."""
    return browser.active.url if browser.active else "about:blank"


@builtin(read_only=True, timeout=330)
async def expect(
    text: Annotated[str, Field(pattern=r"\S")],
    page: Page,
    context: Context,
    target: str | None = None,
    timeout: Annotated[float, Field(ge=0, le=300)] = 10,
) -> None:
    """Wait until the page, or that element, shows the text. A message that the last action brought up counts too."""
    deadline = time.monotonic() + timeout
    while True:
        shown, messages = None, messages_in(context.recent_events())
        with suppress(NavigationError):
            shown = await page.text(target) if target is None or await page.exists(target) else None
        if is_shown(text, [shown or "", *(messages if target is None or shown is None else ())]):
            return
        if time.monotonic() >= deadline:
            raise ActionError(word_missing(text, target, shown, messages))
        await asyncio.sleep(_POLL)


@builtin(read_only=True)
async def done(output: Any = None, success: bool = True) -> ToolResult:
    """End the script with this result. An agent has a `done` of its own, which ends its run."""
    return ToolResult(output, done=True, success=success)


SCRIPT_FUNCTIONS: dict[str, Tool] = {
    tool.name: tool for tool in (text, rows, query, by, quote, exists, url, expect, done)
}
