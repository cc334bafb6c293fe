import asyncio
import socket
from contextlib import AsyncExitStack

import pytest

from tests.support.network import Proxy, eventually, serving
from tests.support.site import Reply, Site
from webhand import Browser, Toolbox
from webhand.errors import RefusedError

SCRIPT = {"Content-Type": "text/javascript"}
FROM_A_WORKER = "Promise.allSettled([fetch('OUT/f'), new Promise((end) => (new WebSocket('WS').onerror = end))])"
EVERY_WAY = """
<link rel=stylesheet href=OUT/css><link rel=prefetch href=OUT/prefetch><link rel=preconnect href=OUT>
<link rel=preload as=image href=OUT/preload><link rel=icon href=OUT/icon><link rel=manifest href=OUT/manifest>
<script type=speculationrules>{"prefetch": [{"urls": ["OUT/sf"]}], "prerender": [{"urls": ["OUT/sr"]}]}</script>
<script src=OUT/script></script><img src=OUT/image><img src=/redirect><video src=OUT/video></video>
<iframe src=OUT/frame></iframe><iframe sandbox=allow-scripts srcdoc="<img src=OUT/inner>"></iframe>
<object data=OUT/object></object><iframe name=side></iframe><form action=OUT/form method=post target=side></form>
<a id=download href=/redirect download>download</a><a id=link href=OUT/link ping=OUT/ping>link</a>
<script>
async function attempt() {
  const heard = (target, event) => new Promise((end) => target.addEventListener(event, end, { once: true }));
  const servers = ["stun:127.0.0.1:PORT", "turn:127.0.0.1:PORT", "turn:127.0.0.1:PORT?transport=tcp"];
  const call = new RTCPeerConnection({ iceServers: [{ urls: servers, username: "u", credential: "c" }] });
  call.createDataChannel("x");
  await call.setLocalDescription();
  navigator.sendBeacon("OUT/beacon", "x");
  document.forms[0].submit();
  const shared = new SharedWorker("/shared.js");
  shared.port.start();
  await Promise.allSettled([
    fetch("OUT/fetch"), fetch("/redirect"), new WebTransport("https://127.0.0.1:PORT").ready,
    heard(new WebSocket("WS"), "error"), heard(new EventSource("OUT/events"), "error"),
    heard(new Worker("/worker.js"), "message"), heard(shared.port, "message"),
  ]);
  await navigator.serviceWorker.register("/service.js");
  await navigator.serviceWorker.ready;
  download.click(); // last, since a redirect to another site turns it into a navigation
  await fetch("/finished");
  open("OUT/popup"), open("OUT/popup", "", "noopener");
}
</script>"""


class Outsider:
    """A port that is not allowed. It notices a bare connection, and a datagram."""

    async def __aenter__(self):
        self._stack, self._connections = AsyncExitStack(), []
        self.port = await self._stack.enter_async_context(serving(self._note))
        self.url = f"http://127.0.0.1:{self.port}"
        self._udp = self._stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._udp.bind(("127.0.0.1", self.port))
        self._udp.setblocking(False)
        return self

    async def __aexit__(self, *exception):
        await self._stack.aclose()

    async def _note(self, reader, writer):
        self._connections.append("connection")
        self._connections.append((await reader.read(60)).partition(b" HTTP")[0].decode(errors="replace"))

    def heard(self):
        try:
            self._connections.append(self._udp.recv(9999) and "datagram")
        except BlockingIOError:
            return self._connections
        return self.heard()


@pytest.fixture
async def outsider(site):
    async with Outsider() as outsider:

        def aimed(text):
            text = text.replace("OUT", outsider.url).replace("'WS'", '"WS"')
            return text.replace('"WS"', '"ws://127.0.0.1:PORT/socket"').replace("PORT", str(outsider.port))

        site["/"], site["/finished"] = aimed(EVERY_WAY), "ok"
        site["/redirect"] = Reply(status=302, headers={"Location": f"{outsider.url}/redirected"})
        site["/worker.js"] = Reply(aimed(f"{FROM_A_WORKER}.then(() => postMessage(1))"), headers=SCRIPT)
        shared = f"onconnect = (e) => {FROM_A_WORKER}.then(() => e.ports[0].postMessage(1))"
        site["/shared.js"] = Reply(aimed(shared), headers=SCRIPT)
        site["/service.js"] = Reply(aimed(f"oninstall = (e) => e.waitUntil({FROM_A_WORKER})"), headers=SCRIPT)
        yield outsider


async def test_the_page_does_reach_the_outsider_when_nothing_forbids_it(browser, site, outsider):
    page = await browser.new_page(site.url)
    await page.evaluate("void attempt()")
    ways = {"datagram", "GET /socket", "POST /beacon", "POST /form", "GET /frame", "GET /f", "GET /redirected"}
    await eventually(lambda: ways <= set(outsider.heard()))


