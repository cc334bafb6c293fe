"""Moving a finished download into its folder, which on another file system is a long copy."""

import asyncio
import shutil
import threading

from tests.support.site import Reply
from webhand import Browser


async def test_a_slow_move_holds_up_nothing_but_the_browsers_closing(site, tmp_path, monkeypatch):
    began, may_end, move = threading.Event(), threading.Event(), shutil.move

    def slow_move(source, destination):
        began.set()
        assert may_end.wait(30), "the event loop was blocked"
        move(source, destination)

    monkeypatch.setattr(shutil, "move", slow_move)
    site["/file"] = Reply("a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
    async with Browser(downloads=tmp_path) as browser:
        page = await browser.new_page(site.page("<a href=/file>Get</a>"))
        await page.evaluate("document.links[0].click()")
        assert await asyncio.to_thread(began.wait, 30)
        assert await page.evaluate("1 + 1") == 2
        closing = asyncio.create_task(browser.close())
        assert not (await asyncio.wait([closing], timeout=1))[0]
        may_end.set()
        await closing
    assert (tmp_path / "report.csv").read_text() == "a,b"
