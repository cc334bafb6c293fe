import pytest

from tests.support.network import eventually
from tests.support.site import Reply
from webhand import Browser
from webhand.browser.options import PERMISSIONS
from webhand.errors import ActionError

BINARIES = ["chromium-headless-shell", "chromium"]
LOOK = """<script>navigator.geolocation.getCurrentPosition(async ({ coords }) => fetch('/look' + location.pathname, {
  method: 'POST', body: JSON.stringify({
    position: [coords.latitude, coords.longitude], dark: matchMedia('(prefers-color-scheme: dark)').matches,
    touch: navigator.maxTouchPoints > 0 && matchMedia('(pointer: coarse)').matches,
    phone: navigator.userAgent.includes('Mobile') && navigator.userAgentData.mobile,
    notifications: (await navigator.permissions.query({ name: 'notifications' })).state }) }))</script>"""
TAPPED = """<button style='margin: 1500px 0 0 900px' ontouchstart='this.touched = true'
  onclick="fetch(`/tap?touched=${this.touched}&by=${event.pointerType}`); this.textContent = 'Done'">{}</button>"""


@pytest.mark.parametrize("executable", BINARIES)
async def test_every_tab_popup_frame_and_worker_of_a_fork_is_the_same_device(site, executable):
    options = {"mobile": True, "geolocation": (-33.9, 151), "color_scheme": "dark", "permissions": ["notifications"]}
    site["/frame"] = site["/popup"] = site["/opened"] = LOOK
    site["/worker.js"] = Reply("fetch('/from-worker')", headers={"Content-Type": "text/javascript"})
    site["/top"] = f"""{LOOK}<iframe src={site.other}/frame allow=geolocation></iframe>
        <a href={site.other}/popup target=_blank>Link</a><button onclick="window.open('/opened')">Open</button>
        <script>navigator.serviceWorker.register('/worker.js')</script>"""
    paths = ["/top", "/frame", "/popup", "/opened"]
    async with Browser(executable=executable, **options) as browser, browser.fork() as fork:
        page = await fork.new_page(f"{site.url}/top")
        assert await page.evaluate("[innerWidth, innerHeight, devicePixelRatio]") == [412, 915, 2]
        await eventually(lambda: site.seen("/look/top") and site.seen("/look/frame") and site.seen("/from-worker"))
        for target, path in (('link "Link"', "/look/popup"), ('button "Open"', "/look/opened")):
            fork.switch_to(page)
            assert "permission" not in (await page.click(target)).text
            await eventually(lambda path=path: site.seen(path))
    expected = {"position": [-33.9, 151], "dark": True, "touch": True, "phone": True, "notifications": "granted"}
    assert {path: site.seen(f"/look{path}")[0].json for path in paths} == dict.fromkeys(paths, expected)
    assert not [p for p in [*paths, "/from-worker"] if "Mobile" not in site.seen(p)[0].headers["user-agent"]]


@pytest.mark.parametrize("executable", BINARIES)
async def test_a_click_on_a_phone_is_a_tap(site, executable):
    site["/frame"] = TAPPED.replace("{}", "Inner")
    async with Browser(mobile=True, executable=executable) as browser:
        page = await browser.new_page()
        html = f"<iframe src={site.other}/frame></iframe>{TAPPED.replace('{}', 'Outer')}"
        await page.goto(site.page(html), wait_until="load")
        for name in ("Inner", "Outer"):
            assert "Done" in (await page.click(f'button "{name}"')).text
        await eventually(lambda: len(site.seen("/tap")) == 2)
    assert [request.query for request in site.seen("/tap")] == [{"touched": "true", "by": "touch"}] * 2


async def test_what_a_fork_is_granted_stays_in_that_fork(chromium, show, site):
    states = f"Promise.all({list(PERMISSIONS)}.map(async name => (await navigator.permissions.query({{name}})).state))"
    ask = "<button onclick='navigator.geolocation.getCurrentPosition(() => {})'>Locate</button>"
    async with chromium.fork(permissions=PERMISSIONS, geolocation=(0, 0), mobile=True, viewport=(300, 500)) as fork:
        granted, plain = await fork.new_page(site.page(ask)), await show(ask)
        assert dict(zip(PERMISSIONS, await granted.evaluate(states), strict=True)) == dict.fromkeys(
            PERMISSIONS, "granted"
        )
        assert "none was given" not in (await granted.click("button")).text
        assert "none was given" in (await plain.click("button")).text
        assert (await plain.evaluate(states))[PERMISSIONS.index("geolocation")] != "granted"
        device = "[innerWidth, navigator.maxTouchPoints]"
        assert [await page.evaluate(device) for page in (granted, plain)] == [[300, 5], [1280, 0]]


async def test_a_tap_allows_for_what_leaving_a_field_does_to_its_target(chromium, site):
    html = """<input id=f onblur='e.hidden = false; send.disabled = value == `bad`'>
        <p id=e hidden style='height:60px'>Too short</p><p><button id=cancel onclick='clicks.push(id)'>Cancel</button>
        <button id=send onclick='clicks.push(id)'>Send</button><script>var clicks = []</script>"""
    async with chromium.fork(mobile=True) as fork:
        page = await fork.new_page(site.page(html))
        await page.fill("#f", "x")
        await page.click("#cancel")
        await page.fill("#f", "bad")
        with pytest.raises(ActionError, match="disabled"):
            await page.click("#send")
        assert await page.evaluate("clicks") == ["cancel"]
