"""Rows as DBOS workflows. The DBOS queue distributes them, limits their rate, and redelivers those of dead workers."""

from collections.abc import Callable
from typing import NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from webhand.batch.store import FORMAT_VERSION, BatchStore
from webhand.errors import UnsupportedVersionError, WebhandError

_POLL_INTERVAL = 0.2  # seconds; a process also polls as soon as one of its rows ends
_EXTRA_QUEUED = 16  # rows that are queued beyond those that the workers have room for

_row_handlers: dict[str, Callable[[int], bool]] = {}


class _LeftForOthers(BaseException):
    """DBOS records no result for this, so that the workflow is recovered as if the process had died."""


@DBOS.workflow(name="row", max_recovery_attempts=None)
def _row(batch: str, number: int) -> None:
    if not ((run_row := _row_handlers.get(batch)) and run_row(number)):
        raise _LeftForOthers


def forbid_pickles() -> None:
    """Stop DBOS from unpickling, which would let anyone who can write to the database run code in this process.

    DBOS unpickles any record that is labelled as a pickle, whatever serializer it was given. It has no setting for
    this, so a private object is patched. This is the only private name of DBOS that webhand uses.

    Raises:
        UnsupportedVersionError: This version of DBOS lacks that object.
    """

    def refuse(serialized_data: str) -> NoReturn:
        raise WebhandError("The database holds a pickle, which webhand never loads.")

    try:
        from dbos._serialization import DBOSDefaultSerializer

        DBOSDefaultSerializer.deserialize  # noqa: B018 - assigning to a renamed method would not fail
    except (ImportError, AttributeError) as error:
        raise UnsupportedVersionError("dbos", "stop it from loading pickles") from error
    DBOSDefaultSerializer.deserialize = refuse  # type: ignore[method-assign]


class RowQueue:
    """This process's connection to a batch's queue. Only one may be started at a time. Each method blocks.

    Args:
        worker: This process's id.
        run_row: Called with a row's number, on a thread of its own. It returns False to leave the row to another
            worker. With None, this process queues rows but runs none.
    """

    def __init__(self, store: BatchStore, worker: str, run_row: Callable[[int], bool] | None) -> None:
        self._store, self._worker, self._run_row = store, worker, run_row
        self._name = f"rows-{store.id}"

    def start(self, rate: float | None) -> None:
        """Start DBOS, and begin to take rows. `rate` is the most rows a minute, for all workers together."""
        forbid_pickles()
        database = self._store.database
        DBOS(
            config={
                "name": "webhand",
                "application_version": str(FORMAT_VERSION),
                "executor_id": self._worker,
                "system_database_engine": database.engine,
                "dbos_system_schema": "webhand_dbos",
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": _POLL_INTERVAL,
                "enable_otlp": False,
                "log_level": "CRITICAL",
            }
        )
        if self._run_row:
            _row_handlers[self._store.id] = self._run_row
        DBOS.listen_queues([self._name] if self._run_row else [])
        DBOS.launch()
        # DBOS applies one concurrency limit to every worker. It is given the highest, and each `RowRunner` enforces
        # its own. One extra row is prefetched to hide the queue's delay, except under a rate limit, where that row
        # would start later than DBOS had counted it.
        self._queue = DBOS.register_queue(
            self._name,
            worker_concurrency=max(1, max(self._store.workers().values()) + (not rate)),
            limiter={"limit": 1, "period": 60 / rate} if rate else None,
            polling_interval_sec=min(_POLL_INTERVAL, max(0.01, 6 / rate)) if rate else _POLL_INTERVAL,
            on_conflict="always_update",
        )

    def stop(self) -> None:
        """Shut DBOS down."""
        _row_handlers.clear()
        DBOS.destroy()

    def wake(self) -> None:
        """Poll for a row now, without waiting for the interval."""
        DBOS.wake_queue(self._name)

    def feed(self) -> None:
        """Queue the next rows. Any process may call this: DBOS ignores a workflow id that it already has."""
        store = self._store
        window = _EXTRA_QUEUED + 2 * sum(store.workers().values())
        room = window - len(store.waiting(window, queued=True))
        if room > _EXTRA_QUEUED // 2 and (rows := store.waiting(room, queued=False)):
            for number, attempt in rows:
                with SetWorkflowID(f"{store.id}-{number}-{attempt}"):
                    self._queue.enqueue(_row, store.id, number)
            store.mark_queued(rows)

    def recover(self, worker: str) -> None:
        """Put the rows that a dead worker had taken back in the queue."""
        DBOS.recover_workflows([worker])
