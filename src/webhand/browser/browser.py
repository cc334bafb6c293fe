"""`Browser`, the public entry to Chromium and its tabs."""

import asyncio
import itertools
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, Unpack

from webhand.browser.actions.writes import WRITE_TIMEOUT, finish_writes
from webhand.browser.context.context import BrowserContext
from webhand.browser.context.process import ChromiumProcess
from webhand.browser.context.storage_state import StorageState, capture_state, load_state, restore_state, saved_cookies
from webhand.browser.core.refs import REF, RefRegistry
from webhand.browser.core.tab import Tab
from webhand.browser.core.waiter import StateWaiter
from webhand.browser.events import BrowserRestarted, EventLog
from webhand.browser.inspector.inspector import Inspector
from webhand.browser.inspector.wording import hiding_credentials
from webhand.browser.options import BrowserOptions, Settings, StrPath
from webhand.browser.page import Page
from webhand.cdp.tasks import uninterrupted
from webhand.errors import ActionError, BrowserError, UsageError, WebhandError
from webhand.storage import write_private

_FORK_OPTIONS = {
    "state",
    "downloads",
    "viewport",
    "device_scale",
    "user_agent",
    "locale",
    "timezone",
    "mobile",
    "geolocation",
    "permissions",
    "color_scheme",
    "headers",
    "http_credentials",
}


