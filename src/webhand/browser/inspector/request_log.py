"""The latest requests, with their headers and bodies, from CDP's Network events."""

import asyncio
import base64
import itertools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from webhand.browser.events import WITHHELD
from webhand.browser.inspector.console_log import LONGEST_TEXT
from webhand.browser.inspector.credentials import Credentials
from webhand.cdp.connection import Json, Session
from webhand.errors import BrowserError

LONGEST_BODY = 104_000  # characters that are stored; 4,000 more than are given out
_MOST_REQUESTS = 1000
_MOST_CHARACTERS = 10_000_000  # in all requests together
_LARGEST_READ = 2**21  # bytes of a response that is read before anyone asks for it
_READ_AT_ONCE = ("document", "fetch", "xhr")  # Chromium forgets a body when its page is left
_READ_TIMEOUT = 5


@dataclass(repr=False, eq=False)
class LoggedRequest:
    """One request, unmasked, but without its credential headers. Each hop of a redirect is a new one.

    Attributes:
        type: CDP's resource type in lower case, such as "fetch" or "script".
        error: Why it did not complete, such as "net::ERR_CONNECTION_REFUSED", or "canceled".
        failed_at: If it failed, its place among all messages and failed requests. Otherwise 0.
        hidden_headers: How many credential headers were left out.
        withheld: It was sent while a secret was being typed, so only its method, site and status were recorded.
        session: The session that can give its body, which knows it as `cdp_id`.
    """

    id: int
    method: str
    url: str
    type: str
    session: Session
    cdp_id: str
    withheld: bool
    status: int | None = None
    error: str | None = None
    done: bool = False
    failed_at: int = 0
    hidden_headers: int = 0
    request_headers: dict[str, str] = field(default_factory=dict)
    response_headers: dict[str, str] = field(default_factory=dict)
    request_body: str | None = None
    response_body: str | None = None
    partial_body: str | None = None  # what had come when it was last read, if it never finished
    received_bytes: int = 0
    stored_characters: int = 0


