"""Enter a spreadsheet's rows with `webhand batch`. The model records the first, and stays on to heal the others."""

import csv
import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic_ai.models import Model

from benchmarks.jobs.club import MEMBERS, Club
from benchmarks.jobs.endpoint import PATIENCE, run_command, served
from benchmarks.jobs.job import CountedModel, Result, reference_turns
from benchmarks.speed.systems import CHROMIUM
from benchmarks.suite.application import PASSWORD, USER, Records
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.systems import LOOPBACK_ONLY

TASK = (
    "Add %name% as a member, with the email %email%, the phone %phone% and the plan %plan%. If the row has a guardian "
    "(%guardian%), add them to the member too. If the site refuses the details, do not change them: just tell me why. "
    f"Should you need to log in, I am {USER}, with %password%."
)
REFERENCE = reference_turns("""
def accept_cookies():
    if exists('button "Accept cookies"'):
        click('button "Accept cookies"')

home = url().split("/admin/")[0]
for attempt in range(3):
    goto(home + "/admin/members/member/add/")
    accept_cookies()
    if exists('button "Log in"'):
        fill("#id_username", "robin")
        fill("#id_password", "%password%")
        click('button "Log in"')
        accept_cookies()
    for name in ["name", "email", "phone", "plan"]:
        fill("#id_" + name, variables[name])
    if variables["guardian"]:
        click(".add-row a")
        fill("#id_guardian_set-0-name", variables["guardian"])
    click('button "Save"')
    accept_cookies()
    if exists(".errorlist"):
        done(text(".errorlist"), success=False)
    if not url().endswith("/add/"):  # a form that was sent without a session ends at the login, with ?next=.../add/
        break
expect("was added successfully")
done("Added.")
""")
_AGENT = f"""
exclude = ["search"]
model_settings = {{ timeout = {PATIENCE["timeout"]} }}

[browser]
executable = {json.dumps(CHROMIUM)}
args = [{json.dumps(LOOPBACK_ONLY)}]
"""


def _row(number: int) -> tuple[dict[str, str], bool]:
    """A row, and whether the site accepts it. The first has no guardian, and nothing wrong with it."""
    name, is_junior = person(number + 40) + " O'Neill" * (number % 19 == 0), number % 8 == 5
    row = {
        "name": name,
        "email": address(f"{person(number + 40)} {number}", "example.org"),
        "phone": "" if number % 5 == 3 else f"01632 96{number:04}",
        "plan": "Junior" if is_junior else ["Standard", "Family"][number % 3 == 0],
        "guardian": person(number + 99) if is_junior else "",
    }
    mistakes = {
        9: {"email": MEMBERS[number % len(MEMBERS)]["email"]},
        16: {"email": row["email"].replace("@", " at ")},
        27: {"email": ""},
    }
    return row | mistakes.get(number % 60, {}), number % 60 not in mistakes


def _faults(rows: list[tuple[dict[str, str], bool]], results: list[Any], before: Records, after: Records) -> list[str]:
    faults = [f"{key} was changed or deleted" for key in before if after.get(key) != before[key]]
    added = [{name: after[key][name] for name in rows[0][0]} for key in after if key not in before]
    for number, ((row, acceptable), result) in enumerate(zip(rows, results, strict=True), 1):
        if entered := row in added:
            added.remove(row)
        if result["status"] != ("success" if entered else "failed"):
            faults.append(f"row {number} is {result['status']}, and the site {'has' if entered else 'lacks'} it")
        elif acceptable and not entered:
            faults.append(f"row {number} failed, though the site would accept it: {result['error']}")
    return faults + [f"the site has a member that no row gives: {member}" for member in added]


async def run(model: Model, folder: Path, count: int = 500) -> Result:
    counted, rows = CountedModel(model, folder / "flow.py"), [_row(number) for number in range(1, count + 1)]
    with (folder / "members.csv").open("w", newline="") as file:
        csv.writer(file).writerows([map(str.title, rows[0][0]), *(row.values() for row, _ in rows)])
    (folder / "agent.toml").write_text(_AGENT)
    with Club.running() as club, served(counted) as variables:
        club.expire_sessions_at(len(MEMBERS) + count // 2)
        before, began = club.records(), time.monotonic()
        await run_command(
            *(sys.executable, "-m", "webhand", "batch", folder / "members.csv", "--task", TASK),
            *("--url", f"{club.url}/admin/", "--flow", counted.flow, "--out", folder / "rows.jsonl"),
            *("--agent", folder / "agent.toml", "--state", club.folder / "state.json", "--secret", "password"),
            log=folder / "batch.txt",
            variables=variables | {"PASSWORD": PASSWORD},
        )
        seconds, after = time.monotonic() - began, club.records()
    if not (folder / "rows.jsonl").exists():
        raise RuntimeError(f"The batch did not start:\n{(folder / 'batch.txt').read_text()}")
    results = [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]
    # The relay has no price, so a row's cost is unknown exactly when the row has called it.
    with_model = [n for n, row in enumerate(results, 1) if row["cost"] is None and row["status"] != "pending"]
    faults = _faults(rows, results, before, after)
    if len(with_model) > max(1, count * 0.02):
        faults.insert(0, f"the model was called for {len(with_model)} of {count} rows")
    return Result(
        saved_at_try=[counted.saved_at_try],
        turns=counted.turns,
        replay_faults=faults,
        replay_seconds=seconds,
        details={"rows_with_model": with_model, **Counter(row["status"] for row in results)},
    )
