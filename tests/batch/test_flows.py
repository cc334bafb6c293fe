"""Batches that replay, record and revise a flow, judged by what the site and the model saw."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest

from benchmarks.batch_faults import FLOW, FORM, TASK
from tests.support.providers import Provider
from tests.support.site import Reply
from webhand.cli.app import dispatch
from webhand.flows.file import with_header

COMMAND = ["batch", "rows.csv", "--flow", "flow.py", "--out", "out.csv"]
ONE_BY_ONE = [*COMMAND, "--task", TASK, "--concurrency", "1"]
DONE = ("done", {"output": "Joined.", "success": True})
# It stops at once on a page whose button has been renamed.
CHECKED = f"""assert exists('button "Join"')\n{FLOW}"""
REVISED = FLOW.replace("Join", "Enrol")


def write_flow(desk, code):
    (desk.folder / "flow.py").write_text(text := with_header(TASK, desk.site.url, code))
    return text


def flow_files(desk):
    return {path.name: path.read_text() for path in desk.folder.glob("flow.py*")}


def signing_up(button, code):
    """A model that fills in the form, and saves this code or what this function gives for the request."""

    def model(request):
        if "save_flow" in request.tools:
            return "save_flow", {"code": code(request) if callable(code) else code}
        if len(request.texts) == 1:
            fill = ("fill", {"target": 'textbox "Name"', "value": "%name%"})
            return [fill, ("click", {"target": f'button "{button}"'})]
        return DONE if "Welcome" in request.last else ("done", {"output": "Refused.", "success": False})

    return model


@pytest.fixture
def renamed(desk):
    """The text of a flow whose button the site has renamed."""
    desk.site["/"] = FORM.replace("Join", "Enrol")
    return write_flow(desk, CHECKED)


def test_a_row_that_wrote_and_then_raised_is_sent_again_only_by_retry_unconfirmed(desk):
    replies = {"Bob": "<p>Name is taken", "Cy": "<p>We are looking into it"}
    desk.site["/join"] = lambda request: replies.get(request.form["name"], "<h1>Welcome</h1><p>Member 7")
    code = FLOW.replace('expect("Welcome")', 'if "taken" in text():\n    done(text(), success=False)')
    write_flow(desk, f'assert variables["name"] != "Di"\n{code}expect("Welcome", timeout=0)\ndone(text().split()[-1])')
    desk.rows("Ada", "Bob", "Cy", "Di")
    ended = desk.run(*COMMAND, "--json")
    assert desk.statuses() == ["success", "failed", "unconfirmed", "failed"], ended.stderr
    ada, bob, cy, _ = desk.results()
    assert (ada["output"], bob["error"]) == ("7", "Name is taken") and "We are looking into it" in cy["error"]
    assert ended.returncode == json.loads(ended.stdout)["unconfirmed"] == 1 and "--retry unconfirmed" in ended.stderr

    replies.clear()
    desk.run(*COMMAND, "--retry", "failed")
    assert desk.log == ["Ada", "Bob", "Bob", "Cy"]
    desk.run(*COMMAND, "--retry", "unconfirmed")
    assert desk.log == ["Ada", "Bob", "Bob", "Cy", "Cy"]
    assert desk.statuses() == ["success", "success", "success", "failed"]


def test_a_row_that_only_logged_in_has_failed(desk):
    desk.site["/"] = FORM.replace("<button>Join", "<input type=password name=word aria-label=Password><button>Go")
    desk.site["/"] = desk.site.routes["/"].replace("/join", "/enter")
    desk.site["/enter"] = "<p>Closed for maintenance"
    write_flow(
        desk,
        """fill('textbox "Password"', "%password%")\n""" + FLOW.replace("Join", "Go").replace('e")', 'e", timeout=0)'),
    )
    desk.rows("Ada")
    desk.env = {"PASSWORD": "plum-7731"}
    ended = desk.run(*COMMAND, "--secret", "password")
    assert len(desk.site.seen("/enter")) == 1 and desk.statuses() == ["failed"], ended.stderr
    assert "Closed for maintenance" in desk.results()[0]["error"]


def test_recording_goes_on_past_a_refused_row_and_an_unsaved_flow_and_a_plain_failure_calls_no_model(desk):
    desk.site["/join"] = lambda request: "Too short" if len(request.form["name"]) < 3 else "<h1>Welcome</h1>"
    good = FLOW.replace("expect", 'if "Too short" in text():\n    done(text(), success=False)\nexpect')
    desk.rows("Al", "Bob", "Cyd", "Di", "Eve")
    model = signing_up("Join", lambda request: "pass" if "Bob" in request.texts[0] else good)
    with Provider("anthropic", model) as provider:
        desk.env = provider.env
        ended = desk.run(*COMMAND, "--task", TASK, "--url", desk.site.url)
    assert desk.statuses() == ["failed", "success", "success", "failed", "success"], ended.stderr
    assert desk.log == ["Al", "Bob", "Cyd", "Di", "Eve"] and ended.stderr.count("No flow was saved.") == 1
    assert [float(row["cost"]) > 0 for row in desk.results()] == [True, True, True, False, False]
    assert len(provider.requests) == 2 + 5 + 3 and desk.results()[3]["error"] == "Too short"


def test_if_no_flow_is_saved_the_model_does_the_other_rows_and_the_user_is_told(desk):
    desk.rows("Ada", "Bob", "Cy", "Di")
    with Provider("anthropic", signing_up("Join", "pass")) as provider:
        desk.env = provider.env
        ended = desk.run(*COMMAND, "--task", TASK, "--url", desk.site.url)
    assert ended.returncode == 0 and "the model does each of the other rows" in ended.stderr, ended.stderr
    assert len(provider.requests) == 3 * 5 + 2 and not flow_files(desk)


def test_a_column_that_only_the_flow_needs_is_missed_before_any_row_runs(desk, monkeypatch, capsys):
    monkeypatch.chdir(desk.folder)
    write_flow(desk, f'{FLOW}done(variables["city"])')
    desk.rows("Ada")
    assert dispatch(COMMAND) == 2 and "no column for %city%" in capsys.readouterr().err
    assert not desk.site.requests


def test_a_slow_row_that_heals_too_does_not_undo_the_first_revision(desk, renamed):
    """Ada and Bob both take over from the same flow. Bob answers only after Cy has used Ada's revision."""
    both, replayed = threading.Barrier(2), threading.Event()
    desk.site["/join"] = lambda request: (request.form["name"] == "Cy" and replayed.set()) or "<h1>Welcome</h1>"

    def code(request):
        both.wait(100)
        if "Bob" not in request.texts[0]:
            return REVISED
        replayed.wait(100)
        return f"{REVISED}# The slow one"

    desk.rows("Ada", "Bob", "Cy")
    with Provider("anthropic", signing_up("Enrol", code)) as provider:
        desk.env = provider.env
        ended = desk.run(*COMMAND, "--task", TASK, "--concurrency", "2")
    assert ended.returncode == 0 and desk.log == ["Ada", "Bob", "Cy"], ended.stderr
    assert len(provider.requests) == 6 and ended.stderr.count("A model revised flow.py") == 1
    assert flow_files(desk) == {"flow.py": with_header(TASK, desk.site.url, REVISED), "flow.py.1": renamed}