class RequestLog:
    """Keeps the latest requests within a fixed amount of memory. Those that failed are kept the longest.

    Attributes:
        requests: By id, oldest first.
        dropped: How many are no longer kept.
        reads_bodies: Read the bodies of documents and of a script's requests as they arrive.
    """

    def __init__(self, credentials: Credentials, tick: Callable[[], int]) -> None:
        self.requests: dict[int, LoggedRequest] = {}
        self.dropped = 0
        self.reads_bodies = False
        self._credentials, self._tick = credentials, tick
        self._ids = itertools.count(1)
        self._open: dict[str, LoggedRequest] = {}  # by CDP's id; a frame's document begins and ends in two sessions
        self._characters = 0

    def on_request(self, session: Session, event: Json, *, withheld: bool) -> None:
        sent, earlier = event["request"], self._open.get(event["requestId"])
        if earlier and "redirectResponse" not in event:  # a second session tells of the same request
            return
        if earlier:
            self.on_response(session, {**event, "response": event["redirectResponse"]})
            earlier.done, earlier.response_body = True, ""
            del self._open[earlier.cdp_id]
            withheld |= earlier.withheld
        if not sent["url"].startswith(("http:", "https:", "ws:", "wss:")):
            return
        url = f"{'/'.join(sent['url'].split('/')[:3])}/ {WITHHELD}" if withheld else sent["url"][:LONGEST_TEXT]
        kind = event.get("type", "other").lower()
        request = LoggedRequest(next(self._ids), sent["method"], url, kind, session, event["requestId"], withheld)
        self.requests[request.id] = self._open[request.cdp_id] = request
        request.request_headers = self._without_credentials(request, sent["headers"])
        if sent.get("hasPostData") and not withheld:
            request.request_body = sent.get("postData", "(a file or a stream)")[:LONGEST_BODY]
        self._count(request, len(url) + len(request.request_body or ""))

    def on_response(self, session: Session, event: Json) -> None:
        if request := self._open.get(event["requestId"]):
            request.session, request.status = session, event["response"]["status"]
            request.response_headers = self._without_credentials(request, event["response"]["headers"])
            if event["response"]["status"] >= 400:
                request.failed_at = self._tick()

    def on_data(self, event: Json) -> None:
        if request := self._open.get(event["requestId"]):
            request.received_bytes += event["dataLength"]

    def on_finished(self, session: Session, event: Json) -> None:
        if request := self._open.pop(event["requestId"], None):
            request.session, request.done = session, True
            if self.reads_bodies and request.type in _READ_AT_ONCE and request.received_bytes <= _LARGEST_READ:
                self._ask_for_body(request)

    def on_failed(self, event: Json) -> None:
        if not (request := self._open.pop(event["requestId"], None)):
            return
        request.done = True
        if event.get("canceled"):  # Chromium also cancels a script that got a 404, and a 204's empty body
            request.error = None if request.status else "canceled"
            return
        cors, blocked = event.get("corsErrorStatus", {}).get("corsError"), event.get("blockedReason")
        request.error = f"CORS: {cors}" if cors else f"blocked: {blocked}" if blocked else event["errorText"]
        request.failed_at = request.failed_at or self._tick()

    async def read_body(self, request: LoggedRequest) -> str | None:
        """The response's body as far as it has come, or None if the browser does not have it."""
        with suppress(BrowserError, TimeoutError, UnicodeDecodeError):
            # A stream never finishes, and nor does a response with `no-store` whose body the page does not read.
            if not (request.done or request.withheld):
                asked = request.session.send("Network.streamResourceContent", {"requestId": request.cdp_id})
                received = (await asyncio.wait_for(asked, _READ_TIMEOUT))["bufferedData"]
                body = base64.b64decode(received).decode()[:LONGEST_BODY]
                self._count(request, max(len(body) - len(request.partial_body or ""), 0))
                request.partial_body = body or request.partial_body
                return request.partial_body
        if request.response_body is None and (reply := self._ask_for_body(request)):
            await asyncio.wait([reply], timeout=_READ_TIMEOUT)
        return request.partial_body if request.response_body is None else request.response_body

    def _ask_for_body(self, request: LoggedRequest) -> asyncio.Future[Json] | None:
        def store(reply: asyncio.Future[Json]) -> None:
            if reply.cancelled() or reply.exception() or request.response_body is not None:
                return
            body = reply.result()
            is_binary = body["base64Encoded"] and body["body"]
            request.response_body = "(not text)" if is_binary else body["body"][:LONGEST_BODY]
            self._count(request, len(request.response_body))

        if request.withheld:
            return None
        reply = request.session.send("Network.getResponseBody", {"requestId": request.cdp_id})
        reply.add_done_callback(store)
        return reply

    def _without_credentials(self, request: LoggedRequest, headers: dict[str, str]) -> dict[str, str]:
        kept = {name: value[:LONGEST_TEXT] for name, value in self._credentials.remove_from(headers).items()}
        if request.withheld:
            return {}
        request.hidden_headers += len(headers) - len(kept)
        self._count(request, sum(len(name) + len(value) for name, value in kept.items()))
        return kept

    def _count(self, request: LoggedRequest, characters: int) -> None:
        """Add to the memory that a request takes, and drop old requests while there is too much."""
        if request.id not in self.requests:
            return
        request.stored_characters += characters
        self._characters += characters
        while len(self.requests) > _MOST_REQUESTS or self._characters > _MOST_CHARACTERS:
            older_half = list(itertools.islice(self.requests.values(), len(self.requests) // 2 + 1))
            oldest = next((one for one in older_half if not one.failed_at), older_half[0])
            del self.requests[oldest.id]
            if self._open.get(oldest.cdp_id) is oldest:
                del self._open[oldest.cdp_id]
            self._characters -= oldest.stored_characters
            self.dropped += 1
