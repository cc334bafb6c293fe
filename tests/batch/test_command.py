"""`webhand batch` on one machine, judged by what the site saw."""

import json
import re
import signal
import sqlite3
import subprocess
import sys

import pytest

from benchmarks.batch_faults import FLOW, FORM, TASK
from tests.support.providers import Fail, Provider
from tests.support.shopping import ref
from webhand.cli.app import dispatch

DONE = ("done", {"output": "Joined.", "success": True})
BY_TASK = ["batch", "rows.csv", "--task", TASK, "--out", "out.csv"]


def sign_up(request):
    if "save_flow" in request.tools:
        return ("save_flow", {"code": FLOW})
    if "Welcome" in request.last:
        return DONE
    return [
        ("fill", {"target": ref(request.last, "Name"), "value": "%name%"}),
        ("click", {"target": ref(request.last, "Join")}),
    ]


@pytest.fixture
def refusal(desk, monkeypatch, capsys):
    """The one line with which a command is refused, before the site has seen anything."""
    monkeypatch.chdir(desk.folder)

    def refusal(*arguments):
        seen = len(desk.site.requests)
        capsys.readouterr()
        assert dispatch(list(arguments)) == 2
        assert len(desk.site.requests) == seen
        [line] = capsys.readouterr().err.splitlines()
        return line

    return refusal


def test_the_first_row_records_and_the_rest_replay(desk):
    desk.rows("Ada", "007", "Zoë", "=1+1")
    with Provider("anthropic", sign_up) as provider:
        desk.env = provider.env
        done = desk.run(*BY_TASK, "--flow", "flow.py", "--url", desk.site.url, "--json")
    assert done.returncode == 0, done.stderr
    assert len(provider.requests) == 3
    assert desk.log == ["007", "=1+1", "Ada", "Zoë"]
    results = desk.results()
    assert [row["Name"] for row in results] == ["Ada", "007", "Zoë", "'=1+1"]
    assert [float(row["cost"]) > 0 for row in results] == [True, False, False, False]
    assert json.loads(done.stdout).items() >= {"rows": 4, "success": 4, "failed": 0}.items()
    assert all("/4 rows, 0 failed" in line for line in done.stderr.splitlines())
    assert {path.stat().st_mode & 0o777 for path in desk.folder.glob("out.csv*")} == {0o600}


OWN = """
from pydantic import BaseModel
from webhand import tool

class Card(BaseModel):
    member: int

@tool
def shout(text: str) -> str:
    "Say it loudly."
    print("shouting")
    return text.upper()

def not_three(page, output):
    return output.member != 3 or "That is taken."

def broken(page, output): return 1 + ""
"""


def test_rows_use_the_users_own_code_and_heal(desk):
    def join(request):
        desk.site["/"] = FORM.replace("Join", "Enrol")  # once the first row has recorded the flow
        return f"<h1>Welcome</h1><p>Member {len(request.form['name'])}</p>"

    def model(request):
        if "save_flow" in request.tools:
            code = FLOW.replace('variables["name"]', 'shout(variables["name"])')
            code += """done({"member": int(text().split()[-1])})"""
            return ("save_flow", {"code": code.replace("Join", "Enrol") if "Enrol" in request.last else code})
        if "That is taken" in request.last:
            return ("done", {"output": {"member": 0}, "success": False})
        if member := re.search(r"Member (\d)", request.last):
            return ("done", {"output": {"member": int(member[1])}, "success": True})
        if "Enrol" in request.last:
            return ("click", {"target": ref(request.last, "Enrol")})
        if len(request.texts) == 1:
            return ("shout", {"text": "%name%"})
        page = request.texts[0]
        return [
            ("fill", {"target": ref(page, "Name"), "value": request.last}),
            ("click", {"target": ref(page, "Join")}),
        ]

    desk.rows("Di", "Bob", "Cyrus")
    desk.site["/join"] = join
    (desk.folder / "own.py").write_text(OWN)
    own = ["--tools", "own.py", "--output", "own.py:Card", "--check", "own.py:not_three"]
    with Provider("anthropic", model) as provider:
        desk.env = provider.env
        done = desk.run(*BY_TASK, *own, "--flow", "flow.py", "--url", desk.site.url, "--json")
    assert desk.log == ["BOB", "CYRUS", "DI"] and desk.statuses() == ["success", "failed", "success"]
    assert json.loads(desk.results()[2]["output"]) == {"member": 5}
    assert "Enrol" in (desk.folder / "flow.py").read_text() and "Join" in (desk.folder / "flow.py.1").read_text()
    assert json.loads(done.stdout)["failed"] == 1 and "shouting" in done.stderr


def test_a_check_that_keeps_raising_stops_the_batch(desk, replay):
    desk.rows("Ada", "Bob", "Cy", "Di")
    (desk.folder / "own.py").write_text(OWN)
    stopped = desk.run(*replay, "--check", "own.py:broken", "--concurrency", "1")
    assert "failed alike. check raised TypeError" in stopped.stderr.splitlines()[-1]
    assert desk.log == ["Ada", "Bob", "Cy"] and desk.statuses()[3] == "pending"


