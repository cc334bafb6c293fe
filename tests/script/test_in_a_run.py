"""Scripts in an agent's run: `done`, stopping, and what the records show."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from tests.records.conftest import spans as spans
from tests.support.site import Reply
from webhand import Agent, Reason
from webhand.records.events import CallFinished
from webhand.records.report import write_report
from webhand.testing import ScriptedModel, done

COUNTER = "<button onclick='this.title = window.n = (window.n ?? 0) + 1; this.after(n)'>Add</button>"


class Product(BaseModel):
    name: str
    euros: float


def script(code):
    return "script", {"code": code}


async def test_done_ends_the_run_through_the_output_type_and_the_check(browser, site):
    url = site.page("<table><tr><th>Name<th>Price<tr><td>Mug<td>€4<tr><td>Pot<td>€9</table>")
    model = ScriptedModel(
        script('found = [{"name": row["Name"], "euros": row["Price"]} for row in rows()]\ndone(found)'),
        script('for one in found: one["euros"] = one["euros"].lstrip("€")\ndone(found[:1])'),
        script("done(found)\nprint('not reached')"),
    )
    result = await Agent(model, browser=browser).run(
        "List them.", url=url, output=list[Product], check=lambda page, output: len(output) == 2 or "One is missing."
    )
    assert result.verified and result.output == [Product(name="Mug", euros=4), Product(name="Pot", euros=9)]
    assert "Line 2: Wrong argument for done" in model.requests[1].last and "One is missing." in model.requests[2].last


async def test_a_script_can_give_up(browser):
    result = await Agent(ScriptedModel(script("done('Sold out.', success=False)")), browser=browser).run("Order.")
    assert (result.reason, result.error) == (Reason.GAVE_UP, "Sold out.")


async def test_done_raises_for_a_late_failure_and_not_for_one_that_was_caught(browser, site):
    site["/save"] = Reply("No", 500)
    url = site.page("""<input oninput="setTimeout(() => fetch('/save', {method: 'POST'}), 2200)">
        <button onclick="fetch('/save', {method: 'POST'})">Save</button>""")
    model = ScriptedModel(
        script("fill('input', 'x')\ndone('Saved.')"),
        script("try: click('button')\nexcept Exception: done('It is refused, as expected.')"),
    )
    result = await Agent(model, browser=browser).run("Try it.", url=url)
    assert "Line 2: POST /save got HTTP 500" in model.requests[1].last and result.success


@pytest.mark.parametrize("loop", ["pass", "wait(30)"])
async def test_stop_ends_a_script(browser, loop):
    async def begin() -> None:
        """Have the run stopped."""
        asyncio.get_running_loop().call_later(0.1, agent.stop)

    code = f"begin()\nwhile True:\n  try: {loop}\n  except BaseException: pass"
    agent = Agent(ScriptedModel(script(code)), browser=browser, tools=[begin])
    result = await agent.run("Go on.")
    assert result.reason is Reason.STOPPED and "Interrupted" in result.steps[0].calls[0].result.text


async def test_the_embedded_model_is_not_offered_scripts():
    assert "script" in Agent("none").tools and "script" not in Agent("local").tools


async def test_the_records_show_the_source_and_its_steps_with_few_pictures(browser, site, tmp_path, spans):
    code = "for _ in range(40):\n    click('button')\nprint(text() < '<b>')"
    events, trace = [], tmp_path / "run.jsonl"
    agent = Agent(ScriptedModel(script(code), done()), browser=browser)
    result = await agent.run("Add.", url=site.page(COUNTER), trace=trace, on_event=events.append)
    call = result.steps[0].calls[0]
    assert call.args == {"code": code} and [step.name for step in call.steps] == ["click"] * 40 + ["text"]
    assert [event.call for event in events if isinstance(event, CallFinished)][:42] == [*call.steps, call]
    assert call.steps[0].parent == call.id and "Clicked" in result.to_dict()["steps"][0]["calls"][0]["steps"][0]["text"]

    kinds = [json.loads(line).get("type") for line in trace.read_text().splitlines()]
    assert kinds.count("part") == kinds.count("part_result") == 41 and 10 < kinds.count("picture") < 20
    page = await browser.new_page(write_report(trace).as_uri())
    assert await page.evaluate(
        "[...document.querySelectorAll('.source li')].map((li) => li.textContent)"
    ) == code.split("\n")
    assert await page.evaluate("document.querySelectorAll('.parts > .call, .folded li').length") == 41

    finished = spans()
    outer = next(span for span in finished if span.name == "execute_tool script")
    assert [span.parent.span_id for span in finished if span.name == "execute_tool click"] == [
        outer.context.span_id
    ] * 40
