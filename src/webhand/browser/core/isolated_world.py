"""The isolated world: a JavaScript context that shares a document's DOM, but that the page's scripts cannot see."""

import secrets
from collections.abc import Awaitable, Callable

from webhand.browser.core.bundle import script
from webhand.cdp.connection import Json, Session
from webhand.errors import BrowserError

# Names the world, and the global object in it that holds webhand's functions. It is random, so that a page can
# neither listen to the messages between the two worlds nor forge one.
WORLD_NAME = f"_{secrets.token_hex(8)}"
BINDING_NAME = f"{WORLD_NAME}emit"  # the function through which `channel.js` sends events to Python

ANSWER_TIMEOUT = 20  # seconds; the layout of a very large page can take half of that


class IsolatedWorld:
    """The isolated world of one document. Its execution context is looked up on first use.

    Args:
        session: The frame's session, for commands whose reply is not needed.
        send: Sends a command with a timeout in seconds, and raises if the document is replaced meanwhile.
    """

    def __init__(self, frame_id: str, session: Session, send: Callable[[str, Json, float], Awaitable[Json]]) -> None:
        self._frame_id, self._session, self._send = frame_id, session, send
        self._context_id: int | None = None

    async def evaluate(self, source: str, limit: float = ANSWER_TIMEOUT) -> Json:
        """Evaluate an expression, await it if it is a promise, and return CDP's `RemoteObject`."""
        request = {"expression": source, "contextId": await self._context(limit), "awaitPromise": True}
        reply = await self._send("Runtime.evaluate", request, limit)
        if failure := reply.get("exceptionDetails"):
            cause = failure.get("exception", {}).get("description", failure["text"])
            raise BrowserError(f"webhand's script failed in this page: {cause[:400]}")
        return dict(reply["result"])

    async def number(self, backend_node_id: int) -> int:
        """Return the number by which the in-page scripts know the node with this CDP id."""
        request = {"backendNodeId": backend_node_id, "executionContextId": await self._context(ANSWER_TIMEOUT)}
        node = (await self._send("DOM.resolveNode", request, ANSWER_TIMEOUT))["object"]["objectId"]
        call = {"objectId": node, "functionDeclaration": f"function () {{ return {WORLD_NAME}.number(this); }}"}
        reply = await self._send("Runtime.callFunctionOn", call, ANSWER_TIMEOUT)
        self._session.send("Runtime.releaseObject", {"objectId": node})
        return int(reply["result"]["value"])

    def forget_context(self) -> None:
        """Look the execution context up again next time, because Chromium no longer knows its id."""
        self._context_id = None

    async def _context(self, limit: float) -> int:
        # Asking for the world by name avoids `Runtime.enable`, which pages can detect and which reports every log.
        if self._context_id is None:
            request = {"frameId": self._frame_id, "worldName": WORLD_NAME, "contentSecurityPolicy": ""}
            context_id = (await self._send("Page.createIsolatedWorld", request, limit))["executionContextId"]
            self._session.send("Runtime.addBinding", {"name": BINDING_NAME, "executionContextName": WORLD_NAME})
            probe = {"expression": f"typeof {WORLD_NAME}", "contextId": context_id}
            if (await self._send("Runtime.evaluate", probe, limit))["result"].get("value") != "object":
                # Chromium does not inject scripts into a frame's initial empty document.
                await self._send("Runtime.evaluate", {**probe, "expression": isolated_source()}, limit)
            self._context_id = context_id
        return self._context_id


def inject_scripts(session: Session) -> None:
    """Run webhand's scripts in the session's current documents, and in each new one before the page's own scripts."""
    method = "Page.addScriptToEvaluateOnNewDocument"
    session.send(method, {"source": isolated_source(), "worldName": WORLD_NAME, "runImmediately": True})
    session.send(method, {"source": main_world_source(), "runImmediately": True})


def isolated_source() -> str:
    return (
        f'globalThis.{WORLD_NAME} ??= (() => {{ "use strict";\n{script("main")}\nreturn start("{WORLD_NAME}"); }})();'
    )


def main_world_source() -> str:
    return f'(() => {{ "use strict";\n{script("main_world")}\ninstallHooks("{WORLD_NAME}"); }})();'
