"""Tasks on WordPress."""

from playwright.async_api import Page

from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.wordpress import COMMENTS, WordPress
from benchmarks.suite.task import Task, containing

LOGIN = f"The login is {USER}, with the password {PASSWORD}."


async def log_in(page: Page) -> None:
    await page.wait_for_selector("#user_login:focus")  # the page moves the focus there after a moment
    await page.fill("#user_login", USER)
    await page.fill("#user_pass", PASSWORD)
    async with page.expect_navigation():
        await page.click("#wp-submit")


async def _publish(page: Page, blog: WordPress) -> None:
    await log_in(page)
    await page.goto("/wp-admin/post-new.php")
    await page.get_by_role("textbox", name="Add title").fill("Spring seed swap")
    await page.keyboard.press("Enter")
    await page.keyboard.type("Bring your spare seeds to the big shed on 12 April.")
    await page.get_by_label("Post", exact=True).click()
    await page.get_by_role("button", name="Categories").click()
    await page.get_by_label("Events").check()
    await page.get_by_role("button", name="Publish", exact=True).click()
    await page.click(".editor-post-publish-panel .editor-post-publish-button")
    await page.get_by_text("is now live").wait_for()


async def _moderate(page: Page, blog: WordPress) -> None:
    await log_in(page)
    for search, action in [("luckyspins", "spam"), ("", "approve")]:
        while True:
            await page.goto(f"/wp-admin/edit-comments.php?comment_status=moderated&s={search}")
            if not await page.locator("#the-comment-list tr.comment").count():
                break
            await page.check("#cb-select-all-1")
            await page.select_option("#bulk-action-selector-top", action)
            async with page.expect_navigation():
                await page.click("#doaction")


TASKS = [
    Task(
        id="blog-publish",
        kind="ordinary",
        application=WordPress,
        path="/wp-login.php",
        text='Publish a post called "Spring seed swap" under Events. It should say "Bring your spare seeds to the big '
        f'shed on 12 April." {LOGIN}',
        added=[
            (
                "post",
                {
                    "type": "post",
                    "title": "Spring seed swap",
                    "text": containing("Bring your spare seeds to the big shed on 12 April"),
                    "status": "publish",
                    "categories": "Events",
                },
            )
        ],
        solution=_publish,
    ),
    Task(
        id="blog-moderate",
        kind="many",
        application=WordPress,
        path="/wp-login.php",
        text="Clear the comments that are waiting for moderation. Mark those that link to luckyspins.example as spam, "
        f"and approve all the others. {LOGIN}",
        changed={
            ("comment", str(comment["id"])): {"status": "spam" if "luckyspins" in comment["text"] else "1"}
            for comment in COMMENTS
            if not comment["approved"]
        },
        solution=_moderate,
    ),
]
