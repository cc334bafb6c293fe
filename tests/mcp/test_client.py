import asyncio
import json
import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.mcp.test_server import serving
from tests.support.commands import SECRET, ended, until
from webhand import Image, Secret, Toolbox, WebhandError
from webhand.errors import UsageError
from webhand.mcp import mcp_tools
from webhand.mcp.config import read_config

OTHER = [sys.executable, str(Path(__file__).with_name("other_server.py"))]
TOKEN = {"Authorization": "Bearer token"}


@pytest.fixture(scope="module")
async def other():
    async with mcp_tools(OTHER, prefix="o") as tools, Toolbox(tools=tools) as box:
        yield box


async def test_a_nested_schema_arrives_whole_and_structured_content_is_the_data(other):
    assert other.tools["o_total"].schema["$defs"]["Line"]["required"] == ["item", "count"]
    result = await other.call("o_total", {"lines": [{"item": "a", "count": 1}, {"item": "b", "count": 2}]})
    assert result.data == json.loads(result.text) == {"item": "a+b", "count": 3}
    assert "Wrong argument" in (await other.call("o_total", {"lines": [{"item": "a"}]})).error


async def test_images_and_errors_are_carried_over(other):
    chart = await other.call("o_2d_chart_draw")
    assert chart.images == [Image(b"png")] and "A chart." in chart.text and "image/svg+xml" in chart.text
    assert "Nothing about mugs" in (await other.call("o_search", {"query": "mugs"})).error


async def test_each_name_that_providers_would_refuse_still_reaches_its_own_tool(other):
    for start, answer in [("o_2d_chart_draw_", "The other one."), ("o_longlong", "Long.")]:
        [name] = [name for name in other.tools if name.startswith(start)]
        assert (await other.call(name)).text == answer


async def test_a_file_gives_prefixes_and_only_the_environment_that_it_names(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ours")
    monkeypatch.setenv("SHARED", SECRET)
    one = {"command": OTHER[0], "args": OTHER[1:], "env": {"GIVEN": "${SHARED}", "PORT": 80, "X": "${UNSET:-x}"}}
    servers = {"my shop": one, "off": {"command": "missing", "disabled": True}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
    async with mcp_tools(config=tmp_path / "mcp.json", only=["environment"]) as tools:
        assert [tool.name for tool in tools] == ["my_shop_environment"]
        box = Toolbox(tools=tools, secrets={"pw": Secret(SECRET, ["shop.example"])})
        result = await box.call("my_shop_environment")
        process = psutil.Process(int(result.data["pid"]))
    assert [result.data.get(name) for name in ("GIVEN", "PORT", "X", "ANTHROPIC_API_KEY")] == [SECRET, "80", "x", None]
    assert "Tr0mbone" not in result.text and ended(process)


async def test_a_time_out_cancels_the_call_and_a_death_is_an_error_result(tmp_path):
    async with mcp_tools(OTHER, exclude=["search"]) as tools:
        box = Toolbox(tools=tools)
        box.tools["linger"].timeout = 1
        assert "timed out" in (await box.call("linger", {"note": f"{tmp_path}/note"})).error
        await until((tmp_path / "note").exists)
        for name in ("die", "environment"):
            assert "has stopped" in (await box.call(name)).error
    assert "no longer connected" in (await box.call("environment")).error


async def test_an_address_with_headers_filters_approval_and_a_time_limit():
    async with serving() as url:
        async with mcp_tools(url, headers=TOKEN, only=["add", "pid"], approval=["pid"], timeout=30) as tools:
            box = Toolbox(tools=tools)
            assert [(tool.read_only, tool.timeout) for tool in tools] == [(True, 30), (False, 30)]
            assert (await box.call("add", {"a": 1, "b": 2})).data == {"sum": 3}
            assert "needs approval" in (await box.call("pid")).error
        for options, message in [
            ({"headers": TOKEN}, "goto.*prefix="),
            ({"headers": TOKEN, "only": ["ad"]}, "Did you mean add"),
            ({}, "HTTP 401"),
            ({"headers": {"Authorization": "Bearer token\n"}}, "^(?!.*Bearer).*header Authorization"),
        ]:
            with pytest.raises(WebhandError, match=message):
                async with mcp_tools(url, **options):
                    pass
        with pytest.raises(KeyError):  # the block's own exception is not wrapped
            async with mcp_tools(url, headers=TOKEN, prefix="far"):
                raise KeyError


@pytest.mark.parametrize(("kind", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
async def test_a_server_at_an_address_that_dies_gives_error_results(kind, path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    servers = {"far": {"type": kind, "url": f"http://127.0.0.1:{port}/{path}"}}
    (tmp_path / "mcp.json").write_text(json.dumps({"servers": servers}))
    process = await asyncio.create_subprocess_exec(*OTHER, kind, str(port))
    try:
        await until(lambda: _listens(process.pid))
        async with mcp_tools(config=tmp_path / "mcp.json") as tools:
            for name in ("far_die", "far_environment"):
                assert "The MCP server far" in (await Toolbox(tools=tools).call(name)).error
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
    with pytest.raises(WebhandError, match="far cannot be used"):
        async with mcp_tools(config=tmp_path / "mcp.json"):
            pass


def _listens(pid):
    return any(one.status == psutil.CONN_LISTEN for one in psutil.Process(pid).net_connections("tcp"))


@pytest.mark.parametrize(
    ("command", "seconds", "message"),
    [
        ("no-such-program --flag", 60, "no-such-program did not start.*No such file"),
        ("sh -c 'echo Set API_KEY first >&2'", 60, "did not start.*Set API_KEY first"),
        ("sh -c 'cat > /dev/null'", 0.2, "no answer in 0.2 s"),
    ],
)
async def test_a_server_that_does_not_start_says_why(command, seconds, message):
    with pytest.raises(WebhandError, match=message):
        async with mcp_tools(command, start_timeout=seconds):
            pass


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"mcpServers": {,}}', "not valid JSON.*line 1"),
        ("[]", "should look like"),
        ('{"mcpServers": {"a": {}}}', "a: a server needs either a command or a url"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "a.args: .*list"),
        ('{"mcpServers": {"a": {"url": "${UNSET}"}}}', "a needs the environment variable 'UNSET'"),
    ],
)
def test_a_wrong_file_names_its_fault(content, message, tmp_path):
    (tmp_path / "mcp.json").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_config(tmp_path / "mcp.json")
