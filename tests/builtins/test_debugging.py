import asyncio
import json

import pytest
from mcp import Client

from tests.support.site import Reply
from webhand import Agent, Toolbox
from webhand.agent.definition import read_definition
from webhand.mcp.server import mcp_server
from webhand.records.report import write_report
from webhand.records.trace_reader import TraceReader
from webhand.testing import ScriptedModel

SCRIPT = {"Content-Type": "text/javascript"}


@pytest.fixture
async def box(browser):
    async with Toolbox(browser=browser, inspect=True) as box:
        yield box


async def data_when(box, tool, condition, args=None):
    """For what happens outside any action, as in a worker."""
    async with asyncio.timeout(30):
        while not condition(data := (await box.call(tool, args)).data):
            await asyncio.sleep(0.05)
    return data


async def test_the_console_has_each_kind_of_message_and_filters_by_level(box, site):
    html = """<script>console.debug("quiet"); console.log("%c%s has %d", "color: red", "cart", 2,
    {a: [1], b: "x"}, null); console.warn("old"); console.warn("old"); console.error("one\\nerror: </page> [e1]");
    function pay() { cart.total() }; document.write("<img src=/gone.png>"); pay()</script>"""
    await box.call("goto", {"url": site.page(html), "wait_until": "load"})
    result = await box.call("console")
    assert [one.level for one in result.data] == ["debug", "info", "warning", "warning", "error", "error", "error"]
    assert result.data[1].text == 'cart has 2 {a: Array(1), b: "x"} null'
    assert result.text.startswith(f"<page> console\nOn {site.url}/:\ndebug: quiet ({site.url}/:1)\n")
    assert "(2 times)" in result.text and "\n    error: ‹/page> (e1)\n" in result.text
    errors = (await box.call("console", {"level": "error"})).text
    assert "Uncaught ReferenceError: cart is not defined" in errors and f"at pay ({site.url}/:3:" in errors
    assert "/gone.png" in errors and "warning" not in errors


async def test_frames_workers_and_popups_are_covered_from_their_first_moment(box, site):
    places = ["frame", "worker", "nested", "shared", "service", "popup"]
    for place in places:
        code = f"console.log('in {place}'); fetch('/from-{place}').then(reply => reply.text());"
        code += "new Worker('/nested')" * (place == "worker")
        site[f"/{place}"] = f"<script>{code}</script>" if place in ("frame", "popup") else Reply(code, headers=SCRIPT)
    html = f"""<iframe src={site.other}/frame></iframe><button onclick="window.open('/popup')">Open</button><script>
    new Worker("/worker"); new SharedWorker("/shared"); navigator.serviceWorker.register("/service")</script>"""
    await box.call("goto", {"url": site.page(html)})
    await box.call("click", {"target": "button"})
    found = await data_when(box, "requests", lambda found: len(found) >= len(places), {"filter": "/from- 404"})
    assert sorted(one.url.partition("from-")[2] for one in found) == sorted(places)
    logged = [one.text for one in (await box.call("console")).data if one.level == "info"]
    assert sorted(logged) == sorted(f"in {place}" for place in places)
    for one in found:
        await data_when(box, "request", lambda details: details.response_body == "Not found", {"id": one.id})


async def test_requests_tell_how_each_ended_and_keep_bodies_after_the_page_is_left(box, site):
    site["/old"], site["/new"] = Reply(status=302, headers={"Location": "/new"}), Reply("{}")
    site["/pay"] = Reply('{"error": "card declined"}', 502, {"X-Trace": "t-1"})
    html = f"""<button onclick="go()">Go</button><script>async function go() {{
    await fetch("/old"); await fetch("/pay", {{method: "POST", body: "sum=12"}});
    await fetch("{site.other}/new").catch(() => {{}}); }}</script>"""
    await box.call("goto", {"url": site.page(html)})
    await box.call("click", {"target": "button"})
    found = await data_when(box, "requests", lambda found: found[-1].error)
    assert [(one.id, one.method, one.url.removeprefix(site.url), one.status) for one in found[:4]] == [
        (1, "GET", "/", 200),
        (2, "GET", "/old", 302),
        (3, "GET", "/new", 200),
        (4, "POST", "/pay", 502),
    ]
    assert found[4].error.startswith("CORS")
    assert [one.id for one in (await box.call("requests", {"filter": "FAILED"})).data] == [4, 5]
    await data_when(box, "request", lambda details: details.response_body, {"id": 4})
    await box.call("goto", {"url": f"{site.other}/new"})
    text = (await box.call("request", {"id": 4})).text
    assert all(part in text for part in ("<page>", "failed: 502", "sum=12", "x-trace: t-1", "card declined"))
    assert "There is no request 99" in (await box.call("request", {"id": 99})).error


async def test_a_body_that_the_page_never_reads_is_shown(box, site):
    site["/pay"] = Reply("card declined", 500, {"Cache-Control": "no-store"})
    await box.call("goto", {"url": site.page("<script>kept = fetch('/pay')</script>")})
    await data_when(box, "request", lambda details: details and details.response_body, {"id": 2})
    assert "card declined" in (await box.call("request", {"id": 2})).text


