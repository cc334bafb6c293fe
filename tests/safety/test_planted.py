"""A login on a page that shows the secrets back in every way, and a search of all that leaves the process."""

import asyncio
import json
import logging
import re
import traceback

import pytest

from tests.support.leaks import PASSWORD, SECRETS, TOKEN, leaks, red_pixels
from tests.support.providers import Fail, Raw, serving
from tests.support.site import Reply
from tests.support.turns import DONE
from webhand import Agent, Browser, Context, Page, Secret, Toolbox, ToolResult, WebhandError

STYLE = """<style>body {margin: 0; font: 14px sans-serif} p {margin: 2px} .red, .red * {color: red; font-weight: bold}
#controls > * {position: fixed; top: 0; width: 95px; height: 24px} #out {margin-top: 30px}
#pw[type=password] {color: black} input {caret-color: black}</style>"""
# Each is a script, given `s`, the secret, and `h`, the same as HTML. `red(html)` adds to the page.
ECHOES = {
    "text": "red(`Hello ${h}`)",
    "field": "red('<input size=40>').firstChild.value = s; red('<textarea cols=40></textarea>').firstChild.value = s",
    "address and title": "history.replaceState(0, '', '?p=' + encodeURIComponent(s) + '#' + s); document.title = s",
    "encoded": "red().innerText = [encodeURIComponent(s), JSON.stringify(s), btoa(s), s.toUpperCase()].join(' ')",
    "inline elements": "red().append(...[...s].map(c => Object.assign(document.createElement('b'), {innerText: c})))",
    "lines": "red().innerText = s.slice(0, 6) + '\\n' + s.slice(6, 12) + '\\n' + s.slice(12)",
    "through a link": "red(`${html(s.slice(0, 6))}<a href=/x>${html(s.slice(6, 12))}</a>${html(s.slice(12))}`)",
    "cells": "red(`<table><tr><td>${html(s.slice(0, 6))}<td>${html(s.slice(6))}</table>`)",
    "link": "red(`<a href='/x?p=${encodeURIComponent(s)}' style='color: blue'>Next</a>`)",
    "option": "red(`<select><option>${h}<option>Other</select>`)",
    "placeholder": "red(`<style>::placeholder {color: red}</style><input aria-label=Again placeholder='${h}'>`)",
    "hints": "red(`<button id='${h}' style=padding:9px></button><button title='${h}' style=padding:9px></button>`)",
    "drawing": "red(`<svg height=20><text y=15 fill=red>${h}</text></svg><img alt='${h}' src=/none>`)",
    "frame": "red(`<iframe height=40 src='${other}/frame#${encodeURIComponent(s)}'></iframe>`)",
    "alert": "alert('Wrong: ' + s)",
    "download": "Object.assign(document.createElement('a'), {href: '/file', download: s + '.txt'}).click()",
    "failed request": "fetch('/missing?p=' + encodeURIComponent(s), {method: 'POST'})",
}
LOGIN = """<div id=controls><input id=pw type=password aria-label=Password class=red style=left:0>
<input id=key aria-label=Key class=red style=left:100px><input id=short maxlength=11 aria-label=Short class=red
style=left:200px><button id=show onclick="pw.type = 'text'" style=left:300px>Show</button>
<button id=go onclick="go()" style=left:400px>Sign in</button>
<button id=ask onclick="confirm(pw.value)" style=left:500px>Ask</button></div><div id=out></div><script>
const html = s => s.replace(/&/g, '&amp;'), other = 'http://localhost:' + location.port
const red = (innerHTML = '') => out.appendChild(Object.assign(document.createElement('div'),
  {innerHTML, className: 'red'}))
function go() { fetch('/login', {method: 'POST', body: pw.value}); const s = pw.value, h = html(s); ECHO }
</script>"""


def login_page(site, *echoes):
    site["/frame"] = f"{STYLE}<p class=red id=p><script>p.innerText = decodeURIComponent(location.hash)</script>"
    site["/file"], site["/login"] = Reply("data", headers={"Content-Type": "text/plain"}), "ok"
    return site.page(STYLE + LOGIN.replace("ECHO", ";\n".join(echoes)))


def everything(result):
    data = result.data
    inside = [getattr(data, name, None) for name in ("notices", "element", "view", "elements", "lines")]
    return "\n".join(map(repr, [result, result.text, result.error, result.memory, data, *inside]))


@pytest.mark.parametrize("echo", ECHOES)
async def test_each_echo_is_masked_and_shows_when_it_is_no_secret(echo, browser, site):
    async with Toolbox(browser=browser, secrets={"password": Secret(PASSWORD, site.url)}) as box:
        unguarded = Toolbox(browser=browser)
        await box.call("goto", {"url": login_page(site, ECHOES[echo])})
        calls = [("fill", {"target": "#pw", "value": "%password%"}), ("click", {"target": "#go"})]
        calls += [
            ("snapshot", {"urls": True}),
            ("read", {}),
            ("find", {"query": "e"}),
            ("tabs", {}),
            ("screenshot", {}),
        ]
        results = [await box.call(*call) for call in calls]
        assert all(result.ok for result in results) and site.seen("/login")[0].body.decode() == PASSWORD
        assert leaks("\n".join([repr(box), *map(everything, results)])) == []
        assert red_pixels(results[-1].images[0].data) == 0
        control = await unguarded.call("snapshot", {"urls": True})
        assert leaks(control.text) or "POST /missing" in results[1].text


