"""Tools that show the page."""

from typing import NotRequired, TypeAlias

from typing_extensions import TypedDict

from webhand.browser.browser import Browser
from webhand.browser.page import Page
from webhand.browser.snapshot.screenshot import LONGEST_SIDE
from webhand.builtins.define import builtin
from webhand.tools.result import Image, ToolResult
from webhand.tools.traits import Requirement, Traits
from webhand.view.model import View


class SnapshotInput(TypedDict):
    target: NotRequired[str | None]
    cursor: NotRequired[str | None]
    tab: NotRequired[int | None]
    urls: NotRequired[bool]


SnapshotOutput: TypeAlias = View


@builtin(Traits(replaced_by_computer=True), read_only=True)
async def snapshot(
    page: Page,
    browser: Browser,
    target: str | None = None,
    cursor: str | None = None,
    tab: int | None = None,
    urls: bool = False,
) -> View:
    """Show the page's text and controls, with refs. Actions already show what changed.

    Args:
        target: Only this element.
        cursor: From a view that was cut.
        urls: Include link addresses.
    """
    page = page if tab is None else await browser.tab(tab)
    return await page.snapshot(target or None, cursor=cursor, urls=urls)


class FindInput(TypedDict):
    query: str


FindOutput: TypeAlias = View


@builtin(Traits(replaced_by_computer=True), read_only=True)
async def find(query: str, page: Page) -> View:
    """Search the whole page for words. Gives the matching lines, with refs."""
    return await page.find(query)


class ReadInput(TypedDict):
    target: NotRequired[str | None]
    cursor: NotRequired[str | None]


ReadOutput: TypeAlias = View


@builtin(Traits(replaced_by_computer=True), read_only=True)
async def read(page: Page, target: str | None = None, cursor: str | None = None) -> View:
    """Read the page, or one element, as Markdown with its tables and links."""
    return await page.read(target or None, cursor=cursor)


class ScreenshotInput(TypedDict):
    labels: NotRequired[bool]
    full_page: NotRequired[bool]


ScreenshotOutput: TypeAlias = Image


@builtin(Traits(replaced_by_computer=True, requires=Requirement("mask", absent=True)), read_only=True)
async def screenshot(page: Page, labels: bool = False, full_page: bool = False) -> Image | ToolResult:
    """Take a picture of the viewport.

    Args:
        labels: Draw refs on it.
    """
    image = Image(await page.screenshot(labels=labels, full_page=full_page))
    if not (full_page and int.from_bytes(image.data[20:24]) >= LONGEST_SIDE):  # a PNG's height is in those bytes
        return image
    result = ToolResult(
        [f"The page is longer than this picture of {LONGEST_SIDE:,} pixels. Scroll for the rest.", image]
    )
    result.data = image
    return result
