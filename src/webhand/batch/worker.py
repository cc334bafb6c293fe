"""A process that helps with the batches in a PostgreSQL database."""

from webhand.batch.coordinator import BatchWatcher
from webhand.batch.database import Database
from webhand.batch.job import Job, WorkerResources
from webhand.batch.row_runner import TICK, RowRunner, Stop, check_model, pause
from webhand.batch.store import BatchStore, open_batches, prepare
from webhand.errors import UsageError
from webhand.view.text import clip


async def work(
    address: str, resources: WorkerResources, concurrency: int, once: bool, watcher: BatchWatcher, stop: Stop
) -> None:
    """Serve one batch after another. It raises, having taken no row, if it lacks something for each that is open."""
    database, holdings = Database(address), resources.holdings()
    with database.open():
        prepare(database)
        watcher.say("Waiting for rows.")
        spent: dict[str, Job] = {}
        while not stop.soon.is_set():
            jobs = {id: job for id, job in open_batches(database).items() if spent.get(id) != job}
            lacks = {id: [need for need in job.needs if need not in holdings] for id, job in jobs.items()}
            if not jobs:
                await pause(2 * TICK, stop.soon)
                continue
            id = min(jobs, key=lambda id: len(lacks[id]))
            task = repr(clip(resources.mask(resources.restore(jobs[id].task)), 100))
            if lacks[id]:
                raise UsageError(f"The batch {task} needs {', '.join(lacks[id])}, which this worker lacks.")
            await check_model(resources.agent(jobs[id]).model, jobs[id])
            watcher.say(f"Working on {task}.")
            runner = RowRunner(BatchStore(database, id), jobs[id], resources, concurrency, stop)
            await _serve(runner, watcher)
            spent |= {id: jobs[id]} if runner.limit else {}
            if once:
                return


async def _serve(runner: RowRunner, watcher: BatchWatcher) -> None:
    runner.counted = watcher.counted
    async with runner.open():
        await runner.serve(lambda: bool(runner.store.state().open) and runner.store.job() == runner.job)