@pytest.mark.parametrize(
    ("executable", "setting"),
    [
        *[("chromium-headless-shell", setting) for setting in ("state", "profile", "http", "socks5")],
        *[("chromium", setting) for setting in ("fork", "profile")],
    ],
)
async def test_nothing_in_a_page_gets_a_connection_to_another_host(site, outsider, tmp_path, executable, setting):
    options = {"allowed_domains": [site.url], "executable": executable, "downloads": tmp_path}
    proxy = Proxy({f"127.0.0.1:{port}": port for port in (site.port, outsider.port)}, ("me", "pw"))
    async with AsyncExitStack() as stack:
        if setting in ("http", "socks5"):
            port = await stack.enter_async_context(serving(getattr(proxy, setting)))
            options["proxy"] = f"{setting}://me:pw@127.0.0.1:{port}"
        elif setting == "state":
            options["state"] = {"origins": [{"origin": outsider.url, "localStorage": [{"name": "a", "value": "b"}]}]}
        else:
            options["profile"] = tmp_path / "profile"
        browser = await stack.enter_async_context(Browser(**options))
        browser = await stack.enter_async_context(browser.fork()) if setting == "fork" else browser
        page = await browser.new_page(site.url)
        await page.evaluate("attempt()")
        await page.click("#link")
        for url in (outsider.url, f"{site.url}/redirect"):
            with pytest.raises(RefusedError, match=f"{outsider.url}.* outside allowed_domains"):
                await page.goto(url)
        assert page.url == f"{site.url}/"
    assert site.seen("/finished") and outsider.heard() == []
    assert outsider.url in browser.blocked
    assert bool(proxy.asked) == ("proxy" in options)


async def test_the_result_names_what_was_blocked(site):
    starts = {
        1: "location = 'URL'",
        2: "fetch('URL')",
        3: "new WebSocket('ws://localhost:3')",
        4: "new Image().src = 'URL'",
        5: "new Worker('/worker.js')",
        6: "navigator.sendBeacon('URL')",
        7: "window.open('URL')",
    }
    async with AsyncExitStack() as stack:
        ports = {n: (await stack.enter_async_context(Outsider())).port for n in starts}
        site["/worker.js"] = Reply(f"fetch('http://localhost:{ports[5]}/')", headers=SCRIPT)
        box = await stack.enter_async_context(Toolbox(browser=Browser(allowed_domains=[site.url])))
        for n, start in starts.items():
            start = start.replace("URL", f"http://localhost:{ports[n]}/").replace(":3'", f":{ports[n]}'")
            await box.call("goto", {"url": site.page(f'<button onclick="{start}">Go</button>')})
            text = (await box.call("click", {"target": "button"})).text
            await eventually(lambda n=n: any(str(ports[n]) in one for one in box.browser.blocked))
            text += (await box.call("snapshot", {})).text
            assert "Blocked by allowed_domains" in text and f"localhost:{ports[n]}" in text, start


async def test_an_empty_list_allows_nothing(site):
    async with Browser(allowed_domains=[]) as browser:
        page = await browser.new_page()
        with pytest.raises(RefusedError, match="no site"):
            await page.goto(site.page("hello"))
        assert await page.evaluate("url => fetch(url, { mode: 'no-cors' }).then(() => 1, () => 0)", site.url) == 0
    assert site.requests == []


@pytest.mark.parametrize(("executable", "anywhere"), [("chromium-headless-shell", False), ("chromium", True)])
async def test_an_allowed_resource_serves_files_and_frames_but_is_not_visited(site, tmp_path, executable, anywhere):
    with Site() as cdn:
        cdn["/frame"], cdn["/page"], cdn["/early"] = "Pay here", "Not to be seen", "Not to be seen"
        rules = f'{{"prefetch": [{{"urls": ["{cdn.url}/early"]}}], "prerender": [{{"urls": ["{cdn.url}/early"]}}]}}'
        html = f"""<img src={cdn.url}/image><iframe src={cdn.url}/frame></iframe><a id=a href={cdn.url}/page>a</a>
            <script type=speculationrules>{rules}</script><a id=b href={cdn.url}/early>b</a>
            <a id=c href={cdn.url}/page target=_blank>c</a><button onclick="window.open('{cdn.url}/page')">d</button>"""
        options = {"allowed_resources": ["*" if anywhere else cdn.url], "profile": tmp_path, "executable": executable}
        async with Browser(allowed_domains=[site.url], **options) as browser:
            page = await browser.new_page()
            await page.goto(site.page(html), wait_until="networkidle")
            assert "Pay here" in (await page.snapshot()).text and cdn.seen("/image")
            for link in ("#a", "#c", "button"):
                await page.click(link)
                assert page.url == f"{site.url}/", link
            assert not cdn.seen("/page")
            # This one may have been prefetched, as a resource may be, and then opens with no request.
            browser.switch_to(page)
            result = await Toolbox(browser=browser).call("click", {"target": "#b"})
            assert "Not to be seen" not in result.text and f"Blocked by allowed_domains: {cdn.url}" in result.text
            assert page.url in (f"{site.url}/", "about:blank")


async def test_the_full_browser_asks_for_nothing_of_its_own(site, tmp_path):
    proxy = Proxy({"shop.test:80": site.port})
    site["/"] = "<form method=post><input name=email><input type=password><textarea></textarea><button>In</button>"
    async with (
        serving(proxy.http) as port,
        Browser(executable="chromium", profile=tmp_path, proxy=f"127.0.0.1:{port}") as browser,
    ):
        page = await browser.new_page("http://shop.test")
        for field in ("[name=email]", "[type=password]", "textarea"):
            await page.fill(field, "wrng speling")
        await page.click("button")
        await asyncio.sleep(3)  # an absence has no event; Chromium's services start within this time
    assert set(proxy.asked) == {"shop.test"}
