"""One run from its start to its result: its browser, toolbox, flow and observers."""

import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from webhand.agent.access import allow_named
from webhand.agent.browser_pool import BrowserPool
from webhand.agent.config import Limits, RunConfig
from webhand.agent.done_tool import done_tool
from webhand.agent.flow_runner import FlowRunner
from webhand.agent.flow_saving import FlowSaver
from webhand.agent.loop import Run
from webhand.agent.prompts import NOTES
from webhand.agent.supervision import Stopper, supervise
from webhand.browser.browser import Browser
from webhand.browser.options import StrPath
from webhand.errors import UsageError, WebhandError
from webhand.flows.file import Flow, open_flow
from webhand.flows.recorder import Recorder
from webhand.flows.writes import may_have_been_applied, writes_besides_login
from webhand.models.client import Client
from webhand.models.default_model import NO_MODEL
from webhand.models.usage_meter import UsageMeter
from webhand.policy.domains import fill_address
from webhand.policy.private import PrivateAccess
from webhand.records.events import Event, RunFinished, RunStarted
from webhand.records.observers import Observers
from webhand.records.steps import Reason, RunResult, Step
from webhand.threads import awaited
from webhand.toolbox.options import ToolboxOptions
from webhand.toolbox.registry import choose_tools
from webhand.toolbox.toolbox import Scope, Toolbox

if TYPE_CHECKING:
    from webhand.agent.history import History
    from webhand.policy.secrets import Vault


class RunOptions(TypedDict, total=False):
    """The arguments of `Agent.run`, beside the task and `output`.

    Attributes:
        url: Opened first, so that the first request already holds the page.
        check: `check(page, output)`, sync or async. It passes only by returning True; a string or an
            `AssertionError` tells the model why not. `page` is None if no tab is open.
        variables: Added to the agent's own.
        deps: Your own object, which tools get as `Context.deps`.
        after: An earlier result, whose conversation and tabs this run goes on with.
        flow: A file to record the run to, if it succeeds; or, if it is there, to replay.
        update_flow: Have the model revise it after it has had to take over. True by default.
        trace: A file to write each step to, for `webhand report`.
        isolated: Use a new browser context, even if the agent's own is free.
        on_event: Gets each event, sync or async, before the run goes on.
    """

    url: str | None
    check: Callable[..., Any] | None
    variables: Mapping[str, object] | None
    deps: Any
    after: RunResult[Any] | None
    flow: StrPath | None
    update_flow: bool
    trace: StrPath | None
    isolated: bool
    on_event: Callable[[Event], object] | None


@dataclass
class Continuation:
    browser: Browser
    history: "History | None"
    vault: "Vault"
    url: str | None
    private_access: PrivateAccess | None


@dataclass
class Setup:
    """What an agent gives each of its runs. The first of `clients` is its model, and the last its execution model."""

    agent: Any
    name: str | None
    instructions: str | None
    limits: Limits
    options: ToolboxOptions
    clients: list[Client]


async def run_task(
    setup: Setup, pool: BrowserPool, stopper: Stopper, task: str, output: Any, options: RunOptions
) -> RunResult[Any]:
    after, path = options.get("after"), options.get("flow")
    continuation: Continuation | None = after._continuation if after else None
    flow = open_flow(path, setup.instructions or "") if path else None
    model = setup.clients[0]
    if path and flow is None and model.is_embedded:
        raise UsageError("The embedded model cannot write a flow. Record with another model, or leave out flow.")
    may_revise = options.get("update_flow", True) and model.name != NO_MODEL and not model.is_embedded
    records_to = path if flow is None or may_revise else None
    started = time.perf_counter()
    with Observers() as observers:
        async with AsyncExitStack() as stack:
            stopped = stack.enter_context(stopper.signal())
            wanted = continuation.browser if continuation else None
            browser = await stack.enter_async_context(pool.take(wanted, options.get("isolated", False)))
            run = _prepare(setup, task, output, options, browser, continuation, flow, observers)
            run.config.is_recorded = bool(records_to)
            flow_runner = FlowRunner(run, flow) if flow else None
            run.box.watchers.append(recorder := Recorder(run.box, in_full=bool(records_to)))
            url = flow.url if flow else options.get("url")
            saver = FlowSaver(run, recorder, records_to, flow, url) if records_to else None
            observers.follow(run.box, run.meters[-1], options.get("trace"))
            await stack.enter_async_context(run.box)
            await stack.enter_async_context(model)
            await supervise(run, _work(setup, run, flow_runner, saver, continuation), stopped)
            await observers.take_final_screenshot()
            recorder.read_events()
            blocked = browser.blocked
        result = _conclude(run, continuation, blocked, time.perf_counter() - started)
        result.unconfirmed = _is_unconfirmed(run, recorder)
        await run.emit(RunFinished(result))
    return result


