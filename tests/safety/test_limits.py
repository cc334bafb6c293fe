"""Past a limit comes a clear refusal; below it, the work grows no faster than the job."""

import io
import subprocess
import sys
import time
import tracemalloc

import pytest
from PIL import Image as Pictures

from tests.support.providers import serving
from tests.support.site import Reply
from tests.support.turns import DONE
from webhand import Agent, Image, Page, Secret, Toolbox
from webhand.browser.context import context, downloads
from webhand.browser.snapshot import collect as gathering
from webhand.errors import NavigationError

CAPPED = """
import asyncio, logging, resource
from webhand import Secret, Toolbox, ToolResult

def large(kind: str):
    "Give 50 MB."
    text = (" ".join(values) + "\\n") * 25_000
    if kind == "error":
        raise ValueError(text)
    return {"text": text, "json": [text], "memory": ToolResult(memory=text[:-1])}[kind]

values = [f"secret-{n:03}-zqxj-kvwy" for n in range(100)]
box = Toolbox(tools=[large], secrets={f"s{n}": Secret(value, "shop.example") for n, value in enumerate(values)})
logging.getLogger("webhand").setLevel(logging.DEBUG)
resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for kind in ("text", "json", "memory", "error"):
    text = asyncio.run(box.call("large", {"kind": kind})).text
    assert len(text) < 21_000 and "%s7%" in text and "zqxj" not in text and "[Cut: " in text, text[:200]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a process to RLIMIT_DATA.")
def test_50_mb_with_100_secrets_are_cut_under_a_cap_on_memory_and_time():
    done = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-1000:]


async def test_pictures_and_arguments_past_their_limits_are_refused():
    def pictures(text: str = ""):
        """Give too many."""
        return [Image(bytes(6 << 20)), *[Image(b"small")] * 30]

    box = Toolbox(tools=[pictures])
    result = await box.call("pictures")
    assert [image.data for image in result.images] == [b"small"] * 20 and "11 of 31 images are left out" in result.text
    for args in ({"text": "x" * 10_000_001}, '{"text": "' + "x" * 10_000_001):
        assert "over 10,000,000 characters" in (await box.call("pictures", args)).error


async def test_a_whole_view_that_a_tool_returns_is_cut_too(browser, show):
    async def whole(page: Page):
        """Give the whole page."""
        return await page.snapshot(budget=None)

    await show("<p>Some words in a row.</p>" * 3000)
    result = await Toolbox(browser=browser, tools=[whole]).call("whole")
    assert len(result.text) < 21_000 and "[Cut: " in result.text and len(result.data.lines) == 3000


async def test_a_fetched_body_past_its_limit_is_refused(show, site):
    page = await show("Home")
    site["/large"], site["/empty"] = Reply(bytes(101 << 20), hang="after"), Reply(status=204)
    with pytest.raises(NavigationError, match="over 100 MiB"):
        await page.fetch("/large")
    assert (await page.fetch("/empty")).body == b""


async def test_tabs_frames_and_downloads_past_their_limits_are_refused(box, site, tmp_path, monkeypatch):
    monkeypatch.setattr(context, "MAX_TABS", 2)
    monkeypatch.setattr(gathering, "MOST_FRAMES", 2)
    site["/file"] = Reply(
        bytes(5000),
        headers={"Content-Disposition": "attachment", "Content-Length": str(downloads.MAX_DOWNLOAD_BYTES + 1)},
        hang="after",
    )
    html = "<a href=/file>Get</a>" + "<iframe srcdoc=Inside></iframe>" * 3
    view = (await box.call("goto", {"url": site.page(html), "wait_until": "load"})).text
    assert view.count("Inside") == 2 and view.count("(not shown)") == 1
    assert "over 10 GiB" in (await box.call("click", {"target": "a"})).text and not list(tmp_path.glob("downloads/*"))
    assert (await box.call("new_tab")).ok and "the limit" in (await box.call("new_tab")).error


@pytest.mark.parametrize("tool", ["snapshot", "find"])
async def test_ten_times_the_page_costs_python_no_more_than_about_ten_times_as_much(tool, browser, site):
    secrets = {f"s{n}": Secret(f"secret-{n}-zqxj", site.url) for n in range(3)}
    args, costs = {"query": "row"} if tool == "find" else {}, []
    async with Toolbox(browser=browser, secrets=secrets) as box:
        for rows in (200, 200, 2000):  # the first builds the patterns
            await box.call("goto", {"url": site.page("<p>A row with secret-1-zqxj and <a href=/a>a link</a>" * rows)})
            tracemalloc.start()
            started = time.thread_time()
            result = await box.call(tool, args)
            costs.append((time.thread_time() - started, tracemalloc.get_traced_memory()[1]))
            tracemalloc.stop()
            assert "%s1%" in result.text
    assert all(large < 30 * usual for usual, large in zip(*costs[1:], strict=True))  # squared would be 100


async def test_in_hybrid_mode_a_point_on_a_scaled_screenshot_lands_where_it_was_seen(browser, site):
    html = "<button style='position: fixed; left: 2300px; top: 1300px; width: 30px; height: 30px;"
    html += "background: red; border: 0' onclick=fetch('/hit')></button>"

    def click(request):
        picture = Pictures.open(io.BytesIO(request.pngs[-1])).convert("RGB")
        assert max(picture.size) <= 1568
        left, top, right, bottom = picture.getchannel("G").point(lambda green: green < 99).getbbox()
        return "click", {"target": f"{(left + right) // 2},{(top + bottom) // 2}"}

    with serving("anthropic", [click, ("screenshot", {}), click, DONE]) as provider:
        async with browser.fork(viewport=(2560, 1440)) as large:
            await Agent(provider.model, mode="hybrid", browser=large).run("Go.", url=site.page(html))
    assert len(site.seen("/hit")) == 2
