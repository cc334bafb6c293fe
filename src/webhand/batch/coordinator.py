"""The process that starts a batch: it reads the rows, works on them like any worker, and writes the results."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from webhand.batch import results
from webhand.batch.database import Database
from webhand.batch.input.columns import Rows, placeholders, read_rows, variable_name
from webhand.batch.job import Job, WorkerResources
from webhand.batch.results import RowResult, Status
from webhand.batch.row_runner import TICK, RowRunner, Stop, check_model, interrupt_dead, pause
from webhand.batch.store import BatchStore, prepare
from webhand.errors import UsageError
from webhand.models.default_model import NO_MODEL
from webhand.replay.flow import Flow, read_flow
from webhand.storage import write_private


@dataclass(kw_only=True)
class BatchOptions:
    """What the user asked for; `webhand batch` describes each. `rate` is in rows a minute."""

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
class Summary:
    """`cost` is what the rows of known price took. `stopped` says why some have not run."""

    counts: Counter[Status] = field(default_factory=Counter)
    cost: float = 0
    unpriced: bool = False
    stopped: str | None = None


class BatchWatcher(Protocol):
    def say(self, line: str) -> None: ...
    def counted(self, number: int, outcome: RowResult) -> None: ...
    def show(self, counts: Counter[Status]) -> None: ...
    def conclude(self, summary: Summary) -> None: ...


async def lead(order: BatchOptions, resources: WorkerResources, watcher: BatchWatcher, stop: Stop) -> Summary:
    """Run what is left of a batch. Once it has begun, the results are written however it ends."""
    job, rows = _plan(order, resources)
    for note in rows.table.notes:
        watcher.say(resources.mask(note))
    if order.concurrency:
        await check_model(job.model, job)
    out = order.out.resolve()
    beside = out.with_name(f"{out.name}.sqlite")
    if not order.database and not beside.exists():
        _check_ours(out, "")  # before any file is made
    database = Database(order.database or beside)
    store = BatchStore(database, hashlib.sha256(bytes(out)).hexdigest()[:16] if database.shared else "local")
    with database.open():
        if not database.hold(store.id):
            watcher.say(f"Another command is working on {order.out}. Waiting for it to end.")
            while not database.hold(store.id):
                await pause(TICK, stop.soon)
                if stop.soon.is_set():
                    raise UsageError(f"Stopped while another command was working on {order.out}.")
            job, rows = _plan(order, resources)  # that one may have recorded the flow
        prepare(database)
        _enter(order, job, rows, resources, store)
        _write(out, rows, resources, store)
        runner = RowRunner(store, job, resources, order.concurrency, stop)
        try:
            if store.has(Status.PENDING, Status.RUNNING):
                await _work(order, runner, watcher)
        finally:
            store.set(open=False)
            while store.has(Status.RUNNING) and not stop.now.is_set():  # on other machines
                interrupt_dead(store)
                await pause(TICK, stop.now)
            _write(out, rows, resources, store)
            state = store.state()
            watcher.conclude(summary := Summary(store.counts(), state.spent, state.unpriced, runner.limit))
    return summary


async def _work(order: BatchOptions, runner: RowRunner, watcher: BatchWatcher) -> None:
    store, next_look = runner.store, 0.0

    def tick() -> bool:
        nonlocal next_look
        if (began := time.monotonic()) >= next_look:
            watcher.show(store.counts())
            next_look = began + 20 * (time.monotonic() - began)  # counting a million rows takes a while
        return True

    tick()
    runner.counted = watcher.counted
    async with runner.open():
        if order.flow and not runner.job.flow:
            await runner.record(order.flow)
            if not order.flow.exists():
                return
            runner.job.flow = read_flow(order.flow).model_dump_json(exclude_defaults=True)
        store.set(runner.job, open=runner.going)
        await runner.serve(tick)


def _plan(order: BatchOptions, resources: WorkerResources) -> tuple[Job, Rows]:
    """Everything that can be found wrong without a database or a browser."""
    own = resources.definition
    results.check_name(order.out)
    for name, path in {"input": order.rows, "flow": order.flow}.items():
        if path and path.resolve() == order.out.resolve():
            raise UsageError(f"--out would overwrite the {name}. Choose another name.")
    flow = read_flow(order.flow) if order.flow and (order.task is None or order.flow.exists()) else None
    task = order.task or (flow.task if flow else "")
    if not task.strip():
        raise UsageError("Say what to do for each row, with --task TEXT or --flow FILE.")
    url = order.url or (flow.url if flow else None)
    wanted = [*placeholders(task), *placeholders(url or ""), *(flow.variables if flow else ())]
    model = resources.agent().model
    needs = resources.holdings()
    if flow:
        _check_flow(flow, task, resources)
    rows = read_rows(
        order.rows, wanted, defaults=own.variables, secrets=own.secrets, sheet=order.sheet, encoding=order.encoding
    )
    for column in rows.table.columns:
        if column and f"%{column}%" in f"{task} {url}" and variable_name(column) != column:
            raise UsageError(f"%{column}% cannot be a variable's name. Write %{variable_name(column)}%.")
    job = Job(
        task=resources.stash(task),
        url=url and resources.stash(url),
        variables={name: resources.stash(value) for name, value in own.variables.items()},
        flow=flow.model_dump_json(exclude_defaults=True) if flow else None,
        model=model,
        settings={
            name: resources.mask(value) if isinstance(value, str) else value
            for name, value in resources.settings.items()
        },
        needs=needs,
        rate=order.rate,
        max_cost=order.max_cost,
    )
    return job, rows


def _check_flow(flow: Flow, task: str, resources: WorkerResources) -> None:
    flow.check_task(resources.mask(task))
    if missing := [name for name in flow.secrets if name not in resources.definition.secrets]:
        raise UsageError(f"The flow needs the secret {', '.join(missing)}. Give it with --secret.")
    for number, step in enumerate(flow.steps, 1):
        if step.needs_model and resources.definition.model == NO_MODEL:
            raise UsageError(f"Step {number} of the flow needs a model, since {step.needs_model}. Give --model.")


def _enter(order: BatchOptions, job: Job, rows: Rows, resources: WorkerResources, store: BatchStore) -> None:
    """Store the job and its rows; or make sure that they are those stored, and add any that follow."""
    anew = "To start a new batch, choose another --out."
    earlier = store.job()
    _check_ours(order.out, store.state().written if earlier else "")
    begun = store.has(*(status for status in Status if status is not Status.PENDING))
    if earlier and begun:
        for what, same in {
            "task": earlier.task.split() == job.task.split(),
            "--url": earlier.url == job.url,
            "--var": earlier.variables == job.variables,
        }.items():
            if not same:
                raise UsageError(f"{order.out} belongs to a batch with another {what}. {anew}")
    fresh = ({name: resources.stash(value) for name, value in row.items()} for row in rows.variables())
    corrected: dict[int, dict[str, str]] = {}
    known = 0
    interrupt_dead(store)
    for known, (stored, outcome) in enumerate(zip(store.variables(), store.outcomes(), strict=True), 1):
        row = next(fresh, None)
        if row is None:
            raise UsageError(f"{order.rows} has fewer rows than when this batch began. {anew}")
        if begun and row != stored and outcome.status not in order.retry:
            raise UsageError(
                f"{order.rows}, line {rows.table.rows[known - 1][0]} has changed since this batch began. Only rows "
                f"that --retry names may change, and new ones be added at the end. {anew}"
            )
        corrected |= {known: row} if row != stored else {}
    store.set(job, open=False, unpriced=False)
    store.retry(order.retry, corrected)
    store.add(enumerate(fresh, known + 1))


def _check_ours(out: Path, digests: str) -> None:
    if out.is_dir() or (out.exists() and out.stat().st_size and _digest(out.read_bytes()) not in digests):
        what = "has been changed since this batch wrote it" if digests else "exists, and is not from this batch"
        raise UsageError(f"{out} {what}. Move it away, or choose another --out.")


def _write(out: Path, rows: Rows, resources: WorkerResources, store: BatchStore) -> None:
    content = results.render(out, rows.table, store.outcomes(), resources.mask)
    written = store.state().written
    _check_ours(out, written)
    store.set(written=f"{written} {_digest(content)}")  # a crash may leave either version
    try:
        write_private(out, content)
    except OSError as error:
        raise UsageError(f"{out} cannot be written: {error.strerror}. Then give the same command again.") from None
    store.set(written=_digest(content))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
