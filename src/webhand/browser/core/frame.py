"""Frames, the documents in them, and calls into each document's isolated world."""

import asyncio
import itertools
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from webhand.browser.core import world
from webhand.browser.core.navigation_state import NavigationState
from webhand.cdp.connection import Json, Session, loads
from webhand.errors import ActionError, BrowserError, ProtocolError, StaleRefError

if TYPE_CHECKING:
    from webhand.browser.core.tab import Tab

ANSWER_TIMEOUT = 20  # seconds; the layout of a very large page can take half of that

_serials = itertools.count(1)


class DocumentReplacedError(StaleRefError):
    """The document has been replaced, or is about to be."""


class HungError(BrowserError):
    """The page's own script keeps it from answering."""


class PageProblemError(ActionError):
    """An in-page refusal, as facts. `targets.py` puts it into words."""

    def __init__(self, document: "Document", facts: Json) -> None:
        super().__init__(facts["problem"])
        self.document, self.kind, self.facts = document, str(facts["problem"]), facts


class Frame:
    """A place for documents: the tab itself, or an iframe in it."""

    def __init__(self, tab: "Tab", id: str, session: Session, parent: "Frame | None") -> None:
        self.tab, self.id, self.session, self.parent = tab, id, session, parent
        self.children: list[Frame] = []
        self.url = "about:blank"
        self.navigation = NavigationState(tab.tick, is_main_frame=parent is None)
        self.document = Document(self)
        self._owner: int | None = None

    def renew(self) -> None:
        self.document.discard()
        self.document = Document(self)

    def descendants(self) -> Iterator["Frame"]:
        """This frame, and all below it."""
        yield self
        for child in tuple(self.children):
            yield from child.descendants()

    def ancestors(self) -> Iterator["Frame"]:
        """This frame, and all above it."""
        yield self
        if self.parent:
            yield from self.parent.ancestors()

    @property
    def suspended(self) -> bool:
        """Chromium holds back all commands to a process's topmost frame while that navigates."""
        root = [frame for frame in self.ancestors() if frame.session is self.session][-1]
        return root.navigation.pending_url is not None

    async def owner(self) -> int:
        """The number of this frame's element in its parent's document."""
        if self._owner is None:
            assert self.parent
            document = self.parent.document
            node = await document.send("DOM.getFrameOwner", {"frameId": self.id})
            self._owner = await document.number(node["backendNodeId"])
        return self._owner

    async def child(self, number: int) -> "Frame | None":
        """The frame inside the element of that number."""
        children = tuple(self.children)
        unknown = [child.owner() for child in children if child._owner is None]
        await asyncio.gather(*unknown, return_exceptions=True)  # one may be removed meanwhile
        return next((child for child in children if child._owner == number), None)


class Document:
    """One page load in one frame. The numbers of its elements, and so their refs, end with it."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.serial = next(_serials)
        self.alive = True
        self.acted_in = False
        self.refs: dict[int, str] = {}
        self._context: int | None = None

    def discard(self) -> None:
        self.alive = False
        self.frame.tab.context.refs.forget(self)

    async def call(self, name: str, *args: Any, limit: float = ANSWER_TIMEOUT) -> Any:
        """Run one of the functions that `main.js` lists."""
        source = f"{world.NAME}.run({json.dumps(name)}, {json.dumps(args)})"
        answer = loads((await self.evaluate(source, limit))["value"])
        if "problem" in answer:
            raise PageProblemError(self, answer)
        return answer.get("value")

    async def evaluate(self, source: str, limit: float = ANSWER_TIMEOUT) -> Json:
        """Evaluate in the isolated world. Gives the protocol's `RemoteObject`."""
        request = {"expression": source, "contextId": await self.context(limit), "awaitPromise": True}
        reply = await self.send("Runtime.evaluate", request, limit)
        if failure := reply.get("exceptionDetails"):
            cause = failure.get("exception", {}).get("description", failure["text"])
            raise BrowserError(f"webhand's script failed in this page: {cause[:400]}")
        return dict(reply["result"])

    async def context(self, limit: float = ANSWER_TIMEOUT) -> int:
        # Asking for the world by name spares `Runtime.enable`, which pages can detect and which reports every log.
        if self._context is None:
            request = {"frameId": self.frame.id, "worldName": world.NAME, "contentSecurityPolicy": ""}
            context = (await self.send("Page.createIsolatedWorld", request, limit))["executionContextId"]
            self.frame.session.send("Runtime.addBinding", {"name": world.BINDING, "executionContextName": world.NAME})
            probe = {"expression": f"typeof {world.NAME}", "contextId": context}
            if (await self.send("Runtime.evaluate", probe, limit))["result"].get("value") != "object":
                # A frame's first, empty document gets no injected scripts.
                await self.send("Runtime.evaluate", {**probe, "expression": world.isolated_source()}, limit)
            self._context = context
        return self._context

    async def number(self, backend_node: int) -> int:
        """The in-page number of a node that the protocol has named."""
        request = {"backendNodeId": backend_node, "executionContextId": await self.context()}
        node = (await self.send("DOM.resolveNode", request))["object"]["objectId"]
        function = f"function () {{ return {world.NAME}.number(this); }}"
        reply = await self.send("Runtime.callFunctionOn", {"objectId": node, "functionDeclaration": function})
        self.frame.session.send("Runtime.releaseObject", {"objectId": node})
        return int(reply["result"]["value"])

    async def send(self, method: str, params: Json, limit: float = ANSWER_TIMEOUT) -> Json:
        """A command that only makes sense while this document lasts."""
        frame, waiter = self.frame, self.frame.tab.context.waiter
        frame.tab.check()
        if self.alive and not frame.suspended:
            reply = frame.session.send(method, params)
            reply.add_done_callback(waiter.wake)
            if not await waiter.wait_for(lambda: reply.done() or not self.alive or frame.suspended, limit):
                frame.navigation.on_timeout()
                raise HungError("The page does not answer: its script is stuck. Use goto or reload to recover.")
            frame.tab.check()
            if reply.done() and self.alive and not frame.session.ended:
                frame.navigation.on_responsive()
                error = reply.exception()
                if not (isinstance(error, ProtocolError) and _means_leaving(str(error))):
                    return reply.result()
                # The reply can outrun the event that tells of the new document.
                if not await waiter.wait_for(lambda: not self.alive or frame.suspended, 0.2):
                    self._context = None
        raise DocumentReplacedError("The page is navigating, or has been replaced.")


def _means_leaving(message: str) -> bool:
    return any(words in message for words in ("context", "navigated", "No frame", "Promise was collected"))
