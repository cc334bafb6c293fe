"""Running tasks through a relay, and keeping what came of each."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.relay.model import Relay
from benchmarks.suite.playwright_mcp import with_playwright_mcp
from benchmarks.suite.systems import Assignment, with_webhand
from benchmarks.suite.task import Task
from benchmarks.suite.tasks import SET_ASIDE

SYSTEMS = {"webhand": with_webhand, "playwright-mcp": with_playwright_mcp}


async def run_tasks(relay: Relay, system: str, tasks: Sequence[Task], results: Path, max_turns: int) -> None:
    """Each task's transcript goes into the folder `results`, and its figures into `results.jsonl` there."""
    for number, task in enumerate(tasks, 1):
        relay.begin(f"=== Task {number} of {len(tasks)} ===", results / f"{number:02}-{task.id}.txt")
        row = await _run_task(relay, system, task, max_turns)
        with (results / "results.jsonl").open("a") as file:
            print(json.dumps(row), file=file)


async def _run_task(relay: Relay, system: str, task: Task, max_turns: int) -> dict[str, Any]:
    with task.application.running() as application, tempfile.TemporaryDirectory() as folder:
        before = application.records()
        url, tools = application.url + task.path, task.tools(application)
        ending = await SYSTEMS[system](relay, Assignment(task.text, url, tools, task.output, max_turns, Path(folder)))
        faults = task.faults(before, application.records(), ending)
    return {
        "system": system,
        "task": task.id,
        "set": "set-aside" if task in SET_ASIDE else "tuning",
        "judged": not faults,
        "claimed": ending.claimed,
        "reason": ending.reason,
        **asdict(relay.cost),
        "faults": faults,
    }
