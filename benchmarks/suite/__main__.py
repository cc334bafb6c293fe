"""Tasks on real applications, with a person or a program as the model. docs/relay.md has the method.

python -m benchmarks.suite start NAME --system webhand --tasks tuning
"""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from benchmarks.relay.answer import is_running, waiting_request
from benchmarks.relay.model import folder_of, open_relay
from benchmarks.suite import check as self_check
from benchmarks.suite.installing import CACHE
from benchmarks.suite.report import read_runs, table
from benchmarks.suite.running import run_tasks
from benchmarks.suite.tasks import SETS, choose

RESULTS = CACHE.parent / "relay"
System = Literal["webhand", "playwright-mcp"]
Tasks = Annotated[tuple[str, ...], Parameter(consume_multiple=True, negative=(), help="Ids of tasks, or sets.")]

app = App(name="python -m benchmarks.suite", help=__doc__.splitlines()[0], version_flags=[])


def _new_results_folder(name: str) -> Path:
    if is_running(folder_of(name)) or (RESULTS / name / "results.jsonl").exists():
        raise ValueError(f"A relay called {name} is running, or has results in {RESULTS / name}. Choose another name.")
    (RESULTS / name).mkdir(parents=True, exist_ok=True)
    return RESULTS / name


@app.command
def start(name: str, *, system: System, tasks: Tasks = ("tuning",), max_turns: int = 30) -> None:
    """Start a relay in the background, and wait for its first request. It ends after its last task."""
    ids = [task.id for task in choose(tasks)]
    log = _new_results_folder(name) / "log.txt"
    command = [sys.executable, "-m", "benchmarks.suite", "serve", name, "--system", system]
    command += ["--max-turns", str(max_turns), "--tasks", *ids]
    with log.open("w") as file:
        relay = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True)
    while not (is_running(folder_of(name)) and waiting_request(folder_of(name))):
        if relay.poll() is not None:
            sys.exit(log.read_text())
        time.sleep(0.2)
    print(f"To answer, begin with: {folder_of(name)}/relay show\nResults and transcripts go to {log.parent}")


@app.command
def serve(name: str, *, system: System, tasks: Tasks = ("tuning",), max_turns: int = 30) -> None:
    """Run a relay in the foreground."""
    chosen, results = choose(tasks), _new_results_folder(name)
    (results / "pid").write_text(str(os.getpid()))

    async def work() -> None:
        # Cancelling the task closes the browser and the application's servers.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
        with open_relay(folder_of(name)) as relay:
            await run_tasks(relay, system, chosen, results, max_turns)

    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(work())


@app.command
def stop(name: str) -> None:
    """End a relay early. The task that is under way leaves no result."""
    if not is_running(folder_of(name)):
        raise ValueError(f"No relay called {name} is running.")
    os.kill(int((RESULTS / name / "pid").read_text()), signal.SIGTERM)
    while is_running(folder_of(name)):
        time.sleep(0.1)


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