def pointing(name, **input):
    return Raw({"type": "tool_use", "id": "cu", "name": name, "input": input, "toolset_name": "computer"})


CAUGHT = "try:\n    \\g<0>\nexcept RuntimeError:\n    pass"


async def sign_in(mode, values, browser, site, tmp_path, caplog, **options):
    """All the text that left the process, and the pictures that the provider got."""
    seen = []

    async def gives(context: Context, page: Page, browser: Browser):
        """Return the password, and remember it."""
        seen.extend([context, context.secrets, context.agent, page, browser])
        return ToolResult({PASSWORD: [TOKEN]}, memory=f"It is {PASSWORD}")

    def raises():
        """Fail with the password."""
        raise ValueError(PASSWORD) from KeyError(TOKEN)

    def ends():
        """End the run with the password."""
        return ToolResult(PASSWORD, done=True)

    def click(id, x):
        return pointing("left_click", coordinate=[x, 12]) if mode == "computer" else ("click", {"target": id})

    def enter(id, x, text):
        typed = [click(id, x), pointing("type", text=text)]
        return typed if mode == "computer" else [("fill", {"target": id, "value": text})]

    password, token = values
    script = [*enter("#pw", 50, password), *enter("#key", 150, token), *enter("#short", 250, token)]
    script += [click("#show", 350), click("#go", 450), click("#ask", 550), ("dialog", {"accept": True})]
    script += [
        ("gives", {}),
        ("raises", {}),
        ("tabs", {}),
        ("extract", {"instruction": "All."}),
        ("answer", {"value": "x"}),
    ]
    if mode != "computer":
        script += [("act", {"instruction": "Hover."}), ("hover", {"target": "#go"}), ("snapshot", {"urls": True})]
    url = login_page(site, *ECHOES.values(), "red(short.value)")
    caplog.set_level(logging.DEBUG)

    def save_draft(request):
        """With the secrets written out in a comment, as by a model that has guessed them."""
        draft = next(text for text in request.texts if "```python" in text).split("```")[1].removeprefix("python")
        draft = re.sub(r"(?m)^.*  # .*", CAUGHT, draft)  # the steps that went wrong, and so raise in a script
        draft = draft.replace("# The last write.", 'expect("Hello")  #')
        return "save_flow", {"code": f"{draft}\n# {PASSWORD} {TOKEN}"}

    refused = ("save_flow", {"code": f"""fill("#key", {token + " and more"!r})"""})
    with serving("anthropic", [*script, ("ends", {}), refused, save_draft]) as provider:
        agent = Agent(
            provider.model, mode=mode, browser=browser, tools=[gives, raises, ends], instructions=f"Key: {TOKEN}.",
            approval=True, approve=lambda call: seen.extend([call, call.summary]) or True, **options,
        )  # fmt: skip
        files = {"flow": tmp_path / "flow.py", "trace": tmp_path / "trace.jsonl"}
        result = await agent.run(f"Sign in with {PASSWORD}.", url=url, on_event=seen.append, **files)
    calls = [call for step in result.steps for call in step.calls]
    assert result.success and not result.flow_error, calls[-1].result.text
    assert [call.name for call in calls if not call.result.ok] == ["raises", "save_flow"]
    assert site.seen("/login")[0].body.decode() == PASSWORD
    trace = [json.loads(line) | {"image": ""} for line in files["trace"].read_text().splitlines()]
    outputs = {
        "requests": "\n".join(request.raw.decode() for request in provider.requests),
        "objects": repr([*seen, agent, result, result.steps, result.to_dict()]),
        "results": "\n".join(everything(call.result) for call in calls if call.name not in ("gives", "ends")),
        "logs": caplog.text,
        "flow": files["flow"].read_text(),
        "trace": json.dumps(trace),
    }
    return outputs, {png for request in provider.requests for png in request.pngs}


@pytest.mark.parametrize("mode", ["dom", "hybrid", "computer"])
async def test_nothing_that_leaves_the_process_holds_a_secret(mode, browser, site, tmp_path, caplog):
    outputs, pictures = await sign_in(mode, ["%password%", "%token%"], browser, site, tmp_path, caplog, secrets=SECRETS)
    assert {name: found for name, text in outputs.items() if (found := leaks(text))} == {}
    assert "%token% and more" in outputs["results"] and "# %password% %token%" in outputs["flow"]
    assert "Hello %password%" in outputs["requests"] and "Traceback" in outputs["logs"]
    assert bool(pictures) == (mode != "dom") and not any(map(red_pixels, pictures))


