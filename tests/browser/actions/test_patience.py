"""Within `patient_actions`, an action waits for its target and for all of its work."""

import threading

import pytest

from tests.support.site import Reply
from webhand.browser.actions import patient_settle
from webhand.browser.actions.action import Action
from webhand.browser.events import failed_writes
from webhand.browser.input import actionability, locate
from webhand.browser.input.patience import patient_actions
from webhand.errors import ActionError, StaleRefError, TargetNotFoundError

SAY = "const say = (text) => (out.textContent = text);"


@pytest.fixture
def short_cap(monkeypatch):
    """The usual wait is 0.2 s, so that a test need not take 3 s to get past it."""
    monkeypatch.setattr(Action.settle, "__defaults__", (0.2,))


def button(handler):
    return f"<button id=b>Go</button><p id=out></p><script>{SAY} b.onclick = {handler}</script>"


@pytest.mark.parametrize("target", ['button "Pay"', "button"])
async def test_a_target_that_is_not_there_yet_is_waited_for(show, target):
    page = await show("<p>Cart")
    with pytest.raises(TargetNotFoundError):
        await page.click(target)
    await page.evaluate("setTimeout(() => document.body.innerHTML = '<button onclick=paid=1>Pay</button>', 300)")
    with patient_actions():
        await page.click(target)
    assert await page.evaluate("paid") == 1


@pytest.mark.parametrize(
    ("attribute", "change"),
    [
        ("disabled", "b.disabled = false"),
        ("hidden", "b.hidden = false"),
        ("disabled", "b.outerHTML = b.outerHTML.replace('disabled', 'title')"),
        ("style='position: relative; z-index: -1'", "b.style.zIndex = 1"),
    ],
    ids=["disabled", "hidden", "replaced", "covered"],
)
async def test_a_target_that_is_not_usable_yet_is_waited_for(show, attribute, change):
    page = await show(f"<div><button id=b {attribute} onclick=paid=1>Pay</button></div>")
    await page.evaluate(f"setTimeout(() => {{ {change} }}, 1300)")
    with patient_actions():
        await page.click("#b")
    assert await page.evaluate("paid") == 1


async def test_a_ref_does_not_move_to_the_element_that_replaces_it(show):
    page = await show("<button id=b disabled>Pay</button>")
    ref = (await page.element("#b")).ref
    await page.evaluate("setTimeout(() => b.outerHTML = '<button>Pay</button>', 300)")
    with patient_actions(), pytest.raises(StaleRefError):
        await page.click(ref)


async def test_a_list_that_gets_its_options_when_it_is_enabled_is_waited_for(show):
    page = await show("<select id=s disabled></select>")
    await page.evaluate("setTimeout(() => { s.innerHTML = '<option>A<option>B'; s.disabled = false }, 300)")
    with patient_actions():
        assert (await page.select("#s", "B")).value == "B"


async def test_the_waits_for_a_target_end(show, monkeypatch):
    for module in (locate, actionability):
        monkeypatch.setattr(module, "TARGET_TIMEOUT", 0.3)
    page = await show("<button disabled>Pay</button>")
    with patient_actions():
        with pytest.raises(TargetNotFoundError):
            await page.click('button "Order"')
        with pytest.raises(ActionError, match="is disabled"):
            await page.click('button "Pay"')


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_slow_request_is_waited_for(show, site, short_cap, method):
    site["/slow"] = Reply("Arrived", delay=0.6)
    page = await show(button(f"async () => say(await (await fetch('/slow', {{method: '{method}'}})).text())"))
    with patient_actions():
        outcome = await page.click("#b")
    assert "Arrived" in outcome.view.text and not outcome.pending


async def test_a_form_gets_longer_than_other_work(show, site, short_cap, monkeypatch):
    page = await show("<form method=post action=/save><button>Save</button></form>")
    monkeypatch.setattr(patient_settle, "WORK_TIMEOUT", 0.5)
    site["/save"] = Reply("Saved", delay=1)
    with patient_actions():
        assert "Saved" in (await page.click("button")).view.text


