"""An agent's model opens a private address only if its program named it. Both servers are the test's own."""

import json

import pytest

from tests.support.site import Site
from tests.support.turns import DONE
from webhand import Agent, Browser
from webhand.testing import ScriptedModel


@pytest.fixture
def service():
    """Another program on this machine, which no test names."""
    with Site() as service:
        service["/"] = "Admin"
        yield service


def goto(url):
    return "goto", {"url": url}


def refusals(result):
    return ["private address" in (call.result.error or "") for step in result.steps[:-1] for call in step.calls]


async def test_an_address_that_nothing_names_is_refused(browser, service):
    calls = [(tool, {"url": url}) for tool in ("goto", "new_tab") for url in (service.url, service.other, "%home%")]
    agent = Agent(ScriptedModel(*calls, DONE), browser=browser, variables={"home": service.url})
    assert refusals(await agent.run("Look around.")) == [True] * 6 and not service.requests


@pytest.mark.parametrize("way", ["task", "variable", "instructions", "search_url", "open tab"])
async def test_one_that_is_named_opens_and_no_other_port_does(way, browser, site, service):
    options = {
        "instructions": {"instructions": f"The shop is {site.url}."},
        "search_url": {"search_url": f"{site.url}/?q="},
    }
    task = {"task": f"Look at 127.0.0.1:{site.port}.", "variable": "Look at %shop%."}.get(way, "Look.")
    if way == "open tab":
        await browser.new_page(site.page("Home"))
    call = ("search", {"query": "mug"}) if way == "search_url" else goto(site.url)
    agent = Agent(ScriptedModel(call, goto(service.url), DONE), browser=browser, **options.get(way, {}))
    result = await agent.run(task, variables={"shop": site.url})
    assert refusals(result) == [False, True] and site.seen("/") and not service.requests


async def test_allowed_domains_names_it_but_not_by_a_wildcard(site, service):
    model = ScriptedModel(goto(site.url), goto(service.url), DONE)
    result = await Agent(model, browser=Browser(allowed_domains=["*", site.url])).run("Look.")
    assert refusals(result) == [False, True] and site.seen("/") and not service.requests


async def test_a_run_that_starts_on_one_may_open_others(browser, site, service):
    await Agent(ScriptedModel(goto(service.url), DONE), browser=browser).run("Look.", url=site.page("Home"))
    assert service.seen("/")


async def test_history_does_not_lead_to_one(browser, site, service):
    page = await browser.new_page(service.url)
    for url in (site.page("Home"), service.other):
        await page.goto(url)
    await page.back()
    result = await Agent(ScriptedModel(("back", {}), ("forward", {}), DONE), browser=browser).run("Look.")
    assert refusals(result) == [True, True] and page.url == f"{site.url}/"


async def test_a_name_lasts_for_its_conversation_only(browser, site):
    visit = goto(site.page("Home")), goto("about:blank"), DONE
    agent = Agent(ScriptedModel(DONE, *visit, *visit), browser=browser)
    first = await agent.run(f"The shop is at {site.url}.")
    assert refusals(await agent.run("Open it.", after=first)) == [False, False]
    assert refusals(await agent.run("Open it.")) == [True, False]


async def test_a_flow_opens_what_it_recorded_but_not_what_it_reads_from_a_page(browser, site, service, tmp_path):
    read = {"@1": {"spots": [{"line": "Next: %?%"}]}}
    steps = [{"tool": "goto", "args": {"url": "%shop%/"}}, {"tool": "goto", "args": {"url": "%@1%"}, "reads": read}]
    flow = {"format": "webhand-flow", "version": 1, "task": "Look.", "variables": ["shop"], "steps": steps}
    (path := tmp_path / "flow.json").write_text(json.dumps(flow))
    site["/"] = f"<p>Next: {service.url}"
    result = await Agent("none", browser=browser).run("Look.", flow=path, variables={"shop": site.url})
    assert "private address" in result.error and site.seen("/") and not service.requests


async def test_a_flow_opens_what_its_code_names_but_not_what_a_comment_does(browser, site, service, tmp_path):
    site["/"] = f"<p>{service.url}"
    (path := tmp_path / "flow.py").write_text(f'# webhand-flow 2\ngoto("{site.url}")\n# {service.url}\ngoto(text())')
    result = await Agent("none", browser=browser).run("Look.", flow=path)
    assert "line 4" in result.error and "private address" in result.error and site.seen("/") and not service.requests
