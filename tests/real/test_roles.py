"""On real software, the view's roles and names are those of Chromium's accessibility tree."""

import asyncio

import pytest

from tests.real.test_widgets import OTHERS, PAGES, REACT
from tests.support import application_solvers, miniwob, miniwob_solvers
from tests.support.accessibility import Comparison, compare
from tests.support.applications import APPLICATIONS
from tests.support.fetch import npm
from tests.support.site import Site
from tests.support.tasks import FULL, Folder, solve

SAMPLE = ["django-edit", "todomvc-vue", "click-menu", "choose-date-easy", "bootstrap"]


class Tally:
    """Compares a page again only if it has gained a control or a name."""

    def __init__(self):
        self.total, self.states, self._known = Comparison(), 0, set()

    async def __call__(self, page):
        controls = {(element.ref, element.name) for element in (await page.snapshot(budget=None)).elements}
        if not controls <= self._known:
            self._known |= controls
            self.total += await compare(page)
            self.states += 1


async def visit(chromium, name, folder, tally):
    if name in APPLICATIONS:
        await solve(chromium, APPLICATIONS[name], application_solvers.SOLVERS[name], folder, tally)
    elif name in miniwob_solvers.SOLVERS:
        await solve(chromium, miniwob.episode(name, 0), miniwob_solvers.SOLVERS[name], folder, tally)
    else:
        with Site() as site:
            site.routes = Folder(npm(*(REACT if name == "mui" else OTHERS)))
            async with chromium.fork() as browser:
                page = await browser.new_page(site.page((PAGES / f"{name}.html").read_text()))
                await page.wait(60, text="Ready")
                await tally(page)


@pytest.mark.timeout(1800)
async def test_the_view_agrees_with_the_tree_and_lacks_no_control(loopback, tmp_path_factory, record_property):
    everything = [*APPLICATIONS, *miniwob_solvers.SOLVERS, *sorted(page.stem for page in PAGES.glob("*.html"))]
    tallies, turns = {name: Tally() for name in (everything if FULL else SAMPLE)}, asyncio.Semaphore(4)

    async def measure(name):
        async with turns:
            await visit(loopback, name, tmp_path_factory.mktemp(name), tallies[name])

    async with asyncio.TaskGroup() as group:
        for name in tallies:
            group.create_task(measure(name))
    total = sum((tally.total for tally in tallies.values()), Comparison())
    record_property(
        "figures",
        f"{total.named - len(total.different)} of {total.named} named controls agree ({total.agreement:.2%}) and"
        f" {len(total.missing)} are missing, in {sum(tally.states for tally in tallies.values())} states"
        f" of {len(tallies)} tasks and widget pages",
    )
    assert total.named > 100
    assert total.missing == []
    assert total.agreement >= 0.99, total.different
