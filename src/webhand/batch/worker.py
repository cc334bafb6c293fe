"""A process that helps with the batches in a PostgreSQL database."""

from webhand.batch.coordinator import BatchWatcher
from webhand.batch.database import BatchDatabase
from webhand.batch.job import Job, WorkerResources
from webhand.batch.row_runner import POLL_INTERVAL, RowRunner, StopRequest, check_model, pause
from webhand.batch.store import BatchStore, create_tables, open_batches
from webhand.errors import UsageError
from webhand.view.text import clip


async def work(
    address: str, resources: WorkerResources, concurrency: int, once: bool, watcher: BatchWatcher, stop: StopRequest
) -> None:
    """Run the rows of one open batch after another, until `stop` or, with `once`, the end of the first.

    Raises:
        UsageError: Every open batch needs something that this worker lacks. No row of those has been taken.
    """
    database, capabilities = BatchDatabase(address), resources.capabilities()
    with database.open():
        create_tables(database)
        watcher.say("Waiting for rows.")
        over_cost_limit: dict[str, Job] = {}
        while not stop.soon.is_set():
            jobs = {
                id: job
                for id, job in open_batches(database).items()
                if not job.has_settings_of(over_cost_limit.get(id))
            }
            missing = {id: [need for need in job.needs if need not in capabilities] for id, job in jobs.items()}
            if not jobs:
                await pause(2 * POLL_INTERVAL, stop.soon)
                continue
            id = min(jobs, key=lambda id: len(missing[id]))
            task = repr(clip(resources.mask(resources.restore_secrets(jobs[id].task)), 100))
            if missing[id]:
                raise UsageError(f"The batch {task} needs {', '.join(missing[id])}, which this worker lacks.")
            await check_model(resources.agent(jobs[id]).model, jobs[id])
            watcher.say(f"Working on {task}.")
            runner = RowRunner(BatchStore(database, id), jobs[id], resources, concurrency, stop)
            await _serve(runner, watcher)
            over_cost_limit |= {id: jobs[id]} if runner.limit_message else {}
            if once:
                return


async def _serve(runner: RowRunner, watcher: BatchWatcher) -> None:
    runner.row_ended, runner.say = watcher.row_ended, watcher.say
    async with runner.open():
        await runner.serve(lambda: bool(runner.store.state().open) and runner.job.has_settings_of(runner.store.job()))
