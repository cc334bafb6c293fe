"""Any of the MCP servers, through the same bare client. The arguments are its name, then its command."""

import asyncio
import itertools
import json
import re
import time
from contextlib import asynccontextmanager

from common import ARGUMENTS, main, memory

NAME, *COMMAND = ARGUMENTS


class Server:
    def __init__(self, process, spawned):
        self.process, self.spawned, self.ids = process, spawned, itertools.count(1)

    def write(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(self, method, **params):
        self.write(id=(id := next(self.ids)), method=method, params=params)
        while (reply := json.loads(await self.process.stdout.readline())).get("id") != id or "method" in reply:
            pass
        return reply["result"]

    async def call(self, tool, **arguments):
        result = await self.ask("tools/call", name=tool, arguments=arguments)
        text = "\n".join(part.get("text", "") for part in result["content"])
        assert not result.get("isError"), text
        return text

    async def memory(self):
        return memory(own=False)


class Webhand(Server):
    async def goto(self, url):
        await self.call("goto", url=url)

    async def evaluate(self, script):
        await self.call("evaluate", script=script)

    async def view(self):
        return await self.call("snapshot")

    def target(self, view, name):
        return re.search(rf'\[(e\d+)\] \w+ "{name}"', view)[1]

    async def click(self, target):
        return await self.call("click", target=target)

    async def fill(self, target, value):
        return await self.call("fill", target=target, value=value)


class PlaywrightMcp(Server):
    """Its actions put their snapshot in a file, so the view is asked for."""

    async def goto(self, url):
        await self.call("browser_navigate", url=url)

    async def evaluate(self, script):
        await self.call("browser_evaluate", function=f"() => {script}")

    async def view(self):
        return await self.call("browser_snapshot")

    def target(self, view, name):
        return re.search(rf'"{name}".*?\[ref=(\w+)\]', view)[1]

    async def click(self, target):
        await self.call("browser_click", target=target)
        return await self.view()

    async def fill(self, target, value):
        await self.call("browser_type", target=target, text=value)
        return await self.view()


class DevtoolsMcp(Server):
    async def goto(self, url):
        await self.call("navigate_page", pageId=1, type="url", url=url, timeout=120_000)

    async def evaluate(self, script):
        await self.call("evaluate_script", pageId=1, function=f"() => {script}")

    async def view(self):
        return await self.call("take_snapshot", pageId=1)

    def target(self, view, name):
        return re.search(rf'uid=(\S+) (?:button|textbox) "{name}"', view)[1]

    async def click(self, target):
        return await self.call("click", pageId=1, uid=target, includeSnapshot=True)

    async def fill(self, target, value):
        return await self.call("fill", pageId=1, uid=target, value=value, includeSnapshot=True)


@asynccontextmanager
async def system():
    spawned, pipe = time.time(), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*COMMAND, stdin=pipe, stdout=pipe, limit=2**28)
    kind = {"playwright-mcp": PlaywrightMcp, "chrome-devtools-mcp": DevtoolsMcp}.get(NAME, Webhand)
    server = kind(process, spawned)
    try:
        client = {"name": "benchmark", "version": "1"}
        await server.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        server.write(method="notifications/initialized")
        yield server
    finally:
        process.stdin.close()
        await asyncio.wait_for(process.wait(), 60)


async def tools():
    async with system() as server:
        return {"tools": (await server.ask("tools/list"))["tools"]}


main(system, tools=tools)
