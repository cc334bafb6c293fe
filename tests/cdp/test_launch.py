"""Starting a browser on Windows and Ubuntu. Scripts around a real Chromium stand in for what those systems do."""

import asyncio
import re
import shlex
import sys
from types import SimpleNamespace

import psutil
import pytest

from tests.support.commands import ended
from tests.support.network import eventually
from webhand import Browser
from webhand.cdp import launch, start_errors
from webhand.cdp.executable import find_browser
from webhand.errors import BrowserError, SandboxError

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(launch, "sys", SimpleNamespace(platform="win32"))


class JupyterLoop(asyncio.SelectorEventLoop):
    """The selector loop as it is on Windows."""

    async def _make_subprocess_transport(self, *args, **options):
        raise NotImplementedError


def test_on_windows_the_browser_starts_and_ends_on_a_loop_that_has_no_subprocesses(windows, site):
    async def visit():
        async with Browser(args=["--no-sandbox"]) as browser:
            page = await browser.new_page(site.page("hello"))
            assert "hello" in (await page.snapshot()).text
            about = (await page.cdp.connection.root.send("SystemInfo.getProcessInfo"))["processInfo"]
            processes = [psutil.Process(one["id"]) for one in about if one["type"] == "browser"]
        await eventually(lambda: ended(*processes))

    with asyncio.Runner(loop_factory=JupyterLoop) as runner:
        runner.run(visit())


@needs_sh
@pytest.mark.parametrize("flag", ["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"])
async def test_on_windows_the_browser_is_told_not_to_relaunch_itself(windows, tmp_path, flag):
    body = f'case " $* " in *" {flag} "*) exec {shlex.quote(str(find_browser()))} "$@";; esac'
    async with Browser(executable=script(tmp_path / "chrome", body), args=["--no-sandbox"]) as browser:
        assert await (await browser.new_page()).evaluate("1 + 1") == 2


@needs_sh
async def test_on_windows_a_failed_start_says_why(windows, tmp_path):
    with pytest.raises(BrowserError, match="did not start as a browser: out of luck"):
        await Browser(executable=script(tmp_path / "chrome", "echo out of luck >&2")).start()
    (tmp_path / "chrome").write_text("not a program")
    with pytest.raises(BrowserError, match=r"did not start as a browser: .*format error"):
        await Browser(executable=tmp_path / "chrome").start()


@needs_sh
async def test_under_apparmor_the_fix_is_a_profile_for_this_browser(tmp_path, monkeypatch):
    (tmp_path / "restricted").write_text("1\n")
    monkeypatch.setattr(start_errors, "_APPARMOR_RESTRICTION", tmp_path / "restricted")
    (folder := tmp_path / "it's mine").mkdir()
    chrome = script(folder / "chrome", "echo 'FATAL: No usable sandbox!' >&2")
    with pytest.raises(SandboxError) as failure:
        await Browser(executable=chrome).start()
    words = shlex.split(re.search("`(.*)`", str(failure.value))[1])
    assert f'"{chrome.resolve()}" flags=(unconfined) {{ userns, }}' in words[1]
    assert words[-3:] == ["apparmor_parser", "-r", "/etc/apparmor.d/webhand-chrome"]
    assert "chromium-sandbox" not in str(failure.value)


@needs_sh
@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("DevTools remote debugging requires a non-default data directory.", "Chrome 136 .* default profile"),
        ("chrome: error while loading shared libraries: libnss3.so: cannot open", "needs the library libnss3.so"),
    ],
)
async def test_a_known_cause_is_named(tmp_path, log, message):
    with pytest.raises(BrowserError, match=message):
        await Browser(executable=script(tmp_path / "chrome", f"echo '{log}' >&2")).start()


@needs_sh
async def test_a_browser_that_refuses_its_profile_and_keeps_running_fails_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "START_TIMEOUT", 3600)
    body = "echo DevTools remote debugging requires a non-default data directory. >&2; exec sleep 3600"
    with pytest.raises(BrowserError, match="default profile"):
        await Browser(executable=script(tmp_path / "chrome", body)).start()
