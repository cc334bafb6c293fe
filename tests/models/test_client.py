"""What a run makes of each provider's replies and failures, through its real SDK."""

import io
import json
import random
import time

import pytest
from PIL import Image as Pictures
from pydantic_ai.messages import ModelRequest, ToolReturnPart, UserPromptPart

from tests.support.providers import KINDS, Cut, Drop, Fail, Filtered, Raw, serving
from webhand import Agent, Image, Reason, Tool, ToolResult
from webhand.errors import ModelError, UsageError
from webhand.models.client import Client
from webhand.models.default_model import EMBEDDED
from webhand.testing import ScriptedModel

DONE = ("done", {"output": "ok", "success": True})
NOW = {"retry-after-ms": "1"}
every_sdk = pytest.mark.parametrize("kind", KINDS)


async def run(kind, script, **options):
    paid = []

    def pay(euros: int = 1000) -> str:
        """Pay."""
        paid.append(euros)
        return "Paid."

    with serving(kind, script) as provider:
        result = await Agent(provider.model, **{"tools": [pay], **options}).run("Pay.")
    assert not [request.refusal for request in provider.requests if request.refusal]
    return result, provider.requests, paid


@every_sdk
async def test_passing_failures_are_retried_and_no_tool_runs_twice(kind):
    script = [("pay", {"euros": 5}), Drop(), Fail(429, NOW), Fail(500, NOW), Fail(503, NOW), DONE]
    result, requests, paid = await run(kind, script)
    assert result.success and paid == [5] and result.usage.requests == 2
    assert len({request.raw for request in requests[1:]}) == 1


async def test_the_delay_that_gemini_asks_for_in_its_body_is_kept():
    detail = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.8s"}
    body = {"error": {"code": 429, "message": "Slow down.", "status": "RESOURCE_EXHAUSTED", "details": [detail]}}
    times = []
    script = [lambda _, entry=entry: times.append(time.monotonic()) or entry for entry in (Fail(429, body=body), DONE)]
    result, _, _ = await run("google", script)
    assert result.success and times[1] - times[0] >= 0.8


@every_sdk
@pytest.mark.parametrize(
    ("failure", "sent"), [(Fail(500, NOW), 5), (Fail(400), 1), (Fail(429, {"retry-after": "3600"}), 1)]
)
async def test_a_lasting_failure_ends_the_run_with_its_steps(kind, failure, sent):
    result, requests, _ = await run(kind, [("pay", {}), *[failure] * 9])
    assert (result.reason, len(result.steps), len(requests)) == (Reason.MODEL_ERROR, 1, 1 + sent)
    assert str(failure.status) in result.error


@every_sdk
async def test_a_refused_or_missing_key_and_an_unknown_model_say_what_to_set(kind, monkeypatch):
    with serving(kind, []) as provider:
        variable = next(name for name in provider.env if name.endswith("KEY"))
        with pytest.raises(ModelError, match=f"{kind}:nonesuch failed with HTTP 404.*does not exist.*name"):
            await Agent(f"{kind}:nonesuch").run("Pay.")
        with monkeypatch.context() as patched:
            patched.setenv(variable, "wrong-key")
            with pytest.raises(ModelError, match=f"refused.*{variable}") as refusal:
                await Agent(provider.model).run("Pay.")
            patched.delenv(variable)
            if kind in ("anthropic", "google"):  # an OpenAI-compatible server of one's own may need no key
                with pytest.raises(ModelError, match=variable):
                    await Agent(provider.model).run("Pay.")
    assert "wrong-key" not in str(refusal.value)


async def test_an_unknown_provider_is_told_how_to_write_a_name():
    with pytest.raises(ModelError, match="provider:name"):
        await Agent("nonesuch").run("Pay.")


@every_sdk
async def test_usage_is_the_providers_own_count(kind):
    result, requests, _ = await run(kind, [("pay", {}), DONE])
    counted = [sum(column) for column in zip(*(request.usage for request in requests), strict=True)]
    assert [result.usage.input_tokens, result.usage.cached_tokens, result.usage.output_tokens] == counted
    assert result.usage.cost == pytest.approx(sum(step.usage.cost for step in result.steps)) and result.usage.cost > 0


@pytest.mark.filterwarnings("error")
async def test_a_model_without_a_setting_for_retries_is_not_sent_one():
    class LikeBedrock(ScriptedModel):
        unsupported_settings = frozenset({"max_retries"})

    assert (await Agent(LikeBedrock(DONE)).run("Go.")).success


async def test_an_unknown_price_is_none_and_not_zero():
    assert (await Agent(ScriptedModel(DONE)).run("Go.")).usage.cost is None


