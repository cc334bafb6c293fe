"""Many runs at once, with faults at random moments, judged by the site's own log.

    python benchmarks/soak.py [--runs 1000] [--at-once 8] [--seed 0]

A scripted model places one order a run in a shop on loopback. The seed fixes each run's fault, and the event and
delay that it follows; what the browser is doing by then is up to the machine. Exits with 1 if a promise was broken.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import psutil
from pydantic_ai.exceptions import ModelHTTPError

from webhand import Agent, Browser, Context, WebhandError, tool
from webhand.records.steps import Reason, RunResult
from webhand.testing import ScriptedModel, Seen

FAULTS = {"none": 40, "crash": 14, "kill": 2, "hang": 7, "hang_sync": 7, "model_busy": 8, "model_down": 8, "stop": 14}
HANG = 90  # seconds after which a run counts as hung
WARM_UP = 100  # runs
MEMORY_GROWTH = 0.10
FORM = '<form method="post"><label>Item <input name="item"></label><button>Order</button></form>'


@dataclass
class Job:
    """One run: what is to go wrong, and what was done."""

    number: int
    fault: str
    moment: int  # the event, or the request to the model, that the fault follows
    delay: float
    injected: bool = False
    reservations: int = 0
    requests: int = 0
    events: int = 0
    steps: int = 0

    @property
    def item(self) -> str:
        return f"item-{self.number}"


@dataclass
class Shop:
    orders: Counter[str] = field(default_factory=Counter)

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            page = FORM
            if head.startswith("post"):
                body = await reader.readexactly(int(head.partition("content-length:")[2].split()[0]))
                item = dict(parse_qsl(body.decode())).get("item", "")
                self.orders[item] += 1
                page = f"<h1>Ordered {item}.</h1>"
            writer.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<!doctype html>{page}".encode())
        writer.close()


@tool(timeout=0.5)
async def reserve(context: Context) -> str:
    """Reserve the item."""
    context.deps.reservations += 1
    if context.deps.fault == "hang":
        context.deps.injected = True
        await asyncio.Event().wait()
    return "Reserved."


@tool(timeout=0.5)
def reserve_sync(context: Context) -> str:
    """Reserve the item, and block."""
    context.deps.reservations += 1
    context.deps.injected = True
    context.cancelled.wait()
    return "Reserved."


def reply(job: Job, seen: Seen) -> Any:
    """A model that asks for each step once, and claims only what it was shown."""
    job.requests += 1
    if job.fault.startswith("model") and job.requests == job.moment % 4 + 1:
        job.injected = True
        raise ModelHTTPError(503 if job.fault == "model_busy" else 400, "scripted")
    job.steps += 1
    return [
        ("fill", {"target": "input", "value": job.item}),
        ("reserve_sync" if job.fault == "hang_sync" else "reserve", {}),
        ("click", {"target": "button"}),
        ("done", {"output": job.item, "success": f"Ordered {job.item}." in seen.text}),
    ][min(job.steps, 4) - 1]


def untruths(job: Job, result: RunResult[str], orders: int, disturbed: bool) -> Iterator[str]:
    fault = job.fault if job.injected else "none"
    calls = {call.name: call.result for step in result.steps for call in step.calls}
    if orders > ("click" in calls) or job.reservations > 1:
        yield f"ran too often: {orders} orders, {job.reservations} reservations"
    if result.success and not (orders and result.output == job.item):
        yield "succeeded with no order"
    if not result.success and not result.error:
        yield "failed and gave no reason"
    if (click := calls.get("click")) and click.ok and orders and not click.data.changed:
        yield f"an order was placed by a click that changed nothing: {click.text}"
    reserved = calls.get("reserve") or calls.get("reserve_sync")
    if reserved and reserved.ok and (not job.reservations or fault.startswith("hang")):
        yield "a reservation that never ended was reported as made"
    expected = {"model_down": {Reason.MODEL_ERROR}, "stop": {Reason.STOPPED, Reason.DONE}}.get(fault, {Reason.DONE})
    if disturbed or fault == "crash":
        expected = expected | {Reason.GAVE_UP, Reason.ERROR}
    if result.reason not in expected:
        yield f"ended as {result.reason}: {result.error} {[one.error for one in calls.values() if one and one.error]}"


class Soak:
    def __init__(self, browser: Browser, shop: Shop, url: str, at_once: int) -> None:
        self.shop, self.url = shop, url
        self.broken: list[str] = []
        self.faults: Counter[str] = Counter()
        self.endings: Counter[str] = Counter()
        self._kills = 0
        self._lanes = []
        for _ in range(at_once):
            model = ScriptedModel()
            self._lanes.append((Agent(model, tools=[reserve, reserve_sync], browser=browser.fork()), model))

    async def work(self, jobs: Iterator[Job]) -> None:
        async def lane(agent: Agent, model: ScriptedModel) -> None:
            for job in jobs:
                model.turns, model.requests = [lambda seen, job=job: reply(job, seen)] * 10, []
                self.broken += [f"run {job.number} ({job.fault}): {what}" for what in await self._run(agent, job)]
                self.faults[job.fault if job.injected else "none"] += 1

        await asyncio.gather(*(lane(*one) for one in self._lanes))

    async def _run(self, agent: Agent, job: Job) -> list[str]:
        due, kills = asyncio.Event(), self._kills

        def count(_: object) -> None:
            job.events += 1
            if job.events > job.moment:
                due.set()

        injecting = asyncio.create_task(self._inject(agent, job, due))
        running = asyncio.create_task(agent.run("Order the item.", url=self.url, deps=job, on_event=count))
        ended, _ = await asyncio.wait([running], timeout=HANG)
        injecting.cancel()
        if not ended:
            running.cancel()
            return [f"hung for {HANG} s"]
        if error := running.exception():
            return [f"raised {error!r}"]
        result = running.result()
        self.endings[result.reason.value] += 1
        # A kill counts twice, when it begins and when it is over, so an odd count means that one is under way.
        disturbed = self._kills != kills or kills % 2 == 1
        return list(untruths(job, result, self.shop.orders[job.item], disturbed))

    async def _inject(self, agent: Agent, job: Job, due: asyncio.Event) -> None:
        await due.wait()
        await asyncio.sleep(job.delay)
        if job.fault == "stop":
            job.injected = True
            agent.stop()
        elif job.fault == "crash" and agent.browser.pages:
            job.injected = True
            with suppress(WebhandError):
                await agent.browser.page.cdp.send("Page.crash")
        elif job.fault == "kill" and agent.browser.pages and self._kills % 2 == 0:
            root = agent.browser.page.cdp.connection.root
            with suppress(WebhandError, psutil.NoSuchProcess):
                about = (await root.send("SystemInfo.getProcessInfo"))["processInfo"]
                if self._kills % 2 == 0:
                    psutil.Process(next(one["id"] for one in about if one["type"] == "browser")).kill()
                    job.injected, self._kills = True, self._kills + 1
                    root.on("ended", lambda _: setattr(self, "_kills", self._kills + 1))


def plan(runs: int, seed: int) -> list[Job]:
    rng = random.Random(seed)
    faults = rng.choices(list(FAULTS), list(FAULTS.values()), k=runs)
    return [Job(number, fault, rng.randrange(10), rng.random() * 0.1) for number, fault in enumerate(faults)]


def memory() -> int:
    gc.collect()
    return int(psutil.Process().memory_info().rss)


async def soak(jobs: list[Job], at_once: int, temp: Path) -> dict[str, Any]:
    """`temp` is the TMPDIR in force, which nothing else may use."""
    me, shop, loop = psutil.Process(), Shop(), asyncio.get_running_loop()
    descriptors, tasks, unhandled = me.num_fds(), asyncio.all_tasks(), []
    loop.set_exception_handler(lambda _, about: unhandled.append(f"{about['message']}: {about.get('exception')!r}"))
    async with await asyncio.start_server(shop.answer, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with Browser(allowed_domains=[url]) as browser:
            await browser.start()
            test, warm = Soak(browser, shop, url, at_once), min(WARM_UP, len(jobs) // 2)
            await test.work(iter(jobs[:warm]))
            before = memory()
            await test.work(iter(jobs[warm:]))
            after = memory()
    if others := asyncio.all_tasks() - tasks:  # the shop's, which have yet to see their connections close
        others = (await asyncio.wait(others, timeout=5))[1]
    await asyncio.sleep(0)  # a transport closes its descriptor on the loop's next turn
    everyone = psutil.process_iter(["cmdline", "environ"])
    left = {
        "processes": sum(f"{temp}/" in str(one.info) for one in everyone) + len(me.children()),
        "descriptors": max(me.num_fds() - descriptors, 0),
        "temporary files": len(list(temp.iterdir())),
        "tasks": len(others),
    }
    broken = [*test.broken, *unhandled, *(f"{count} {what} left" for what, count in left.items() if count)]
    broken += [f"{item} was ordered {count} times" for item, count in shop.orders.items() if item and count > 1]
    if after > before * (1 + MEMORY_GROWTH):
        broken.append(f"memory grew by {after / before - 1:.0%}")
    megabytes = {f"after {warm}": round(before / 2**20, 1), f"after {len(jobs)}": round(after / 2**20, 1)}
    return {"faults": test.faults, "endings": test.endings, "left": left, "MiB": megabytes, "broken": broken}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("--runs", 1000), ("--at-once", 8), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="soak") as temp:
        os.environ["TMPDIR"] = tempfile.tempdir = temp
        report = asyncio.run(soak(plan(options.runs, options.seed), options.at_once, Path(temp)))
    print(json.dumps(report, indent=2))
    return bool(report["broken"])


if __name__ == "__main__":
    sys.exit(main())
