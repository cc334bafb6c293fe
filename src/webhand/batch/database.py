"""The connection to SQLite or PostgreSQL, and the locks that show which processes are alive."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from webhand.errors import UsageError, WebhandError
from webhand.view.text import collapse_whitespace

# With these settings the server notices within half a minute that a machine has gone, and frees its locks.
_KEEPALIVE = {"tcp_keepalives_idle": 10, "tcp_keepalives_interval": 5, "tcp_keepalives_count": 3}


class BatchDatabase:
    """A database that holds batches.

    Args:
        location: A `Path` for a SQLite file, or a `str` for a PostgreSQL address.

    Attributes:
        shared: It is PostgreSQL, so other machines can reach it.
        name: What messages call it. It holds no password.
        engine: The SQLAlchemy engine.
    """

    def __init__(self, location: str | Path) -> None:
        self.shared = isinstance(location, str)
        self._lock_connection: sa.Connection | None = None
        self._passwords: list[str] = []
        if isinstance(location, Path):
            self.name, self._lock = str(location), FileLock(f"{location}.lock", mode=0o600, thread_local=False)
            try:
                location.parent.mkdir(parents=True, exist_ok=True)
                location.touch(0o600)  # SQLite gives its journal the same mode
            except OSError as error:
                raise UsageError(f"{location} cannot be written: {error.strerror}.") from None
            self.engine = sa.create_engine(sa.URL.create("sqlite", database=str(location)), max_overflow=-1)
            sa.event.listen(self.engine, "connect", _set_up_sqlite)
        else:
            url = _parse(location)
            self._passwords = [str(word) for word in (url.password, url.query.get("password")) if word]
            self.name = f"The database {url.database or ''} at {url.host or 'this machine'}"
            self.engine = sa.create_engine(url, pool_pre_ping=True, pool_timeout=300, hide_parameters=True)

    @contextmanager
    def open(self) -> Iterator[None]:
        """Inside the block, SQLAlchemy's errors become `WebhandError`. Leaving it frees the locks and connections."""
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            cause = collapse_whitespace(str(getattr(error, "orig", error)))
            for word in self._passwords:
                cause = cause.replace(word, "***")
            raise WebhandError(f"{self.name} cannot be used: {cause}") from None
        finally:
            if self._lock_connection:
                self._lock_connection.invalidate()
            if not self.shared:
                self._lock.release(force=True)
            self.engine.dispose()

    def try_lock(self, name: str) -> bool:
        """Take the lock of this name if it is free, and return whether it was. It is freed when this process ends,
        even by a crash.

        SQLite has one lock for all names, because only one process at a time uses the file.
        """
        if self.shared:
            return bool(self._query_locks(sa.func.pg_try_advisory_lock(_lock_key(name))))
        try:
            return bool(self._lock.acquire(blocking=False))
        except Timeout:
            return False

    def unlock(self, name: str) -> None:
        """Free a lock that `try_lock` took."""
        if not self.shared:
            self._lock.release()
        elif self._lock_connection and not self._lock_connection.invalidated:
            self._query_locks(sa.func.pg_advisory_unlock(_lock_key(name)))

    def check_locks(self) -> None:
        """Raise if the connection that holds the locks is lost, since other processes then treat this one as dead."""
        if self.shared:
            self._query_locks(sa.true())

    @contextmanager
    def exclusive_transaction(self) -> Iterator[sa.Connection]:
        """A transaction that no other process runs at the same time, for making tables."""
        with self.engine.begin() as connection:
            if self.shared:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_lock_key("tables"))))
            yield connection

    def _query_locks(self, expression: sa.ColumnElement[Any]) -> Any:
        if self._lock_connection is None:
            self._lock_connection = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            for setting, seconds in _KEEPALIVE.items():
                self._lock_connection.execute(sa.select(sa.func.set_config(setting, str(seconds), False)))
        return self._lock_connection.scalar(sa.select(expression))


def _parse(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # After an unescaped @, the rest of the password would be parsed as the host, and so appear in messages.
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or "@" in f"{url.host}{url.database}":
        raise UsageError("--database is an address such as postgresql://user@host/name. In a password, @ is %40.")
    return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"  # as DBOS sets it on connections of its own
    for pragma in ("busy_timeout=60000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _lock_key(name: str) -> sa.ColumnElement[int]:
    digest = hashlib.sha256(f"webhand {name}".encode()).digest()
    return sa.literal(int.from_bytes(digest[:8], signed=True), sa.BigInteger)
