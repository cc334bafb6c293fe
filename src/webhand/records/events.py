"""What a run tells as it goes. Secrets are masked in all of it."""

from dataclasses import dataclass, field
from typing import Any

from webhand.records.steps import CallRecord, RunResult, Step


@dataclass(frozen=True)
class RunStarted:
    """The run has begun. `task` and `url` are masked, and `agent` is the agent's name."""

    task: str
    model: str
    url: str | None
    agent: str | None


@dataclass(frozen=True)
class StepStarted:
    """A request is about to go to the model. `shown` is the text in it that the model has not had before."""

    number: int
    shown: str = field(repr=False)


@dataclass(frozen=True)
class ModelReplied:
    """The model has replied. None of the step's calls has run yet."""

    step: Step


@dataclass(frozen=True)
class CallStarted:
    """A call is about to run. `step` is the number of the step that made it."""

    step: int
    call: CallRecord


@dataclass(frozen=True)
class CallFinished:
    """A call has ended, and `call.result` is set."""

    step: int
    call: CallRecord


@dataclass(frozen=True)
class HistoryCompacted:
    """The model's history was shortened after this step."""

    step: int


@dataclass(frozen=True)
class RunFinished:
    """The run has ended."""

    result: RunResult[Any]


Event = RunStarted | StepStarted | ModelReplied | CallStarted | CallFinished | HistoryCompacted | RunFinished
