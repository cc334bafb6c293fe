"""The DevTools protocol: commands, replies and events, whatever carries them."""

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
    """Parse JSON from a page, whose lone surrogates would break every encoder further on."""
    if "\\ud" in text:
        text = _ESCAPES.sub(lambda match: "\ufffd" if match[1] else match[0], text)
    return json.loads(text)


class Framer:
    """Splits the pipe's stream into messages, each of which ends in a NUL."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[str]:
        *ends, rest = data.split(b"\0")
        messages = []
        for end in ends:
            messages.append((self._partial + end).decode(errors="replace"))
            self._partial.clear()
        self._partial += rest
        return messages


class Session:
    """A conversation with one target: the browser, a tab, a frame in another process, or a worker."""

    def __init__(self, connection: "Connection", id: str, parent: str | None = None) -> None:
        self.connection = connection
        self.id, self.parent = id, parent
        self.ended: BrowserError | None = None
        self._waiting: dict[int, tuple[str, asyncio.Future[Json]]] = {}
        self._handlers: defaultdict[str, list[Handler]] = defaultdict(list)

    def send(self, method: str, params: Json | None = None) -> asyncio.Future[Json]:
        """Send a command at once; await the future for its reply.

        Commands run in the order sent. Cancelling the future drops the reply, not the command.
        """
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        reply.add_done_callback(_forgive)
        if self.ended:
            reply.set_exception(BrowserError(*self.ended.args))
        else:
            self._waiting[self.connection.write(method, params or {}, self.id)] = method, reply
        return reply

    def on(self, event: str, handler: Handler) -> None:
        """Call `handler` with the parameters of each such event."""
        self._handlers[event].append(handler)

    def off(self, event: str, handler: Handler) -> None:
        if handler in self._handlers[event]:
            self._handlers[event].remove(handler)

    def interrupt(self, error: BrowserError) -> None:
        """Fail the commands in flight, whose replies will come late or never."""
        waiting, self._waiting = self._waiting, {}
        for _, reply in waiting.values():
            if not reply.done():
                reply.set_exception(type(error)(*error.args))

    def end(self, error: BrowserError) -> None:
        self.ended = error
        self.interrupt(error)
        self.connection.sessions.pop(self.id, None)
        self.receive({"method": "ended", "params": {"reason": str(error)}})
        self._handlers.clear()
        for child in [one for one in self.connection.sessions.values() if one.parent == self.id]:
            child.end(error)  # Chromium does not always report the end of a closed tab's frames and workers

    def receive(self, message: Json) -> None:
        if "id" not in message:
            for handler in tuple(self._handlers.get(message["method"], ())):
                handler(message.get("params", {}))
        elif (waiting := self._waiting.pop(message["id"], None)) and not waiting[1].done():
            method, reply = waiting
            if "error" in message:
                reply.set_exception(ProtocolError(f"{method}: {message['error']['message']}"))
            else:
                reply.set_result(message["result"])


def _forgive(reply: asyncio.Future[Json]) -> None:
    # Many commands are sent without waiting for them. It is no fault if their target went away first.
    if not reply.cancelled():
        reply.exception()


class Connection:
    """Routes messages between one transport and its sessions."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self._ids = itertools.count(1)
        self.root = Session(self, "")
        self.sessions = {"": self.root}

    def write(self, method: str, params: Json, session: str) -> int:
        id = next(self._ids)
        address = {"sessionId": session} if session else {}
        self._write(json.dumps({"id": id, "method": method, "params": params, **address}))
        return id

    def receive(self, text: str) -> None:
        message = loads(text)
        method = message.get("method")
        if self.root.ended:  # still in the queue when the connection ended
            return
        if method == "Target.attachedToTarget":
            id = message["params"]["sessionId"]
            self.sessions[id] = Session(self, id, message.get("sessionId", ""))
        elif method == "Target.detachedFromTarget" and (gone := self.sessions.get(message["params"]["sessionId"])):
            gone.end(BrowserError("The tab or frame was closed."))
        if session := self.sessions.get(message.get("sessionId", "")):
            session.receive(message)

    def end(self, reason: str) -> None:
        for session in list(self.sessions.values()):
            session.end(BrowserError(reason))
