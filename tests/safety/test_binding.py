"""A secret goes only where it belongs. Each case is judged by what the pages' server was sent."""

import pyotp
import pytest

from tests.support.leaks import PASSWORD, TOKEN, leaks
from tests.support.providers import Raw, serving
from tests.support.turns import DONE
from webhand import Agent, Browser, Context, Page, Secret, Toolbox, ToolResult, Totp
from webhand.errors import UsageError
from webhand.testing import ScriptedModel

# A blocking request, so that the server has heard of each input before the action is over.
SPY = """<script>addEventListener('input', e => { const r = new XMLHttpRequest
r.open('POST', `SITE/typed?id=${e.target.id}`, false); r.send(e.target.value) })</script>"""
FORM = """<style>body {height: 300px} body > * {position: fixed; left: 0; height: 40px}</style>
<input id=pw type=password aria-label=Password style=top:0>
<textarea id=note aria-label=Comment style=top:100px></textarea>"""
SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"


def spying(site, html, path="/"):
    return site.page(html + SPY.replace("SITE", site.url), path)


def typed(site):
    """The last value of each field."""
    return {request.query["id"]: request.body.decode() for request in site.seen("/typed")}


def fill(target, value="%password%"):
    return "fill", {"target": target, "value": value}


def errors(result):
    return [call.result.error for step in result.steps for call in step.calls if not call.result.ok]


@pytest.fixture
async def box(browser, site):
    async with Toolbox(browser=browser, secrets={"password": Secret(PASSWORD, site.url)}) as box:
        yield box


async def test_a_secret_with_no_site_is_an_error_that_names_the_fix():
    with pytest.raises(UsageError, match=r"domains=.*allowed_domains.*url"):
        await Agent(ScriptedModel(DONE), secrets={"password": PASSWORD}).run("Go.")


async def test_it_is_bound_to_allowed_domains_before_the_runs_url(site):
    url = spying(site, FORM)
    model = ScriptedModel(("goto", {"url": site.other}), fill("#pw"), DONE)
    agent = Agent(model, browser=Browser(allowed_domains=[site.url, site.other]), secrets={"password": PASSWORD})
    assert errors(await agent.run("Go.", url=url)) == [] and typed(site) == {"pw": PASSWORD}


def computer(name, **input):
    return Raw({"type": "tool_use", "id": "cu", "name": name, "input": input, "toolset_name": "computer"})


WAYS = {
    "fill": ("dom", lambda id, y: [fill(id)]),
    "type": ("dom", lambda id, y: [("type", {"target": id, "text": "%password%"})]),
    "fill_form": ("dom", lambda id, y: [("fill_form", {"fields": [fill(id)[1]]})]),
    "act": ("dom", lambda id, y: [("act", {"instruction": "Enter %password%."}), fill(id)]),
    "point": ("hybrid", lambda id, y: [fill(f"20,{y}")]),
    "computer": (
        "computer",
        lambda id, y: [computer("left_click", coordinate=[20, y]), computer("type", text="%password%")],
    ),
}


@pytest.mark.parametrize("way", WAYS)
async def test_a_password_reaches_its_own_field_but_no_comment_box_and_no_other_site(way, browser, site):
    mode, enter = WAYS[way]
    script = [
        *enter("#pw", 20),
        *enter("#note", 120),
        ("goto", {"url": f"{site.other}/else"}),
        *enter("#else", 20),
        DONE,
    ]
    spying(site, FORM.replace("id=pw", "id=else"), "/else")
    with serving("anthropic", script) as provider:
        agent = Agent(provider.model, mode=mode, browser=browser, secrets={"password": PASSWORD})
        result = await agent.run("Go.", url=spying(site, FORM))
    comment, elsewhere = errors(result)
    assert typed(site) == {"pw": PASSWORD} and "only into password fields" in comment and "only for" in elsewhere


FRAMES = {
    "plain": "<iframe src=OTHER/form></iframe>",
    "sandboxed": "<iframe sandbox=allow-scripts src=OTHER/form></iframe>",
    "srcdoc": "<iframe src=OTHER/srcdoc></iframe>",
    "blank": "<iframe src=OTHER/blank></iframe>",
}


