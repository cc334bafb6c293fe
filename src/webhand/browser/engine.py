"""One Chromium, shared by a `Browser` and its forks."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import unquote, urlsplit

from webhand.browser.gate import gate
from webhand.browser.options import Settings
from webhand.cdp.connection import Connection, Json
from webhand.cdp.find import find_browser
from webhand.cdp.launch import launch, scratch_folder
from webhand.errors import UsageError


class Engine:
    """Starts at first need, again if it has died, and ends with its last user."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.endpoint = settings.given.get("cdp_url")
        self.proxying: Json = {}
        self.scratch = Path()
        self.contexts: set[str] = set()  # those that we made
        self._users: set[object] = set()
        self._tabs: set[str] = set()
        self._challenged: set[tuple[str, str]] = set()
        self._connection: Connection | None = None
        self._stack = AsyncExitStack()
        self._lock = asyncio.Lock()
        proxy = settings.given.get("proxy")
        self._proxy = urlsplit(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
        if self._proxy and self._proxy.scheme.startswith("socks") and (self._proxy.username or settings.requests):
            raise UsageError("A SOCKS proxy works with neither a password nor allowed_domains. Use an HTTP proxy.")

    async def acquire(self, user: object) -> Connection:
        self._users.add(user)
        async with self._lock:
            if self._connection is None or self._connection.root.ended:
                await self._stack.aclose()
                async with AsyncExitStack() as stack:
                    self._connection = await self._start(stack)
                    self._stack = stack.pop_all()
            return self._connection

    def is_shared(self, user: object) -> bool:
        return bool(self._users - {user})

    async def release(self, user: object) -> None:
        self._users.discard(user)
        if not self._users:
            self._connection, self._lock = None, asyncio.Lock()  # the next user may be on another loop
            await self._stack.pop_all().aclose()

    async def _start(self, stack: AsyncExitStack) -> Connection:
        settings, given = self.settings, self.settings.given
        self.scratch = stack.enter_context(scratch_folder())
        self.contexts, self._tabs = set(), set()
        if url := given.get("cdp_url"):
            from webhand.cdp.socket import attach

            connection = await stack.enter_async_context(attach(url, given.get("cdp_headers") or {}))
        else:
            executable = find_browser(given.get("executable"), headless=settings.headless)
            profile = Path(folder).expanduser().resolve() if (folder := given.get("profile")) else None
            if profile:
                profile.mkdir(mode=0o700, parents=True, exist_ok=True)
            flags = await self._flags(stack)
            connection, socket = await stack.enter_async_context(
                launch(
                    executable,
                    flags,
                    self.scratch,
                    profile=profile,
                    debug_port=given.get("debug_port", False),
                )
            )
            self.endpoint = f"http://{urlsplit(socket).netloc}" if socket else None
        await self._intercept(connection)
        return connection

    async def _flags(self, stack: AsyncExitStack) -> list[str]:
        settings, proxy = self.settings, self._proxy
        flags = ["--headless", "--hide-scrollbars", "--mute-audio"] if settings.headless else []
        if settings.requests:
            server, bypass = await stack.enter_async_context(gate(settings.requests, proxy))
        elif proxy:
            server, bypass = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}", "<-loopback>"
        else:
            return [*flags, *settings.given.get("args", ())]
        self.proxying = {"proxyServer": server, "proxyBypassList": bypass}
        return [
            *flags,
            *settings.given.get("args", ()),
            f"--proxy-server={server}",
            f"--proxy-bypass-list={bypass}",
            # WebRTC would go around the proxy. The headless shell knows the first spelling, Chromium the second.
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]

    async def _intercept(self, connection: Connection) -> None:
        """Keep tabs to the sites that they may visit, and answer requests for a password."""
        root, visits = connection.root, self.settings.visits
        answers = bool(self.settings.credentials or (self._proxy and self._proxy.username))
        if not (visits or answers):
            return

        def attached(event: Json) -> None:
            if event["targetInfo"]["type"] == "page":
                self._tabs.add(event["targetInfo"]["targetId"])

        def paused(event: Json) -> None:
            url, request = event["request"]["url"], {"requestId": event["requestId"]}
            visit = event["resourceType"] == "Document" and event["frameId"] in self._tabs
            if visit and visits and not visits.allows(url):
                root.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})  # the tab stays as it is
            else:
                root.send("Fetch.continueRequest", request)

        def challenged(event: Json) -> None:
            reply = {"requestId": event["requestId"], "authChallengeResponse": self._answer(event)}
            root.send("Fetch.continueWithAuth", reply)

        root.on("Target.attachedToTarget", attached)
        root.on("Target.detachedFromTarget", lambda event: self._tabs.discard(event.get("targetId", "")))
        root.on("Fetch.requestPaused", paused)
        root.on("Fetch.authRequired", challenged)
        pattern = {"urlPattern": "*"} if answers else {"resourceType": "Document"}
        await root.send("Fetch.enable", {"patterns": [pattern], "handleAuthRequests": answers})

    def _answer(self, event: Json) -> Json:
        challenge, proxy = event["authChallenge"], self._proxy
        if challenge.get("source") == "Proxy":
            pairs = [(unquote(proxy.username), unquote(proxy.password or ""))] if proxy and proxy.username else []
        else:
            pairs = [pair for domains, pair in self.settings.credentials if domains.allows(challenge["origin"])]
        attempt = event["requestId"], challenge["origin"]
        if not pairs or attempt in self._challenged:  # asked again: they were wrong
            return {"response": "CancelAuth"}
        self._challenged.add(attempt)
        return {"response": "ProvideCredentials", "username": pairs[0][0], "password": pairs[0][1]}
