"""The inference engine, in a child process, because only a process can be stopped in the middle of a computation."""

import asyncio
import atexit
import json
import subprocess
import sys
import threading
from concurrent.futures import wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil

from webhand.errors import ModelError, SetupError, TooLongError
from webhand.models.local.weights import Weights, gigabytes
from webhand.threads import in_thread, start_thread
from webhand.view.text import collapse_whitespace

Json = dict[str, Any]

_STALL_TIMEOUT = 20  # seconds
_ATTEMPTS = 3
_MAX_MEMORY_GROWTH = 1.5e9  # bytes; the engine grows with each request, and only a new process gives that back


class EngineProcess:
    """Answers one request at a time, from any thread or event loop. The process starts with the first request."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._request_lock = threading.Lock()  # held for the length of a request
        self._state_lock = threading.RLock()  # guards the fields below
        self._child: subprocess.Popen[bytes] | None = None
        self._serving: threading.Event | None = None  # set to cancel the request that is being served
        self._holders = 0
        self._initial_memory = 0  # bytes
        atexit.register(self._kill)

    @property
    def running(self) -> bool:
        """Whether there is a child process."""
        return self._child is not None

    def hold(self) -> None:
        """Count one more user of the engine."""
        with self._state_lock:
            self._holders += 1

    def release(self) -> None:
        """Undo one `hold`. The process is ended when no user is left."""
        with self._state_lock:
            self._holders -= 1
            if not self._holders:
                self._kill()

    async def generate(self, request: Json) -> Json:
        """Get one completion. Cancelling a request that is being served ends the process; the next starts another."""
        cancelled = threading.Event()
        try:
            return await in_thread(lambda: self._generate(request, cancelled))
        except asyncio.CancelledError:
            with self._state_lock:
                cancelled.set()
                if self._serving is cancelled:
                    self._kill()
            raise

    def _generate(self, request: Json, cancelled: threading.Event) -> Json:
        with self._request_lock:
            try:
                with self._state_lock:
                    self._serving = cancelled
                    self._check_not_cancelled()
                    child = self._child
                if child is None or child.poll() is not None:
                    child = self._start()
                    self._initial_memory = _memory(child)
                answer = self._exchange(child, request)
                if _memory(child) > self._initial_memory + _MAX_MEMORY_GROWTH:
                    self._kill()
            finally:
                with self._state_lock:
                    self._serving = None
        if "window" in answer:
            raise TooLongError(
                f"The request is longer than the {answer['window']:,} tokens that {self._name} can read."
            )
        if "error" in answer:
            raise ModelError(f"{self._name} failed: {_one_line(answer['error'])}")
        return answer

    @property
    def _name(self) -> str:
        return f"local:{self.weights.source}"

    def _start(self) -> subprocess.Popen[bytes]:
        self._kill()
        source, kept = self.weights.source, self.weights.kept
        if download := self.weights.check():
            if download.left:
                _say(f"Downloading {source} ({gigabytes(download.left)}) from Hugging Face. This happens once.")
            arguments = {"name": source, "revision": download.revision, "files": download.files}
            source = self._run("download", arguments, shown=download.left > 0)[1]["folder"]
        if not kept.is_dir():
            _say(f"Quantising {self.weights.source} into {kept}. This happens once, and can take some minutes.")
            self._quantise(source)
        return self._run("serve", {"kept": str(kept)})[0]

    def _quantise(self, folder: str) -> None:
        """The engine's quantiser has been seen to deadlock, so one that stops using the CPU is started again."""
        for _ in range(_ATTEMPTS):
            child, _begun = self._run("quantise", {"source": folder, "kept": str(self.weights.kept)})
            answer = start_thread(partial(self._exchange, child))
            used = None
            while not wait([answer], _STALL_TIMEOUT).done and used != (used := _cpu_time(child)):
                pass
            if answer.done():
                return self._check("quantise", answer.result())
            self._kill()
            wait([answer])
        raise SetupError(
            f"Quantising {self.weights.source} stalled {_ATTEMPTS} times. Try again, or set a provider's key."
        )

    def _run(self, job: str, arguments: Json, *, shown: bool = False) -> tuple[subprocess.Popen[bytes], Json]:
        """Start a job in place of the last one, and wait for its first answer."""
        with self._state_lock:
            self._check_not_cancelled()
            self._kill()
            self._child = child = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("worker.py"), job, json.dumps(arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if shown else subprocess.DEVNULL,
                start_new_session=True,  # so that Ctrl-C reaches only the parent
            )
        answer = self._exchange(child)
        self._check(job, answer)
        return child, answer

    def _check(self, job: str, answer: Json) -> None:
        if "error" in answer:
            self._kill()
            verb, advice = ("load", f" Delete {self.weights.kept} to start anew.") if job == "serve" else (job, "")
            raise SetupError(f"Could not {verb} {self.weights.source}: {_one_line(answer['error'])}.{advice}")

    def _exchange(self, child: subprocess.Popen[bytes], request: Json | None = None) -> Json:
        assert child.stdin and child.stdout
        with suppress(OSError, ValueError):  # a pipe that broke or was closed, or half a line
            if request:
                child.stdin.write(json.dumps(request).encode() + b"\n")
                child.stdin.flush()
            answer: Json = json.loads(child.stdout.readline())
            return answer
        self._kill()
        return {"error": f"its process ended with status {child.returncode}, perhaps for lack of memory"}

    def _check_not_cancelled(self) -> None:
        if self._serving and self._serving.is_set():
            raise ModelError("The request was cancelled.")

    def _kill(self) -> None:
        with self._state_lock:
            if child := self._child:
                self._child = None
                with suppress(BrokenPipeError), child:  # which closes the pipes, and waits
                    child.kill()


@cache
def engine_for(weights: Weights) -> EngineProcess:
    """The one engine for these weights, so that agents that name the same model share its memory."""
    return EngineProcess(weights)


def _cpu_time(child: subprocess.Popen[bytes]) -> float | None:
    with suppress(psutil.NoSuchProcess):
        return sum(psutil.Process(child.pid).cpu_times()[:2])
    return None


def _memory(child: subprocess.Popen[bytes]) -> int:
    with suppress(psutil.NoSuchProcess):
        return int(psutil.Process(child.pid).memory_info().rss)
    return 0


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _one_line(text: str) -> str:
    return collapse_whitespace(text)[:300].rstrip(".")
