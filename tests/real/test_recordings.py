"""The benchmark of recorded flows tells a right replay from a failed one and from a silently wrong one."""

import pytest

from benchmarks.recordings.case import FAILED, RIGHT, SILENTLY_WRONG, Situation
from benchmarks.recordings.report import table
from benchmarks.recordings.running import CASES, SETS, problems_of, run_case
from webhand.testing import ScriptedModel, done

ORDER = """
click('link "Shop"')
click(by("link", variables["product"]))
if {condition}:
    click('button "Order now"')
    expect("is placed")
"""
BOOK = """
click('link "Rooms"')
select('combobox "Room"', variables["room"])
select('combobox "Day"', variables["day"])
click('button "Book"')
expect("The room is yours")
"""


@pytest.mark.parametrize(
    ("case", "code", "verdicts"),
    [
        ("price-limit", ORDER.format(condition='float(re.findall("Price: €(.+)", text())[0]) < 20'), [RIGHT, RIGHT]),
        ("price-limit", ORDER.format(condition="True"), [SILENTLY_WRONG, RIGHT]),
        ("refused-booking", BOOK, [RIGHT, RIGHT]),
    ],
    ids=["with the condition", "without the condition", "a refusal"],
)
async def test_a_flow_is_recorded_and_its_replays_are_judged(case, code, verdicts, tmp_path):
    model = ScriptedModel(
        ("script", {"code": code}), done(), ("save_flow", {"code": "done("}), ("save_flow", {"code": code})
    )
    row = await run_case(model, CASES[case], tmp_path / "flow.py")
    assert (row["recording"]["verdict"], row["saved_at_try"], row["turns"]) == (RIGHT, 2, 4), row
    assert [replay["verdict"] for replay in row["replays"]] == verdicts
    assert f"| one | {case} | right | try 2 | 4 | {verdicts[0]}" in table([{"relay": "one", **row}])


def test_a_failure_is_silently_wrong_if_it_hides_a_change():
    situation, changed = Situation(added=[("order", {})]), {("order", 0): {}}
    assert situation.judge({}, {}, "error", None)[0] == FAILED
    assert situation.judge({}, changed, "error", None, unconfirmed=True)[0] == FAILED
    assert situation.judge({}, changed, "gave_up", None)[0] == SILENTLY_WRONG


@pytest.mark.parametrize("case", SETS["cooperative"], ids=lambda case: case.id)
def test_no_judge_passes_a_run_that_does_nothing(case):
    assert problems_of(case) == []
