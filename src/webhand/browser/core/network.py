"""A tab's requests: which are under way, how its document's ended, and which were blocked."""

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from webhand.browser.events import NoContent, RequestEnded
from webhand.cdp.connection import Json, Session
from webhand.policy.domains import site_of

if TYPE_CHECKING:
    from webhand.browser.context.context import BrowserContext
    from webhand.browser.core.tab import Tab


@dataclass
class Request:
    method: str
    url: str
    kind: str
    frame: str
    started: int  # on the tab's own counter
    status: int | None = None
    error: str | None = None
    blocked: bool = False
    done: bool = False
    posted: bool = False  # it is a form that an action sent, and whose answer has not been reported


def watch_requests(context: "BrowserContext", session: Session) -> None:
    """Apply the extra headers to a tab, frame or worker, and report what it was not allowed to fetch."""

    def check(url: str) -> None:
        allowed = context.settings.allowed_requests
        if allowed and url.startswith(("http", "ws")) and not allowed.allows(url):
            context.block(site_of(url))

    session.on("Network.requestWillBeSent", lambda event: check(event["request"]["url"]))
    session.on("Network.webSocketCreated", lambda event: check(event["url"]))
    session.send("Network.enable", {"maxPostDataSize": 0, "maxTotalBufferSize": 2**24})
    if headers := context.settings.global_headers:
        session.send("Network.setExtraHTTPHeaders", {"headers": dict(headers)})


class RequestTracker:
    def __init__(self, tab: "Tab") -> None:
        self.tab = tab
        self.open: dict[str, Request] = {}
        self.assets: deque[Request] = deque(maxlen=200)  # the latest requests for scripts and styles
        self.main_request: Request | None = None  # the latest request for the tab's own document

    def watch(self, session: Session) -> None:
        session.on("Network.requestWillBeSent", self._sent)
        session.on("Network.responseReceived", self._answered)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)
        watch_requests(self.tab.context, session)

    def forget(self, frame: str) -> None:
        self.open = {id: r for id, r in self.open.items() if r.frame != frame or r.kind == "Document"}
        for request in self.assets:
            request.done |= request.frame == frame

    def posted_forms(self) -> list[Request]:
        return [request for request in self.open.values() if request.posted]

    def give_up_posted_forms(self) -> None:
        for request in self.posted_forms():
            self._report_form(request, None)

    def report(self, method: str, url: str, *, status: int | None, write: bool, current: bool) -> None:
        """Log the end of a request. `current` says that the latest action caused it."""
        tab, allowed = self.tab, self.tab.context.settings.allowed_requests
        if status or not allowed or allowed.allows(url):  # one that was blocked is reported as that
            late = not (current and tab.acting)
            tab.context.events.emit(RequestEnded(method, url, tab.main.url, status, write, late, tab=tab.id))

    def _report_form(self, request: Request, status: int | None) -> None:
        if request.posted:
            request.posted = False
            self.report(request.method, request.url, status=status, write=True, current=True)

    def _sent(self, event: Json) -> None:
        asked, tab = event["request"], self.tab
        if not event.get("loaderId"):  # a worker's script, whose end is reported to the worker
            return
        request = Request(asked["method"], asked["url"], event.get("type", ""), event.get("frameId", ""), tab.tick())
        if redirected := self.open.get(event["requestId"]):
            redirected.done = True
            self._report_form(redirected, event.get("redirectResponse", {}).get("status", 302))
        if request.kind == "Document" and request.method == "POST":
            request.posted = tab.acting or request.frame == tab.main.id
        self.open[event["requestId"]] = request
        if request.kind in ("Script", "Stylesheet"):
            self.assets.append(request)
        if request.kind == "Document" and request.frame == tab.main.id:
            self.main_request = request
            visits = tab.context.settings.allowed_pages
            request.blocked = bool(visits and request.url.startswith("http") and not visits.allows(request.url))
            if request.blocked:
                tab.context.block(site_of(request.url))
        tab.context.waiter.wake()

    def _answered(self, event: Json) -> None:
        if request := self.open.get(event["requestId"]):
            request.status = event["response"]["status"]
            self._report_form(request, request.status)
            self.tab.context.waiter.wake()

    def _ended(self, event: Json) -> None:
        request = self.open.pop(event["requestId"], None)
        if request:
            request.done = True
        if request and "errorText" in event:
            request.error = event["errorText"]
            if request.error != "net::ERR_ABORTED":
                self._report_form(request, 0)
            frame = self.tab.frames.get(request.frame)
            if frame and request.error == "net::ERR_ABORTED" and frame.navigation.on_aborted(event["requestId"]):
                if request.status in (204, 205) and request is self.main_request:
                    self.tab.context.events.emit(NoContent(request.status, tab=self.tab.id))
                elif request.status == 200:
                    self.tab.context.expect(f"download {frame.id}")
        self.tab.context.waiter.wake()
