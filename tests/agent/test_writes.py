"""No run or toolbox ends while a write that it caused is open, and `done` waits for the news of a failed one."""

import pytest

from tests.support.site import Reply
from webhand import Agent, Toolbox
from webhand.browser import browser as browser_module
from webhand.testing import ScriptedModel, done

SAVE = "const save = () => fetch('/save', {method: 'POST', body: f.value});"
DELAYED = {
    "autosave": ("f.oninput = () => setTimeout(save, 2200)", ("fill", {"target": "#f", "value": "Clerk"})),
    "after a notice": ("b.onclick = () => { b.after('Undo?'); setTimeout(save, 900) }", ("click", {"target": "#b"})),
}


def page(site, script):
    return site.page(f"<input id=f value=Clerk><button id=b>Save</button><p>Text<script>{SAVE} {script}</script>")


@pytest.mark.parametrize("kind", DELAYED)
@pytest.mark.parametrize("success", [True, False])
async def test_a_run_waits_for_a_write_that_is_still_to_be_sent(browser, site, kind, success):
    site["/save"], (script, call) = "ok", DELAYED[kind]
    model = ScriptedModel([call, ("click", {"target": "p"}), done(success=success)])
    result = await Agent(model, browser=browser).run("Save.", url=page(site, script))
    assert result.success is success and [request.body for request in site.seen("/save")] == [b"Clerk"]


async def test_a_toolbox_waits_too(browser, site):
    site["/save"], (script, call) = "ok", DELAYED["after a notice"]
    async with Toolbox(browser=browser) as box:
        await box.call("goto", {"url": page(site, script)})
        await box.call(*call)
    assert site.seen("/save")


async def test_the_end_does_not_wait_for_a_toast_or_a_poll(browser, site):
    site["/save"] = "ok"
    script = """setInterval(() => fetch('/never', {method: 'POST'}), 100);
        b.onclick = () => { b.after('Copied'); setTimeout(() => b.nextSibling.remove(), 9000) }"""
    site["/never"] = Reply(hang="before")
    model = ScriptedModel([("click", {"target": "#b"}), done()])
    result = await Agent(model, browser=browser).run("Copy.", url=page(site, script))
    assert result.success and await browser.page.evaluate("b.nextSibling.data") == "Copied"


@pytest.mark.parametrize(
    ("script", "delay"),
    [
        ("b.onclick = save", 0),
        ("b.onclick = () => { b.after('Saved'); setTimeout(save, 700) }", 0.3),
        ("b.onclick = () => { b.after('Saved'); setTimeout(() => f.form.submit(), 700) }", 0.3),
    ],
    ids=["in the same turn", "later", "a form, later"],
)
async def test_done_is_not_accepted_until_the_model_has_heard_of_a_failed_write(browser, site, script, delay):
    site["/save"] = Reply("No", 500, delay=delay)
    url = site.page(f"""<form method=post action=/save><input id=f></form><button id=b>Save</button>
        <script>{SAVE} {script}</script>""")
    model = ScriptedModel([("click", {"target": "#b"}), done()], done("It could not be saved.", success=False))
    result = await Agent(model, browser=browser).run("Save.", url=url)
    assert not result.success and "Not accepted yet: POST /save got HTTP 500." in model.requests[1].last


async def test_a_failure_that_the_model_has_heard_of_does_not_hold_up_done(browser, site):
    site["/save"] = Reply("No", 500)
    model = ScriptedModel(("click", {"target": "#b"}), done())
    assert (await Agent(model, browser=browser).run("Try it.", url=page(site, "b.onclick = save"))).success


async def test_a_write_that_is_never_answered_is_given_up_and_told(browser, site, monkeypatch):
    monkeypatch.setattr(browser_module, "WRITE_TIMEOUT", 1.5)
    site["/save"] = Reply(hang="before")
    model = ScriptedModel([("click", {"target": "#b"}), done()], done())
    script = "b.onclick = () => { b.after('Saved'); setTimeout(save, 600) }"
    assert (await Agent(model, browser=browser).run("Save.", url=page(site, script))).success
    assert "POST /save got no answer in time" in model.requests[1].last
