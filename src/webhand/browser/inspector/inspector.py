"""Turning the recording on and off in every tab, frame and worker of a browser."""

import itertools
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Protocol

from webhand.browser.events import WITHHELD
from webhand.browser.inspector import console_log
from webhand.browser.inspector.console_log import ConsoleEntry, ConsoleLog, ConsoleMessage
from webhand.browser.inspector.credentials import Credentials
from webhand.browser.inspector.request_log import RequestLog
from webhand.browser.options import Settings
from webhand.cdp.connection import Handler, Json, Session

_RELEASE_EVERY = 50  # messages, after which the page may free the objects that they logged


class InspectedTab(Protocol):
    """What the inspector needs of a tab. `Tab` describes the members."""

    typing_secret: bool

    @property
    def shown_document(self) -> tuple[str, int]: ...


class Inspector:
    """Records a browser's console and requests while it has a user. Without one it sends nothing to Chromium.

    Recording needs `Runtime.enable`, which sites can detect. What was recorded is dropped when the last user stops.
    """

    def __init__(self, settings: Settings) -> None:
        self._own_headers = [*settings.global_headers, *(name for _, one in settings.site_headers for name in one)]
        self._users: dict[object, bool] = {}
        self._sessions: dict[Session, tuple[InspectedTab | None, bool]] = {}
        self._recording: dict[Session, ExitStack] = {}
        self.tick: Callable[[], int] = itertools.count(1).__next__
        self._clear()

    def start(self, user: object, *, bodies: bool) -> None:
        """Record until `stop` is called for this user. `bodies` says that it may ask for the bodies of responses."""
        self._users[user] = bodies
        self.network.reads_bodies = any(self._users.values())
        for session in self._sessions.keys() - self._recording.keys():
            self._record(session)

    def stop(self, user: object) -> None:
        if self._users.pop(user, None) is not None and not self._users:
            while self._recording:
                self._recording.popitem()[1].close()
            self._clear()

    def add(self, session: Session, tab: InspectedTab | None, *, is_worker: bool = False) -> None:
        """Take note of a new session. Call it before the target's first script runs."""
        self._sessions[session] = tab, is_worker
        session.on("ended", lambda _: (self._sessions.pop(session), self._recording.pop(session, None)))
        if self._users:
            self._record(session)

    def _clear(self) -> None:
        self.credentials = Credentials(self._own_headers)
        self.console = ConsoleLog()
        self.network = RequestLog(self.credentials, self.tick)

    def _record(self, session: Session) -> None:
        tab, is_worker = self._sessions[session]
        undo = self._recording[session] = ExitStack()
        for event, handler in self._handlers(session, tab).items():
            session.on(event, handler)
            undo.callback(session.off, event, handler)
        for domain in ("Runtime", "Log"):  # each first repeats the messages that the document has logged so far
            session.send(f"{domain}.enable")
            undo.callback(session.send, f"{domain}.disable")
        if is_worker:  # a tab or frame has Network enabled already, and attaches to its own workers
            session.send("Network.enable", {"maxTotalBufferSize": 2**24})
            session.on("Target.attachedToTarget", nested := partial(self._add_nested_worker, session, tab))
            undo.callback(session.off, "Target.attachedToTarget", nested)
            attaching = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
            session.send("Target.setAutoAttach", attaching)
            undo.callback(session.send, "Target.setAutoAttach", {"autoAttach": False, "waitForDebuggerOnStart": False})

    def _add_nested_worker(self, parent: Session, tab: InspectedTab | None, event: Json) -> None:
        session = parent.connection.sessions[event["sessionId"]]
        self.add(session, tab, is_worker=True)
        session.send("Runtime.runIfWaitingForDebugger")

    def _handlers(self, session: Session, tab: InspectedTab | None) -> dict[str, Handler]:
        network, logged = self.network, itertools.count(1)

        def log(message: ConsoleMessage, about_request: bool = False) -> None:
            if self._is_typing_secret():
                message = replace(message, text=WITHHELD, source="")
            page, document = tab.shown_document if tab else ("", 0)
            self.console.add(ConsoleEntry(message, self.tick(), page, document, about_request))
            if next(logged) % _RELEASE_EVERY == 0:
                session.send("Runtime.releaseObjectGroup", {"objectGroup": "console"})

        def on_console_call(event: Json) -> None:
            if event["type"] not in ("endGroup", "clear"):
                log(console_log.from_console_call(event))

        def on_log_entry(event: Json) -> None:
            if (source := event["entry"]["source"]) != "worker":  # the worker's own session tells of those
                log(console_log.from_log_entry(event["entry"]), about_request=source == "network")

        def on_request(event: Json) -> None:
            network.on_request(session, event, withheld=self._is_typing_secret())

        def on_socket(event: Json) -> None:
            on_request({**event, "type": "websocket", "request": {"method": "GET", "url": event["url"], "headers": {}}})

        return {
            "Runtime.consoleAPICalled": on_console_call,
            "Runtime.exceptionThrown": lambda event: log(console_log.from_exception(event)),
            "Log.entryAdded": on_log_entry,
            "Network.requestWillBeSent": on_request,
            "Network.responseReceived": partial(network.on_response, session),
            "Network.dataReceived": network.on_data,
            "Network.loadingFinished": partial(network.on_finished, session),
            "Network.loadingFailed": network.on_failed,
            "Network.webSocketCreated": on_socket,
            "Network.webSocketHandshakeResponseReceived": partial(network.on_response, session),
            "Network.webSocketFrameError": lambda e: network.on_failed({**e, "errorText": "the connection failed"}),
            "Network.webSocketClosed": partial(network.on_finished, session),
            # Only these two events have the cookies.
            "Network.requestWillBeSentExtraInfo": lambda event: self.credentials.remove_from(event["headers"]),
            "Network.responseReceivedExtraInfo": lambda event: self.credentials.remove_from(event["headers"]),
        }

    def _is_typing_secret(self) -> bool:
        return any(tab and tab.typing_secret for tab, _ in self._sessions.values())
