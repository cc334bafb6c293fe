import asyncio
import os
import re
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from tests.support.network import eventually
from tests.support.site import Reply
from webhand import Browser, Toolbox
from webhand.errors import BrowserError, UsageError

HOLD = """
import asyncio, sys, webhand
async def main():
    async with webhand.Browser(executable=sys.argv[1]) as browser:
        await browser.new_page()
        print("ready", flush=True)
        await asyncio.Event().wait()
asyncio.run(main())
"""
# Python itself may lie in root's home, so all is imported before root is given up.
UNPRIVILEGED = """
import asyncio, concurrent.futures.thread, fcntl, os
from webhand import Browser, WebhandError
if os.geteuid() == 0:
    os.setuid(65534)
try:
    asyncio.run(Browser(args=["--disable-namespace-sandbox", "--disable-setuid-sandbox"]).start())
except WebhandError as error:
    print(error)
"""


@pytest.fixture
def temp(monkeypatch):
    """A TMPDIR of the test's own, which also tells its Chromium's processes from all others."""
    with tempfile.TemporaryDirectory(prefix="t", dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


def processes(temp):
    found = psutil.process_iter(["cmdline", "environ"])
    return [one for one in found if f"{temp}/" in str(one.info["cmdline"]) + str(one.info["environ"])]


def leftovers(temp):
    return [*temp.iterdir(), *processes(temp)]


async def test_when_chromium_is_killed_calls_fail_with_the_cause_and_the_next_starts_anew(temp, site):
    site["/slow"] = Reply(hang="before")
    async with Toolbox() as box:
        page = await box.browser.new_page(site.page("hello"))
        waiting = asyncio.create_task(page.evaluate("new Promise(() => {})"))
        await box.call("new_tab", {})
        going = asyncio.create_task(box.call("goto", {"url": f"{site.url}/slow"}))
        await eventually(lambda: site.seen("/slow"))
        about = (await page.cdp.connection.root.send("SystemInfo.getProcessInfo"))["processInfo"]
        os.kill(next(one["id"] for one in about if one["type"] == "browser"), signal.SIGKILL)
        with pytest.raises(BrowserError, match="Chromium exited"):
            await asyncio.wait_for(waiting, 20)
        assert "Chromium exited" in (await asyncio.wait_for(going, 20)).error
        again = await box.call("goto", {"url": site.url})
        assert again.ok and "hello" in again.text and "were lost" in again.text
        assert len(list(temp.iterdir())) == 1
    assert leftovers(temp) == []


@pytest.mark.parametrize(
    ("name", "executable"),
    [*[(name, "chromium-headless-shell") for name in ("SIGINT", "SIGTERM", "SIGKILL")], ("SIGKILL", "chromium")],
)
async def test_nothing_outlives_python(temp, name, executable):
    python = await asyncio.create_subprocess_exec(sys.executable, "-c", HOLD, executable, stdout=PIPE, stderr=PIPE)
    assert await python.stdout.readline() == b"ready\n" and len(processes(temp)) > 2
    python.send_signal(signal.Signals[name])
    await python.communicate()
    await eventually(lambda: not leftovers(temp))


async def test_a_folder_left_by_a_power_cut_goes_at_the_next_start_and_one_in_use_stays(temp):
    dead = await asyncio.create_subprocess_exec("true")
    await dead.wait()
    (temp / f"webhand-browser-{dead.pid}-old" / "profile").mkdir(parents=True)
    async with Browser() as first, Browser() as second:
        await first.start()
        await second.start()
        assert [path.name.split("-")[2] for path in temp.iterdir()] == [str(os.getpid())] * 2


async def test_a_sandbox_that_cannot_start_is_an_error_that_names_the_fix(temp):
    temp.chmod(0o777)
    python = await asyncio.create_subprocess_exec(sys.executable, "-c", UNPRIVILEGED, stdout=PIPE, cwd=temp)
    assert re.search(b"install the chromium-sandbox package|apparmor_parser", (await python.communicate())[0])
    assert leftovers(temp) == []


async def test_a_program_that_is_no_browser_is_named(temp):
    with pytest.raises(BrowserError, match="false did not start as a browser"):
        await Browser(executable="false").start()
    assert leftovers(temp) == []


@pytest.mark.parametrize("delay", [0, 0.001, 0.02, 0.1, 0.3, None])
async def test_cancelling_again_and_again_while_it_starts_or_closes_leaves_nothing(temp, delay):
    closing = asyncio.Event()

    async def use():
        async with Browser(allowed_domains=[]) as browser:
            await browser.new_page()
            closing.set()

    task = asyncio.create_task(use())
    await (closing.wait() if delay is None else asyncio.sleep(delay))
    while task.cancel():
        await asyncio.sleep(0)
    with suppress(asyncio.CancelledError):
        await task
    assert leftovers(temp) == []


async def test_cancelling_one_fork_does_not_spoil_the_start_for_another(site):
    async with Browser() as browser, browser.fork() as first, browser.fork() as second:
        doomed, going = (asyncio.create_task(one.new_page(site.page("hello"))) for one in (first, second))
        await asyncio.sleep(0.01)
        doomed.cancel()
        assert "hello" in (await (await going).snapshot()).text


def test_a_browser_works_on_one_event_loop_after_another_closed_or_not(temp, site):
    browser = Browser()

    async def visit(close):
        pages = await asyncio.gather(browser.new_page(site.page("hello")), browser.new_page())
        assert "hello" in (await pages[0].snapshot()).text
        with pytest.raises(UsageError, match="another event loop"):
            await asyncio.to_thread(asyncio.run, browser.start())
        if close:
            await browser.close()

    for close in (True, False, True):
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(visit(close))
        assert leftovers(temp) == []


async def test_a_long_tmpdir_works(temp, monkeypatch, site):
    (long := temp / ("with a space " * 10)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    async with Browser(executable="chromium") as browser:
        assert "hello" in (await (await browser.new_page(site.page("hello"))).snapshot()).text
    assert leftovers(long) == []