def test_after_a_crash_it_goes_on_and_repeats_a_row_only_when_asked(desk, replay, refusal):
    desk.rows("Ada", "Bob", "Cy", "Di")
    desk.stalled, desk.refused = {"Bob"}, {"Cy"}
    first = desk.start(*replay, "--concurrency", "1")
    desk.wait_for("Bob")
    first.kill()
    desk.stalled = set()
    assert desk.run(*replay).returncode == 1
    assert desk.statuses() == ["success", "interrupted", "unconfirmed", "success"]
    assert desk.log == ["Ada", "Bob", "Cy", "Di"]

    desk.rows("Ada", "Bob", "Cyd", "Di", "Ed")
    assert "line 4 has changed" in refusal(*replay)
    assert "another --url" in refusal(*(word.replace("127.0.0.1", "localhost") for word in replay))
    assert "another task" in refusal(
        "batch", "rows.csv", "--task", "Greet %name%", "--out", "out.csv", "--model", "local"
    )
    assert desk.run(*replay, "--retry", "interrupted", "--retry", "unconfirmed").returncode == 0
    assert desk.log == ["Ada", "Bob", "Bob", "Cy", "Cyd", "Di", "Ed"]

    desk.rows("Ada")
    assert "fewer rows" in refusal(*replay)
    (desk.folder / "out.csv").write_text("my notes")
    assert "has been changed since" in refusal(*replay)
    with sqlite3.connect(desk.folder / "out.csv.sqlite") as connection:
        connection.execute("UPDATE webhand_format SET version = 99")
    assert "format 99" in refusal(*replay)


def test_ctrl_c_writes_the_results_with_unrun_rows_marked(desk, replay):
    desk.rows("Ada", "Bob", "Cy")
    desk.stalled = {"Bob"}
    process = desk.start(*replay, "--concurrency", "1")
    desk.wait_for("Bob")
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGTERM)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in said) == (1, False)
    assert desk.statuses() == ["success", "interrupted", "pending"]


def test_two_copies_at_once_run_each_row_once(desk, replay):
    desk.rows("Ada", "Bob", "Cy")
    copies = [desk.start(*replay) for _ in range(2)]
    assert [copy.wait(100) for copy in copies] == [0, 0]
    assert desk.log == ["Ada", "Bob", "Cy"]


def test_a_refused_key_burns_no_row_and_a_cost_limit_stops_in_time(desk):
    desk.rows("Ada", "Bob", "Cy")
    command = [*BY_TASK, "--url", desk.site.url]
    with Provider("anthropic", lambda request: Fail(401)) as provider:
        desk.env = provider.env
        refused = desk.run(*command)
    assert refused.returncode == 2 and "was refused" in refused.stderr
    assert desk.statuses() == ["pending"] * 3
    with Provider("anthropic", sign_up) as provider:
        desk.env = provider.env
        limited = desk.run(*command, "--max-cost", "0.000001", "--concurrency", "1")
    assert limited.returncode == 1 and "Raise --max-cost" in limited.stderr
    assert desk.statuses() == ["success", "pending", "pending"]


def test_a_missing_browser_burns_no_row(desk, replay):
    desk.rows("Ada")
    (desk.folder / "agent.toml").write_text('[browser]\nexecutable = "no-such-chromium"')
    stopped = desk.run(*replay, "--agent", "agent.toml")
    assert stopped.returncode and "no-such-chromium" in stopped.stderr.splitlines()[-1]
    assert desk.statuses() == ["pending"]


def test_a_cost_limit_needs_a_known_price(desk, refusal, monkeypatch):
    desk.rows("Ada")
    with Provider("openai-chat", []) as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        assert "is not known" in refusal(*BY_TASK, "--model", "openai-chat:home-made", "--max-cost", "1")
    assert not provider.requests


def test_wrong_use_is_named_before_any_row_runs(desk, replay, refusal):
    desk.rows("Ada")
    assert "--task TEXT or --flow" in refusal("batch", "rows.csv", "--out", "out.csv")
    assert "overwrite the input" in refusal(*replay[:-1], "./rows.csv")
    assert ".jsonl" in refusal(*replay[:-1], "out.xlsx")
    assert "NO_SUCH_SECRET" in refusal(*replay, "--secret", "no_such_secret")
    assert "above 0" in refusal(*replay, "--rate", "0")
    assert "another task" in refusal(*replay, "--task", "Greet %name%", "--model", "local")
    assert "no column for %city%" in refusal(
        "batch", "rows.csv", "--task", "Go to %city%", "--out", "out.csv", "--model", "local"
    )
    (desk.folder / "out.csv").write_text("my notes")
    assert "not from this batch" in refusal(*replay)
    assert sorted(path.name for path in desk.folder.iterdir()) == ["out.csv", "rows.csv"]
    assert (desk.folder / "out.csv").read_text() == "my notes"


def test_without_the_extra_one_line_says_what_to_install():
    code = "import sys; sys.modules['dbos'] = None; from webhand.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "worker", "--database", "x"], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr == "webhand: Batches need dbos. In webhand's clone, run: pip install '.[batch]'\n"


def test_the_rate_holds_rows_back(desk, replay):
    desk.rows("Ada", "Bob", "Cy")
    process = desk.start(*replay, "--rate", "0.01")
    desk.wait_for("Ada")
    process.terminate()
    process.wait(60)
    assert desk.statuses()[1:] == ["pending", "pending"]
