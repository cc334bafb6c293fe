"""Selenium and webhand take turns in one tab. Needs `pip install selenium`, and a matching chromedriver on PATH."""

import asyncio
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By

from webhand import Browser


def retype(cdp_url: str, text: str) -> str | None:
    """Put text into the page's field, and give what was there."""
    options = webdriver.ChromeOptions()
    options.debugger_address = cdp_url.removeprefix("http://")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        field = driver.find_element(By.TAG_NAME, "input")
        before = field.get_attribute("value")
        field.clear()
        field.send_keys(text)
        return before


async def main() -> None:
    async with Browser(debug_port=True) as browser:
        page = await browser.new_page("data:text/html,<title>Form</title><label>Name <input></label>")
        await page.fill("input", "Grace")
        # Selenium blocks, and webhand's event loop must go on meanwhile: a new tab or frame waits for it.
        print("Selenium reads:", await asyncio.to_thread(retype, browser.cdp_url, "Ada"))
        print((await page.snapshot()).text)


if __name__ == "__main__":
    asyncio.run(main())
