"""Scripted solvers earn MiniWoB++'s full reward from the task's text and the tools' results alone."""

import pytest

from tests.support.miniwob import episode
from tests.support.miniwob_solvers import SOLVERS
from tests.support.tasks import FULL, solve

SAMPLE = [
    *("book-flight", "choose-date-easy", "click-checkboxes", "click-color", "click-dialog-2", "click-menu"),
    *("click-scroll-list", "click-tab-2", "copy-paste", "drag-box", "drag-items", "email-inbox", "enter-date"),
    *("login-user", "navigate-tree", "read-table-2", "scroll-text-2", "social-media", "use-autocomplete"),
    "use-slider",
]


@pytest.mark.parametrize("seed", range(5 if FULL else 1))
@pytest.mark.parametrize("name", SOLVERS if FULL else SAMPLE)
async def test_full_reward(loopback, tmp_path, name, seed):
    await solve(loopback, episode(name, seed), SOLVERS[name], tmp_path)


async def test_a_wrong_answer_stands_though_the_page_is_loaded_again(loopback, tmp_path):
    async def second_try(s):
        await s.click('button "TWO"')
        await s.do("reload")
        await s.do("wait", text="ONE")
        await s.click('button "ONE"')

    with pytest.raises(AssertionError, match="judge is not content"):
        await solve(loopback, episode("click-test-2", 0), second_try, tmp_path)
