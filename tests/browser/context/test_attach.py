"""The user's browser is a bare Chromium, worked over its pipe with no help from `Browser`."""

import asyncio
import logging
import socket
import traceback
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import pytest
import trustme

from tests.support.network import eventually, serving, splice, tls_for
from tests.support.site import Reply
from webhand import Browser
from webhand.cdp.executable import find_browser
from webhand.cdp.launch import launch
from webhand.cdp.profile_dirs import scratch_folder
from webhand.errors import BrowserError


class User:
    def __init__(self, connection, socket, downloads):
        self.root, self.socket, self.downloads = connection.root, socket, downloads
        self.port = urlsplit(socket).port
        self.url = f"http://127.0.0.1:{self.port}"

    async def open(self, site, path):
        url = site.page(f"<title>{path}</title><button>Mine</button><script>fetch('{path}/ran')</script>", path)
        target = await self.root.send("Target.createTarget", {"url": url})
        await eventually(lambda: site.seen(f"{path}/ran"))
        id = (await self.root.send("Target.attachToTarget", {**target, "flatten": True}))["sessionId"]
        return self.root.connection.sessions[id]

    async def tabs(self):
        return [one for one in (await self.root.send("Target.getTargets"))["targetInfos"] if one["type"] == "page"]


async def value(tab, expression):
    return (await tab.send("Runtime.evaluate", {"expression": expression, "userGesture": True}))["result"].get("value")


@pytest.fixture(scope="module")
async def running(tmp_path_factory):
    profile, downloads = tmp_path_factory.mktemp("profile"), tmp_path_factory.mktemp("downloads")
    (profile / "Default").mkdir()
    (profile / "Default/Preferences").write_text(f'{{"download": {{"default_directory": "{downloads}"}}}}')
    flags = ["--headless", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        started = launch(find_browser(headless=False), flags, scratch, profile=profile, debug_port=True)
        yield User(*await stack.enter_async_context(started), downloads)


@pytest.fixture
async def user(running):
    yield running
    for tab in await running.tabs():
        running.root.send("Target.closeTarget", {"targetId": tab["targetId"]})  # one may be closing already
    while await running.tabs():
        await asyncio.sleep(0.02)


@pytest.mark.parametrize("way", ["url", "socket"])
async def test_the_page_in_front_is_the_active_tab(user, site, way):
    tabs = [await user.open(site, path) for path in ("/a", "/b", "/c")]
    for tab, path in zip(tabs, ("/a", "/b", "/c"), strict=True):
        await tab.send("Page.bringToFront")
        async with Browser(cdp_url=getattr(user, way)) as browser:
            assert (browser.page.url, len(browser.pages)) == (site.url + path, 3)
            assert 'button "Mine"' in (await browser.page.snapshot()).text


async def test_closing_leaves_the_tabs_their_size_and_downloads_as_they_were(user, site, tmp_path):
    site["/file"] = Reply("data", headers={"Content-Disposition": "attachment; filename=mine.txt"})
    tab = await user.open(site, "/mine")
    size = await value(tab, "`${innerWidth}x${innerHeight}`")
    async with Browser(cdp_url=user.url, downloads=tmp_path) as browser:
        await browser.page.click("button")
        assert await value(tab, "`${innerWidth}x${innerHeight}`") == size
        assert await (await browser.new_page(site.page("ours"))).evaluate("innerWidth") == 1280
    while len(await user.tabs()) > 1:
        await asyncio.sleep(0.02)
    assert [one["url"] for one in await user.tabs()] == [f"{site.url}/mine"]
    assert await value(tab, "`${innerWidth}x${innerHeight}`") == size
    await value(tab, "location = '/file'")
    await eventually((user.downloads / "mine.txt").exists)


@pytest.mark.parametrize("forked", [False, True])
async def test_a_tab_that_the_user_opens_meanwhile_runs_and_stays(user, site, forked):
    first = await user.open(site, "/first")
    await value(first, "document.cookie = 'id=7'")
    browser = Browser(cdp_url=user.url)
    async with browser.fork() if forked else browser as ours:
        page = await ours.new_page(site.page("ours"))
        await user.open(site, "/later")
        site["/popup"] = "<script>fetch('/popup/ran')</script>"
        await value(first, "void open('/popup')")
        await eventually(lambda: site.seen("/popup/ran"))
        assert ours.page is page
    assert {"/first", "/later", "/popup"} <= {urlsplit(one["url"]).path for one in await user.tabs()}
    assert site.seen("/")[0].headers["cookie"] == "id=7"


@pytest.mark.parametrize("scheme", ["wss", "https"])
async def test_a_hosted_browser_gets_its_key_and_no_error_or_log_does(
    user, site, tmp_path, monkeypatch, caplog, scheme
):
    async def relay(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if b"x-key: hunter2\r" in head.lower() and b"?key=hunter2 " in head:
            return await splice(reader, writer, user.port, head.replace(b"?key=hunter2", b""))
        writer.write(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")

    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    caplog.set_level(logging.DEBUG)
    await user.open(site, "/mine")
    async with serving(relay, tls_for(authority, "127.0.0.1")) as port:
        url = f"{scheme}://127.0.0.1:{port}{urlsplit(user.socket).path if scheme == 'wss' else '/'}?key=hunter2"
        async with Browser(cdp_url=url, cdp_headers={"X-Key": "hunter2"}) as browser:
            assert await browser.page.title() == "/mine"
        with pytest.raises(BrowserError, match="HTTP 403") as refused:
            await Browser(cdp_url=url).start()
    assert "hunter2" not in "".join(traceback.format_exception(refused.value)) + caplog.text


@pytest.mark.parametrize("scheme", ["http", "ws"])
async def test_an_address_that_is_no_browser_is_a_clear_error(site, scheme):
    site["/json/version"] = site["/"] = "hello"
    with pytest.raises(BrowserError, match=f"Could not attach to a browser at 127.0.0.1:{site.port}"):
        await Browser(cdp_url=f"{scheme}://127.0.0.1:{site.port}").start()


async def test_a_closed_port_is_an_error_that_names_chromes_rule_on_the_default_profile():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(BrowserError, match=r"--user-data-dir.*Chrome 136.*default profile"):
            await Browser(cdp_url=f"http://127.0.0.1:{reserved.getsockname()[1]}").start()
