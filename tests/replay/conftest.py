import json

import pytest

from webhand import Agent
from webhand.testing import ScriptedModel


class Stage:
    """Records and replays one flow. A replay's model has no turns, so any request to it shows."""

    def __init__(self, browser, path):
        self.browser, self.path = browser, path
        self.options = {}

    async def run(self, task, *turns, model=None, **options):
        self.model = ScriptedModel(*turns)
        agent = Agent(model or self.model, browser=self.browser, **self.options)
        return await agent.run(task, flow=self.path, isolated=True, **options)

    async def record(self, task, *turns, **options):
        result = await self.run(task, *turns, **options)
        assert result.success, result
        return result

    async def replay(self, **options):
        return await self.run(self.flow["task"], model="none", **options)

    @property
    def flow(self):
        return json.loads(self.path.read_text())

    @property
    def doubts(self):
        return [step["needs_model"] for step in self.flow["steps"] if "needs_model" in step]


@pytest.fixture
def stage(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("webhand.replay.player.PATIENCE", 0.3)
    return Stage(browser, tmp_path / "flow.json")
