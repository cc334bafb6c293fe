import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.acting import user as user
from tests.support.site import Reply
from webhand.browser.input import dispatch as devices

FILE = Reply(
    "a,b", delay=0.1, headers={"Content-Disposition": "attachment; filename=report.csv", "Content-Type": "text/csv"}
)


async def test_a_navigation_says_how_it_ended(user, site):
    site["/empty"], site["/bare"] = Reply(status=204), Reply(status=500)
    await user.open("<a href=/empty>Nothing</a> <a href=/missing>Broken</a>")
    assert "204" in (await user.do("goto", url=f"{site.url}/empty")).text
    assert "204" in (await user.on("Nothing")).text
    assert "same page" in (await user.do("goto", url=f"{site.url}/#part")).text
    assert "404" in (await user.on("Broken")).text
    assert (await user.do("goto", url=f"{site.url}/missing")).data.status == 404
    assert (await user.do("goto", url=f"{site.url}/bare")).data.status == 500


async def test_a_refused_connection_is_named(user):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/"
        assert "ERR_CONNECTION_REFUSED" in await user.fail("goto", url=url)
        await user.open(f"<a href={url}>Away</a>")
        assert "ERR_CONNECTION_REFUSED" in (await user.on("Away")).text


async def test_a_bad_certificate_is_named(user, tmp_path):
    pem = tmp_path / "self.pem"
    make = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([shutil.which("openssl"), *make, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    def greet():
        with suppress(OSError):
            while True:
                client = server.accept()[0]
                with suppress(OSError):
                    context.wrap_socket(client, server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=greet, daemon=True).start()
        assert "ERR_CERT_" in await user.fail("goto", url=f"https://127.0.0.1:{server.getsockname()[1]}/")


async def test_a_page_that_never_answers_or_never_finishes(user, site):
    site["/mute"], site["/endless"] = Reply(hang="before"), Reply("<h1>So far</h1>" + " " * 2000, hang="after")
    assert "timed out" in await user.fail("goto", url=f"{site.url}/mute", timeout=0.3)
    text = (await user.do("goto", url=f"{site.url}/endless", timeout=2)).text
    assert "So far" in text and "Still pending: the loading" in text
    site["/picture"] = "<img src=/mute>"
    assert "timed out" in await user.fail("goto", url=f"{site.url}/picture", wait_until="load", timeout=0.5)
    assert "Well" in (await user.open("Well")).text


async def test_history_and_reloading(user, site):
    await user.open("One", "/1")
    assert "no page to go back" in await user.fail("back")
    await user.open("<a href=#x>Two</a>", "/2")
    await user.on("Two")
    assert (await user.do("back")).data.url == f"{site.url}/2"
    assert "One" in (await user.do("back")).text
    assert "Two" in (await user.do("forward")).text
    site["/2"] = "Anew"
    assert "Anew" in (await user.do("reload", ignore_cache=True)).text


async def test_http_authentication_and_permissions_are_reported_and_not_granted(user, site):
    site["/private"] = Reply("No entry", 401, {"WWW-Authenticate": 'Basic realm="x"'})
    assert "401" in (await user.box.call("goto", {"url": f"{site.url}/private"})).text
    await user.open("<button onclick='navigator.geolocation.getCurrentPosition(() => (got = 1))'>Locate</button>")
    assert "permission to use location" in (await user.on("Locate")).text
    assert await user.js("window.got") is None


@pytest.mark.parametrize(("ask", "answer", "sent"), [
    ("confirm('Sure?')", {"accept": False}, "false"),
    ("prompt('Sure?')", {"accept": True, "text": "Ada"}, "Ada"),
])  # fmt: skip
async def test_a_question_is_left_to_the_dialog_tool(user, site, ask, answer, sent):
    site["/said"] = Reply("ok", delay=0.1)
    await user.open(f"""<button onclick="fetch('/said?a=' + {ask}).then(() => this.after('Heard'))">Ask</button>""")
    assert "Sure?" in (await user.on("Ask")).text
    for tool, args in {"snapshot": {}, "click": {"target": "button"}, "press": {"keys": "a"}, "reload": {}}.items():
        assert "dialog is open" in await user.fail(tool, **args)
    assert not site.seen("/said")
    assert "Heard" in (await user.do("dialog", **answer)).text
    assert site.seen("/said")[0].query == {"a": sent}


@pytest.mark.parametrize(
    ("html", "tool", "args"),
    [
        ("<select id=it onchange=ACT><option>A<option>B</select>", "select", {"option": "B"}),
        ("<input id=it oninput=ACT>", "fill", {"value": "x"}),
        ("<input id=it onchange=ACT>", "fill", {"value": "x"}),
        ("<input id=it type=date onchange=ACT>", "fill", {"value": "2027-03-14"}),
        ("<input id=it type=checkbox onclick=ACT>", "fill", {"value": "true"}),
        ("<input id=it onkeydown=ACT>", "type", {"text": "x"}),
        ("<p id=it onmouseover=ACT>Here</p>", "hover", {}),
        ("<p id=it onmousedown=ACT>Here</p>", "hold", {"seconds": 0.2}),
        ("<p id=it style='height:3000px' onwheel=ACT>Here</p>", "scroll", {}),
    ],
)
async def test_any_action_may_navigate_or_bring_up_a_question(user, site, html, tool, args):
    site["/next"] = "Next page"
    await user.open(html.replace("ACT", "location='/next'"))
    assert "Next page" in (await user.do(tool, target="#it", **args)).text
    await user.open(html.replace("ACT", "window.asked??=confirm('Sure?')"))
    assert "Sure?" in (await user.do(tool, target="#it", **args)).text
    await user.do("dialog", accept=True)
    assert await user.js("asked") is True


async def test_an_alert_is_reported_and_closed(user):
    assert "Hello" in (await user.open("<script>alert('Hello')</script><a href=# onclick='alert(`Again`)'>Go</a>")).text
    assert "Again" in (await user.on("Go")).text


async def test_a_question_while_loading_or_from_a_frame(user, site):
    assert "Enter?" in (await user.open("<script>document.write(confirm('Enter?') ? 'Inside' : 'Out')</script>")).text
    assert "Inside" in (await user.do("dialog", accept=True)).text
    site["/inner"] = "<button onclick='confirm(`Really?`) && this.after(`Agreed`)'>Ask</button>"
    await user.open(f"<iframe src={site.other}/inner></iframe>")
    await user.do("wait", text="Ask")
    assert "Really?" in (await user.on("Ask")).text
    assert "Agreed" in (await user.do("dialog", accept=True)).text


@pytest.mark.parametrize("way", ["goto", "click"])
async def test_beforeunload_is_asked_and_both_answers_hold(user, site, way):
    site["/next"] = Reply("Next page", delay=0.1)
    await user.open("<input id=f><a href=/next>Leave</a><script>onbeforeunload = (e) => e.preventDefault()</script>")
    await user.do("type", target="#f", text="draft")
    args = {"url": f"{site.url}/next"} if way == "goto" else {"target": "a"}
    assert "beforeunload" in (await user.do(way, **args)).text
    stayed = await user.do("dialog", accept=False)
    assert await user.js("f.value") == "draft" and not site.seen("/next") and not stayed.data.pending
    await user.do(way, **args)
    assert "Next page" in (await user.do("dialog", accept=True)).text


@pytest.mark.parametrize(
    "opening",
    [
        "<a href=URL target=_blank>Open</a>",
        "<button onclick=\"setTimeout(() => window.open('URL'), 100)\">Open</button>",
    ],
)
async def test_a_new_tab_is_reported_and_shown(user, site, browser, opening):
    site["/new"] = Reply("Fresh tab", delay=0.2)
    await user.open(opening.replace("URL", f"{site.other}/new"))
    text = (await user.on("Open")).text
    assert "new tab" in text and "Fresh tab" in text and browser.page.url.endswith("/new")


@pytest.mark.parametrize("origin", ["url", "other"])
@pytest.mark.parametrize("handing", ["opener.postMessage(1, '*')", "opener.location = 'HOME/welcome'"])
async def test_a_login_popup_closes_itself_and_its_opener_is_shown(user, site, browser, handing, origin):
    site["/welcome"] = Reply("Welcome Ada", delay=0.2)
    site["/login"] = f"""<button onclick="{handing.replace("HOME", site.url)}; window.close()">Allow</button>"""
    await user.open(f"""<button onclick="window.open('{getattr(site, origin)}/login', 'w', 'popup')">Sign in</button>
        <script>onmessage = async () => document.body.append(await (await fetch('/welcome')).text())</script>""")
    await user.on("Sign in")
    text = (await user.on("Allow")).text
    assert "closed" in text and "Welcome Ada" in text and len(browser.pages) == 1


async def test_a_tab_that_is_not_active_can_be_worked(user, site, browser):
    site["/new"] = "Second"
    await user.open("""<a href=/new target=_blank>Open</a><input id=f><div style='height:2000px'></div>
        <button onclick='requestAnimationFrame(() => this.after(`Hello ` + f.value))'>Greet</button>""")
    first, greet = browser.page, await user.ref("Greet")
    await user.on("Open")
    assert (await user.box.call("fill", {"target": "#f", "value": "Ada"}, tab=first.id)).ok
    assert "Hello Ada" in (await user.do("click", target=greet)).text
    assert browser.page is not first


DOWNLOADS = {
    "link": "<a href=/file>Get</a>",
    "post": "<form action=/file method=post><button>Get</button></form>",
    "redirect": "<a href=/moved>Get</a>",
    "attribute": "<a href=/file download>Get</a>",
    "blob": """<button onclick="Object.assign(document.createElement('a'),
        {href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'report.csv'}).click()">Get</button>""",
    "new tab": "<a href=/file target=_blank>Get</a>",
    "window": "<button onclick=\"window.open('/file')\">Get</button>",
}


@pytest.mark.parametrize("way", DOWNLOADS)
async def test_a_download_is_in_the_clicks_result_and_overwrites_nothing(user, site, browser, way):
    site["/file"], site["/moved"] = FILE, Reply(status=302, headers={"Location": "/file"})
    await user.open(DOWNLOADS[way])
    results = [await user.on("Get"), await user.on("Get")]
    (first,), (second,) = (map(Path, result.attachments) for result in results)
    assert first.name == "report.csv" and first != second and first.read_text() == second.read_text() == "a,b"
    assert "report.csv" in results[0].text and len(browser.pages) == 1


async def test_goto_a_download(user, site):
    site["/file"] = FILE
    (path,) = (await user.do("goto", url=f"{site.url}/file")).attachments
    assert Path(path).read_text() == "a,b"


@pytest.mark.parametrize("recovery", ["goto", "reload"])
async def test_a_crashed_tab_is_an_error_and_can_be_had_back(user, site, browser, recovery):
    await user.open("<button onclick='this.after(`Alive`)'>Go</button>")
    with suppress(Exception):
        await browser.page.cdp.send("Page.crash")
    assert "crashed" in await user.fail("click", target="button")
    await user.do(recovery, **({"url": site.url} if recovery == "goto" else {}))
    assert "Alive" in (await user.on("Go")).text


@pytest.mark.parametrize("script", ["for (;;);", "setTimeout(() => { for (;;); }, 50)"])
async def test_a_script_that_never_returns_is_reported_and_goto_works(user, monkeypatch, script):
    await user.open(f"<button onclick='{script}'>Go</button>")
    with monkeypatch.context() as patch:
        patch.setattr(devices, "INPUT_LIMIT", 1)
        text = (await user.box.call("click", {"target": "button"})).text
    assert "script" in text and "reload" in text
    await user.open("<button onclick='this.after(`Alive`)'>Go</button>", "/next")
    assert "Alive" in (await user.on("Go")).text
