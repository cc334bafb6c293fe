"""What a run tells as it goes. Secrets are masked in all of it."""

from dataclasses import dataclass, field
from typing import Any

from webhand.records.steps import CallRecord, RunResult, Step


@dataclass(frozen=True)
class RunStarted:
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
    step: Step


@dataclass(frozen=True)
class CallStarted:
    step: int
    call: CallRecord


@dataclass(frozen=True)
class CallFinished:
    step: int
    call: CallRecord


@dataclass(frozen=True)
class HistoryCompacted:
    step: int


@dataclass(frozen=True)
class RunFinished:
    result: RunResult[Any]


Event = RunStarted | StepStarted | ModelReplied | CallStarted | CallFinished | HistoryCompacted | RunFinished
