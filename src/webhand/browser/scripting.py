"""What a page lets a program do that a person could not: run scripts, and make requests as the user."""

import base64
import json as jsonlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import Any
from urllib.parse import urljoin

from pydantic_core import to_jsonable_python

from webhand.browser.action import Action
from webhand.browser.outcome import Outcome
from webhand.browser.surface import Surface
from webhand.cdp.connection import Json, loads
from webhand.errors import ActionError, NavigationError, RefusedError
from webhand.policy.domains import site_of
from webhand.view.report import Report
from webhand.view.text import excerpt, quote

_FINISH = """async function (args) {
  return JSON.stringify(await (typeof this === "function" ? this(...JSON.parse(args)) : this));
}"""


@dataclass(frozen=True)
class Response(Report):
    """A server's answer to `page.fetch`."""

    status: int
    url: str
    headers: dict[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        header = Message()
        header["content-type"] = self.headers.get("content-type", "")
        return self.body.decode(header.get_content_charset("utf-8"), errors="replace")

    def json(self) -> Any:
        return jsonlib.loads(self.body)

    def __str__(self) -> str:
        return self.text if self.ok else f"HTTP {self.status}: {self.text}"


class Scripting(Surface):
    async def evaluate(self, script: str, *args: Any) -> Any:
        """Evaluate an expression, or call a function with `args`, in the page's own world.

        A promise is awaited. Values go both ways as JSON.
        """
        tab = self._tab
        await tab.ready()
        await tab.space.news.until(lambda: not tab.main.suspended, 10)
        literal = re.match(r"\s*((async\s+)?function\b|\{\s*[\w\"']+\s*:)", script)
        # In a block, what one script declares does not clash with the next.
        reply = await self._run(f"({script.rstrip().rstrip(';')}\n)" if literal else f"{{{script}\n}}")
        if re.search(r"^SyntaxError: (await is only valid|Illegal return)", _thrown(reply)):
            returns = re.search(r"\breturn\b|;\s*\S", script)
            reply = await self._run(
                f"async () => {{{script}\n}}" if returns else f"async () => ({script.rstrip('; ')}\n)"
            )
        if not _thrown(reply) and (value := reply["result"].get("objectId")):
            arguments = [{"value": jsonlib.dumps(to_jsonable_python(args))}]
            call = {"objectId": value, "functionDeclaration": _FINISH, "arguments": arguments}
            reply = await tab.send("Runtime.callFunctionOn", call | {"awaitPromise": True, "userGesture": True})
            tab.session.send("Runtime.releaseObject", {"objectId": value})
            if not _thrown(reply):
                return loads(reply["result"].get("value", "null"))
        if thrown := _thrown(reply):
            raise ActionError(f"The script threw {excerpt(thrown.partition(chr(10) + '    at ')[0], 500)}")
        return reply["result"].get("value")

    async def run_script(self, script: str) -> tuple[Any, Outcome]:
        """`evaluate` as an action: its value, and what it did to the page."""
        value = None
        async with Action(self._tab) as action:
            await action.begin("Ran the script.")
            value = await self.evaluate(script)
        return value, action.outcome

    async def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        json: Any = None,
        data: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> Response:
        """Make a request as the page would: with its cookies, and under its CORS rules and `allowed_domains`."""
        tab = self._tab
        await tab.ready()
        url, allowed = urljoin(tab.main.url, url), tab.space.settings.requests
        if allowed and not allowed.allows(url):
            raise RefusedError(f"{site_of(url)} is outside allowed_domains ({allowed}).")
        sent = {name.lower(): value for name, value in (headers or {}).items()}
        if json is not None:
            data = jsonlib.dumps(to_jsonable_python(json))
            sent.setdefault("content-type", "application/json")
        body = None if data is None else base64.b64encode(data.encode() if isinstance(data, str) else data).decode()
        answer = await tab.main.document.call("request", url, method, sent, body, timeout, limit=timeout + 1)
        if "failed" in answer:
            raise NavigationError(f"{method} {quote(url)} failed: {answer['failed']}")
        return Response(answer["status"], answer["url"], answer["headers"], base64.b64decode(answer["body"]))

    async def _run(self, source: str) -> Json:
        return await self._tab.send(
            "Runtime.evaluate", {"expression": source, "userGesture": True, "awaitPromise": True}
        )


def _thrown(reply: Json) -> str:
    details = reply.get("exceptionDetails")
    thrown = details.get("exception", {}) if details else {}
    return str(thrown.get("description") or thrown.get("value") or details["text"]) if details else ""
