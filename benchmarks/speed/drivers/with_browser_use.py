import os
import re
from contextlib import asynccontextmanager

from browser_use import Agent, BrowserSession, ChatOpenAI, Tools
from common import ARGUMENTS, BASE, CHROMIUM, TASK, VIEWPORT, main, memory, timed


def new_browser():
    return BrowserSession(
        executable_path=CHROMIUM,
        headless=True,
        viewport=VIEWPORT,
        chromium_sandbox=os.geteuid() != 0,
        enable_default_extensions=False,
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],  # its blank tab fetches a logo
    )


class System:
    gave_up = "Empty DOM tree"

    def __init__(self, browser):
        self.browser, self.tools, self.goto = browser, Tools(), browser.navigate_to
        self.Action = self.tools.registry.create_action_model()

    async def evaluate(self, script):
        await (await self.browser.get_current_page()).evaluate(f"() => {script}")

    async def view(self):
        state = await self.browser.get_browser_state_summary(include_screenshot=False)
        return state.dom_state.llm_representation()

    def target(self, view, name):
        return int(re.search(rf"\[(\d+)\]<(?:input[^>]*={name}\b|button[^>]*>\s*{name})", view)[1])

    async def act(self, **action):
        result = await self.tools.act(self.Action(**action), self.browser)
        assert not result.error, result.error
        return await self.view()

    async def click(self, target):
        return await self.act(click={"index": target})

    async def fill(self, target, value):
        return await self.act(input={"index": target, "text": value})

    async def memory(self):
        return memory()


@asynccontextmanager
async def system():
    browser = new_browser()
    await browser.start()
    try:
        yield System(browser)
    finally:
        await browser.kill()


async def register(person, flash=False):
    agent = Agent(
        TASK.format(f"person-{person}"),
        ChatOpenAI("gpt-5.4"),
        browser=new_browser(),
        initial_actions=[{"navigate": {"url": BASE + "/form"}}],
        flash_mode=flash,
        use_judge=False,  # one more request, which webhand does not make
    )
    return (await agent.run(max_steps=50)).is_successful()


async def run(flash=False):
    samples = [await timed(register(1, flash)) for _ in range(int(ARGUMENTS[0]) + 1)]
    assert all(success for _, success in samples)
    return {"run": [milliseconds for milliseconds, _ in samples[1:]]}


async def batch():
    return {"done": sum([bool(await register(person)) for person in ARGUMENTS])}


main(system, run=run, flash=lambda: run(flash=True), batch=batch)