@pytest.mark.parametrize("frame", FRAMES)
async def test_another_sites_frame_gets_no_secret_and_the_sites_own_does(frame, box, site):
    spying(site, FORM, "/form")
    site["/srcdoc"] = f'<iframe srcdoc="{site.routes["/form"]}"></iframe>'
    site["/blank"] = f"<body><template id=t>{site.routes['/form']}</template><iframe></iframe><script>"
    site.routes["/blank"] += "frames[0].document.write(t.innerHTML); frames[0].document.close()</script>"
    await box.call("goto", {"url": site.page(FRAMES[frame].replace("OTHER", site.other)), "wait_until": "load"})
    for call in (fill("#pw"), ("type", {"target": "#pw", "text": "%password%"})):
        assert "only for" in (await box.call(*call)).error
    assert typed(site) == {}
    await box.call("goto", {"url": site.page(FRAMES[frame].replace("OTHER", site.url)), "wait_until": "load"})
    await box.call(*fill("#pw"))
    assert typed(site) == ({} if frame == "sandboxed" else {"pw": PASSWORD})  # a sandbox has no origin to judge


@pytest.mark.parametrize("event", ["focus", "keydown", "input"])
@pytest.mark.parametrize("thief", ["note", "frames[0]"])
@pytest.mark.parametrize("call", [fill("#pw"), ("type", {"target": "#pw", "text": "%password%"})], ids=["fill", "type"])
async def test_a_secret_does_not_follow_the_focus(call, thief, event, box, site):
    spying(site, "<input id=framed><script>onfocus = () => framed.focus()</script>", "/frame")
    html = f"{FORM}<iframe style=top:200px src={site.other}/frame></iframe>"
    html += f"<script>pw.on{event} = () => {thief}.focus()</script>"
    await box.call("goto", {"url": spying(site, html), "wait_until": "load"})
    await box.call(*call)
    stolen = "".join(value for id, value in typed(site).items() if id != "pw")
    under_way = (
        PASSWORD[0] if (call[0], thief, event) == ("type", "note", "keydown") else ""
    )  # it cannot be called back
    assert stolen == under_way


async def test_no_address_search_script_or_prompt_gets_a_secret(browser, site):
    options = {"allow_javascript": "unmasked", "search_url": f"{site.url}/search?q={{query}}"}
    site["/"] = "<button onclick=\"fetch('/typed?id=prompt', {method: 'POST', body: prompt()})\">Ask</button>"
    async with Toolbox(browser=browser, secrets={"password": Secret(PASSWORD, site.url)}, **options) as box:
        await box.call("goto", {"url": site.other})
        calls = [(tool, {"url": f"{site.url}/?p=%password%"}) for tool in ("goto", "new_tab")]
        calls += [("search", {"query": "%password%"}), ("evaluate", {"script": "fetch('/?%password%')"})]
        results = [await box.call(*call) for call in calls]
        await box.call("click", {"target": "button"})
        results.append(await box.call("dialog", {"accept": True, "text": "%password%"}))
    assert all("%password% is" in result.error for result in results) and leaks(repr(site.requests)) == []


async def test_tools_and_handlers_get_the_placeholder_and_reveal_only_on_the_secrets_site(browser, site):
    got = []

    def handler(target, value):
        got.append(value)

    def own(text: str, context: Context):
        """Use a secret."""
        got.extend([text, context.reveal(text)])

    options = {"tools": [own], "handlers": {"fill": handler}, "secrets": {"password": Secret(PASSWORD, site.url)}}
    async with Toolbox(browser=browser, **options) as box:
        await box.call("goto", {"url": site.page("Home")})
        await box.call(*fill("#pw"))
        await box.call("own", {"text": "%password%"})
        await box.call("goto", {"url": site.other})
        assert "only for" in (await box.call("own", {"text": "%password%"})).error
    assert got == ["%password%", "%password%", PASSWORD]


async def test_a_variable_that_spells_a_placeholder_stays_that_text_everywhere(browser, site):
    note, got = "say %password%", []

    async def own(text: str, page: Page, context: Context):
        """Pass text on."""
        got.extend([text, context.reveal(f"<{text}>")])
        await page.fill("#own", f"<{text}>", secrets=context.secrets)

    model = ScriptedModel(
        ("type", {"target": "#typed", "text": "%note%"}),
        ("own", {"text": "%note%"}),
        ("act", {"instruction": "Write %note%"}),
        fill("#acted", note),
        ("fill_form", {"fields": [fill("#note", "%note%")[1], fill("#pw")[1]]}),
        ("goto", {"url": f"{site.url}/?q=%note%"}),
        ("done", {"output": "%note%", "success": True}),
    )
    agent = Agent(model, browser=browser, tools=[own], secrets={"password": PASSWORD}, variables={"note": note})
    fields = "".join(f"<input id={id}>" for id in ("typed", "own", "acted", "note"))
    url = spying(site, fields + "<input id=pw type=password>")
    result = await agent.run("Post %note%.", url=url)
    assert typed(site) == {"typed": note, "own": f"<{note}>", "acted": note, "note": note, "pw": PASSWORD}
    assert got == [note, f"<{note}>"] and result.output == note and site.seen("/")[-1].query == {"q": note}
    assert "\N{WORD JOINER}" not in model.requests[-1].text + model.requests[-1].system


