"""An agent: a model, tools and limits, from which runs are started."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack, overload

from webhand.agent.definition import read_definition
from webhand.agent.ending import done_tool
from webhand.agent.following import Following
from webhand.agent.leases import Leases
from webhand.agent.many import run_many
from webhand.agent.prompts import NOTES
from webhand.agent.run import Brief, Limits, Run
from webhand.agent.supervision import Stopper, supervise
from webhand.browser.browser import Browser
from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.models.choice import choose_model
from webhand.models.client import Client, Meter, ModelLike
from webhand.policy.addresses import fill_address
from webhand.records.events import Event, RunFinished, RunStarted
from webhand.records.observers import Observers
from webhand.records.steps import Reason, RunResult, Step
from webhand.replay.flow import Flow, open_flow
from webhand.threads import awaited
from webhand.toolbox.offer import choose_tools
from webhand.toolbox.options import ToolboxOptions, checked
from webhand.toolbox.toolbox import Scope, Toolbox

if TYPE_CHECKING:
    from webhand.agent.history import History
    from webhand.policy.secrets import Vault

T = TypeVar("T")

NO_MODEL = "none"  # for an agent that only replays flows


class RunOptions(TypedDict, total=False):
    """Attributes:
    url: Opened first, so that the first request already holds the page.
    check: `check(page, output)`, sync or async. It passes only by returning True; a string or an
        `AssertionError` tells the model why not. `page` is None if no tab is open.
    variables: Added to the agent's own.
    deps: Your own object, which tools get as `Context.deps`.
    after: An earlier result, whose conversation and tabs this run goes on with.
    flow: A file to record the run to, if it succeeds; or, if it is there, to replay.
    update_flow: Rewrite it after a model has had to take over. True by default.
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
class _Sequel:
    browser: Browser
    history: "History | None"
    vault: "Vault"
    url: str | None


