from webhand.browser.browser import Browser
from webhand.browser.page import Page
from webhand.tools.result import Image
from webhand.tools.tool import tool
from webhand.view.model import View


@tool(read_only=True)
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


@tool(read_only=True)
async def find(query: str, page: Page) -> View:
    """Search the whole page for words. Gives the matching lines, with refs."""
    return await page.find(query)


@tool(read_only=True)
async def read(page: Page, target: str | None = None, cursor: str | None = None) -> View:
    """Read the page, or one element, as Markdown with its tables and links."""
    return await page.read(target or None, cursor=cursor)


@tool(read_only=True)
async def screenshot(page: Page, labels: bool = False) -> Image:
    """Take a picture of the viewport.

    Args:
        labels: Draw refs on it.
    """
    return Image(await page.screenshot(labels=labels))
