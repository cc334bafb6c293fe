"""Running Chromium on Windows, where some event loops, such as Jupyter's, cannot start a subprocess."""

import asyncio
import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress

from webhand.threads import start_thread


class ThreadedProcess(asyncio.SubprocessTransport):
    """Starts a process, and tells `protocol` of its standard error and its exit, as `loop.subprocess_exec` would.

    Threads do the waiting, so it works on any event loop. Standard input and output are not connected.
    """

    def __init__(self, protocol: asyncio.SubprocessProtocol, command: Sequence[str]) -> None:
        super().__init__()
        self._protocol, self._loop = protocol, asyncio.get_running_loop()
        self._child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        protocol.connection_made(self)
        start_thread(self._read_stderr)
        start_thread(self._wait_for_exit)

    def get_pipe_transport(self, fd: int) -> None:
        return None

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        """There is nothing to close: each thread ends with the process."""

    def _read_stderr(self) -> None:
        assert self._child.stderr
        with self._child.stderr as stream:
            while data := os.read(stream.fileno(), 65536):
                self._on_loop(self._protocol.pipe_data_received, 2, data)
        self._on_loop(self._protocol.pipe_connection_lost, 2, None)

    def _wait_for_exit(self) -> None:
        self._child.wait()
        self._on_loop(self._protocol.process_exited)

    def _on_loop(self, callback: Callable[..., None], *args: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, *args)
