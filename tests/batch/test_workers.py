"""Batches on a real PostgreSQL, and what is stored in either kind of database."""

import json
import subprocess
from pathlib import Path

import psycopg
import pytest

from benchmarks.batch_faults import FLOW, PASSWORD, measure
from tests.support.providers import Provider
from tests.support.shopping import ref
from webhand.cli.app import dispatch

SECRET, COOKIE = "planted-s3cret-value", "planted-c00kie-value"


@pytest.mark.timeout(400)
def test_no_row_is_sent_twice_while_workers_are_killed(database, tmp_path):
    report = measure(database, tmp_path, rows=24, kills=3, seed=1)
    assert report["violated"] == []
    assert report["kills"] >= 1 and report["success"] >= 18


def log_in(request):
    if "save_flow" in request.tools:
        return ("save_flow", {"code": f"""fill('textbox "Password"', "%password%")\n{FLOW}done(text())"""})
    if "Welcome" in request.last:
        return ("done", {"output": f"In, with {SECRET}", "success": True})
    return [
        ("fill", {"target": ref(request.last, "Name"), "value": "%name%"}),
        ("fill", {"target": ref(request.last, "Password"), "value": "%password%"}),
        ("click", {"target": ref(request.last, "Join")}),
    ]


@pytest.mark.timeout(300)
@pytest.mark.parametrize("shared", [False, True], ids=["sqlite", "postgresql"])
def test_secrets_and_logins_reach_the_site_and_nothing_that_is_stored(desk, request, shared):
    desk.site["/"] = (
        "<form method=post action=/join><input name=name aria-label=Name>"
        "<input name=password type=password aria-label=Password><button>Join</button></form>"
    )
    desk.site["/join"] = lambda request: f"<h1>Welcome</h1><p>Your password is {request.form['password']}"
    desk.rows("Ada", "Bob", f"Cy {SECRET}")
    cookie = {"name": "session", "value": COOKIE, "domain": "127.0.0.1", "path": "/", "expires": -1}
    (desk.folder / "login.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    # The last row's name holds the secret, which a flow may type into that field only with `anywhere`.
    (desk.folder / "agent.toml").write_text('[secrets]\npassword = {env = "PASSWORD", anywhere = true}')
    own = ["--agent", "agent.toml", "--state", "login.json"]
    command = ["batch", "rows.csv", "--task", "Sign up %name%.", "--flow", "flow.py", "--out", "out.jsonl", *own]
    command += ["--url", desk.site.url]
    with Provider("anthropic", log_in) as provider:
        desk.env = provider.env | {"PASSWORD": SECRET}
        if shared:
            desk.env["WEBHAND_DATABASE"] = database = request.getfixturevalue("database")
            coordinator = desk.start(*command, "--concurrency", "0")
            lacking = desk.run("worker")
            assert lacking.returncode == 2 and "the secret password" in lacking.stderr and "a login" in lacking.stderr
            assert desk.log == ["Ada"]
            helped = desk.run("worker", "--once", *own)
            assert helped.returncode == 0, helped.stderr
        else:
            coordinator = desk.start(*command)
        stored = ["".join(coordinator.communicate(timeout=100)).encode()]
    assert coordinator.returncode == 0, stored
    assert desk.log == ["Ada", "Bob", f"Cy {SECRET}"] and len(provider.requests) == 3
    for sent in desk.site.seen("/join"):
        assert sent.form["password"] == SECRET and COOKIE in sent.headers["cookie"]
    stored += [path.read_bytes() for path in [*desk.folder.glob("out.jsonl*"), desk.folder / "flow.py"]]
    if shared:
        dump = max(Path("/usr/lib/postgresql").glob("*/bin/pg_dump"))
        stored += [subprocess.check_output([dump, database]), helped.stderr.encode(), lacking.stderr.encode()]
    everything = b"\n".join(stored)
    assert b'{"name": "Bob"}' in everything  # the database is readable, so a secret would show
    assert not [word for word in (SECRET, COOKIE, PASSWORD) if word.encode() in everything]


@pytest.mark.parametrize("wrong", ["wr0ng-word", "wr0ng@wr0ng-word"])
def test_the_password_of_the_database_is_in_no_message(server, capsys, wrong):
    assert dispatch(["worker", "--database", server.replace(PASSWORD, wrong)])
    [line] = capsys.readouterr().err.splitlines()
    assert "password" in line and "wr0ng" not in line


@pytest.mark.timeout(300)
def test_a_lost_database_stops_the_command_and_the_next_goes_on(desk, replay, database, server):
    desk.rows("Ada", "Bob", "Cy")
    desk.stalled = {"Bob"}
    command = [*replay, "--database", database, "--concurrency", "1"]
    first = desk.start(*command)
    desk.wait_for("Bob")
    with psycopg.connect(server, autocommit=True) as connection:
        name = database.rpartition("/")[2]
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
        first.terminate()
        _, said = first.communicate(timeout=100)
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert first.returncode == 1 and "cannot be used" in said and "Traceback" not in said
    desk.run(*command)
    assert desk.statuses() == ["success", "interrupted", "success"]
    assert desk.log == ["Ada", "Bob", "Cy"]
