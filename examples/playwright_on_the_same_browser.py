"""Playwright and webhand take turns in one tab. Needs `pip install playwright`, and none of its browsers."""

import asyncio

from playwright.async_api import async_playwright

from webhand import Browser


async def main() -> None:
    async with Browser(debug_port=True) as browser, async_playwright() as playwright:
        page = await browser.new_page("data:text/html,<title>Form</title><label>Name <input></label>")

        attached = await playwright.chromium.connect_over_cdp(browser.cdp_url)
        same_tab = attached.contexts[0].pages[0]
        await same_tab.get_by_label("Name").fill("Ada")
        print((await page.snapshot()).text)

        await page.fill("input", "Grace")
        print("Playwright reads:", await same_tab.get_by_label("Name").input_value())


if __name__ == "__main__":
    asyncio.run(main())
