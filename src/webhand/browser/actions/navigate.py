"""Navigating, answering dialogs, and waiting."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from webhand.browser.actions.action import Action
from webhand.browser.actions.load_errors import explain_load_error
from webhand.browser.actions.outcome import Outcome
from webhand.browser.actions.settle import SETTLE_TIMEOUT
from webhand.browser.core import injected
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.frame import DocumentReplacedError
from webhand.browser.core.injected_types import SnapshotRequest
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import collect_lines
from webhand.cdp.connection import Json
from webhand.errors import ActionError, HttpAuthenticationError, NavigationError, RefusedError
from webhand.policy.domains import check_address, site_of
from webhand.policy.secrets import Vault
from webhand.view.search import says, terms_of
from webhand.view.text import quote

WaitUntil = Literal["load", "domcontentloaded", "networkidle"]

_LIFECYCLE_EVENTS = {"load": "load", "domcontentloaded": "DOMContentLoaded", "networkidle": "networkIdle"}
_PARSE_TIMEOUT = 7  # seconds that a document may take to arrive in full, when no event was asked for


async def goto(tab: Tab, url: str, *, wait_until: WaitUntil | None = None, timeout: float = 30) -> Outcome:
    allowed = tab.context.settings.allowed_pages
    if allowed or not url.lower().startswith(("file:", "data:", "chrome:", "about:", "chrome-extension:")):
        url = check_address(url, allowed)
    return await _navigate(tab, "Opened", "Page.navigate", {"url": url}, wait_until, timeout)


async def reload(
    tab: Tab, *, ignore_cache: bool = False, wait_until: WaitUntil | None = None, timeout: float = 30
) -> Outcome:
    return await _navigate(tab, "Reloaded", "Page.reload", {"ignoreCache": ignore_cache}, wait_until, timeout)


async def dialog(tab: Tab, accept: bool, text: str | None = None, *, secrets: Vault | None = None) -> Outcome:
    dialog = tab.dialog
    if dialog is None:
        raise ActionError("No browser dialog is open. One that is part of the page has buttons to click.")
    if text and secrets:
        text = secrets.reveal(text, dialog.url, password_field=False)
    async with Action(tab) as action:
        await action.begin(
            f"{'Accepted' if accept else 'Dismissed'} the {dialog.kind} dialog.", compare=False, resume=True
        )
        action.outcome.changed, tab.dialog = True, None
        if dialog.kind == "beforeunload":
            tab.main.navigation.on_beforeunload_answered(leave=accept)
        answer = {"accept": accept, "promptText": dialog.default if text is None else text}
        await tab.send("Page.handleJavaScriptDialog", answer)
    return action.outcome


async def wait(tab: Tab, seconds: float | None = None, *, text: str | None = None) -> Outcome:
    async with Action(tab) as action:
        seconds = seconds if seconds is not None else 10 if text else 1
        message = f"The page shows {quote(text)}." if text else f"Waited {seconds:g} s."
        await action.begin(message, compare=not tab.main.suspended, resume=True)
        action.outcome.changed = bool(text)
        if not text:
            await tab.context.waiter.wait_for(lambda: tab.dialog or tab.session.ended, seconds)
        elif not await _wait_for_text(tab, text, time.monotonic() + seconds):
            raise ActionError(f"{quote(text)} did not appear within {seconds:g} s.")
        if tab.main.suspended:
            tab.main.navigation.restamp()
        await action.settle(0.2)
    return action.outcome


async def go_through_history(tab: Tab, by: int, wait_until: WaitUntil | None, timeout: float) -> Outcome:
    await tab.ready()
    history = await tab.send("Page.getNavigationHistory")
    index, entries = history["currentIndex"] + by, history["entries"]
    if not 0 <= index < len(entries) or (index == 0 and entries[0]["url"] == "about:blank"):
        raise NavigationError(f"There is no page to go {'back' if by < 0 else 'forward'} to.")
    verb, entry = "Went back" if by < 0 else "Went forward", {"entryId": entries[index]["id"]}
    return await _navigate(tab, verb, "Page.navigateToHistoryEntry", entry, wait_until, timeout)


async def _navigate(tab: Tab, verb: str, method: str, params: Json, wait_until: str | None, timeout: float) -> Outcome:
    async with Action(tab) as action:
        await _stop_hung_script(action.tab)
        await action.begin(f"{verb}.", compare=False)
        watcher = NavigationWatcher(action.tab, params.get("url"), timeout)
        action.deadline = watcher.deadline
        status, aborted = await watcher.start(method, params)
        if watcher.committed:
            await watcher.wait_for_load(wait_until)
            action.message_has_status = bool(status)
            action.outcome.message = f"{verb} (HTTP {status})." if status else f"{verb}."
        else:
            action.outcome.message = "No page was opened." if aborted else f"{verb}, within the same page."
            action.draw = True
        await action.settle(min(SETTLE_TIMEOUT, max(watcher.deadline - time.monotonic(), 0.1)))
    return action.outcome


class NavigationWatcher:
    """Follows one navigation that webhand asked for. All its waits share one timeout."""

    def __init__(self, tab: Tab, url: str | None, timeout: float) -> None:
        self.tab, self.timeout, self.deadline = tab, timeout, time.monotonic() + timeout
        self.address, self._document = quote(url or tab.main.url), tab.main.document

    @property
    def committed(self) -> bool:
        """Whether the tab has a new document."""
        return self.tab.main.document is not self._document

    async def start(self, method: str, params: Json) -> tuple[int | None, bool]:
        """Send the CDP command, and wait for the server. Returns the HTTP status, and whether the load was aborted."""
        tab, main, mark = self.tab, self.tab.main, self.tab.tick()
        reply = tab.session.send(method, params)
        reply.add_done_callback(tab.context.waiter.wake)
        # Only `Page.navigate` holds its reply back until the navigation has begun.
        if not await self._until(
            lambda: (
                reply.done()
                and (main.navigation.started_at > mark or "url" in params)
                and not main.navigation.pending_url
            )
        ):
            tab.session.send("Page.stopLoading")
            await tab.context.waiter.wait_for(lambda: not main.navigation.pending_url, 1)
            raise NavigationError(f"{self.address} timed out: no answer within {self.timeout:g} s.")
        request = latest if (latest := tab.network.main_request) and latest.started > mark else None
        status = request.status if request else None
        error = (request and request.error) or reply.result().get("errorText")
        if request and request.blocked:
            raise RefusedError(
                f"{self.address} leads to {site_of(request.url)}, which is outside allowed_domains.",
                options=["allowed_domains"],
            )
        if error == "net::ERR_INVALID_AUTH_CREDENTIALS":
            raise HttpAuthenticationError(f"{self.address} needs HTTP authentication (401):")
        if error and error != "net::ERR_ABORTED":
            await self._until(lambda: self.committed, 1)  # Chromium's own error page
            if not (status and status >= 400):
                cause = explain_load_error(error, request.url if request else params.get("url", main.url))
                raise NavigationError(f"{self.address} did not load: {cause}", options=["insecure_hosts", "cdp_url"])
        return status, bool(error)

    async def wait_for_load(self, event: str | None) -> None:
        """Wait for the event, and raise if it does not come. Without one, wait a while for the HTML to be parsed."""
        name = _LIFECYCLE_EVENTS[event or "domcontentloaded"]
        navigation, seconds = self.tab.main.navigation, math.inf if event else _PARSE_TIMEOUT
        if not await self._until(lambda: name in navigation.lifecycle_events, seconds) and event:
            raise NavigationError(f"{self.address} opened, but timed out before {event} ({self.timeout:g} s).")

    async def _until(self, condition: Callable[[], object], seconds: float = math.inf) -> bool:
        tab, seconds = self.tab, min(seconds, self.deadline - time.monotonic())
        reached = await tab.context.waiter.wait_for(lambda: condition() or tab.dialog or tab.session.ended, seconds)
        if not tab.crashed:
            tab.check()
        return reached


async def _stop_hung_script(tab: Tab) -> None:
    """End a script that never returns, because it would keep the tab from navigating."""
    if tab.crashed:
        return
    if tab.main.suspended:
        await tab.send("Page.stopLoading")
    ping = tab.send("Runtime.evaluate", {"expression": "0"})
    if not (await asyncio.wait([ping], timeout=0.2 if tab.main.navigation.hung else 2))[0]:
        await asyncio.wait([tab.send("Runtime.terminateExecution"), ping], timeout=2)


async def _wait_for_text(tab: Tab, text: str, deadline: float) -> bool:
    request: SnapshotRequest = {"budget": None, "terms": terms_of(text)}
    while True:
        with suppress(DocumentReplacedError, NavigationError):
            if says((await collect_lines(tab, request, Cursor(), deadline - time.monotonic())).lines, text):
                return True
            # The main frame does not notice changes in its iframes, so look again after a short time anyway.
            await injected.next_change(tab.main.document, min(deadline - time.monotonic(), 0.25))
        if time.monotonic() >= deadline:
            return False
