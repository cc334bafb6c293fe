"""`webhand batch` and `webhand worker`."""

import asyncio
import json as jsonlib
import math
import sys
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from cyclopts import Parameter
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.text import Text

from webhand.agent.definition import Definition
from webhand.cli.options import SharedOptions, console_callbacks, served_tools
from webhand.cli.signals import on_interrupt
from webhand.errors import UsageError
from webhand.models.default_model import NO_MODEL
from webhand.policy.terminal import printable
from webhand.view.text import clip, collapse_whitespace

if TYPE_CHECKING:
    from webhand.batch.coordinator import BatchSummary
    from webhand.batch.job import WorkerResources
    from webhand.batch.results import RowResult, Status
    from webhand.batch.row_runner import StopRequest

T = TypeVar("T")

_DATABASE = Parameter(env_var="WEBHAND_DATABASE")
_LOG_EVERY = 10  # seconds between lines of progress where there is no terminal
_RATE_WINDOW = 60  # seconds over which the rate is taken


def batch(
    rows: Path,
    /,
    *,
    out: Path,
    task: str | None = None,
    flow: Path | None = None,
    url: str | None = None,
    output: str | None = None,
    check: str | None = None,
    concurrency: int = 4,
    rate: float | None = None,
    max_cost: float | None = None,
    max_steps: int | None = None,
    timeout: float | None = None,
    database: Annotated[str | None, _DATABASE] = None,
    retry: list[Literal["interrupted", "unconfirmed", "failed"]] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    json: bool = False,
    shared: SharedOptions | None = None,
) -> int:
    """Do one task for each row of a file.

    The same command again goes on where it stopped.

    Args:
        rows: A CSV, TSV, xlsx or JSON Lines file. Each column is a variable.
        out: The results, as a .csv, .tsv or .jsonl file.
        task: What to do, with %column% for a row's value.
        flow: Replay this file, with no model unless --model names one. With --task, the first row records it.
        url: Where each row starts. It may hold %column% too.
        output: The result's type, as FILE.py:Name.
        check: A function that judges each result, as FILE.py:name.
        concurrency: Rows at a time on this machine. With --database, 0 leaves them to the workers.
        rate: At most this many rows begin each minute, on all machines together.
        max_cost: No row begins once the batch has cost this many US dollars.
        max_steps: Replies of the model for each row; 50 by default.
        timeout: Seconds for each row.
        database: A PostgreSQL address, for `webhand worker` to share. By default, a SQLite file beside --out.
        retry: Run the rows that have this status again.
        sheet: The workbook's sheet, if several could be meant.
        encoding: The file's encoding, such as cp1250, if it is not recognised.
        json: Print the summary as one JSON object.
    """
    with _needs_batch_extra():
        from webhand.batch.coordinator import BatchOptions, run_batch
    if concurrency < (0 if database else 1):
        raise UsageError("--concurrency is at least 1; or 0, with --database and workers.")
    for name, limit in {"--rate": rate, "--max-cost": max_cost}.items():
        if limit is not None and not 0 < limit < math.inf:
            raise UsageError(f"{name} is a number above 0.")
    shared = shared or SharedOptions()
    model = shared.model or (None if task else NO_MODEL)
    definition = shared.definition(model=model, output=output, check=check, max_steps=max_steps, timeout=timeout)
    options = BatchOptions(
        rows=rows,
        out=out,
        task=task,
        flow=flow,
        url=url,
        concurrency=concurrency,
        rate=rate,
        max_cost=max_cost,
        database=database,
        retry=retry or (),
        sheet=sheet,
        encoding=encoding,
    )
    display = _Display(out, json)
    counts = _run_with_resources(
        definition, display, lambda resources, stop: run_batch(options, resources, display, stop)
    ).counts
    return int(any(status != "success" for status in +counts))


def worker(
    *,
    database: Annotated[str, _DATABASE],
    concurrency: int = 4,
    output: str | None = None,
    check: str | None = None,
    once: bool = False,
    shared: SharedOptions | None = None,
) -> None:
    """Help with the batches in a PostgreSQL database.

    It uses the tools, secrets and login that this command is given.

    Args:
        database: The address that `webhand batch --database` was given.
        concurrency: Rows at a time on this machine.
        output: The result's type, as FILE.py:Name, if the batch has one.
        check: The function that judges each result, as FILE.py:name, if the batch has one.
        once: Leave when one batch has ended, rather than wait for the next.
    """
    with _needs_batch_extra():
        from webhand.batch.worker import work
    if concurrency < 1:
        raise UsageError("--concurrency is at least 1.")
    definition, display = (shared or SharedOptions()).definition(output=output, check=check), _Display()
    _run_with_resources(
        definition, display, lambda resources, stop: work(database, resources, concurrency, once, display, stop)
    )


