import csv
import os
import queue
import subprocess
import sys
import threading
import uuid

import psycopg
import pytest

from benchmarks.batch_faults import FORM, postgres, record
from tests.support.site import Reply, Site


class Desk:
    """A folder to give commands in, beside a site to sign up at. It never answers for a name in `stalled`."""

    def __init__(self, folder, site):
        self.folder, self.site, self.env = folder, site, {}
        self.stalled, self.refused = set(), set()
        self.arrivals = queue.Queue()
        self._processes = []
        site["/"], site["/join"] = FORM, self._join

    def _join(self, request):
        name = request.form["name"]
        stalled = name in self.stalled
        self.arrivals.put(name)
        if name in self.refused:
            return Reply("<h1>No</h1>", 500)
        return Reply("<h1>Welcome</h1>", hang="before" if stalled else "")

    @property
    def log(self):
        return sorted(request.form["name"] for request in self.site.seen("/join"))

    def wait_for(self, name):
        while self.arrivals.get(timeout=100) != name:
            pass

    def rows(self, *names):
        (self.folder / "rows.csv").write_text("\n".join(["Name", *names]))

    def results(self):
        with (self.folder / "out.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def statuses(self):
        return [row["status"] for row in self.results()]

    def start(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "webhand", *arguments],
            cwd=self.folder,
            env=os.environ | self.env,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._processes.append(process)
        return process

    def run(self, *arguments):
        process = self.start(*arguments)
        printed = process.communicate(timeout=110)
        return subprocess.CompletedProcess(arguments, process.returncode, *printed)

    def close(self):
        for process in self._processes:
            process.kill()
            process.communicate()


@pytest.fixture
def desk(tmp_path, site):
    yield (desk := Desk(tmp_path, site))
    desk.close()


@pytest.fixture(scope="session")
def flow(tmp_path_factory):
    path = tmp_path_factory.mktemp("flow") / "flow.py"
    with Site() as site:
        site["/"], site["/join"] = FORM, "<h1>Welcome</h1>"
        recording = threading.Thread(target=record, args=(site, path))  # away from the tests' event loop
        recording.start()
        recording.join()
    return path


@pytest.fixture
def replay(flow, site):
    return ["batch", "rows.csv", "--flow", str(flow), "--url", site.url, "--out", "out.csv"]


@pytest.fixture(scope="session")
def server():
    with postgres() as address:
        yield address


@pytest.fixture
def database(server):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"
