"""One process's part in a batch: it runs rows, and recovers those of processes that have died."""

import asyncio
import tempfile
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import wait
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from webhand.batch.columns import placeholders
from webhand.batch.job import Job, WorkerResources
from webhand.batch.queue import RowQueue
from webhand.batch.results import RowResult, Status
from webhand.batch.store import INTERRUPTED_MESSAGE, BatchStore
from webhand.errors import CheckError, UsageError, WebhandError
from webhand.models.client import Client
from webhand.models.default_model import NO_MODEL
from webhand.records.events import CallStarted, Event
from webhand.records.steps import Reason

POLL_INTERVAL = 0.25  # seconds between checks of the database for what other processes have done
STOP_GRACE = 5  # seconds that rows under way get to finish after Ctrl-C
MAX_REPEATED_ERRORS = 3  # this many model or check errors in succession stop the batch
MAX_RECORDINGS = 3  # after this many rows have succeeded without a flow being saved, the rest run without one


class StopRequest:
    """The user's request to stop. Call it on each Ctrl-C.

    Attributes:
        soon: Set by the first call. No more rows begin.
        now: Set by the second call, or `STOP_GRACE` seconds after the first. Running rows are interrupted.
    """

    def __init__(self) -> None:
        self.soon, self.now = asyncio.Event(), asyncio.Event()

    def __call__(self) -> None:
        if self.soon.is_set():
            self.now.set()
        self.soon.set()
        asyncio.get_running_loop().call_later(STOP_GRACE, self.now.set)


async def pause(seconds: float, event: asyncio.Event) -> None:
    """Sleep for `seconds`, or until `event` is set."""
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