@contextmanager
def _needs_batch_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(f"Batches need {error.name}. In webhand's clone, run: pip install '.[batch]'") from None


def _run_with_resources(
    definition: Definition, display: "_Display", job: Callable[["WorkerResources", "StopRequest"], Awaitable[T]]
) -> T:
    from webhand.batch.job import WorkerResources
    from webhand.batch.row_runner import STOP_GRACE, StopRequest

    async def main() -> T:
        stop = StopRequest()

        def interrupt() -> None:
            if not stop.soon.is_set():
                display.say(f"Stopping. Rows under way get {STOP_GRACE} s to finish; Ctrl-C again cuts them off.")
            stop()

        async with served_tools(definition) as served:
            resources = WorkerResources(definition, served, **console_callbacks())
            on_interrupt(interrupt)
            return await job(resources, stop)

    with redirect_stdout(sys.stderr):  # keep what the user's code prints out of the summary
        try:
            return asyncio.run(main())
        finally:
            display.stop_bar()


class _Display:
    """Progress on standard error, and the summary on standard output."""

    def __init__(self, out: Path | None = None, as_json: bool = False) -> None:
        self._out, self._as_json, self._stdout = out, as_json, sys.stdout
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._bar = Progress(BarColumn(), TextColumn("{task.description}"), console=self._console, transient=True)
        self._task = self._bar.add_task("")
        self._samples: deque[tuple[float, int]] = deque()
        self._began, self._logged = time.monotonic(), -math.inf

    def say(self, line: str, style: str = "") -> None:
        self._console.print(Text(collapse_whitespace(printable(line)), style))

    def row_ended(self, number: int, row_result: "RowResult") -> None:
        if row_result.error:
            self.say(f"Row {number} {row_result.status}: {clip(row_result.error, 300)}", "red")

    def show(self, counts: "Counter[Status]") -> None:
        named = Counter({str(status): count for status, count in counts.items()})
        now, total, left = time.monotonic(), named.total(), named["pending"] + named["running"]
        self._samples.append((now, left))
        while len(self._samples) > 2 and now - self._samples[0][0] > _RATE_WINDOW and self._samples[1][1] > left:
            self._samples.popleft()
        since, left_then = self._samples[0]
        rate = (left_then - left) / (now - since) if left_then > left else 0
        line = f"{total - left:,}/{total:,} rows, {total - left - named['success']:,} failed"
        line += f", {rate * 60:.1f} a minute, {timedelta(seconds=round(left / rate))} left" if rate else ""
        if self._console.is_terminal:
            self._bar.update(self._task, total=total, completed=total - left, description=line)
            self._bar.start()
        elif now - self._logged >= _LOG_EVERY:
            self._logged = now
            self.say(line)

    def stop_bar(self) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def conclude(self, summary: "BatchSummary") -> None:
        from webhand.batch.results import Status

        if self._samples and not self._console.is_terminal:
            self._logged = -math.inf
            self.show(summary.counts)
        self.stop_bar()
        counts, seconds = summary.counts, time.monotonic() - self._began
        if summary.stopped:
            self.say(summary.stopped, "bold red")
        if counts[Status.PENDING]:
            self.say("The same command goes on with the pending rows.")
        for status in (status for status in (Status.FAILED, Status.UNCONFIRMED, Status.INTERRUPTED) if counts[status]):
            self.say(f"Add --retry {status} to run the {status} rows again.")
        if counts[Status.UNCONFIRMED]:
            self.say("An unconfirmed row sent its form, and the site may have accepted it. Look there first.")
        if self._as_json:
            fields = {"rows": counts.total(), **{status.value: counts[status] for status in Status}}
            cost = None if summary.unpriced else round(summary.cost, 6)
            more = {"cost": cost, "seconds": round(seconds, 3), "stopped": summary.stopped, "out": str(self._out)}
            print(jsonlib.dumps(fields | more), file=self._stdout)
        else:
            tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
            price = "cost unknown" if summary.unpriced else f"${summary.cost:.4f}"
            line = f"{counts.total():,} rows: {tally}. {seconds:.1f} s, {price}. Results are in {self._out}."
            print(line, file=self._stdout)
