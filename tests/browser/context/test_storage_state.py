import asyncio
import json
import os

import pytest
from playwright.async_api import async_playwright

from tests.support.network import eventually
from tests.support.site import Reply
from webhand import Browser
from webhand.cdp.executable import find_browser
from webhand.errors import BrowserError, UsageError
from webhand.storage import write_private

SIGN_IN = """async () => {
  document.cookie = "session=s1";
  document.cookie = "lasting=l1; Max-Age=9000; SameSite=Strict";
  document.cookie = "chips=p1; Secure; SameSite=None; Partitioned";
  localStorage.token = "t'\\"😀\\ud800";
  localStorage.setItem("theme", "dark");
  const opening = indexedDB.open("auth", 3);
  opening.onupgradeneeded = () => {
    const users = opening.result.createObjectStore("users", { keyPath: "id", autoIncrement: true });
    users.createIndex("byName", ["first", "last"], { unique: true });
    users.add({ first: "Ada", last: "L", tags: [null, 1.5] });
    const rich = { when: new Date(5), big: 7n, bytes: new Uint16Array([1, 2, 3]).subarray(1), no: undefined,
      map: new Map([["k", [1]]]), set: new Set([2]), nan: NaN, re: /a/g, raw: new Uint8Array([9]).buffer };
    rich.self = rich;
    const misc = opening.result.createObjectStore("misc");
    misc.add(rich, new Date(1));
    misc.add(0, "zero");
  };
  await new Promise((done) => (opening.onsuccess = done));
  opening.result.close();
}"""
READ = """async () => {
  const got = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
  const db = await got(indexedDB.open("auth"));
  const store = (name) => db.transaction(name).objectStore(name);
  const r = await got(store("misc").get(new Date(1)));
  return [localStorage.token === "t'\\"😀\\ud800", localStorage.getItem("theme"), db.version,
    await got(store("users").index("byName").get(["Ada", "L"])), await got(store("misc").get("zero")),
    [r.when.getTime(), r.big === 7n, [...r.bytes], "no" in r, r.map.get("k"), r.set.has(2), Object.is(r.nan, NaN),
     String(r.re), [...new Uint8Array(r.raw)], r.self === r]];
}"""
STORED = [
    *[True, "dark", 3, {"id": 1, "first": "Ada", "last": "L", "tags": [None, 1.5]}, 0],
    [5, True, [2, 3], True, [1], True, True, "/a/g", [9], True],
]
COOKIES = {"hidden=h1", "session=s1", "lasting=l1", "chips=p1"}


@pytest.fixture
def app(site):
    site["/in"] = Reply("in", headers={"Set-Cookie": "hidden=h1; HttpOnly"})
    site["/app"] = "app"
    return site


@pytest.fixture
async def saved(browser, app, tmp_path):
    page = await browser.new_page(f"{app.url}/in")
    await page.evaluate(SIGN_IN)
    await browser.save_state(path := tmp_path / "new" / "login.json")
    return path


async def is_signed_in(page, app):
    await page.goto(f"{app.url}/app")
    assert set(app.seen("/app")[-1].headers["cookie"].split("; ")) == COOKIES
    assert await page.evaluate(READ) == STORED
    return True


def comparable(path):
    state = json.loads(path.read_text())
    for origin in state["origins"]:
        origin["localStorage"].sort(key=str)
    return {one["name"]: one | {"expires": one["expires"] > 0} for one in state["cookies"]}, state["origins"]


async def test_a_login_is_restored_in_many_forks_at_once(chromium, app, saved):
    async def visit():
        async with chromium.fork(state=saved) as fork:
            return await is_signed_in(await fork.tab(), app) and len(fork.pages) == 1 and not fork.events.count

    assert await asyncio.gather(*(visit() for _ in range(5))) == [True] * 5
    assert saved.stat().st_mode & 0o777 == 0o600


async def test_playwright_reads_our_file_and_writes_the_same_and_we_read_that(chromium, app, saved, tmp_path):
    async with async_playwright() as playwright:
        theirs = await playwright.chromium.launch(executable_path=find_browser())
        context = await theirs.new_context(storage_state=saved)
        assert await is_signed_in(await context.new_page(), app)
        (again := tmp_path / "again.json").write_text(json.dumps(await context.storage_state(indexed_db=True)))
        await theirs.close()
    assert comparable(again) == comparable(saved)
    async with chromium.fork(state=again) as fork:
        assert await is_signed_in(await fork.tab(), app)


@pytest.mark.parametrize("executable", ["chromium-headless-shell", "chromium"])
async def test_an_origin_that_is_never_visited_is_kept_and_gets_no_request(app, saved, tmp_path, executable):
    app.requests.clear()
    async with Browser(state=saved, allowed_domains=[], executable=executable) as browser:
        await browser.save_state(tmp_path / "again.json")
        assert (browser.pages, browser.blocked) == ([], [])
    assert comparable(tmp_path / "again.json") == comparable(saved)
    assert app.requests == []


