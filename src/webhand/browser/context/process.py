"""One Chromium, shared by a `Browser` and its forks."""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, Protocol
from urllib.parse import urlsplit

from webhand.browser.context.allowlist_proxy import allowlist_proxy
from webhand.browser.context.certificates import CertificateErrors
from webhand.browser.context.clipboard import Clipboard
from webhand.browser.context.extensions import EXTENSION_FLAG, load_extensions
from webhand.browser.context.interception import InterceptedContext, Interception
from webhand.browser.core.emulation import viewport_of
from webhand.browser.options import Settings
from webhand.cdp.connection import CDPConnection, Json, Session
from webhand.cdp.executable import find_browser
from webhand.cdp.launch import launch
from webhand.cdp.profile_dirs import profile_folder, scratch_folder
from webhand.cdp.snap import snap_folder
from webhand.cdp.tasks import uninterrupted
from webhand.errors import BrowserError, UsageError
from webhand.policy.domains import Domains

_TARGET_FILTER = [{"type": kind} for kind in ("page", "service_worker", "shared_worker")]
_TOOLBAR_HEIGHT = 140  # pixels that a window needs above the page


class HostedContext(InterceptedContext, Protocol):
    """What the process needs of a browser context. `BrowserContext` describes the members."""

    root: Session
    scope: Json

    def adopt(self, event: Json) -> None: ...


