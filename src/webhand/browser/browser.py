"""A browser, as a program uses it."""

import asyncio
import itertools
import json
import time
from typing import Any, Self, Unpack

from webhand.browser.actions.writes import WRITE_TIMEOUT, finish_writes
from webhand.browser.context.context import BrowserContext
from webhand.browser.context.process import ChromiumProcess
from webhand.browser.context.storage_state import State, capture_state, load_state, restore_state, saved_cookies
from webhand.browser.core.refs import REF, RefRegistry
from webhand.browser.core.tab import Tab
from webhand.browser.core.waiter import StateWaiter
from webhand.browser.events import BrowserRestarted, EventLog
from webhand.browser.options import BrowserOptions, Settings, StrPath
from webhand.browser.page import Page
from webhand.cdp.tasks import uninterrupted
from webhand.errors import ActionError, BrowserError, UsageError, WebhandError
from webhand.storage import write_private

_WHAT_A_SITE_SEES = {"viewport", "device_scale", "user_agent", "locale", "timezone", "headers", "http_credentials"}


class Browser:
    """Tabs that share cookies. Chromium starts at first need; `BrowserOptions` describes the arguments.

    `async with` may be nested: the outermost block closes the browser.
    """

    def __init__(self, **options: Unpack[BrowserOptions]) -> None:
        self.settings = Settings(options)
        self.events, self.waiter = EventLog(), StateWaiter()
        self.in_use = False  # by a run, so that a concurrent one takes a fork
        self._process = ChromiumProcess(self.settings)
        self._state = load_state(options.get("state"))
        self._blocked: set[str] = set()
        self._isolated = not (self.settings.persistent or options.get("debug_port"))
        self._parent: Browser | None = None
        self._refs = RefRegistry()
        self._number = itertools.count(1).__next__
        self._context: BrowserContext | None = None
        self._pages: dict[Tab, Page] = {}
        self._holds = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = asyncio.Lock()

    def fork(self, **changes: Unpack[BrowserOptions]) -> "Browser":
        """A browser with the same options and its own tabs and cookies, in the same Chromium.

        It starts from the saved `state`; or, from a profile or an attached browser, with a copy of its cookies.
        `changes` may be to `state`, `downloads` and what a site sees; the rest belongs to the Chromium.
        """
        for name in changes.keys() - _WHAT_A_SITE_SEES - {"state", "downloads"}:
            raise UsageError(f"A fork cannot have its own {name}. Make another Browser.")
        options: BrowserOptions = {**self.settings.options, "state": None, **changes}
        fork = Browser(**options)
        fork._state = fork._state if "state" in changes else self._state
        fork._process, fork._isolated = self._process, True
        fork._parent = self if self.settings.persistent and "state" not in changes else None
        return fork

    async def __aenter__(self) -> Self:
        self._holds += 1
        if self._holds == 1 and (self.settings.attached or self.settings.given.get("debug_port")):
            try:
                await self.start()  # so that `page` and `cdp_url` are there to be read
            except BaseException:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._holds -= 1
        if not self._holds:
            await self.close()

    async def start(self) -> None:
        """Start Chromium now, rather than at first need."""
        await self._open()

    async def close(self) -> None:
        """Close the tabs, and Chromium with its last user. An attached browser and the user's tabs stay."""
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
        """The active tab."""
        if self.active is None:
            cause = (self._context and self._context.root.ended) or "No tab is open."
            raise BrowserError(f"{cause} Open a tab with new_page(), or with the goto tool.")
        return self.active

    @property
    def active(self) -> Page | None:
        """`page`, or None if no tab is open."""
        return self._page(self._context.active) if self._context and self._context.active else None

    @property
    def pages(self) -> list[Page]:
        return [self._page(tab) for tab in self._context.tabs] if self._context else []

    @property
    def page_identity(self) -> tuple[object, object, object]:
        """The active tab's `page_identity`."""
        return self.active.page_identity if self.active else (None, None, None)

    @property
    def cdp_url(self) -> str:
        """Where Playwright or Selenium can attach."""
        if not (self._context and self._process.endpoint):
            raise UsageError("cdp_url needs Browser(debug_port=True), and exists once the browser has started.")
        return self._process.endpoint

    @property
    def blocked(self) -> list[str]:
        """The sites that `allowed_domains` has kept a request from: candidates for `allowed_resources`."""
        return sorted(self._blocked)

    async def new_page(self, url: str | None = None) -> Page:
        """Open a tab, which becomes the active one. If its address does not load, it is closed again."""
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
        """The tab of that number, or else the active one, which is opened if there is none."""
        context = await self._open()
        if id is None:
            async with self._lock:
                return self._page(context.active or await context.new_tab())
        for page in self.pages:
            if page.id == id:
                return page
        raise ActionError(f"There is no tab {id}. Open tabs: {', '.join(str(p.id) for p in self.pages) or 'none'}.")

    def page_of(self, target: object) -> Page | None:
        """The tab that a ref is in; None for any other target."""
        ref = REF.fullmatch(target.strip()) if isinstance(target, str) else None
        document = self._refs.document_of(ref[1]) if ref else None
        return self._page(document.frame.tab) if document else None

    def switch_to(self, page: Page) -> None:
        page._tab.context.activate(page._tab)

    async def finish_writes(self, *, timers: bool = True) -> None:
        """Wait up to 30 s until every write that an action caused has been answered.

        Args:
            timers: Wait also for the timers that may yet send one, such as an autosave's.
        """
        deadline = time.monotonic() + WRITE_TIMEOUT
        for page in self.pages:
            await finish_writes(page._tab, deadline, timers=timers)

    async def cookies(self) -> list[dict[str, Any]]:
        """Every cookie, as the DevTools protocol describes it: `name`, `value`, `domain` and so on."""
        context = await self._open()
        return list((await context.root.send("Storage.getCookies", context.scope))["cookies"])

    async def save_state(self, path: StrPath) -> None:
        """Write cookies, `localStorage` and IndexedDB to a file that only its owner can read."""
        if self._context and (
            lost := self._context.root.ended
        ):  # a new browser's empty state must not replace the file
            raise BrowserError(f"Nothing was saved. {lost}")
        if self._loop and not (self._context or self._holds or self.settings.persistent):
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
        self._process.check_loop()
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._loop, self._lock = loop, asyncio.Lock()
        async with (lock := self._lock):
            lost = self._context
            if lost and not lost.root.ended:
                return lost
            connection = await self._process.acquire(self)
            context = BrowserContext(
                self._process, self.settings, connection, self._refs, self.events, self.waiter, self._number
            )
            context.blocked, context.home = self._blocked, lost.home if lost else None
            try:
                await context.open(self._isolated)
                if self._parent:
                    cookies = (await connection.root.send("Storage.getCookies"))["cookies"]
                    await restore_state(context, State(cookies=saved_cookies(cookies)))
                if self._state:
                    await restore_state(context, self._state)
                if lock is not self._lock:
                    raise BrowserError("The browser was closed.")
            except BaseException:
                await uninterrupted(context.close())
                raise
            if lost:
                self.events.emit(BrowserRestarted(str(lost.root.ended), self._loss()))
            self._context = context
            return context

    def _loss(self) -> str:
        if self.settings.attached:
            return "It was attached to again: earlier refs and tab numbers were lost."
        login = "any login newer than the saved one" if self._state or self.settings.persistent else "any login"
        return f"A new browser was started: the tabs, what was typed in them and {login} were lost."
