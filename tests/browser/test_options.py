import base64
import io
import socket
import traceback

import pytest
import trustme
from PIL import Image

from tests.support.network import Proxy, serving, splice, tls_for
from tests.support.site import Reply, Site
from webhand import Browser
from webhand.errors import BrowserError, NavigationError, UsageError

BINARIES = ["chromium-headless-shell", "chromium"]
LOOK = """<script>fetch('/look', { method: 'POST', body: JSON.stringify([navigator.userAgent, navigator.language,
  (1.5).toLocaleString(), new Date(0).getHours()]) })</script>"""


def guarded(request):
    if request.headers.get("authorization") == f"Basic {base64.b64encode(b'me:hunter2').decode()}":
        return "Welcome"
    return Reply("Who are you?", 401, {"WWW-Authenticate": 'Basic realm="x"'})


@pytest.fixture
def other():
    with Site() as site:
        yield site


@pytest.mark.parametrize("executable", BINARIES)
async def test_a_site_and_its_frames_see_what_was_asked_for(site, executable):
    seen = {"user_agent": "Robot/1", "locale": "de-DE", "timezone": "Asia/Tokyo", "device_scale": 2}
    site["/frame"], site["/look"] = LOOK, "ok"
    async with Browser(executable=executable, viewport=(600, 400), **seen) as browser:
        page = await browser.new_page()
        await page.goto(site.page(f"{LOOK}<iframe src={site.other}/frame></iframe>"), wait_until="networkidle")
        assert await page.evaluate("[innerWidth, innerHeight, devicePixelRatio]") == [600, 400, 2]
        picture = await page.cdp.send("Page.captureScreenshot")
    assert Image.open(io.BytesIO(base64.b64decode(picture["data"]))).size == (1200, 800)
    assert [request.json for request in site.seen("/look")] == [["Robot/1", "de-DE", "1,5", 9]] * 2
    for request in site.seen("/") + site.seen("/frame"):
        assert (request.headers["user-agent"], request.headers["accept-language"][:5]) == ("Robot/1", "de-DE")


async def test_a_locale_alone_keeps_the_user_agent_and_stays_in_its_fork(chromium, show, site):
    async with chromium.fork(locale="fr-FR") as fork:
        await fork.new_page(site.page("hello"))
        await show("hello")
    french, plain = (request.headers for request in site.seen("/"))
    assert french["user-agent"] == plain["user-agent"] and "Chrome" in plain["user-agent"]
    assert french["accept-language"].startswith("fr-FR") and "fr" not in plain.get("accept-language", "")


@pytest.mark.parametrize("executable", BINARIES)
async def test_headers_go_to_the_first_site_alone(site, other, executable):
    site["/away"] = Reply(status=302, headers={"Location": f"{other.url}/redirected"})
    site["/back"], site["/frame"], other["/"] = Reply(status=302, headers={"Location": "/frame"}), "frame", "other"
    html = (
        f"<img src={other.url}/image><img src=/away><iframe src=/back></iframe><script>document.cookie='a=b'</script>"
    )
    async with Browser(headers={"X-Key": "k"}, executable=executable) as browser, browser.fork(headers={}) as fork:
        page = await browser.new_page()
        await page.goto(site.page(html), wait_until="load")
        await page.fetch("/api", method="POST", data="body")
        await page.goto(other.url)
        await fork.new_page(site.page("plain", "/fork"))
    assert {"/", "/away", "/back", "/frame", "/api"} <= {one.path for one in site.requests if "x-key" in one.headers}
    assert (site.seen("/api")[0].body, site.seen("/api")[0].headers["cookie"]) == (b"body", "a=b")
    assert other.seen("/image") and other.seen("/redirected")
    assert not any("x-key" in request.headers for request in other.requests + site.seen("/fork"))


async def test_headers_can_be_given_by_site(site, other):
    async with Browser(headers={"*": {"DNT": "1"}, other.url: {"X-Key": "k"}}) as browser:
        page = await browser.new_page()
        await page.goto(site.page(f"<img src={other.url}/image>"), wait_until="load")
    sent = [(one.headers.get("dnt"), one.headers.get("x-key")) for one in site.seen("/") + other.seen("/image")]
    assert sent == [("1", None), ("1", "k")]


@pytest.mark.parametrize("binding", ["first site", "allowed_domains", "pattern"])
async def test_http_credentials_reach_their_own_host_and_no_other(site, other, binding):
    site["/"], other["/frame"], other["/"] = guarded, guarded, guarded
    options = {"http_credentials": {site.url: ("me", "hunter2")} if binding == "pattern" else ("me", "hunter2")}
    if binding == "allowed_domains":
        options |= {"allowed_domains": [site.url], "allowed_resources": [other.url]}
    async with Browser(**options) as browser:
        page = await browser.new_page(site.url)
        assert "Welcome" in (await page.snapshot()).text
        await page.goto(site.page(f"<iframe src={other.url}/frame></iframe>", "/outer"), wait_until="load")
        if binding != "allowed_domains":
            assert (await page.goto(other.url)).status == 401
    assert other.seen("/frame") and not any("authorization" in request.headers for request in other.requests)


@pytest.mark.parametrize("executable", BINARIES)
async def test_wrong_credentials_are_tried_once(site, executable):
    site["/"] = guarded
    async with Browser(http_credentials=("me", "wrong"), executable=executable) as browser:
        assert (await (await browser.new_page()).goto(site.url)).status == 401
    assert ["authorization" in request.headers for request in site.seen("/")] == [False, True]


