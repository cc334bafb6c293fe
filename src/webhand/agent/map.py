"""Many runs of one task in one Chromium."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from webhand.agent.supervision import STOPPED
from webhand.errors import UsageError, WebhandError
from webhand.models.usage import Usage
from webhand.records.steps import Reason, RunResult


async def run_many(
    run: Callable[[Mapping[str, object]], Awaitable[RunResult[Any]]],
    inputs: Iterable[Mapping[str, object]],
    concurrency: int,
    is_needed: Callable[[str], bool],
    alone: Callable[[], bool],
    stopped: asyncio.Event,
) -> list[RunResult[Any]]:
    """Results in the order of the inputs. While `alone()` holds, they run one at a time."""
    rows = list(inputs)
    if not (isinstance(concurrency, int) and concurrency > 0):
        raise UsageError(f"concurrency is a whole number above 0, not {concurrency!r}.")
    if not all(isinstance(row, Mapping) for row in rows):
        raise UsageError("Each input is a dict of variables, such as {'name': 'Ada'} for %name% in the task.")
    results: dict[int, RunResult[Any]] = {}
    needed = set(filter(is_needed, {name for row in rows for name in row}))
    lacks = {index: min(needed - row.keys()) for index, row in enumerate(rows) if needed - row.keys()}
    waiting = (turn for turn in enumerate(rows) if turn[0] not in lacks)

    async def work(going: Callable[[], bool]) -> None:
        while going() and not stopped.is_set() and (turn := next(waiting, None)):
            index, row = turn
            try:
                results[index] = await run(row)
            except WebhandError as error:
                if not results:
                    raise
                results[index] = _not_run(Reason.ERROR, str(error))  # one bad row must not lose the others' results

    await work(alone)
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(concurrency, len(rows))):
                group.create_task(work(lambda: True))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    for index, name in lacks.items():
        results[index] = _not_run(Reason.ERROR, f"Not run: this input lacks the variable {name}, which others have.")
    return [results.get(index) or _not_run(Reason.STOPPED, STOPPED) for index in range(len(rows))]


def _not_run(reason: Reason, error: str) -> RunResult[Any]:
    return RunResult(None, False, False, reason, error, [], Usage(), [], 0)
