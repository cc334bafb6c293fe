"""Tools that open addresses and move in a tab's history."""

import re
from typing import Annotated, NotRequired, TypeAlias
from urllib.parse import quote_plus, unquote, urljoin

from pydantic import Field
from typing_extensions import TypedDict

from webhand.browser.actions.navigate import WaitUntil
from webhand.browser.actions.outcome import Outcome
from webhand.browser.browser import Browser
from webhand.browser.page import Page
from webhand.builtins.define import builtin
from webhand.errors import RefusedError
from webhand.policy.domains import check_address
from webhand.tools.context import Context
from webhand.tools.traits import Traits


def checked(url: str, browser: Browser, context: Context) -> str:
    """The address that a model asked for, if it may go there."""
    if names := context.secrets.secrets_in(url) or context.secrets.secrets_in(unquote(url)):
        raise RefusedError(f"%{names[0]}% is a secret, and never goes into an address.")
    if re.match(r"/(?!/)|\?|\.\.?/", url) and browser.active and browser.active.url.startswith("http"):
        url = urljoin(browser.active.url, url)
    return _permitted(url, browser, context)


def _permitted(url: str, browser: Browser, context: Context) -> str:
    url = check_address(url, browser.settings.allowed_pages)
    if context.private_access:
        context.private_access.check(url, browser.settings.allowed_pages)
    return url


async def _check_history(by: int, page: Page, browser: Browser, context: Context) -> None:
    """A tab's history may hold what a program or a person opened, and the model may not."""
    history = await page.cdp.send("Page.getNavigationHistory")
    if 0 <= (index := history["currentIndex"] + by) < len(history["entries"]):
        url = history["entries"][index]["url"]
        if url != context.start_url and not (url.startswith("file:") and page.url.startswith("file:")):
            _permitted(url.removeprefix("blob:"), browser, context)


class GotoInput(TypedDict):
    url: str
    wait_until: NotRequired[WaitUntil | None]
    timeout: NotRequired[float]


GotoOutput: TypeAlias = Outcome


@builtin(Traits(url_arg="url", navigation="opens"), timeout=330)
async def goto(
    url: str,
    page: Page,
    browser: Browser,
    context: Context,
    wait_until: WaitUntil | None = None,
    timeout: Annotated[float, Field(gt=0, le=300)] = 30,
) -> Outcome:
    """Open a URL, or a /path on this site, and show the page."""
    return await page.goto(checked(url, browser, context), wait_until=wait_until, timeout=timeout)


class BackInput(TypedDict):
    pass


BackOutput: TypeAlias = Outcome


@builtin(Traits(navigation="moves"))
async def back(page: Page, browser: Browser, context: Context) -> Outcome:
    """Go back in the tab's history."""
    await _check_history(-1, page, browser, context)
    return await page.back()


class ForwardInput(TypedDict):
    pass


ForwardOutput: TypeAlias = Outcome


@builtin(Traits(navigation="moves"))
async def forward(page: Page, browser: Browser, context: Context) -> Outcome:
    """Go forward in the tab's history."""
    await _check_history(1, page, browser, context)
    return await page.forward()


class ReloadInput(TypedDict):
    ignore_cache: NotRequired[bool]


ReloadOutput: TypeAlias = Outcome


@builtin(Traits(navigation="moves"))
async def reload(page: Page, ignore_cache: bool = False) -> Outcome:
    """Reload the page."""
    return await page.reload(ignore_cache=ignore_cache)


class SearchInput(TypedDict):
    query: str


SearchOutput: TypeAlias = Outcome


@builtin(Traits(navigation="opens"))
async def search(query: str, page: Page, browser: Browser, context: Context) -> Outcome:
    """Search the web."""
    engine, words = context.search_url, quote_plus(query)
    url = engine.replace("{query}", words) if "{query}" in engine else engine + words
    return await page.goto(checked(url, browser, context))
