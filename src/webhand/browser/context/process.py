"""One Chromium, shared by a `Browser` and its forks."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from webhand.browser.context.allowlist_proxy import gate
from webhand.browser.context.clipboard import Clipboard
from webhand.browser.context.interception import Interception
from webhand.browser.options import Settings
from webhand.cdp.connection import Connection, Json
from webhand.cdp.executable import find_browser
from webhand.cdp.launch import launch
from webhand.cdp.profile_dirs import profile_folder, scratch_folder
from webhand.cdp.tasks import uninterrupted
from webhand.errors import BrowserError, UsageError
from webhand.policy.domains import Domains

if TYPE_CHECKING:
    from webhand.browser.context.context import BrowserContext

_KINDS = [{"type": kind} for kind in ("page", "service_worker", "shared_worker")]
_TOOLBARS = 140  # pixels of a window's height


class ChromiumProcess:
    """Starts at first need, again if it has died, and ends with its last user.

    A task of its own holds each Chromium. So a caller that is cancelled spoils no other's start, and a
    browser that nobody closed ends with `asyncio.run`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.endpoint = settings.given.get("cdp_url")
        self.proxying: Json = {}
        self.scratch = Path()
        self._contexts: dict[str | None, BrowserContext] = {}  # by context; None is the browser's default one
        self._users: set[object] = set()
        self._unfinished: set[asyncio.Task[None]] = set()
        self._keeper: asyncio.Task[None] | None = None
        self._started: asyncio.Future[Connection]
        self._interception: Interception
        self.clipboard: Clipboard

    def check_loop(self) -> None:
        if self._keeper and not self._keeper.done() and self._keeper.get_loop() is not asyncio.get_running_loop():
            raise UsageError("This Browser is open on another event loop. Close it there, or make one for each loop.")

    async def acquire(self, user: object) -> Connection:
        self._users.add(user)
        while (keeper := self._keeper) and not keeper.done() and self._is_ending(keeper):
            await asyncio.wait([keeper])
        if user not in self._users:
            raise BrowserError("The browser was closed.")
        if keeper is None or keeper.done():
            self._started = asyncio.get_running_loop().create_future()
            keeper = self._keeper = asyncio.create_task(self._keep(self._started))
        started = self._started
        either: list[asyncio.Future[Any]] = [started, keeper]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if started.done():
            return started.result()
        raise (not keeper.cancelled() and keeper.exception()) or BrowserError("The browser was closed.")

    def is_shared(self, user: object) -> bool:
        return bool(self._users - {user})

    async def release(self, user: object) -> None:
        self._users.discard(user)
        if not self._users and (keeper := self._keeper) and not keeper.done():
            if not self._is_ending(keeper):
                keeper.cancel()
            await uninterrupted(asyncio.gather(keeper, return_exceptions=True))

    async def join(self, context: "BrowserContext") -> None:
        """From now on the workspace gets the tabs and workers of its context."""
        self._contexts[context.scope.get("browserContextId")] = context
        await self._interception.cover(context.settings)
        attaching = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": _KINDS}
        await context.root.send("Target.setAutoAttach", attaching)

    def leave(self, context: "BrowserContext") -> None:
        if self._contexts.get(id := context.scope.get("browserContextId")) is context:
            del self._contexts[id]

    def finish_before_closing(self, task: asyncio.Task[None]) -> None:
        """Keep `scratch` until this task, which needs a file in it, has ended."""
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)

    def context_of(self, target: Json) -> "BrowserContext | None":
        return self._contexts.get(target.get("browserContextId")) or self._contexts.get(None)

    def _is_ending(self, keeper: asyncio.Task[None]) -> bool:
        return bool(keeper.cancelling() or (self._started.done() and self._started.result().root.ended))

    async def _keep(self, started: asyncio.Future[Connection]) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(self._contexts.clear)
            connection, ended = await self._start(stack), asyncio.Event()
            self._interception = Interception(connection.root, self.settings.proxy, self._contexts.values())
            self.clipboard = Clipboard(self._contexts.values(), empty=self.settings.private_headless)
            connection.root.on("Target.attachedToTarget", lambda event: self._attached(connection, event))
            connection.root.on("ended", lambda _: ended.set())
            started.set_result(connection)
            if not connection.root.ended:
                await ended.wait()

    def _attached(self, connection: Connection, event: Json) -> None:
        if context := self.context_of(event["targetInfo"]):
            return context.adopt(event)
        # Not ours, but it waits for our word before it runs.
        resumed = connection.sessions[event["sessionId"]].send("Runtime.runIfWaitingForDebugger")
        release = {"sessionId": event["sessionId"]}
        resumed.add_done_callback(lambda _: connection.root.send("Target.detachFromTarget", release))

    async def _start(self, stack: AsyncExitStack) -> Connection:
        settings, given = self.settings, self.settings.given
        self.scratch = stack.enter_context(scratch_folder())
        stack.push_async_callback(lambda: uninterrupted(asyncio.gather(*self._unfinished, return_exceptions=True)))
        if url := given.get("cdp_url"):
            from webhand.cdp.websocket import attach

            return await stack.enter_async_context(attach(url, given.get("cdp_headers") or {}))
        executable = find_browser(given.get("executable"), headless=settings.headless)
        profile = stack.enter_context(profile_folder(folder)) if (folder := given.get("profile")) else None
        flags = [*self._window_flags(), *given.get("args", ()), *await self._proxy_flags(stack)]
        connection, socket = await stack.enter_async_context(
            launch(executable, flags, self.scratch, profile=profile, debug_port=given.get("debug_port", False))
        )
        self.endpoint = f"http://{urlsplit(socket).netloc}" if socket else None
        return connection

    def _window_flags(self) -> list[str]:
        if self.settings.headless:
            return ["--headless", "--hide-scrollbars", "--mute-audio"]
        size = self.settings.given.get("viewport", (1280, 800))
        return [f"--window-size={size[0]},{size[1] + _TOOLBARS}"] if size else []

    async def _proxy_flags(self, stack: AsyncExitStack) -> list[str]:
        allowed, proxy = self.settings.allowed_requests, self.settings.proxy
        # Chromium cannot give a SOCKS proxy a password, but the gate can.
        if allowed or (proxy and proxy.username and proxy.scheme.startswith("socks")):
            server, bypass = await stack.enter_async_context(gate(allowed or Domains("*"), proxy))
        elif proxy:
            server, bypass = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}", "<-loopback>"
        else:
            return []
        self.proxying = {"proxyServer": server, "proxyBypassList": bypass}
        return [
            f"--proxy-server={server}",
            f"--proxy-bypass-list={bypass}",
            # WebRTC would go around the proxy. The headless shell knows the first spelling, Chromium the second.
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]
