"""One process's part in a batch: it runs rows, and keeps watch over the other processes."""

import asyncio
import tempfile
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import wait
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from webhand.batch.input.columns import placeholders
from webhand.batch.job import Job, WorkerResources
from webhand.batch.queue import Queue
from webhand.batch.results import RowResult, Status
from webhand.batch.store import CUT_OFF, BatchStore
from webhand.errors import UsageError, WebhandError
from webhand.models.client import Client
from webhand.models.default_model import NO_MODEL
from webhand.records.events import CallStarted, Event
from webhand.records.steps import Reason

TICK = 0.25  # seconds between looks at what other processes have done
GRACE = 5  # seconds that rows under way get to finish after Ctrl-C
ALIKE = 3  # errors in a row, after which the provider or the check is at fault rather than the rows


class Stop:
    """The user's wish to stop: first once the rows under way are done, and then at once."""

    def __init__(self) -> None:
        self.soon, self.now = asyncio.Event(), asyncio.Event()

    def __call__(self) -> None:
        if self.soon.is_set():
            self.now.set()
        self.soon.set()
        asyncio.get_running_loop().call_later(GRACE, self.now.set)


async def pause(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


class RowRunner:
    """`counted` is told how each row ended. A fault of the set-up ends the shift, and is raised when it has."""

    def __init__(self, store: BatchStore, job: Job, resources: WorkerResources, concurrency: int, stop: Stop) -> None:
        self.store, self.job, self._resources, self._concurrency, self._stop = store, job, resources, concurrency, stop
        self.id = uuid.uuid4().hex
        self.counted: Callable[[int, RowResult], object] = lambda number, outcome: None
        self.limit: str | None = None  # why the cost limit lets no more rows begin
        self._agent = resources.agent(job)
        self._keeper = self._agent.browser.fork()  # so that Chromium outlasts the gaps between rows
        self._queue = Queue(store, self.id, self._take if concurrency else None)
        self._loop = asyncio.get_running_loop()
        self._slots = asyncio.Semaphore(max(1, concurrency))
        self._news, self._closed = asyncio.Event(), asyncio.Event()
        self._fault: BaseException | None = None
        self._ending = False
        self._next_start = 0.0
        self._running = self._alike = 0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            self._flow = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="webhand-")), "flow.json")
            await stack.enter_async_context(self._agent)
            await stack.enter_async_context(self._keeper)
            self.store.database.hold(self.id)
            stack.callback(self.store.database.release, self.id)
            self.store.join(self.id, self._concurrency)
            stack.callback(self.store.interrupt, self.id)
            stopper = asyncio.create_task(self._stop.now.wait())
            stopper.add_done_callback(lambda _: self._agent.stop())
            stack.callback(stopper.cancel)
            yield
        if self._fault:
            raise self._fault

    @property
    def going(self) -> bool:
        return not (self._ending or self._fault or self.limit or self._stop.soon.is_set())

    async def record(self, flow: Path) -> None:
        """Run rows one at a time, until one has succeeded and so written the flow."""
        while self.going and not flow.exists():
            rows = [*self.store.waiting(1, queued=True), *self.store.waiting(1, queued=False)]
            if not rows:
                return
            await self._attempt(min(rows)[0], flow)

    async def serve(self, tick: Callable[[], bool]) -> None:
        """Take rows from the queue until none is left, or until `tick`, which is called on a thread, says False."""
        if not self.going:
            return
        if self.job.flow:
            self._flow.write_text(self.job.flow, "utf-8")  # a copy, which no edit of the user's file can disturb
        starting = asyncio.create_task(asyncio.to_thread(self._queue.start, self.job.rate))
        try:
            if self._concurrency:
                await self._keeper.start()
            await starting
            while self.going:
                more = await asyncio.to_thread(self._watch, tick)
                if not more:
                    break
                await pause(TICK, self._news)
                self._news.clear()
        finally:
            self._ending = True
            await asyncio.wait([starting])
            while self._running:
                self._news.clear()
                await self._news.wait()
            await asyncio.to_thread(self._queue.stop)
            self._closed.set()
            await asyncio.sleep(0)  # for the rows in hand to be given up

    def _watch(self, tick: Callable[[], bool]) -> bool:
        store = self.store
        store.database.check()
        for worker in interrupt_dead(store, but=self.id):
            self._queue.recover(worker)
            store.forget(worker)
        self._queue.feed()
        return tick() and self._affordable() and store.has(Status.PENDING, Status.RUNNING)

    def _affordable(self) -> bool:
        if self.job.max_cost is not None and self.store.has(Status.PENDING):
            state = self.store.state()
            if state.unpriced:
                self.limit = "The model's price is not known, so --max-cost cannot be kept."
            elif state.spent >= self.job.max_cost:
                self.limit = f"The limit of ${self.job.max_cost:g} was reached. Raise --max-cost to go on."
        return not self.limit

    def _take(self, number: int) -> bool:
        async def turn() -> bool:
            async with self._slots:
                if await self._attempt(number, self._flow if self.job.flow else None):
                    return True
            await self._closed.wait()  # to hand it back now would only bring the next
            return False

        taken = asyncio.run_coroutine_threadsafe(turn(), self._loop)
        wait([taken])
        if taken.cancelled() or not taken.result():
            return False
        self._queue.wake()
        return True

    async def _attempt(self, number: int, flow: Path | None) -> bool:
        """Whether the row is dealt with. If not, it is still pending."""
        if not self.going:
            return False
        self._running += 1
        try:
            await self._keeper.start()  # again, if Chromium has crashed
            await self._keep_pace()
            if not (await asyncio.to_thread(self._affordable) and self.going):
                return False
            row = await asyncio.to_thread(self.store.begin, number, self.id)
            if row is None:
                return self.id in await asyncio.to_thread(self.store.workers)
            outcome = await self._run(row, flow)
            await asyncio.to_thread(self.store.end, number, self.id, outcome)
            self.counted(number, outcome)
            return outcome.status is not Status.PENDING
        except Exception as error:  # noqa: BLE001 - DBOS would swallow it; `open` raises it again
            self._fault = self._fault or error
            return False
        finally:
            self._running -= 1
            if not self._running:
                self._news.set()

    async def _keep_pace(self) -> None:
        """The queue paces rows as it hands them out; but they may then wait together, or not come from it."""
        if self.job.rate:
            start = max(self._loop.time(), self._next_start)
            self._next_start = start + 60 / self.job.rate
            await pause(start - self._loop.time(), self._stop.soon)

    async def _run(self, row: dict[str, str], flow: Path | None) -> RowResult:
        job, resources, acted = self.job, self._resources, False

        def note(event: Event) -> None:
            nonlocal acted
            acted = acted or isinstance(event, CallStarted)

        options: dict[str, Any] = {"flow": flow, "isolated": True, "update_flow": False, "on_event": note}
        options["url"] = job.url and resources.restore(job.url)
        options["variables"] = {name: resources.restore(value) for name, value in (job.variables | row).items()}
        try:
            result = await self._agent.run(resources.restore(job.task), **resources.run_arguments, **options)
        except WebhandError as error:
            own_address = isinstance(error, UsageError) and row.keys() & placeholders(job.url or "")
            if not own_address:
                self._fault = self._fault or error
            if acted:
                return RowResult(Status.INTERRUPTED, None, f"{resources.mask(str(error))} {CUT_OFF}")
            if own_address:
                return RowResult(Status.FAILED, None, resources.mask(str(error)), 0)
            return RowResult(Status.PENDING, cost=0)
        cost = result.usage.cost
        if result.reason is Reason.STOPPED:
            return RowResult(Status.INTERRUPTED, None, CUT_OFF, cost)
        broken_check = result.reason is Reason.ERROR and (result.error or "").startswith("check raised")
        self._alike = self._alike + 1 if broken_check or result.reason is Reason.MODEL_ERROR else 0
        if self._alike >= ALIKE:
            self._fault = self._fault or WebhandError(f"{ALIKE} rows in a row failed alike. {result.error}")
        return RowResult(Status.SUCCESS if result.success else Status.FAILED, result.shown_output, result.error, cost)


async def check_model(name: str, job: Job) -> None:
    """Raise for a missing key or price, which would otherwise show only in the middle of a row."""
    if name == NO_MODEL or name.startswith("local:") or (job.max_cost is None and not job.flow):
        return
    model = await asyncio.wrap_future(Client(name).preload())
    if job.max_cost is not None:
        from pydantic_ai.messages import ModelResponse

        try:
            ModelResponse([], model_name=model.model_name, provider_name=model.system).cost()
        except LookupError:
            raise UsageError(f"The price of {name} is not known, so --max-cost cannot be kept.") from None


def interrupt_dead(store: BatchStore, but: str = "") -> list[str]:
    """Mark the rows that were under way in processes that have ended, and name those processes."""
    dead = [worker for worker in store.workers() if worker != but and store.database.hold(worker)]
    for worker in dead:
        store.interrupt(worker)
        store.database.release(worker)
    return dead