class Agent:
    """Args:
    model: A pydantic-ai model or its name, or `local:<Hugging Face name or folder>`. By default
        `WEBHAND_MODEL`, or else that of the provider whose key is set, or else the embedded one.
    instructions: Added to the system prompt.
    name: For events and traces.
    id: A stable name for programs, where `name` is for people.
    max_steps: Replies of the model in one run.
    timeout: Seconds for one run.
    token_limit: Input and output tokens for one run.
    context_limit: Tokens in a request, past which the history is compacted.
    max_images: Likewise for the images in it.
    model_settings: pydantic-ai's, such as `temperature` or `thinking`.
    options: Those of `Toolbox`; see `ToolboxOptions`.
    """

    def __init__(
        self,
        model: "ModelLike | None" = None,
        *,
        instructions: str | None = None,
        name: str | None = None,
        id: str | None = None,
        max_steps: int = 50,
        timeout: float | None = None,
        token_limit: int | None = None,
        context_limit: int = 60_000,
        max_images: int = 10,
        model_settings: Mapping[str, Any] | None = None,
        **options: Unpack[ToolboxOptions],
    ) -> None:
        self.instructions, self.name, self.id = instructions, name, id
        self.limits = Limits(max_steps, timeout, token_limit, context_limit, max_images)
        for limit, value in vars(self.limits).items():
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise UsageError(f"{limit} is a number above 0, not {value!r}.")
        self._options = options = checked(options)
        self.browser = options.get("browser") or Browser()
        model = model or choose_model(self._entrusted())
        second = options.get("execution_model")
        self._clients = [Client(model, model_settings), *([Client(second)] if second else [])]
        self.model = self._clients[0].name
        options["execution_model"] = second or model
        self.tools = choose_tools(options, [done_tool(str)[0]]).shown  # so that a mistake raises now
        self._leases = Leases(self.browser)
        self._stopper = Stopper()
        self._defaults: dict[str, Any] = {}
        self._stacks: list[AsyncExitStack] = []

    @classmethod
    def from_file(cls, path: StrPath, **overrides: Any) -> Self:
        """An agent from its TOML definition. Callbacks, and anything else, can be added as keywords."""
        definition = read_definition(path)
        if definition.mcp:
            raise UsageError(f"{path}: mcp is for the command line. In Python, pass tools from webhand.mcp.mcp_tools.")
        agent = cls(**definition.arguments(**overrides))
        agent._defaults = definition.run_arguments()
        return agent

    async def __aenter__(self) -> Self:
        """Keep the browser, and the model's connections, from one run to the next."""
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._leases)
            for client in self._clients:
                await stack.enter_async_context(client)
            self._stacks.append(stack.pop_all())
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._stacks.pop().aclose()

    def stop(self) -> None:
        """End every run that is under way; each returns its result. Safe to call from any thread."""
        self._stopper.stop()

    @overload
    async def run(self, task: str, *, output: type[T], **options: Unpack[RunOptions]) -> RunResult[T]: ...
    @overload
    async def run(self, task: str, **options: Unpack[RunOptions]) -> RunResult[str]: ...
    @overload
    async def run(self, task: str, *, output: Any, **options: Unpack[RunOptions]) -> RunResult[Any]: ...
    async def run(self, task: str, *, output: Any = None, **options: Unpack[RunOptions]) -> RunResult[Any]:
        """Carry out a task. `output` is any type that pydantic validates; `RunOptions` has the rest.

        It raises only for a fault in the set-up, such as a refused key. Any other end is a result.
        """
        for name in options.keys() - RunOptions.__optional_keys__:
            raise UsageError(f"run has no option {name!r}. It has output, {', '.join(RunOptions.__annotations__)}.")
        if not (isinstance(task, str) and task.strip()):
            raise UsageError("The task is empty. Say in words what is to be done.")
        output = self._defaults.get("output") if output is None else output
        options["check"] = options.get("check") or self._defaults.get("check")
        after, path = options.get("after"), options.get("flow")
        sequel: _Sequel | None = after._sequel if after else None
        flow = open_flow(path) if path else None
        started = time.perf_counter()
        with Observers() as observers:
            async with AsyncExitStack() as stack:
                stopped = stack.enter_context(self._stopper.signal())
                wanted = sequel.browser if sequel else None
                browser = await stack.enter_async_context(self._leases.take(wanted, options.get("isolated", False)))
                run = self._prepare(task, output, options, browser, sequel, flow, observers)
                following = Following(run, flow, options.get("url")) if path else None
                observers.follow(run.box, options.get("trace"))
                await stack.enter_async_context(run.box)
                await stack.enter_async_context(self._clients[0])
                await supervise(run, self._work(run, following, sequel), stopped)
                await observers.last_look()
                if path and following and (flow is None or options.get("update_flow", True)):
                    await following.save(path)
                blocked = browser.blocked
            result = _conclude(run, sequel, blocked, time.perf_counter() - started)
            await run.emit(RunFinished(result))
        return result

    @overload
    def run_sync(self, task: str, *, output: type[T], **options: Unpack[RunOptions]) -> RunResult[T]: ...
    @overload
    def run_sync(self, task: str, **options: Unpack[RunOptions]) -> RunResult[str]: ...
    @overload
    def run_sync(self, task: str, *, output: Any, **options: Unpack[RunOptions]) -> RunResult[Any]: ...
    def run_sync(self, task: str, *, output: Any = None, **options: Unpack[RunOptions]) -> RunResult[Any]:
        """`run`, for a program with no event loop."""
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            raise UsageError("An event loop is running here, as in a notebook. Use `await agent.run(...)`.")
        return asyncio.run(self.run(task, output=output, **options))

    async def stream(self, task: str, *, output: Any = None, **options: Unpack[RunOptions]) -> AsyncIterator[Event]:
        """`run`, as its events; the last is `RunFinished`. The run waits for its reader, and ends if that leaves."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        listener = options.get("on_event")

        async def pass_on(event: Event) -> None:
            await awaited(listener and listener(event))
            queue.put_nowait(event)
            await queue.join()

        options["on_event"] = pass_on
        running = asyncio.create_task(self.run(task, output=output, **options))
        running.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                yield event
                queue.task_done()
            await running
        finally:
            running.cancel()
            await asyncio.wait([running])

    async def map(
        self,
        task: str,
        inputs: Iterable[Mapping[str, object]],
        *,
        concurrency: int = 4,
        output: Any = None,
        **options: Unpack[RunOptions],
    ) -> list[RunResult[Any]]:
        """Run the task once for each dict of variables, each in a browser context of its own, and in that order.

        With `flow`, the first success records it and the rest replay it. Those may heal, but do not rewrite it.
        """
        flow = options.get("flow")
        if options.get("trace") or options.get("after"):
            raise UsageError("trace and after belong to a single run. Use run for each input that needs them.")

        async def one(row: Mapping[str, object]) -> RunResult[Any]:
            variables = {**(options.get("variables") or {}), **row}
            own: RunOptions = {**options, "variables": variables, "isolated": True, "update_flow": False}
            result = await self.run(task, output=output, **own)
            result._sequel = None  # its context is gone, and ten thousand histories are not worth keeping
            return result

        with self._stopper.signal() as stopped:
            async with self, self.browser.fork() as keeper:
                await keeper.start()  # so that Chromium outlasts the gaps between runs
                return await run_many(one, inputs, concurrency, lambda: bool(flow and not Path(flow).exists()), stopped)

    def _entrusted(self) -> list[str]:
        given = self.browser.settings.options
        held = {
            "secrets": self._options.get("secrets"),
            "login state": given.get("state") or given.get("http_credentials") or given.get("headers"),
            "a profile": given.get("profile"),
            "an attached browser": given.get("cdp_url"),
        }
        return [what for what, value in held.items() if value]

    def _prepare(
        self,
        task: str,
        output: Any,
        options: RunOptions,
        browser: Browser,
        sequel: _Sequel | None,
        flow: Flow | None,
        observers: Observers,
    ) -> Run:
        done, reader = done_tool(str if output is None else output)
        steps: list[Step] = []
        meters = [Meter(client) for client in self._clients]
        earlier = sequel.vault if sequel else None
        variables = {
            **self._options.get("variables", {}),
            **(earlier.variables if earlier else {}),
            **(options.get("variables") or {}),
        }
        deps = options.get("deps", self._options.get("deps"))
        own: ToolboxOptions = {**self._options, "browser": browser, "variables": variables, "deps": deps}
        url = options.get("url") or (flow.url if flow else None)
        url = url and fill_address(url, variables)
        home = (sequel.url if sequel else None) or url  # a secret stays with the site of the conversation's start
        box = Toolbox(Scope(self, steps, home, choose_tools(own, [done]), meters[-1], earlier), **own)
        listeners: list[Callable[[Event], object]] = [observers, *filter(None, [options.get("on_event")])]

        async def emit(event: Event) -> None:
            for listener in listeners:
                await awaited(listener(event))

        mode = own.get("mode", "dom")
        brief = Brief(task, url, self.instructions, options.get("check"), None if output is None else reader, mode)
        run = Run(brief, box, meters, self.limits, steps, emit)
        if sequel and sequel.history and not browser.pages:
            run.opening.append(NOTES["browser_closed"])
        return run

    async def _work(self, run: Run, following: Following | None, sequel: _Sequel | None) -> None:
        brief, mask = run.brief, run.box.vault.mask
        if not (following and following.flow):  # a replay may never need the model
            self._clients[0].preload()
        await run.emit(RunStarted(mask(brief.task), self.model, brief.url and mask(brief.url), self.name or self.id))
        if await run.visit() and following:
            await following.replay(has_model=self.model != NO_MODEL)
        if run.end is None:
            await run.loop(sequel.history if sequel else None)


def _conclude(run: Run, sequel: _Sequel | None, blocked: list[str], seconds: float) -> RunResult[Any]:
    assert run.end
    box, results = run.box, [call.result for step in run.steps for call in step.calls if call.result]
    return RunResult(
        output=run.end.output,
        success=run.end.reason is Reason.DONE,
        verified=run.end.verified,
        reason=run.end.reason,
        error=run.end.error,
        steps=run.steps,
        usage=run.usage,
        attachments=list(dict.fromkeys([*run.files, *(path for one in results for path in one.attachments)])),
        seconds=seconds,
        blocked=list(map(box.vault.mask, blocked)),
        _sequel=_Sequel(box.browser, run.history, box.vault, (sequel.url if sequel else None) or run.brief.url),
        _mask=box.vault.mask,
    )
