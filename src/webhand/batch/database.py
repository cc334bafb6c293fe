"""Reaching SQLite or PostgreSQL, and telling which of the processes that use it are alive."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from webhand.errors import UsageError, WebhandError
from webhand.view.text import collapse_whitespace

# The server notices within half a minute that a machine has gone, and frees its locks.
_KEEPALIVE = {"tcp_keepalives_idle": 10, "tcp_keepalives_interval": 5, "tcp_keepalives_count": 3}


class Database:
    """`shared` says whether other machines can reach it. Its `name` holds no password."""

    def __init__(self, place: str | Path) -> None:
        self.shared = isinstance(place, str)
        self._line: sa.Connection | None = None
        self._hidden: list[str] = []
        if isinstance(place, Path):
            self.name, self._lock = str(place), FileLock(f"{place}.lock", mode=0o600, thread_local=False)
            try:
                place.parent.mkdir(parents=True, exist_ok=True)
                place.touch(0o600)  # SQLite gives its journal the same mode
            except OSError as error:
                raise UsageError(f"{place} cannot be written: {error.strerror}.") from None
            self.engine = sa.create_engine(sa.URL.create("sqlite", database=str(place)), max_overflow=-1)
            sa.event.listen(self.engine, "connect", _set_up_sqlite)
        else:
            url = _parse(place)
            self._hidden = [str(word) for word in (url.password, url.query.get("password")) if word]
            self.name = f"The database {url.database or ''} at {url.host or 'this machine'}"
            self.engine = sa.create_engine(url, pool_pre_ping=True, pool_timeout=300, hide_parameters=True)

    @contextmanager
    def open(self) -> Iterator[None]:
        """Inside the block, the database's errors become ours. Leaving it frees the locks."""
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            cause = collapse_whitespace(str(getattr(error, "orig", error)))
            for word in self._hidden:
                cause = cause.replace(word, "***")
            raise WebhandError(f"{self.name} cannot be used: {cause}") from None
        finally:
            if self._line:
                self._line.invalidate()
            if not self.shared:
                self._lock.release(force=True)
            self.engine.dispose()

    def hold(self, name: str) -> bool:
        """Take a lock, if it is free. It lasts as long as this process, however that ends.

        SQLite has one lock for all names, as only one process at a time uses the file.
        """
        if self.shared:
            return bool(self._ask(sa.func.pg_try_advisory_lock(_number(name))))
        try:
            return bool(self._lock.acquire(blocking=False))
        except Timeout:
            return False

    def release(self, name: str) -> None:
        if not self.shared:
            self._lock.release()
        elif self._line and not self._line.invalidated:
            self._ask(sa.func.pg_advisory_unlock(_number(name)))

    def check(self) -> None:
        """Raise if the connection that holds the locks is lost: the others then take this process for dead."""
        if self.shared:
            self._ask(sa.true())

    @contextmanager
    def alone(self) -> Iterator[sa.Connection]:
        """A transaction that no other process runs at the same time, for making tables."""
        with self.engine.begin() as connection:
            if self.shared:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_number("tables"))))
            yield connection

    def _ask(self, question: sa.ColumnElement[Any]) -> Any:
        if self._line is None:
            self._line = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            for setting, seconds in _KEEPALIVE.items():
                self._line.execute(sa.select(sa.func.set_config(setting, str(seconds), False)))
        return self._line.scalar(sa.select(question))


def _parse(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # With an @ in the password, the rest of it would be taken for the host, and shown as that.
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or "@" in f"{url.host}{url.database}":
        raise UsageError("--database is an address such as postgresql://user@host/name. In a password, @ is %40.")
    return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"  # as DBOS sets it on connections of its own
    for pragma in ("busy_timeout=60000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _number(name: str) -> sa.ColumnElement[int]:
    digest = hashlib.sha256(f"webhand {name}".encode()).digest()
    return sa.literal(int.from_bytes(digest[:8], signed=True), sa.BigInteger)
