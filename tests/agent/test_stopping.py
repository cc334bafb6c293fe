"""Ending runs from outside. Each waits on something that would never end, so returning at all is the test."""

import asyncio
import threading

import pytest
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from tests.support.providers import Hang, serving
from tests.support.site import Reply
from webhand import Agent, Context, Reason, ToolResult, tool
from webhand.testing import ScriptedModel, done


@pytest.fixture
def stuck(browser, site):
    """`stuck(what)` gives a script and options for a run that hangs on it, and an event for when it does."""
    waiting, over = threading.Event(), threading.Event()

    def block(*_):
        waiting.set()
        over.wait()

    @tool(timeout=None)
    async def hang():
        """Hang."""
        waiting.set()
        await asyncio.Event().wait()

    site["/slow"] = lambda request: waiting.set() or Reply(hang="before")
    ways = {
        "model": (lambda request: waiting.set() or Hang(), {}),
        "page": (("goto", {"url": site.url + "/slow", "timeout": 300}), {}),
        "approver": (("hang", {}), {"approval": ["hang"], "approve": block}),
        "person": (("ask_user", {"question": "Well?"}), {"ask_user": block}),
        "tool": (("hang", {}), {}),
        "background": (("later", {}), {}),
    }
    tools = [hang, tool(hang, name="later", background=True)]
    yield lambda what: ([ways[what][0], done()], {"tools": tools, "browser": browser, **ways[what][1]}, waiting)
    over.set()


WAITS = ["model", "page", "approver", "person", "tool", "background"]


@pytest.mark.parametrize("what", WAITS)
async def test_stop_from_another_thread_ends_the_run_and_it_can_be_continued(what, stuck, site):
    script, options, waiting = stuck(what)
    with serving("anthropic", [*script, done()]) as provider:
        agent = Agent(provider.model, **options)
        threading.Thread(target=lambda: waiting.wait(60) and agent.stop(), daemon=True).start()
        result = await agent.run(f"Wait for {site.url}.")
        assert result.reason is Reason.STOPPED and not result.success
        assert all("Interrupted" in call.result.text for step in result.steps[:1] for call in step.calls)
        assert (await agent.run("Finish.", after=result)).success


@pytest.mark.parametrize("what", ["person", "tool"])
async def test_the_time_limit_ends_the_run(what, stuck):
    script, options, _ = stuck(what)
    assert (await Agent(ScriptedModel(*script), timeout=0.3, **options).run("Wait.")).reason is Reason.TIMEOUT


async def test_cancelling_a_task_ends_that_run_alone_and_tells_its_sync_tool():
    started, told, release = threading.Event(), threading.Event(), asyncio.Event()

    def block(context: Context):
        """Block."""
        started.set()
        if context.cancelled.wait(60):
            told.set()

    async def later(seen):
        await release.wait()
        return done()

    agent = Agent(ScriptedModel(("block", {}), later), tools=[block])
    first = asyncio.create_task(agent.run("One."))
    await asyncio.to_thread(started.wait, 60)
    second = asyncio.create_task(agent.run("Two."))
    first.cancel()
    with pytest.raises(asyncio.CancelledError):
        await first
    release.set()
    assert await asyncio.to_thread(told.wait, 60) and (await second).success


async def test_concurrent_runs_share_no_cookies_history_variables_or_usage(browser, site):
    site["/in"] = lambda request: Reply("In", headers={"Set-Cookie": f"who={request.query['who']}"})
    site["/me"] = lambda request: request.headers["cookie"]
    together = asyncio.Barrier(3)

    async def meet(name: str, context: Context) -> ToolResult:
        """Wait for the others."""
        await together.wait()
        return ToolResult(memory=f"{name} {context.deps} {len(context.history)}")

    def reply(messages, info):
        turns = [("meet", {"name": "%who%"}), ("goto", {"url": site.url + "/me"}), done()]
        return ModelResponse([ToolCallPart(*turns[len(messages) // 2])])

    agent = Agent(FunctionModel(reply), tools=[meet], browser=browser)
    runs = [agent.run("Go.", url=site.url + "/in?who=%who%", variables={"who": who}, deps=who) for who in "abc"]
    for who, result in zip("abc", await asyncio.gather(*runs), strict=True):
        met, seen = (step.calls[0].result for step in result.steps[:2])
        assert met.memory == f"{who} {who} 1" and f"who={who}" in seen.text and result.usage.requests == 3