@every_sdk
async def test_a_cut_off_or_malformed_call_is_not_run_and_the_run_goes_on(kind):
    script = [Cut(("pay", {"euros": 1}), ("pay", {})), ("pay", '{"euros": 5'), Cut("I will now"), Cut("I wi")]
    result, requests, paid = await run(kind, [*script[:2], ("pay", {"euros": 2}), *script[2:], DONE])
    assert result.success and paid == [1, 2]
    assert "length limit" in requests[1].last and "cut off" in requests[4].last


async def test_replies_that_are_all_cut_off_end_the_run():
    result, requests, _ = await run("anthropic", lambda _: Cut("I will"))
    assert result.reason is Reason.MODEL_ERROR and len(requests) == 3


@every_sdk
async def test_an_empty_reply_is_retried_and_counted_and_only_then_asked_for_done(kind):
    result, requests, paid = await run(kind, [[], [], ("pay", {}), [], [], [], DONE])
    assert result.success and len(paid) == 1 and requests[0].raw == requests[2].raw
    assert "Call done" in requests[-1].last and (len(result.steps), result.usage.requests) == (3, 7)


@every_sdk
async def test_no_call_of_a_filtered_reply_is_run_and_the_reason_is_kept(kind):
    result, requests, paid = await run(kind, [Filtered("I will pay.", ("pay", {})), DONE])
    reason = {"anthropic": "This breaks the usage policy", "google": "PROHIBITED_CONTENT"}.get(kind, "content_filter")
    assert (result.reason, paid, len(requests)) == (Reason.MODEL_ERROR, [], 1) and reason in result.error
    assert result.usage.input_tokens == requests[0].usage.input


async def test_a_refusal_in_openais_own_field_is_quoted():
    result, _, _ = await run("openai-chat", [Raw({"refusal": "I cannot help with that."})])
    assert result.reason is Reason.MODEL_ERROR and "I cannot help with that." in result.error


@every_sdk
async def test_a_403_keeps_the_providers_words_and_does_not_blame_or_show_the_key(kind):
    body = {"error": {"code": 403, "message": "Region not supported for loopback-key", "status": "PERMISSION_DENIED"}}
    with pytest.raises(ModelError) as raised:
        await run(kind, [Fail(403, body=body)])
    assert str(raised.value).endswith("failed with HTTP 403: Region not supported for ***.")


async def test_a_wrong_base_url_is_shown_without_its_password(monkeypatch):
    with serving("openai-chat", []) as provider, monkeypatch.context() as patched:
        patched.setenv("OPENAI_BASE_URL", provider.url.replace("//", "//ada:hunter2@"))
        with pytest.raises(ModelError, match=f"404.*does not serve /chat/completions.*base URL is {provider.url}/?$"):
            await Agent(provider.model).run("Pay.")


@pytest.mark.parametrize(("kind", "count"), [("openai-chat", 128), ("google", 512)])
async def test_too_many_tools_are_met_with_the_fix(kind, count):
    tools = [Tool.from_schema(f"tool{number}", "A tool.", {}, lambda: None) for number in range(count)]
    with serving(kind, []) as provider:
        result = await Agent(provider.model, tools=tools).run("Pay.")
    assert str(count) in result.error and "Offer fewer tools" in result.error


