"""One tab's state, kept up to date from the protocol's events."""

import asyncio
import itertools
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from webhand.browser.core import world
from webhand.browser.core.frame import Frame
from webhand.browser.core.network import RequestTracker
from webhand.browser.events import DialogOpened, MessageShown, PageAsked
from webhand.cdp.connection import Handler, Json, Session, loads
from webhand.errors import BrowserError, DialogOpenError
from webhand.view.text import quote

if TYPE_CHECKING:
    from webhand.browser.context.context import BrowserContext
    from webhand.browser.snapshot.collect import Cursor


@dataclass(frozen=True)
class Dialog:
    kind: str
    message: str
    default: str
    url: str


class Tab:
    """What is known of one tab.

    Attributes:
        ours: We opened it, or a tab of ours did. In an attached browser the others are the user's.
        fresh: It has shown no document yet.
        acting: An action has begun in it, and its outcome will tell of the requests that end now.
    """

    def __init__(self, context: "BrowserContext", id: int, info: Json, session: Session, opener: "Tab | None") -> None:
        self.context, self.id, self.session, self.opener = context, id, session, opener
        self.tick = itertools.count(1).__next__
        self.main = Frame(self, info["targetId"], session, None)
        self.main.url = info["url"] or "about:blank"
        self.frames = {self.main.id: self.main}
        self.network = RequestTracker(self)
        self.dialog: Dialog | None = None
        self.chooser: tuple[Frame, int] | None = None
        self.cursors: dict[str, Cursor] = {}
        self.crashed = self.acting = False
        self.ours: bool = bool(opener and opener.ours) or not context.settings.attached
        self.fresh = self.main.url == "about:blank" or opener is not None
        self.busy = asyncio.Lock()
        self._catching: set[Session] = set()
        self._ready: asyncio.Future[Json] | None = None

    def prepare(self) -> asyncio.Future[Json]:
        """Start listening. A tab of the user's own is left alone until it is used."""
        if self._ready is None:
            self._ready = self._wire(self.session)
        return self._ready

    @property
    def prepared(self) -> bool:
        return self._ready is not None

    async def ready(self) -> None:
        prepared = self.prepare()
        await self.context.waiter.wait_for(lambda: prepared.done() or self.dialog, 5)

    def check(self) -> None:
        """Raise if the page cannot answer now."""
        if self.session.ended:
            raise BrowserError(f"Tab {self.id} is gone. {self.session.ended}")
        if self.crashed:
            raise BrowserError("The tab has crashed. Use goto or reload to get it back.")
        if dialog := self.dialog:
            said = f": {quote(dialog.message)}" if dialog.message else ""
            raise DialogOpenError(f"A {dialog.kind} dialog is open{said}. Answer it with dialog() first.")

    def send(self, method: str, params: Json | None = None) -> asyncio.Future[Json]:
        self.check()
        return self.session.send(method, params)

    async def catch_choosers(self, catch: bool) -> None:
        """Whether a file chooser is reported in `chooser`, rather than shown."""
        sessions = {frame.session for frame in self.frames.values()}
        changing = sessions - self._catching if catch else sessions & self._catching
        self.chooser, self._catching = None, sessions if catch else set()
        replies = [session.send("Page.setInterceptFileChooserDialog", {"enabled": catch}) for session in changing]
        if catch and replies and not self.main.suspended:  # input goes by another way, and could overtake it
            await asyncio.wait(replies, timeout=0.2)

    def _wire(self, session: Session) -> asyncio.Future[Json]:
        """Set up the tab's own session, or that of a frame in another process, before its first script runs."""
        handlers: dict[str, Handler] = {
            "Page.frameAttached": lambda e: self._frame(e["frameId"], session, e["parentFrameId"]),
            "Page.frameDetached": self._detached,
            "Page.frameNavigated": partial(self._navigated, session),
            "Page.navigatedWithinDocument": self._moved,
            "Page.frameRequestedNavigation": self._announced,
            "Page.frameStartedNavigating": self._started,
            "Page.frameStoppedLoading": self._stopped,
            "Page.lifecycleEvent": self._reached,
            "Page.windowOpen": lambda e: self.context.expect("tab"),
            "Page.javascriptDialogOpening": self._dialog_opened,
            "Page.javascriptDialogClosed": lambda e: setattr(self, "dialog", None),
            "Page.fileChooserOpened": self._chooser_opened,
            "Runtime.bindingCalled": self._pushed,
            "Inspector.targetCrashed": partial(self._crashed, session),
            "Target.attachedToTarget": self._attached,
        }
        for event, handler in handlers.items():
            session.on(event, handler)
            session.on(event, self.context.waiter.wake)
        session.send("Page.enable")
        tree = session.send("Page.getFrameTree")
        tree.add_done_callback(partial(self._read_tree, session))
        session.send("Page.setLifecycleEventsEnabled", {"enabled": True})
        inject = "Page.addScriptToEvaluateOnNewDocument"
        session.send(inject, {"source": world.isolated_source(), "worldName": world.NAME, "runImmediately": True})
        session.send(inject, {"source": world.shim_source(), "runImmediately": True})
        self.network.watch(session)
        self._emulate(session)
        session.send("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True})
        session.send("Runtime.runIfWaitingForDebugger")
        return tree

    def _emulate(self, session: Session) -> None:
        given = self.context.settings.options
        session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
        viewport = given.get("viewport", (1280, 800) if self.ours else None)
        if viewport and session is self.session:
            size = {
                "width": viewport[0],
                "height": viewport[1],
                "screenWidth": viewport[0],
                "screenHeight": viewport[1],
            }
            scale = {"deviceScaleFactor": given.get("device_scale", 1), "mobile": False}
            session.send("Emulation.setDeviceMetricsOverride", size | scale)
        agent, locale = given.get("user_agent"), given.get("locale")
        if agent or locale:
            language = {"acceptLanguage": locale} if locale else {}
            session.send("Emulation.setUserAgentOverride", {"userAgent": agent or "", **language})
        if locale:
            session.send("Emulation.setLocaleOverride", {"locale": locale})
        if timezone := given.get("timezone"):
            session.send("Emulation.setTimezoneOverride", {"timezoneId": timezone})

    def _read_tree(self, session: Session, reply: asyncio.Future[Json]) -> None:
        nodes = [] if reply.cancelled() or reply.exception() else [reply.result()["frameTree"]]
        for node in nodes:
            about = node["frame"]
            if about["id"] not in self.frames and (frame := self._frame(about["id"], session, about.get("parentId"))):
                frame.url = about["url"]
            self.context.visited(about["securityOrigin"])
            nodes += node.get("childFrames", ())
        self.context.waiter.wake()

    def _frame(self, id: str, session: Session, parent_id: str | None) -> Frame | None:
        if id not in self.frames and (parent := self.frames.get(parent_id or "")):
            self.frames[id] = Frame(self, id, session, parent)
            parent.children.append(self.frames[id])
        return self.frames.get(id)

    def _attached(self, event: Json) -> None:
        info, session = event["targetInfo"], self.session.connection.sessions[event["sessionId"]]
        if info["type"] != "iframe":
            return self.context.adopt_worker(session)
        if frame := self._frame(info["targetId"], session, info.get("parentFrameId")):
            frame.session, frame.url = session, info["url"] or frame.url
            frame.renew()
            frame.navigation.on_responsive()
        self._wire(session)

    def _detached(self, event: Json) -> None:
        if (frame := self.frames.get(event["frameId"])) and event.get("reason") != "swap":
            self._remove(frame)

    def _remove(self, frame: Frame) -> None:
        if frame.parent:
            frame.parent.children.remove(frame)
        for one in frame.descendants():
            one.document.discard()
            self.network.forget(one.id)
            del self.frames[one.id]

    def _navigated(self, session: Session, event: Json) -> None:
        about = event["frame"]
        if not (frame := self._frame(about["id"], session, about.get("parentId"))):
            return
        for child in tuple(frame.children):
            self._remove(child)
        frame.renew()
        frame.session = session
        frame.url = about.get("unreachableUrl") or about["url"] + about.get("urlFragment", "")
        frame.navigation.on_committed(about["loaderId"], from_cache=event.get("type") == "BackForwardCacheRestore")
        self.network.forget(frame.id)
        self.context.visited(about["securityOrigin"])
        if frame is self.main:
            self.crashed, self.chooser = False, None
            self.fresh = self.fresh and frame.url == "about:blank"
            self.cursors.clear()

    def _moved(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.url = event["url"]
            frame.navigation.on_navigated_within_document()

    def _announced(self, event: Json) -> None:
        if event["disposition"] == "currentTab" and (frame := self.frames.get(event["frameId"])):
            frame.navigation.on_requested()
        elif event["disposition"] in ("newTab", "newWindow"):
            self.context.expect("tab")

    def _started(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.navigation.on_started(event["url"], event["loaderId"], event["navigationType"])

    def _stopped(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.navigation.on_stopped_loading(self.network.open)

    def _reached(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.navigation.on_lifecycle_event(event["name"])

    def _dialog_opened(self, event: Json) -> None:
        self.context.events.emit(DialogOpened(event["type"], event["message"], tab=self.id))
        if event["type"] == "alert":
            self.session.send("Page.handleJavaScriptDialog", {"accept": True})
            return
        self.dialog = Dialog(event["type"], event["message"], event.get("defaultPrompt", ""), event["url"])
        for session in {frame.session for frame in self.frames.values()}:
            session.interrupt(DialogOpenError(f"A {event['type']} dialog opened. Answer it with dialog()."))

    def _pushed(self, call: Json) -> None:
        """An event from `channel.js` in one of the tab's documents."""
        event: Json = loads(call["payload"]) if call["name"] == world.BINDING else {}
        match event:
            case {"kind": "message", "text": text, "byAction": by_action}:
                self.context.events.emit(MessageShown(text, by_action, tab=self.id))
            case {"kind": "asked", "what": what}:
                self.context.events.emit(PageAsked(what, tab=self.id))
            # A page that is being left cancels its requests, which looks to it like a failure.
            case {"kind": "request", "status": status} if status or not self.main.navigation.pending_url:
                method, _, url = event["label"].partition(" ")
                self.network.report(method, url, status=status, write=event["write"], current=event["current"])

    def _chooser_opened(self, event: Json) -> None:
        if (frame := self.frames.get(event["frameId"])) and "backendNodeId" in event:
            self.chooser = frame, event["backendNodeId"]

    def _crashed(self, session: Session, _: Json) -> None:
        session.interrupt(BrowserError("The tab has crashed. Use goto or reload to get it back."))
        for frame in self.frames.values():
            if frame.session is session:
                frame.renew()
                frame.navigation.on_crashed()
        self.crashed = self.crashed or session is self.session