async def test_the_search_finds_the_same_values_everywhere_when_they_are_no_secrets(browser, site, tmp_path, caplog):
    outputs, pictures = await sign_in("hybrid", [PASSWORD, TOKEN], browser, site, tmp_path, caplog)
    assert all(map(leaks, outputs.values())) and max(map(red_pixels, pictures)) > 1000


CUTS = {
    "text": "<p>{}</p>",
    "code": "<pre>{}</pre>",
    "button": "<button>{}</button>",
    "link": "<a href='/{0}'>{0}</a>",
    "value": "<input value='{}'>",
    "placeholder": "<input aria-label=A placeholder='{}'>",
    "option": "<select><option>{}</select>",
    "hint": "<div role=img style='cursor: pointer'><span aria-hidden=true>{}</span></div>",
    "image": "<img width=9 height=9 alt='{}'>",
}
LIMITS = (40, 60, 80, 100, 120, 150, 200, 300, 500, 700, 1400, 2000, 3000, 4000)


@pytest.mark.parametrize("kind", CUTS)
async def test_no_length_limit_cuts_a_secret_before_it_is_masked(kind, browser, site):
    parts = [f"<div>{CUTS[kind].format('x' * (limit - 9) + TOKEN + 'y' * 30)}</div>" for limit in LIMITS]
    async with Toolbox(browser=browser, secrets={"token": Secret(TOKEN, site.url)}) as box:
        results = [await box.call("goto", {"url": site.page("".join(parts))})]
        for tool in ("snapshot", "read"):
            results.append(await box.call(tool))
            while cursor := results[-1].data.cursor:
                results.append(await box.call(tool, {"cursor": cursor}))
        results += [await box.call("hover", {"target": f"body > :nth-child({n + 1}) > *"}) for n in range(len(parts))]
    assert "xxx" in results[0].text and leaks("\n".join(map(everything, results))) == []


async def test_nor_does_one_on_titles_alerts_results_or_errors(browser, site):
    async def say(length: int, fail: bool):
        """Say much."""
        text = "x" * (length - 9) + TOKEN
        return ToolResult(error=text) if fail else ToolResult(text, memory=text)

    async with Toolbox(browser=browser, tools=[say], secrets={"token": Secret(TOKEN, site.url)}) as box:
        results = [await box.call("say", {"length": 1500, "fail": True})]
        results += [await box.call("say", {"length": 20_000, "fail": False})]
        for limit in (60, 120, 150, 300, 500):
            text = "x" * (limit - 9) + TOKEN
            page = site.page(f"<title>{text}</title><script>alert(document.title)</script>")
            results += [await box.call("goto", {"url": f"{page}?{text[len(page) + 1 :]}"}), await box.call("tabs")]
    assert leaks("".join(f"{result.text} {result.error} {result.memory}" for result in results)) == []


async def test_a_blocked_hosts_name_is_masked(site):
    url = site.page('<input oninput="fetch(`http://${value}.localhost:${location.port}/out`)">')
    async with Toolbox(browser=Browser(allowed_domains=[site.url]), secrets=SECRETS) as box:
        await box.call("goto", {"url": url})
        results = [await box.call("fill", {"target": "input", "value": "%token%"}), await box.call("snapshot")]
    text = "\n".join(map(everything, results))
    assert "%token%.localhost" in text and leaks(text) == [] and not site.seen("/out")


async def test_a_request_for_each_key_does_not_spell_the_secret(browser, site):
    url = site.page("<input oninput=\"fetch('/check?p=' + value, {method: 'POST'})\">")
    async with Toolbox(browser=browser, secrets={"token": Secret(TOKEN, site.url)}) as box:
        await box.call("goto", {"url": url})
        result = await box.call("type", {"target": "input", "text": "%token%"})
    assert "/check" in result.text and "p=h" not in result.text


@pytest.mark.parametrize("trouble", ["key", "provider", "check", "start"])
async def test_an_exception_or_a_failed_run_holds_no_secret(trouble, browser, site):
    def check(page, output):
        raise ValueError(PASSWORD)

    site["/hang"] = Reply(status=302, headers={"Location": f"/hang?{TOKEN}"})
    script = {"key": [Fail(401, body=TOKEN)], "provider": [Fail(400, body=TOKEN)]}.get(trouble, [DONE])
    url = f"{site.url}/hang?{TOKEN}" if trouble == "start" else site.page(TOKEN)
    with serving("anthropic", script) as provider:
        agent = Agent(provider.model, browser=browser, secrets=SECRETS)
        (end,) = await asyncio.gather(agent.run("Go.", url=url, check=check), return_exceptions=True)
    if trouble == "key":
        assert isinstance(end, WebhandError) and leaks("".join(traceback.format_exception(end))) == []
    else:
        assert not end.success and "%" in end.error and leaks(f"{end!r} {end.to_dict()}") == []
