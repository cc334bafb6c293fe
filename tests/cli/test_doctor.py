"""`webhand doctor --model`, against the providers' stand-ins."""

import re

import pytest

from tests.support.providers import Fail, serving
from webhand.cli.app import dispatch

DONE = ("done", {"output": "Filled.", "success": True})


def trial(capsys, kind, script, named=True):
    with serving(kind, script) as provider:
        status = dispatch(["doctor", "--model", *([provider.model] if named else [])])
    return status, capsys.readouterr().out


@pytest.mark.parametrize(("kind", "named"), [("anthropic", False), ("openai-chat", True)])
def test_a_model_that_does_the_task_passes_and_the_cost_is_shown(kind, named, capsys):
    script = [("get_code", {}), lambda seen: [("fill", {"target": "input", "value": seen.last.split()[0]}), DONE]]
    status, out = trial(capsys, kind, script, named)
    assert status == 0 and re.search(rf"ok    model: {kind}:\S+ did a task .*2 requests.*tokens, about \$0\.\d+", out)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda _: DONE, "does not hold the code"),
        (lambda _: "Hello!", "support tool calls"),
        ([Fail(403, body={"error": {"message": "Region not supported"}})], "HTTP 403: Region not supported"),
    ],
)
def test_a_failed_trial_says_what_went_wrong(script, cause, capsys):
    status, out = trial(capsys, "openai-chat", script)
    assert status == 1 and "FAIL  model" in out and cause in out


def test_no_request_is_made_without_the_option(capsys):
    with serving("anthropic", []) as provider:
        assert dispatch(["doctor"]) == 0
    assert not provider.requests and "add --model" in capsys.readouterr().out
