"""Recording a case's flow with a model, replaying it with none, and checking the cases themselves."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_ai.models import Model

from benchmarks.recordings import application_cases, cooperative_cases
from benchmarks.recordings.case import RIGHT, Case, Situation
from benchmarks.speed.systems import CHROMIUM
from benchmarks.suite.systems import LOOPBACK_ONLY
from webhand import Agent, Browser, RunResult, WebhandError

SETS = {"cooperative": cooperative_cases.CASES, "applications": application_cases.CASES}
CASES = {case.id: case for cases in SETS.values() for case in cases}
_REPLAY_SECONDS = 240


def choose(names: Sequence[str]) -> list[Case]:
    """The cases that these ids and sets name, each once."""
    known = {"all": list(CASES.values()), **SETS, **{case.id: [case] for case in CASES.values()}}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"There is no case or set called {unknown[0]}. There are: {', '.join(known)}.")
    return list({case.id: case for name in names for case in known[name]}.values())


async def run_case(model: Model, case: Case, flow: Path, max_turns: int = 30) -> dict[str, Any]:
    """Have the model record the file `flow`, then replay it. Gives the case's results as JSON values."""
    flow.unlink(missing_ok=True)  # a relay that was stopped may have left one
    with case.application() as application:
        recording, result = await _run(case, case.recording, application, flow, model, max_steps=max_turns)
        replays = [
            (await _run(case, situation, application, flow, "none", timeout=_REPLAY_SECONDS))[0]
            for situation in (case.replays if flow.exists() else ())
        ]
    steps = result.steps if result else []
    tries = [call for step in steps for call in step.calls if call.name == "save_flow"]
    return {
        "case": case.id,
        "saved_at_try": len(tries) if flow.exists() else None,
        "turns": result.usage.requests if result else 0,
        "refusals": [call.result.text for call in tries if call.result and not call.result.ok],
        "flow_error": result and result.flow_error,
        "recording": recording,
        "replays": replays,
    }


async def _run(
    case: Case, situation: Situation, application: Any, flow: Path, model: Model | str, **limits: int
) -> tuple[dict[str, Any], RunResult[Any] | None]:
    situation.arrange(application)
    before = application.records()
    with tempfile.TemporaryDirectory() as downloads:
        browser = Browser(executable=CHROMIUM, args=[LOOPBACK_ONLY], viewport=(1280, 800), downloads=downloads)
        agent = Agent(model, browser=browser, exclude=["search"], secrets=dict(case.secrets), **limits)
        options = {"url": application.url + case.path, "variables": dict(situation.variables), "flow": flow}
        try:
            result = await agent.run(case.task, output=case.output, **options)
        except WebhandError as error:  # such as a flow that needs a model
            result, ending = None, {"reason": "raised", "output": None, "unconfirmed": False, "error": str(error)}
        else:
            ending = {name: result.to_dict()[name] for name in ("reason", "output", "unconfirmed", "error")}
    after = application.records()
    verdict, faults = situation.judge(before, after, ending["reason"], ending["output"], ending["unconfirmed"])
    return {"verdict": verdict, **ending, "faults": faults}, result


def problems_of(case: Case) -> list[str]:
    """Set up each situation, and see that its judge refuses a run that does nothing where something is due."""
    problems = []
    with case.application() as application:
        for number, situation in enumerate([case.recording, *case.replays]):
            situation.arrange(application)
            records = application.records()
            problems += [f"situation {number} has no record {key}" for key in situation.changed if key not in records]
            work_is_due = situation.added or situation.changed or situation.answer
            if work_is_due and situation.judge(records, records, "gave_up", None)[0] == RIGHT:
                problems.append(f"situation {number} passes a run that gives up")
            passes = situation.judge(records, records, "done", None)[0] == RIGHT
            if passes and (work_is_due or situation.ends_in == "failure"):
                problems.append(f"situation {number} passes a run that does nothing and reports success")
    if not any(one.added or one.changed or one.answer or one.ends_in == "failure" for one in case.replays):
        problems.append("a flow that does nothing passes both replays")
    return problems
