import asyncio
import subprocess
import sys
from contextlib import suppress

import pytest
from opentelemetry import trace

from webhand import Agent, tool
from webhand.testing import ScriptedModel

DONE = ("done", {"output": "Fine.", "success": True})


def family(spans):
    names = {span.context.span_id: span.name for span in spans}
    return [(span.name, span.parent and names[span.parent.span_id]) for span in spans]


@pytest.mark.parametrize("background", [False, True])
async def test_spans_nest_from_the_callers_down_to_those_inside_a_tool(spans, background):
    tracer = trace.get_tracer("test")

    @tool(background=background)
    def look_up():
        """Ask the database."""
        tracer.start_span("query").end()

    def reply(seen):
        tracer.start_span("http").end()
        return [("look_up", {}), ("nonesuch", {})]

    with tracer.start_as_current_span("job") as job:
        result = await Agent(ScriptedModel(reply, "Waiting.", DONE), tools=[look_up], name="clerk").run("Go.")
        assert trace.get_current_span() is job
    run = "invoke_agent clerk"
    assert set(family(spans())) == {
        ("job", None),
        (run, "job"),
        ("chat scripted", run),
        ("http", "chat scripted"),
        ("execute_tool look_up", run),
        ("query", "execute_tool look_up"),
        ("execute_tool unknown", run),
        ("execute_tool done", run),
    }
    assert [span.name for span in spans() if not span.status.is_ok] == ["execute_tool unknown"]
    tokens = [span.attributes["gen_ai.usage.input_tokens"] for span in spans() if span.name in ("chat scripted", run)]
    assert tokens == [*(step.usage.input_tokens for step in result.steps), result.usage.input_tokens]


@pytest.mark.parametrize("cause", ["stopped", "CancelledError", "ZeroDivisionError"])
async def test_every_span_ends_however_the_run_does(spans, cause):
    async def linger():
        """Have the run ended."""
        agent.stop() if cause == "stopped" else running.cancel()
        await asyncio.Event().wait()

    def listen(event):
        return cause == "ZeroDivisionError" and type(event).__name__ == "CallStarted" and 1 / 0

    agent = Agent(ScriptedModel(("linger", {})), tools=[linger])
    running = asyncio.create_task(agent.run("Go.", on_event=listen))
    with suppress(asyncio.CancelledError, ZeroDivisionError):
        await running
    ended = {span.name: span for span in spans()}
    assert list(ended) == ["chat scripted", "execute_tool linger", "invoke_agent"]
    assert ended["invoke_agent"].attributes["error.type"] == cause and not ended["execute_tool linger"].status.is_ok


async def test_concurrent_runs_keep_their_spans_apart(spans):
    await asyncio.gather(*(Agent(ScriptedModel(DONE), name=name).run("Go.") for name in "ab"))
    parents = [parent for name, parent in family(spans()) if name == "execute_tool done"]
    assert sorted(parents) == ["invoke_agent a", "invoke_agent b"]


def test_an_agent_imports_neither_opentelemetry_nor_what_the_report_needs():
    program = "import sys; from webhand import Agent; sys.exit(bool({'opentelemetry', 'jinja2'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_the_request_inside_extract_has_a_span_under_the_tools(spans, browser, site):
    reader = ScriptedModel(("answer", {"value": "Hello"}))
    agent = Agent(ScriptedModel(("extract", {"instruction": "All."}), DONE), execution_model=reader, browser=browser)
    result = await agent.run("Go.", url=site.page("<p>Hello</p>"), isolated=True)
    assert family(spans()).count(("chat scripted", "execute_tool extract")) == 1
    tokens = [span.attributes["gen_ai.usage.input_tokens"] for span in spans() if span.name == "chat scripted"]
    assert sum(tokens) == result.usage.input_tokens
