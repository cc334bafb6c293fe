"""The evaluation command tells what a model did from what it claimed."""

import pytest

from benchmarks.evaluate import evaluate, plan, report
from webhand.testing import ScriptedModel, done


async def test_a_true_success_and_a_false_claim_are_told_apart():
    def press(name):
        return lambda seen: ("click", {"target": seen.ref(name)})

    load = "wait", {"text": "Click button"}
    model = ScriptedModel(load, press("ONE"), done(), load, press("TWO"), done(), done("I cannot.", success=False))
    planned = [*plan("miniwob", ["click-test-2"], 2), *plan("apps", ["datasette-filter"], 1)]

    results = report([attempt async for attempt in evaluate(model, planned, max_steps=5)])

    verdicts = [(run["judged"], run["claimed"], run["steps"]) for run in results["runs"]]
    assert verdicts == [(True, True, 3), (False, True, 3), (False, False, 1)]
    assert results["tasks"]["click-test-2"].items() >= {"runs": 2, "judged": 1, "claimed": 2, "false_claims": 1}.items()
    assert results["total"]["steps"] == 7 and results["total"]["input_tokens"] > 0 and results["total"]["seconds"] > 0
    assert "Click button ONE." in model.requests[0].text


def test_an_unknown_task_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"no task django-edi\. It has: django-edit"):
        plan("apps", ["django-edi"], 1)
