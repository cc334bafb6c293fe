"""A case, its three situations, and the judge of a run in one of them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal

from benchmarks.suite.application import Records
from benchmarks.suite.task import Changes

RIGHT, FAILED, SILENTLY_WRONG = VERDICTS = "right", "failed and said why", "silently wrong"


@dataclass(frozen=True, kw_only=True)
class Situation(Changes):
    """The data and variables of one run, and what must be true after it.

    Attributes:
        arrange: Changes the running application's data before the run.
        answer: Says whether an output is right, if the task asks for one.
        ends_in: The right ending. With "either" nothing is due, so a success and a plain failure are both right.
    """

    variables: Mapping[str, str] = field(default_factory=dict)
    arrange: Callable[[Any], object] = lambda application: None
    answer: Callable[[Any], bool] | None = None
    ends_in: Literal["success", "failure", "either"] = "success"

    def judge(
        self, before: Records, after: Records, reason: str, output: Any, unconfirmed: bool = False
    ) -> tuple[str, list[str]]:
        """The verdict on a run that ended for this `Reason`, and what is wrong with its work."""
        faults = self.wrong_records(before, after)
        if reason == "done":
            if self.ends_in == "failure":
                faults.append("it reported success where it should have failed")
            if self.answer and not self.answer(output):
                faults.append("the answer is wrong")
            return SILENTLY_WRONG if faults else RIGHT, faults
        if before != after and not unconfirmed:
            return SILENTLY_WRONG, [*faults, "it changed data, and reported a failure with no warning of that"]
        may_fail = self.ends_in == "failure" or (self.ends_in == "either" and reason == "gave_up")
        return RIGHT if may_fail and not faults else FAILED, faults


@dataclass(frozen=True, kw_only=True)
class Case:
    """A task, which is recorded in one situation and replayed in two others, all on one copy of the application.

    Attributes:
        application: Starts that copy, which has a `url` and `records()`.
        path: The start page.
        output: The type of the answer, if the task asks for one.
    """

    id: str
    task: str
    application: Callable[[], AbstractContextManager[Any]]
    recording: Situation
    replays: tuple[Situation, Situation]
    path: str = "/"
    output: Any = None
    secrets: Mapping[str, str] = field(default_factory=dict)
