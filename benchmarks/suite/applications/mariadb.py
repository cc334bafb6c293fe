"""A MariaDB server of one application's own, on a Unix socket in its folder."""

import getpass
from typing import Any
from xml.etree import ElementTree

from benchmarks.suite.application import Application
from benchmarks.suite.installing import run


class MariaDb:
    def __init__(self, application: Application) -> None:
        self.application = application
        self.socket = application.folder / "mysql.sock"
        self._options = [
            "--no-defaults",
            f"--datadir={application.folder / 'mysql'}",
            f"--user={getpass.getuser()}",
            "--innodb-log-file-size=4M",
            "--innodb-buffer-pool-size=32M",
        ]

    def create(self) -> None:
        run("mariadb-install-db", *self._options, "--auth-root-authentication-method=normal", "--skip-test-db")
        self.start()

    def start(self) -> None:
        options = [*self._options, "--skip-networking", f"--socket={self.socket}", "--character-set-server=utf8mb4"]
        self.application.serve("/usr/sbin/mariadbd", *options, at=self.socket)

    def query(self, statements: str) -> list[dict[str, Any]]:
        """Run statements, of which at most one gives rows. Each value is text or None."""
        client = ["mariadb", "--no-defaults", f"--socket={self.socket}", "--user=root", "--xml"]
        output = run(*client, "--default-character-set=utf8mb4", input=statements)
        rows = ElementTree.fromstring(output) if output else []
        return [{field.attrib["name"]: field.text for field in row} for row in rows]
