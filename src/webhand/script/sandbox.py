"""One Monty session: a Python interpreter in a process of its own, with no file, network or environment.

Monty's async client can abort Python at exit, so the sync one is used, on a thread that belongs to the sandbox.
"""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from importlib.resources import files
from typing import Any, Protocol, TypeVar

import pydantic_monty as monty

from webhand.script.errors import ScriptError, ScriptHalt, StepError

T = TypeVar("T")

COMPUTE_LIMIT = 10  # seconds for one script; waiting does not count
MEMORY_LIMIT = 256 * 2**20  # bytes
_MOST_SUSPENSIONS = 100_000  # of any kind in one script, such as sleeps and attempts to open a file
_MOST_AFTER_HALT = 20  # calls from a script that catches its own end, before its process is killed
_PRELUDE = files(__package__).joinpath("prelude.txt").read_text(encoding="utf-8")


class Host(Protocol):
    """What a running script can ask for."""

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Awaitable[Any]: ...
    def sleep(self, seconds: float) -> Awaitable[None]: ...
    def print(self, text: str) -> None: ...


class Sandbox:
    """Names last from one `run` to the next. After a script that had to be killed, they are as they were before it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "webhand-script")
        self._stack = ExitStack()
        self._session: monty.MontySession | None = None
        self._pid: int | None = None
        self._saved: bytes | None = None
        self._used = False

    async def failures(self, snippets: list[str]) -> list[str]:
        """Run snippets that call no tool, such as a bare name or an import. Gives each one's error, or ""."""

        def attempt(code: str) -> str:
            try:
                self._open().feed_run(code)
            except monty.MontyRuntimeError as error:
                return str(error)
            return ""

        return await self._on_thread(lambda: list(map(attempt, snippets))) if snippets else []

    async def run(self, setup: str, source: str, inputs: Mapping[str, Any], host: Host) -> Any:
        """Run `setup` and then a script. Gives the value of its last expression, or raises `ScriptError`.

        Cancelling this kills the script at once.
        """

        def start() -> Any:
            session = self._open()
            self._saved, self._used = session.dump() if self._used else None, True
            session.feed_run(setup, inputs=dict(inputs))
            return session.feed_start(source, print_callback=lambda _, text: host.print(text))

        halts: list[ScriptHalt] = []
        value = line = None
        try:
            value = await self._drive(await self._on_thread(start), host, halts)
        except monty.MontyError as error:
            failure = self._explain(error)
            if not halts:
                raise failure from None
            line = failure.line
        except BaseException:
            self._discard()
            raise
        if halts and halts[0].args:
            raise ScriptError(str(halts[0]), line)
        return None if halts else value

    async def _drive(self, suspended: Any, host: Host, halts: list[ScriptHalt]) -> Any:
        """Answer the script until it ends. Once a call has halted it, each call raises SystemExit in it."""
        for _ in range(_MOST_SUSPENSIONS):
            if isinstance(suspended, monty.MontyComplete):
                return suspended.output
            try:
                resume = await _answer(suspended, host, halts[0] if halts else None)
            except ScriptHalt as halt:
                halts.append(halt)
                resume = partial(suspended.resume, {"exception": SystemExit()})
            if len(halts) > _MOST_AFTER_HALT:
                return self._discard()
            suspended = await self._on_thread(resume)
        raise ScriptError(f"A script may make {_MOST_SUSPENSIONS:,} requests of any kind to its host.")

    async def close(self) -> None:
        self._discard()
        await self._on_thread(lambda: None)
        self._thread.shutdown(wait=False)

    def _open(self) -> monty.MontySession:
        if self._session is None:
            limits: monty.ResourceLimits = {
                "max_feed_duration_secs": COMPUTE_LIMIT,
                "max_memory": MEMORY_LIMIT,
                "max_suspensions": 2**31,  # Monty counts them for the session, and `run` for each script
            }
            offset = datetime.now().astimezone().utcoffset()
            zone: monty.TimeZone = {"offset_seconds": int(offset.total_seconds()) if offset else 0}
            pool = self._stack.enter_context(monty.Monty(min_processes=0, max_processes=1))
            session = pool.checkout(limits=limits, os_policy={"sleep": "call_host", "timezone": zone})
            self._session = self._stack.enter_context(session)
            self._pid = session.worker_pid
            if self._saved:
                session.load_session(self._saved)
            else:
                session.feed_run(_PRELUDE)
        return self._session

    def _discard(self) -> None:
        """End the process, which may be computing. The next script gets a new one."""
        if pid := self._pid:
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)
        self._pid = None

        def close() -> None:
            self._session = self._pid = None
            with suppress(monty.MontyError):
                self._stack.close()

        self._thread.submit(close)

    def _explain(self, error: monty.MontyError) -> ScriptError:
        frames = error.traceback() if isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError) else []
        # Deeper frames may be in the prelude, or in a function that an earlier script defined.
        line = next((frame.line for frame in reversed(frames) if frame.filename == frames[0].filename), None)
        caller = f" (called from line {frames[0].line})" if frames and frames[0].line != line else ""
        cause, crashed = str(error), isinstance(error, monty.MontyCrashedError)
        if isinstance(error, monty.MontySyntaxError):
            return ScriptError(f"SyntaxError: {cause}", line)
        if isinstance(error.exception(), MemoryError):
            cause = f"A script may use {MEMORY_LIMIT >> 20} MB of memory."
        elif (isinstance(error.exception(), TimeoutError) and "time limit" in cause) or getattr(
            error, "timed_out", False
        ):
            cause = f"A script may compute for {COMPUTE_LIMIT} s."
        elif not crashed:
            return ScriptError(cause.removeprefix("RuntimeError: ") + caller, line)
        self._pid = None if crashed else self._pid
        self._discard()
        return ScriptError(f"{cause} The names that this one set are lost.", line)

    async def _on_thread(self, function: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(function))


async def _answer(suspended: Any, host: Host, halt: ScriptHalt | None) -> Callable[[], Any]:
    """Do what a suspended script asks for, and give the function that resumes it."""
    if not isinstance(suspended, monty.FunctionSnapshot):
        return partial(suspended.resume_auto)  # an unknown name, which raises NameError
    if halt:
        raise halt
    name, args = suspended.function_name, suspended.args
    try:
        if name == "_host":
            return partial(suspended.resume, {"return_value": await host.call(*args)})
        if suspended.is_os_function and name == "time.sleep":
            await host.sleep(args[0])
            return partial(suspended.resume, {"return_value": None})
    except StepError as error:
        return partial(suspended.resume, {"exception": RuntimeError(str(error))})
    return suspended.resume_auto  # with no handler given, a file, the environment or an unknown function raises
