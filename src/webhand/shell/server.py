"""The background process's end of the socket: it accepts commands, and decides when to stop."""

import asyncio
import json
import os
import signal
import socket
import sys
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from webhand.policy.terminal import printable
from webhand.shell.folder import runtime_folder
from webhand.storage import write_private

IDLE_TIMEOUT = 1800.0
_LONGEST_LINE = 64 * 2**20


class ShellCaller:
    """One command, and the terminal that it came from. Control codes are removed from all text sent to it.

    Attributes:
        arguments: The command line.
        folder: The caller's working folder.
    """

    def __init__(self, writer: asyncio.StreamWriter, arguments: list[str], folder: str) -> None:
        self.arguments, self.folder = arguments, folder
        self.replies: asyncio.Queue[Any] = asyncio.Queue()
        self._writer = writer

    def begin(self) -> None:
        """Tell the client that the command has begun. Before that, it retries if the connection closes."""
        self.send(begun=True)

    def print(self, text: str) -> None:
        """Write a line to the caller's standard output."""
        self.send(out=f"{printable(text)}\n")

    def warn(self, text: str) -> None:
        """Write a line to the caller's standard error."""
        self.send(err=f"webhand: {printable(text)}\n")

    async def ask(self, prompt: str) -> str | None:
        """Ask for a line at the caller's terminal. Returns None if there is no terminal."""
        self.send(ask=printable(prompt))
        answer: str | None = await self.replies.get()
        return answer

    async def read(self) -> str:
        """Read all of the caller's standard input."""
        self.send(read=True)
        return str(await self.replies.get())

    def send(self, **message: object) -> None:
        """Send one message of the protocol."""
        self._writer.write(json.dumps(message).encode() + b"\n")


class ShellServer:
    """Accepts commands on a Unix socket until `stop`, a signal or the idle time ends it.

    Args:
        descriptor: That of a socket which is already listening.

    Attributes:
        idle: Seconds without a command after which it stops; 0 for never.
        lost_record: The record left by an earlier server of this name that ended without `close`.
    """

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self.folder, self.idle = name, Path(runtime_folder()), IDLE_TIMEOUT
        self._listener = socket.socket(fileno=descriptor)
        self._listener.set_inheritable(False)
        self._record_path = self.folder / f"{name}.json"
        self.lost_record: dict[str, Any] | None = (
            json.loads(self._record_path.read_text()) if self._record_path.exists() else None
        )
        self._record: dict[str, Any] = {}
        self._commands: set[asyncio.Future[int]] = set()
        self._connections: set[asyncio.Task[Any]] = set()
        self._stopped = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    def update_record(self, **fields: object) -> None:
        """Add fields to NAME.json, from which a later server learns how this one ended."""
        self._record |= {"pid": os.getpid(), **fields}
        write_private(self._record_path, json.dumps(self._record))

    def delete_record(self) -> None:
        """Remove NAME.json, so that no later server reports this one as lost."""
        self._record_path.unlink(missing_ok=True)

    def stop(self, why: str | None = None) -> None:
        """Accept no more commands, and cancel all but the calling one. `why` is recorded for the next server."""
        if self._stopped.is_set():
            return
        self._stopped.set()
        if why and self._record and self.folder.exists():
            self.update_record(why=why)
        (self.folder / f"{self.name}.sock").unlink(missing_ok=True)
        for command in self._commands - {asyncio.current_task()}:
            command.cancel()

    def reset_idle_timer(self) -> None:
        """Count the idle time from now."""
        if self._timer:
            self._timer.cancel()
        if self.idle:
            self._timer = asyncio.get_running_loop().call_later(self.idle, self._on_idle)

    async def serve(self, handle: Callable[[ShellCaller], Awaitable[int]]) -> None:
        """Serve until stopped. `handle` runs a command and returns its exit status; it is cancelled if the caller
        leaves.
        """
        if sys.platform == "win32":
            raise NotImplementedError  # for mypy: this is never called there

        def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._connections.add(task := asyncio.create_task(self._serve_connection(reader, writer, handle)))
            task.add_done_callback(self._connections.discard)

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self.stop, "it was told to stop")
        listening = await asyncio.start_unix_server(connected, sock=self._listener, limit=_LONGEST_LINE)
        self.reset_idle_timer()
        await self._stopped.wait()
        listening.close()
        if self._connections:
            await asyncio.wait(self._connections, timeout=30)

    def _on_idle(self) -> None:
        if self._commands:
            return self.reset_idle_timer()
        self.stop(f"it closed after {self.idle:g} s without a command")

    async def _serve_connection(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        handle: Callable[[ShellCaller], Awaitable[int]],
    ) -> None:
        with suppress(ConnectionError, ValueError):  # the caller has left, perhaps in the middle of a line
            try:
                caller = ShellCaller(writer, **json.loads(await reader.readline()))
                if not self._stopped.is_set():
                    caller.send()  # an empty message, which ends the client's start-up time limit
                    await self._run_command(caller, reader, asyncio.ensure_future(handle(caller)))
            finally:
                writer.close()
                await writer.wait_closed()

    async def _run_command(
        self, caller: ShellCaller, reader: asyncio.StreamReader, command: asyncio.Future[int]
    ) -> None:
        async def listen() -> None:
            with suppress(ConnectionError, ValueError):
                async for line in reader:
                    caller.replies.put_nowait(json.loads(line))
            command.cancel()

        self._commands.add(command)
        listening = asyncio.create_task(listen())
        await asyncio.wait([command])
        listening.cancel()
        self._commands.discard(command)
        if command.cancelled():
            return
        if error := command.exception():
            traceback.print_exception(error)
            caller.warn(f"The command failed with {type(error).__name__}. See {self.folder / self.name}.log.")
        caller.send(exit=1 if error else command.result())