@pytest.mark.parametrize(
    "html", [button("() => fetch('/save', {method: 'POST'})"), "<form method=post action=/save><button>Go"]
)
async def test_a_write_that_is_never_answered_is_reported_once(show, site, short_cap, monkeypatch, html):
    monkeypatch.setattr(patient_settle, "WRITE_TIMEOUT", 1)
    site["/save"] = Reply(hang="before")
    page = await show(html)
    with patient_actions():
        outcome = await page.click("button")
    assert [(event.method, event.status) for event in failed_writes(outcome.events)] == [("POST", None)]
    assert "POST /save got no answer in time" in outcome.text


@pytest.mark.parametrize("hang", ["before", "after"])
async def test_a_long_poll_is_waited_for_only_once(show, site, short_cap, monkeypatch, hang):
    site["/poll"] = Reply("x" * 2000, hang=hang)
    page = await show(button("async () => (await fetch('/poll?' + Math.random())).text()"))
    monkeypatch.setattr(patient_settle, "WORK_TIMEOUT", 1.5)
    with patient_actions():
        assert (await page.click("#b")).pending
        monkeypatch.setattr(patient_settle, "WORK_TIMEOUT", 3600)
        assert (await page.click("#b")).pending


DELAYS = {
    "call": "say('Loading'); setTimeout(() => say('Rows'), 700)",
    "assignment": "say('Page 2'); const rows = '<li>Rows'; setTimeout(() => { list.innerHTML = rows }, 700)",
    "new children": "say('Page 2'); setTimeout(() => list.replaceChildren('Rows'), 700)",
    "unhiding": "say('Page 2'); setTimeout(() => (ready.hidden = false), 700)",
    "live region": "out.role = 'status'; say('Loading'); setTimeout(say, 700, 'Rows')",
    "long text in a live region": "out.role = 'status'; say('Getting all your orders…'); setTimeout(say, 700, 'Rows')",
    "restyling behind a progress text": "say('Loading…'); setTimeout(() => ready.toggleAttribute('hidden'), 700)",
    "assignment after a toast": "out.role = 'alert'; say('Saved'); setTimeout(() => (list.innerHTML = 'Rows'), 700)",
    "call beside a toast's timer": """out.role = 'alert'; say('Saved');
        setTimeout(() => list.append('Rows'), 700); setTimeout(() => say(''), 2000)""",
}


@pytest.mark.parametrize("case", DELAYS)
async def test_a_timer_is_waited_for_although_the_page_has_changed(show, case):
    page = await show("<ul id=list></ul><p id=ready hidden>Rows</p>" + button(f"() => {{ {DELAYS[case]} }}"))
    with patient_actions():
        assert "Rows" in (await page.click("#b")).view.text


@pytest.mark.parametrize(
    "handler",
    [
        "() => { say('Shown'); setTimeout(() => out.remove(), 2000) }",
        "() => { out.role = 'alert'; say('Shown'); setTimeout(() => say(''), 2000) }",
        "() => { say('Shown'); setInterval(() => say(''), 2000) }",
        "() => { say('Shown'); setTimeout(() => { out.textContent = ''; out.style.display = 'none' }, 2000) }",
        "() => { out.role = 'status'; say('Loading…'); setTimeout(say, 600, 'Shown'); setInterval(say, 2000, '') }",
        "() => { out.role = 'status'; say('Saving…'); "
        "setTimeout(() => (say('Shown'), setTimeout(say, 2000, '')), 600) }",
    ],
    ids=["harmless", "toast", "poll", "hiding assignments", "poll behind a progress text", "toast after progress"],
)
async def test_other_timers_are_not_waited_for(show, handler):
    page = await show(button(handler))
    with patient_actions():
        assert "Shown" in (await page.click("#b")).view.text


async def test_a_poll_that_was_already_running_is_not_waited_for(show, site, monkeypatch):
    asked = threading.Event()
    site["/poll"] = lambda request: asked.set() or Reply(hang="before")
    page = await show(button("() => say('Done')") + "<script>setInterval(() => fetch('/poll'), 100)</script>")
    while not asked.is_set():
        await page.wait(0.1)
    with patient_actions():
        assert not (await page.click("#b")).pending