def test_a_revision_outlasts_a_kill_even_if_it_had_not_reached_the_file(desk, renamed):
    desk.rows("Ada", "Bob", "Cy")
    desk.stalled = {"Bob"}
    revised = with_header(TASK, desk.site.url, REVISED)
    with Provider("anthropic", signing_up("Enrol", REVISED)) as provider:
        desk.env = provider.env
        first = desk.start(*ONE_BY_ONE)
        assert any("A model revised flow.py" in line for line in first.stderr)
        desk.wait_for("Bob")
        first.kill()
        first.wait()
        assert flow_files(desk) == {"flow.py": revised, "flow.py.1": renamed}

        # This is how things stand if the kill comes just after a row, or another worker, has stored the revision.
        (desk.folder / "flow.py.1").replace(desk.folder / "flow.py")
        with closing(sqlite3.connect(desk.folder / "out.csv.sqlite")) as database, database:
            change = "UPDATE webhand_batches SET job = json_set(job, '$.flow', ?, '$.revision', ?)"
            database.execute(change, [renamed, revised])
        desk.run(*ONE_BY_ONE)
    assert desk.statuses() == ["success", "interrupted", "success"] and len(provider.requests) == 3
    assert flow_files(desk) == {"flow.py": revised, "flow.py.1": renamed}


def test_a_file_that_the_user_edits_meanwhile_is_left_alone_and_the_revision_still_serves(desk, renamed):
    def code(request):
        (desk.folder / "flow.py").write_text(f"{renamed}# Mine")
        return REVISED

    desk.rows("Ada", "Bob")
    with Provider("anthropic", signing_up("Enrol", code)) as provider:
        desk.env = provider.env
        ended = desk.run(*ONE_BY_ONE)
    assert ended.returncode == 0 and len(provider.requests) == 3 and ended.stderr.count("is left as it is") == 1
    assert flow_files(desk) == {"flow.py": f"{renamed}# Mine"}


@pytest.mark.timeout(300)
def test_one_workers_revision_serves_another_and_reaches_the_users_file(desk, renamed, database):
    """The first worker heals Ada and stays busy with Bob, so Di is left to the second."""
    arrived = threading.Event()

    def join(request):
        desk.arrivals.put(name := request.form["name"])
        if name == "Bob":
            arrived.wait(100)
        elif name == "Di":
            arrived.set()
        return Reply("<h1>Welcome</h1>")

    desk.site["/join"] = join
    desk.rows("Ada", "Bob", "Cy", "Di")
    with Provider("anthropic", signing_up("Enrol", REVISED)) as provider:
        desk.env = provider.env | {"WEBHAND_DATABASE": database}
        processes = [desk.start(*COMMAND, "--task", TASK, "--concurrency", "0")]
        processes.append(desk.start("worker", "--once", "--concurrency", "1"))
        desk.wait_for("Bob")
        processes.append(desk.start("worker", "--once", "--concurrency", "1"))
        assert [process.wait(100) for process in processes] == [0, 0, 0], desk.results()
    assert desk.log == ["Ada", "Bob", "Cy", "Di"] and len(provider.requests) == 3
    assert flow_files(desk) == {"flow.py": with_header(TASK, desk.site.url, REVISED), "flow.py.1": renamed}