class ChromiumProcess:
    """Starts Chromium when first needed, starts it again if it has died, and ends it when its last user leaves.

    Chromium is owned by a task of its own. Cancelling one caller therefore does not abort the start for the others,
    and a browser that nobody closed still ends when `asyncio.run` cancels that task.

    Attributes:
        endpoint: The address at which other clients can attach, if there is one.
        proxy_params: The proxy arguments for `Target.createBrowserContext`.
        scratch: A temporary folder that is removed when Chromium ends.
        browser_scratch: Where the browser is told to write. It is `scratch`, if the browser can have that path.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.endpoint = settings.options.get("cdp_url")
        self.proxy_params: Json = {}
        self.certificates = CertificateErrors()
        self.scratch = Path()
        self.browser_scratch: PurePath = self.scratch
        self._contexts: dict[str | None, HostedContext] = {}  # by id; None is the browser's default context
        self._users: set[object] = set()
        self._unfinished: set[asyncio.Task[None]] = set()
        self._owner_task: asyncio.Task[None] | None = None
        self._started: asyncio.Future[CDPConnection]
        self._interception: Interception
        self.clipboard: Clipboard

    def check_loop(self) -> None:
        """Raise `UsageError` if Chromium is running on another event loop."""
        if (
            self._owner_task
            and not self._owner_task.done()
            and self._owner_task.get_loop() is not asyncio.get_running_loop()
        ):
            raise UsageError("This Browser is open on another event loop. Close it there, or make one for each loop.")

    async def acquire(self, user: object) -> CDPConnection:
        """Register a user and return the connection, starting Chromium if it is not running."""
        self._users.add(user)
        while (owner_task := self._owner_task) and not owner_task.done() and self._is_ending(owner_task):
            await asyncio.wait([owner_task])
        if user not in self._users:
            raise BrowserError("The browser was closed.")
        if owner_task is None or owner_task.done():
            self._started = asyncio.get_running_loop().create_future()
            owner_task = self._owner_task = asyncio.create_task(self._run(self._started))
        started = self._started
        either: list[asyncio.Future[Any]] = [started, owner_task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if started.done():
            return started.result()
        raise (not owner_task.cancelled() and owner_task.exception()) or BrowserError("The browser was closed.")

    def is_shared(self, user: object) -> bool:
        """Whether there is a user besides this one."""
        return bool(self._users - {user})

    async def release(self, user: object) -> None:
        """Remove a user. Chromium ends if that was the last."""
        self._users.discard(user)
        if not self._users and (owner_task := self._owner_task) and not owner_task.done():
            if not self._is_ending(owner_task):
                owner_task.cancel()
            await uninterrupted(asyncio.gather(owner_task, return_exceptions=True))

    async def join(self, context: HostedContext) -> None:
        """Start handing this context the tabs and workers that appear in it."""
        self._contexts[context.scope.get("browserContextId")] = context
        await self._interception.enable_for(context.settings)
        attaching = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": _TARGET_FILTER}
        await context.root.send("Target.setAutoAttach", attaching)

    def leave(self, context: HostedContext) -> None:
        if self._contexts.get(id := context.scope.get("browserContextId")) is context:
            del self._contexts[id]

    def finish_before_closing(self, task: asyncio.Task[None]) -> None:
        """Delay the removal of `scratch` until this task has ended."""
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)

    def context_of(self, target: Json) -> HostedContext | None:
        return self._contexts.get(target.get("browserContextId")) or self._contexts.get(None)

    def _is_ending(self, owner_task: asyncio.Task[None]) -> bool:
        return bool(owner_task.cancelling() or (self._started.done() and self._started.result().root.ended))

    async def _run(self, started: asyncio.Future[CDPConnection]) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(self._contexts.clear)
            connection, ended = await self._start(stack), asyncio.Event()
            self._interception = Interception(connection.root, self.settings.proxy, self._contexts.values())
            self.clipboard = Clipboard(self._contexts.values(), empty=self.settings.private_headless)
            connection.root.on("Target.attachedToTarget", lambda event: self._on_attached(connection, event))
            connection.root.on("ended", lambda _: ended.set())
            started.set_result(connection)
            if not connection.root.ended:
                await ended.wait()

    def _on_attached(self, connection: CDPConnection, event: Json) -> None:
        if context := self.context_of(event["targetInfo"]):
            return context.adopt(event)
        # The target is in someone else's context. Auto-attach has paused it, so resume it and then detach.
        resumed = connection.sessions[event["sessionId"]].send("Runtime.runIfWaitingForDebugger")
        release = {"sessionId": event["sessionId"]}
        resumed.add_done_callback(lambda _: connection.root.send("Target.detachFromTarget", release))

    async def _start(self, stack: AsyncExitStack) -> CDPConnection:
        settings, given = self.settings, self.settings.options
        if url := given.get("cdp_url"):
            return await self._attach(url, stack)
        executable = find_browser(given.get("executable"), headless=settings.headless and not settings.extensions)
        self._make_scratch(stack, snap_folder(executable))
        profile = stack.enter_context(profile_folder(folder)) if (folder := given.get("profile")) else None
        flags = [*self._window_flags(), *settings.args, *await self._proxy_flags(stack)]
        flags += [EXTENSION_FLAG] if settings.extensions else []
        connection, socket = await stack.enter_async_context(
            launch(executable, flags, self.scratch, profile=profile, debug_port=given.get("debug_port", False))
        )
        self.endpoint = f"http://{urlsplit(socket).netloc}" if socket else None
        if settings.insecure_hosts:
            await self.certificates.accept_from(settings.insecure_hosts, connection.root)
        await load_extensions(connection.root, settings.extensions, executable)
        return connection

    async def _attach(self, url: str, stack: AsyncExitStack) -> CDPConnection:
        """The browser may be on another machine, which has a /tmp, but need not have this one's temporary folder."""
        from webhand.cdp.websocket import attach

        on_windows = sys.platform == "win32"
        self._make_scratch(stack, None if on_windows else Path("/tmp"))
        connection = await stack.enter_async_context(attach(url, self.settings.options.get("cdp_headers") or {}))
        if on_windows and "Windows" not in (await connection.root.send("Browser.getVersion"))["userAgent"]:
            self.browser_scratch = PurePosixPath("/tmp", self.scratch.name)
        return connection

    def _make_scratch(self, stack: AsyncExitStack, parent: Path | None) -> None:
        self.browser_scratch = self.scratch = stack.enter_context(scratch_folder(parent))
        stack.push_async_callback(lambda: uninterrupted(asyncio.gather(*self._unfinished, return_exceptions=True)))

    def _window_flags(self) -> list[str]:
        if self.settings.headless:
            return ["--headless", "--hide-scrollbars", "--mute-audio"]
        size = viewport_of(self.settings.options)
        return [f"--window-size={size[0]},{size[1] + _TOOLBAR_HEIGHT}"] if size else []

    async def _proxy_flags(self, stack: AsyncExitStack) -> list[str]:
        allowed, proxy = self.settings.allowed_requests, self.settings.proxy
        # Chromium cannot give a SOCKS proxy a password, but the allowlist proxy can.
        if allowed or (proxy and proxy.username and proxy.scheme.startswith("socks")):
            server, bypass = await stack.enter_async_context(allowlist_proxy(allowed or Domains("*"), proxy))
        elif proxy:
            server, bypass = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}", "<-loopback>"
        else:
            return []
        self.proxy_params = {"proxyServer": server, "proxyBypassList": bypass}
        return [
            f"--proxy-server={server}",
            f"--proxy-bypass-list={bypass}",
            # Keep WebRTC from bypassing the proxy. The headless shell reads the first flag, full Chromium the second.
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]
