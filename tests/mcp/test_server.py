import asyncio
import json
import os
import re
import signal
import socket
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from tokenizers import Tokenizer

from tests.support.commands import ECHOING, SECRET, TOOLS, WEBHAND, ended, until
from tests.support.fetch import npm
from webhand import Context, Page, Secret, tool
from webhand.mcp import calls
from webhand.mcp.http import HttpTransport
from webhand.mcp.server import mcp_server
from webhand.toolbox.loading import load_tools

both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])
YES = types.ElicitResult(action="accept", content={"allow": True})


class User:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        return self.answers.pop(0)


@asynccontextmanager
async def serving(**options):
    http = HttpTransport(0, "token")
    async with mcp_server(**{"tools": load_tools(TOOLS)} | options) as server:
        task = asyncio.create_task(http.serve(server))
        try:
            yield http.url
        finally:
            task.cancel()
            await asyncio.wait([task])


@asynccontextmanager
async def connected(mode="auto", user=None, **options):
    async with (
        serving(**options) as url,
        httpx2.AsyncClient(headers={"Authorization": "Bearer token"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode, elicitation_callback=user) as client,
    ):
        assert (client.protocol_version >= "2026") == (mode == "auto")
        yield client


def text(result):
    return result.content[0].text


@both_protocols
async def test_text_images_data_errors_and_annotations_arrive(mode, browser, site):
    async with connected(mode, browser=browser) as client:
        tools = {one.name: one for one in (await client.list_tools()).tools}
        assert tools["add"].annotations.read_only_hint and not tools["click"].annotations.read_only_hint
        assert "ask_user" not in tools and "<page>" in client.instructions
        page = await client.call_tool("goto", {"url": site.page("<button>Pay</button>")})
        assert 'button "Pay"' in text(page) and page.structured_content is None
        assert (await client.call_tool("screenshot")).content[-1].data.startswith("iVBOR")
        assert (await client.call_tool("add", {"a": 1, "b": 2})).structured_content == {"sum": 3}
        assert (await client.call_tool("pid")).structured_content == {"result": os.getpid()}
        for name, args, hint in [("add", {"a": "x", "b": 1}, "Wrong argument"), ("clik", {}, "Did you mean click")]:
            result = await client.call_tool(name, args)
            assert result.is_error and hint in text(result)


async def test_a_client_that_shows_only_structured_content_still_shows_the_page(browser, site):
    async def reveal(page: Page) -> dict:
        """Add a button."""
        await page.evaluate("document.body.innerHTML += '<button>Pay</button>'")
        return {"added": 1}

    async with connected(browser=browser, tools=[reveal]) as client:
        await client.call_tool("goto", {"url": site.page("Hello")})
        shown = (await client.call_tool("reveal")).structured_content
    assert shown["added"] == 1 and 'button "Pay"' in shown["_text"] and '{"added"' not in shown["_text"]


@both_protocols
async def test_a_form_that_the_client_accepts_by_itself_approves_and_answers_nothing(mode, tmp_path):
    fields = []

    async def like_codex(context, params):
        fields.extend(params.requested_schema["required"])
        return types.ElicitResult(action="accept", content=contents.pop())

    contents = [{}, {"allow": "false"}, {"allow": False}, {}]
    async with connected(mode, like_codex) as client:
        for _ in range(3):
            assert (await client.call_tool("pay", {"amount": 1, "ledger": f"{tmp_path}/paid"})).is_error
        assert (await client.call_tool("ask_user", {"question": "Which?"})).is_error
    assert fields == ["allow"] * 3 + ["answer"] and not (tmp_path / "paid").exists()


async def test_data_is_masked_even_as_a_number_and_left_out_when_it_is_huge():
    pin = tool(lambda: {"pin": 481516, "other": 7}, name="pin", description="A number.")
    rows = tool(lambda: ["row"] * 100_000, name="rows", description="A lot.")
    async with connected(tools=[pin, rows], secrets={"pin": Secret("481516", ["bank.example"])}) as client:
        assert (await client.call_tool("pin")).structured_content == {"pin": "%pin%", "other": 7}
        assert len((await client.call_tool("rows")).model_dump_json()) < 40_000


async def test_the_default_list_stays_under_2500_tokens():
    gpt2 = Tokenizer.from_pretrained("openai-community/gpt2")
    async with connected(user=User(), tools=[]) as client:
        tools = [one.model_dump(by_alias=True, exclude_none=True) for one in (await client.list_tools()).tools]
    assert "ask_user" in [one["name"] for one in tools]
    assert len(gpt2.encode(json.dumps(tools, separators=(",", ":"))).ids) < 2500


@both_protocols
async def test_only_what_the_user_accepts_is_run(mode, tmp_path):
    user = User(types.ElicitResult(action="decline"), types.ElicitResult(action="cancel"), YES)
    async with connected(mode, user) as client:
        results = [await client.call_tool("pay", {"amount": n, "ledger": f"{tmp_path}/paid"}) for n in (1, 2, 3)]
    assert [result.is_error for result in results] == [True, True, False]
    assert (tmp_path / "paid").read_text() == "3\n" and "pay(amount=3" in user.asked[2]


@both_protocols
async def test_a_client_that_cannot_ask_is_refused(mode, tmp_path):
    async with connected(mode) as client:
        result = await client.call_tool("pay", {"amount": 1, "ledger": f"{tmp_path}/paid"})
    assert result.is_error and "cannot ask" in text(result) and not (tmp_path / "paid").exists()


@both_protocols
async def test_a_question_reaches_the_user(mode):
    user = User(types.ElicitResult(action="accept", content={"answer": "Blue"}), types.ElicitResult(action="decline"))
    async with connected(mode, user) as client:
        assert text(await client.call_tool("ask_user", {"question": "Which colour?"})) == "Blue"
        assert (await client.call_tool("ask_user", {"question": "Why?"})).is_error
    assert user.asked == ["Which colour?", "Why?"]


@both_protocols
async def test_approval_inside_a_call_repeats_no_step(mode, browser, show):
    page = await show("<input id=a><input id=b>")
    steps = []

    def approval(call):
        steps.append(call.args.get("target", call.name))
        return call.name == "fill"

    user = User(YES, YES)
    async with connected(mode, user, browser=browser, approval=approval) as client:
        fields = [{"target": "#a", "value": "1"}, {"target": "#b", "value": "2"}]
        assert not (await client.call_tool("fill_form", {"fields": fields})).is_error
    assert steps == ["fill_form", "#a", "#b"] and len(user.asked) == 2
    assert await page.evaluate("a.value + b.value") == "12"


@both_protocols
async def test_a_script_asks_for_approval_and_answers_and_repeats_no_step(mode, browser, show):
    page = await show("<input id=a><button onclick='a.value += `!`'>Go</button>")
    user = User(
        types.ElicitResult(action="accept", content={"answer": "Blue"}), YES, types.ElicitResult(action="decline")
    )
    async with connected(mode, user, browser=browser, approval=["click"]) as client:
        result = await client.call_tool(
            "script", {"code": "fill('#a', ask_user('Which?'))\nwhile True: click('button')"}
        )
    assert result.is_error and "Line 2: The user denied click" in text(result) and len(user.asked) == 3
    assert await page.evaluate("a.value") == "Blue!"


async def test_an_approval_serves_one_exact_call_once(tmp_path):
    args = {"amount": 1, "ledger": f"{tmp_path}/paid"}
    async with connected(user=User()) as client:

        async def call(name="pay", args=args, **more):
            return await client.session.call_tool(name, args, allow_input_required=True, **more)

        unanswered = await call(request_state=(await call()).request_state)
        yes = {"input_responses": dict.fromkeys(unanswered.input_requests, YES)}
        assert isinstance(await call(**yes), types.InputRequiredResult)  # an answer to no question
        assert (await call(**yes, request_state="made up")).is_error
        yes["request_state"] = unanswered.request_state
        assert (await call(args=args | {"amount": 900}, **yes)).is_error
        assert (await call("add", **yes)).is_error
        assert not (tmp_path / "paid").exists()
        assert not (await call(**yes)).is_error
        assert (await call(**yes)).is_error
    assert (tmp_path / "paid").read_text() == "1\n"


async def test_a_call_whose_question_is_never_answered_is_ended(monkeypatch):
    monkeypatch.setattr(calls, "ANSWER_TIMEOUT", 0)
    contexts = []

    async def wonder(context: Context):
        """Ask."""
        contexts.append(context)
        await context.ask("Well?")

    async with connected(user=User(), tools=[wonder]) as client:
        await client.session.call_tool("wonder", allow_input_required=True)
        await until(contexts[0].cancelled.is_set)


@both_protocols
async def test_a_long_call_reports_progress_and_can_be_cancelled(mode, tmp_path):
    note, beats = tmp_path / "note", []

    async def progress(value, total, message):
        beats.append(value)

    async with connected(mode) as client:
        call = asyncio.create_task(client.call_tool("linger", {"note": str(note)}, progress_callback=progress))
        await until(lambda: len(beats) > 1)
        call.cancel()
        await until(lambda: note.read_text() == "cancelled")
        assert beats[0] < beats[1] and not (await client.call_tool("pid")).is_error


async def test_http_needs_the_token_and_its_own_host_and_origin():
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    good = {"Authorization": "Bearer token"}
    async with serving() as url, httpx2.AsyncClient(headers={"Accept": "application/json, text/event-stream"}) as http:
        for headers, status in [
            (good, 200),
            ({}, 401),
            ({"Authorization": "Bearer other"}, 401),
            (good | {"Host": "shop.example"}, 421),
            (good | {"Origin": "https://shop.example"}, 403),
            (good | {"Origin": "http://localhost:1"}, 403),
        ]:
            assert (await http.post(url, json=body, headers=headers)).status_code == status, headers


async def command(*words, **options):
    return await asyncio.create_subprocess_exec(WEBHAND, "mcp", *words, stdin=PIPE, stdout=PIPE, stderr=PIPE, **options)


async def test_the_command_shows_its_token_serves_and_stops_quietly():
    process = await command("--http", "--port", "0")
    url, header = [(await process.stderr.readline()).decode().strip() for _ in range(2)]
    try:
        async with (
            httpx2.AsyncClient(headers=dict([header.split(": ")])) as http,
            Client(streamable_http_client(re.search(r"http://127.0.0.1:\S+", url)[0], http_client=http)) as client,
        ):
            assert text(await client.call_tool("tabs")) == "No tab is open."
    finally:
        process.terminate()
    assert await process.communicate() == (b"", b"") and process.returncode == 0


async def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = await command("--http", "--port", str(taken.getsockname()[1]))
        _, error = await process.communicate()
    assert process.returncode == 1 and b"in use" in error and b"--port" in error and b"Traceback" not in error


@pytest.mark.parametrize("end", ["close", signal.SIGTERM, signal.SIGKILL])
async def test_over_stdio_the_browser_starts_at_first_need_and_ends_with_the_server(end, site, tmp_path):
    process = await command("--tools", TOOLS)

    def send(method, params):
        process.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
        )

    async def request(method, **params):
        send(method, params)
        return json.loads(await process.stdout.readline())["result"]

    await request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t", "version": "1"})
    assert (await request("tools/call", name="add", arguments={"a": 1, "b": 2}))["structuredContent"] == {"sum": 3}
    assert not psutil.Process(process.pid).children()
    await request("tools/call", name="goto", arguments={"url": site.page("Hello")})
    chromium = psutil.Process(process.pid).children(recursive=True)
    send("tools/call", {"name": "linger", "arguments": {"note": f"{tmp_path}/note"}})
    await until((tmp_path / "note").exists)
    process.stdin.close() if end == "close" else process.send_signal(end)
    assert await process.wait() == (-9 if end == signal.SIGKILL else 0)
    await until(lambda: chromium and ended(*chromium))
    assert all(json.loads(line) for line in (await process.stdout.read()).splitlines())
    assert await process.stderr.read() == b"Printed on import.\nPrinted by a tool.\nWritten by a tool.\n"


