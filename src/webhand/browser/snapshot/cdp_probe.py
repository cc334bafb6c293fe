"""Asking the protocol what a page's scripts cannot tell: its closed shadow roots, and listeners older than our shim."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from webhand.browser.core.frame import Document
from webhand.browser.core.isolated_world import WORLD_NAME
from webhand.cdp.connection import Json
from webhand.errors import ProtocolError

T = TypeVar("T")

MOST_LISTENERS = 3000
_KINDS = {
    **dict.fromkeys(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"], "press"),
    **dict.fromkeys(["mouseenter", "mouseover", "pointerenter"], "hover"),
    "drop": "drop",
    "gotpointercapture": "root",
}


async def resolve(document: Document, doubts: Json) -> dict[str, list[int]]:
    """The numbers of nodes, by "shadow" or by what they listen for, as `learn` in the page takes them."""
    roots = await _each(_closed_root(document, host) for host in doubts["hosts"])
    found = [("shadow", root) for root in roots if root]
    listeners = await _each(_listeners(document, root) for root in doubts["roots"])
    found += list(dict.fromkeys(one for some in listeners for one in some or ()))[:MOST_LISTENERS]
    learnt = defaultdict(list)
    for (kind, _), number in zip(found, await _each(document.world.number(node) for _, node in found), strict=True):
        if number:
            learnt[kind].append(number)
    return learnt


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
    heard = (one for one in reply["listeners"] if one["type"] in _KINDS and "backendNodeId" in one)
    return [(_KINDS[one["type"]], one["backendNodeId"]) for one in heard]


async def _describe(document: Document, number: int) -> Json:
    handle = (await document.world.evaluate(f"{WORLD_NAME}.node({number})"))["objectId"]
    return dict((await _send_and_release(document, handle, "DOM.describeNode", {"depth": 0}))["node"])


async def _send_and_release(document: Document, handle: str, method: str, params: Json) -> Json:
    try:
        return await document.send(method, {"objectId": handle} | params)
    finally:
        document.frame.session.send("Runtime.releaseObject", {"objectId": handle})


async def _each(questions: Iterable[Awaitable[T]]) -> list[T | None]:
    async def answer(question: Awaitable[T]) -> T | None:
        try:
            return await question
        except (ProtocolError, KeyError):  # the node has gone
            return None

    return await asyncio.gather(*map(answer, questions))
