import subprocess
import sys

import pytest

from tests.support.providers import serving
from webhand import Agent, Browser, Toolbox, tool
from webhand.builtins import BUILTINS
from webhand.errors import UsageError
from webhand.testing import ScriptedModel, done
from webhand.toolbox.loading import load_tools

NO_CHROMIUM = {"executable": "/nowhere/chromium"}


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


def test_exclude_and_only_choose_the_tools():
    assert set(Toolbox().tools) - set(Toolbox(exclude=["search", "wait"]).tools) == {"search", "wait"}
    assert list(Toolbox(tools=[double], only=["goto", "double"]).tools) == ["goto", "double"]
    assert set(Agent(ScriptedModel(), only=["goto"]).tools) == {"goto", "done"}


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ({"upload"}, {"files": [__file__]}),
        ({"ask_user"}, {"ask_user": input}),
        ({"act", "extract"}, {"execution_model": "openai:gpt-5.4"}),
        ({"console", "requests", "request", "resize"}, {"inspect": True}),
        ({"evaluate"}, {"allow_javascript": True}),
        ({"evaluate"}, {"allow_javascript": "unmasked", "mask": str}),
    ],
)
def test_a_tool_is_offered_only_when_it_can_work(names, options):
    assert set(Toolbox(**options).tools) - set(Toolbox().tools) == names


def test_no_screenshot_is_offered_beside_a_mask_and_no_done_outside_an_agent():
    assert not {"screenshot", "done"} & set(Toolbox(mask=str).tools)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": ["serch"]}, "Did you mean search"),
        ({"inspect": "yes"}, "inspect is True or False"),
        ({"only": ["upload"]}, "without files"),
        ({"approval": ["clik"]}, "Did you mean click"),
        ({"handlers": {"clik": double}}, "Did you mean click"),
        ({"handlers": {"click": double}}, "needs n"),
        ({"tools": [double, double]}, "Two tools"),
        ({"tools": [tool(double, name="click")]}, "replace=True"),
        ({"tools": [tool(double, replace=True)]}, "no built-in"),
        ({"mode": "computer"}, "only Agent"),
        ({"mode": "hybrid", "mask": str}, "mode='dom'"),
        ({"allow_javascript": True, "mask": str}, "unmasked"),
        ({"files": ["/nowhere/at/all"]}, "there is no"),
        ({"tool": []}, "no option 'tool'"),
    ],
)
def test_a_mistake_in_the_options_raises_and_names_the_fix(options, message):
    with pytest.raises(UsageError, match=message):
        Toolbox(**options)


async def test_a_tool_can_replace_a_built_in():
    box = Toolbox(tools=[tool(double, name="search", replace=True)])
    assert (await box.call("search", {"n": 2})).data == 4


async def test_with_every_browser_tool_handled_no_chromium_starts():
    calls = []
    handlers = {name: lambda name=name, **args: calls.append((name, args)) or f"Did {name}." for name in BUILTINS}
    options = {"handlers": handlers, "browser": Browser(**NO_CHROMIUM)}
    assert Toolbox(**options).tools["click"].schema == BUILTINS["click"].schema
    model = ScriptedModel(("click", {"target": "e1", "count": "2"}), done())
    result = await Agent(model, **options).run("Go.", url="https://shop.example/")
    assert result.success and [name for name, _ in calls] == ["goto", "click"]
    assert calls[0][1]["url"] == "https://shop.example/" and calls[1][1]["count"] == 2
    assert "Did goto." in model.requests[0].text


@pytest.mark.parametrize("mode", ["dom", "hybrid", "computer"])
async def test_a_run_with_only_the_programmers_tools_starts_no_chromium(mode):
    with serving("openai", [("double", {"n": 21}), lambda seen: done(seen.last)]) as provider:
        agent = Agent(provider.model, tools=[double], mode=mode, browser=Browser(**NO_CHROMIUM))
        assert (await agent.run("Go.", output=int)).output == 42


def test_importing_and_describing_the_tools_loads_no_model_sdk():
    program = (
        "import sys, webhand, webhand.types; webhand.Agent; webhand.Toolbox().definitions('gemini');"
        "print([name for name in ('pydantic_ai', 'openai', 'anthropic', 'google.genai') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_a_file_gives_its_tools_or_the_line_at_which_it_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (file := tmp_path / "mine.py").write_text("from webhand import tool\n@tool\ndef one(): 'One.'\ndef two(): 'Two.'")
    assert [made.name for made in load_tools(file)] == ["one"]
    (file := tmp_path / "broken.py").write_text("\n1 / 0")
    with pytest.raises(UsageError, match=r"line 2 does not import\. ZeroDivisionError"):
        load_tools(file)
