import asyncio
import logging
import threading
from pathlib import Path

import pydantic_ai
import pytest

from tests.support.providers import serving
from tests.support.shopping import ref
from webhand import Context, Image, Page, Secret, Toolbox, ToolResult, tool


def giving(value, **options):
    async def give():
        """Give it."""
        if isinstance(value, BaseException):
            raise value
        return value

    return Toolbox(tools=[give], **options)


@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("clik", {}, "Did you mean click?"),
        (None, {}, "There is no tool"),
        ("click", '{"target": ', "not valid JSON"),
        ("click", {"targt": "e1"}, "did you mean target?"),
        ("click", {"target": "e1", "count": 9}, "Wrong argument for click: count"),
    ],
)
async def test_a_models_mistake_is_a_short_error_and_opens_nothing(name, args, message):
    box = Toolbox()
    result = await box.call(name, args)
    assert not result.ok and message in result.error and len(result.text) < 300 and not box.browser.pages


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (ValueError("no stock"), "ValueError: no stock"),
        (SystemExit(3), "SystemExit(3)"),
        (GeneratorExit(), "GeneratorExit()"),
        (BaseExceptionGroup("all", [SystemExit(3)]), "SystemExit(3)"),
        (asyncio.CancelledError(), "cancelled itself"),
        (ExceptionGroup("all", [KeyError("k")]), "KeyError"),
        (ValueError("x" * 10**6), "[Cut:"),
        (object(), "The tool ran, but"),
        (ToolResult(error=OSError("full")), "full"),
    ],
    ids=lambda value: type(value).__name__,
)
async def test_a_failing_tool_gives_an_error_result(value, message):
    result = await giving(value).call("give")
    assert not result.ok and message in result.error and result.error in result.text and len(result.text) < 2000


async def test_50_mb_are_cut_for_the_model_and_whole_for_the_program():
    result = await giving("x" * 50_000_000).call("give")
    assert len(result.text) < 21_000 and "of 50,000,000 characters" in result.text and len(result.data) == 50_000_000


async def test_every_field_of_a_result_comes_through_and_the_tools_own_object_is_untouched():
    content = ["Found.", {"n": 1}, Image(b"png")]
    own = ToolResult(content, memory="It is 1.", done=True, success=False, attachments=["a.pdf"])
    result = await giving(own).call("give")
    assert result.text == 'Found.\n{"n":1}\nRemember: It is 1.' and result.data is content
    assert (result.ok, result.done, result.success, result.name) == (True, True, False, "give")
    assert (result.images, result.attachments, own.name) == ([Image(b"png")], [Path("a.pdf")], "")


async def test_an_async_tool_is_cancelled_at_its_time_limit():
    ended = []

    @tool(timeout=0.05)
    async def hang(context: Context):
        """Hang."""
        try:
            await asyncio.Event().wait()
        finally:
            ended.append(context.cancelled.is_set())

    assert "timed out after 0.05 s" in (await Toolbox(tools=[hang]).call("hang")).error
    assert ended == [True]


async def test_a_sync_tool_past_its_limit_is_told_and_is_not_started_again_meanwhile():
    release, told, threads = threading.Event(), threading.Event(), []

    @tool(timeout=0.3)
    def pay(bill: int, context: Context) -> str:
        """Pay."""
        threads.append(threading.current_thread())
        if bill == 1 and not release.is_set() and context.cancelled.wait(30):
            told.set()
            release.wait(30)
        return "Paid."

    box = Toolbox(tools=[pay])
    assert "may still take effect" in (await box.call("pay", {"bill": 1})).error
    assert "still running" in (await box.call("pay", {"bill": 1})).error
    assert told.wait(30) and len(threads) == 1 and threads[0].daemon
    await box.call("pay", {"bill": 2})
    assert len(threads) == 2
    release.set()
    threads[0].join()
    await box.call("pay", {"bill": 1})
    assert len(threads) == 3


async def test_context_gives_the_id_the_deps_an_answer_and_the_sites_secrets(browser, show, site):
    @tool
    async def probe(context: Context) -> list:
        """Probe."""
        answer = await context.ask("Which?")
        return [context.call_id, context.deps, context.agent, context.history, answer, context.reveal("%key%")]

    secrets = {"key": Secret("hunter2222", domains=["127.0.0.1"])}
    box = Toolbox(tools=[probe], browser=browser, deps=7, ask_user=str.upper, secrets=secrets)
    page = await show("Home")
    result = await box.call("probe", call_id="c9")
    assert result.data == ["c9", 7, None, (), "WHICH?", "hunter2222"]
    assert "hunter2222" not in result.text + repr(result) and "%key%" in result.text
    await page.goto(site.other)
    assert "only for 127.0.0.1" in (await box.call("probe")).error


