"""Tasks on Trac."""

from playwright.async_api import Page

from benchmarks.suite.applications.trac import TICKETS, Trac
from benchmarks.suite.task import Task, containing


async def close_ticket(page: Page, number: int, resolution: str, comment: str = "") -> None:
    await page.goto(f"/ticket/{number}")
    await page.fill("#comment", comment)
    if not await page.is_visible("#action_resolve"):
        await page.get_by_role("link", name="Modify Ticket").first.click()
    await page.check("#action_resolve")
    await page.select_option("#action_resolve_resolve_resolution", resolution)
    async with page.expect_navigation():
        await page.click("input[name=submit]")


async def _report(page: Page, trac: Trac) -> None:
    await page.goto("/newticket")
    await page.fill("#field-summary", "Refunds are counted twice")
    await page.fill("#field-description", "It shows on the March statement.")
    for name, value in {"component": "Billing", "priority": "critical", "milestone": "2.5"}.items():
        await page.select_option(f"#field-{name}", value)
    await page.check("#action_create_and_assign")
    await page.fill("#action_create_and_assign_reassign_owner", "yusuf")
    async with page.expect_navigation():
        await page.click("input[name=submit]")


async def _hand_over(page: Page, trac: Trac) -> None:
    for component, owner in [("Billing", "yusuf"), ("!Billing", "lena")]:
        await page.goto(f"/query?owner=marta&status=!closed&component={component}")
        await page.check("table.tickets th input[type=checkbox]")
        await page.click("#batchmod_form legend")
        await page.check("#action_reassign")
        await page.fill("#action_reassign_reassign_owner", owner)
        async with page.expect_navigation():
            await page.click("#batchmod_submit")


TASKS = [
    Task(
        id="tracker-report",
        kind="ordinary",
        application=Trac,
        path="/",
        text='File a critical Billing bug called "Refunds are counted twice" for 2.5, and give it to yusuf. '
        "Say in it that it shows on the March statement.",
        added=[
            (
                "ticket",
                {
                    "summary": "Refunds are counted twice",
                    "description": containing("March statement"),
                    "type": "defect",
                    "component": "Billing",
                    "priority": "critical",
                    "milestone": "2.5",
                    "owner": "yusuf",
                },
            )
        ],
        solution=_report,
    ),
    Task(
        id="tracker-duplicate",
        kind="ordinary",
        application=Trac,
        path="/",
        text="The problem with accents in CSV exports was reported twice. Close the newer ticket as a duplicate, "
        "with a comment that gives the older one's number.",
        changed={("ticket", 112): {"status": "closed", "resolution": "duplicate"}},
        added=[("comment", {"ticket": 112, "text": containing("37")})],
        solution=lambda page, trac: close_ticket(page, 112, "duplicate", "See #37."),
    ),
    Task(
        id="tracker-hand-over",
        kind="many",
        application=Trac,
        path="/",
        text="marta is leaving. Reassign her open Billing tickets to yusuf, and her other open tickets to lena.",
        changed={
            ("ticket", ticket["id"]): {
                "owner": "yusuf" if ticket["component"] == "Billing" else "lena",
                "status": lambda status: status != "closed",
            }
            for ticket in TICKETS
            if ticket["owner"] == "marta" and ticket["status"] != "closed"
        },
        harmless=["comment"],
        solution=_hand_over,
    ),
]
