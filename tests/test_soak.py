import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from benchmarks import soak
from webhand.records.steps import Reason


def test_a_short_soak_breaks_no_promise():
    runs, seed = 24, 2
    assert {job.fault for job in soak.plan(runs, seed)} == set(soak.FAULTS)
    command = [sys.executable, soak.__file__, f"--runs={runs}", f"--seed={seed}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    report = json.loads(done.stdout)
    assert (report["broken"], done.returncode) == ([], 0)
    assert sum(report["endings"].values()) == runs and {"done", "stopped"} <= set(report["endings"])


@pytest.mark.parametrize(
    ("reason", "orders", "said"),
    [(Reason.DONE, 0, "succeeded with no order"), (Reason.DONE, 2, "too often"), (Reason.GAVE_UP, 0, "ended as")],
)
def test_the_judge_notices_an_untrue_outcome(reason, orders, said):
    job = soak.Job(1, "none", 0, 0)
    result = SimpleNamespace(success=reason is Reason.DONE, reason=reason, output=job.item, error="Why.", steps=[])
    assert said in "".join(soak.untruths(job, result, orders, disturbed=False))
