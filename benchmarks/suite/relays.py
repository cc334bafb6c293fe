"""Starting and stopping a relay that has a name, and a folder for its results."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from benchmarks.relay.answer import is_running, waiting_request
from benchmarks.relay.model import Relay, folder_of, open_relay
from benchmarks.suite.installing import CACHE

RESULTS = CACHE.parent / "relay"


def _new_results_folder(name: str) -> Path:
    if is_running(folder_of(name)) or any((RESULTS / name).rglob("*.jsonl")):
        raise ValueError(f"A relay called {name} is running, or has results in {RESULTS / name}. Choose another name.")
    (RESULTS / name).mkdir(parents=True, exist_ok=True)
    return RESULTS / name


def start(name: str, module: str, *options: str) -> None:
    """Run the module's command `serve` in the background, and wait for the relay's first request."""
    log = _new_results_folder(name) / "log.txt"
    command = [sys.executable, "-m", module, "serve", name, *options]
    with log.open("w") as file:
        relay = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True)
    while not (is_running(folder_of(name)) and waiting_request(folder_of(name))):
        if relay.poll() is not None:
            sys.exit(log.read_text())
        time.sleep(0.2)
    print(f"To answer, begin with: {folder_of(name)}/relay show\nResults and transcripts go to {log.parent}")


def serve(name: str, work: Callable[[Relay, Path], Awaitable[None]]) -> None:
    """Open the relay, and call `work` with it and the folder for its results."""
    results = _new_results_folder(name)
    (results / "pid").write_text(str(os.getpid()))

    async def main() -> None:
        # Cancelling the task closes the browser and the application's servers.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
        with open_relay(folder_of(name)) as relay:
            await work(relay, results)

    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(main())


def stop(name: str) -> None:
    """End a relay early. The task that is under way leaves no result."""
    if not is_running(folder_of(name)):
        raise ValueError(f"No relay called {name} is running.")
    os.kill(int((RESULTS / name / "pid").read_text()), signal.SIGTERM)
    while is_running(folder_of(name)):
        time.sleep(0.1)
