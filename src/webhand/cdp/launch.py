"""Start Chromium, and leave nothing of it behind."""

import asyncio
import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

from webhand.cdp.connection import Connection, Framer
from webhand.errors import BrowserError

START_LIMIT = 60

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-breakpad",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,"
    "NetworkTimeServiceQuerying,HttpsUpgrades,PaintHolding",
    # A tab that is not in front must react as quickly as one that is.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-smooth-scrolling",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    "--disable-dev-shm-usage",
    "--deny-permission-prompts",
    "--site-per-process",
    "--password-store=basic",
    "--use-mock-keychain",
    "--no-startup-window",
)

# Chromium wants its pipe on descriptors 3 and 4, and exits when that closes. The shell then removes the
# scratch folder, which it does even if Python was killed.
_SHELL = 'scratch=$1; shift; "$@" 3<&0 4>&1 >&2 </dev/null; exec rm -rf -- "$scratch"'


class _Chromium(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.connection = Connection(lambda text: self._stdin.write(text.encode() + b"\0"))
        self.log = ""
        self.exited = asyncio.Event()
        self.endpoint: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._framer = Framer()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._stdin: asyncio.WriteTransport = transport.get_pipe_transport(0)  # type: ignore[attr-defined]

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            for message in self._framer.feed(data):
                # One message a turn, so that an event handler that raises loses no other.
                asyncio.get_running_loop().call_soon(self.connection.receive, message)
            return
        self.log = (self.log + data.decode(errors="replace"))[-8000:]
        if not self.endpoint.done() and (found := re.search(r"listening on (ws://\S+)\s", self.log)):
            self.endpoint.set_result(found[1])

    def process_exited(self) -> None:
        self.exited.set()
        self.connection.end("Chromium exited unexpectedly.")
        if not self.endpoint.done():
            self.endpoint.set_result(None)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder for one browser. Those that dead processes left are removed first."""
    if sys.platform != "win32":
        for old in Path(tempfile.gettempdir()).glob("webhand-browser-*-*"):
            try:
                os.kill(int(old.name.split("-")[2]), 0)
            except ProcessLookupError:
                shutil.rmtree(old, ignore_errors=True)
            except (PermissionError, ValueError):
                continue
    folder = Path(tempfile.mkdtemp(prefix=f"webhand-browser-{os.getpid()}-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@asynccontextmanager
async def launch(
    executable: Path, args: Sequence[str], scratch: Path, *, profile: Path | None, debug_port: bool
) -> AsyncIterator[tuple[Connection, str | None]]:
    """Run Chromium for the length of the block. Gives the connection, and the port's address if one is open."""
    piped = sys.platform != "win32"
    command = [str(executable), *_FLAGS, f"--user-data-dir={profile or scratch / 'profile'}", *args]
    if debug_port or not piped:
        command.append("--remote-debugging-port=0")
    if piped:
        root = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium refuses to sandbox itself as root
        command = ["/bin/sh", "-c", _SHELL, "sh", str(scratch), *command, *root, "--remote-debugging-pipe"]
    process, chromium = await asyncio.get_running_loop().subprocess_exec(
        _Chromium,
        *command,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        start_new_session=piped,
        env={**os.environ, "TMPDIR": str(scratch)} if len(str(scratch)) < 55 else None,  # a socket's path is short
    )
    try:
        async with AsyncExitStack() as stack:
            connection, endpoint = chromium.connection, None
            try:
                async with asyncio.timeout(START_LIMIT):
                    if debug_port or not piped:
                        endpoint = await chromium.endpoint
                    if endpoint and not piped:
                        from webhand.cdp.socket import attach

                        connection = await stack.enter_async_context(attach(endpoint, {}))
                    await connection.root.send("Browser.getVersion")
            except (BrowserError, TimeoutError):
                raise BrowserError(_why_not_started(executable, chromium.log)) from None
            try:
                yield connection, endpoint
            finally:
                if profile:  # cookies reach the disk only on an orderly exit
                    connection.root.send("Browser.close")
                    with suppress(TimeoutError):
                        await asyncio.wait_for(chromium.exited.wait(), 10)
    finally:
        chromium.connection.end("The browser was closed.")
        with suppress(ProcessLookupError, PermissionError):
            if piped:
                os.killpg(process.get_pid(), signal.SIGKILL)
            else:
                process.kill()
        try:
            await chromium.exited.wait()
        finally:
            process.close()


def _why_not_started(executable: Path, log: str) -> str:
    if re.search(r"usable sandbox|SUID sandbox|namespace", log):
        return (
            "Chromium's sandbox cannot start for this user. Install the chromium-sandbox package or allow "
            "unprivileged user namespaces. To run without that protection, pass args=['--no-sandbox']."
        )
    if re.search(r"X server|\$DISPLAY", log):
        return "A visible window needs a display, and there is none. Run headless, or under xvfb-run."
    if re.search(r"Singleton|existing browser session|profile appears to be in use", log):
        return "That profile is in use by another Chromium. Close it, or attach to it with cdp_url."
    last = log.strip().rpartition("\n")[2][-300:]
    return f"{executable} did not start as a browser{f': {last}' if last else ''}. Try `webhand doctor`."
