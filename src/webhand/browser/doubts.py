"""Asking the protocol what a page's scripts cannot tell: its closed shadow roots, and listeners older than our shim."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from webhand.browser import world
from webhand.browser.frame import Document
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
    if doubts["late"]:
        reply = await _ask(document, "document", "DOMDebugger.getEventListeners", {"depth": -1, "pierce": True})
        heard = (one for one in reply["listeners"] if one["type"] in _KINDS and "backendNodeId" in one)
        found += list(dict.fromkeys((_KINDS[one["type"]], one["backendNodeId"]) for one in heard))[:MOST_LISTENERS]
    learnt = defaultdict(list)
    for (kind, _), number in zip(found, await _each(document.number(node) for _, node in found), strict=True):
        if number:
            learnt[kind].append(number)
    return learnt


async def _closed_root(document: Document, host: int) -> int | None:
    reply = await _ask(document, f"{world.NAME}.node({host}) ?? document", "DOM.describeNode", {"depth": 0})
    roots = reply["node"].get("shadowRoots", ())
    return next((root["backendNodeId"] for root in roots if root["shadowRootType"] == "closed"), None)


async def _ask(document: Document, node: str, method: str, params: Json) -> Json:
    handle = {"objectId": (await document.evaluate(node))["objectId"]}
    try:
        return await document.send(method, handle | params)
    finally:
        document.frame.session.send("Runtime.releaseObject", handle)


async def _each(questions: Iterable[Awaitable[T]]) -> list[T | None]:
    async def answer(question: Awaitable[T]) -> T | None:
        try:
            return await question
        except (ProtocolError, KeyError):  # the node has gone, or belongs to a frame that is closed to this one
            return None

    return await asyncio.gather(*map(answer, questions))
