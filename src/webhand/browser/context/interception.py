"""Pauses requests through CDP's Fetch domain, to block them, add headers, or answer HTTP authentication."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar
from urllib.parse import SplitResult, unquote

from webhand.browser.core.tab import Tab
from webhand.browser.options import PerSite, Settings
from webhand.cdp.connection import Json, Session
from webhand.errors import UsageError
from webhand.policy.domains import Domains, family_pattern, host_pattern, site_of

T = TypeVar("T")


class InterceptedContext(Protocol):
    """What interception needs of a browser context. `BrowserContext` describes the members."""

    settings: Settings
    tabs: list[Tab]
    workers: set[str]
    first_url: str | None

    def block(self, site: str) -> None: ...


class Interception:
    """Intercepts on the browser's own session, which also sees a popup's first request and those of service workers."""

    def __init__(self, root: Session, proxy: SplitResult | None, contexts: Iterable[InterceptedContext]) -> None:
        self._root, self._contexts = root, contexts
        self._proxy_login = (unquote(proxy.username), unquote(proxy.password or "")) if proxy and proxy.username else ()
        self._pauses_all = False
        self._answered: deque[tuple[str, str]] = deque(maxlen=1000)
        root.on("Fetch.requestPaused", self._on_request_paused)
        root.on("Fetch.authRequired", self._on_auth_required)

    async def enable_for(self, settings: Settings) -> None:
        """Start pausing the requests that these settings need, in addition to those that are paused already."""
        if self._proxy_login or settings.credentials or settings.site_headers:
            self._pauses_all = True
            await self._root.send("Fetch.enable", {"handleAuthRequests": True})
        elif settings.allowed_pages and not self._pauses_all:
            await self._root.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def _on_request_paused(self, event: Json) -> None:
        url, frame, reply = event["request"]["url"], event["frameId"], {"requestId": event["requestId"]}
        context = self._context_of(frame)
        if context and event["resourceType"] == "Document" and any(tab.main.id == frame for tab in context.tabs):
            if context.settings.allowed_pages and not context.settings.allowed_pages.allows(url):
                self._root.send("Fetch.failRequest", {**reply, "errorReason": "Aborted"})  # the tab stays as it is
                return context.block(site_of(url))
            context.first_url = context.first_url or url
        if context and (sets := _values_for(url, context.settings.site_headers, context.first_url, family_pattern)):
            # Chromium applies these to this request alone, not to where it is redirected.
            merged = {name.lower(): (name, one[name]) for one in (event["request"]["headers"], *sets) for name in one}
            reply["headers"] = [{"name": name, "value": value} for name, value in merged.values()]
        self._root.send("Fetch.continueRequest", reply)

    def _on_auth_required(self, event: Json) -> None:
        challenge, context = event["authChallenge"], self._context_of(event["frameId"])
        if challenge.get("source") == "Proxy":
            logins = [self._proxy_login] if self._proxy_login else []
        elif context:
            logins = _values_for(challenge["origin"], context.settings.credentials, context.first_url, host_pattern)
        else:
            logins = []
        attempt = event["requestId"], challenge["origin"]
        if logins and attempt not in self._answered:  # a second challenge means that the login was wrong
            self._answered.append(attempt)
            answer = {"response": "ProvideCredentials", "username": logins[0][0], "password": logins[0][1]}
        else:  # "Default" lets Chromium prompt the user, in a tab that webhand does not control
            answer = {"response": "CancelAuth" if context or logins else "Default"}
        self._root.send("Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer})

    def _context_of(self, frame: str) -> InterceptedContext | None:
        for context in self._contexts:
            if frame in context.workers or any(frame in tab.frames and tab.prepared for tab in context.tabs):
                return context
        return None


def _values_for(url: str, values: PerSite[T], first_url: str | None, pattern: Callable[[str], str]) -> list[T]:
    """The values that apply to `url`. One that names no sites applies to `pattern(first_url)`."""
    try:
        first = Domains(pattern(first_url) if first_url and values else ())
    except UsageError:  # a host that no pattern can name
        first = Domains(())
    return [value for sites, value in values if (sites or first).allows(url)]
