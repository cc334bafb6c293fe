"""An open browser context: its tabs, and the state that they share."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from webhand.browser.context.downloads import Downloads
from webhand.browser.context.pdfs import pdf_name, print_copy, shown_pdf
from webhand.browser.context.process import ChromiumProcess
from webhand.browser.core.emulation import override_user_agent
from webhand.browser.core.frame import Frame
from webhand.browser.core.network import watch_requests
from webhand.browser.core.refs import RefRegistry
from webhand.browser.core.tab import Tab
from webhand.browser.core.waiter import StateWaiter
from webhand.browser.events import BrowserEvent, EventLog, RequestBlocked, TabClosed, TabOpened, TabRefused
from webhand.browser.inspector.inspector import Inspector
from webhand.browser.options import Settings
from webhand.cdp.connection import CDPConnection, Handler, Json, Session
from webhand.cdp.tasks import uninterrupted
from webhand.errors import BrowserError, RefusedError, UsageError
from webhand.policy.domains import site_of

MAX_TABS = 100
_MOST_PRINTS = 10  # that wait to be saved

# Scores a tab from 0 to 2. The tab that the user is looking at scores highest.
_PROMINENCE = "(document.visibilityState === 'visible') + document.hasFocus()"


class BrowserContext:
    """The tabs that share one set of cookies.

    Attributes:
        root: The browser's own CDP session.
        scope: The parameter that names this context in a CDP command. It is empty for the default context.
        version: Chromium's version, for a phone's user agent. It is empty unless `mobile` is set.
        active: The tab that tools act on unless they are given another.
        first_url: The first address that a tab requested. Headers and logins that name no site apply to its site.
        workers: The target ids of service and shared workers, whose requests carry that id in place of a frame's.
        origins: The origins that have had a document here, and so may hold storage.
        blocked: The sites to which `allowed_domains` has blocked a request.
        long_polls: The origin and path of each GET that a patient action has waited for in vain.
        expected: How many tabs and downloads a page has asked for that the browser has not reported yet, by kind.
    """

    def __init__(
        self,
        process: ChromiumProcess,
        settings: Settings,
        connection: CDPConnection,
        refs: RefRegistry,
        events: EventLog,
        waiter: StateWaiter,
        next_tab_id: Callable[[], int],
        inspector: Inspector,
    ) -> None:
        self.process, self.settings, self.root = process, settings, connection.root
        self.refs, self.events, self.waiter, self._next_tab_id = refs, events, waiter, next_tab_id
        self.inspector = inspector
        self.tabs: list[Tab] = []
        self.active: Tab | None = None
        self._closed_frame_ids: deque[str] = deque(maxlen=20)
        self.scope: Json = {}
        self.version = ""
        self.first_url: str | None = None
        self.workers: set[str] = set()
        self.origins: set[str] = set()
        self.blocked: set[str] = set()
        self.long_polls: set[str] = set()
        self.expected: dict[str, int] = {}
        self._deferred_targets: list[Json] | None = None
        self._hidden_tab_lock = asyncio.Lock()
        self._printing: set[str] = set()
        self.downloads = Downloads(
            process, settings.options.get("downloads"), self._cancel_download, self._report, self.hidden_tab
        )
        self._handlers: dict[str, Handler] = {
            "Browser.downloadWillBegin": self._on_download_begin,
            "Browser.downloadProgress": self.downloads.on_progress,
        }

    @staticmethod
    def of(tab: Tab) -> "BrowserContext":
        """The context that a tab is in."""
        assert isinstance(tab.context, BrowserContext)
        return tab.context

    async def open(self, isolated: bool) -> None:
        """Create a new context if `isolated`; otherwise use the browser's default one."""
        if isolated:
            await uninterrupted(self._make_context())  # if cancelled halfway, the context would leak
        for event, handler in self._handlers.items():
            self.root.on(event, handler)
        saving = {"behavior": "allowAndName", "downloadPath": str(self.downloads.staging), "eventsEnabled": True}
        self.root.send("Browser.setDownloadBehavior", saving | self.scope)
        if self.settings.private_headless:
            # Full Chromium lets pages write to the clipboard by default. The headless shell needs this grant.
            copying = {"permission": {"name": "clipboard-write"}, "setting": "granted"}
            self.root.send("Browser.setPermission", copying | self.scope)
        await self._grant_permissions()
        if self.settings.options.get("mobile"):
            self.version = (await self.root.send("Browser.getVersion"))["product"].partition("/")[2]
        await self.process.join(self)
        if self.settings.attached and not isolated:
            await self._find_the_users_tabs()

    async def close(self) -> None:
        """Close the tabs that webhand opened, and detach from the user's."""
        await self.downloads.finish()  # a copy from another machine needs the context
        if self.scope:
            replies = [self.root.send("Target.disposeBrowserContext", self.scope)]
        else:
            replies = [self.root.send("Browser.setDownloadBehavior", {"behavior": "default"})]
            for tab in tuple(self.tabs):  # detaching undoes the emulation in a tab of the user's
                release = {"sessionId": tab.session.id}
                replies.append(self.close_tab(tab) if tab.ours else self.root.send("Target.detachFromTarget", release))
        self.leave()
        await asyncio.wait(replies, timeout=5)

    def leave(self) -> None:
        """Stop listening and forget the tabs, without sending anything to the browser."""
        self.process.leave(self)
        for event, handler in self._handlers.items():
            self.root.off(event, handler)
        for tab in tuple(self.tabs):
            self._drop(tab)

    async def new_tab(self) -> Tab:
        if len(self.tabs) >= MAX_TABS:
            raise RefusedError(f"{MAX_TABS} tabs are open, which is the limit. Close some with close_tab.")
        # Chromium keeps rendering a background tab only if the tab has its own window.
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
    async def hidden_tab(self) -> AsyncIterator[Session]:
        """Open a temporary tab for webhand's own use. It is never listed or reported."""
        async with self._hidden_tab_lock, AsyncExitStack() as stack:
            yield await uninterrupted(self._open_hidden_tab(stack))

    def activate(self, tab: Tab) -> None:
        self.active = tab
        tab.session.send("Page.bringToFront")

    def close_tab(self, tab: Tab) -> asyncio.Future[Json]:
        self._drop(tab)
        return self.root.send("Target.closeTarget", {"targetId": tab.main.id})

    def expect(self, what: str, count: int = 1) -> None:
        """Record that a page asked for a tab or a download.

        The page's request (such as `windowOpen`) and the browser's report (such as `attachedToTarget`) arrive in
        either order, so the count can go negative.
        """
        self.expected[what] = self.expected.get(what, 0) + count
        self.waiter.wake()

    def visited(self, origin: str) -> None:
        """Record that a document of this origin was loaded."""
        if origin.startswith("http"):
            self.origins.add(origin)

    def block(self, site: str) -> None:
        """Record and report that `allowed_domains` blocked a request to this site."""
        self.blocked.add(site)
        self._report(RequestBlocked(site))

    def certificate_error(self, url: str) -> str | None:
        """The error for which this site's certificate was refused, if `insecure_hosts` is set and leaves it out."""
        return self.process.certificates.error_of(url)

    def save_printed(self, html: str, title: str, url: str) -> None:
        """Make a download of a document that a page has printed, unless the same one is being printed already."""

        async def produce() -> bytes:
            async with self.hidden_tab() as tab:
                watch_requests(self, tab)
                return await print_copy(tab, html, url)

        if html not in self._printing and len(self._printing) < _MOST_PRINTS:
            self._printing.add(html)
            self.downloads.add(pdf_name(title, url), produce).add_done_callback(lambda _: self._printing.remove(html))

    def save_shown_pdf(self, frame: Frame, method: str) -> None:
        """Make a download of a PDF that a frame has opened, as the headless shell does by itself."""
        self.downloads.add(pdf_name("", frame.url), lambda: shown_pdf(frame, method))

    def adopt_worker(self, session: Session) -> None:
        """Apply the network settings to a new worker, and let it run."""
        if self.settings.allowed_requests or self.settings.global_headers:
            watch_requests(self, session)
        override_user_agent(session, self.settings.options, self.version)
        session.send("Runtime.runIfWaitingForDebugger")

    def adopt(self, event: Json) -> None:
        """Handle `Target.attachedToTarget` for a tab or worker of this context."""
        if self._deferred_targets is not None:
            self._deferred_targets.append(event)
            return self.waiter.wake()
        info, session = event["targetInfo"], self.root.connection.sessions[event["sessionId"]]
        id = info["targetId"]
        if info["type"] != "page" or info.get("subtype") or info["url"].startswith("devtools:"):
            self.workers.add(id)
            session.on("ended", lambda _: self.workers.discard(id))
            # In the user's own browser, the workers of sites that webhand has not visited are none of its business.
            if not self.settings.attached or "/".join(info["url"].split("/")[:3]) in self.origins:
                self.inspector.add(session, None, is_worker=True)
            return self.adopt_worker(session)
        if any(tab.main.id == id for tab in self.tabs):
            session.send("Runtime.runIfWaitingForDebugger")
            return None
        # A tab opened from one that webhand has never used belongs to the user.
        opener = next((tab for tab in self.tabs if tab.main.id == info.get("openerId") and tab.prepared), None)
        if opener is None and self.expected.get("tab", 0) > 0:  # Chromium names no opener after a Ctrl+click
            opener = self.active
        tab = Tab(self, self._next_tab_id(), info, session, opener)
        self.tabs.append(tab)
        self.process.clipboard.tab_opened(self)
        session.on("ended", lambda _: self._on_tab_closed(tab))
        session.on("Page.frameNavigated", lambda event: self._leave_if_forbidden(tab, event["frame"]))
        tab.ours = tab.ours or bool(opener)
        if tab.ours:
            tab.prepare()
        else:
            session.send("Runtime.runIfWaitingForDebugger")
        if opener and len(self.tabs) > MAX_TABS:
            self.close_tab(tab)
            self.events.emit(TabRefused(MAX_TABS, tab=opener.id))
        elif opener:
            tab.main.navigation.on_opened_as_popup()
            self.active = tab
            self.events.emit(TabOpened(tab.id, tab=opener.id))
        elif self.active is None:
            self.active = tab
        if opener:
            self.expect("tab", -1)
        self.waiter.wake()

    async def _open_hidden_tab(self, stack: AsyncExitStack) -> Session:
        # `attachedToTarget` comes before the reply that gives the id, so defer every new target until the id is known.
        deferred: list[Json] = []
        self._deferred_targets, sessions, id = deferred, self.root.connection.sessions, None
        try:
            async with asyncio.timeout(30):
                request = {"url": "about:blank", "background": True, **self.scope}
                id = (await self.root.send("Target.createTarget", request))["targetId"]
            stack.callback(self.root.send, "Target.closeTarget", {"targetId": id})
            await self.waiter.wait_for(lambda: any(one["targetInfo"]["targetId"] == id for one in deferred), 10)
        except TimeoutError:
            pass
        finally:
            self._deferred_targets, ours = None, None
            for event in [one for one in deferred if one["sessionId"] in sessions]:
                if event["targetInfo"]["targetId"] == id:
                    ours = sessions[event["sessionId"]]
                else:
                    self.adopt(event)
        if ours is None:
            raise self.root.ended or BrowserError("The browser did not open a tab.")
        ours.send("Runtime.runIfWaitingForDebugger")
        return ours

    async def _grant_permissions(self) -> None:
        if self.settings.permissions and self.settings.attached and not self.scope:
            raise UsageError(
                "permissions and geolocation would also apply to your own tabs in a browser that is already running "
                "(cdp_url). Give them to a fork of it, or let webhand start the browser.",
                options=["permissions", "geolocation", "cdp_url"],
            )
        for name in self.settings.permissions:
            grant = {"permission": {"name": name}, "setting": "granted"}
            await self.root.send("Browser.setPermission", grant | self.scope)

    async def _make_context(self) -> None:
        made = self.root.send("Target.createBrowserContext", {"disposeOnDetach": True, **self.process.proxy_params})
        if not (await asyncio.wait([made], timeout=30))[0]:
            raise BrowserError("The browser does not answer.")
        self.scope = {"browserContextId": made.result()["browserContextId"]}

    async def _find_the_users_tabs(self) -> None:
        """Attach to the tabs that are already open, and activate the one that the user is looking at."""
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

    def _on_download_begin(self, event: Json) -> None:
        """Every context hears of every download, so take only those that began in a frame of this one."""
        frame_id = event["frameId"]
        frame = next((tab.frames[frame_id] for tab in self.tabs if frame_id in tab.frames), None)
        if frame is None and frame_id not in self._closed_frame_ids:
            return
        self.downloads.on_begin(event)
        if frame:
            frame.navigation.on_download()
        self.expect(f"download {frame_id}", -1)

    def _cancel_download(self, guid: str) -> None:
        self.root.send("Browser.cancelDownload", {"guid": guid, **self.scope})

    def _report(self, event: BrowserEvent) -> None:
        self.events.emit(event)
        self.waiter.wake()

    def _leave_if_forbidden(self, tab: Tab, frame: Json) -> None:
        """Go to about:blank if a disallowed page opened. A prefetched page opens with no request to intercept."""
        allowed, url = self.settings.allowed_pages, frame["url"]
        if allowed and frame["id"] == tab.main.id and url.startswith("http") and not allowed.allows(url):
            tab.session.send("Page.navigate", {"url": "about:blank"})
            self.block(site_of(url))

    def _on_tab_closed(self, tab: Tab) -> None:
        if tab in self.tabs:
            self._drop(tab)
            if not self.root.ended:
                self.events.emit(TabClosed(self.active.id if self.active else None, tab=tab.id))
        self.waiter.wake()

    def _drop(self, tab: Tab) -> None:
        if tab not in self.tabs:
            return
        self.tabs.remove(tab)
        self._closed_frame_ids.append(tab.main.id)
        for frame in tab.frames.values():
            frame.document.discard()
        if self.active is tab:
            self.active = tab.opener if tab.opener in self.tabs else self.tabs[-1] if self.tabs else None
