import asyncio
import contextlib
import io
import json
import sys
from subprocess import PIPE

import pytest
from PIL import Image

from tests.support.display import close_windows, virtual_display
from tests.support.network import eventually
from tests.support.site import Reply
from webhand import Browser
from webhand.errors import BrowserError


@pytest.fixture
def display(monkeypatch):
    with virtual_display() as name:
        monkeypatch.setenv("DISPLAY", name)
        yield


async def test_tabs_in_a_window_are_worked_and_pictured_in_front_or_behind(display, site):
    site["/blue"] = "<body style='background: #00f'>Blue"
    html = "<body style='background: #f00'><a href=/blue target=_blank>Open</a><form action=/sent><input name=q></form>"
    async with Browser(headless=False) as browser:
        red = await browser.new_page(site.page(html))
        await red.click("a")
        blue = browser.page
        assert blue.url == f"{site.url}/blue"
        await browser.new_page(site.page("third", "/third"))
        for page, channel in ((red, 0), (blue, 2)):
            picture = Image.open(io.BytesIO(await page.screenshot())).convert("RGB")
            assert picture.size == (1280, 800) and sum(picture.getpixel((600, 600))) < 270
            assert picture.getpixel((600, 600))[channel] > 240
        await red.fill("input", "behind")
        await red.press("Enter")
    assert site.seen("/sent")[0].query == {"q": "behind"}
    assert "Headless" not in site.seen("/")[0].headers["user-agent"]


async def test_without_a_display_the_error_says_so(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BrowserError, match="needs a display"):
        await Browser(headless=False).start()


@pytest.mark.parametrize("ending", ["enter", "close"])
async def test_login_saves_all_whichever_way_it_ends(display, site, tmp_path, ending):
    person = """<script>localStorage.token = "t";
        indexedDB.open("auth").onsuccess = () => fetch("/in").then(() => fetch("/ready"))</script>"""
    site["/in"] = Reply("in", headers={"Set-Cookie": "session=s; HttpOnly"})
    earlier = {"name": "earlier", "value": "e", "domain": "other.test", "path": "/"}
    (path := tmp_path / "login.json").write_text(json.dumps({"cookies": [earlier]}))
    command = ["-c", "from webhand.cli import main; main()", "login", site.page(person), "--state", path]
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stdin=PIPE, stdout=PIPE)
    try:
        await eventually(lambda: site.seen("/ready"), 90)
        if ending == "enter":
            process.stdin.write(b"\n")
        else:
            close_windows()
        assert await asyncio.wait_for(process.stdout.read(), 60) == f"{path}\n".encode()
    finally:
        process.stdin.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 10)
        if process.returncode is None:
            process.kill()
    state = json.loads(path.read_text())
    assert process.returncode == 0
    assert {one["name"]: one["value"] for one in state["cookies"]} == {"session": "s", "earlier": "e"}
    assert state["origins"][0]["localStorage"] == [{"name": "token", "value": "t"}]
    assert state["origins"][0]["indexedDB"][0]["name"] == "auth"
