"""Django's admin over a small library catalogue, as a real application to work."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

USER, PASSWORD = "librarian", "correct-horse-battery"


class Library:
    """Serves on loopback for the length of a `with` block, with its data in `folder`."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def __enter__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tests.support.library.serve"],
            cwd=Path(__file__).parents[3],
            env={**os.environ, "LIBRARY_FOLDER": str(self.folder)},
            stdin=subprocess.PIPE,  # it ends when this closes
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline())}/admin/"
        return self

    def __exit__(self, *exception):
        self._process.communicate()

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.folder / "library.db")) as database:
            return database.execute(sql, parameters).fetchall()
