"""What the systems share, and webhand's side: its real `Agent`, with its default prompt and tools."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_ai.models import Model

from benchmarks.speed.systems import CHROMIUM
from benchmarks.suite.task import Ending
from webhand import Agent, Browser

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@dataclass(frozen=True)
class Assignment:
    """All that a system is told. `folder` is an empty one for its files."""

    text: str
    url: str
    tools: Sequence[Callable[..., Any]]
    output: Any
    max_turns: int
    folder: Path


async def with_webhand(model: Model, assignment: Assignment) -> Ending:
    browser = Browser(executable=CHROMIUM, args=[LOOPBACK_ONLY], viewport=(1280, 800), downloads=assignment.folder)
    agent = Agent(model, browser=browser, tools=assignment.tools, exclude=["search"], max_steps=assignment.max_turns)
    result = await agent.run(assignment.text, url=assignment.url, output=assignment.output)
    return Ending(result.success, result.output, result.reason.value)
