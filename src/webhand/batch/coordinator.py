"""The process that starts a batch: it reads the rows, works on them like any worker, and writes the results."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from webhand.batch import results
from webhand.batch.columns import Rows, placeholders, read_rows, variable_name
from webhand.batch.database import BatchDatabase
from webhand.batch.job import Job, WorkerResources
from webhand.batch.results import RowResult, Status
from webhand.batch.row_runner import POLL_INTERVAL, RowRunner, StopRequest, check_model, interrupt_dead_workers, pause
from webhand.batch.store import BatchStore, create_tables
from webhand.errors import UsageError
from webhand.flows.file import UNNAMED_TASK, Flow, holds, parse_flow, read_flow, write_flow
from webhand.flows.inputs import check_inputs, optional_variables, required_variables, tools_called
from webhand.models.default_model import NO_MODEL
from webhand.storage import write_private


@dataclass(kw_only=True)
class BatchOptions:
    """The options of one batch. `webhand batch --help` describes each. `rate` is in rows a minute."""

    rows: Path
    out: Path
    task: str | None = None
    flow: Path | None = None
    url: str | None = None
    concurrency: int = 4
    rate: float | None = None
    max_cost: float | None = None
    database: str | None = None
    retry: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None


@dataclass
class BatchSummary:
    """The state of a batch when its command ends.

    Attributes:
        counts: How many rows have each status.
        cost: The total, in US dollars, of the rows whose price is known.
        unpriced: Some row used a model whose price is not known.
        stopped: The message that says why the cost limit stopped the batch, if it did.
    """

    counts: Counter[Status] = field(default_factory=Counter)
    cost: float = 0
    unpriced: bool = False
    stopped: str | None = None


class BatchWatcher(Protocol):
    """Receives a batch's progress, in order to display it."""

    def say(self, line: str) -> None:
        """Show a message."""

    def row_ended(self, number: int, row_result: RowResult) -> None:
        """Report the result of a row that this process ran."""

    def show(self, counts: Counter[Status]) -> None:
        """Show how many rows have each status. It is called repeatedly, also from other threads."""

    def conclude(self, summary: BatchSummary) -> None:
        """Show the summary, after the result file has been written."""


async def run_batch(
    options: BatchOptions, resources: WorkerResources, watcher: BatchWatcher, stop: StopRequest
) -> BatchSummary:
    """Run the rows that are still pending, and write the result file.

    Once rows have begun, the file is written even if an error or `stop` ends the batch.
    """
    job, rows = _plan(options, resources)
    for note in rows.table.notes:
        watcher.say(resources.mask(note))
    if options.concurrency:
        await check_model(job.model, job)
    out = options.out.resolve()
    sqlite_file = out.with_name(f"{out.name}.sqlite")
    if not options.database and not sqlite_file.exists():
        _check_may_overwrite(out, "")  # before any file is made
    database = BatchDatabase(options.database or sqlite_file)
    store = BatchStore(database, hashlib.sha256(bytes(out)).hexdigest()[:16] if database.shared else "local")
    with database.open():
        if not database.try_lock(store.id):
            watcher.say(f"Another command is working on {options.out}. Waiting for it to end.")
            while not database.try_lock(store.id):
                await pause(POLL_INTERVAL, stop.soon)
                if stop.soon.is_set():
                    raise UsageError(f"Stopped while another command was working on {options.out}.")
            job, rows = _plan(options, resources)  # the other command may have recorded the flow
        create_tables(database)
        _store_job_and_rows(options, job, rows, resources, store)
        _write_results(out, rows, resources, store)
        runner = RowRunner(store, job, resources, options.concurrency, stop)
        revisions = _RevisionWriter(options.flow, store, watcher)
        try:
            if store.has(Status.PENDING, Status.RUNNING):
                await _run_rows(options, runner, watcher, revisions)
        finally:
            store.update(open=False)
            while store.has(Status.RUNNING) and not stop.now.is_set():  # wait for the rows on other machines
                interrupt_dead_workers(store)
                await pause(POLL_INTERVAL, stop.now)
            revisions.write_if_revised()
            _write_results(out, rows, resources, store)
            state = store.state()
            watcher.conclude(summary := BatchSummary(store.counts(), state.spent, state.unpriced, runner.limit_message))
    return summary


async def _run_rows(
    options: BatchOptions, runner: RowRunner, watcher: BatchWatcher, revisions: "_RevisionWriter"
) -> None:
    """Record the flow if there is none yet, then open the batch to workers and run rows until none is left."""
    store, next_report = runner.store, 0.0

    def tick() -> bool:
        nonlocal next_report
        revisions.write_if_revised()
        if (began := time.monotonic()) >= next_report:
            watcher.show(store.counts())
            # Counting a million rows is slow, so spend at most a twentieth of the time on it.
            next_report = began + 20 * (time.monotonic() - began)
        return True

    tick()
    runner.row_ended, runner.say = watcher.row_ended, watcher.say
    async with runner.open():
        if options.flow and not runner.job.flow:
            await runner.record(options.flow)
            runner.job.flow = read_flow(options.flow).stored if options.flow.exists() else None
            store.update(runner.job)
        store.update(open=runner.accepting_rows)
        await runner.serve(tick)


class _RevisionWriter:
    """Writes a model's revisions of the flow, which rows put in the database, to the user's file."""

    def __init__(self, path: Path | None, store: BatchStore, watcher: BatchWatcher) -> None:
        self._path, self._store, self._watcher = path, store, watcher
        self._not_written: str | None = None

    def write_if_revised(self) -> None:
        """A revision that cannot be written is reported once, and still serves the batch's rows."""
        path, job = self._path, self._store.job()
        if not (path and job and job.flow and (text := job.revision)) or text == self._not_written:
            return
        try:
            if not holds(path, parse_flow(job.flow, str(path))):
                raise UsageError("it has been changed since the batch began.")
            write_flow(path, text)
        except (OSError, UsageError) as error:
            self._not_written = text
            self._watcher.say(f"A model revised the flow, but {path} is left as it is: {error}")
            return
        self._store.change_job(lambda now: {"flow": text, "revision": None if now.revision == text else now.revision})
        self._watcher.say(f"A model revised {path}. The earlier version is kept beside it.")


