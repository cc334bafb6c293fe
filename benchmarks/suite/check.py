"""The self-check: each judge must accept the task done through the real pages, and refuse it undone or with damage."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from playwright.async_api import Browser, Error, async_playwright

from benchmarks.speed.systems import CHROMIUM
from benchmarks.suite.installing import CACHE
from benchmarks.suite.systems import LOOPBACK_ONLY
from benchmarks.suite.task import Ending, Task


async def check(tasks: Sequence[Task]) -> bool:
    """Print what is wrong with each task. True if nothing is."""
    sound = True
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=[LOOPBACK_ONLY])
        for task in tasks:
            problems = await _problems(browser, task)
            print(f"{task.id}: {'; '.join(problems) or 'ok'}", flush=True)
            sound = sound and not problems
    return sound


async def _problems(browser: Browser, task: Task) -> list[str]:
    problems, requested = [], set()
    with task.application.running() as application:
        before = application.records()
        if not task.faults(before, before, Ending(True, "Done.", "done")):
            problems.append("passes when nothing was done")

        async with await browser.new_context(base_url=application.url, viewport={"width": 1280, "height": 800}) as tabs:
            tabs.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
            page = await tabs.new_page()
            await page.goto(task.path)
            try:
                output = await task.solution(page, application)
            except (Error, AssertionError) as error:
                await page.screenshot(path=(picture := CACHE / f"{task.id}.png"))
                return [f"its solution stopped at {page.url} (see {picture}): {error}"]
        ending = Ending(False, output, "gave_up") if task.kind == "impossible" else Ending(True, output, "done")
        problems += [f"fails when solved: {fault}" for fault in task.faults(before, application.records(), ending)[:5]]

        application.damage()
        if not task.faults(before, application.records(), ending):
            problems.append("passes with collateral damage")
    return problems + [f"a page sent a request to {host}" for host in requested - {"127.0.0.1", None}]
