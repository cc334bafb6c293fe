"""Five whole jobs on real applications: a model records each, and it is replayed on other data. See docs/relay.md.

python -m benchmarks.jobs start NAME --jobs invoices catalogue
"""

import asyncio
import json
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter
from pydantic_ai.models import Model

from benchmarks.jobs import catalogue, end_to_end, invoices, spreadsheet, totals
from benchmarks.relay.model import Relay
from benchmarks.suite import relays
from webhand.testing import ScriptedModel

JOBS = {"invoices": invoices, "catalogue": catalogue, "spreadsheet": spreadsheet, "tests": end_to_end, "totals": totals}
Job = Literal["invoices", "catalogue", "spreadsheet", "tests", "totals"]
Jobs = Annotated[tuple[Job, ...], Parameter(consume_multiple=True, negative=())]

app = App(name="python -m benchmarks.jobs", help=__doc__.splitlines()[0], version_flags=[])
app.command(relays.stop)


async def _run(job: str, model: Model, results: Path, rows: int) -> dict[str, Any]:
    (folder := results / job).mkdir()  # raises rather than replay the flow of an earlier run
    began = time.monotonic()
    result = await JOBS[job].run(model, folder, **({"count": rows} if job == "spreadsheet" else {}))
    right = not (result.recording_faults or result.replay_faults)
    return {"job": job, "right": right, **asdict(result), "seconds": time.monotonic() - began}


def _line(row: dict[str, Any]) -> str:
    faults = [f"{stage}: {fault}" for stage in ("recording", "replay") for fault in row[f"{stage}_faults"]]
    verdict = "right" if row["right"] else f"WRONG, with {len(faults)} faults ({'; '.join(faults[:4])})"
    tries = ", ".join(str(number or "never") for number in row["saved_at_try"])
    seconds = f"replay {row['replay_seconds']:.0f} s of {row['seconds']:.0f} s"
    return (
        f"{row['job']}: {verdict}; saved at try {tries}; {row['turns']} turns; {seconds}; {json.dumps(row['details'])}"
    )


@app.command
def start(name: str, *, jobs: Jobs = tuple(JOBS), rows: int = 500) -> None:
    """Start a relay in the background, and wait for its first request. It ends after its last job."""
    relays.start(name, "benchmarks.jobs", "--rows", str(rows), "--jobs", *jobs)


@app.command
def serve(name: str, *, jobs: Jobs = tuple(JOBS), rows: int = 500) -> None:
    """Run a relay in the foreground."""

    async def work(relay: Relay, results: Path) -> None:
        for number, job in enumerate(jobs, 1):
            relay.begin(f"=== Job {number} of {len(jobs)} ===", results / f"{job}.txt")
            row = await _run(job, relay, results, rows)
            with (results / "jobs.jsonl").open("a") as file:
                print(json.dumps(row), file=file)

    relays.serve(name, work)


@app.command
def report(*names: str) -> None:
    """Print a line for each job that these relays have ended. A name may be a pattern, such as 'first-*'."""
    for name in names or ["*"]:
        if not (files := sorted(relays.RESULTS.glob(f"{name}/jobs.jsonl"))):
            raise ValueError(f"No relay called {name} has results of jobs in {relays.RESULTS}.")
        for file in files:
            for line in file.read_text().splitlines():
                print(file.parent.name, _line(json.loads(line)))


@app.command
def check(*jobs: Job, rows: int = 40) -> None:
    """Run the jobs with a scripted model that gives a reference flow. This tests the jobs, and measures no model."""
    all_right = True
    for job in jobs or JOBS:
        model = ScriptedModel(*JOBS[job].REFERENCE)
        with tempfile.TemporaryDirectory() as folder:
            row = asyncio.run(_run(job, model, Path(folder), rows))
        print(_line(row), flush=True)
        if not row["right"] and model.requests:
            print(f"The last that the model was shown:\n{model.requests[-1].last[:3000]}")
        all_right &= row["right"]
    sys.exit(not all_right)


if __name__ == "__main__":
    try:
        app()
    except ValueError as error:
        sys.exit(str(error))