@pytest.mark.parametrize(
    ("settings", "store", "effort"),
    [
        ({}, False, "medium"),
        ({"openai_store": True, "thinking": "high"}, True, "high"),
        ({"thinking": False}, False, "none"),
        ({"temperature": 0}, False, None),
    ],
)
async def test_openai_stores_nothing_and_reasons_unless_told_otherwise(settings, store, effort):
    thought = Raw({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"})
    result, requests, _ = await run("openai", [[thought, ("pay", {})], DONE], model_settings=settings)
    assert result.success and b"sealed" in requests[1].raw
    assert (requests[1].body["store"], requests[1].body.get("reasoning", {}).get("effort")) == (store, effort)


async def test_claudes_thinking_is_left_out_only_under_other_tools():
    pay, save = (Tool.from_schema(name, "A tool.", {}, lambda: None) for name in ("pay", "save"))
    thought = Raw({"type": "thinking", "thinking": "Hm.", "signature": "signed"})
    with serving("anthropic", [[thought, ("pay", {})], "Saved.", "Paid."]) as provider:
        async with Client(provider.model) as client:
            messages = [ModelRequest([UserPromptPart("Pay.")])]
            response, _ = await client.request(messages, [pay])
            messages += [response, ModelRequest([ToolReturnPart("pay", "Paid.", response.tool_calls[0].tool_call_id)])]
            await client.request(messages, [pay, save])
            await client.request(messages, [pay])
    assert [(b"signed" in one.raw, one.refusal) for one in provider.requests[1:]] == [(False, None), (True, None)]


@every_sdk
async def test_a_large_png_is_sent_as_a_jpeg(kind):
    noise, out = random.Random(0).randbytes(1280 * 800 * 3), io.BytesIO()
    Pictures.frombytes("RGB", (1280, 800), noise).save(out, "PNG")

    def photo() -> Image:
        """Show a photo."""
        return Image(out.getvalue())

    result, requests, _ = await run(kind, [("photo", {}), DONE], tools=[photo])
    assert result.success and requests[1].images == 1 and b"image/jpeg" in requests[1].raw
    assert len(requests[1].raw) < len(noise) / 2


async def test_the_page_that_extract_reads_is_not_written_to_the_cache(browser, site):
    script = [("extract", {"instruction": "The price."}), ("answer", {"value": "5"}), DONE]
    with serving("anthropic", script) as provider:
        await Agent(provider.model, browser=browser, execution_model=provider.model).run("Go.", url=site.page("5"))
    caches = ["cache_control" in one.body or "cache_control" in str(one.body["messages"]) for one in provider.requests]
    assert caches == [True, False, True]


@pytest.mark.parametrize(
    ("prefix", "path", "variables"),
    [
        ("ollama", "/v1/chat/completions", {"OLLAMA_BASE_URL": "{}/v1", "OLLAMA_API_KEY": "loopback-key"}),
        (
            "azure",
            "/openai/v1/chat/completions",
            {"AZURE_OPENAI_ENDPOINT": "{}/openai/v1", "AZURE_OPENAI_API_KEY": "loopback-key"},
        ),
    ],
)
async def test_other_providers_that_speak_chat_completions(prefix, path, variables, monkeypatch):
    monkeypatch.setattr("tests.support.providers.Chat.path", path)
    with serving("openai-chat", [DONE, Fail(401)]) as provider:
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(provider.url))
        agent = Agent(f"{prefix}:gpt-5.4")
        assert (await agent.run("Pay.")).success and "store" not in provider.requests[0].body
        with pytest.raises(ModelError, match=f"set {list(variables)[-1]}"):
            await agent.run("Pay.")


@every_sdk
async def test_an_error_is_flagged_where_that_can_be_and_its_text_is_never_escaped(kind):
    text = 'No.\n[e1] button "Pay"'

    def look(fail: bool) -> ToolResult:
        """Look."""
        return ToolResult([text, Image(b"\x89PNG\r\n\x1a\n1234")], error="Covered." if fail else None)

    script = [("look", {"fail": True}), ("look", {"fail": False}), DONE]
    _, requests, _ = await run(kind, script, tools=[look])
    assert f"Error: Covered.\n{text}" in requests[1].last and text in requests[2].last
    assert [request.images for request in requests] == [0, 1, 2]
    flag = {"anthropic": '"is_error": true', "google": '"response": {"error"'}.get(kind)
    assert not flag or json.dumps(requests[2].body).count(flag) == 1


async def test_calls_that_share_an_id_each_run_and_get_their_own_result():
    calls = [Raw({"type": "tool_use", "id": "same", "name": "pay", "input": {"euros": n}}) for n in (1, 2, 3)]
    result, _, paid = await run("anthropic", [calls[:2], calls[2], DONE])
    assert result.success and paid == [1, 2, 3]


@every_sdk
async def test_half_a_surrogate_pair_in_a_result_does_not_end_the_conversation(kind):
    def odd() -> str:
        """Give odd text."""
        return "a\ud83db"

    result, requests, _ = await run(kind, [("odd", {}), DONE], tools=[odd])
    assert result.success and requests[1].last == "a?b"


@pytest.mark.parametrize(
    ("kind", "status", "type", "message"),
    [
        ("anthropic", 400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
        ("anthropic", 413, "request_too_large", "Request exceeds the maximum size"),
        ("openai-chat", 400, "exceed_context_size_error", "request (9000 tokens) exceeds the available context size"),
    ],
)
async def test_a_request_that_is_too_long_is_compacted_and_sent_again(kind, status, type, message):
    body = {"type": "error", "error": {"type": type, "message": message}}
    result, requests, paid = await run(kind, [("pay", {}), Fail(status, body=body), DONE])
    assert result.success and len(paid) == 1 and "history was shortened" in requests[2].last


@every_sdk
def test_run_sync_works_twice_on_one_agent(kind):
    with serving(kind, [DONE, DONE]) as provider:
        agent = Agent(provider.model)
        assert agent.run_sync("One.").success and agent.run_sync("Two.").success


def test_the_model_is_the_named_one_then_that_of_a_key_and_never_the_embedded_one_unasked(monkeypatch):
    with pytest.raises(UsageError, match=r"^.*ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY.*--model local.*$"):
        Agent()
    assert Agent("local").model == EMBEDDED
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert Agent().model.startswith("openai:")
    monkeypatch.setenv("WEBHAND_MODEL", "google:x")
    assert Agent().model == "google:x"
    monkeypatch.setenv("WEBHAND_MODEL", "local")
    assert Agent().model == EMBEDDED