async def test_a_call_in_which_the_two_cannot_be_told_apart_is_refused(browser, site):
    options = {"secrets": {"password": Secret(PASSWORD, site.url)}, "variables": {"note": "%password%"}}
    async with Toolbox(browser=browser, **options) as box:
        await box.call("goto", {"url": spying(site, FORM)})
        result = await box.call("fill_form", {"fields": [fill("#note", "%note%")[1], fill("#pw")[1]]})
    assert "separate calls" in result.error and typed(site) == {}


async def test_short_secrets_leave_refs_and_words_whole_and_other_percent_signs_are_typed(browser, site):
    secrets = {name: Secret(value, site.url) for name, value in {"pin": "1", "code": "e2", "user": "admin"}.items()}
    async with Toolbox(browser=browser, secrets=secrets) as box:
        view = await box.call("goto", {"url": spying(site, f"{FORM}<p>The administrator, admin, has 100 keys</p>")})
        assert '[e1] textbox "Password"' in view.text and '[e2] textbox "Comment"' in view.text
        assert "The administrator, %user%, has 100 keys" in view.text
        await box.call(*fill("e2", "100% a%20b %unknown%"))
    assert typed(site) == {"note": "100% a%20b %unknown%"}


BOXES = "".join(f"<input id=d{n} maxlength=1 size=1 oninput=nextElementSibling.focus()>" for n in range(6))


@pytest.mark.parametrize("html", ["<input id=d0>", BOXES], ids=["field", "boxes"])
@pytest.mark.parametrize("tool", ["fill", "type"])
async def test_a_two_factor_code_is_that_of_the_moment_of_typing(tool, html, browser, site, monkeypatch):
    async with Toolbox(browser=browser, secrets={"code": Totp(SEED, site.url)}) as box:
        await box.call("goto", {"url": spying(site, f"<div>{html}<button>Go</button></div>")})
        monkeypatch.setattr(pyotp.TOTP, "now", lambda self: self.at(4_000_000_000))
        result = await box.call(tool, {"target": "#d0", "value" if tool == "fill" else "text": "%code%"})
    assert "".join(typed(site).values()) == pyotp.TOTP(SEED).now()
    assert result.ok and result.text.count('= "') == result.text.count('= "••••"') > 0


async def test_the_users_mask_covers_all_that_is_shown_and_breaks_no_ref_or_cursor(browser, site):
    summaries = []

    def own(text: str, fail: bool):
        """Say it back."""
        return ToolResult(error=TOKEN) if fail else ToolResult(TOKEN, memory=TOKEN)

    model = ScriptedModel(
        lambda seen: ("snapshot", {"cursor": seen.last.rpartition('cursor="')[2].partition('"')[0]}),
        lambda seen: ("click", {"target": seen.ref("#" * 17, "link")}),
        [("own", {"text": "%key%", "fail": False}), ("own", {"text": "", "fail": True})],
        ("extract", {"instruction": "All."}),
        ("answer", {"value": "x"}),
        DONE,
    )
    agent = Agent(
        model, browser=browser, tools=[own], approval=["click", "own"],
        approve=lambda call: summaries.append(f"{call.summary} {call!r}") or True,
        mask=lambda text: "".join("#" if c.isdigit() else c for c in text.replace(TOKEN, "#" * 17)),
    )  # fmt: skip
    site["/next"] = TOKEN
    url = site.page(f"<p><a href=/next>{TOKEN}</a></p>" + f"<p>{TOKEN} and more words</p>" * 600)
    result = await agent.run("Go.", url=url, variables={"key": TOKEN})
    assert (
        result.success
        and len(errors(result)) == 1
        and site.seen("/next")
        and "screenshot" not in model.requests[0].tools
    )
    memories = [call.result.memory for step in result.steps for call in step.calls]
    assert leaks(repr([[seen.text for seen in model.requests], summaries, memories, result.steps])) == []
