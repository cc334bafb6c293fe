"""Tracking a tab's requests: which are open, how they ended, and which were blocked."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from webhand.browser.core.frame import Frame
from webhand.browser.core.tab_host import TabHost
from webhand.browser.events import NoContent, RequestEnded
from webhand.cdp.connection import Json, Session
from webhand.policy.domains import site_of


@dataclass
class Request:
    """One request. Each hop of a redirect is a new one.

    Attributes:
        kind: CDP's resource type, such as "Document" or "Script".
        frame: The id of the frame that made it.
        started: The tab's counter when it was sent.
        error: Chromium's code if it failed, such as "net::ERR_ABORTED".
        blocked: It is a navigation of the tab that `allowed_domains` forbids.
        posted: It submits a form, and its result has not been reported yet.
    """

    method: str
    url: str
    kind: str
    frame: str
    started: int
    status: int | None = None
    error: str | None = None
    blocked: bool = False
    done: bool = False
    posted: bool = False


def watch_requests(context: TabHost, session: Session) -> None:
    """Apply the extra headers to a tab, frame or worker, and report the requests that it is not allowed to make."""

    def check(url: str) -> None:
        allowed = context.settings.allowed_requests
        if allowed and url.startswith(("http", "ws")) and not allowed.allows(url):
            context.block(site_of(url))

    session.on("Network.requestWillBeSent", lambda event: check(event["request"]["url"]))
    session.on("Network.webSocketCreated", lambda event: check(event["url"]))
    session.send("Network.enable", {"maxPostDataSize": 0, "maxTotalBufferSize": 2**24})
    if headers := context.settings.global_headers:
        session.send("Network.setExtraHTTPHeaders", {"headers": dict(headers)})


class TrackedTab(Protocol):
    """What the tracker needs of its tab. `Tab` describes the members."""

    context: TabHost
    id: int
    main: Frame
    frames: dict[str, Frame]
    tick: Callable[[], int]
    acting: bool


class RequestTracker:
    """Follows the Network events of one tab.

    Attributes:
        open: The unfinished requests, by id.
        assets: The latest requests for scripts and style sheets.
        main_request: The latest request for the main frame's document.
    """

    def __init__(self, tab: TrackedTab) -> None:
        self.tab = tab
        self.open: dict[str, Request] = {}
        self.assets: deque[Request] = deque(maxlen=200)
        self.main_request: Request | None = None

    def watch(self, session: Session) -> None:
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.loadingFinished", self._on_finished)
        session.on("Network.loadingFailed", self._on_finished)
        watch_requests(self.tab.context, session)

    def forget(self, frame: str) -> None:
        """Stop waiting for the requests of a frame's old document. The request for its next document stays open."""
        self.open = {id: r for id, r in self.open.items() if r.frame != frame or r.kind == "Document"}
        for request in self.assets:
            request.done |= request.frame == frame

    def posted_forms(self) -> list[Request]:
        """The form submissions that have no answer yet."""
        return [request for request in self.open.values() if request.posted]

    def give_up_posted_forms(self) -> None:
        """Report each of `posted_forms` as unanswered."""
        for request in self.posted_forms():
            self._report_form(request, None)

    def report(self, method: str, url: str, *, status: int | None, write: bool, current: bool) -> None:
        """Emit `RequestEnded`. `current` says that the latest action caused it."""
        tab, allowed = self.tab, self.tab.context.settings.allowed_requests
        if status or not allowed or allowed.allows(url):  # a blocked request is reported as `RequestBlocked`
            late = not (current and tab.acting)
            tab.context.events.emit(RequestEnded(method, url, tab.main.url, status, write, late, tab=tab.id))

    def _report_form(self, request: Request, status: int | None) -> None:
        if request.posted:
            request.posted = False
            self.report(request.method, request.url, status=status, write=True, current=True)

    def _on_request(self, event: Json) -> None:
        sent, tab = event["request"], self.tab
        if not event.get("loaderId"):  # a worker's script, whose end is reported to the worker
            return
        request = Request(sent["method"], sent["url"], event.get("type", ""), event.get("frameId", ""), tab.tick())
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
            allowed = tab.context.settings.allowed_pages
            request.blocked = bool(allowed and request.url.startswith("http") and not allowed.allows(request.url))
            if request.blocked:
                tab.context.block(site_of(request.url))
        tab.context.waiter.wake()

    def _on_response(self, event: Json) -> None:
        if request := self.open.get(event["requestId"]):
            request.status = event["response"]["status"]
            self._report_form(request, request.status)
            self.tab.context.waiter.wake()

    def _on_finished(self, event: Json) -> None:
        request = self.open.pop(event["requestId"], None)
        if request:
            request.done = True
        if request and "errorText" in event:
            request.error = event["errorText"]
            aborted = request.error == "net::ERR_ABORTED"
            if aborted and request.status is None:
                request.error = self.tab.context.certificate_error(request.url) or request.error
            if request.error != "net::ERR_ABORTED":
                self._report_form(request, 0)
            frame = self.tab.frames.get(request.frame)
            if frame and aborted and frame.navigation.on_aborted(event["requestId"]):
                if request.status in (204, 205) and request is self.main_request:
                    self.tab.context.events.emit(NoContent(request.status, tab=self.tab.id))
                elif request.status == 200:  # a navigation that is aborted after a 200 has become a download
                    self.tab.context.expect(f"download {frame.id}")
        self.tab.context.waiter.wake()
