"""Record three tests under pytest. With no model, each must pass, and fail when what it checks is broken."""

import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

from pydantic_ai.models import Model

from benchmarks.jobs.endpoint import run_command, served
from benchmarks.jobs.job import CountedModel, Result, reference_turns
from benchmarks.suite.applications.trac import Trac

_TESTS = Path(__file__).with_name("tracker_tests.py")
# For each test, the statement that breaks what it checks. The application still answers as if all were well.
_BREAKAGES = {
    "test_report": """create trigger broken after insert on ticket
        begin update ticket set priority = 'minor' where id = new.id; end""",
    "test_comment": """create trigger broken after insert on ticket_change when new.field = 'comment'
        begin update ticket_change set newvalue = '' where rowid = new.rowid; end""",
    "test_close": "update report set query = replace(query, 't.status <> ''closed''', '1 = 1') where id = 1",
}
# For each test, a query that finds one row once the test has done its steps.
_EFFECTS = {
    "test_report": "select 1 from ticket where summary = 'Refunds are counted twice' and priority = 'critical'",
    "test_comment": "select 1 from ticket_change where ticket = 74 and newvalue like 'Two customers have asked%'",
    "test_close": "select 1 from ticket where id = 37 and status = 'closed' and resolution = 'fixed'",
}
REFERENCE = [
    *reference_turns("""
click('link "New Ticket"')
fill("#field-summary", "Refunds are counted twice")
fill("#field-priority", "critical")
click('button "Create ticket"')
expect("Opened")
expect("critical", "#ticket")
done("It is critical.")
"""),
    *reference_turns("""
goto(url() + "ticket/74")
fill("#comment", "Two customers have asked for this")
click('button "Submit changes"')
expect("Two customers have asked for this", "#changelog")
done("It is kept.")
"""),
    *reference_turns("""
home = url()
goto(home + "ticket/37")
click('link "Modify Ticket"')
click("#action_resolve")
click('button "Submit changes"')
expect("closed", "#ticket")
goto(home + "report/1")
expect("matches")
assert not exists('link "#37"'), "The report still lists the ticket."
done("It is not listed.")
"""),
]


def _copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target, timeout=30)) as new:
        old.backup(new)


async def _pytest(trac: Trac, folder: Path, name: str, model: dict[str, str], only: str = "") -> dict[str, str]:
    """Run the tests, and give the message of each that failed. The output is kept as `name`.txt."""
    report, log = trac.folder / f"{name}.xml", folder / f"{name}.txt"
    command = [sys.executable, "-m", "pytest", _TESTS, "-k", only, "--timeout=0", "--tb=short", f"--junitxml={report}"]
    status = await run_command(*command, log=log, variables={"TRACKER": trac.url, "FLOWS": str(folder), **model})
    if status not in (0, 1):
        raise RuntimeError(f"pytest did not run the tests:\n{log.read_text()}")
    cases = ElementTree.parse(report).iter("testcase")
    return {case.attrib["name"]: one.attrib["message"] for case in cases for one in case if "message" in one.attrib}


def _faults(trac: Trac, failures: dict[str, str]) -> list[str]:
    faults = [f"{test} failed on the intact application: {message}" for test, message in failures.items()]
    return faults + [f"{test} did not do its steps once" for test in _EFFECTS if len(trac.query(_EFFECTS[test])) != 1]


async def run(model: Model, folder: Path) -> Result:
    result, no_model, failures = Result(), {"WEBHAND_MODEL": "none"}, {}
    with Trac.running() as trac:
        database, intact = trac.folder / "trac/db/trac.db", trac.folder / "intact.db"
        trac.query("update ticket set priority = 'critical' where id = 37")  # so it is on the report's first page
        _copy_database(database, intact)
        for test in _BREAKAGES:
            counted = CountedModel(model, folder / f"{test}.py")
            with served(counted) as variables:
                failures |= await _pytest(trac, folder, f"recording-{test}", variables, only=test)
            result.saved_at_try.append(counted.saved_at_try)
            result.turns += counted.turns
        result.recording_faults = _faults(trac, failures)

        _copy_database(intact, database)
        trac.query("insert into ticket (summary, status, time, changetime) values ('Other', 'new', 1, 1)")
        _copy_database(database, intact)  # a new ticket now gets another number than in the recording
        began = time.monotonic()
        result.replay_faults = _faults(trac, await _pytest(trac, folder, "intact", no_model))
        result.replay_seconds = time.monotonic() - began

        for test, breakage in _BREAKAGES.items():
            _copy_database(intact, database)
            trac.query(breakage)
            failures = await _pytest(trac, folder, f"broken-{test}", no_model)
            result.details[f"{test} when broken"] = failures.get(test, "passed")[:300]
            if failures.keys() != {test}:
                result.replay_faults.append(f"with what {test} checks broken, these failed: {sorted(failures)}")
    return result