class RowRunner:
    """Runs the rows of one batch in this process. Call `record` and `serve` inside `async with runner.open()`.

    Attributes:
        id: This process's id among the batch's workers.
        row_ended: Called with the number and the result of each row that was run here.
        say: Called with a message for the user.
        limit_message: Why the cost limit lets no more rows begin, once that is so.
    """

    def __init__(
        self, store: BatchStore, job: Job, resources: WorkerResources, concurrency: int, stop: StopRequest
    ) -> None:
        self.store, self.job, self._resources, self._concurrency, self._stop = store, job, resources, concurrency, stop
        self.id = uuid.uuid4().hex
        self.row_ended: Callable[[int, RowResult], object] = lambda number, row_result: None
        self.say: Callable[[str], object] = lambda line: None
        self.limit_message: str | None = None
        self._unsaved_flows = 0
        self._agent = resources.agent(job)
        self._idle_context = self._agent.browser.fork()  # keeps Chromium running between rows
        self._queue = RowQueue(store, self.id, self._run_queued_row if concurrency else None)
        self._loop = asyncio.get_running_loop()
        self._slots = asyncio.Semaphore(max(1, concurrency))
        self._idle, self._closed = asyncio.Event(), asyncio.Event()
        self._fatal_error: BaseException | None = None
        self._ending = False
        self._next_start = 0.0
        self._running = self._repeated_errors = 0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Register as a worker for the length of the block.

        An error that would make every row fail, such as a refused key, stops the runner. It is raised when the block
        ends.
        """
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._agent)
            await stack.enter_async_context(self._idle_context)
            self.store.database.try_lock(self.id)
            stack.callback(self.store.database.unlock, self.id)
            self.store.add_worker(self.id, self._concurrency)
            stack.callback(self.store.interrupt_rows, self.id)
            stopper = asyncio.create_task(self._stop.now.wait())
            stopper.add_done_callback(lambda _: self._agent.stop())
            stack.callback(stopper.cancel)
            yield
        if self._fatal_error:
            raise self._fatal_error

    @property
    def accepting_rows(self) -> bool:
        """Whether another row may begin."""
        return not (self._ending or self._fatal_error or self.limit_message or self._stop.soon.is_set())

    async def record(self, flow: Path) -> None:
        """Run rows one at a time until one succeeds and its flow is saved to this file."""
        while self.accepting_rows and not flow.exists():
            rows = [*self.store.waiting(1, queued=True), *self.store.waiting(1, queued=False)]
            if not rows:
                return
            if self._unsaved_flows >= MAX_RECORDINGS:
                self.say(f"{MAX_RECORDINGS} rows have saved no flow, so the model does each of the other rows.")
                return
            await self._attempt(min(rows)[0], flow)

    async def serve(self, tick: Callable[[], bool]) -> None:
        """Run rows from the queue until none is left, or `tick` returns False. `tick` is called on a thread."""
        if not self.accepting_rows:
            return
        starting = asyncio.create_task(asyncio.to_thread(self._queue.start, self.job.rate))
        try:
            if self._concurrency:
                await self._idle_context.start()
            await starting
            while self.accepting_rows:
                more = await asyncio.to_thread(self._poll, tick)
                if not more:
                    break
                await pause(POLL_INTERVAL, self._idle)
                self._idle.clear()
        finally:
            self._ending = True
            await asyncio.wait([starting])
            while self._running:
                self._idle.clear()
                await self._idle.wait()
            await asyncio.to_thread(self._queue.stop)
            self._closed.set()
            await asyncio.sleep(0)  # let the rows that wait on `_closed` return to the queue

    def _poll(self, tick: Callable[[], bool]) -> bool:
        """Recover dead workers' rows and refill the queue. Returns whether to go on."""
        store = self.store
        store.database.check_locks()
        for worker in interrupt_dead_workers(store, excluding=self.id):
            self._queue.recover(worker)
            store.remove_worker(worker)
        self._queue.feed()
        return tick() and self._within_cost_limit() and store.has(Status.PENDING, Status.RUNNING)

    def _within_cost_limit(self) -> bool:
        if self.job.max_cost is not None and self.store.has(Status.PENDING):
            state = self.store.state()
            if state.unpriced:
                self.limit_message = "The model's price is not known, so --max-cost cannot be kept."
            elif state.spent >= self.job.max_cost:
                self.limit_message = f"The limit of ${self.job.max_cost:g} was reached. Raise --max-cost to go on."
        return not self.limit_message

    def _run_queued_row(self, number: int) -> bool:
        """Called on one of the queue's threads. Returns False to leave the row to another worker."""

        async def run_in_slot() -> bool:
            async with self._slots:
                if await self._attempt(number):
                    return True
            # Hold the row until shutdown, or DBOS will deliver another.
            await self._closed.wait()
            return False

        taken = asyncio.run_coroutine_threadsafe(run_in_slot(), self._loop)
        wait([taken])
        if taken.cancelled() or not taken.result():
            return False
        self._queue.wake()
        return True

    async def _attempt(self, number: int, record_to: Path | None = None) -> bool:
        """Claim a row, run it and store its result. Returns False if the row is still pending."""
        if not self.accepting_rows:
            return False
        self._running += 1
        try:
            await self._idle_context.start()  # again, if Chromium has crashed
            await self._wait_for_rate_limit()
            if not (await asyncio.to_thread(self._within_cost_limit) and self.accepting_rows):
                return False
            row = await asyncio.to_thread(self.store.claim_row, number, self.id)
            if row is None:  # another worker has claimed it, or this worker was removed as dead
                return self.id in await asyncio.to_thread(self.store.workers)
            row_result = await (self._replay(row) if self.job.flow else self._run(row, record_to))
            await asyncio.to_thread(self.store.finish_row, number, self.id, row_result)
            self.row_ended(number, row_result)
            return row_result.status is not Status.PENDING
        except Exception as error:  # noqa: BLE001 - DBOS would swallow it; `open` raises it again
            self._fatal_error = self._fatal_error or error
            return False
        finally:
            self._running -= 1
            if not self._running:
                self._idle.set()

    async def _wait_for_rate_limit(self) -> None:
        """The queue has a rate limit too, but rows can bunch up after leaving it, and `record` bypasses it."""
        if self.job.rate:
            start = max(self._loop.time(), self._next_start)
            self._next_start = start + 60 / self.job.rate
            await pause(start - self._loop.time(), self._stop.soon)

    async def _replay(self, row: dict[str, str]) -> RowResult:
        """Run a row on its own copy of the newest flow, and store the revision if a model makes one.

        Of several rows that revise the same flow, the first wins. So a slow row cannot undo a later revision.
        """
        stored = await asyncio.to_thread(self.store.job)
        before = (stored and stored.current_flow) or self.job.flow or ""
        with tempfile.TemporaryDirectory(prefix="webhand-") as folder:
            (copy := Path(folder, "flow.py")).write_bytes(before.encode())
            row_result = await self._run(row, copy)
            after = copy.read_bytes().decode()
        if after != before:
            await asyncio.to_thread(
                self.store.change_job, lambda job: {"revision": after} if job.current_flow == before else {}
            )
        return row_result

    async def _run(self, row: dict[str, str], flow: Path | None) -> RowResult:
        job, resources, acted = self.job, self._resources, False

        def note(event: Event) -> None:
            nonlocal acted
            acted = acted or isinstance(event, CallStarted)

        options: dict[str, Any] = {"flow": flow, "isolated": True, "on_event": note}
        options["url"] = job.url and resources.restore_secrets(job.url)
        options["variables"] = {name: resources.restore_secrets(value) for name, value in (job.variables | row).items()}
        try:
            result = await self._agent.run(resources.restore_secrets(job.task), **resources.run_arguments, **options)
        except WebhandError as error:
            bad_row_url = isinstance(error, UsageError) and row.keys() & placeholders(job.url or "")
            if not bad_row_url:
                self._fatal_error = self._fatal_error or error
            if acted:
                return RowResult(Status.INTERRUPTED, None, f"{resources.mask(str(error))} {INTERRUPTED_MESSAGE}")
            if bad_row_url:
                return RowResult(Status.FAILED, None, resources.mask(str(error)), 0)
            return RowResult(Status.PENDING, cost=0)
        cost = result.usage.cost
        if result.flow_error:
            self._unsaved_flows += 1
            self.say(f"{'The flow was not revised' if job.flow else 'No flow was saved'}. {result.flow_error}")
        if result.reason is Reason.STOPPED:
            return RowResult(Status.INTERRUPTED, None, INTERRUPTED_MESSAGE, cost)
        broken_check = isinstance(result.cause, CheckError)
        self._repeated_errors = self._repeated_errors + 1 if broken_check or result.reason is Reason.MODEL_ERROR else 0
        if self._repeated_errors >= MAX_REPEATED_ERRORS:
            self._fatal_error = self._fatal_error or WebhandError(
                f"{MAX_REPEATED_ERRORS} rows in a row failed alike. {result.error}"
            )
        status = Status.SUCCESS if result.success else Status.UNCONFIRMED if result.unconfirmed else Status.FAILED
        return RowResult(status, result.shown_output, result.error, cost)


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


def interrupt_dead_workers(store: BatchStore, excluding: str = "") -> list[str]:
    """Find the workers that have died, mark their running rows as interrupted, and return the workers' ids.

    A live worker holds a lock named by its id, so one whose lock can be taken is dead.
    """
    dead = [worker for worker in store.workers() if worker != excluding and store.database.try_lock(worker)]
    for worker in dead:
        store.interrupt_rows(worker)
        store.database.unlock(worker)
    return dead