async def test_a_secret_that_the_page_echoes_is_in_no_message_or_log(site, tmp_path):
    line = f'"$@" | tee {tmp_path}/wire'
    words = [WEBHAND, "mcp", "--tools", TOOLS, "--secret", "pw", "--allow", "127.0.0.1", "--approval", "click"]
    server = StdioServerParameters(command="sh", args=["-c", line, "sh", *words], env={**os.environ, "PW": SECRET})
    user = User(YES, types.ElicitResult(action="accept", content={"answer": "Yes"}))
    with (tmp_path / "log").open("w") as log:
        async with Client(stdio_client(server, log), elicitation_callback=user) as client:
            await client.call_tool("goto", {"url": site.page(ECHOING)})
            await client.call_tool("fill", {"target": "#p", "value": "%pw%"})
            await client.call_tool("click", {"target": "#b"})
            for name in ("snapshot", "read", "tabs"):
                assert "%pw%" in text(await client.call_tool(name))
            assert (await client.call_tool("echo")).structured_content == {"%pw%": ["%pw%"]}
            assert "%pw%" in text(await client.call_tool("echo", {"fail": True}))
    assert site.seen("/got")[0].body.decode() == SECRET and all("%pw%" in question for question in user.asked)
    assert "Tr0mbone" not in (tmp_path / "wire").read_text() + (tmp_path / "log").read_text()