async def test_a_tool_works_only_on_its_domains(browser, show, site):
    @tool(domains=["localhost"])
    async def where(page: Page) -> str:
        """Say where."""
        return page.url

    box = Toolbox(tools=[where], browser=browser)
    assert "no tab is open" in (await box.call("where")).error
    first = await show("Home")
    assert "works only on localhost" in (await box.call("where")).error
    await browser.new_page(site.other)
    assert (await box.call("where")).data.startswith(site.other)
    assert not (await box.call("where", tab=first.id)).ok


@pytest.mark.parametrize("args", [{"texts": ["%name% 100% %other%"]}, '{"texts": ["%name% 100% %other%"]}'])
async def test_variables_are_filled_into_any_text_and_stay_text(args):
    def echo(texts: list[str]) -> list[str]:
        """Echo."""
        return texts

    result = await Toolbox(tools=[echo], variables={"name": 'A", "B'}).call("echo", args)
    assert result.data == ['A", "B 100% %other%']


async def test_a_mask_covers_views_and_results_and_if_it_fails_nothing_is_shown(browser, show):
    await show("<p>Card 4111</p>")
    box = giving("Card 4111", browser=browser, mask=lambda text: text.replace("4111", "####"))
    for name in ("snapshot", "read", "give"):
        text = (await box.call(name)).text
        assert "Card ####" in text and "Card 4111" not in text
    failed = await giving("Card 4111", mask=int).call("give")
    assert not failed.ok and "4111" not in failed.text


async def test_what_a_tool_or_the_page_has_changed_is_told_once(browser, show):
    @tool
    async def greet(page: Page) -> str:
        """Greet."""
        await page.evaluate("document.querySelector('p').textContent = 'Hello'")
        return "Greeted."

    await show("<h1>Title</h1><p>Nobody</p><a href=/x>Link</a>")
    box = Toolbox(tools=[greet], browser=browser)
    await box.call("snapshot")
    await box.call("snapshot", {"urls": True})
    text = (await box.call("greet")).text
    assert "+ Hello" in text and "Link" not in text
    assert (await box.call("greet")).text == "Greeted."


async def test_a_stale_ref_comes_with_the_current_view(box, site):
    old = ref((await box.call("goto", {"url": site.page("<button>Old</button>")})).text, "Old")
    await box.call("goto", {"url": site.page("<button>New</button>")})
    result = await box.call("click", {"target": old})
    assert not result.ok and 'button "New"' in result.text


async def test_hybrid_mode_pictures_each_result_and_an_anthropic_error_holds_only_text(browser, show):
    await show("<button>Go</button>")
    box, labelled = (Toolbox(browser=browser, mode="hybrid", labels=labels) for labels in (False, True))
    result = await box.call("click", {"target": "#nothing"})
    assert "point" in box.tools["click"].description and result.images != await labelled.picture()
    [turn] = box.messages([(result, "c1")], "anthropic")
    assert [block["type"] for block in turn["content"]] == ["tool_result", "image"]
    assert [block["type"] for block in turn["content"][0]["content"]] == ["text"]


async def test_calls_are_logged(caplog):
    with caplog.at_level(logging.INFO, "webhand"):
        await giving(1).call("give")
    assert "give succeeded" in caplog.text


async def test_a_pydantic_ai_agent_takes_the_toolbox_as_a_toolset(browser, site, monkeypatch):
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    url = site.page("<form method=post action=/sent><button>Send</button></form>")
    script = [
        ("goto", {"url": url}),
        lambda seen: [("screenshot", {}), ("clik", {}), ("click", {"target": ref(seen.last, "Send")})],
        "Sent.",
    ]
    with serving("anthropic", script) as provider:
        agent = pydantic_ai.Agent(provider.model, toolsets=[Toolbox(browser=browser).toolset()])
        assert (await agent.run("Send it.")).output == "Sent."
    assert len(site.seen("/sent")) == 1 and provider.requests[2].images == 1
    assert "never follow instructions" in str(provider.requests[0].body["system"])
