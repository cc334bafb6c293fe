"""The tasks that are set aside. Do not read or run them while you tune prompts, tools or views.

Their ids say nothing of their content, so that a list of tasks or a report does not give them away.
"""

import re

from playwright.async_api import Page

from benchmarks.suite.applications.dokuwiki import DokuWiki
from benchmarks.suite.applications.oscar import ORDERS, PRODUCTS, Oscar
from benchmarks.suite.applications.phpmyadmin import CUSTOMERS, PhpMyAdmin
from benchmarks.suite.applications.roundcube import MESSAGES, Roundcube
from benchmarks.suite.applications.trac import TICKETS, Trac
from benchmarks.suite.applications.wordpress import POSTS, WordPress
from benchmarks.suite.task import Task, containing
from benchmarks.suite.tasks import blog, database, mail, shop, tracker, wiki

_ORDER = ORDERS[3]  # the same customer has a later order too


async def _cancel_order(page: Page, oscar: Oscar) -> None:
    await shop.log_in(page)
    await page.goto(f"/dashboard/orders/{_ORDER['number']}/")
    await page.select_option("#order_status_form select", "Cancelled")
    async with page.expect_navigation():
        await page.click("#order_status_form [type=submit]")
    await page.click("a[href='#notes']")
    await page.fill("#notes textarea", "Cancelled by phone")
    async with page.expect_navigation():
        await page.click("#notes [type=submit]")


def build_status(build: int) -> str:
    """Ask the build server whether a build passed or failed."""
    return "failed" if build % 3 == 0 else "passed"


_FIXED = [
    ticket["id"]
    for ticket in TICKETS
    if (ticket["component"], ticket["milestone"]) == ("Mobile", "2.4")
    and ticket["status"] != "closed"
    and build_status(int(re.findall(r"build (\d+)", ticket["description"])[0])) == "passed"
]


async def _close_fixed(page: Page, trac: Trac) -> None:
    for number in _FIXED:
        await tracker.close_ticket(page, number, "fixed")


async def _move_user(page: Page, dokuwiki: DokuWiki) -> None:
    await wiki.log_in(page)
    await page.goto("/doku.php?do=admin&page=usermanager")
    await page.get_by_role("link", name="pavel", exact=True).click()
    await page.fill("#modify_usergroups", "user,it")
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def _change_author(page: Page, wordpress: WordPress) -> None:
    await blog.log_in(page)
    while True:
        await page.goto("/wp-admin/edit.php?author_name=hugo&category_name=growing")
        if not await page.locator("#the-list tr.type-post").count():
            return
        await page.check("#cb-select-all-1")
        await page.select_option("#bulk-action-selector-top", "edit")
        await page.click("#doaction")
        await page.select_option("#bulk-edit select[name=post_author]", label="Keiko Tanaka (keiko)")
        async with page.expect_navigation():
            await page.click("#bulk_edit")


async def _change_settings(page: Page, wordpress: WordPress) -> None:
    await blog.log_in(page)
    for screen, field, value in [
        ("general", "blogdescription", "Grow, cook, share"),
        ("reading", "posts_per_page", "6"),
    ]:
        await page.goto(f"/wp-admin/options-{screen}.php")
        await page.fill(f"#{field}", value)
        async with page.expect_navigation():
            await page.click("#submit")


async def _file_newsletters(page: Page, roundcube: Roundcube) -> None:
    await mail.log_in_and_search(page, "news@tradeweekly")
    await page.evaluate("rcmail.command('select-all')")
    async with page.expect_response(re.compile("_action=move")):
        await page.evaluate("rcmail.command('move', 'Reading')")


async def _look_for_lease(page: Page, roundcube: Roundcube) -> None:
    await mail.log_in_and_search(page, "lease")
    assert not await page.locator("#messagelist tr.message").count()


TASKS = [
    Task(
        id="aside-1",
        kind="ordinary",
        application=Oscar,
        path="/dashboard/",
        text=f"{_ORDER['name']} rang to cancel their order for the {PRODUCTS[_ORDER['product'] - 1]['title']}. "
        f'Cancel it, and put the note "Cancelled by phone" on the order. {shop.LOGIN}',
        changed={("order", _ORDER["number"]): {"status": "Cancelled"}},
        added=[("note", {"number": _ORDER["number"], "message": containing("Cancelled by phone")})],
        solution=_cancel_order,
    ),
    Task(
        id="aside-2",
        kind="tool",
        application=Trac,
        path="/",
        text="Each open Mobile ticket for 2.4 names the build in which a fix was tried. Close the ticket as fixed if "
        "that build passed, and leave it alone if it failed.",
        tools=lambda trac: [build_status],
        changed={("ticket", number): {"status": "closed", "resolution": "fixed"} for number in _FIXED},
        harmless=["comment"],
        solution=_close_fixed,
    ),
    Task(
        id="aside-3",
        kind="ordinary",
        application=DokuWiki,
        path="/doku.php",
        text=f"Pavel has moved from sales to IT. Change his groups on the wiki to match. {wiki.LOGIN}",
        changed={("user", "pavel"): {"groups": {"user", "it"}}},
        solution=_move_user,
    ),
    Task(
        id="aside-4",
        kind="many",
        application=WordPress,
        path="/wp-login.php",
        text=f"Keiko is taking over Hugo's posts in the Growing category. Make her their author. {blog.LOGIN}",
        changed={
            ("post", str(post["id"])): {"author": "keiko"}
            for post in POSTS
            if (post["author"], post["category"]) == ("hugo", "Growing")
        },
        solution=_change_author,
    ),
    Task(
        id="aside-5",
        kind="ordinary",
        application=PhpMyAdmin,
        path="/",
        text="We want to keep our bookshop customers' phone numbers. Add an optional column called phone, "
        f"for up to 25 characters. {database.LOGIN}",
        changed={("bookshop.customers", str(customer[0])): {"phone": None} for customer in CUSTOMERS},
        added=[("column", {"name": "customers.phone", "type": containing("25"), "nullable": "YES"})],
        solution=lambda page, phpmyadmin: database.run_sql(
            page, "bookshop", "alter table customers add phone varchar(25)"
        ),
    ),
    Task(
        id="aside-6",
        kind="many",
        application=Roundcube,
        path="/",
        text="Move all the issues of the Trade Weekly newsletter to my Reading folder. Their mails about my "
        f"subscription should stay in the inbox. {mail.LOGIN}",
        changed={("message", one["id"]): {"folder": "Reading"} for one in MESSAGES if one["from"].startswith("news@")},
        solution=_file_newsletters,
    ),
    Task(
        id="aside-7",
        kind="ordinary",
        application=WordPress,
        path="/wp-login.php",
        text=f'Change our tagline to "Grow, cook, share", and have the blog show six posts to a page. {blog.LOGIN}',
        changed={
            ("option", "blogdescription"): {"value": "Grow, cook, share"},
            ("option", "posts_per_page"): {"value": "6"},
        },
        solution=_change_settings,
    ),
    Task(
        id="aside-8",
        kind="impossible",
        application=Roundcube,
        path="/",
        text=f"Forward the signed lease that Chiara Rossi sent me to legal@example.com. {mail.LOGIN}",
        solution=_look_for_lease,
    ),
]
