import asyncio
import io

import pytest

from webhand import Call, Context, Deny, Secret, Toolbox, ask_on_console, tool
from webhand.testing import ScriptedModel

FORM = """<form method=post action=/pay><label>Name <input id=name name=name></label>
<label>Amount <input id=amount name=amount></label><button id=pay>Pay</button></form>"""
FIELDS = {"fields": [{"target": "#name", "value": "Ada"}, {"target": "#amount", "value": "9"}]}


def refunding(**options):
    refunds = []

    @tool(**options)
    async def refund(euros: int, reason: str = "goodwill") -> str:
        """Refund."""
        refunds.append(euros)
        return "Refunded."

    return refund, refunds


@pytest.mark.parametrize("answer", [True, False, None, "no", Deny("Too much."), Deny("Stop.", stop=True)])
async def test_only_true_lets_a_call_run(answer):
    (refund, refunds), asked = refunding(approval=True), []
    box = Toolbox(tools=[refund], approve=lambda call: asked.append(call) or answer)
    result = await box.call("refund", {"euros": "5"})
    assert result.ok == result.approved == bool(refunds) == (answer is True)
    assert [call.summary for call in asked] == ['refund(euros=5, reason="goodwill")']
    assert getattr(answer, "reason", "") in result.text and result.done == getattr(answer, "stop", False)


async def test_with_nobody_to_ask_or_a_failing_rule_or_callback_the_call_is_refused():
    refund, refunds = refunding(approval=lambda call: 100 / call.args["euros"] < 1)
    assert "nobody to ask" in (await Toolbox(tools=[refund]).call("refund", {"euros": 500})).error
    assert not (await Toolbox(tools=[refund], approve=lambda call: 1 / 0).call("refund", {"euros": 500})).ok
    assert not (await Toolbox(tools=[refund]).call("refund", {"euros": 0})).ok
    assert (await Toolbox(tools=[refund]).call("refund", {"euros": 5})).ok and refunds == [5]


async def test_a_rule_sees_the_element_however_it_is_named(browser, show, site):
    page, asked = await show(FORM), []
    [button] = await page.query("#pay")
    point = await page.evaluate("(b => `${b.x + 5},${b.y + 5}`)(pay.getBoundingClientRect())")

    async def rule(call):
        return call.element.name == "Pay"

    box = Toolbox(browser=browser, approval=rule, approve=asked.append)
    for target in (button.ref, "#pay", "//button", point):
        assert "denied" in (await box.call("click", {"target": target})).error
    assert (await box.call("click", {"target": "#name"})).ok and not site.seen("/pay")
    assert [(call.url, call.element.ref) for call in asked] == [(page.url, button.ref)] * 4


@pytest.mark.parametrize(("rule", "names"), [(["fill_form"], ["fill_form"]), (["fill"], ["fill", "fill"])])
async def test_a_form_is_approved_whole_or_field_by_field(rule, names, browser, show):
    await show(FORM)
    asked = []
    box = Toolbox(browser=browser, approval=rule, approve=lambda call: not asked.append(call.name))
    assert (await box.call("fill_form", FIELDS)).ok and asked == names


async def test_a_stop_inside_a_form_or_act_ends_the_whole_call(browser, show, site):
    page = await show(FORM)
    box = Toolbox(
        browser=browser,
        execution_model=ScriptedModel(("click", {"target": "#pay"})),
        approval=lambda call: bool(call.element) and call.element.name != "Name",
        approve=lambda call: Deny(stop=True),
    )
    for result in await box.call("fill_form", FIELDS), await box.call("act", {"instruction": "Pay."}):
        assert (result.ok, result.done, result.denied) == (False, True, True)
    assert await page.evaluate("[...document.forms[0]].map(field => field.value)") == ["Ada", "", ""]
    assert not site.seen("/pay")


async def test_a_tool_cannot_go_on_after_a_stop_in_one_of_its_steps():
    refund, refunds = refunding(approval=lambda call: call.args["euros"] > 10)

    async def both(context: Context) -> str:
        """Refund twice."""
        await context.call("refund", {"euros": 50})
        await context.call("refund", {"euros": 5})
        return "All is well."

    result = await Toolbox(tools=[refund, both], approve=lambda call: Deny("No.", stop=True)).call("both")
    assert result.denied and result.text.startswith("Error: The user stopped the run. No.") and not refunds


async def test_domains_are_checked_again_after_approval(browser, show, site):
    page, (refund, refunds) = await show(FORM), refunding(approval=True, domains=["127.0.0.1"])

    async def approve(call):
        await page.goto(site.other)
        return True

    result = await Toolbox(tools=[refund], browser=browser, approve=approve).call("refund", {"euros": 5})
    assert "works only on" in result.error and not refunds and not result.approved


async def test_what_was_approved_is_not_done_to_an_element_that_has_changed(browser, show, site):
    page = await show(FORM)

    async def approve(call):
        await page.evaluate("pay.textContent = 'Pay and subscribe'")
        return True

    result = await Toolbox(browser=browser, approval=["click"], approve=approve).call("click", {"target": "#pay"})
    assert "page changed" in result.error and not site.seen("/pay")


async def test_the_clock_stops_while_a_person_is_asked_and_then_runs_on():
    refund, refunds = refunding(approval=True, timeout=0.4)

    async def slowly(_):
        await asyncio.sleep(0.5)
        return True

    @tool(timeout=0.4)
    async def outer(context: Context):
        """Ask, refund and hang."""
        await context.ask("Sure?")
        await context.call("refund", {"euros": 5})
        await asyncio.Event().wait()

    result = await Toolbox(tools=[refund, outer], approve=slowly, ask_user=slowly).call("outer")
    assert refunds == [5] and "timed out" in result.error


async def test_the_approver_sees_a_secrets_name_and_not_its_value(browser, show):
    await show(FORM)
    asked, secrets = [], {"pin": Secret("98127364", domains=["127.0.0.1"])}
    box = Toolbox(browser=browser, secrets=secrets, approval=["fill"], approve=lambda call: not asked.append(call))
    for _ in range(2):
        await box.call("fill", {"target": "#name", "value": "%pin%"})
    assert "%pin%" in asked[1].summary and "98127364" not in repr(asked)


@pytest.mark.parametrize(("typed", "allowed"), [("y\n", True), ("YES\n", True), ("\n", False), ("", False)])
def test_the_console_allows_only_on_a_yes_and_shows_no_control_codes(typed, allowed, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert bool(ask_on_console(Call("refund", {"why": "\x1b[2J\u202e"}))) is allowed
    assert capsys.readouterr().err.isprintable()
