"""One browser context while it is open: its tabs, and what they have in common."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from webhand.browser.downloads import Downloads
from webhand.browser.engine import Engine
from webhand.browser.news import News, Notice
from webhand.browser.options import Settings
from webhand.browser.refs import Refs
from webhand.browser.tab import Tab
from webhand.browser.traffic import watch_requests
from webhand.cdp.connection import Connection, Handler, Json, Session
from webhand.errors import BrowserError, RefusedError

MOST_TABS = 100

_KINDS = [{"type": kind} for kind in ("page", "service_worker", "shared_worker")]


class Workspace:
    """Attributes:
    origins: Those that have had a document here, and so may hold storage.
    expected: Tabs and downloads that a page has asked for, but that the browser has not yet reported.
    """

    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        connection: Connection,
        refs: Refs,
        news: News,
        number: Callable[[], int],
    ) -> None:
        self.engine, self.settings, self.root = engine, settings, connection.root
        self.refs, self.news, self._number = refs, news, number
        self.tabs: list[Tab] = []
        self.active: Tab | None = None
        self.closed: deque[str] = deque(maxlen=20)
        self.scope: Json = {}
        self.origins: set[str] = set()
        self.blocked: set[str] = set()
        self.expected: dict[str, int] = {}
        self.downloads = Downloads(self)
        self.staging = engine.scratch / "downloads"
        self._handlers: dict[str, Handler] = {
            "Target.attachedToTarget": self._attached,
            "Browser.downloadWillBegin": self.downloads.began,
            "Browser.downloadProgress": self.downloads.progressed,
        }

    async def open(self, isolated: bool) -> None:
        """Use a context of our own, or else the browser's default one."""
        if isolated:
            made = await self.root.send(
                "Target.createBrowserContext", {"disposeOnDetach": True, **self.engine.proxying}
            )
            self.scope = {"browserContextId": made["browserContextId"]}
            self.engine.contexts.add(made["browserContextId"])
        for event, handler in self._handlers.items():
            self.root.on(event, handler)
        saving = {"behavior": "allowAndName", "downloadPath": str(self.staging), "eventsEnabled": True}
        self.root.send("Browser.setDownloadBehavior", saving | self.scope)
        attaching = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": _KINDS}
        await self.root.send("Target.setAutoAttach", attaching)

    async def close(self) -> None:
        """Close what we opened, and nothing of the user's."""
        if self.scope:
            replies = [self.root.send("Target.disposeBrowserContext", self.scope)]
        else:
            replies = [self.close_tab(tab) for tab in tuple(self.tabs) if tab.ours]
        with suppress(TimeoutError, BrowserError):
            await asyncio.wait_for(asyncio.gather(*replies), 5)
        self.leave()

    def leave(self) -> None:
        self.engine.contexts.discard(self.scope.get("browserContextId", ""))
        for event, handler in self._handlers.items():
            self.root.off(event, handler)
        for tab in tuple(self.tabs):
            self._drop(tab)

    async def new_tab(self) -> Tab:
        if len(self.tabs) >= MOST_TABS:
            raise RefusedError(f"{MOST_TABS} tabs are open, which is the limit. Close some with close_tab.")
        # In a window of its own a tab is drawn even while another is active.
        window = {"newWindow": True} if self.settings.headless and not self.settings.attached else {}
        id = (await self.root.send("Target.createTarget", {"url": "about:blank", **window, **self.scope}))["targetId"]
        await self.news.until(lambda: any(tab.main.id == id for tab in self.tabs) or self.root.ended, 10)
        tab = next((tab for tab in self.tabs if tab.main.id == id), None)
        if tab is None:
            raise self.root.ended or BrowserError("The browser did not open a tab.")
        tab.ours = True
        await tab.ready()
        return tab

    def activate(self, tab: Tab) -> None:
        self.active = tab
        tab.session.send("Page.bringToFront")

    def close_tab(self, tab: Tab) -> asyncio.Future[Json]:
        self._drop(tab)
        return self.root.send("Target.closeTarget", {"targetId": tab.main.id})

    def expect(self, what: str, count: int = 1) -> None:
        """The page's word and the browser's come by different ways, so either may be first."""
        self.expected[what] = self.expected.get(what, 0) + count
        self.news.wake()

    def arrived(self, what: str) -> None:
        self.expect(what, -1)

    def visited(self, origin: str) -> None:
        if origin.startswith("http"):
            self.origins.add(origin)

    def block(self, site: str) -> None:
        self.blocked.add(site)
        self.news.tell(Notice("", blocked=site))

    def adopt_worker(self, session: Session) -> None:
        if self.settings.requests or self.settings.given.get("headers"):
            watch_requests(self, session)
        session.send("Runtime.runIfWaitingForDebugger")

    def _attached(self, event: Json) -> None:
        info, session = event["targetInfo"], self.root.connection.sessions[event["sessionId"]]
        context = info.get("browserContextId")
        if context != self.scope["browserContextId"] if self.scope else context in self.engine.contexts:
            return None
        if info["type"] != "page" or info.get("subtype") or info["url"].startswith("devtools:"):
            return self.adopt_worker(session)
        if any(tab.main.id == info["targetId"] for tab in self.tabs):
            return None
        opener = next((tab for tab in self.tabs if tab.main.id == info.get("openerId")), None)
        if opener is None and self.expected.get("tab", 0) > 0:  # a click with a modifier key names none
            opener = self.active
        tab = Tab(self, self._number(), info, session, opener)
        self.tabs.append(tab)
        session.on("ended", lambda _: self._ended(tab))
        if event["waitingForDebugger"] or tab.ours:
            tab.ours = tab.ours or bool(opener)
            tab.prepare()
        if opener and len(self.tabs) > MOST_TABS:
            self.close_tab(tab)
            self.news.tell(Notice(f"A new tab was closed at once: {MOST_TABS} are open, which is the limit."))
        elif opener:
            tab.main.announced = True
            self.active = tab
            self.news.tell(Notice(f"A new tab opened, and is now the active one: tab {tab.id}."))
        elif self.active is None:
            self.active = tab
        if opener:
            self.arrived("tab")
        self.news.wake()

    def _ended(self, tab: Tab) -> None:
        if tab in self.tabs:
            self._drop(tab)
            if not self.root.ended:
                now = f" Tab {self.active.id} is the active one." if self.active else ""
                self.news.tell(Notice(f"Tab {tab.id} closed.{now}"))
        self.news.wake()

    def _drop(self, tab: Tab) -> None:
        if tab not in self.tabs:
            return
        self.tabs.remove(tab)
        self.closed.append(tab.main.id)
        for frame in tab.frames.values():
            frame.document.discard()
        if self.active is tab:
            self.active = tab.opener if tab.opener in self.tabs else self.tabs[-1] if self.tabs else None