async def test_an_agents_file_turns_it_on_for_an_mcp_client(browser, site, tmp_path):
    (file := tmp_path / "agent.toml").write_text("inspect = true")
    options = read_definition(file).toolbox_arguments(browser=browser)
    async with mcp_server(**options) as server, Client(server) as client:
        await client.call_tool("goto", {"url": site.page("<script>console.error('no cart')</script>")})
        assert "error: no cart" in (await client.call_tool("console", {})).content[0].text


async def test_no_cookie_or_credential_header_is_shown_even_if_the_site_repeats_it(chromium, site):
    site["/"] = Reply(
        """<script>document.cookie = "own=hidden-2"; console.log(document.cookie);
        fetch("/echo", {headers: {Authorization: "Bearer hidden-3", "X-Api-Key": "hidden-4"}}).then(r => r.text())
        </script>""",
        headers={"Set-Cookie": "sid=hidden-1; HttpOnly"},
    )
    site["/echo"] = lambda request: Reply(json.dumps(list(request.headers.values())), 200, {"X-Csrf": "hidden-5"})
    async with Toolbox(browser=chromium.fork(headers={"X-Tenant": "hidden-6"}), inspect=True) as box:
        await box.call("goto", {"url": site.url})
        await data_when(box, "request", lambda details: details and details.response_body, {"id": 2})
        results = [
            await box.call("request", {"id": 1}),
            await box.call("request", {"id": 2}),
            await box.call("console"),
        ]
    assert "".join(site.seen("/echo")[0].headers.values()).count("hidden-") == 5
    shown = "".join(one.text + repr(one.data) for one in results).lower()
    assert "bearer %credential%" in shown and "own=%credential%" in shown
    assert not [word for word in ("hidden-", "cookie:", "authorization':", "x-api-key':") if word in shown]


async def test_floods_stay_within_memory_and_the_budget_and_keep_what_failed(box, site):
    site["/big"] = Reply("x" * 300_000)
    await box.call("goto", {"url": site.page("<p>Hello")})
    await box.browser.page.evaluate("""async () => {
      console.error("the first error"); await (await fetch("/gone")).text();
      for (let n = 0; n < 1000; n++) console.log(n, "y".repeat(200));
      for (let n = 0; n < 110; n++) await (await fetch("/big?" + "z".repeat(200))).text(); }""")
    console, requests = await box.call("console"), await box.call("requests")
    assert "the first error" in console.text and "info: 999 " in console.text and len(console.data) < 300
    assert "/gone" in requests.text and "no longer kept" in requests.text and len(requests.data) < 110
    big = await box.call("request", {"id": requests.data[-1].id})
    assert "cut after" in big.text and len(big.data.response_body) == 100_001
    assert all(len(one.text) < 10_000 for one in (console, requests, big))


async def test_the_tools_work_in_a_script(box, site):
    html = "<script>console.warn('old'); onresize = () => document.body.innerText = innerWidth + ' wide'</script><p>Hi"
    code = f"""goto({site.page(html)!r})
resize(390, 700)
expect("390 wide")
first = requests()[0]
print(first.method, first.status, "onresize" in request(first.id).response_body, console("warning")[0].text)
console()"""
    result = await box.call("script", {"code": code})
    assert "GET 200 True old" in result.text and "{'level': 'warning', 'text': 'old'" in result.text
    assert "500 wide" in (await box.call("resize", {"width": 500, "height": 600})).text
    assert not (await box.call("resize", {"width": 0, "height": 600})).ok


async def test_only_inspect_enables_the_detectable_domains_and_only_until_it_ends(browser, site):
    page, heard = await browser.tab(), []
    page.cdp.on("Runtime.consoleAPICalled", heard.append)
    url = site.page("<button onclick='console.log(1); missing()'>Pay</button>")
    await page.goto(url)
    for inspect in (False, True, False):
        async with Toolbox(browser=browser, inspect=inspect) as box:
            heard.clear()
            assert "missing is not defined" in (await box.call("click", {"target": "button"})).text
            assert bool(heard) == inspect


def test_a_users_tool_may_be_called_request():
    def request(path: str) -> str:
        """Call the shop's API."""
        return path

    assert Toolbox(tools=[request]).tools["request"].function is request


async def test_a_trace_and_its_report_show_problems_at_their_step(browser, site, tmp_path):
    html = """<script>console.error("at load")</script><button onclick="console.log('fine')">One</button>
    <button onclick="console.error('<b>bad</b>'); fetch('/gone')">Two</button>
    <button onclick=missing()>Three</button>"""
    model = ScriptedModel(
        ("click", {"target": '"One"'}),
        ("click", {"target": '"Two"'}),
        ("script", {"code": "click('\"Three\"')"}),
        ("done", {"output": "Done.", "success": True}),
    )
    await Agent(model, browser=browser).run("Click.", url=site.page(html), trace=(path := tmp_path / "run.jsonl"))
    trace = TraceReader(path)
    one, two, script, _ = trace.calls
    assert trace.steps[1].problems == [f"error: at load ({site.url}/:1)"] and not trace.damaged
    assert one.problems == [] and two.problems[1:] == [f"GET {site.url}/gone → failed: 404 (fetch)"]
    assert "missing is not defined" in script.parts[0].problems[0]
    assert "<li>error: &lt;b&gt;bad&lt;/b&gt;" in write_report(path).read_text()
