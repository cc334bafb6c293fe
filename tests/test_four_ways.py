"""One unchanged tools file finishes the demo shop's order four ways. The shop's server is the judge."""

import asyncio
import os
import re
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path
from types import SimpleNamespace

import pytest
from anthropic import AsyncAnthropic
from mcp import Client, StdioServerParameters

from tests.support.commands import WEBHAND
from tests.support.providers import Provider
from tests.support.shopping import ORDER, SCRIPT, TASK
from tests.support.site import Reply
from webhand import Toolbox
from webhand.demo import Shop
from webhand.toolbox.loading import load_tools

TOOLS = '''
import os
from urllib.request import urlopen

from webhand import tool


@tool
def get_coupon() -> str:
    """Get a coupon code, good for one order."""
    with urlopen(os.environ["COUPONS"]) as response:
        return response.read().decode()
'''

SHELL_SCRIPT = r"""
set -eu
trap 'webhand close' EXIT
ref() { echo "$page" | sed -n "s/.*\[\(e[0-9]*\)\] [a-z]* \"$1.*/\1/p" | tail -n 1; }

page=$(webhand goto "$1" --tools "$2")
page=$(webhand click "$(ref 'Desk lamp')")
webhand fill "$(ref Quantity)" 3
page=$(webhand click "$(ref 'Add to cart')")
webhand fill "$(ref 'Coupon code')" "$(webhand call get_coupon)"
webhand click "$(ref 'Place order')"
"""


async def output_of(*command, **env):
    process = await asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE, env=os.environ | env)
    output, _ = await process.communicate()
    assert process.returncode == 0, output
    return output.decode()


async def the_agent(url, file):
    with Provider("anthropic", SCRIPT) as provider:
        options = ["--url", url, "--tools", file, "--model", provider.model]
        return await output_of(WEBHAND, "run", TASK, *options, **provider.env)


async def an_sdks_own_loop(url, file):
    with Provider("anthropic", [*SCRIPT[:-1], lambda seen: seen.last]) as provider:
        client = AsyncAnthropic(base_url=provider.url, api_key=provider.env["ANTHROPIC_API_KEY"])
        async with client, Toolbox(tools=load_tools(file)) as box:
            messages = [{"role": "user", "content": f"{TASK}\n{(await box.call('goto', {'url': url})).text}"}]
            request = {"model": provider.model.partition(":")[2], "tools": box.definitions("anthropic")}
            while True:
                reply = await client.messages.create(messages=messages, max_tokens=1000, **request)
                calls = [block for block in reply.content if block.type == "tool_use"]
                if not calls:
                    return reply.content[0].text
                results = [(await box.call(call.name, call.input), call.id) for call in calls]
                messages += [{"role": "assistant", "content": reply.content}, *box.messages(results, "anthropic")]


async def an_mcp_client(url, file):
    server = StdioServerParameters(command=WEBHAND, args=["mcp", "--tools", file], env=dict(os.environ))
    seen = SimpleNamespace(texts=[], last="")
    async with Client(server) as client:
        for step in [("goto", {"url": url}), *SCRIPT[:-1]]:
            calls = step(seen) if callable(step) else step
            for name, args in calls if isinstance(calls, list) else [calls]:
                result = await client.call_tool(name, args)
                assert not result.is_error, result
                seen.last = result.content[0].text
                seen.texts.append(seen.last)
    return seen.last


async def a_shell_script(url, file):
    env = {"PATH": f"{Path(WEBHAND).parent}:{os.environ['PATH']}", "XDG_RUNTIME_DIR": str(Path(file).parent)}
    return await output_of("sh", "-c", SHELL_SCRIPT, "order.sh", url, file, **env)


@pytest.mark.parametrize("way", [the_agent, an_sdks_own_loop, an_mcp_client, a_shell_script])
async def test_one_tools_file_finishes_the_order(way, site, tmp_path, monkeypatch):
    (tmp_path / "coupons.py").write_text(TOOLS)
    with Shop() as shop:
        monkeypatch.setenv("COUPONS", site.page(lambda request: Reply(shop.get_coupon()), "/coupon"))
        said = await way(shop.url, str(tmp_path / "coupons.py"))
    [order] = shop.orders
    assert order.items == ORDER and len(site.seen("/coupon")) == 1
    assert re.search(rf"\b{order.number}\b", said)
