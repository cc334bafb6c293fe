"""The background process's end of the socket: who is calling, and when to stop."""

import asyncio
import json
import os
import signal
import socket
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from webhand.policy.terminal import printable
from webhand.shell.folder import runtime_folder
from webhand.storage import write_private

IDLE = 1800.0
_LONGEST_LINE = 64 * 2**20


class Caller:
    """One command, and the terminal that it came from. All text is made safe for that terminal here."""

    def __init__(self, writer: asyncio.StreamWriter, arguments: list[str], folder: str) -> None:
        self.arguments, self.folder = arguments, folder
        self.replies: asyncio.Queue[Any] = asyncio.Queue()
        self._writer = writer

    def begin(self) -> None:
        """Until this is called, the client takes a closed connection as a reason to try again."""
        self.send(begun=True)

    def print(self, text: str) -> None:
        self.send(out=f"{printable(text)}\n")

    def warn(self, text: str) -> None:
        self.send(err=f"webhand: {printable(text)}\n")

    async def ask(self, prompt: str) -> str | None:
        """None if there is no terminal."""
        self.send(ask=printable(prompt))
        answer: str | None = await self.replies.get()
        return answer

    async def read(self) -> str:
        """All of standard input."""
        self.send(read=True)
        return str(await self.replies.get())

    def send(self, **message: object) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")


class Server:
    """Serves until `stop`, a signal or the idle time.

    Attributes:
        idle: Seconds without a command after which it stops; 0 for never.
        lost: The record of an earlier server of this name that was not closed.
    """

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self.folder, self.idle = name, Path(runtime_folder()), IDLE
        self._listener = socket.socket(fileno=descriptor)
        self._listener.set_inheritable(False)
        self._record = self.folder / f"{name}.json"
        self.lost: dict[str, Any] | None = json.loads(self._record.read_text()) if self._record.exists() else None
        self._facts: dict[str, Any] = {}
        self._commands: set[asyncio.Future[int]] = set()
        self._connections: set[asyncio.Task[Any]] = set()
        self._stopped = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    def record(self, **facts: object) -> None:
        self._facts |= {"pid": os.getpid(), **facts}
        write_private(self._record, json.dumps(self._facts))

    def forget(self) -> None:
        self._record.unlink(missing_ok=True)

    def stop(self, why: str | None = None) -> None:
        """Take no more commands, and cancel all but the one that calls this. `why` is for the next command."""
        if self._stopped.is_set():
            return
        self._stopped.set()
        if why and self._facts and self.folder.exists():
            self.record(why=why)
        (self.folder / f"{self.name}.sock").unlink(missing_ok=True)
        for command in self._commands - {asyncio.current_task()}:
            command.cancel()

    def rest(self) -> None:
        """Start the idle time anew."""
        if self._timer:
            self._timer.cancel()
        if self.idle:
            self._timer = asyncio.get_running_loop().call_later(self.idle, self._idled)

    async def serve(self, handle: Callable[[Caller], Awaitable[int]]) -> None:
        """`handle` gives a command's exit status, and is cancelled if its caller hangs up."""

        def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._connections.add(task := asyncio.create_task(self._attend(reader, writer, handle)))
            task.add_done_callback(self._connections.discard)

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self.stop, "it was told to stop")
        listening = await asyncio.start_unix_server(connected, sock=self._listener, limit=_LONGEST_LINE)
        self.rest()
        await self._stopped.wait()
        listening.close()
        if self._connections:
            await asyncio.wait(self._connections, timeout=30)

    def _idled(self) -> None:
        if self._commands:
            return self.rest()
        self.stop(f"it closed after {self.idle:g} s without a command")

    async def _attend(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, handle: Callable[[Caller], Awaitable[int]]
    ) -> None:
        with suppress(ConnectionError, ValueError):  # the caller has left, perhaps in the middle of a line
            try:
                caller = Caller(writer, **json.loads(await reader.readline()))
                if not self._stopped.is_set():
                    caller.send()  # a sign of life
                    await self._carry_out(caller, reader, asyncio.ensure_future(handle(caller)))
            finally:
                writer.close()
                await writer.wait_closed()

    async def _carry_out(self, caller: Caller, reader: asyncio.StreamReader, command: asyncio.Future[int]) -> None:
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
