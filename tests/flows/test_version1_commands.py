"""The command line, on files that commit 19bf9c3 wrote."""

import csv
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.flows.version1 import pages

STORED = Path(__file__).with_name("version1")


def webhand(folder, *arguments):
    command = [sys.executable, "-m", "webhand", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)


def test_a_flow_is_shown_as_a_script_that_replays(tmp_path, site):
    pages.serve(site)
    shown = webhand(tmp_path, "replay", "--show", STORED / "signup.json")
    assert shown.stdout.startswith("# webhand-flow 2\n") and """click('button "Join"')""" in shown.stdout, shown.stderr
    (tmp_path / "signup.py").write_text(shown.stdout)
    replayed = webhand(tmp_path, "replay", "signup.py", "--url", f"{site.url}/signup", "--var", "name=Zoë")
    assert replayed.returncode == 0, replayed.stderr
    assert [request.form for request in site.seen("/join")] == [{"name": "Zoë"}]


def test_a_batch_goes_on_and_sends_no_row_twice(tmp_path, site):
    pages.serve(site)
    shutil.copytree(STORED / "batch", tmp_path, dirs_exist_ok=True)
    shutil.copy(STORED / "signup.json", tmp_path)
    url = f"{site.url}/signup"
    with closing(sqlite3.connect(tmp_path / "out.csv.sqlite")) as database, database:
        # A batch keeps its address, and the site now has another port.
        database.execute("UPDATE webhand_batches SET job = json_set(job, '$.url', ?)", [url])
    ended = webhand(tmp_path, "batch", "rows.csv", "--flow", "signup.json", "--out", "out.csv", "--url", url)
    assert sorted(request.form["name"] for request in site.seen("/join")) == ["Di", "Ed"], ended.stderr
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["success", "failed", "interrupted", "success", "success"]
    assert "HTTP 500" in rows[1]["error"]


def test_a_trace_becomes_a_report(tmp_path):
    shutil.copy(STORED / "trace.jsonl", tmp_path)
    ended = webhand(tmp_path, "report", "trace.jsonl")
    assert ended.returncode == 0, ended.stderr
    [report] = tmp_path.glob("*.html")
    assert all(words in report.read_text() for words in ("Sign up", "Join", "Welcome"))
