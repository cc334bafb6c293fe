"""What every application has: seeded data, servers on loopback, and records for the judge."""

import inspect
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from benchmarks.suite.installing import built_once, debian

Key = tuple[str, Any]  # a table, and an id in it
Records = dict[Key, dict[str, Any]]

USER, PASSWORD = "robin", "plum-harbour-42"
PHP = ("php-cli", "php-mbstring", "php-xml")
_PHP_SETTINGS = [
    "opcache.enable_cli=1",
    "display_errors=0",
    # With these, PHP sends no mail and fetches no address.
    "sendmail_path=/bin/true",
    "allow_url_fopen=0",
    "disable_functions=curl_exec,curl_multi_exec",
]


class Application(ABC):
    """One copy of an application, with all its data in `folder`."""

    packages: ClassVar[tuple[str, ...]] = ()  # Debian's

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.servers = ExitStack()

    @abstractmethod
    def seed(self) -> None:
        """Fill the empty folder. This is done once, and each run gets a copy."""

    @abstractmethod
    def start(self) -> None:
        """Start serving at `url`."""

    @abstractmethod
    def records(self) -> Records:
        """All that a user would mind being changed. Sessions, caches, logs and times of change are left out."""

    @abstractmethod
    def damage(self) -> None:
        """Change something that no task asks to change, for the self-check."""

    @classmethod
    @contextmanager
    def running(cls) -> Iterator[Self]:
        """A fresh copy of the seeded application, which is installed first if it has to be."""

        def seed(folder: Path) -> None:
            application = cls(folder)
            with application.servers:
                application.seed()

        if cls.packages:
            debian(*cls.packages)
        module = Path(inspect.getfile(cls))
        sources = sorted(module.parent.glob("*.p[yh]*")) if module.stem == "__init__" else [module]
        seeded = built_once(cls.__name__.lower(), "".join(map(Path.read_text, sources)) + USER + PASSWORD, seed)
        with tempfile.TemporaryDirectory(prefix="webhand-suite-") as folder:
            shutil.copytree(seeded, folder, symlinks=True, dirs_exist_ok=True)
            application = cls(Path(folder))
            with application.servers:
                application.start()
                yield application

    def serve(self, *command: str | Path, at: int | Path, **variables: str) -> None:
        """Start a server, and wait until it listens at that port or socket. `DATA` tells it the folder."""
        log = self.servers.enter_context(tempfile.TemporaryFile("a+"))  # noqa: SIM115 - `servers` closes it
        environment = {**os.environ, "DATA": str(self.folder), **variables}
        server = subprocess.Popen(
            command, env=environment, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
        self.servers.callback(_stop, server)
        deadline = time.monotonic() + 120
        while not _listens(at):
            if server.poll() is not None or time.monotonic() > deadline:
                log.seek(0)
                raise RuntimeError(f"{command[0]} did not start:\n{log.read()[-3000:]}")
            time.sleep(0.05)

    def serve_php(self, root: str | Path, *settings: str, **variables: str) -> None:
        (sessions := self.folder / "sessions").mkdir(exist_ok=True)
        flags = [f"-d{setting}" for setting in [*_PHP_SETTINGS, f"session.save_path={sessions}", *settings]]
        command = ["php", *flags, "-S", f"127.0.0.1:{self.port}", "-t", root]
        self.serve(*command, at=self.port, PHP_CLI_SERVER_WORKERS="3", URL=self.url, **variables)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(at: int | Path) -> bool:
    family, address = (socket.AF_INET, ("127.0.0.1", at)) if isinstance(at, int) else (socket.AF_UNIX, str(at))
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


def _stop(server: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM)  # the group holds its workers too
    server.wait()


def sqlite(database: Path, statement: str, *values: Any) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(statement, values)]


def keyed(tables: Mapping[str, Iterable[dict[str, Any]]]) -> Records:
    """Each table's rows as records, known by their first column."""
    return {(table, next(iter(row.values()))): row for table, rows in tables.items() for row in rows}
