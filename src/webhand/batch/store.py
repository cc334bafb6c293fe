"""What has become of each row. A row begins by one atomic change here, so whatever is delivered twice runs once."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from webhand.batch.database import Database
from webhand.batch.job import Job
from webhand.batch.results import RowResult, Status
from webhand.errors import UsageError

VERSION = 1
CUT_OFF = "It was cut off midway, so its form may have been sent. Check, then use --retry interrupted."

_tables = sa.MetaData()
_format = sa.Table("webhand_format", _tables, sa.Column("version", sa.Integer, primary_key=True, autoincrement=False))
_batches = sa.Table(
    "webhand_batches",
    _tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("open", sa.Boolean, default=False),  # to workers
    sa.Column("spent", sa.Double, default=0),
    sa.Column("unpriced", sa.Boolean, default=False),  # since the command was last given
    sa.Column("written", sa.Text, default=""),  # digests of the result file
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


def prepare(database: Database) -> None:
    with database.alone() as connection:
        _format.create(connection, checkfirst=True)
        version = connection.scalar(sa.select(_format))
        if version not in (None, VERSION):
            raise UsageError(f"{database.name} is in format {version}, and this webhand reads format {VERSION}.")
        if version is None:
            _tables.create_all(connection)
            connection.execute(_format.insert().values(version=VERSION))


def open_batches(database: Database) -> dict[str, Job]:
    """Those that a worker can help with."""
    waiting = sa.exists().where(_rows.c.batch == _batches.c.id, _rows.c.status == Status.PENDING)
    with database.engine.connect() as connection:
        found = connection.execute(sa.select(_batches).where(_batches.c.open, waiting).order_by(_batches.c.id))
        return {batch.id: Job.model_validate(json.loads(batch.job)) for batch in found}


class BatchStore:
    """One batch. Rows are numbered from 1. Each method blocks, and may be called from any thread."""

    def __init__(self, database: Database, id: str) -> None:
        self.database, self.id = database, id
        self._begin = database.engine.begin
        self._batch = _batches.update().where(_batches.c.id == id)
        self._rows = _rows.update().where(_rows.c.batch == id)

    def state(self) -> Any:
        """The batch's own record, or None if it is new."""
        return next(iter(self._all(sa.select(_batches).where(_batches.c.id == self.id))), None)

    def job(self) -> Job | None:
        state = self.state()
        return Job.model_validate(json.loads(state.job)) if state else None

    def set(self, job: Job | None = None, **values: Any) -> None:
        values |= {"job": json.dumps(job.model_dump())} if job else {}
        with self._begin() as connection:
            if not connection.execute(self._batch.values(values)).rowcount:
                connection.execute(_batches.insert().values(id=self.id, **values))

    def variables(self) -> Iterator[dict[str, str]]:
        return (json.loads(row.variables) for row in self._each(_rows.c.variables))

    def outcomes(self) -> Iterator[RowResult]:
        for row in self._each(_rows.c.status, _rows.c.result, _rows.c.cost):
            output, error = json.loads(row.result) if row.result else (None, None)
            yield RowResult(Status(row.status), output, error, row.cost)

    def add(self, rows: Iterable[tuple[int, dict[str, str]]]) -> None:
        records = ({"batch": self.id, "number": number, "variables": json.dumps(row)} for number, row in rows)
        with self._begin() as connection:
            while chunk := list(islice(records, 1000)):
                connection.execute(_rows.insert(), chunk)

    def retry(self, statuses: Iterable[str], corrected: dict[int, dict[str, str]]) -> None:
        """Make rows pending again; those that are `corrected` with other variables."""
        again = {"status": Status.PENDING, "attempt": _rows.c.attempt + 1, "queued": False, "result": None}
        with self._begin() as connection:
            for number, row in corrected.items():
                connection.execute(self._rows.where(_rows.c.number == number).values(variables=json.dumps(row)))
            connection.execute(self._rows.where(_rows.c.status.in_(statuses)).values(again))

    def counts(self) -> Counter[Status]:
        query = self._select(_rows.c.status, sa.func.count()).group_by(_rows.c.status)
        return Counter({Status(status): count for status, count in self._all(query)})

    def has(self, *statuses: Status) -> bool:
        return bool(self._all(self._select(_rows.c.number).where(_rows.c.status.in_(statuses)).limit(1)))

    def waiting(self, limit: int, *, queued: bool) -> list[tuple[int, int]]:
        """The number and attempt of the first rows that have not begun."""
        query = self._select(_rows.c.number, _rows.c.attempt).order_by(_rows.c.number).limit(limit)
        return self._all(query.where(_rows.c.status == Status.PENDING, _rows.c.queued == queued))

    def mark_queued(self, rows: list[tuple[int, int]]) -> None:
        self._do(self._rows.where(sa.tuple_(_rows.c.number, _rows.c.attempt).in_(rows)).values(queued=True))

    def begin(self, number: int, worker: str) -> dict[str, str] | None:
        """The row's variables, for the one caller that may run it."""
        present = sa.exists().where(_workers.c.id == worker)
        claim = self._rows.where(_rows.c.number == number, _rows.c.status == Status.PENDING, present)
        claimed = self._all(claim.values(status=Status.RUNNING, worker=worker).returning(_rows.c.variables))
        return json.loads(claimed[0].variables) if claimed else None

    def end(self, number: int, worker: str, outcome: RowResult) -> None:
        """Also from a worker that was taken for dead: it knows better, unless the row has been tried again."""
        mine = _rows.c.status.in_([Status.RUNNING, Status.INTERRUPTED]) & (_rows.c.worker == worker)
        cost = None if outcome.cost is None else sa.func.coalesce(_rows.c.cost, 0) + outcome.cost
        values = {"status": outcome.status, "result": json.dumps([outcome.output, outcome.error]), "cost": cost}
        with self._begin() as connection:
            connection.execute(self._rows.where(_rows.c.number == number, mine).values(values))
            if outcome.cost is None:
                connection.execute(self._batch.values(unpriced=True))
            elif outcome.cost:
                connection.execute(self._batch.values(spent=_batches.c.spent + outcome.cost))

    def join(self, worker: str, concurrency: int) -> None:
        self._do(_workers.insert().values(id=worker, batch=self.id, concurrency=concurrency))

    def workers(self) -> dict[str, int]:
        """With the concurrency of each. Some may have died."""
        return dict(self._all(sa.select(_workers.c.id, _workers.c.concurrency).where(_workers.c.batch == self.id)))

    def interrupt(self, worker: str) -> None:
        cut = {"status": Status.INTERRUPTED, "result": json.dumps([None, CUT_OFF]), "cost": None}
        self._do(self._rows.where(_rows.c.status == Status.RUNNING, _rows.c.worker == worker).values(cut))

    def forget(self, worker: str) -> None:
        self._do(_workers.delete().where(_workers.c.id == worker))

    def _select(self, *columns: Any) -> Any:
        return sa.select(*columns).where(_rows.c.batch == self.id)

    def _each(self, *columns: Any) -> Iterator[Any]:
        query, last = self._select(_rows.c.number, *columns).order_by(_rows.c.number).limit(1000), 0
        while page := self._all(query.where(_rows.c.number > last)):
            yield from page
            last = page[-1].number

    def _all(self, statement: Any) -> list[Any]:
        with self._begin() as connection:
            return list(connection.execute(statement))

    def _do(self, statement: Any) -> None:
        with self._begin() as connection:
            connection.execute(statement)