async def test_saving_wakes_no_service_worker_and_covers_closed_tabs(browser, site, tmp_path):
    worker = "onfetch = (event) => event.respondWith(fetch('/woken'))"
    site["/worker.js"] = Reply(worker, headers={"Content-Type": "text/javascript"})
    page = await browser.new_page(site.page("hello"))
    await page.evaluate("localStorage.a = 1, navigator.serviceWorker.register('/worker.js')")
    await page.evaluate("navigator.serviceWorker.ready.then(() => 1)")
    await page.close()
    await browser.save_state(tmp_path / "login.json")
    assert comparable(tmp_path / "login.json")[1][0]["localStorage"] == [{"name": "a", "value": "1"}]
    assert not site.seen("/woken")


async def test_the_login_is_back_after_chromium_died_and_its_file_is_not_emptied(app, saved):
    async with Browser(state=saved, allowed_domains=[app.url]) as browser:
        page, before = await browser.tab(), saved.read_bytes()
        page.cdp.connection.root.send("Browser.crash")
        await eventually(lambda: page.closed)
        with pytest.raises(BrowserError, match="Nothing was saved"):
            await browser.save_state(saved)
        assert saved.read_bytes() == before
        assert await is_signed_in(await browser.tab(), app)


async def test_saving_after_closing_does_not_empty_the_file(browser, saved):
    before = saved.read_bytes()
    async with browser.fork() as fork:
        await fork.start()
    with pytest.raises(UsageError, match="Save inside"):
        await fork.save_state(saved)
    assert saved.read_bytes() == before


async def test_the_encoding_of_earlier_playwrights_is_read(chromium, site):
    items = {"a": [{"d": "1970-01-01T00:00:00.007Z"}], "id": 2}
    value = {"o": [{"k": "items", "v": items}, {"k": "same", "v": {"ref": 2}}], "id": 1}
    store = {"name": "s", "autoIncrement": False, "indexes": [], "records": [{"key": 1, "valueEncoded": value}]}
    state = {"origins": [{"origin": site.url, "indexedDB": [{"name": "d", "version": 1, "stores": [store]}]}]}
    read = """new Promise((done) => (indexedDB.open("d").onsuccess = (e) =>
      (e.target.result.transaction("s").objectStore("s").get(1).onsuccess = ({ target: { result } }) =>
        done([result.items[0].getTime(), result.same === result.items]))))"""
    async with chromium.fork(state=state) as fork:
        assert await (await fork.new_page(site.page("hello"))).evaluate(read) == [7, True]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "no such file"),
        (b" \n", "empty"),
        (b'{"cookies": [{"name": "id", "value": "hunter2', "cut short"),
        (b"SQLite format 3\0\xff hunter2", "not JSON"),
        (b'{"hunter2": "hunter2"}', "neither cookies nor origins"),
        (b'[{"name": "id", "value": "hunter2"}]', "top level"),
        (b'{"cookies": [{"name": "id", "value": ["hunter2"]}]}', "cookies.0.value"),
        (b'{"origins": [{"origin": "file:///hunter2"}]}', "origins.0.origin"),
    ],
)
def test_a_bad_file_gives_one_error_without_its_values(tmp_path, content, said):
    if content:
        (tmp_path / "login.json").write_bytes(content)
    with pytest.raises(UsageError, match=f"login.json is not a saved login: .*{said}.*webhand login") as caught:
        Browser(state=tmp_path / "login.json")
    assert "hunter2" not in str(caught.value) and caught.value.__context__ is None


async def test_a_cookie_that_chromium_refuses_is_an_error_without_its_value(chromium):
    async with chromium.fork(state={"cookies": [{"name": "id", "value": "hunter2"}]}) as fork:
        with pytest.raises(UsageError, match="refused a cookie") as caught:
            await fork.start()
    assert "hunter2" not in str(caught.value)


def test_a_write_that_fails_leaves_the_earlier_version(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError

    write_private(tmp_path / "file", "first")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError):
        write_private(tmp_path / "file", b"second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


async def test_same_site_is_read_as_cookie_exports_spell_it(chromium, site):
    spellings = {"lax": "Lax", "STRICT": "Strict", "no_restriction": "None", "unspecified": "Lax", None: "Lax"}
    place = {"value": "1", "domain": "127.0.0.1", "path": "/"}
    cookies = [{"name": str(one), "sameSite": one, "secure": True, **place} for one in spellings]
    cookies.append({"name": "insecure", "sameSite": "no_restriction", **place})
    async with chromium.fork(state={"cookies": cookies}) as browser:
        page = await browser.new_page(site.page("Home"))
        kept = {one["name"]: one.get("sameSite") for one in (await page.cdp.send("Network.getCookies"))["cookies"]}
    assert kept == {str(one): meant for one, meant in spellings.items()} | {"insecure": None}
    with pytest.raises(UsageError, match="'Strict', 'Lax' or 'None'"):
        await Browser(state={"cookies": [{"name": "a", "sameSite": "loose", **place}]}).start()
