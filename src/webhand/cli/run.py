"""`webhand run` and `webhand replay`."""

import asyncio
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from webhand.agent.agent import Agent
from webhand.agent.definition import Definition
from webhand.cli.options import SharedOptions, console_callbacks, served_tools
from webhand.cli.progress import Progress
from webhand.cli.signals import on_interrupt
from webhand.flows.file import UNNAMED_TASK, read_flow
from webhand.models.default_model import NO_MODEL
from webhand.policy.terminal import printable
from webhand.records.steps import RunResult


def run(
    task: str,
    /,
    *,
    url: str | None = None,
    json: bool = False,
    flow: Path | None = None,
    trace: Path | None = None,
    output: str | None = None,
    check: str | None = None,
    max_steps: int | None = None,
    timeout: float | None = None,
    shared: SharedOptions | None = None,
) -> int:
    """Have a model carry out a task in a browser.

    Args:
        task: What to do, in words.
        url: Where to start.
        json: Print the result as one JSON object.
        flow: Record a successful run to this file; or replay it, if it is there.
        trace: Write each step to this file, for `webhand report`.
        output: The result's type, as FILE.py:Name.
        check: A function that judges the result, as FILE.py:name.
        max_steps: Replies of the model; 50 by default.
        timeout: Seconds for the whole run.
    """
    definition = (shared or SharedOptions()).definition(
        output=output, check=check, max_steps=max_steps, timeout=timeout
    )
    progress = Progress()
    return progress.conclude(run_agent(definition, progress, task, url=url, flow=flow, trace=trace), json)


def replay(
    flow: Path,
    /,
    *,
    url: str | None = None,
    show: bool = False,
    json: bool = False,
    trace: Path | None = None,
    output: str | None = None,
    check: str | None = None,
    shared: SharedOptions | None = None,
) -> int:
    """Do a recorded task again, with no model.

    Only a model named by --model takes over if a step no longer fits.

    Args:
        flow: A file recorded by `webhand run --flow`, or written by you.
        url: Start here, not where the recording did.
        show: Print the flow as a script, and do not run it.
        json: Print the result as one JSON object.
        trace: Write each step to this file, for `webhand report`.
        output: The result's type, as FILE.py:Name.
        check: A function that judges the result, as FILE.py:name.
    """
    found = read_flow(flow)
    if show:
        print(printable(found.script), end="")
        return 0
    shared, progress = shared or SharedOptions(), Progress()
    definition = shared.definition(model=shared.model or NO_MODEL, output=output, check=check)
    result = run_agent(definition, progress, found.task or UNNAMED_TASK, url=url, flow=flow, trace=trace)
    return progress.conclude(result, json)


def run_agent(
    definition: Definition, progress: Progress, task: str, *, tools: list[Any] | None = None, **options: Any
) -> RunResult[Any]:
    """Run one task. Ctrl-C or SIGTERM stops the run, which still returns its result."""

    async def main() -> RunResult[Any]:
        async with served_tools(definition) as served:
            agent = Agent(**definition.arguments(tools=[*served, *(tools or ())], **console_callbacks()))
            on_interrupt(agent.stop)
            result: RunResult[Any] = await agent.run(task, on_event=progress, **definition.run_arguments() | options)
            return result

    with redirect_stdout(sys.stderr):  # keep what the user's code prints out of the result
        try:
            return asyncio.run(main())
        finally:
            progress.stop_spinner()