class Browser:
    """A set of tabs that share cookies and storage. Chromium starts when it is first needed.

    `BrowserOptions` describes the arguments. Use a browser in `async with`, or call `close()`. The blocks may be
    nested, and only the outermost one closes the browser.

    Raises:
        UsageError: An option is unknown or invalid, or `state` is not a saved login.
    """

    def __init__(self, **options: Unpack[BrowserOptions]) -> None:
        self.settings = Settings(options)
        self.events, self.waiter = EventLog(), StateWaiter()
        self.inspector = Inspector(self.settings)
        self.in_use = False  # an agent run is using it, so a concurrent run must take a fork
        self._process = ChromiumProcess(self.settings)
        self._state = load_state(options.get("state"))
        self._blocked: set[str] = set()
        # An extension's own pages open only in the default context.
        self._isolated = not (self.settings.persistent or options.get("debug_port") or self.settings.extensions)
        self._parent: Browser | None = None
        self._refs = RefRegistry()
        self._next_tab_id = itertools.count(1).__next__
        self._context: BrowserContext | None = None
        self._pages: dict[Tab, Page] = {}
        self._open_blocks = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = asyncio.Lock()

    def fork(self, **changes: Unpack[BrowserOptions]) -> "Browser":
        """Return a browser with the same options but its own tabs and cookies, in the same Chromium process.

        The fork starts from the saved `state`. A fork of a profile or of an attached browser starts with a copy of
        its cookies.

        Args:
            changes: New values for `state`, `downloads`, `viewport`, `device_scale`, `user_agent`, `locale`,
                `timezone`, `mobile`, `geolocation`, `permissions`, `color_scheme`, `headers` or `http_credentials`.
                The other options apply to the whole process, and changing one raises `UsageError`.
        """
        for name in changes.keys() - _FORK_OPTIONS:
            raise UsageError(f"A fork cannot have its own {name}. Make another Browser.")
        options: BrowserOptions = {**self.settings.options, "state": None, **changes}
        fork = Browser(**options)
        fork._state = fork._state if "state" in changes else self._state
        fork._process, fork._isolated = self._process, True
        fork._parent = self if self.settings.persistent and "state" not in changes else None
        return fork

    async def __aenter__(self) -> Self:
        self._open_blocks += 1
        if self._open_blocks == 1 and (self.settings.attached or self.settings.options.get("debug_port")):
            try:
                await self.start()  # so that `page` and `cdp_url` can be read at once
            except BaseException:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._open_blocks -= 1
        if not self._open_blocks:
            await self.close()

    async def start(self) -> None:
        """Start Chromium now, instead of when it is first needed."""
        await self._open()

    async def close(self) -> None:
        """Close the tabs, and end Chromium unless a fork still uses it.

        An attached browser keeps running, and the tabs that its user opened stay open.
        """
        self._process.check_loop()
        context, self._context, self._pages, self._lock = self._context, None, {}, asyncio.Lock()
        try:
            if context and (self.settings.attached or self._process.is_shared(self)):
                await uninterrupted(context.close())
            elif context:
                context.leave()
        finally:
            await self._process.release(self)

    @property
    def page(self) -> Page:
        """The active tab. Raises `BrowserError` if no tab is open."""
        if self.active is None:
            cause = (self._context and self._context.root.ended) or "No tab is open."
            raise BrowserError(f"{cause} Open a tab with new_page(), or with the goto tool.")
        return self.active

    @property
    def active(self) -> Page | None:
        """The active tab, or None if no tab is open."""
        return self._page(self._context.active) if self._context and self._context.active else None

    @property
    def pages(self) -> list[Page]:
        """The open tabs, oldest first."""
        return [self._page(tab) for tab in self._context.tabs] if self._context else []

    @property
    def page_identity(self) -> tuple[object, object, object]:
        """The active tab's `Page.page_identity`, or three times None if no tab is open."""
        return self.active.page_identity if self.active else (None, None, None)

    @property
    def cdp_url(self) -> str:
        """The address at which Playwright or Selenium can attach. Needs `debug_port=True` or an attached browser."""
        if not (self._context and self._process.endpoint):
            raise UsageError("cdp_url needs Browser(debug_port=True), and exists once the browser has started.")
        return self._process.endpoint

    @property
    def blocked(self) -> list[str]:
        """The sites to which `allowed_domains` has blocked a request. Add those a page needs to `allowed_resources`."""
        return sorted(self._blocked)

    async def new_page(self, url: str | None = None) -> Page:
        """Open a tab at `url` and make it active. If the address fails to load, close the tab again and raise."""
        context = await self._open()
        page, previous = self._page(await context.new_tab()), context.active
        context.active = page._tab
        try:
            if url:
                await page.goto(url)
        except WebhandError:
            context.close_tab(page._tab)
            context.active = previous if previous in context.tabs else context.active
            raise
        return page

    async def tab(self, id: int | None = None) -> Page:
        """Return the tab with this id. Without an id, return the active tab, and open one if there is none.

        Raises:
            ActionError: No open tab has that id.
        """
        context = await self._open()
        if id is None:
            async with self._lock:
                return self._page(context.active or await context.new_tab())
        for page in self.pages:
            if page.id == id:
                return page
        raise ActionError(f"There is no tab {id}. Open tabs: {', '.join(str(p.id) for p in self.pages) or 'none'}.")

    def page_of(self, target: object) -> Page | None:
        """Return the tab that holds a ref such as "e12". Returns None for a stale ref, or any other kind of target."""
        ref = REF.fullmatch(target.strip()) if isinstance(target, str) else None
        document = self._refs.document_of(ref[1]) if ref else None
        return self._page(Tab.of(document.frame)) if document else None

    def switch_to(self, page: Page) -> None:
        """Make this tab the active one, and bring it to the front."""
        BrowserContext.of(page._tab).activate(page._tab)

    async def finish_writes(self, *, timers: bool = True) -> None:
        """Wait up to 30 s for the answer to every POST, PUT, PATCH or DELETE request that an action caused.

        Args:
            timers: Also wait for timers that may still send such a request, as an autosave does.
        """
        deadline = time.monotonic() + WRITE_TIMEOUT
        for page in self.pages:
            await finish_writes(page._tab, deadline, timers=timers)

    async def cookies(self) -> list[dict[str, Any]]:
        """Return every cookie in the format of the DevTools protocol: `name`, `value`, `domain` and so on."""
        context = await self._open()
        return list((await context.root.send("Storage.getCookies", context.scope))["cookies"])

    @asynccontextmanager
    async def inspecting(self) -> AsyncIterator[Inspector]:
        """Read the inspector within this block, where page text is masked of the browser's cookies too."""
        if context := self._context:
            with suppress(BrowserError):  # the browser has died, and the cookies that it sent are known already
                cookies = (await context.root.send("Storage.getCookies", context.scope))["cookies"]
                self.inspector.credentials.remember(cookie["value"] for cookie in cookies)
        with hiding_credentials(self.inspector):
            yield self.inspector

    async def save_state(self, path: StrPath) -> None:
        """Write cookies, `localStorage` and IndexedDB to a file that only its owner can read.

        Pass the file to `Browser(state=...)` to start logged in. Its format is Playwright's `storage_state`.
        """
        # After a crash a new browser would start, and its empty state must not overwrite the file.
        if self._context and (lost := self._context.root.ended):
            raise BrowserError(f"Nothing was saved. {lost}")
        if self._loop and not (self._context or self._open_blocks or self.settings.persistent):
            raise UsageError("Nothing was saved: the login ended when the browser closed. Save inside `async with`.")
        text = json.dumps(await capture_state(await self._open()), indent=2)
        try:
            await asyncio.to_thread(write_private, path, text)
        except OSError as error:
            raise UsageError(f"The state cannot be saved as {path}: {error.strerror}.") from None

    def _page(self, tab: Tab) -> Page:
        if tab not in self._pages:
            self._pages = {one: page for one, page in self._pages.items() if not page.closed} | {tab: Page(tab)}
        return self._pages[tab]

    async def _open(self) -> BrowserContext:
        """Return the context. Create it on first use, and again after the connection was lost."""
        self._process.check_loop()
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._loop, self._lock = loop, asyncio.Lock()
        async with (lock := self._lock):
            lost = self._context
            if lost and not lost.root.ended:
                return lost
            connection = await self._process.acquire(self)
            context = BrowserContext(
                self._process,
                self.settings,
                connection,
                self._refs,
                self.events,
                self.waiter,
                self._next_tab_id,
                self.inspector,
            )
            context.blocked, context.first_url = self._blocked, lost.first_url if lost else None
            try:
                await context.open(self._isolated)
                if self._parent:
                    cookies = (await connection.root.send("Storage.getCookies"))["cookies"]
                    await restore_state(context, StorageState(cookies=saved_cookies(cookies)))
                if self._state:
                    await restore_state(context, self._state)
                if lock is not self._lock:
                    raise BrowserError("The browser was closed.")
            except BaseException:
                await uninterrupted(context.close())
                raise
            if lost:
                self.events.emit(BrowserRestarted(str(lost.root.ended), self._describe_loss()))
            self._context = context
            return context

    def _describe_loss(self) -> str:
        if self.settings.attached:
            return "It was attached to again: earlier refs and tab numbers were lost."
        login = "any login newer than the saved one" if self._state or self.settings.persistent else "any login"
        return f"A new browser was started: the tabs, what was typed in them and {login} were lost."
