"""Which browser a run gets: the agent's own if that is free, or else a context beside it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from webhand.browser.browser import Browser
from webhand.errors import UsageError

KEPT = 8  # contexts of finished concurrent runs that stay open for `after=`


class BrowserPool:
    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._kept: list[Browser] = []
        self._holds = 0

    async def __aenter__(self) -> Self:
        await self._browser.__aenter__()
        self._holds += 1
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._holds -= 1
        try:
            await self._trim()
        finally:
            await self._browser.__aexit__()

    @asynccontextmanager
    async def take(self, wanted: Browser | None, isolated: bool) -> AsyncIterator[Browser]:
        if wanted and wanted.in_use:
            raise UsageError("Another run is using the tabs that after= would go on with. Wait for it to end.")
        browser = wanted or (self._browser.fork() if isolated or self._browser.in_use else self._browser)
        browser.in_use = True
        try:
            async with browser:
                if browser in self._kept:
                    self._kept.remove(browser)
                    await browser.__aexit__()
                yield browser
                if self._holds and browser is not self._browser and not isolated:
                    self._kept.append(await browser.__aenter__())
        finally:
            browser.in_use = False
        await self._trim()

    async def _trim(self) -> None:
        while len(self._kept) > (KEPT if self._holds else 0):
            await self._kept.pop(0).__aexit__()
