"""Tasks on software that we did not write, for a scripted solver and a model alike."""

import mimetypes
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.site import Reply
from webhand import Browser, Toolbox

FULL = bool(os.environ.get("WEBHAND_TEST_FULL"))  # every task and seed, in place of a sample


@dataclass
class Ending:
    """What an attempt leaves for the judge, beside the application's own data."""

    browser: Browser
    answer: str
    attachments: list[Path]


@dataclass
class Task:
    """`judge` says whether the application's own data shows the task done. `options` are the toolbox's."""

    text: str
    url: str
    judge: Callable[[Ending], Awaitable[bool]]
    options: dict = field(default_factory=dict)


def confined():
    """A browser that reaches loopback alone, whatever a page or a model asks for."""
    return Browser(allowed_domains=["127.0.0.1"])


@asynccontextmanager
async def staged(chromium, setting, folder):
    """A fresh fork of `chromium`, and the task that `setting(browser, folder)` sets up for it."""
    async with chromium.fork(downloads=folder / "downloads") as browser, setting(browser, folder) as task:
        yield browser, task


class Folder(dict):
    """Routes for a `Site` that fall back on a folder's files."""

    def __init__(self, folder):
        self.folder = folder

    def get(self, path, missing):
        file = self.folder / path.lstrip("/")
        if path in self or ".." in file.parts or not file.is_file():
            return super().get(path, missing)
        kind = mimetypes.guess_type(file)[0] or "text/plain"
        return Reply(file.read_bytes(), headers={"Content-Type": f"{kind}; charset=utf-8"})


class Solver:
    """All that a scripted solver has: the task's text, calls to the tools, and the text that they give back."""

    def __init__(self, call, task):
        self._call, self.task = call, task
        self.last = ""

    async def do(self, tool, **args):
        """The result; and on a slow machine those of the waits that it asks for."""
        self.last = latest = await self._call(tool, args)
        while "Use wait to see it end" in latest:
            latest = await self._call("wait", {})
            self.last += "\n" + latest
        return self.last

    async def look(self):
        """The view, without its header."""
        return (await self.do("snapshot")).partition("\n")[2].partition("</page>")[0]

    async def refs(self, pattern):
        """The refs of the controls whose description starts as `pattern` says, or at which it has a `@`."""
        pattern = pattern if "@" in pattern else f"@{pattern}"
        found = re.finditer(pattern.replace("@", r"\[(?P<ref>e\d+)\] ", 1), await self.look(), re.MULTILINE)
        return [match["ref"] for match in found]

    async def ref(self, pattern, index=0):
        refs = await self.refs(pattern)
        assert refs[index:], f"the view has no {pattern}"
        return refs[index]

    async def click(self, pattern, index=0, **args):
        return await self.do("click", target=await self.ref(pattern, index), **args)

    async def fill(self, pattern, value, index=0):
        return await self.do("fill", target=await self.ref(pattern, index), value=str(value))

    async def select(self, pattern, option, index=0):
        return await self.do("select", target=await self.ref(pattern, index), option=option)

    def asked(self, pattern):
        """The groups of `pattern` in the task's text."""
        found = re.search(pattern, self.task)
        assert found, f"{pattern} is not in {self.task!r}"
        return found.groups() if len(found.groups()) > 1 else found[1]

    @property
    def quoted(self):
        return re.findall(r'"([^"]*)"', self.task)


def named(name, role="[a-z]+"):
    """The pattern for a control of exactly this name."""
    return role + " " + re.escape(f'"{name}"').replace("@", r"\x40")


async def solve(chromium, setting, solver, folder, watch=None):
    """Run a scripted solver, and fail with its transcript unless the judge is content.

    `watch(page)` gets the page at the start and after each action, to measure it.
    """
    transcript, attachments = [], []
    async with staged(chromium, setting, folder) as (browser, task), Toolbox(browser=browser, **task.options) as box:

        async def call(tool, args):
            for target in filter(None, map(args.get, ["target", "source", "destination"])):
                assert re.fullmatch(r"e\d+", target), f"a solver names elements by ref, not by {target!r}"
            assert len(transcript) < 400, "the solver does not end"
            result = await box.call(tool, args)
            transcript.append(f">>> {tool} {args}\n{result.text}")
            attachments.extend(result.attachments)
            assert result.ok, f"{tool} failed"
            if watch and tool not in ("snapshot", "find", "read"):
                await watch(browser.page)
            return result.text

        await call("goto", {"url": task.url, "wait_until": "load"})
        try:
            answer = await solver(Solver(call, task.text))
            assert await task.judge(Ending(browser, str(answer), attachments)), "the judge is not content"
        except (AssertionError, LookupError, TypeError) as error:  # the last two: a pattern met nothing
            error.add_note("\n".join([task.text, *transcript[-5:]]))
            raise
    return transcript
