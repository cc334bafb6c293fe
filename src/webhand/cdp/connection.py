"""The DevTools protocol: commands, replies and events, independent of the transport."""

import asyncio
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from webhand.errors import BrowserError, ProtocolError

Json = dict[str, Any]
Handler = Callable[[Json], object]

_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


def loads(text: str) -> Any:
    """Parse JSON from a page. Lone surrogates become U+FFFD, because they cannot be encoded as UTF-8 later."""
    if "\\ud" in text:
        text = _ESCAPES.sub(lambda match: "\ufffd" if match[1] else match[0], text)
    return json.loads(text)


class Framer:
    """Splits the pipe's stream into messages, each of which ends in a NUL."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[str]:
        """Add bytes from the pipe, and return the messages that they complete."""
        *ends, rest = data.split(b"\0")
        messages = []
        for end in ends:
            messages.append((self._partial + end).decode(errors="replace"))
            self._partial.clear()
        self._partial += rest
        return messages


class Session:
    """A DevTools session with one target: the browser, a tab, a frame in another process, or a worker.

    Attributes:
        parent: The id of the session through which this one was attached.
        ended: The reason why the session is over, or None while it is open.
    """

    def __init__(self, connection: "CDPConnection", id: str, parent: str | None = None) -> None:
        self.connection = connection
        self.id, self.parent = id, parent
        self.ended: BrowserError | None = None
        self._waiting: dict[int, tuple[str, asyncio.Future[Json]]] = {}
        self._handlers: defaultdict[str, list[Handler]] = defaultdict(list)

    def send(self, method: str, params: Json | None = None) -> asyncio.Future[Json]:
        """Send a command at once, and return a future for its result. Awaiting the future is optional.

        Commands run in the order in which they were sent. Cancelling the future discards the reply, but does not
        stop the command. The future raises `ProtocolError` if Chromium rejects the command, and `BrowserError` if
        the session ends first.
        """
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        reply.add_done_callback(_mark_exception_retrieved)
        if self.ended:
            reply.set_exception(BrowserError(*self.ended.args))
        else:
            self._waiting[self.connection.write(method, params or {}, self.id)] = method, reply
        return reply

    def on(self, event: str, handler: Handler) -> None:
        """Call `handler` with the parameters of every event of this name, such as "Page.loadEventFired"."""
        self._handlers[event].append(handler)

    def off(self, event: str, handler: Handler) -> None:
        """Remove a handler that `on` added. Does nothing if it is not there."""
        if handler in self._handlers[event]:
            self._handlers[event].remove(handler)

    def interrupt(self, error: BrowserError) -> None:
        """Fail all unanswered commands with this error, as when a dialog or a crash holds up their replies."""
        waiting, self._waiting = self._waiting, {}
        for _, reply in waiting.values():
            if not reply.done():
                reply.set_exception(type(error)(*error.args))

    def end(self, error: BrowserError) -> None:
        """Mark this session and its children as over. Handlers of the pseudo-event "ended" are called."""
        self.ended = error
        self.interrupt(error)
        self.connection.sessions.pop(self.id, None)
        self.receive({"method": "ended", "params": {"reason": str(error)}})
        self._handlers.clear()
        for child in [one for one in self.connection.sessions.values() if one.parent == self.id]:
            child.end(error)  # Chromium does not always report the end of a closed tab's frames and workers

    def receive(self, message: Json) -> None:
        """Deliver a reply to its future, or an event to its handlers."""
        if "id" not in message:
            for handler in tuple(self._handlers.get(message["method"], ())):
                handler(message.get("params", {}))
        elif (waiting := self._waiting.pop(message["id"], None)) and not waiting[1].done():
            method, reply = waiting
            if "error" in message:
                reply.set_exception(ProtocolError(f"{method}: {message['error']['message']}"))
            else:
                reply.set_result(message["result"])


def _mark_exception_retrieved(reply: asyncio.Future[Json]) -> None:
    # Many commands are never awaited. Without this, asyncio would log an error for each whose target had closed.
    if not reply.cancelled():
        reply.exception()


class CDPConnection:
    """Routes messages between one transport and its sessions."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self._ids = itertools.count(1)
        self.root = Session(self, "")
        self.sessions = {"": self.root}

    def write(self, method: str, params: Json, session: str) -> int:
        """Send a command, and return the id that its reply will have."""
        id = next(self._ids)
        address = {"sessionId": session} if session else {}
        self._write(json.dumps({"id": id, "method": method, "params": params, **address}))
        return id

    def receive(self, text: str) -> None:
        """Route one message from the transport to its session."""
        message = loads(text)
        method = message.get("method")
        if self.root.ended:  # the message was still queued when the connection ended
            return
        if method == "Target.attachedToTarget":
            id = message["params"]["sessionId"]
            self.sessions[id] = Session(self, id, message.get("sessionId", ""))
        elif method == "Target.detachedFromTarget" and (gone := self.sessions.get(message["params"]["sessionId"])):
            gone.end(BrowserError("The tab or frame was closed."))
        if session := self.sessions.get(message.get("sessionId", "")):
            session.receive(message)

    def end(self, reason: str) -> None:
        """End every session. `reason` becomes the message of the errors that their commands raise."""
        for session in list(self.sessions.values()):
            session.end(BrowserError(reason))
