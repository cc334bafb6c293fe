"""A model takes over where a flow raises, and revises it."""

import pytest

from tests.flows.test_meaning import click, form
from tests.support.site import Reply
from webhand import Deny
from webhand.testing import done

PAY = """click('button "Pay"')\nexpect("Paid", timeout=0)\n"""


@pytest.fixture
def renamed(flows, site):
    site["/pay"] = "Paid"
    flows.write("Pay.", site.page(form("/pay", "Pay now")), "total = 5\n" + PAY)
    return flows.path.read_text()


async def test_the_model_gets_the_script_and_the_line_and_its_revision_is_saved(flows, site, renamed):
    revised = PAY.replace('"Pay"', '"Pay now"')
    turns = [click('button "Pay now"'), done(), ("save_flow", {"code": PAY}), ("save_flow", {"code": revised})]
    result = await flows.run("Pay.", *turns)
    told = flows.model.requests[0].last
    assert "  5 total = 5" in told and """line 6, `click('button "Pay"')`""" in told and 'button "Pay now"' in told
    assert result.success and result.flow_error is None and flows.path.read_text().endswith(revised)
    assert flows.path.with_name("job.py.1").read_text() == renamed
    assert (await flows.replay()).success and len(site.seen("/pay")) == 2


async def test_without_update_flow_the_model_is_not_asked_for_a_revision(flows, renamed):
    result = await flows.run("Pay.", click('button "Pay now"'), done(), update_flow=False)
    assert result.success and result.flow_error is None and flows.path.read_text() == renamed


async def test_one_slow_reply_does_not_erase_the_check(flows, site):
    site["/pay"] = "<p id=p>Wait</p><script>setTimeout(() => p.textContent = 'Paid', 2500)</script>"
    flows.write("Pay.", site.page(form("/pay", "Pay")), PAY)
    before, unchecked = flows.path.read_text(), ("save_flow", {"code": PAY.splitlines()[0]})
    result = await flows.run("Pay.", ("wait", {"text": "Paid"}), done(), unchecked, unchecked, unchecked)
    assert result.success and "must expect()" in result.flow_error and flows.path.read_text() == before


async def test_a_payment_that_is_answered_late_succeeds_once(flows, site):
    site["/pay"] = Reply("Paid", delay=8)
    page = """<button onclick="fetch('/pay', {method: 'POST'})
        .then(r => r.text()).then(t => this.after(t))">Pay</button>"""
    flows.write("Pay.", site.page(page), PAY)
    assert (await flows.replay()).success and len(site.seen("/pay")) == 1


async def test_a_run_that_is_stopped_during_its_write_is_unconfirmed(flows, site):
    def pay(request):
        flows.agent.stop()
        return Reply(hang="before")

    site["/pay"] = pay
    flows.write("Pay.", site.page(form("/pay", "Pay")), PAY)
    result = await flows.replay()
    assert result.reason == "stopped" and result.unconfirmed


async def test_a_plain_failure_calls_no_model(flows, site):
    site["/pay"] = "Card declined"
    flows.write("Pay.", site.page(form("/pay", "Pay")), """click('button "Pay"')\ndone(text(), success=False)""")
    result = await flows.run("Pay.")
    assert (result.reason, result.error, result.unconfirmed) == ("gave_up", "Card declined", False)
    assert not flows.model.requests


async def test_a_flows_steps_need_approval_and_a_stop_calls_no_model(flows, site, renamed):
    asked = []
    flows.options = {"approval": lambda call: True, "approve": lambda call: asked.append(call.name) or Deny(stop=True)}
    flows.write("Pay.", site.url, """try:\n    click('button "Pay now"')\nexcept Exception:\n    pass""")
    result = await flows.run("Pay.")
    assert (result.reason, asked, site.seen("/pay"), flows.model.requests) == ("denied", ["click"], [], [])


async def test_a_check_that_fails_at_the_end_is_handed_to_the_model(flows, site):
    flows.write("Look.", site.page("Hello"), "done(text())")
    result = await flows.replay(check=lambda page, output: output == "Bye" or "Not the greeting")
    assert not result.success and "its end" in result.error and "Not the greeting" in result.error
