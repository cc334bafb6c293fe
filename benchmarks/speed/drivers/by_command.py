"""The two command lines that keep a browser open. The arguments are the name, then the command."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager

import psutil
from common import ARGUMENTS, main

NAME, *COMMAND = ARGUMENTS


class Shell:
    def __init__(self):
        self.spawned = time.time()

    async def run(self, *arguments):
        process = await asyncio.create_subprocess_exec(*COMMAND, *arguments, stdout=asyncio.subprocess.PIPE)
        text = (await process.communicate())[0].decode()
        assert process.returncode == 0, text
        return text

    async def view(self):
        return await self.run("snapshot")

    async def memory(self):
        """Its server is not our child, so it is known by a mark in its environment."""
        ours = psutil.process_iter(["name", "environ", "memory_info"])
        marked = [one.info for one in ours if (one.info["environ"] or {}).get("SPAWNED") == os.environ["SPAWNED"]]
        held = sum(one["memory_info"].rss for one in marked if "chromium" not in one["name"])
        return (held - psutil.Process().memory_info().rss) / 2**20


class Webhand(Shell):
    async def goto(self, url):
        await self.run("goto", url, "--allow-javascript")

    async def evaluate(self, script):
        await self.run("evaluate", script)

    def target(self, view, name):
        return re.search(rf'\[(e\d+)\] \w+ "{name}"', view)[1]

    async def click(self, target):
        return await self.run("click", target)

    async def fill(self, target, value):
        return await self.run("fill", target, value)


class AgentBrowser(Shell):
    sized = False

    async def goto(self, url):
        await self.run("open", url)
        if not self.sized:
            self.sized = True
            await self.run("set", "viewport", "1280", "800")

    async def evaluate(self, script):
        await self.run("eval", script)

    def target(self, view, name):
        return "@" + re.search(rf'(?:button|textbox) "{name} ?".*?ref=(\w+)', view)[1]

    async def click(self, target):
        await self.run("click", target)
        return await self.view()

    async def fill(self, target, value):
        await self.run("fill", target, value)
        return await self.view()


@asynccontextmanager
async def system():
    shell = AgentBrowser() if NAME == "agent-browser" else Webhand()
    try:
        yield shell
    finally:
        await shell.run("close")


main(system)
