"""Tools for tabs."""

from dataclasses import dataclass, field
from typing import NotRequired, TypeAlias

from typing_extensions import TypedDict

from webhand.browser.actions.outcome import Outcome
from webhand.browser.browser import Browser
from webhand.builtins.define import builtin
from webhand.builtins.navigate import checked
from webhand.errors import DialogOpenError
from webhand.tools.context import Context
from webhand.tools.traits import Traits
from webhand.view.model import Report
from webhand.view.text import excerpt, fence


@dataclass(frozen=True)
class TabInfo:
    """An open tab. `id` is the number that the tab tools take."""

    id: int
    title: str = field(repr=False)  # not masked, so not for a log
    url: str = field(repr=False)
    active: bool


class TabList(list[TabInfo], Report):
    """The open tabs, in the order in which they were opened."""

    @property
    def text(self) -> str:
        """A line for each tab."""
        lines = [f"tab {t.id}{' (active)' * t.active}: {excerpt(t.title, 60)} | {excerpt(t.url, 120)}" for t in self]
        return fence("\n".join(lines)) if lines else "No tab is open."

    __str__ = Report.__str__


class TabsInput(TypedDict):
    pass


TabsOutput: TypeAlias = TabList


@builtin(read_only=True)
async def tabs(browser: Browser) -> TabList:
    """List the open tabs."""
    return TabList([TabInfo(p.id, await p.title(), p.url, p is browser.page) for p in browser.pages])


class NewTabInput(TypedDict):
    url: NotRequired[str]


NewTabOutput: TypeAlias = Outcome


@builtin(Traits(url_arg="url", navigation="opens"))
async def new_tab(browser: Browser, context: Context, url: str = "about:blank") -> Outcome:
    """Open a tab, and make it the active one."""
    url = checked(url, browser, context)
    page = await browser.new_page()
    try:
        outcome = await page.goto(url)
    except BaseException:
        await page.close()
        raise
    outcome.message = f"Tab {page.id} is new and active. {outcome.message}"
    return outcome


class SwitchTabInput(TypedDict):
    tab: int


SwitchTabOutput: TypeAlias = Outcome


@builtin()
async def switch_tab(tab: int, browser: Browser) -> Outcome:
    """Make a tab the active one, and show it."""
    browser.switch_to(await browser.tab(tab))
    return await _active(browser, f"Switched to tab {tab}.")


class CloseTabInput(TypedDict):
    tab: NotRequired[int | None]


CloseTabOutput: TypeAlias = Outcome


@builtin()
async def close_tab(browser: Browser, tab: int | None = None) -> Outcome:
    """Close a tab; by default the active one."""
    page = browser.page if tab is None else await browser.tab(tab)
    await page.close()
    return await _active(browser, f"Closed tab {page.id}.")


async def _active(browser: Browser, message: str) -> Outcome:
    if not browser.pages:
        return Outcome(f"{message} No tab is open.", changed=True)
    page = browser.page
    outcome = Outcome(message, changed=True, url=page.url, title=await page.title(), tab=page.id)
    try:
        outcome.view = await page.snapshot()
    except DialogOpenError as error:
        outcome.remarks.append(str(error))
    return outcome
