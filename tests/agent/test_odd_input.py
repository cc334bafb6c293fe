import pytest
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage
from pydantic_core import to_json

from webhand import Agent
from webhand.errors import UsageError
from webhand.testing import ScriptedModel, done


async def test_half_of_an_emoji_ends_no_run(tmp_path):
    got = []

    def note(text: str):
        """Take a note."""
        got.append(text)

    agent = Agent(ScriptedModel(("note", {"text": "a\ud83d"}), done("b\ud83d")), tools=[note])
    result = await agent.run("Note \ud83d.", flow=tmp_path / "flow.json")
    assert (got, result.output) == (["a?"], "b?")


async def test_half_of_an_emoji_in_a_reply_is_not_sent_back():
    def reply(messages, info):
        to_json(messages)
        call = done() if len(messages) > 1 else ("think", {"thought": "\ud83d"})
        return ModelResponse([TextPart("\ud83d"), ToolCallPart(*call)], usage=RequestUsage(input_tokens=1))

    assert (await Agent(FunctionModel(reply)).run("Think.")).success


@pytest.mark.parametrize("wrong", [{"browser": "ws://127.0.0.1:1"}, {"approve": True}])
def test_an_agents_option_of_the_wrong_kind_is_named(wrong):
    with pytest.raises(UsageError, match=f"{next(iter(wrong))} is a"):
        Agent(ScriptedModel(), **wrong)


@pytest.mark.parametrize("wrong", [{"url": 5}, {"after": "Hello."}])
async def test_a_runs_option_of_the_wrong_kind_is_named(wrong):
    with pytest.raises(UsageError, match=f"{next(iter(wrong))} is t"):
        await Agent(ScriptedModel()).run("Go.", **wrong)
