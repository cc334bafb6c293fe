import pytest

from webhand import Agent
from webhand.testing import ScriptedModel


class Flows:
    """Records and replays one flow's file."""

    def __init__(self, browser, path):
        self.browser, self.path = browser, path
        self.options = {}

    async def run(self, task, *turns, model=None, **options):
        self.task, self.model = task, ScriptedModel(*turns)
        self.agent = agent = Agent(model or self.model, browser=self.browser, **self.options)
        return await agent.run(task, flow=self.path, isolated=True, **options)

    async def record(self, task, *turns, code, unused=(), **options):
        """A run whose flow must be saved at the first try."""
        result = await self.run(task, *turns, ("save_flow", {"code": code, "unused": list(unused)}), **options)
        assert result.success and result.flow_error is None and self.path.exists(), (result, result.flow_error)
        return result

    async def refusals(self, task, *turns, codes, **options):
        """What the model is told of each of these flows, after one successful run."""
        saves = [("save_flow", code if isinstance(code, dict) else {"code": code}) for code in codes]
        result = await self.run(task, *turns, *saves, **options)
        assert result.success, result
        return [step.calls[0].result.text for step in result.steps[len(turns) :]]

    async def replay(self, **options):
        return await self.run(self.task, model="none", **options)

    def write(self, task, url, code):
        self.task = task
        self.path.write_text(f'# webhand-flow 2\n# task = "{task}"\n# url = "{url}"\n\n{code}')

    @property
    def draft(self):
        request = next(seen.last for seen in self.model.requests if "save_flow" in seen.tools)
        return request.partition("```python\n")[2].partition("\n```")[0]


@pytest.fixture
def flows(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("webhand.browser.input.locate.TARGET_TIMEOUT", 0.5)
    return Flows(browser, tmp_path / "job.py")
