"""Record flows through the relay, and judge their replays on other data. docs/relay.md has the method.

python -m benchmarks.recordings start NAME --cases price-limit wiki-append
"""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from benchmarks.recordings.report import table
from benchmarks.recordings.running import SETS, choose, problems_of, run_case
from benchmarks.relay.model import Relay
from benchmarks.suite import relays
from benchmarks.suite.relays import RESULTS

_RESULTS_FILE = "recordings.jsonl"  # the suite's report reads every results.jsonl
Cases = Annotated[tuple[str, ...], Parameter(consume_multiple=True, negative=(), help="Ids of cases, or sets.")]

app = App(name="python -m benchmarks.recordings", help=__doc__.splitlines()[0], version_flags=[])
app.command(relays.stop)


@app.command
def start(name: str, *, cases: Cases = ("all",), max_turns: int = 30) -> None:
    """Start a relay in the background, and wait for its first request. It ends after its last case."""
    ids = [case.id for case in choose(cases)]
    relays.start(name, "benchmarks.recordings", f"--max-turns={max_turns}", "--cases", *ids)


@app.command
def serve(name: str, *, cases: Cases = ("all",), max_turns: int = 30) -> None:
    """Run a relay in the foreground."""
    chosen = choose(cases)

    async def work(relay: Relay, results: Path) -> None:
        for number, case in enumerate(chosen, 1):
            relay.begin(f"=== Task {number} of {len(chosen)} ===", results / f"{case.id}.txt")
            row = await run_case(relay, case, results / f"{case.id}.py", max_turns)
            with (results / _RESULTS_FILE).open("a") as file:
                print(json.dumps({"relay": name, **row}), file=file)

    relays.serve(name, work)


@app.command
def report(*names: str) -> None:
    """Print a line for each case of these relays, and the sums. A name may be a pattern, such as 'flows-*'."""
    files = set()
    for name in names or ["*"]:
        if not (found := set(RESULTS.glob(f"{name}/{_RESULTS_FILE}"))):
            raise ValueError(f"No relay called {name} has recordings in {RESULTS}.")
        files |= found
    print(table([json.loads(line) for file in sorted(files) for line in file.read_text().splitlines()]))


@app.command
def check(*cases: str) -> None:
    """Set up each case's situations, and prove that their judges refuse a run that does nothing."""
    sound = True
    for case in choose(cases or ["all"]):
        problems = problems_of(case)
        print(f"{case.id}: {'; '.join(problems) or 'ok'}", flush=True)
        sound = sound and not problems
    if not sound:
        sys.exit(1)


@app.command(name="list")
def list_cases() -> None:
    """Print each case's set, id and task."""
    for name, cases in SETS.items():
        for case in cases:
            print(f"{name:13} {case.id:21} {case.task}")


if __name__ == "__main__":
    try:
        app()
    except ValueError as error:
        sys.exit(str(error))
