"""The memory that each concurrent run adds, with a page of the demo shop open in it: `python -m benchmarks.memory`."""

import asyncio

import psutil

from webhand import Agent
from webhand.demo import Shop
from webhand.testing import ScriptedModel, done


def held():
    """MiB of this process and Chromium's. Chromium's code, which they share, is left out."""
    me = psutil.Process()
    return sum(one.memory_full_info().uss for one in [me, *me.children(recursive=True)]) / 2**20


async def with_runs(count, url):
    all_open, readings = asyncio.Barrier(count), []

    async def turn(seen):
        if await all_open.wait() == 0:
            readings.append(held())
        await all_open.wait()
        return done("Seen.")

    results = await Agent(ScriptedModel(*[turn] * count)).map("Look.", [{}] * count, concurrency=count, url=url)
    assert all(result.success for result in results)
    return readings[0]


with Shop() as shop:
    one, many = (asyncio.run(with_runs(count, shop.url)) for count in (1, 17))
print(f"{one:.0f} MiB with one run, and {(many - one) / 16:.0f} MiB for each further one")
