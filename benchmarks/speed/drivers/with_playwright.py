import re
from contextlib import asynccontextmanager

from common import CHROMIUM, VIEWPORT, main, memory
from playwright.async_api import async_playwright


class System:
    def __init__(self, page):
        self.page, self.goto, self.evaluate = page, page.goto, page.evaluate
        page.set_default_timeout(300_000)

    async def view(self):
        return await self.page.aria_snapshot(mode="ai")

    def target(self, view, name):
        return self.page.locator("aria-ref=" + re.search(rf'"{name}".*?\[ref=(\w+)\]', view)[1])

    async def click(self, target):
        await target.click()
        return await self.view()

    async def fill(self, target, value):
        await target.fill(value)
        return await self.view()

    async def memory(self):
        return memory()


@asynccontextmanager
async def system():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        yield System(await browser.new_page(viewport=VIEWPORT))


main(system)
