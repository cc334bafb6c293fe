"""An agent: a model, tools and limits, from which runs are started."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack, overload

from webhand.agent.browser_pool import BrowserPool
from webhand.agent.completion import validate_check
from webhand.agent.config import Limits
from webhand.agent.definition import read_definition
from webhand.agent.done_tool import done_tool
from webhand.agent.map import run_many
from webhand.agent.runner import RunOptions, Setup, run_task
from webhand.agent.supervision import Stopper
from webhand.browser.browser import Browser
from webhand.browser.options import StrPath
from webhand.errors import UsageError
from webhand.models.client import Client, ModelLike
from webhand.models.default_model import choose_model
from webhand.models.surrogates import well_formed
from webhand.records.events import Event
from webhand.records.steps import RunResult
from webhand.threads import awaited
from webhand.toolbox.options import ToolboxOptions, checked
from webhand.toolbox.registry import choose_tools

T = TypeVar("T")


class Agent:
    """A model with tools and limits. It can carry out any number of runs, also at once.

    Args:
        model: A pydantic-ai model or its name, `local` (the embedded model), or `local:<Hugging Face name or folder>`.
            By default `WEBHAND_MODEL`, or else that of the provider whose key is set. With neither, this raises.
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
                raise UsageError(f"{limit} is a number above 0, not {value!r}.", options=[limit])
        self._options = options = checked(options)
        self.browser = options.get("browser") or Browser()
        model = model or choose_model()
        second = options.get("execution_model")
        self._clients = [Client(model, model_settings), *([Client(second)] if second else [])]
        self.model = self._clients[0].name
        options["execution_model"] = second or model
        self.tools = choose_tools(options, [done_tool(str)[0]]).visible  # so that a mistake raises now
        if self.model.startswith("local:"):  # too weak to write code
            scripts = [name for name, tool in self.tools.items() if tool.traits.runs_script]
            options["exclude"] = [*options.get("exclude", ()), *scripts]
            self.tools = {name: tool for name, tool in self.tools.items() if name not in scripts}
        self._pool = BrowserPool(self.browser)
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
            await stack.enter_async_context(self._pool)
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
        for name, kind, what in (("url", str, "text"), ("after", RunResult, "the result of an earlier run")):
            if not isinstance(value := options.get(name), kind | None):
                raise UsageError(f"{name} is {what}, not a {type(value).__name__}.")
        task = well_formed(task)
        output = self._defaults.get("output") if output is None else output
        options["check"] = options.get("check") or self._defaults.get("check")
        validate_check(options["check"])
        setup = Setup(self, self.name or self.id, self.instructions, self.limits, self._options, self._clients)
        return await run_task(setup, self._pool, self._stopper, task, output, options)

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

        given = {*self._options.get("variables", ()), *(options.get("variables") or ())}

        def is_needed(name: str) -> bool:
            return name not in given and f"%{name}%" in f"{task} {options.get('url')}"

        def alone() -> bool:
            return bool(flow and not Path(flow).exists())

        async def one(row: Mapping[str, object]) -> RunResult[Any]:
            variables = {**(options.get("variables") or {}), **row}
            own: RunOptions = {**options, "variables": variables, "isolated": True, "update_flow": False}
            result = await self.run(task, output=output, **own)
            result._continuation = None  # its context is gone, and ten thousand histories are not worth keeping
            return result

        with self._stopper.signal() as stopped:
            async with self, self.browser.fork() as keeper:
                await keeper.start()  # so that Chromium outlasts the gaps between runs
                return await run_many(one, inputs, concurrency, is_needed, alone, stopped)
