import asyncio
from contextlib import contextmanager

import anthropic
import openai
import pytest
from pydantic_ai import BinaryContent
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError
from pydantic_ai.messages import ModelRequest, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from tests.support.providers import KEY, KINDS, Drop, Fail, Hang, Provider, Raw

CLICK = ToolDefinition(name="click", parameters_json_schema={"type": "object", "properties": {}})
TASK = ModelRequest([UserPromptPart("Buy a mug")])
PNG = BinaryContent(b"\x89PNG\r\n\x1a\n" + bytes(100_000), media_type="image/png")
every_kind = pytest.mark.parametrize("kind", KINDS)


@contextmanager
def serving(kind, script):
    with Provider(kind, script) as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.env.items():
            patch.setenv(name, value)
        yield provider


async def ask(model, messages=(TASK,), **settings):
    parameters = ModelRequestParameters(function_tools=[CLICK])
    return await model_request(model, list(messages), model_settings=settings, model_request_parameters=parameters)


def client(provider):
    if provider.kind == "anthropic":
        return anthropic.Anthropic(max_retries=0, _strict_response_validation=True)
    return openai.OpenAI(max_retries=0, _strict_response_validation=True)


@pytest.mark.parametrize(("kind", "settings"), [*((k, {}) for k in KINDS), ("anthropic", {"max_tokens": 99})])
async def test_a_conversation_reads_the_same_for_every_kind(kind, settings):
    script = [["Looking.", ("click", {"target": "e1"}), ("click", {})], lambda request: request.last.upper()]
    with serving(kind, script) as provider:
        first = await ask(provider.model, cache=True, **settings)
        results = [ToolReturnPart("click", f"r{n}", call.tool_call_id) for n, call in enumerate(first.tool_calls)]
        history = [TASK, first, ModelRequest([*results, UserPromptPart(["Look", PNG])])]
        second = await ask(provider.model, history, cache=True, **settings)
    assert [call.args_as_dict() for call in first.tool_calls] == [{"target": "e1"}, {}]
    assert (first.text, second.text) == ("Looking.", "R0\nR1\nLOOK")
    request = provider.requests[1]
    assert (request.tools, request.texts, request.images) == (["click"], ["Buy a mug", "r0", "r1", "Look"], 1)
    assert bool(request.body.get("stream")) == (kind == "anthropic" and not settings)
    assert first.usage.cache_read_tokens == 0
    assert 0 < first.usage.input_tokens == second.usage.cache_read_tokens < second.usage.input_tokens < 2000


async def test_anthropic_caches_only_when_asked():
    with serving("anthropic", lambda request: "Hi") as provider:
        await ask(provider.model)
        assert (await ask(provider.model)).usage.cache_read_tokens == 0


@every_kind
async def test_a_wrong_key_and_an_unknown_model_are_refused(kind, monkeypatch):
    with serving(kind, []) as provider, monkeypatch.context() as patch:
        with pytest.raises(ModelHTTPError, match="status_code: 404"):
            await ask(f"{kind}:no-such-model")
        patch.setenv(next(name for name, value in provider.env.items() if value == KEY), "wrong")
        with pytest.raises(ModelHTTPError, match="400.*API_KEY_INVALID" if kind == "google" else "401"):
            await ask(provider.model)


@every_kind
async def test_calls_and_results_must_pair_up(kind):
    with serving(kind, [("click", {})]) as provider:
        called = await ask(provider.model)
        result = ToolReturnPart("click", "ok", called.tool_calls[0].tool_call_id)
        with pytest.raises(ModelHTTPError, match="No result directly follows"):
            await ask(provider.model, [TASK, called, TASK])
        with pytest.raises(ModelHTTPError, match="No tool call found"):
            await ask(provider.model, [TASK, ModelRequest([result])])


