"""Requests that wait for our word: to be stopped, to get headers, or to be given a password."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import SplitResult, unquote

from webhand.browser.options import Bound, Settings
from webhand.cdp.connection import Json, Session
from webhand.errors import UsageError
from webhand.policy.domains import Domains, family_pattern, host_pattern, site_of

if TYPE_CHECKING:
    from webhand.browser.context.context import BrowserContext

T = TypeVar("T")


class Interception:
    """One for the whole browser: it then sees a popup's first request, and a service worker's."""

    def __init__(self, root: Session, proxy: SplitResult | None, contexts: Iterable["BrowserContext"]) -> None:
        self._root, self._contexts = root, contexts
        self._proxy_login = (unquote(proxy.username), unquote(proxy.password or "")) if proxy and proxy.username else ()
        self._everything = False
        self._answered: deque[tuple[str, str]] = deque(maxlen=1000)
        root.on("Fetch.requestPaused", self._paused)
        root.on("Fetch.authRequired", self._challenged)

    async def cover(self, settings: Settings) -> None:
        """Hold up no more requests than these settings, and those before them, need."""
        if self._proxy_login or settings.credentials or settings.headers:
            self._everything = True
            await self._root.send("Fetch.enable", {"handleAuthRequests": True})
        elif settings.allowed_pages and not self._everything:
            await self._root.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def _paused(self, event: Json) -> None:
        url, frame, reply = event["request"]["url"], event["frameId"], {"requestId": event["requestId"]}
        context = self._context_of(frame)
        if context and event["resourceType"] == "Document" and any(tab.main.id == frame for tab in context.tabs):
            if context.settings.allowed_pages and not context.settings.allowed_pages.allows(url):
                self._root.send("Fetch.failRequest", {**reply, "errorReason": "Aborted"})  # the tab stays as it is
                return context.block(site_of(url))
            context.home = context.home or url
        if context and (sets := _meant_for(url, context.settings.headers, context.home, family_pattern)):
            # Chromium applies these to this request alone, not to where it is redirected.
            merged = {name.lower(): (name, one[name]) for one in (event["request"]["headers"], *sets) for name in one}
            reply["headers"] = [{"name": name, "value": value} for name, value in merged.values()]
        self._root.send("Fetch.continueRequest", reply)

    def _challenged(self, event: Json) -> None:
        challenge, context = event["authChallenge"], self._context_of(event["frameId"])
        if challenge.get("source") == "Proxy":
            logins = [self._proxy_login] if self._proxy_login else []
        elif context:
            logins = _meant_for(challenge["origin"], context.settings.credentials, context.home, host_pattern)
        else:
            logins = []
        attempt = event["requestId"], challenge["origin"]
        if logins and attempt not in self._answered:  # asked twice, they were wrong
            self._answered.append(attempt)
            answer = {"response": "ProvideCredentials", "username": logins[0][0], "password": logins[0][1]}
        else:  # in a tab of the user's own, the user is asked as always
            answer = {"response": "CancelAuth" if context or logins else "Default"}
        self._root.send("Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer})

    def _context_of(self, frame: str) -> "BrowserContext | None":
        for context in self._contexts:
            if frame in context.workers or any(frame in tab.frames and tab.prepared for tab in context.tabs):
                return context
        return None


def _meant_for(url: str, values: Bound[T], home: str | None, pattern: Callable[[str], str]) -> list[T]:
    try:
        first = Domains(pattern(home) if home and values else ())
    except UsageError:  # a host that no pattern can name
        first = Domains(())
    return [value for sites, value in values if (sites or first).allows(url)]
