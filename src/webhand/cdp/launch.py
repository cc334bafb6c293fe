"""Starting Chromium, and cleaning up its processes and files when it ends."""

import asyncio
import json
import os
import re
import signal
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import cast

from webhand.cdp.connection import CDPConnection, Framer
from webhand.cdp.profile_dirs import scratch_folder
from webhand.cdp.start_errors import DEFAULT_PROFILE_REFUSED, why_not_started
from webhand.cdp.tasks import uninterrupted
from webhand.cdp.threaded_process import ThreadedProcess
from webhand.errors import BrowserError

START_TIMEOUT = 60

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No flag turns off these two requests to Google, so they are pointed at an empty data: address.
    "--component-updater=url-source=data:",
    '--gaia-config-contents={"urls": {"list_accounts_url": {"url": "data:,"}}}',
    "--disable-quic",
    "--disable-breakpad",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    # Background tabs must respond as quickly as the one in front.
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
# Without these, Chrome and Edge may start a second copy of themselves and exit, as from an administrator's terminal.
_WINDOWS_FLAGS = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
_FEATURES_ON = ("CDPScreenshotNewSurface",)  # without it, a screenshot of a background tab never returns
_FEATURES_OFF = (
    # These send requests to Google on their own.
    "AutofillServerCommunication",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Translate",
    "MediaRouter",
    # These change what a navigation does, or hide it from the protocol.
    "HttpsUpgrades",
    "PaintHolding",
    "Prerender2",
)
# Written to a new profile. They turn off features that send requests on their own.
_PREFERENCES = {
    "alternate_error_pages": {"enabled": False},
    "browser": {"enable_spellchecking": False},
    "credentials_enable_service": False,
    "net": {"network_prediction_options": 2},
    "profile": {"password_manager_leak_detection": False},
    "search": {"suggest_enabled": False},
    "spellcheck": {"dictionaries": [], "dictionary": ""},
}

# Chromium expects the DevTools pipe on descriptors 3 and 4, and exits when the pipe closes. This wrapper then
# removes the scratch folders, even if Python was killed.
_SHELL = 'trap : PIPE; scratch=$1; shift; "$@" 3<&0 4>&1 >&2 </dev/null; exec rm -rf -- "$scratch" "$TMPDIR"'
_LONGEST_TMPDIR = 54  # bytes; Chromium creates a Unix socket inside TMPDIR, and such a path is limited to about 100


class _Chromium(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.connection = CDPConnection(lambda text: self._stdin.write(text.encode() + b"\0"))
        self.log = ""
        self.exited = asyncio.Event()
        self.endpoint: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._process: asyncio.SubprocessTransport | None = None
        self._stderr_closed = asyncio.Event()
        self._framer = Framer()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            for message in self._framer.feed(data):
                # One callback per message, so that a handler that raises does not lose the messages after it.
                asyncio.get_running_loop().call_soon(self.connection.receive, message)
            return
        self.log = (self.log + data.decode(errors="replace"))[-8000:]
        if not self.endpoint.done() and (found := re.search(r"listening on (ws://\S+)\s", self.log)):
            self.endpoint.set_result(found[1])
        if DEFAULT_PROFILE_REFUSED in self.log:  # Chrome would keep running, and never answer
            self._kill()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 2:  # every Chromium process holds stderr open, so all of them have now ended
            self._stderr_closed.set()

    def process_exited(self) -> None:
        self._kill()  # kill the rest of the process group now, before its id can be reused
        self.exited.set()
        self.connection.end("Chromium exited unexpectedly: it crashed, or was closed or killed.")
        if not self.endpoint.done():
            self.endpoint.set_result(None)

    async def stop(self) -> None:
        """Kill Chromium, and wait until none of its processes can write to its folders or to `log`."""
        self.connection.end("The browser was closed.")
        if self._process:
            self._kill()
            try:
                await self.exited.wait()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stderr_closed.wait(), 2)
            finally:
                self._process.close()

    def _kill(self) -> None:
        if self._process and not self.exited.is_set():
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.get_pid(), signal.SIGKILL)


@asynccontextmanager
async def launch(
    executable: Path, args: Sequence[str], scratch: Path, *, profile: Path | None, debug_port: bool
) -> AsyncIterator[tuple[CDPConnection, str | None]]:
    """Run Chromium for the length of the block. Yields the connection, and the WebSocket address if a port is open."""
    data = profile or scratch / "profile"
    (data / "Default").mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (data / "Default" / "Preferences").open("x") as file:
        json.dump(_PREFERENCES, file)
    command = [str(executable), f"--user-data-dir={data}", *_flags(args)]
    piped = sys.platform != "win32"  # Python cannot pass Chromium the pipe's descriptors on Windows
    if debug_port or not piped:
        command.insert(1, "--remote-debugging-port=0")  # first, so that a port in `args` overrides it
    async with AsyncExitStack() as stack:
        chromium = _Chromium()
        try:
            await _spawn(chromium, command, scratch, stack)
        except OSError as error:
            raise why_not_started(executable, str(error)) from None
        connection, endpoint = chromium.connection, None
        try:
            async with asyncio.timeout(START_TIMEOUT):
                if debug_port or not piped:
                    endpoint = await chromium.endpoint
                if endpoint and not piped:
                    from webhand.cdp.websocket import attach

                    connection = await stack.enter_async_context(attach(endpoint, {}))
                await connection.root.send("Browser.getVersion")
        except (BrowserError, TimeoutError):
            await chromium.stop()
            raise why_not_started(executable, chromium.log) from None
        try:
            yield connection, endpoint
        finally:
            # Cookies reach the disk only on an orderly exit. Windows needs one too: it has no process group to kill.
            if profile or not piped:
                connection.root.send("Browser.close")
                with suppress(TimeoutError):
                    await asyncio.wait_for(chromium.exited.wait(), 10)


async def _spawn(chromium: _Chromium, command: list[str], scratch: Path, stack: AsyncExitStack) -> None:
    """Start the process, and have `stack` stop it."""
    if sys.platform == "win32":
        stack.push_async_callback(lambda: uninterrupted(chromium.stop()))
        ThreadedProcess(chromium, [*command, *_WINDOWS_FLAGS])
    else:
        root = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium refuses to sandbox itself as root
        command = ["/bin/sh", "-c", _SHELL, "sh", str(scratch), *command, *root, "--remote-debugging-pipe"]
        temporary = stack.enter_context(scratch_folder("/tmp")) if len(bytes(scratch)) > _LONGEST_TMPDIR else scratch
        stack.push_async_callback(lambda: uninterrupted(chromium.stop()))
        spawn, environment = asyncio.get_running_loop().subprocess_exec, {**os.environ, "TMPDIR": str(temporary)}
        await uninterrupted(spawn(lambda: chromium, *command, start_new_session=True, env=environment))


def _flags(args: Sequence[str]) -> list[str]:
    """Chromium reads only the last --enable-features and --disable-features, so merge the user's with webhand's."""
    lists = [
        switch + ",".join([*ours, *(arg.removeprefix(switch) for arg in args if arg.startswith(switch))])
        for switch, ours in (("--enable-features=", _FEATURES_ON), ("--disable-features=", _FEATURES_OFF))
    ]
    return [*_FLAGS, *args, *lists]
