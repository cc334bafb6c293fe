"""A batch on PostgreSQL whose workers are killed at random, judged by the site's own log.

    python -m benchmarks.batch_faults [--rows 1000] [--kills 20] [--seed 1]

It needs Debian's `postgresql`, and starts a server of its own on loopback.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from tests.support.site import Reply, Site
from webhand import Agent
from webhand.testing import ScriptedModel

TASK = "Sign up %name%."
FORM = '<form method=post action=/join><input name=name aria-label="Name"><button>Join</button></form>'
FLOW = """fill('textbox "Name"', variables["name"])\nclick('button "Join"')\nexpect("Welcome")\n"""
WORKERS, CONCURRENCY = 3, 2
PASSWORD = "db-Pa55word-of-the-test"
PATIENCE = 180  # seconds without a row, after which the batch counts as stuck


@contextmanager
def postgres():
    """The address of a new server, which lasts for the block."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
    with tempfile.TemporaryDirectory(prefix="webhand-postgres-") as folder, socket.socket() as probe:
        owner = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
        if owner:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **owner)

        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        run("initdb", "-U", "webhand", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "start")
        try:
            yield f"postgresql://webhand:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def record(site, flow):
    model = ScriptedModel(
        lambda seen: [
            ("fill", {"target": seen.ref("Name"), "value": "%name%"}),
            ("click", {"target": seen.ref("Join")}),
        ],
        ("done", {"output": "Joined.", "success": True}),
        ("save_flow", {"code": FLOW}),
    )
    result = asyncio.run(Agent(model).run(TASK, url=site.url, variables={"name": "Recorded"}, flow=flow))
    assert result.success and flow.exists(), result.error or result.flow_error
    site.requests.clear()


def measure(database, folder, rows, kills, seed):
    chance, arrived = random.Random(seed), threading.Event()
    names = [f"Person {number:05}" for number in range(rows)]
    (folder / "rows.csv").write_text("\n".join(["name", *names]))

    def join(request):
        arrived.set()
        return Reply("<h1>Welcome</h1>", delay=0.05)

    with Site() as site, ExitStack() as stack:
        site["/"], site["/join"] = FORM, join
        record(site, folder / "flow.py")

        def start(*arguments):
            command = [sys.executable, "-m", "webhand", *arguments, "--database", database]
            environment = os.environ | {"TMPDIR": scratch}  # a killed process cannot tidy up
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        def start_worker():
            return start("worker", "--concurrency", str(CONCURRENCY))

        def wait_until(condition):
            while lead.poll() is None and not condition():
                quiet_since[0] = time.monotonic() if arrived.wait(0.1) else quiet_since[0]
                arrived.clear()
                assert time.monotonic() - quiet_since[0] < PATIENCE, "The batch is stuck."

        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        quiet_since = [began := time.monotonic()]
        lead = start("batch", "rows.csv", "--flow", "flow.py", "--out", "out.csv", "--concurrency", "0")
        workers, killed = [start_worker() for _ in range(WORKERS)], 0
        for moment in sorted(chance.sample(range(1, rows * 4 // 5), kills)):
            wait_until(lambda moment=moment: len(site.seen("/join")) >= moment)
            time.sleep(chance.uniform(0, 0.3))  # so that kills fall on every part of a row
            victim = chance.randrange(WORKERS)
            killed += lead.poll() is None
            workers[victim].kill()
            workers[victim] = start_worker()
        wait_until(lambda: False)
        seconds = time.monotonic() - began
        log = Counter(request.form["name"] for request in site.seen("/join"))
    with (folder / "out.csv").open(newline="") as file:
        results = list(csv.DictReader(file))
    with psycopg.connect(database) as connection:
        query = "SELECT count(*) FROM webhand_rows WHERE status = 'interrupted' GROUP BY worker"
        cut_off = [count for (count,) in connection.execute(query)]
    statuses = Counter(row["status"] for row in results)
    checks = {
        "the results are in input order": [row["name"] for row in results] == names,
        "each row succeeded or was interrupted": statuses.keys() <= {"success", "interrupted"},
        "each success is in the log once": all(log[row["name"]] == 1 for row in results if row["status"] == "success"),
        "no row is in the log twice": max(log.values(), default=0) == 1,
        "no more workers lost rows than were killed": len(cut_off) <= killed,
        "none lost more rows than it ran at a time": max(cut_off, default=0) <= CONCURRENCY,
    }
    report = {"rows": rows, "kills": killed, **statuses, "in_log": log.total(), "seconds": round(seconds, 1)}
    return report | {"violated": [check for check, held in checks.items() if not held]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--kills", type=int, help="by default, one for each 50 rows and at least 3")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with postgres() as database, tempfile.TemporaryDirectory() as folder:
        kills = max(3, options.rows // 50) if options.kills is None else options.kills
        report = measure(database, Path(folder), options.rows, kills, options.seed)
    print(json.dumps(report))
    return bool(report["violated"])


if __name__ == "__main__":
    sys.exit(main())
