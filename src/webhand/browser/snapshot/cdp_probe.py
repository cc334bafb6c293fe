"""Finding through CDP what scripts cannot see: closed shadow roots, and listeners added before webhand attached."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from webhand.browser.core import injected
from webhand.browser.core.frame import Document
from webhand.browser.core.injected_types import ProbeRequest
from webhand.cdp.connection import Json
from webhand.errors import ProtocolError

T = TypeVar("T")

MOST_LISTENERS = 3000
_KINDS = {
    **dict.fromkeys(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"], "press"),
    **dict.fromkeys(["mouseenter", "mouseover", "pointerenter"], "hover"),
    **dict.fromkeys(["drop", "dragover"], "drop"),
    "gotpointercapture": "root",
}


async def probe(document: Document, request: ProbeRequest) -> dict[str, list[int]]:
    """The numbers of nodes, by "shadow" or by what they listen for, as the next snapshot takes them."""
    roots = await _each(_closed_root(document, host) for host in request["hosts"])
    found = [("shadow", root) for root in roots if root]
    listeners = await _each(_listeners(document, root) for root in request["roots"])
    found += list(dict.fromkeys(one for some in listeners for one in some or ()))[:MOST_LISTENERS]
    numbers = defaultdict(list)
    for (kind, _), number in zip(found, await _each(document.world.number(node) for _, node in found), strict=True):
        if number:
            numbers[kind].append(number)
    return numbers


async def _closed_root(document: Document, host: int) -> int | None:
    roots = (await _describe(document, host)).get("shadowRoots", ())
    return next((root["backendNodeId"] for root in roots if root["shadowRootType"] == "closed"), None)


async def _listeners(document: Document, root: int) -> list[tuple[str, int]]:
    """The listeners in a document or shadow root, each as its kind and its node.

    `pierce` would cover all roots at once, but it also enters frames, and there it crashes the headless shell. Without
    it, only the listeners of the object's own world are given, so the root is looked up in the page's world.
    """
    node = {"backendNodeId": (await _describe(document, root))["backendNodeId"]}
    handle = (await document.send("DOM.resolveNode", node))["object"]["objectId"]
    reply = await _send_and_release(document, handle, "DOMDebugger.getEventListeners", {"depth": -1})
    relevant = (one for one in reply["listeners"] if one["type"] in _KINDS and "backendNodeId" in one)
    return [(_KINDS[one["type"]], one["backendNodeId"]) for one in relevant]


async def _describe(document: Document, number: int) -> Json:
    handle = await injected.object_id(document, number)
    return dict((await _send_and_release(document, handle, "DOM.describeNode", {"depth": 0}))["node"])


async def _send_and_release(document: Document, handle: str, method: str, params: Json) -> Json:
    try:
        return await document.send(method, {"objectId": handle} | params)
    finally:
        document.frame.session.send("Runtime.releaseObject", {"objectId": handle})


async def _each(questions: Iterable[Awaitable[T]]) -> list[T | None]:
    """Run them all at once. The result is None for a node that has left the page meanwhile."""

    async def answer(question: Awaitable[T]) -> T | None:
        try:
            return await question
        except (ProtocolError, KeyError):
            return None

    return await asyncio.gather(*map(answer, questions))