def _plan(options: BatchOptions, resources: WorkerResources) -> tuple[Job, Rows]:
    """Read the flow and the rows. Raise for every mistake that can be found without a database or a browser."""
    definition = resources.definition
    results.check_name(options.out)
    for name, path in {"input": options.rows, "flow": options.flow}.items():
        if path and path.resolve() == options.out.resolve():
            raise UsageError(f"--out would overwrite the {name}. Choose another name.")
    flow = read_flow(options.flow) if options.flow and (options.task is None or options.flow.exists()) else None
    task = options.task or (flow.task or UNNAMED_TASK if flow else "")
    if not task.strip():
        raise UsageError("Say what to do for each row, with --task TEXT or --flow FILE.")
    url = options.url or (flow.url if flow else None)
    wanted = [*placeholders(task), *placeholders(url or ""), *(required_variables(flow.script) if flow else ())]
    optional = [name for name in optional_variables(flow.script) if name not in wanted] if flow else []
    model = resources.agent().model
    needs = resources.capabilities()
    if flow:
        _check_flow(flow, task, resources)
    rows = read_rows(
        options.rows,
        [*wanted, *optional],
        defaults=[*definition.variables, *optional],
        secrets=definition.secrets,
        sheet=options.sheet,
        encoding=options.encoding,
    )
    if flow:
        check_inputs(flow, [*rows.positions, *definition.variables], definition.secrets)
    for column in rows.table.columns:
        if column and f"%{column}%" in f"{task} {url}" and variable_name(column) != column:
            raise UsageError(f"%{column}% cannot be a variable's name. Write %{variable_name(column)}%.")
    job = Job(
        task=resources.hide_secrets(task),
        url=url and resources.hide_secrets(url),
        variables={name: resources.hide_secrets(value) for name, value in definition.variables.items()},
        flow=flow.stored if flow else None,
        model=model,
        settings={
            name: resources.mask(value) if isinstance(value, str) else value
            for name, value in resources.settings.items()
        },
        needs=needs,
        rate=options.rate,
        max_cost=options.max_cost,
    )
    return job, rows


def _check_flow(flow: Flow, task: str, resources: WorkerResources) -> None:
    flow.check_task(resources.mask(task))
    for name in ("extract", "act"):
        if name in tools_called(flow.script) and resources.definition.model == NO_MODEL:
            raise UsageError(f"The flow calls {name}, which needs a model. Give --model.")


def _store_job_and_rows(
    options: BatchOptions, job: Job, rows: Rows, resources: WorkerResources, store: BatchStore
) -> None:
    """Store a new batch. For one that is resumed, check that its job and rows are unchanged, and add new rows."""
    advice = "To start a new batch, choose another --out."
    earlier = store.job()
    _check_may_overwrite(options.out, store.state().written if earlier else "")
    begun = store.has(*(status for status in Status if status is not Status.PENDING))
    if earlier and begun:
        for what, same in {
            "task": earlier.task.split() == job.task.split(),
            "--url": earlier.url == job.url,
            "--var": earlier.variables == job.variables,
        }.items():
            if not same:
                raise UsageError(f"{options.out} belongs to a batch with another {what}. {advice}")
    file_rows = ({name: resources.hide_secrets(value) for name, value in row.items()} for row in rows.variables())
    corrected: dict[int, dict[str, str]] = {}
    known = 0
    interrupt_dead_workers(store)
    for known, (stored, row_result) in enumerate(zip(store.variables(), store.row_results(), strict=True), 1):
        row = next(file_rows, None)
        if row is None:
            raise UsageError(f"{options.rows} has fewer rows than when this batch began. {advice}")
        if begun and row != stored and row_result.status not in options.retry:
            raise UsageError(
                f"{options.rows}, line {rows.table.rows[known - 1][0]} has changed since this batch began. Only rows "
                f"that --retry names may change, and new ones be added at the end. {advice}"
            )
        corrected |= {known: row} if row != stored else {}
    store.update(None if earlier else job, open=False, unpriced=False)
    # A revision that an earlier command did not get to write still holds, unless the user has changed the flow.
    store.change_job(lambda old: job.model_dump(exclude={"revision"} if old.flow == job.flow else None))
    store.retry(options.retry, corrected)
    store.add(enumerate(file_rows, known + 1))


def _check_may_overwrite(out: Path, digests: str) -> None:
    """Raise unless `out` is missing, is empty, or has one of the `digests` of what this batch wrote."""
    if out.is_dir() or (out.exists() and out.stat().st_size and _digest(out.read_bytes()) not in digests):
        what = "has been changed since this batch wrote it" if digests else "exists, and is not from this batch"
        raise UsageError(f"{out} {what}. Move it away, or choose another --out.")


def _write_results(out: Path, rows: Rows, resources: WorkerResources, store: BatchStore) -> None:
    content = results.render(out, rows.table, store.row_results(), resources.mask)
    written = store.state().written
    _check_may_overwrite(out, written)
    store.update(written=f"{written} {_digest(content)}")  # after a crash, either version is accepted
    try:
        write_private(out, content)
    except OSError as error:
        raise UsageError(f"{out} cannot be written: {error.strerror}. Then give the same command again.") from None
    store.update(written=_digest(content))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
