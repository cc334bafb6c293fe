import asyncio
import datetime

import pytest
from pydantic import BaseModel

from webhand import Agent, Context, Deny, Reason, ToolResult, tool
from webhand.errors import UsageError
from webhand.testing import ScriptedModel, done
from webhand.types import HistoryCompacted


class Delivery(BaseModel):
    day: datetime.date
    parcels: int


def note(n: int) -> ToolResult:
    """Note a number."""
    return ToolResult(f"{n} " + "filler " * 100, memory=f"fact-{n}.")


def finish(error: str | None = None, parcels: str = "2") -> ToolResult:
    """Finish."""
    return ToolResult({"day": "2027-03-14", "parcels": parcels}, done=True, error=error, attachments=["label.pdf"])


async def run(*turns, url=None, output=None, check=None, **options):
    model = ScriptedModel(*turns)
    agent = Agent(model, **{"tools": [note, finish], **options})
    return await agent.run("Do %job%.", url=url, output=output, check=check), model.requests


def texts(step):
    return [call.result.text for call in step.calls]


async def test_instructions_and_variables_reach_the_model_and_the_agent_and_its_steps_a_tool():
    contexts = []

    def probe(context: Context) -> None:
        """Probe."""
        contexts.append(context)

    model = ScriptedModel(("note", {"n": 1}), ("probe", {}), done())
    agent = Agent(model, instructions="Be brief.", tools=[note, probe], variables={"job": "this"})
    result = await agent.run("Do %job%.", deps="mine")
    assert model.requests[0].system.endswith("Be brief.") and model.requests[0].text == "Task: Do this."
    [context] = contexts
    assert (context.agent, context.deps, context.call_id) == (agent, "mine", result.steps[1].calls[0].id)
    assert context.history[0].calls[0].args == {"n": 1}


async def test_output_is_validated_and_a_misfit_is_sent_back():
    good = done({"day": "2027-03-14", "parcels": "2"})
    result, seen = await run(done({"day": "soon", "parcels": 2}), done("Two parcels."), good, output=Delivery)
    assert result.output == Delivery(day="2027-03-14", parcels=2) and result.success and not result.verified
    assert "output.day" in seen[1].last and "Error" in seen[2].last


async def test_giving_up_takes_text_whatever_the_output_type():
    result, _ = await run(done("No such order.", success=False), output=Delivery)
    assert (result.success, result.reason, result.output) == (False, Reason.GAVE_UP, "No such order.")


async def test_a_tool_can_end_the_run_and_its_output_is_validated_too():
    result, seen = await run(("finish", {"parcels": "x"}), [("finish", {}), ("note", {"n": 1})], output=Delivery)
    assert result.success and result.output.parcels == 2 and "parcels" in seen[1].last
    assert [path.name for path in result.attachments] == ["label.pdf"] and "Not run" in texts(result.steps[1])[1]
    result, _ = await run(("finish", {"error": "Refused."}))
    assert (result.success, result.error) == (False, "Refused.")


async def test_prose_is_asked_once_for_done_and_never_counts_as_success():
    result, seen = await run("I could not log in.", [])
    assert (result.success, result.reason, result.output) == (False, Reason.NO_DONE, "I could not log in.")
    assert "Call done" in seen[1].last
    assert (await run("Hm.", ("note", {"n": 1}), "Hm.", done()))[0].success


async def test_check_decides_and_passes_only_by_true():
    verdicts = iter(["Cart is empty.", AssertionError("No order."), None, 1, True])

    async def check(page, output):
        if isinstance(verdict := next(verdicts), Exception):
            raise verdict
        return verdict

    result, seen = await run(*[done()] * 5, check=check)
    assert result.verified and len(result.steps) == 5
    assert "Cart is empty." in seen[1].last and "No order." in seen[2].last
    result, _ = await run(done(), check=lambda page, output: 1 / 0)
    assert result.reason is Reason.ERROR and "ZeroDivisionError" in result.error and len(result.steps) == 1


@pytest.mark.parametrize(
    ("limit", "reason", "steps"), [({"max_steps": 3}, Reason.MAX_STEPS, 3), ({"token_limit": 1}, Reason.TOKEN_LIMIT, 1)]
)
async def test_a_limit_ends_the_run_with_its_steps(limit, reason, steps):
    result, _ = await run(*[("note", {"n": n}) for n in range(9)], **limit)
    assert (result.success, result.reason, len(result.steps)) == (False, reason, steps)


async def test_a_refusal_can_end_the_run():
    result, _ = await run(("note", {"n": 1}), approval=["note"], approve=lambda call: Deny("Never.", stop=True))
    assert result.reason is Reason.DENIED and "Never." in result.error


async def test_a_models_mistakes_do_not_end_the_run():
    result, _ = await run([("nite", {}), ("note", "{"), ("note", '{"n": "\\ud800"}'), ("note", {"n": 1})], done())
    assert result.success and [call.result.ok for call in result.steps[0].calls] == [False, False, False, True]
    assert str(result.to_dict()).encode()


