import pytest

from tests.support.turns import done, fill
from webhand import Agent, WebhandError
from webhand.agent.definition import read_definition
from webhand.testing import ScriptedModel

TOOLS = '''
from pydantic import BaseModel
from webhand import tool

class Answer(BaseModel):
    total: int

@tool
def add(a: int, b: int) -> int:
    """Add."""
    return a + b

def right(page, output):
    return output.total == 5
'''
AGENT = """
id = "adder"
name = "The adder"
model = "anthropic:claude-sonnet-5-6"
instructions = "Always add."
tools = ["tools.py"]
only = ["add", "fill"]
output = "tools.py:Answer"
check = "tools.py:right"

[browser]
locale = "de-DE"

[variables]
b = 3

[secrets]
pin = { file = "pin.txt" }
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
async def test_a_file_defines_the_agent_with_paths_relative_to_it(tmp_path, site, encoding):
    for name, text in {"tools.py": TOOLS, "agent.toml": AGENT, "pin.txt": "pin-7391\n  \n"}.items():
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
    model = ScriptedModel(("add", {"a": 2, "b": "%b%"}), fill("PIN", "%pin%"), done({"total": 5}))
    agent = Agent.from_file(tmp_path / "agent.toml", model=model)

    result = await agent.run("Add.", url=site.page("<input aria-label=PIN oninput=fetch('/'+value)>"))

    assert result.verified and result.output.total == 5 and (agent.id, agent.name) == ("adder", "The adder")
    assert sorted(model.requests[0].tools) == ["add", "done", "fill"] and "Always add." in model.requests[0].system
    assert model.requests[1].last == "5" and site.seen("/pin-7391")[0].headers["accept-language"].startswith("de-DE")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("instruction = 'x'", "Did you mean instructions"),
        ("[browser]\nallow_domains = []", "browser.allow_domains: there is no such setting"),
        ("max_steps = 'many'", "max_steps"),
        ("name = “Quoted”", "not valid TOML"),
        ("[secrets]\npin = 'hunter2'", "a secret is not written here"),
        ("[secrets]\npin = { env = 'NOT_SET_ANYWHERE' }", "NOT_SET_ANYWHERE is not set"),
        ("tools = ['click']", "no Python file"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, words):
    (tmp_path / "agent.toml").write_text(text)
    with pytest.raises(WebhandError, match=words) as raised:
        Agent.from_file(tmp_path / "agent.toml", model="test")
    assert "hunter2" not in str(raised.value)


def test_variables_and_headers_are_kept_as_typed(tmp_path):
    typed = ["12.50", "+4930123", "1_000", "0x1F", "1e3", "true", "2026-01-31", "2026-01-31 09:30:00Z", "09:30:00"]
    lines = [
        'instructions = """Say "a = 1.0"."""',
        "max_steps = 7 # isn't = 8",
        "browser = { headless = true, headers = { X-Version = 1.10 } }",
        "[variables]",
        r'quoted = "\" = 1.0"',
        r"literal = 'a = 1.0\'",
        *(f"v{n} = {value} # a comment" for n, value in enumerate(typed)),
    ]
    (tmp_path / "agent.toml").write_text("\n".join(lines))
    read = read_definition(tmp_path / "agent.toml")
    assert list(read.variables.values()) == ['" = 1.0', "a = 1.0\\", *typed]
    assert (read.instructions, read.max_steps, read.browser.headers) == ('Say "a = 1.0".', 7, {"X-Version": "1.10"})


@pytest.mark.parametrize("anywhere", ["true", "false"])
async def test_a_secret_goes_into_a_text_area_only_with_anywhere(tmp_path, browser, site, monkeypatch, anywhere):
    monkeypatch.setenv("PIN", "pin-7391")
    (tmp_path / "agent.toml").write_text(f"[secrets]\npin = {{ env = 'PIN', anywhere = {anywhere} }}")
    agent = Agent.from_file(
        tmp_path / "agent.toml", model=ScriptedModel(fill("Note", "%pin%"), done("Noted.")), browser=browser
    )
    await agent.run("Note it.", url=site.page("<textarea aria-label=Note oninput=fetch('/'+value)></textarea>"))
    assert bool(site.seen("/pin-7391")) == (anywhere == "true")
