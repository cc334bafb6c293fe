"""A page's view in a form that a test can compare."""

import re


async def lines_of(page):
    """The lines of the page's view, with `@` in place of each ref."""
    return [re.sub(r"\[e\d+\] ", "@", line.text) for line in (await page.snapshot()).lines]
