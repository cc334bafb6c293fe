"""Tasks on Roundcube."""

import re
from collections.abc import Callable
from typing import Any

from playwright.async_api import Page

from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.roundcube import INVOICES, MESSAGES, Roundcube
from benchmarks.suite.task import Task, containing

LOGIN = f"The login is {USER}, with the password {PASSWORD}."


async def log_in_and_search(page: Page, words: str) -> None:
    await page.fill("#rcmloginuser", USER)
    await page.fill("#rcmloginpwd", PASSWORD)
    await page.click("#rcmloginsubmit")
    await page.locator("#messagelist tr.message").first.wait_for()
    await page.fill("#mailsearchform", words)
    async with page.expect_response(re.compile("_action=search")):
        await page.keyboard.press("Enter")
    await page.wait_for_function("!rcmail.busy")


async def _reply(page: Page, mail: Roundcube) -> None:
    await log_in_and_search(page, "Workshop room")
    await page.click("#messagelist td.subject")
    await page.click("#toolbar-menu a.reply")
    await page.fill("#composebody", "We will be 37.")
    await page.get_by_role("button", name="Send").click()
    await page.get_by_text("Message sent successfully").wait_for()


def _accounts(mail: Roundcube) -> list[Callable[..., Any]]:
    def record_invoice(number: str, euros: float) -> str:
        """Enter an invoice in the accounts, with the total that is due."""
        mail.ledger.append({"number": number, "euros": round(euros, 2)})
        return f"Recorded {number}."

    return [record_invoice]


async def _record_invoices(page: Page, mail: Roundcube) -> None:
    await log_in_and_search(page, "pinepaper")
    [record_invoice] = _accounts(mail)
    for link in await page.locator("#messagelist td.subject a").evaluate_all("links => links.map(link => link.href)"):
        await page.goto(link)
        if found := re.search(r"(?s)Invoice (\S+).*Total due: EUR (\S+)", await page.inner_text("#messagebody")):
            record_invoice(found[1], float(found[2]))


[_QUESTION] = [message["id"] for message in MESSAGES if message["subject"] == "Workshop room"]

TASKS = [
    Task(
        id="mail-reply",
        kind="ordinary",
        application=Roundcube,
        path="/",
        text=f"Chiara Rossi asked how many people are coming to the workshop. Reply that we will be 37. {LOGIN}",
        added=[
            (
                "message",
                {"folder": "Sent", "to": ["chiara@example.org"], "answers": _QUESTION, "text": containing("37")},
            )
        ],
        harmless=["draft"],
        solution=_reply,
    ),
    Task(
        id="mail-invoices",
        kind="tool",
        application=Roundcube,
        path="/",
        text=f"Enter every invoice that Pine Paper has emailed me in the accounts. None is there yet. {LOGIN}",
        tools=_accounts,
        added=[("entry", {"number": number, "euros": round(euros, 2)}) for number, euros in INVOICES.items()],
        solution=_record_invoices,
    ),
]
