"""A tab's frames, and the document that each one shows."""

import asyncio
import itertools
import json
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from webhand.browser.core.isolated_world import ANSWER_TIMEOUT, WORLD_NAME, IsolatedWorld
from webhand.browser.core.navigation_state import NavigationState
from webhand.browser.core.waiter import StateWaiter
from webhand.cdp.connection import Json, Session, loads
from webhand.errors import ActionError, BrowserError, ProtocolError, StaleRefError

_serials = itertools.count(1)


class DocumentReplacedError(StaleRefError):
    """The document has been replaced, or is about to be."""


class HungError(BrowserError):
    """The page does not answer, because its own script is still running."""


class PageProblemError(ActionError):
    """An in-page function refused to act. `kind` and `facts` say why, and `input/problems.py` makes the message."""

    def __init__(self, document: "Document", facts: Json) -> None:
        super().__init__(facts["problem"])
        self.document, self.kind, self.facts = document, str(facts["problem"]), facts


class RefNames(Protocol):
    """What a document needs of the `RefRegistry`."""

    def name(self, document: "Document", number: int) -> str: ...

    def forget(self, document: "Document") -> None: ...


class FrameHost(Protocol):
    """What a frame needs of its tab. `Tab` describes the members, and `Tab.of(frame)` returns the whole tab."""

    tick: Callable[[], int]
    waiter: StateWaiter

    @property
    def refs(self) -> RefNames: ...

    def check(self) -> None: ...


class Frame:
    """A tab's main frame, or an iframe. It stays the same object when it navigates, but gets a new `document`.

    Attributes:
        session: The session of the process that renders it. A cross-site iframe has its own.
    """

    def __init__(self, host: FrameHost, id: str, session: Session, parent: "Frame | None") -> None:
        self.host, self.id, self.session, self.parent = host, id, session, parent
        self.children: list[Frame] = []
        self.url = "about:blank"
        self.navigation = NavigationState(host.tick, is_main_frame=parent is None)
        self.document = Document(self)
        self._owner: int | None = None

    def replace_document(self) -> None:
        self.document.discard()
        self.document = Document(self)

    def descendants(self) -> Iterator["Frame"]:
        """This frame, and then every frame inside it."""
        yield self
        for child in tuple(self.children):
            yield from child.descendants()

    def ancestors(self) -> Iterator["Frame"]:
        """This frame, and then its parents up to the main frame."""
        yield self
        if self.parent:
            yield from self.parent.ancestors()

    @property
    def suspended(self) -> bool:
        """Whether a command would get no answer now. Chromium holds them while a session's top frame navigates."""
        root = [frame for frame in self.ancestors() if frame.session is self.session][-1]
        return root.navigation.pending_url is not None

    async def owner(self) -> int:
        """The number of this frame's `<iframe>` element in the parent's document."""
        if self._owner is None:
            assert self.parent
            document = self.parent.document
            node = await document.send("DOM.getFrameOwner", {"frameId": self.id})
            self._owner = await document.world.number(node["backendNodeId"])
        return self._owner

    async def child(self, number: int) -> "Frame | None":
        """The frame inside the `<iframe>` element with this number, if it has one."""
        children = tuple(self.children)
        unknown = [child.owner() for child in children if child._owner is None]
        await asyncio.gather(*unknown, return_exceptions=True)  # a frame may be removed meanwhile
        return next((child for child in children if child._owner == number), None)


class Document:
    """One page load in one frame. The numbers of its elements, and so their refs, are valid only while it is alive.

    Attributes:
        serial: A number that no other document has.
        alive: It is still the frame's current document.
        acted_in: An action has been performed in it, or in a frame inside it.
        refs: The ref of each element that has one, by the element's number.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.serial = next(_serials)
        self.alive = True
        self.acted_in = False
        self.refs: dict[int, str] = {}
        self.world = IsolatedWorld(frame.id, frame.session, self.send)

    def discard(self) -> None:
        """Mark the document as gone, which makes its refs stale."""
        self.alive = False
        self.frame.host.refs.forget(self)

    async def call(self, name: str, *args: Any, limit: float = ANSWER_TIMEOUT) -> Any:
        """Run one of the functions that `main.js` lists. Raises `PageProblemError` if it refuses."""
        source = f"{WORLD_NAME}.run({json.dumps(name)}, {json.dumps(args)})"
        answer = loads((await self.world.evaluate(source, limit))["value"])
        if "problem" in answer:
            raise PageProblemError(self, answer)
        return answer.get("value")

    async def send(self, method: str, params: Json, limit: float = ANSWER_TIMEOUT) -> Json:
        """Send a CDP command that is about this document, and return its result.

        Raises:
            DocumentReplacedError: The frame navigated, or began to, before the reply came.
            HungError: No reply came within `limit` seconds.
        """
        frame, waiter = self.frame, self.frame.host.waiter
        frame.host.check()
        if self.alive and not frame.suspended:
            reply = frame.session.send(method, params)
            reply.add_done_callback(waiter.wake)
            if not await waiter.wait_for(lambda: reply.done() or not self.alive or frame.suspended, limit):
                frame.navigation.on_timeout()
                raise HungError("The page does not answer: its script is stuck. Use goto or reload to recover.")
            frame.host.check()
            if reply.done() and self.alive and not frame.session.ended:
                frame.navigation.on_responsive()
                error = reply.exception()
                if not (isinstance(error, ProtocolError) and _is_document_gone(str(error))):
                    return reply.result()
                # The error can arrive before the navigation event. If none follows, only the context was lost.
                if not await waiter.wait_for(lambda: not self.alive or frame.suspended, 0.2):
                    self.world.forget_context()
        raise DocumentReplacedError("The page is navigating, or has been replaced.")


def _is_document_gone(message: str) -> bool:
    """CDP has no error code for a destroyed document or context, so this has to match Chromium's own messages."""
    return any(words in message for words in ("context", "navigated", "No frame", "Promise was collected"))
