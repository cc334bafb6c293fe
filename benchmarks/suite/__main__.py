"""Tasks on real applications, with a person or a program as the model. docs/relay.md has the method.

python -m benchmarks.suite start NAME --system webhand --tasks tuning
"""

import asyncio
import sys
from typing import Annotated, Literal

from cyclopts import App, Parameter

from benchmarks.suite import check as self_check
from benchmarks.suite import relays
from benchmarks.suite.relays import RESULTS
from benchmarks.suite.report import read_runs, table
from benchmarks.suite.running import run_tasks
from benchmarks.suite.tasks import SETS, choose

System = Literal["webhand", "playwright-mcp"]
Tasks = Annotated[tuple[str, ...], Parameter(consume_multiple=True, negative=(), help="Ids of tasks, or sets.")]

app = App(name="python -m benchmarks.suite", help=__doc__.splitlines()[0], version_flags=[])
app.command(relays.stop)


@app.command
def start(name: str, *, system: System, tasks: Tasks = ("tuning",), max_turns: int = 30) -> None:
    """Start a relay in the background, and wait for its first request. It ends after its last task."""
    ids = [task.id for task in choose(tasks)]
    relays.start(name, "benchmarks.suite", "--system", system, "--max-turns", str(max_turns), "--tasks", *ids)


@app.command
def serve(name: str, *, system: System, tasks: Tasks = ("tuning",), max_turns: int = 30) -> None:
    """Run a relay in the foreground."""
    chosen = choose(tasks)
    relays.serve(name, lambda relay, results: run_tasks(relay, system, chosen, results, max_turns))


@app.command
def report(*names: str, each_task: bool = False) -> None:
    """Sum the results of these relays, by system. A name may be a pattern, such as 'first-*'."""
    folders = set()
    for name in names or ["*"]:
        if not (files := list(RESULTS.glob(f"{name}/results.jsonl"))):
            raise ValueError(f"No relay called {name} has results in {RESULTS}.")
        folders |= {file.parent for file in files}
    print(table(read_runs(folders), each_task))


@app.command
def check(*tasks: str) -> None:
    """Install the applications, and prove that the judge of each task can pass and can fail."""
    if not asyncio.run(self_check.check(choose(tasks or ["all"]))):
        sys.exit(1)


@app.command(name="list")
def list_tasks() -> None:
    """Print each task's set, id and kind."""
    for name in ("tuning", "set-aside"):
        for task in SETS[name]:
            print(f"{name:10} {task.id:22} {task.kind}")


if __name__ == "__main__":
    try:
        app()
    except ValueError as error:
        sys.exit(str(error))
