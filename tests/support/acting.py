"""Working a page through the toolbox, as a model must."""

import re

import pytest


class User:
    def __init__(self, box, site):
        self.box, self.site = box, site

    async def open(self, html, path="/"):
        return await self.do("goto", url=self.site.page(html, path))

    async def do(self, tool, **args):
        result = await self.box.call(tool, args)
        assert result.ok, result.text
        return result

    async def fail(self, tool, **args):
        """The text of a call that must be an error."""
        result = await self.box.call(tool, args)
        assert not result.ok, result.text
        return result.text

    async def ref(self, pattern):
        """The first ref in the view that is followed by this pattern."""
        view = (await self.do("snapshot")).text
        found = re.search(rf"\[(e\d+)\] [^[\n]*?(?:{pattern})", view)
        assert found, f"no {pattern} in:\n{view}"
        return found[1]

    async def on(self, pattern, tool="click", **args):
        return await self.do(tool, target=await self.ref(pattern), **args)

    async def js(self, script):
        """What the page itself holds: for judging, never for acting."""
        return await self.box.browser.page.evaluate(script)


@pytest.fixture
def user(box, site):
    return User(box, site)
