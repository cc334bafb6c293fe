"""Uploads and downloads with a Chromium that has a disk of its own: it runs in its own mount namespace."""

import os
import random
import shlex
import shutil
import subprocess
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.network import eventually
from tests.support.site import Reply
from webhand import Browser
from webhand.browser.context import downloads, process
from webhand.cdp.executable import find_browser
from webhand.cdp.launch import launch
from webhand.cdp.profile_dirs import scratch_folder

UNSHARE = ["unshare", "--mount", "--map-root-user"]
pytestmark = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0,
    reason="this system does not allow a mount namespace",
)

DATA = random.Random(0).randbytes(2_500_000)  # several chunks
FORM = "<form method=post enctype=multipart/form-data action=/got>{}</form>"
INPUT = "<input id=i type=file name=f multiple onchange='form.submit()' {}>"
TARGETS = {"input": INPUT.format(""), "button": INPUT.format("hidden") + "<button type=button onclick=i.click()>Go"}
ZONE = "ondragover='return false' ondrop='got.push(...event.dataTransfer.files)'"
OTHER_WAYS = {
    "drop zone": f"<p id=z {ZONE}>Drop here",
    "closed shadow root": f"""<div id=z></div>
        <script>z.attachShadow({{mode: 'closed'}}).innerHTML = `<div {ZONE}>Drop here</div>`</script>""",
    "picker": "<button id=z onclick='showOpenFilePicker().then(async ([one]) => got.push(await one.getFile()))'>Open",
}


def isolated(path, setup="", *, headless=True):
    """Write a program that runs Chromium with an empty /tmp, after the shell commands of `setup`."""
    browser = shlex.quote(str(find_browser(headless=headless)))
    inside = f'set -e; mount -t tmpfs none /tmp; {setup}\nTMPDIR=/tmp exec {browser} --no-sandbox "$@"'
    path.write_text(f'#!/bin/sh\nexec {shlex.join([*UNSHARE, "sh", "-c", inside, "sh"])} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def ours():
    """A folder outside /tmp. In its place the browser has a read-only one, with a note.txt of its own."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.fixture(scope="module", params=["headless shell", "full browser"])
async def remote(request, tmp_path_factory, ours):
    setup = f"mount -t tmpfs none {ours}; printf other >{ours}/note.txt; mount -o remount,ro,bind {ours}"
    program = isolated(tmp_path_factory.mktemp("bin") / "chrome", setup, headless=request.param == "headless shell")
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(scratch_folder("/tmp"))
        started = launch(program, ["--headless"], scratch, profile=None, debug_port=True)
        yield (await stack.enter_async_context(started))[1]


async def download(browser, site, body):
    site["/file"] = Reply(body, headers={"Content-Disposition": "attachment; filename=data.bin"})
    return await (await browser.new_page(site.page("<a href=/file>Get</a>"))).click("a")


@pytest.mark.parametrize("target", TARGETS)
async def test_the_server_gets_the_uploaded_files(remote, site, tmp_path, target):
    (tmp_path / "photo é.png").write_bytes(DATA)
    (tmp_path / "empty.txt").touch()
    site["/got"] = "Thanks"
    async with Browser(cdp_url=remote) as browser:
        page = await browser.new_page(site.page(FORM.format(TARGETS[target])))
        await page.upload(target, [tmp_path / "photo é.png", tmp_path / "empty.txt"])
        (request,) = await eventually(lambda: site.seen("/got"))
    assert 'filename="photo é.png"\r\nContent-Type: image/png\r\n\r\n'.encode() + DATA + b"\r\n--" in request.body
    assert b'filename="empty.txt"\r\nContent-Type: text/plain\r\n\r\n\r\n--' in request.body


@pytest.mark.parametrize("way", OTHER_WAYS)
async def test_a_drop_zone_or_a_picker_can_read_the_file(remote, site, tmp_path, way):
    (tmp_path / "note.txt").write_text("hello")
    async with Browser(cdp_url=remote) as browser:
        page = await browser.new_page(site.page(f"<script>var got = []</script>{OTHER_WAYS[way]}"))
        await page.upload("#z", tmp_path / "note.txt")
        assert await page.evaluate("Promise.all(got.map((file) => file.text()))") == ["hello"]


async def test_the_browsers_own_file_at_the_same_path_is_not_uploaded(remote, site, ours):
    (ours / "note.txt").write_text("right")
    os.utime(ours / "note.txt", (1e9, 1e9))
    async with Browser(cdp_url=remote) as browser:
        page = await browser.new_page(site.page("<input id=i type=file>"))
        await page.upload("#i", ours / "note.txt")
        assert await page.evaluate("i.files[0].text()") == "right"


async def test_a_browser_on_this_machine_still_opens_the_file_itself(show, tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    page = await show("<input id=i type=file onchange='trusted = event.isTrusted'>")
    await page.upload("#i", tmp_path / "note.txt")
    assert await page.evaluate("trusted") is True


@pytest.mark.parametrize(
    ("system", "body"), [("linux", DATA), ("linux", b""), ("win32", b"\xff")], ids=["large", "empty", "from Windows"]
)
async def test_a_download_arrives_whole(remote, site, tmp_path, ours, monkeypatch, system, body):
    monkeypatch.setattr(tempfile, "tempdir", str(ours))  # as on macOS and Windows, a folder that the browser lacks
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform=system))
    async with Browser(cdp_url=remote, downloads=tmp_path) as browser:
        await browser.start()
        before = len(browser.pages)
        await download(browser, site, body)
        await eventually(lambda: (tmp_path / "data.bin").exists())
        assert len(browser.pages) == before + 1
    assert (tmp_path / "data.bin").read_bytes() == body


async def test_a_download_that_cannot_be_copied_is_reported_and_leaves_no_file(remote, site, tmp_path, monkeypatch):
    copy = downloads.copy_remote_file
    monkeypatch.setattr(downloads, "copy_remote_file", lambda tab, path, *rest: copy(tab, path / "gone", *rest))
    async with Browser(cdp_url=remote, downloads=tmp_path) as browser:
        assert "could not be copied from the browser's machine" in (await download(browser, site, b"data")).text
    assert not list(tmp_path.iterdir())


async def test_a_snap_keeps_its_profile_where_webhand_can_remove_it(site, tmp_path, ours, monkeypatch):
    monkeypatch.setenv("HOME", str(ours))
    (tmp_path / "chromium").symlink_to(isolated(tmp_path / "snap"))
    common = ours / "snap/chromium/common"
    async with Browser(executable=tmp_path / "chromium", downloads=tmp_path) as browser:
        await download(browser, site, b"data")
        assert list(common.glob("*/profile")) and list(common.glob("*/downloads"))
    assert (tmp_path / "data.bin").read_bytes() == b"data" and not list(common.iterdir())
