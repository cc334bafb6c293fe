"""A page behaves the same with the shim as without: each probe runs in both, and the answers are compared."""

import pytest

from tests.support.site import Reply
from webhand.browser.core import isolated_world

PROBES = """async () => {
  const seen = {}, sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  const probe = async (name, run) => {
    try { seen[name] = await run() } catch (error) { seen[name] = `${error.name}: ${error.message}` }
  };
  const next = (type) => new Promise((done) => addEventListener(type, done, {once: true}));
  const unhandled = [];
  addEventListener("unhandledrejection", (event) => unhandled.push(event.reason.name));
  const aborted = {signal: AbortSignal.abort()};
  await probe("rejections", async () => {
    fetch("/ok", aborted).catch(() => {});
    fetch("http://not an address/");
    await next("unhandledrejection");
    await sleep(20);
    return unhandled;
  });
  await probe("timer's this", () => new Promise((done) =>
    setTimeout(function (...args) { done([this === window, args]) }, 0, 1, 2)));
  await probe("timer's error", async () => (setTimeout(() => { throw Error("mine") }), (await next("error")).message));
  await probe("timer of text", () => new Promise((done) => ((window.end = done), setTimeout("end(7)"))));
  await probe("no arguments", () => setTimeout());
  await probe("wrong this", () => setTimeout.call({}, () => {}));
  await probe("cleared by text", async () => {
    let ran = false;
    clearInterval(String(setTimeout(() => (ran = true))));
    return sleep(20).then(() => ran);
  });
  await probe("conversions", async () => {
    const asked = [];
    setTimeout(() => {}, {valueOf: () => asked.push("delay")});
    await fetch({toString: () => (asked.push("url"), "/ok")}, {get method() { return asked.push("method"), "GET" }});
    return asked;
  });
  await probe("bad fetch", () => fetch(Symbol()).catch((error) => "rejected " + error.name));
  await probe("bad reader", () => Response.prototype.json.call(undefined).catch((error) => "rejected " + error.name));
  await probe("xhr", () => new Promise((done) => {
    const request = new XMLHttpRequest(), events = [];
    for (const type of ["readystatechange", "load"]) request.addEventListener(type, () => events.push(type));
    request.onloadend = () => done([events, request.status]);
    events.push(request.open("GET", "/ok"), request.send());
  }));
  await probe("unopened xhr", () => new XMLHttpRequest().send());
  await probe("channel", () => new MessageChannel().constructor === MessageChannel);
  await probe("looks", () => [fetch, setTimeout, close].concat(Function.toString)
    .map((f) => [f.name, f.length, `${f}`]));
  await probe("promise", () => fetch("/ok") instanceof Promise);
  await probe("globals", () => Object.getOwnPropertyNames(window).sort());
  await probe("handler", () => ((document.body.onclick = probe), document.body.onclick === probe));
  return seen;
}"""


async def test_the_page_cannot_tell_by_behaviour(show, site, browser, monkeypatch):
    site["/ok"] = "ok"
    html = f"<body><script>var probes = {PROBES}</script>"
    shimmed = await (await show(html)).evaluate("probes()")
    monkeypatch.setattr(isolated_world, "main_world_source", lambda: "")
    assert shimmed == await (await browser.new_page(site.url)).evaluate("probes()")
    assert shimmed["rejections"] == ["TypeError"]


@pytest.mark.parametrize(
    "meddling",
    [
        "Array.prototype.toJSON = () => 'mine'; JSON.stringify = null",
        "window.URL = window.Promise = window.CustomEvent = window.Request = window.Element = null",
        "var event = 1; const native = setTimeout; setTimeout = (...args) => native(...args)",
    ],
)
async def test_a_page_that_replaces_built_ins_is_still_waited_for(show, site, meddling):
    site["/slow"] = Reply("ok", delay=0.1)
    page = await show(f"""<button>Go</button><script>{meddling}; document.querySelector('button').addEventListener(
        'click', () => setTimeout(() => fetch('/slow').then(() => document.body.append('Arrived')), 50))</script>""")
    assert "Arrived" in (await page.click("button")).text
