from contextlib import AsyncExitStack

import pytest

from webhand import Toolbox


class Scripted:
    def __init__(self, box):
        self.box = box

    async def run(self, code):
        return await self.box.call("script", {"code": code})

    async def do(self, code):
        """The text of a script that must succeed."""
        result = await self.run(code)
        assert result.ok, result.text
        return result.text

    async def fail(self, code):
        """The text of a script that must fail."""
        result = await self.run(code)
        assert not result.ok, result.text
        return result.text

    async def value(self, expression):
        result = await self.run(f"done({expression})")
        assert result.ok, result.text
        return result.data

    async def js(self, script):
        return await self.box.browser.page.evaluate(script)


@pytest.fixture
async def scripted(browser, site):
    """`user = await scripted(html, **options)` opens the page in a toolbox with those options."""
    async with AsyncExitStack() as stack:

        async def open_page(html=None, **options):
            box = await stack.enter_async_context(Toolbox(browser=browser, **options))
            if html is not None:
                assert (await box.call("goto", {"url": site.page(html)})).ok
            return Scripted(box)

        yield open_page
