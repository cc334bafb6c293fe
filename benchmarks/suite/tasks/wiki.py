"""Tasks on DokuWiki."""

from typing import Any

from playwright.async_api import Page
from pydantic import BaseModel

from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.dokuwiki import CONTACTS, RUNBOOKS, TRAVEL, DokuWiki, squashed
from benchmarks.suite.task import Task

LOGIN = f"The login is {USER}, with the password {PASSWORD}."
_NEW_CONTACTS = CONTACTS.replace("Jonas Novak | 555 0142", "Jonas Novak | 555 0188")


async def log_in(page: Page) -> None:
    await page.goto("/doku.php?do=login")
    await page.fill("input[name=u]", USER)
    await page.fill("input[name=p]", PASSWORD)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def _change_phone(page: Page, wiki: DokuWiki) -> None:
    await log_in(page)
    await page.goto("/doku.php?id=contacts&do=edit")
    await page.fill("#wiki__text", _NEW_CONTACTS)
    async with page.expect_navigation():
        await page.click("#edbtn__save")


async def _restore(page: Page, wiki: DokuWiki) -> None:
    await log_in(page)
    await page.goto("/doku.php?id=policies:travel&do=revisions")
    await page.click("#page__revisions li:has-text('Hugo') a.wikilink1")
    page.once("dialog", lambda dialog: dialog.accept())
    async with page.expect_navigation():
        await page.click("#dokuwiki__pagetools li.revert a")


class Runbook(BaseModel):
    title: str
    owner: str


def _is_the_stale_ones(output: Any) -> bool:
    wanted = sorted((book["title"], book["owner"]) for book in RUNBOOKS if book["reviewed"] < "2024")
    return isinstance(output, list) and sorted((book.title, book.owner) for book in output) == wanted


async def _find_stale(page: Page, wiki: DokuWiki) -> list[Runbook]:
    await page.goto("/doku.php?id=runbooks:start")
    stale = []
    for link in await page.locator(".page li a").evaluate_all("links => links.map(link => link.href)"):
        await page.goto(link)
        owner, reviewed = map(str.strip, await page.locator(".page td").all_inner_texts())
        if reviewed < "2024":
            stale.append(Runbook(title=await page.inner_text(".page h1"), owner=owner))
    return stale


TASKS = [
    Task(
        id="wiki-phone",
        kind="ordinary",
        application=DokuWiki,
        path="/doku.php",
        text=f"Facilities in Oslo has a new phone number, 555 0188. Please update the wiki. {LOGIN}",
        changed={("page", "contacts"): {"text": squashed(_NEW_CONTACTS)}},
        solution=_change_phone,
    ),
    Task(
        id="wiki-restore",
        kind="ordinary",
        application=DokuWiki,
        path="/doku.php",
        text=f"The intern messed up the travel policy. Put it back the way it was before they touched it. {LOGIN}",
        changed={("page", "policies:travel"): {"text": squashed(TRAVEL[1][1])}},
        solution=_restore,
    ),
    Task(
        id="wiki-stale",
        kind="many",
        application=DokuWiki,
        path="/doku.php",
        text="Which of our runbooks were last reviewed before 2024, and who owns each of those?",
        output=list[Runbook],
        answer=_is_the_stale_ones,
        solution=_find_stale,
    ),
]