@pytest.mark.parametrize("allowed", [None, ["http*://shop.test"]], ids=["open", "allowed_domains"])
@pytest.mark.parametrize("kind", ["http", "socks5"])
async def test_http_and_https_go_through_a_proxy_with_a_password(site, kind, allowed):
    site["/"] = "Hello"
    async with serving(lambda *streams: splice(*streams, site.port), tls_for(trustme.CA(), "shop.test")) as secure:
        proxy = Proxy({"shop.test:80": site.port, "shop.test:443": secure}, ("me", "p@ss:w/rd"))
        async with serving(getattr(proxy, kind)) as port:
            options = {"allowed_domains": allowed, "args": ["--ignore-certificate-errors"]}
            async with Browser(proxy=f"{kind}://me:p%40ss%3Aw%2Frd@127.0.0.1:{port}", **options) as browser:
                for scheme in ("https", "http"):
                    assert "Hello" in (await (await browser.new_page(f"{scheme}://shop.test")).snapshot()).text
            async with Browser(proxy=f"{kind}://me:hunter2@127.0.0.1:{port}", **options) as browser:
                page = await browser.new_page()
                if kind == "http":
                    assert (await page.goto("https://shop.test")).status == 407
                else:
                    with pytest.raises(NavigationError, match="did not load") as caught:
                        await page.goto("https://shop.test")
                    assert "hunter2" not in str(caught.value)
    assert [request.headers["host"] for request in site.seen("/")] == ["shop.test"] * 2
    assert not any(name.startswith("proxy") for request in site.requests for name in request.headers)


@pytest.mark.parametrize("executable", BINARIES)
async def test_a_profile_lasts_and_has_one_user_at_a_time(site, tmp_path, executable):
    site["/"] = Reply("in", headers={"Set-Cookie": "id=7; Max-Age=9000"})
    async with Browser(profile=tmp_path / "profile", executable=executable) as browser:
        await (await browser.new_page(site.url)).evaluate("localStorage.token = 't'")
        with pytest.raises(BrowserError, match="profile is in use"):
            await Browser(profile=tmp_path / "profile").start()
    async with Browser(profile=tmp_path / "profile") as browser, browser.fork() as fork:
        await fork.new_page(site.page("fork", "/fork"))
        assert await (await browser.new_page(site.page("again", "/again"))).evaluate("localStorage.token") == "t"
    assert [site.seen(path)[0].headers["cookie"] for path in ("/fork", "/again")] == ["id=7"] * 2


BAD = [
    *[{"headless": "no"}, {"viewport": (0, 5)}, {"viewport": "1280x800"}, {"device_scale": 0}, {"args": "--hunter2"}],
    *[{"locale": "de_DE.UTF-8"}, {"timezone": "Mars/Base"}, {"timezone": "Europe"}, {"user_agent": "a\nb"}],
    *[{"headers": {"X": "hunter2\r\nY: 1"}}, {"headers": {"X": 1}}, {"headers": ["X: hunter2"]}, {"debug_port": 9222}],
    *[{"http_credentials": "me:hunter2"}, {"http_credentials": {"username": "me", "password": "hunter2"}}],
    *[{"proxy": "ftp://me:hunter2@host"}, {"proxy": "http://me:hunter2/x@host"}, {"proxy": {"password": "hunter2"}}],
    *[{"cdp_url": "host:9222?key=hunter2"}, {"cdp_headers": {"X": "hunter2\n"}}, {"allowed_domains": True}],
    *[{"allowed_domains": [], "cdp_url": "ws://host?hunter2"}, {"args": ["--no-proxy-server"], "allowed_domains": []}],
    *[{"profile": 1}, {"state": 1}, {"time_zone": "UTC"}],
    *[{"mobile": "yes"}, {"geolocation": (91, 0)}, {"geolocation": "52,13"}, {"geolocation": (0, float("nan"))}],
    *[{"permissions": "camera"}, {"permissions": ["everything"]}, {"color_scheme": "blue"}, {"extensions": "folder"}],
    *[{"insecure_hosts": True}, {"insecure_hosts": ["a.example"], "cdp_url": "ws://host?hunter2"}],
    {"args": ["--load-extension", "folder"]},
]


@pytest.mark.parametrize("options", BAD, ids=lambda options: next(iter(options)))
def test_a_bad_option_is_named_at_once_and_its_value_is_not(options):
    with pytest.raises(UsageError, match=next(iter(options))) as caught:
        Browser(**options)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_no_repr_shows_a_password():
    browser = Browser(proxy="me:hunter2@host:1", headers={"X": "hunter2"}, http_credentials=("me", "hunter2"))
    assert "hunter2" not in repr([browser, browser.settings, browser.fork()])


def test_patterns_from_a_generator_hold_in_a_fork_too():
    fork = Browser(allowed_domains=(host for host in ["a.example"])).fork()
    assert fork.settings.allowed_pages.patterns == ("a.example",)


async def test_a_chosen_debug_port_is_used_and_only_a_fork_of_an_attached_browser_is_granted_anything(site):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    async with Browser(debug_port=True, args=[f"--remote-debugging-port={port}"]) as running:
        assert running.cdp_url == f"http://127.0.0.1:{port}"
        attached = Browser(cdp_url=running.cdp_url, geolocation=(1, 2))
        with pytest.raises(UsageError, match="your own tabs"):
            async with attached:
                pass
        async with attached.fork() as fork:
            page = await fork.new_page(site.page("Here"))
            where = "new Promise(done => navigator.geolocation.getCurrentPosition(at => done(at.coords.longitude)))"
            assert await page.evaluate(where) == 2
