"""One browser context while it is open: its tabs, and what they have in common."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from webhand.browser.context.downloads import Downloads
from webhand.browser.context.process import ChromiumProcess
from webhand.browser.core.network import watch_requests
from webhand.browser.core.refs import RefRegistry
from webhand.browser.core.tab import Tab
from webhand.browser.core.waiter import StateWaiter
from webhand.browser.events import EventLog, RequestBlocked, TabClosed, TabOpened, TabRefused
from webhand.browser.options import Settings
from webhand.cdp.connection import Connection, Handler, Json, Session
from webhand.cdp.tasks import uninterrupted
from webhand.errors import BrowserError, RefusedError
from webhand.policy.domains import site_of

MOST_TABS = 100

_PROMINENCE = "(document.visibilityState === 'visible') + document.hasFocus()"


class BrowserContext:
    """The tabs that share one set of cookies.

    Attributes:
        home: The first address that a tab asked for.
        workers: The ids of service and shared workers, which stand for a frame's in their requests.
        origins: Those that have had a document here, and so may hold storage.
        expected: Tabs and downloads that a page has asked for, but that the browser has not yet reported.
    """

    def __init__(
        self,
        process: ChromiumProcess,
        settings: Settings,
        connection: Connection,
        refs: RefRegistry,
        events: EventLog,
        waiter: StateWaiter,
        number: Callable[[], int],
    ) -> None:
        self.process, self.settings, self.root = process, settings, connection.root
        self.refs, self.events, self.waiter, self._number = refs, events, waiter, number
        self.tabs: list[Tab] = []
        self.active: Tab | None = None
        self.closed: deque[str] = deque(maxlen=20)
        self.scope: Json = {}
        self.home: str | None = None
        self.workers: set[str] = set()
        self.origins: set[str] = set()
        self.blocked: set[str] = set()
        self.expected: dict[str, int] = {}
        self._held: list[Json] | None = None
        self._aside = asyncio.Lock()
        self.downloads = Downloads(self)
        self.staging = process.scratch / "downloads"
        self._handlers: dict[str, Handler] = {
            "Browser.downloadWillBegin": self.downloads.began,
            "Browser.downloadProgress": self.downloads.progressed,
        }

    async def open(self, isolated: bool) -> None:
        """Use a context of our own, or else the browser's default one."""
        if isolated:
            await uninterrupted(self._make_context())  # else it would be made, and nobody would know its id
        for event, handler in self._handlers.items():
            self.root.on(event, handler)
        saving = {"behavior": "allowAndName", "downloadPath": str(self.staging), "eventsEnabled": True}
        self.root.send("Browser.setDownloadBehavior", saving | self.scope)
        if self.settings.private_headless:
            # Chromium lets any page's Copy button work; only its headless shell has to be told.
            copying = {"permission": {"name": "clipboard-write"}, "setting": "granted"}
            self.root.send("Browser.setPermission", copying | self.scope)
        await self.process.join(self)
        if self.settings.attached and not isolated:
            await self._find_the_users_tabs()

    async def close(self) -> None:
        """Close what we opened, and nothing of the user's."""
        if self.scope:
            replies = [self.root.send("Target.disposeBrowserContext", self.scope)]
        else:
            replies = [self.root.send("Browser.setDownloadBehavior", {"behavior": "default"})]
            for tab in tuple(self.tabs):  # what we changed in a tab of the user's ends with its session
                release = {"sessionId": tab.session.id}
                replies.append(self.close_tab(tab) if tab.ours else self.root.send("Target.detachFromTarget", release))
        self.leave()
        await asyncio.wait(replies, timeout=5)

    def leave(self) -> None:
        self.process.leave(self)
        for event, handler in self._handlers.items():
            self.root.off(event, handler)
        for tab in tuple(self.tabs):
            self._drop(tab)

    async def new_tab(self) -> Tab:
        if len(self.tabs) >= MOST_TABS:
            raise RefusedError(f"{MOST_TABS} tabs are open, which is the limit. Close some with close_tab.")
        # In a window of its own a tab is drawn even while another is active.
        window = {"newWindow": True} if self.settings.private_headless else {}
        id = (await self.root.send("Target.createTarget", {"url": "about:blank", **window, **self.scope}))["targetId"]
        await self.waiter.wait_for(lambda: any(tab.main.id == id for tab in self.tabs) or self.root.ended, 10)
        tab = next((tab for tab in self.tabs if tab.main.id == id), None)
        if tab is None:
            raise self.root.ended or BrowserError("The browser did not open a tab.")
        tab.ours = True
        await tab.ready()
        return tab

    @asynccontextmanager
    async def aside(self) -> AsyncIterator[Session]:
        """A tab for our own use, which is never listed or reported."""
        async with self._aside, AsyncExitStack() as stack:
            yield await uninterrupted(self._open_aside(stack))

    def activate(self, tab: Tab) -> None:
        self.active = tab
        tab.session.send("Page.bringToFront")

    def close_tab(self, tab: Tab) -> asyncio.Future[Json]:
        self._drop(tab)
        return self.root.send("Target.closeTarget", {"targetId": tab.main.id})

    def expect(self, what: str, count: int = 1) -> None:
        """The page's word and the browser's come by different ways, so either may be first."""
        self.expected[what] = self.expected.get(what, 0) + count
        self.waiter.wake()

    def arrived(self, what: str) -> None:
        self.expect(what, -1)

    def visited(self, origin: str) -> None:
        if origin.startswith("http"):
            self.origins.add(origin)

    def block(self, site: str) -> None:
        self.blocked.add(site)
        self.events.emit(RequestBlocked(site))
        self.waiter.wake()

    def adopt_worker(self, session: Session) -> None:
        if self.settings.allowed_requests or self.settings.given.get("headers"):
            watch_requests(self, session)
        session.send("Runtime.runIfWaitingForDebugger")

    def adopt(self, event: Json) -> None:
        """Take on a tab or worker that has appeared in this context."""
        if self._held is not None:
            self._held.append(event)
            return self.waiter.wake()
        info, session = event["targetInfo"], self.root.connection.sessions[event["sessionId"]]
        id = info["targetId"]
        if info["type"] != "page" or info.get("subtype") or info["url"].startswith("devtools:"):
            self.workers.add(id)
            session.on("ended", lambda _: self.workers.discard(id))
            return self.adopt_worker(session)
        if any(tab.main.id == id for tab in self.tabs):
            session.send("Runtime.runIfWaitingForDebugger")
            return None
        # What the user opens from a tab that we have not touched is theirs.
        opener = next((tab for tab in self.tabs if tab.main.id == info.get("openerId") and tab.prepared), None)
        if opener is None and self.expected.get("tab", 0) > 0:  # a click with a modifier key names none
            opener = self.active
        tab = Tab(self, self._number(), info, session, opener)
        self.tabs.append(tab)
        self.process.clipboard.tab_opened(self)
        session.on("ended", lambda _: self._ended(tab))
        session.on("Page.frameNavigated", lambda event: self._leave_if_forbidden(tab, event["frame"]))
        tab.ours = tab.ours or bool(opener)
        if tab.ours:
            tab.prepare()
        else:
            session.send("Runtime.runIfWaitingForDebugger")
        if opener and len(self.tabs) > MOST_TABS:
            self.close_tab(tab)
            self.events.emit(TabRefused(MOST_TABS, tab=opener.id))
        elif opener:
            tab.main.navigation.on_opened_as_popup()
            self.active = tab
            self.events.emit(TabOpened(tab.id, tab=opener.id))
        elif self.active is None:
            self.active = tab
        if opener:
            self.arrived("tab")
        self.waiter.wake()

    async def _open_aside(self, stack: AsyncExitStack) -> Session:
        # A tab is reported before we learn its id, so until then all newcomers wait.
        held: list[Json] = []
        self._held, sessions, id = held, self.root.connection.sessions, None
        try:
            async with asyncio.timeout(30):
                request = {"url": "about:blank", "background": True, **self.scope}
                id = (await self.root.send("Target.createTarget", request))["targetId"]
            stack.callback(self.root.send, "Target.closeTarget", {"targetId": id})
            await self.waiter.wait_for(lambda: any(one["targetInfo"]["targetId"] == id for one in held), 10)
        except TimeoutError:
            pass
        finally:
            self._held, ours = None, None
            for event in [one for one in held if one["sessionId"] in sessions]:
                if event["targetInfo"]["targetId"] == id:
                    ours = sessions[event["sessionId"]]
                else:
                    self.adopt(event)
        if ours is None:
            raise self.root.ended or BrowserError("The browser did not open a tab.")
        ours.send("Runtime.runIfWaitingForDebugger")
        return ours

    async def _make_context(self) -> None:
        made = self.root.send("Target.createBrowserContext", {"disposeOnDetach": True, **self.process.proxying})
        if not (await asyncio.wait([made], timeout=30))[0]:
            raise BrowserError("The browser does not answer.")
        self.scope = {"browserContextId": made.result()["browserContextId"]}

    async def _find_the_users_tabs(self) -> None:
        """List them all, and make active the one that the user is looking at."""
        for info in (await self.root.send("Target.getTargets"))["targetInfos"]:
            known = any(tab.main.id == info["targetId"] for tab in self.tabs)
            if info["type"] == "page" and not known and self.process.context_of(info) is self:
                with suppress(BrowserError):  # closed meanwhile
                    await self.root.send("Target.attachToTarget", {"targetId": info["targetId"], "flatten": True})
        pages = [tab for tab in self.tabs if tab.main.url.startswith(("http", "file:"))] or self.tabs
        asked = {tab.session.send("Runtime.evaluate", {"expression": _PROMINENCE}): tab for tab in pages}
        answered = (await asyncio.wait(asked, timeout=2))[0] if len(asked) > 1 else set()  # a frozen tab never answers
        scores = {asked[one]: one.result()["result"].get("value", 0) for one in answered if not one.exception()}
        self.active = max((tab for tab in pages if tab in self.tabs), key=lambda tab: scores.get(tab, 0), default=None)

    def _leave_if_forbidden(self, tab: Tab, frame: Json) -> None:
        """A page that was prefetched from one of `allowed_resources` opens with no request that could be stopped."""
        visits, url = self.settings.allowed_pages, frame["url"]
        if visits and frame["id"] == tab.main.id and url.startswith("http") and not visits.allows(url):
            tab.session.send("Page.navigate", {"url": "about:blank"})
            self.block(site_of(url))

    def _ended(self, tab: Tab) -> None:
        if tab in self.tabs:
            self._drop(tab)
            if not self.root.ended:
                self.events.emit(TabClosed(self.active.id if self.active else None, tab=tab.id))
        self.waiter.wake()

    def _drop(self, tab: Tab) -> None:
        if tab not in self.tabs:
            return
        self.tabs.remove(tab)
        self.closed.append(tab.main.id)
        for frame in tab.frames.values():
            frame.document.discard()
        if self.active is tab:
            self.active = tab.opener if tab.opener in self.tabs else self.tabs[-1] if self.tabs else None