def _prepare(
    setup: Setup,
    task: str,
    output: Any,
    options: RunOptions,
    browser: Browser,
    continuation: Continuation | None,
    flow: Flow | None,
    observers: Observers,
) -> Run:
    done, reader = done_tool(str if output is None else output)
    steps: list[Step] = []
    meters = [UsageMeter(client) for client in setup.clients]
    earlier = continuation.vault if continuation else None
    variables = {
        **setup.options.get("variables", {}),
        **(earlier.variables if earlier else {}),
        **(options.get("variables") or {}),
    }
    deps = options.get("deps", setup.options.get("deps"))
    own: ToolboxOptions = {**setup.options, "browser": browser, "variables": variables, "deps": deps}
    url = options.get("url") or (flow.url if flow else None)
    url = url and fill_address(url, variables)
    home = (
        continuation.url if continuation else None
    ) or url  # a secret stays with the site of the conversation's start
    access = PrivateAccess(continuation.private_access if continuation else None)
    box = Toolbox(Scope(setup.agent, steps, home, choose_tools(own, [done]), meters[-1], earlier, access), **own)
    listeners: list[Callable[[Event], object]] = [observers, *filter(None, [options.get("on_event")])]

    async def emit(event: Event) -> None:
        for listener in listeners:
            await awaited(listener(event))

    mode = own.get("mode", "dom")
    config = RunConfig(task, url, setup.instructions, options.get("check"), None if output is None else reader, mode)
    allow_named(access, config, box, own.get("search_url"), flow)
    run = Run(config, box, meters, setup.limits, steps, emit)
    if continuation and continuation.history and not browser.pages:
        run.opening.append(NOTES["browser_closed"])
    return run


async def _work(
    setup: Setup, run: Run, flow_runner: FlowRunner | None, saver: FlowSaver | None, continuation: Continuation | None
) -> None:
    config, mask = run.config, run.box.vault.mask
    if not flow_runner:  # a replay may never need the model
        setup.clients[0].preload()
    await run.emit(RunStarted(mask(config.task), setup.clients[0].name, config.url and mask(config.url), setup.name))
    if await run.visit() and flow_runner:
        await flow_runner.replay(has_model=setup.clients[0].name != NO_MODEL)
    if run.end is None:
        await run.loop(continuation.history if continuation else None)
    if not (run.end and run.end.reason is Reason.DONE):  # a success has waited already
        await run.box.browser.finish_writes()
    elif saver and run.history:  # else the flow has done all of it
        run.flow_error = "The run was stopped, or ran out of time, before the model had written the flow."
        try:
            await saver.save()
            run.flow_error = None
        except Exception as error:  # noqa: BLE001 - the task is done, and no fault here may lose its result
            run.flow_error = mask(str(error) if isinstance(error, WebhandError) else repr(error))


def _is_unconfirmed(run: Run, recorder: Recorder) -> bool:
    assert run.end
    steps = recorder.recording.steps
    if run.end.reason is Reason.DONE:
        return False
    if run.end.reason is Reason.GAVE_UP:  # a flow knows a refusal when it sees one, but a model may only not know
        return run.history is not None and may_have_been_applied(steps)
    # An action that was cut off may have sent a write whose answer nobody waited for.
    last = next((step for step in reversed(steps) if not step.tool.read_only), None)
    cut_off = last and (last.pending or not last.finished) and not last.tool.traits.navigation
    return bool(writes_besides_login(steps) or (cut_off and run.end.reason in (Reason.STOPPED, Reason.TIMEOUT)))


def _conclude(run: Run, continuation: Continuation | None, blocked: list[str], seconds: float) -> RunResult[Any]:
    assert run.end
    box, results = run.box, [call.result for step in run.steps for call in step.calls if call.result]
    return RunResult(
        output=run.end.output,
        success=run.end.reason is Reason.DONE,
        verified=run.end.verified,
        reason=run.end.reason,
        error=run.end.error,
        cause=run.end.cause,
        steps=run.steps,
        usage=run.usage,
        attachments=list(dict.fromkeys([*run.files, *(path for one in results for path in one.attachments)])),
        seconds=seconds,
        blocked=list(map(box.vault.mask, blocked)),
        flow_error=run.flow_error,
        _continuation=Continuation(
            box.browser,
            run.history,
            box.vault,
            (continuation.url if continuation else None) or run.config.url,
            box.private_access,
        ),
        _mask=box.vault.mask,
    )
