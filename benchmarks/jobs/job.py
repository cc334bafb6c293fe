"""What the jobs share: a model whose turns are counted, and the form of a result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from benchmarks.speed.systems import CHROMIUM
from benchmarks.suite.systems import LOOPBACK_ONLY
from webhand import Agent, Browser
from webhand.testing import Seen, Turn, done


@dataclass(kw_only=True)
class Result:
    """What came of a job. It is right if neither list of faults has an entry.

    Attributes:
        saved_at_try: For each of the job's flows, the try at which it was saved, or None if it was not.
        recording_faults: What was wrong after the model had done the task.
        replay_faults: What was wrong after the replay.
    """

    saved_at_try: list[int | None] = field(default_factory=list)
    turns: int = 0
    recording_faults: list[str] = field(default_factory=list)
    replay_faults: list[str] = field(default_factory=list)
    replay_seconds: float = 0
    details: dict[str, Any] = field(default_factory=dict)


class CountedModel(WrapperModel):
    """Counts a model's turns, and its tries at saving `flow` for the first time."""

    def __init__(self, model: Model, flow: Path) -> None:
        super().__init__(model)
        self.flow, self.turns, self._tries = flow, 0, 0

    async def request(
        self, messages: list[ModelMessage], settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> ModelResponse:
        self.turns += 1
        if any(tool.name == "save_flow" for tool in parameters.function_tools) and not self.flow.exists():
            self._tries += 1
        return await super().request(messages, settings, parameters)

    @property
    def saved_at_try(self) -> int | None:
        return self._tries if self.flow.exists() else None


def agent(model: Model | str, downloads: Path, **options: Any) -> Agent:
    """webhand's default agent, less `search`, in a browser that can reach only loopback."""
    browser = Browser(executable=CHROMIUM, args=[LOOPBACK_ONLY], downloads=downloads)
    return Agent(model, browser=browser, exclude=["search"], **options)


def reference_turns(code: str) -> list[Turn]:
    """The turns of a model that does a task with this script, and then saves the script as its flow.

    If the script does not end the run, the model gives up and quotes its result.
    """

    def save(seen: Seen) -> Turn:
        return ("save_flow", {"code": code}) if "save_flow" in seen.tools else done(seen.last, success=False)

    return [("script", {"code": code}), save]
