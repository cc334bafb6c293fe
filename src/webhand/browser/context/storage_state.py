"""Logins: cookies, `localStorage` and IndexedDB, in the form of Playwright's `storage_state`."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import BeforeValidator, StringConstraints, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from webhand.browser.context.context import BrowserContext
from webhand.browser.core.bundle import script
from webhand.browser.options import StrPath
from webhand.cdp.connection import Json
from webhand.errors import BrowserError, ProtocolError, UsageError
from webhand.policy.domains import site_of

ORIGIN_TIMEOUT = 60  # seconds to read or write one origin's storage

_EMPTY_PAGE = {
    "responseCode": 200,
    "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
    "body": base64.b64encode(b'<link rel="icon" href="data:,">').decode(),
}


# Browser extensions export "no_restriction", and "unspecified" or null for a cookie without the attribute.
# Chromium treats such a cookie as Lax.
_SAME_SITE = {
    "strict": "Strict",
    "lax": "Lax",
    "none": "None",
    "no_restriction": "None",
    "unspecified": "Lax",
    "": "Lax",
}


def _same_site(value: object) -> object:
    return _SAME_SITE.get((value or "").lower(), value) if isinstance(value, str | None) else value


class Cookie(TypedDict):
    name: str
    value: str
    url: NotRequired[str]
    domain: NotRequired[str]
    path: NotRequired[str]
    expires: NotRequired[float]  # -1 for the session
    httpOnly: NotRequired[bool]
    secure: NotRequired[bool]
    sameSite: NotRequired[Annotated[Literal["Strict", "Lax", "None"], BeforeValidator(_same_site)]]
    partitionKey: NotRequired[str]
    _crHasCrossSiteAncestor: NotRequired[bool]


class StorageItem(TypedDict):
    name: str
    value: str


class IndexedDatabase(TypedDict):
    name: str
    version: int
    stores: list[Json]


class OriginStorage(TypedDict):
    origin: Annotated[str, StringConstraints(pattern=r"^https?://[^/@\s]+/?$")]
    localStorage: NotRequired[list[StorageItem]]
    indexedDB: NotRequired[list[IndexedDatabase]]


class StorageState(TypedDict, total=False):
    cookies: list[Cookie]
    origins: list[OriginStorage]


def load_state(source: StrPath | Mapping[str, Any] | None) -> StorageState | None:
    """Read and validate a saved login. An error names the invalid field, but never quotes its value."""
    if source is None:
        return None
    try:
        data = dict(source) if isinstance(source, Mapping) else json.loads(Path(source).expanduser().read_bytes())
        if state := _adapter().validate_python(data):
            return state
        fault = "it has neither cookies nor origins"
    except OSError as error:
        fault = f"{error.strerror}".lower()
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc'])) or 'its top level'}: {first['msg'][0].lower()}{first['msg'][1:]}"
    except json.JSONDecodeError as error:
        fault = f"it is cut short or is not JSON (line {error.lineno})" if error.doc.strip() else "it is empty"
    except (ValueError, RecursionError):
        fault = "it is not JSON text"
    name = "state" if isinstance(source, Mapping) else source
    raise UsageError(f"{name} is not a saved login: {fault}. Make one with `webhand login URL` or save_state().")


async def restore_state(context: BrowserContext, state: StorageState) -> None:
    """Put a saved login's cookies and storage into a context."""
    if cookies := state.get("cookies"):
        try:
            await context.root.send(
                "Storage.setCookies", {"cookies": list(map(_for_chromium, cookies)), **context.scope}
            )
        except ProtocolError as error:
            raise UsageError(f"Chromium refused a cookie of the saved login ({error}). Save it again.") from None
    if origins := [one for one in state.get("origins", ()) if one.get("localStorage") or one.get("indexedDB")]:
        async with _storage(context) as call:
            for one in origins:
                context.visited(origin := site_of(one["origin"]))
                await call(origin, f"writeStorage(JSON.parse({json.dumps(json.dumps(one))}))")


async def capture_state(context: BrowserContext) -> StorageState:
    """Read a context's cookies, and the storage of every origin that it has visited."""
    origins: list[OriginStorage] = []
    shown = {site_of(tab.main.url) for tab in context.tabs if tab.main.url.startswith("http")}
    if known := sorted(context.origins | shown):
        async with _storage(context) as call:
            origins = [one for origin in known if (one := await call(origin, "readStorage()"))]
    cookies = (await context.root.send("Storage.getCookies", context.scope))["cookies"]
    return StorageState(cookies=saved_cookies(cookies), origins=origins)


def saved_cookies(cookies: list[Json]) -> list[Cookie]:
    """Convert cookies from CDP's format to Playwright's."""
    saved = []
    for cookie in cookies:
        one = {name: cookie[name] for name in ("name", "value", "domain", "path", "expires", "httpOnly", "secure")}
        one["sameSite"] = cookie.get("sameSite", "Lax")
        if key := cookie.get("partitionKey"):
            one |= {"partitionKey": key["topLevelSite"], "_crHasCrossSiteAncestor": key["hasCrossSiteAncestor"]}
        if not cookie.get("partitionKeyOpaque"):  # such a cookie lasts only as long as its sandboxed frame
            saved.append(cast(Cookie, one))
    return saved


def _for_chromium(cookie: Cookie) -> Json:
    given: Json = dict(cookie)
    if given.get("sameSite") == "None" and not (given.get("secure") or given.get("url", "").startswith("https:")):
        del given["sameSite"]  # Firefox exports such cookies, and Chromium would drop them silently
    crosses = given.pop("_crHasCrossSiteAncestor", True)
    if site := given.pop("partitionKey", None):
        given["partitionKey"] = {"topLevelSite": site, "hasCrossSiteAncestor": crosses}
    return given


@cache
def _adapter() -> TypeAdapter[StorageState]:
    return TypeAdapter(StorageState)


@asynccontextmanager
async def _storage(context: BrowserContext) -> AsyncIterator[Callable[[str, str], Awaitable[Any]]]:
    """Yields a function that calls `storage.js` at any origin, in an empty page served without the network."""
    async with context.hidden_tab() as session:

        async def call(origin: str, expression: str) -> Any:
            # HSTS may redirect an http origin to https. No page can use its storage then, so skip it.
            source = f"location.origin === {json.dumps(origin)} ? {expression} : null"
            source = f"(async () => {{ {script('storage')}\nreturn JSON.stringify(await ({source})); }})()"
            try:
                async with asyncio.timeout(ORIGIN_TIMEOUT):
                    await session.send("Page.navigate", {"url": origin})
                    reply = await session.send("Runtime.evaluate", {"expression": source, "awaitPromise": True})
            except TimeoutError:
                raise BrowserError(f"The storage of {origin} is held by a page. Close its tabs.") from None
            if (
                "exceptionDetails" in reply
            ):  # the exception's message is left out, because it could quote a stored value
                kind = reply["result"].get("className", "an error")
                raise BrowserError(f"The storage of {origin} could not be read or written ({kind}).")
            return json.loads(reply["result"].get("value", "null"))

        def serve(event: Json) -> None:
            session.send("Fetch.fulfillRequest", {"requestId": event["requestId"], **_EMPTY_PAGE})

        session.on("Fetch.requestPaused", serve)
        session.on("Inspector.targetCrashed", lambda _: session.interrupt(BrowserError("The tab has crashed.")))
        session.send("Network.enable")
        session.send("Network.setBypassServiceWorker", {"bypass": True})
        await session.send("Fetch.enable")
        yield call
