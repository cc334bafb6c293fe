"""`webhand install`."""

import asyncio
import sys
from pathlib import Path

from webhand.browser.browser import Browser
from webhand.cdp.install import install_browser


def install() -> None:
    """Get a browser, unless there is one, and check that it starts."""
    executable = install_browser(lambda line: print(line, file=sys.stderr))
    print(f"{asyncio.run(_version(executable))} starts.", file=sys.stderr)
    print(executable)


async def _version(executable: Path) -> str:
    async with Browser(executable=executable) as browser:
        page = await browser.new_page()
        return str((await page.cdp.send("Browser.getVersion"))["product"])
