"""Run a model on MiniWoB++ or on real applications, and judge it by their own data.

python -m benchmarks.evaluate --model anthropic:claude-sonnet-5-6 --suite apps
"""

import argparse
import asyncio
import json
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.relay.model import folder_of, open_relay
from tests.support import miniwob
from tests.support.applications import APPLICATIONS
from tests.support.miniwob_solvers import SOLVERS
from tests.support.tasks import Ending, confined, staged
from webhand import Agent, WebhandError
from webhand.models.client import Client


@dataclass
class Attempt:
    """`judged` is the application's verdict, and `claimed` the model's."""

    task: str
    seed: int | None
    judged: bool
    claimed: bool
    reason: str
    steps: int
    input_tokens: int
    output_tokens: int
    seconds: float


def plan(suite, tasks, seeds):
    """(task, seed, setting) for each attempt. By default MiniWoB++ is the tasks that the tools are known to solve."""
    known = APPLICATIONS if suite == "apps" else miniwob.names()
    if unknown := [task for task in tasks or () if task not in known]:
        raise ValueError(f"{suite} has no task {', '.join(unknown)}. It has: {', '.join(known)}")
    if suite == "apps":
        return [(task, None, APPLICATIONS[task]) for task in tasks or known]
    return [(task, seed, miniwob.episode(task, seed)) for task in tasks or sorted(SOLVERS) for seed in range(seeds)]


async def evaluate(model, planned, max_steps):
    """Yield each attempt as it ends. The model hears nothing from the judge."""
    async with confined() as chromium, Client(model) as client:
        await client.model()  # held open throughout, so that an embedded model is loaded once
        await chromium.start()
        for name, seed, setting in planned:
            with tempfile.TemporaryDirectory() as folder:
                async with staged(chromium, setting, Path(folder)) as (browser, task):
                    agent = Agent(model, browser=browser, max_steps=max_steps, exclude=["search"], **task.options)
                    run = await agent.run(task.text, url=task.url)
                    judged = await task.judge(Ending(browser, str(run.output), run.attachments))
            spent = len(run.steps), run.usage.input_tokens, run.usage.output_tokens, round(run.seconds, 2)
            yield Attempt(name, seed, judged, run.success, run.reason.value, *spent)


def total(attempts):
    def summed(field):
        return sum(getattr(attempt, field) for attempt in attempts)

    return {
        "runs": len(attempts),
        "judged": summed("judged"),
        "claimed": summed("claimed"),
        "false_claims": sum(attempt.claimed and not attempt.judged for attempt in attempts),
        **{field: round(summed(field), 2) for field in ("steps", "input_tokens", "output_tokens", "seconds")},
    }


def report(attempts):
    names = dict.fromkeys(attempt.task for attempt in attempts)
    return {
        "total": total(attempts),
        "tasks": {name: total([attempt for attempt in attempts if attempt.task == name]) for name in names},
        "runs": [asdict(attempt) for attempt in attempts],
    }


def table(results):
    rows = Table("task", *(column.replace("_", " ") for column in results["total"]), box=None)
    for name, row in [*results["tasks"].items(), ("total", results["total"])]:
        rows.add_row(name, *map(str, row.values()))
    return rows


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", required=True, help="as for Agent, such as openai:NAME; or relay:NAME")
    parser.add_argument("--suite", choices=["miniwob", "apps"], default="miniwob")
    parser.add_argument("--tasks", nargs="+", metavar="TASK")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="episodes of each MiniWoB++ task")
    parser.add_argument("--max-steps", type=int, default=30, metavar="N")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if min(args.seeds, args.max_steps) < 1:
        parser.error("--seeds and --max-steps are at least 1")
    model, relay = args.model, ExitStack()
    try:
        planned = plan(args.suite, args.tasks, args.seeds)
        if model.startswith("relay:"):
            model = relay.enter_context(open_relay(folder_of(model.removeprefix("relay:"))))
            print(f"To answer, begin with: {model.folder}/relay show", file=sys.stderr)
    except ValueError as error:
        parser.error(str(error))
    attempts = []
    try:
        with relay:
            async for attempt in evaluate(model, planned, args.max_steps):
                attempts.append(attempt)
                print(f"{len(attempts)}/{len(planned)} {attempt}", file=sys.stderr)
    except WebhandError as error:
        parser.exit(1, f"{error}\n")
    finally:  # a run that is cut short still reports what it has paid for
        results = {"model": args.model, "suite": args.suite, "max_steps": args.max_steps, **report(attempts)}
        if attempts and args.json:
            print(json.dumps(results, indent=2))
        elif attempts:
            Console(width=120).print(table(results))


if __name__ == "__main__":
    asyncio.run(main())
