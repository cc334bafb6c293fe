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
    from webhand.browser.workspace import Workspace

T = TypeVar("T")


class Interception:
    """One for the whole browser: it then sees a popup's first request, and a service worker's."""

    def __init__(self, root: Session, proxy: SplitResult | None, spaces: Iterable["Workspace"]) -> None:
        self._root, self._spaces = root, spaces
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
        elif settings.visits and not self._everything:
            await self._root.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def _paused(self, event: Json) -> None:
        url, frame, reply = event["request"]["url"], event["frameId"], {"requestId": event["requestId"]}
        space = self._space_of(frame)
        if space and event["resourceType"] == "Document" and any(tab.main.id == frame for tab in space.tabs):
            if space.settings.visits and not space.settings.visits.allows(url):
                self._root.send("Fetch.failRequest", {**reply, "errorReason": "Aborted"})  # the tab stays as it is
                return space.block(site_of(url))
            space.home = space.home or url
        if space and (sets := _meant_for(url, space.settings.headers, space.home, family_pattern)):
            # Chromium applies these to this request alone, not to where it is redirected.
            merged = {name.lower(): (name, one[name]) for one in (event["request"]["headers"], *sets) for name in one}
            reply["headers"] = [{"name": name, "value": value} for name, value in merged.values()]
        self._root.send("Fetch.continueRequest", reply)

    def _challenged(self, event: Json) -> None:
        challenge, space = event["authChallenge"], self._space_of(event["frameId"])
        if challenge.get("source") == "Proxy":
            logins = [self._proxy_login] if self._proxy_login else []
        elif space:
            logins = _meant_for(challenge["origin"], space.settings.credentials, space.home, host_pattern)
        else:
            logins = []
        attempt = event["requestId"], challenge["origin"]
        if logins and attempt not in self._answered:  # asked twice, they were wrong
            self._answered.append(attempt)
            answer = {"response": "ProvideCredentials", "username": logins[0][0], "password": logins[0][1]}
        else:  # in a tab of the user's own, the user is asked as always
            answer = {"response": "CancelAuth" if space or logins else "Default"}
        self._root.send("Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer})

    def _space_of(self, frame: str) -> "Workspace | None":
        for space in self._spaces:
            if frame in space.workers or any(frame in tab.frames and tab.prepared for tab in space.tabs):
                return space
        return None


def _meant_for(url: str, values: Bound[T], home: str | None, pattern: Callable[[str], str]) -> list[T]:
    try:
        first = Domains(pattern(home) if home and values else ())
    except UsageError:  # a host that no pattern can name
        first = Domains(())
    return [value for sites, value in values if (sites or first).allows(url)]
