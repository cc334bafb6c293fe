"""Running JavaScript in a page, and making requests with its cookies."""

import json as jsonlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import Any
from urllib.parse import urljoin

from pydantic_core import to_jsonable_python

from webhand.browser.actions.action import Action
from webhand.browser.actions.outcome import Outcome
from webhand.browser.core import injected
from webhand.browser.core.tab import Tab
from webhand.cdp.connection import Json, loads
from webhand.errors import ActionError, RefusedError
from webhand.policy.domains import site_of
from webhand.view.model import Report
from webhand.view.text import excerpt

# Runs in the page's own world, where the injected scripts cannot reach the value.
_CALL_AND_STRINGIFY = """async function (args) {
  return JSON.stringify(await (typeof this === "function" ? this(...JSON.parse(args)) : this));
}"""


@dataclass(frozen=True)
class Response(Report):
    """A server's answer to `page.fetch`. `url` is the address after redirects, and header names are in lower case."""

    status: int
    url: str
    headers: dict[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def ok(self) -> bool:
        """Whether the status is from 200 to 299."""
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        """The body, decoded with the charset of its content type, or else as UTF-8."""
        header = Message()
        header["content-type"] = self.headers.get("content-type", "")
        try:
            return self.body.decode(header.get_content_charset("utf-8"), errors="replace")
        except (LookupError, ValueError):  # no text encoding that Python knows, such as MySQL's utf8mb4
            return self.body.decode("utf-8", errors="replace")

    def json(self) -> Any:
        """The body, parsed as JSON."""
        return jsonlib.loads(self.body)

    def __str__(self) -> str:
        return self.text if self.ok else f"HTTP {self.status}: {self.text}"


async def evaluate(tab: Tab, script: str, *args: Any) -> Any:
    await tab.ready()
    await tab.context.waiter.wait_for(lambda: not tab.main.suspended, 10)
    reply = await _run(tab, script)
    if not _thrown(reply) and (value := reply["result"].get("objectId")):
        arguments = [{"value": jsonlib.dumps(to_jsonable_python(args))}]
        call = {"objectId": value, "functionDeclaration": _CALL_AND_STRINGIFY, "arguments": arguments}
        reply = await tab.send("Runtime.callFunctionOn", call | {"awaitPromise": True, "userGesture": True})
        tab.session.send("Runtime.releaseObject", {"objectId": value})
        if not _thrown(reply):
            return loads(reply["result"].get("value", "null"))
    if thrown := _thrown(reply):
        raise ActionError(f"The script threw {excerpt(thrown.partition(chr(10) + '    at ')[0], 500)}")
    number = reply["result"].get("unserializableValue", "")
    if number == "-0" or number.endswith("n"):  # the latter is a BigInt
        return int(number.removesuffix("n"))
    return reply["result"].get("value")


async def run_script(tab: Tab, script: str) -> tuple[Any, Outcome]:
    value = None
    async with Action(tab) as action:
        await action.begin("Ran the script.")
        value = await evaluate(tab, script)
    return value, action.outcome


async def fetch(
    tab: Tab,
    url: str,
    *,
    method: str = "GET",
    json: Any = None,
    data: str | bytes | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 30,
) -> Response:
    await tab.ready()
    url, allowed = urljoin(tab.main.url, url), tab.context.settings.allowed_requests
    if allowed and not allowed.allows(url):
        raise RefusedError(f"{site_of(url)} is outside allowed_domains ({allowed}).", options=["allowed_domains"])
    sent = {name.lower(): value for name, value in (headers or {}).items()}
    if json is not None:
        data = jsonlib.dumps(to_jsonable_python(json))
        sent.setdefault("content-type", "application/json")
    body = data.encode() if isinstance(data, str) else data
    return Response(**await injected.fetch(tab.main.document, url, method, sent, body, timeout))


async def _run(tab: Tab, script: str) -> Json:
    """Run the first form of the script that compiles. A form that does not compile has had no effect."""
    failures = []
    for source in _forms_of(script):
        # REPL mode is that of the DevTools console: it allows `await` at the top level.
        options = {"replMode": True, "awaitPromise": True, "userGesture": True}
        reply = await tab.send("Runtime.evaluate", {"expression": source, **options})
        # In REPL mode, only an error from the compiler names a script. One thrown later is a rejection.
        if "scriptId" not in reply.get("exceptionDetails", {}):
            return reply
        failures.append(reply)
    return max(failures, key=_error_position)  # the form that compiled furthest is the one that was meant


def _forms_of(script: str) -> list[str]:
    """The script as an expression, as statements, and as the body of a function, in the order to try them."""
    code = script.rstrip("; \t\r\n")
    expression = f"(\n{code}\n)"
    statements = f"{{\n{script}\n}}"  # in a block, its `const` and `let` do not clash with the page's
    body = f"async () => {{\n{script}\n}}"
    # `{a: 1}` and `function f() {}` are meant as values. But as an expression, `function f() {} (g)()` would call f.
    return [statements, expression, body] if code.endswith(")") else [expression, statements, body]


def _error_position(reply: Json) -> tuple[int, int]:
    return reply["exceptionDetails"]["lineNumber"], reply["exceptionDetails"]["columnNumber"]


def _thrown(reply: Json) -> str:
    """What the script threw, or "" if it did not."""
    details = reply.get("exceptionDetails")
    thrown = details.get("exception", {}) if details else {}
    return str(thrown.get("description") or thrown.get("value") or details["text"]) if details else ""
