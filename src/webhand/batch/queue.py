"""Rows as DBOS workflows: its queue shares them out, paces them, and takes back what a dead worker held."""

from collections.abc import Callable
from typing import NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID, _serialization

from webhand.batch.store import VERSION, BatchStore
from webhand.errors import WebhandError

_POLL = 0.2  # seconds; a process also asks at once whenever it has room
_AHEAD = 16  # rows that are queued beyond those that the workers have room for

_takers: dict[str, Callable[[int], bool]] = {}


class _LeftForOthers(BaseException):
    """DBOS records no outcome for this, so that the workflow is recovered as if the process had died."""


@DBOS.workflow(name="row", max_recovery_attempts=None)
def _row(batch: str, number: int) -> None:
    if not ((take := _takers.get(batch)) and take(number)):
        raise _LeftForOthers


def _refuse(serialized_data: str) -> NoReturn:
    raise WebhandError("The database holds a pickle, which webhand never loads.")


# Whatever serializer it is given, DBOS unpickles a record that says it is a pickle. That would run code.
_serialization.DBOSDefaultSerializer.deserialize = _refuse  # type: ignore[method-assign]


class Queue:
    """One at a time in a process. Each method blocks.

    `take` gets a row's number, on a thread of its own, and returns False to leave the row to another worker.
    """

    def __init__(self, store: BatchStore, worker: str, take: Callable[[int], bool] | None) -> None:
        self._store, self._worker, self._take = store, worker, take
        self._name = f"rows-{store.id}"

    def start(self, rate: float | None) -> None:
        database = self._store.database
        DBOS(
            config={
                "name": "webhand",
                "application_version": str(VERSION),
                "executor_id": self._worker,
                "system_database_engine": database.engine,
                "dbos_system_schema": "webhand_dbos",
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": _POLL,
                "enable_otlp": False,
                "log_level": "CRITICAL",
            }
        )
        if self._take:
            _takers[self._store.id] = self._take
        DBOS.listen_queues([self._name] if self._take else [])
        DBOS.launch()
        # DBOS has one limit for all workers, so it gets the highest, and each keeps to its own. A row in hand
        # beyond that hides the wait for the next; but under a rate, it would start later than it was counted.
        self._queue = DBOS.register_queue(
            self._name,
            worker_concurrency=max(1, max(self._store.workers().values()) + (not rate)),
            limiter={"limit": 1, "period": 60 / rate} if rate else None,
            polling_interval_sec=min(_POLL, max(0.01, 6 / rate)) if rate else _POLL,
            on_conflict="always_update",
        )

    def stop(self) -> None:
        _takers.clear()
        DBOS.destroy()

    def wake(self) -> None:
        DBOS.wake_queue(self._name)

    def feed(self) -> None:
        """Queue the next rows. Any process may: a workflow's id makes a second enqueueing do nothing."""
        store = self._store
        window = _AHEAD + 2 * sum(store.workers().values())
        room = window - len(store.waiting(window, queued=True))
        if room > _AHEAD // 2 and (rows := store.waiting(room, queued=False)):
            for number, attempt in rows:
                with SetWorkflowID(f"{store.id}-{number}-{attempt}"):
                    self._queue.enqueue(_row, store.id, number)
            store.mark_queued(rows)

    def recover(self, worker: str) -> None:
        DBOS.recover_workflows([worker])
