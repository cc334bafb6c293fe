"""What each system is asked to do, written once. A driver runs in its system's own environment:

    python drivers/NAME.py JOB BASE_URL CHROMIUM [ARGUMENT...]

and prints one line of JSON, which maps a row's name to its samples. Times are in milliseconds.
"""

import asyncio
import itertools
import json
import os
import sys
import time

JOB, BASE, CHROMIUM, *ARGUMENTS = sys.argv[1:]
VIEWPORT = {"width": 1280, "height": 800}
PAGES = {
    "form": ("/form", 9),
    "article": ("/howto/regex.html", 7),
    "long page": ("/library/stdtypes.html", 5),
    "table": ("/table/10000", 3),
}
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
TASK = "Register {}: fill in all twelve fields, and submit the form."


async def timed(work):
    started = time.perf_counter()
    value = await work
    return 1000 * (time.perf_counter() - started), value


def report(rows):
    print("\n" + json.dumps(rows), flush=True)


def memory(own=True):
    """MiB held by this process and its children, but for Chromium's."""
    import psutil

    me = psutil.Process()
    processes = [*([me] if own else []), *me.children(recursive=True)]
    return sum(one.memory_info().rss for one in processes if "chromium" not in one.name()) / 2**20


async def browse(system):
    """Views and actions. Each is checked: a view must show the latest change, and an action's view its effect."""
    rows, stamps = {}, itertools.count(1)

    async def views(view, count):
        samples = []
        for _ in range(count):
            stamp = f"Stamp{next(stamps)}x"
            await system.evaluate(f"(document.querySelector('h1').textContent = '{stamp}', {DRAWN})")
            milliseconds, text = await timed(view())
            if text.startswith(getattr(system, "gave_up", ())):  # at a time limit of its own; the row stays empty
                return []
            assert stamp in text, text[:2000]
            samples.append(milliseconds)
        return samples

    await system.goto(BASE + "/form")
    view = await system.view()
    count, field = system.target(view, "Count"), system.target(view, "Email")
    for number in range(1, 12):
        milliseconds, text = await timed(system.click(count))
        assert f"Clicked {number} times" in text, text
        rows.setdefault("click", []).append(milliseconds)
        milliseconds, text = await timed(system.fill(field, value := f"twenty-letters-{number:05}"))
        assert value in text, text
        rows.setdefault("fill", []).append(milliseconds)
    for name, (path, count) in PAGES.items():
        await system.goto(BASE + path)
        rows[f"view: {name}"] = await views(system.view, count)
        if name == "table":
            rows["memory"] = [await system.memory()]
    for name, (path, count) in PAGES.items() if hasattr(system, "whole") else ():
        await system.goto(BASE + path)
        rows[f"whole: {name}"] = await views(system.whole, count)
    return {name: samples for name, samples in rows.items() if samples}


async def start(system):
    await system.goto(BASE + "/form")
    assert "Register" in await system.view()
    since = getattr(system, "spawned", None) or float(os.environ["SPAWNED"])
    return {"start": [1000 * (time.time() - since)]}


def main(system, **jobs):
    async def run():
        if JOB in jobs:
            return report(await jobs[JOB]())
        async with system() as running:
            report(await {"browse": browse, "start": start}[JOB](running))

    asyncio.run(run())
