"""The tables of batches, rows and workers. A row is claimed by one atomic update.

That is why a row runs only once, even if the queue delivers it twice.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from webhand.batch.database import BatchDatabase
from webhand.batch.job import Job
from webhand.batch.results import RowResult, Status
from webhand.errors import UsageError

FORMAT_VERSION = 1
INTERRUPTED_MESSAGE = "It was cut off midway, so its form may have been sent. Check, then use --retry interrupted."

_tables = sa.MetaData()
_format = sa.Table("webhand_format", _tables, sa.Column("version", sa.Integer, primary_key=True, autoincrement=False))
_batches = sa.Table(
    "webhand_batches",
    _tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("open", sa.Boolean, default=False),  # workers may join
    sa.Column("spent", sa.Double, default=0),
    sa.Column("unpriced", sa.Boolean, default=False),  # a row's price was unknown; each command resets it
    sa.Column("written", sa.Text, default=""),  # digests of the result file as this batch wrote it
)
_rows = sa.Table(
    "webhand_rows",
    _tables,
    sa.Column("batch", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("variables", sa.Text, nullable=False),
    sa.Column("status", sa.Text, default=Status.PENDING.value),
    sa.Column("attempt", sa.Integer, default=1),
    sa.Column("queued", sa.Boolean, default=False),
    sa.Column("worker", sa.Text),
    sa.Column("result", sa.Text),
    sa.Column("cost", sa.Double, default=0),
    sa.Index("webhand_rows_by_status", "batch", "status", "queued", "number"),
)
_workers = sa.Table(
    "webhand_workers",
    _tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("batch", sa.Text),
    sa.Column("concurrency", sa.Integer),
)


def create_tables(database: BatchDatabase) -> None:
    """Create the tables if they are missing. Raise if they are in another format."""
    with database.exclusive_transaction() as connection:
        _format.create(connection, checkfirst=True)
        version = connection.scalar(sa.select(_format))
        if version not in (None, FORMAT_VERSION):
            raise UsageError(f"{database.name} is in format {version}, and this webhand reads format {FORMAT_VERSION}.")
        if version is None:
            _tables.create_all(connection)
            connection.execute(_format.insert().values(version=FORMAT_VERSION))


def open_batches(database: BatchDatabase) -> dict[str, Job]:
    """The jobs, by batch id, that are open to workers and have pending rows."""
    waiting = sa.exists().where(_rows.c.batch == _batches.c.id, _rows.c.status == Status.PENDING)
    with database.engine.connect() as connection:
        found = connection.execute(sa.select(_batches).where(_batches.c.open, waiting).order_by(_batches.c.id))
        return {batch.id: Job.model_validate(json.loads(batch.job)) for batch in found}


class BatchStore:
    """The stored state of one batch. Rows are numbered from 1. Each method blocks, and may be called from any
    thread.
    """

    def __init__(self, database: BatchDatabase, id: str) -> None:
        self.database, self.id = database, id
        self._transaction = database.engine.begin
        self._update_batch = _batches.update().where(_batches.c.id == id)
        self._update_rows = _rows.update().where(_rows.c.batch == id)

    def state(self) -> Any:
        """The batch's record in `webhand_batches`, or None if the batch is new."""
        return next(iter(self._fetch_all(sa.select(_batches).where(_batches.c.id == self.id))), None)

    def job(self) -> Job | None:
        """The stored job, or None if the batch is new."""
        state = self.state()
        return Job.model_validate(json.loads(state.job)) if state else None

    def update(self, job: Job | None = None, **values: Any) -> None:
        """Set the job and other columns of the batch's record, creating the record if it is missing."""
        values |= {"job": json.dumps(job.model_dump())} if job else {}
        with self._transaction() as connection:
            if not connection.execute(self._update_batch.values(values)).rowcount:
                connection.execute(_batches.insert().values(id=self.id, **values))

    def change_job(self, change: Callable[[Job], dict[str, Any]]) -> None:
        """Set the fields that `change` gives for the stored job. If another process gets there first, try again."""
        while True:
            job = Job.model_validate(json.loads(text := self.state().job))
            changed = json.dumps(job.model_dump() | change(job))
            with self._transaction() as connection:
                if connection.execute(self._update_batch.where(_batches.c.job == text).values(job=changed)).rowcount:
                    return

    def variables(self) -> Iterator[dict[str, str]]:
        """Each row's variables, in order."""
        return (json.loads(row.variables) for row in self._iterate(_rows.c.variables))

    def row_results(self) -> Iterator[RowResult]:
        """Each row's result so far, in order."""
        for row in self._iterate(_rows.c.status, _rows.c.result, _rows.c.cost):
            output, error = json.loads(row.result) if row.result else (None, None)
            yield RowResult(Status(row.status), output, error, row.cost)

    def add(self, rows: Iterable[tuple[int, dict[str, str]]]) -> None:
        """Add pending rows, each given as its number and its variables."""
        records = ({"batch": self.id, "number": number, "variables": json.dumps(row)} for number, row in rows)
        with self._transaction() as connection:
            while chunk := list(islice(records, 1000)):
                connection.execute(_rows.insert(), chunk)

    def retry(self, statuses: Iterable[str], corrected: dict[int, dict[str, str]]) -> None:
        """Make the rows that have these statuses pending again. `corrected` gives new variables, by row number."""
        again = {"status": Status.PENDING, "attempt": _rows.c.attempt + 1, "queued": False, "result": None}
        with self._transaction() as connection:
            for number, row in corrected.items():
                connection.execute(self._update_rows.where(_rows.c.number == number).values(variables=json.dumps(row)))
            connection.execute(self._update_rows.where(_rows.c.status.in_(statuses)).values(again))

    def counts(self) -> Counter[Status]:
        """How many rows have each status."""
        query = self._select(_rows.c.status, sa.func.count()).group_by(_rows.c.status)
        return Counter({Status(status): count for status, count in self._fetch_all(query)})

    def has(self, *statuses: Status) -> bool:
        """Whether any row has one of these statuses."""
        return bool(self._fetch_all(self._select(_rows.c.number).where(_rows.c.status.in_(statuses)).limit(1)))

    def waiting(self, limit: int, *, queued: bool) -> list[tuple[int, int]]:
        """The number and attempt of the first pending rows that are in the queue, or that are not."""
        query = self._select(_rows.c.number, _rows.c.attempt).order_by(_rows.c.number).limit(limit)
        return self._fetch_all(query.where(_rows.c.status == Status.PENDING, _rows.c.queued == queued))

    def mark_queued(self, rows: list[tuple[int, int]]) -> None:
        """Note that these rows, as `waiting` gave them, are now in the queue."""
        self._execute(self._update_rows.where(sa.tuple_(_rows.c.number, _rows.c.attempt).in_(rows)).values(queued=True))

    def claim_row(self, number: int, worker: str) -> dict[str, str] | None:
        """Mark a row as running and return its variables. None if it is not pending, or the worker was removed."""
        present = sa.exists().where(_workers.c.id == worker)
        claim = self._update_rows.where(_rows.c.number == number, _rows.c.status == Status.PENDING, present)
        claimed = self._fetch_all(claim.values(status=Status.RUNNING, worker=worker).returning(_rows.c.variables))
        return json.loads(claimed[0].variables) if claimed else None

    def finish_row(self, number: int, worker: str, row_result: RowResult) -> None:
        """Store a row's result and add its cost to the batch's.

        The result of a worker that was wrongly treated as dead is accepted too, unless the row has been retried
        since.
        """
        mine = _rows.c.status.in_([Status.RUNNING, Status.INTERRUPTED]) & (_rows.c.worker == worker)
        cost = None if row_result.cost is None else sa.func.coalesce(_rows.c.cost, 0) + row_result.cost
        values = {
            "status": row_result.status,
            "result": json.dumps([row_result.output, row_result.error]),
            "cost": cost,
        }
        with self._transaction() as connection:
            connection.execute(self._update_rows.where(_rows.c.number == number, mine).values(values))
            if row_result.cost is None:
                connection.execute(self._update_batch.values(unpriced=True))
            elif row_result.cost:
                connection.execute(self._update_batch.values(spent=_batches.c.spent + row_result.cost))

    def add_worker(self, worker: str, concurrency: int) -> None:
        """Register a worker, which runs up to `concurrency` rows at a time."""
        self._execute(_workers.insert().values(id=worker, batch=self.id, concurrency=concurrency))

    def workers(self) -> dict[str, int]:
        """The concurrency of each registered worker, by id. Some of them may have died."""
        return dict(
            self._fetch_all(sa.select(_workers.c.id, _workers.c.concurrency).where(_workers.c.batch == self.id))
        )

    def interrupt_rows(self, worker: str) -> None:
        """Mark a worker's running rows as interrupted."""
        cut = {"status": Status.INTERRUPTED, "result": json.dumps([None, INTERRUPTED_MESSAGE]), "cost": None}
        self._execute(self._update_rows.where(_rows.c.status == Status.RUNNING, _rows.c.worker == worker).values(cut))

    def remove_worker(self, worker: str) -> None:
        """Remove a worker, which can then claim no more rows."""
        self._execute(_workers.delete().where(_workers.c.id == worker))

    def _select(self, *columns: Any) -> Any:
        return sa.select(*columns).where(_rows.c.batch == self.id)

    def _iterate(self, *columns: Any) -> Iterator[Any]:
        query, last = self._select(_rows.c.number, *columns).order_by(_rows.c.number).limit(1000), 0
        while page := self._fetch_all(query.where(_rows.c.number > last)):
            yield from page
            last = page[-1].number

    def _fetch_all(self, statement: Any) -> list[Any]:
        with self._transaction() as connection:
            return list(connection.execute(statement))

    def _execute(self, statement: Any) -> None:
        with self._transaction() as connection:
            connection.execute(statement)
