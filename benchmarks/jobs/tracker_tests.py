"""Three end-to-end tests of Trac, in plain words. The job `tests` runs them under pytest, and sets these variables."""

import os
from pathlib import Path

import pytest

from benchmarks.jobs.endpoint import PATIENCE
from benchmarks.jobs.job import agent


@pytest.fixture
def check(request, tmp_path):
    async def run(task):
        tester = agent(os.environ["WEBHAND_MODEL"], tmp_path, model_settings=PATIENCE)
        flow = Path(os.environ["FLOWS"], f"{request.node.name}.py")
        result = await tester.run(task, url=os.environ["TRACKER"], flow=flow)
        assert result.success, result.error
        assert not result.flow_error

    return run


async def test_report(check):
    await check('File a critical bug called "Refunds are counted twice". Check that the new ticket is critical.')


async def test_comment(check):
    await check('Comment "Two customers have asked for this" on ticket 74. Check that the ticket keeps the comment.')


async def test_close(check):
    await check("Close ticket 37 as fixed. Check that the Active Tickets report no longer lists it.")
