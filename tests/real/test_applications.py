"""Django's admin, Datasette and TodoMVC, worked through the tools and judged by their own data."""

import pytest

from tests.support.application_solvers import SOLVERS
from tests.support.applications import APPLICATIONS
from tests.support.tasks import FULL, Ending, solve, staged

SAMPLE = ["django-create", "django-delete", "datasette-csv", "todomvc-react"]


@pytest.mark.parametrize("name", APPLICATIONS if FULL else SAMPLE)
async def test_the_tools_suffice(loopback, tmp_path, name):
    await solve(loopback, APPLICATIONS[name], SOLVERS[name], tmp_path)


@pytest.mark.parametrize("name", APPLICATIONS if FULL else ["datasette-filter"])
async def test_doing_nothing_does_not_pass(loopback, tmp_path, name):
    async with staged(loopback, APPLICATIONS[name], tmp_path) as (browser, task):
        await browser.new_page(task.url)
        assert not await task.judge(Ending(browser, "Done.", []))