NODE = files("playwright") / "driver" / "node"  # the client needs a newer one than Debian 12 has


@pytest.mark.parametrize(("mode", "transport"), [("legacy", "stdio"), ("auto", "http")])
async def test_the_typescript_client(mode, transport, browser, site, tmp_path):
    (tmp_path / "node_modules").symlink_to(npm("@modelcontextprotocol/client@2.6.0"))
    (tmp_path / "client.mjs").write_text(Path(__file__).with_name("client.mjs").read_text())
    async with serving(browser=browser) as url:
        server = [url] if transport == "http" else [WEBHAND, "mcp", "--tools", TOOLS]
        words = [mode, site.page("<button>Pay</button>"), f"{tmp_path}/paid", *server]
        node = await asyncio.create_subprocess_exec(NODE, tmp_path / "client.mjs", *words, stdout=PIPE)
        seen = json.loads((await node.communicate())[0])
    assert (seen["protocol"] >= "2026") == (mode == "auto") and {"click", "add", "ask_user"} <= set(seen["tools"])
    assert 'button "Pay"' in seen["page"] and seen["picture"] == "image/png" and seen["sum"] == {"sum": 3}
    assert seen["wrong"] is True and len(seen["asked"]) == 1 and (tmp_path / "paid").read_text() == "5\n"