@pytest.mark.parametrize(
    ("tools", "reason"),
    [
        ([("a b", {"type": "object"})], "does not match"),
        ([("a", {"type": "object"})] * 2, "unique"),
        ([("a", {"type": "string"})], "must be 'object'"),
        ([("a", {"type": "object", "properties": {"b": {"$ref": "#/$defs/B"}}})], "leads nowhere"),
    ],
)
def test_bad_tools_are_refused(tools, reason):
    tools = [{"type": "function", "name": name, "parameters": schema} for name, schema in tools]
    with serving("openai", []) as provider, pytest.raises(openai.BadRequestError, match=reason):
        client(provider).responses.create(model="gpt-5.4", input="Hi", tools=tools)


def test_anthropic_refuses_empty_text():
    messages = [{"role": "user", "content": [{"type": "text", "text": ""}]}]
    with serving("anthropic", []) as provider, pytest.raises(anthropic.BadRequestError, match="text content"):
        client(provider).messages.create(model="claude-sonnet-5-6", max_tokens=9, messages=messages)


def test_chat_refuses_an_image_in_a_tool_message():
    image = {"type": "image_url", "image_url": {"url": PNG.data_uri}}
    messages = [{"role": "tool", "tool_call_id": "1", "content": [image]}]
    with serving("openai-chat", []) as provider, pytest.raises(openai.BadRequestError, match="Image URLs"):
        client(provider).chat.completions.create(model="gpt-5.4", messages=messages)


def test_replies_pass_the_sdks_strict_validation():
    script, messages = [["Hi", ("click", {})]], [{"role": "user", "content": "Hi"}]
    with serving("openai", script) as provider:
        assert client(provider).responses.create(model="gpt-5.4", input="Hi").output[1].name == "click"
    with serving("openai-chat", script) as provider:
        reply = client(provider).chat.completions.create(model="gpt-5.4", messages=messages)
        assert reply.choices[0].message.tool_calls[0].function.name == "click"
    with serving("anthropic", script) as provider:
        reply = client(provider).messages.create(model="claude-sonnet-5-6", max_tokens=9, messages=messages)
        assert reply.content[1].name == "click"


@pytest.mark.parametrize("kind", ["openai", "openai-chat", "anthropic"])
async def test_broken_arguments_arrive_as_they_are(kind):
    with serving(kind, [("click", '{"target": ')]) as provider:
        assert (await ask(provider.model)).tool_calls[0].args == '{"target": '


async def test_gemini_reports_broken_arguments_as_its_reason_to_stop():
    with serving("google", [("click", '{"target": ')]) as provider:
        reply = await ask(provider.model)
    assert (reply.parts, reply.provider_details["finish_reason"]) == ([], "MALFORMED_FUNCTION_CALL")


async def test_raw_blocks_are_streamed():
    thinking = Raw({"type": "thinking", "thinking": "Hmm", "signature": "signed"})
    with serving("anthropic", [[thinking, "Hi"]]) as provider:
        thought, _ = (await ask(provider.model)).parts
    assert (thought.content, thought.signature) == ("Hmm", "signed")


def test_failures_and_dropped_connections_reach_the_sdk():
    with serving("openai", [Fail(429, headers={"Retry-After": "7"}), Drop()]) as provider:
        with pytest.raises(openai.RateLimitError) as error:
            client(provider).responses.create(model="gpt-5.4", input="Hi")
        assert error.value.response.headers["Retry-After"] == "7"
        with pytest.raises(openai.APIConnectionError):
            client(provider).responses.create(model="gpt-5.4", input="Hi")


async def test_a_hang_never_answers():
    with serving("google", [Hang()]) as provider, pytest.raises(TimeoutError):
        await asyncio.wait_for(ask(provider.model), 0.5)


async def test_a_scripts_own_failure_reaches_the_test():
    with pytest.raises(ZeroDivisionError), serving("openai", lambda request: 1 / 0) as provider:  # noqa: SIM117
        with pytest.raises(ModelAPIError):
            await ask(provider.model)
