"""Following the cursors through a large real page gives all of it, once."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tests.support.tasks import FULL, Folder
from webhand import Toolbox

DOCS = Path("/usr/share/doc/python3.11/html")  # Debian's python3.11-doc


def words(text):
    return Counter(text.partition("\n")[2].partition("</page>")[0].split())


@pytest.mark.timeout(600)
@pytest.mark.parametrize("path", ["library/stdtypes.html", "genindex-all.html"] if FULL else ["library/functions.html"])
async def test_cursors_give_the_whole_page_once(loopback, site, path):
    site.routes = Folder(DOCS)
    async with loopback.fork() as browser, Toolbox(browser=browser) as box:
        assert (await box.call("goto", {"url": f"{site.url}/{path}", "wait_until": "load"})).ok
        parts = [(await box.call("snapshot", {})).text]
        while cursor := re.search(r'cursor="([^"]+)"', parts[-1].rpartition("</page>")[2]):
            parts.append((await box.call("snapshot", {"cursor": cursor[1]})).text)
        whole, paged = words((await browser.page.snapshot(budget=None)).text), Counter()
    for part in parts:
        paged.update(words(part))
    assert len(parts) > 5
    assert (whole - paged, paged - whole) == ({}, {})