async def test_page_actions_after_a_failure_or_a_navigation_are_not_run(browser, site):
    site["/next"] = form = "<form method=post action=/next><button>Next</button></form>"
    press = ("click", {"target": "button"})
    keys = ("press", {"keys": "Tab Enter"})
    turns = [("click", {"target": "#no"}), press, done()], [press, keys, ("snapshot", {}), ("note", {"n": 1})], done()
    result, _ = await run(*turns, browser=browser, url=site.page(form))
    assert len(site.seen("/next")) == 1 and all("earlier call" in text for text in texts(result.steps[0])[1:])
    assert [call.result.ok for call in result.steps[1].calls] == [True, False, True, True]


@pytest.mark.parametrize("cycle", [["#a"], ["#a", "#b"]])
async def test_repeating_what_changes_nothing_is_pointed_out_and_then_ends_the_run(cycle, browser, site):
    turns = [("click", {"target": target}) for target in cycle * 20]
    result, seen = await run(*turns, browser=browser, url=site.page("<button id=a>A</button><button id=b>B</button>"))
    assert result.reason is Reason.LOOP and len(result.steps) < 15 and "keep repeating" in seen[-1].last


async def test_repeating_what_has_an_effect_is_no_loop(browser, site):
    site["/add"] = "ok"
    url = site.page("<button onclick=\"fetch('/add', {method: 'POST'})\">Add</button>")
    result, _ = await run(*[("click", {"target": "button"})] * 8, done(), browser=browser, url=url)
    assert result.success and len(site.seen("/add")) == 8


async def test_200_steps_stay_within_the_context_and_keep_every_memory():
    turns = [[("note", {"n": n}), ("think", {"thought": f"thought-{n} " + "hm " * 100})] for n in range(200)]
    model, events = ScriptedModel(*turns, done()), []
    result = await Agent(model, tools=[note], max_steps=201, context_limit=8000).run("Count.", on_event=events.append)
    last = model.requests[-1].text
    assert result.success and "Task: Count." in last and all(f"fact-{n}." in last for n in range(200))
    assert max(len(seen.text) for seen in model.requests) < 8000 * 3 and "thought-0 " not in last
    assert 2 < sum(isinstance(event, HistoryCompacted) for event in events) < 40


async def test_too_many_pictures_are_compacted_and_the_page_is_shown_again(browser, site):
    turns = [("note", {"n": n}) for n in range(5)]
    _, seen = await run(*turns, done(), browser=browser, url=site.page("<button>Go"), mode="hybrid", max_images=2)
    assert [one.images for one in seen] == [1, 2, 1, 2, 1, 2] and all('button "Go"' in one.text for one in seen)


def in_background(value, **options):
    release = asyncio.Event()

    @tool(background=True, **options)
    async def export():
        """Export."""
        await release.wait()
        return value

    return export, release


async def test_the_run_goes_on_beside_a_background_tool_and_does_not_end_without_its_result():
    export, release = in_background("Exported 7.")
    turns = ("export", {}), ("note", {"n": 1}), lambda seen: release.set() or done(), done()
    result, seen = await run(*turns, tools=[export, note])
    assert "Started" in seen[1].last and "Exported" not in seen[2].text and "Exported 7." in seen[3].last
    assert result.success and texts(result.steps[0]) == ["Exported 7."]


async def test_a_background_tool_can_end_the_run_and_so_can_its_refusal():
    export, release = in_background(ToolResult("All out.", done=True))
    result, _ = await run(("export", {}), lambda seen: release.set() or "Waiting.", tools=[export])
    assert (result.success, result.output) == (True, "All out.")
    export, _ = in_background(None, approval=True)
    result, _ = await run(("export", {}), done(), done(), tools=[export], approve=lambda call: Deny(stop=True))
    assert result.reason is Reason.DENIED


async def test_after_goes_on_with_the_conversation_and_the_tabs(browser, site):
    model = ScriptedModel(done("One."), lambda seen: ("click", {"target": seen.ref("Go")}), done(), done(2))
    async with Agent(model, browser=browser) as agent:
        first = await agent.run("First.", url=site.page("<a href=/gone>Go</a>"))
        second = await agent.run("Second.", after=first)
        third = await agent.run("Third.", after=second, output=int)
    assert model.requests[1].text.startswith(model.requests[0].text) and len(site.seen("/gone")) == 1
    assert len(second.steps) == 2 and third.output == 2 and "First." in model.requests[3].text


async def test_a_stream_gives_the_events_in_order():
    agent = Agent(ScriptedModel(done()), name="clerk")
    events = [event async for event in agent.stream("Go.")]
    names = "RunStarted StepStarted ModelReplied CallStarted CallFinished RunFinished"
    assert [type(event).__name__ for event in events] == names.split()
    assert events[0].agent == "clerk" and events[-1].result.success


async def test_run_sync_inside_a_loop_says_what_to_do():
    with pytest.raises(UsageError, match="await"):
        Agent(ScriptedModel()).run_sync("Go.")


async def test_a_check_that_cannot_be_called_is_refused_before_the_model_is_asked():
    model = ScriptedModel(done())
    with pytest.raises(UsageError, match=r"check\(page, output\)"):
        await Agent(model).run("Pay.", check=lambda output: True)
    assert not model.requests


async def test_a_run_that_the_check_kept_from_ending_gives_the_checks_reason():
    result = await Agent(ScriptedModel(done(), done()), max_steps=2).run("Pay.", check=lambda page, output: "Unpaid.")
    assert result.reason is Reason.MAX_STEPS and "Unpaid." in result.error
