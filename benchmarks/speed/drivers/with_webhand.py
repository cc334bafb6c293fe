import re
import tempfile
from contextlib import asynccontextmanager

from common import ARGUMENTS, BASE, CHROMIUM, TASK, main, memory, timed

from webhand import Browser, Toolbox


class System:
    def __init__(self, box):
        self.box = box

    async def call(self, name, **args):
        result = await self.box.call(name, args)
        assert result.ok, result.text
        return result.text

    async def goto(self, url):
        await self.call("goto", url=url)

    async def evaluate(self, script):
        await self.box.browser.page.evaluate(script)

    async def view(self):
        return await self.call("snapshot")

    async def whole(self):
        return (await self.box.browser.page.snapshot(budget=None)).text

    def target(self, view, name):
        return re.search(rf'\[(e\d+)\] \w+ "{name}"', view)[1]

    async def click(self, target):
        return await self.call("click", target=target)

    async def fill(self, target, value):
        return await self.call("fill", target=target, value=value)

    async def memory(self):
        return memory()


@asynccontextmanager
async def system():
    async with Toolbox(browser=Browser(executable=CHROMIUM)) as box:
        yield System(box)


async def run(**options):
    from webhand import Agent

    async def once():
        agent = Agent("openai-chat:gpt-5.4", browser=Browser(executable=CHROMIUM))
        result = await agent.run(TASK.format("person-1"), url=BASE + "/form", **options)
        assert result.success, result

    await once()  # for the imports
    return {"run": [(await timed(once()))[0] for _ in range(int(ARGUMENTS[0]))]}


async def replay():
    from webhand import Agent

    task = TASK.format("person-1")
    with tempfile.TemporaryDirectory() as folder:

        async def once():
            agent = Agent("openai-chat:gpt-5.4", browser=Browser(executable=CHROMIUM))
            return await agent.run(task, url=BASE + "/form", flow=f"{folder}/flow.py", variables=variables)

        variables = {f"field{n}": value for n, value in enumerate(ARGUMENTS[1:])}
        await once()
        samples = [await timed(once()) for _ in range(int(ARGUMENTS[0]))]
    assert all(result.success and not result.usage.requests for _, result in samples), samples
    return {"replay": [milliseconds for milliseconds, _ in samples]}


main(system, run=run, replay=replay)
