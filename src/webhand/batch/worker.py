"""A process that helps with the batches in a PostgreSQL database."""

from webhand.batch.database import Database
from webhand.batch.job import Job, Kit
from webhand.batch.lead import Watcher
from webhand.batch.ledger import Ledger, open_batches, prepare
from webhand.batch.shift import TICK, Shift, Stop, check_model, pause
from webhand.errors import UsageError
from webhand.view.text import clip


async def work(address: str, kit: Kit, concurrency: int, once: bool, watcher: Watcher, stop: Stop) -> None:
    """Serve one batch after another. It raises, having taken no row, if it lacks something for each that is open."""
    database, holdings = Database(address), kit.holdings()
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
            task = repr(clip(kit.mask(kit.restore(jobs[id].task)), 100))
            if lacks[id]:
                raise UsageError(f"The batch {task} needs {', '.join(lacks[id])}, which this worker lacks.")
            await check_model(kit.agent(jobs[id]).model, jobs[id])
            watcher.say(f"Working on {task}.")
            shift = Shift(Ledger(database, id), jobs[id], kit, concurrency, stop)
            await _serve(shift, watcher)
            spent |= {id: jobs[id]} if shift.limit else {}
            if once:
                return


async def _serve(shift: Shift, watcher: Watcher) -> None:
    shift.counted = watcher.counted
    async with shift.open():
        await shift.serve(lambda: bool(shift.ledger.state().open) and shift.ledger.job() == shift.job)
