"""One tab's state, kept up to date from the protocol's events."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from webhand.browser.core.cursor import Cursor
from webhand.browser.core.emulation import emulate, override_user_agent
from webhand.browser.core.frame import Frame
from webhand.browser.core.isolated_world import BINDING_NAME, inject_scripts
from webhand.browser.core.network import RequestTracker
from webhand.browser.core.tab_host import TabHost
from webhand.browser.events import WITHHELD, DialogOpened, ExceptionThrown, MessageShown, PageAsked
from webhand.cdp.connection import Handler, Json, Session, loads
from webhand.errors import BrowserError, DialogOpenError
from webhand.view.model import View
from webhand.view.text import quote

# What a page may ask for, and the permissions that grant it. A request that was granted is not reported.
_NEEDS = {"location": ["geolocation"], "notifications": ["notifications"], "camera": ["camera", "microphone"]}


@dataclass(frozen=True)
class Dialog:
    """An open `confirm`, `prompt` or `beforeunload` dialog. `default` is the text that a prompt starts with."""

    kind: str
    message: str
    default: str
    url: str


class Tab:
    """The state of one tab: its frames, requests and dialog.

    Attributes:
        context: The part of its context that a tab needs. `BrowserContext.of(tab)` returns all of it.
        tick: Returns the next value of a counter, which puts navigations, requests and actions in order.
        chooser: The frame and CDP node id of the input whose file chooser was last intercepted.
        cursors: The cursors that views of the current document have offered, by name.
        last_view: Its latest view of the viewport, with which the next is compared to find redrawn rows.
        ours: webhand opened it, or one of webhand's tabs did. In an attached browser the others are the user's.
        fresh: It has not shown a document yet.
        acting: An action is running in it. That action's outcome reports the requests that end now.
        typing_secret: That action types a secret key by key, so the page may pass on parts that no mask can find.
        busy: Held during an action, so that actions in one tab take turns.
    """

    def __init__(self, context: TabHost, id: int, info: Json, session: Session, opener: "Tab | None") -> None:
        self.context, self.id, self.session, self.opener = context, id, session, opener
        self.waiter, self.refs = context.waiter, context.refs
        self.tick: Callable[[], int] = itertools.count(1).__next__
        self.main = Frame(self, info["targetId"], session, None)
        self.main.url = info["url"] or "about:blank"
        self.frames = {self.main.id: self.main}
        self.network = RequestTracker(self)
        self.dialog: Dialog | None = None
        self.chooser: tuple[Frame, int] | None = None
        self.cursors: dict[str, Cursor] = {}
        self.last_view: View | None = None
        self.crashed: bool = False
        self.acting: bool = False
        self.typing_secret: bool = False
        self.ours: bool = bool(opener and opener.ours) or not context.settings.attached
        self.fresh = self.main.url == "about:blank" or opener is not None
        self.busy = asyncio.Lock()
        self._intercepting: set[Session] = set()
        self._unprompted_exceptions: deque[str] = deque(maxlen=50)
        self._ready: asyncio.Future[Json] | None = None

    @staticmethod
    def of(frame: Frame) -> "Tab":
        """The tab that a frame is in."""
        assert isinstance(frame.host, Tab)
        return frame.host

    def prepare(self) -> asyncio.Future[Json]:
        """Set up the session, once. For a tab of the user's this is put off until webhand first uses the tab."""
        if self._ready is None:
            self._ready = self._set_up_session(self.session)
        return self._ready

    @property
    def prepared(self) -> bool:
        return self._ready is not None

    @property
    def shown_document(self) -> tuple[str, int]:
        """The tab's address, and a number that changes when it loads another document."""
        return self.main.url, self.main.document.serial

    @property
    def _saves_pdfs(self) -> bool:
        """Whether what it prints or opens as a PDF becomes a download. What a person does in their own tab does not."""
        return self.ours or self.acting

    async def ready(self) -> None:
        """Prepare the tab, and wait until its frames are known."""
        prepared = self.prepare()
        await self.waiter.wait_for(lambda: prepared.done() or self.dialog, 5)

    def check(self) -> None:
        """Raise if the tab is closed, has crashed, or is blocked by a dialog."""
        if self.session.ended:
            raise BrowserError(f"Tab {self.id} is gone. {self.session.ended}")
        if self.crashed:
            raise BrowserError("The tab has crashed. Use goto or reload to get it back.")
        if dialog := self.dialog:
            said = f": {quote(dialog.message)}" if dialog.message else ""
            raise DialogOpenError(f"A {dialog.kind} dialog is open{said}. Answer it with dialog() first.")

    def send(self, method: str, params: Json | None = None) -> asyncio.Future[Json]:
        """Send a command to the tab's session, after `check`."""
        self.check()
        return self.session.send(method, params)

    async def catch_choosers(self, catch: bool) -> None:
        """Turn interception of file choosers on or off. An intercepted chooser is stored in `chooser`, not shown."""
        sessions = {frame.session for frame in self.frames.values()}
        changing = sessions - self._intercepting if catch else sessions & self._intercepting
        self.chooser, self._intercepting = None, sessions if catch else set()
        replies = [session.send("Page.setInterceptFileChooserDialog", {"enabled": catch}) for session in changing]
        # Input events take a different route inside Chromium, so without this wait a click could arrive first.
        if catch and replies and not self.main.suspended:
            await asyncio.wait(replies, timeout=0.2)

    def _set_up_session(self, session: Session) -> asyncio.Future[Json]:
        """Set up the tab's own session, or that of a frame in another process, before its first script runs."""
        handlers: dict[str, Handler] = {
            "Page.frameAttached": lambda e: self._ensure_frame(e["frameId"], session, e["parentFrameId"]),
            "Page.frameDetached": self._on_frame_detached,
            "Page.frameNavigated": partial(self._on_frame_navigated, session),
            "Page.navigatedWithinDocument": self._on_navigated_within_document,
            "Page.frameRequestedNavigation": self._on_navigation_requested,
            "Page.frameStartedNavigating": self._on_navigation_started,
            "Page.frameStoppedLoading": self._on_stopped_loading,
            "Page.lifecycleEvent": self._on_lifecycle_event,
            "Page.windowOpen": lambda e: self.context.expect("tab"),
            "Page.javascriptDialogOpening": self._on_dialog_opened,
            "Page.javascriptDialogClosed": lambda e: setattr(self, "dialog", None),
            "Page.fileChooserOpened": self._on_chooser_opened,
            "Runtime.bindingCalled": self._on_binding_called,
            "Inspector.targetCrashed": partial(self._on_crashed, session),
            "Target.attachedToTarget": self._on_target_attached,
        }
        for event, handler in handlers.items():
            session.on(event, handler)
            session.on(event, self.waiter.wake)
        session.send("Page.enable")
        tree = session.send("Page.getFrameTree")
        tree.add_done_callback(partial(self._on_frame_tree, session))
        session.send("Page.setLifecycleEventsEnabled", {"enabled": True})
        inject_scripts(session)
        self.network.watch(session)
        self.context.inspector.add(session, self)
        emulate(session, self.context.settings.options, is_main_frame=session is self.session, ours=self.ours)
        override_user_agent(session, self.context.settings.options, self.context.version)
        session.send("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True})
        session.send("Runtime.runIfWaitingForDebugger")
        return tree

    def _on_frame_tree(self, session: Session, reply: asyncio.Future[Json]) -> None:
        nodes = [] if reply.cancelled() or reply.exception() else [reply.result()["frameTree"]]
        for node in nodes:
            about = node["frame"]
            if about["id"] not in self.frames and (
                frame := self._ensure_frame(about["id"], session, about.get("parentId"))
            ):
                frame.url = about["url"]
            self.context.visited(about["securityOrigin"])
            nodes += node.get("childFrames", ())
        self.waiter.wake()

    def _ensure_frame(self, id: str, session: Session, parent_id: str | None) -> Frame | None:
        """Return the frame with this id, adding it if its parent is known."""
        if id not in self.frames and (parent := self.frames.get(parent_id or "")):
            self.frames[id] = Frame(self, id, session, parent)
            parent.children.append(self.frames[id])
        return self.frames.get(id)

    def _on_target_attached(self, event: Json) -> None:
        info, session = event["targetInfo"], self.session.connection.sessions[event["sessionId"]]
        if info["type"] == "worker":  # service and shared workers belong to the context
            self.context.inspector.add(session, self, is_worker=True)
        if info["type"] != "iframe":
            return self.context.adopt_worker(session)
        if frame := self._ensure_frame(info["targetId"], session, info.get("parentFrameId")):
            frame.session, frame.url = session, info["url"] or frame.url
            frame.replace_document()
            frame.navigation.on_responsive()
        self._set_up_session(session)

    def _on_frame_detached(self, event: Json) -> None:
        # "swap" means that the frame is moving to another process, not that it was removed.
        if (frame := self.frames.get(event["frameId"])) and event.get("reason") != "swap":
            self._remove_frame(frame)

    def _remove_frame(self, frame: Frame) -> None:
        if frame.parent:
            frame.parent.children.remove(frame)
        for one in frame.descendants():
            one.document.discard()
            self.network.forget(one.id)
            del self.frames[one.id]

    def _on_frame_navigated(self, session: Session, event: Json) -> None:
        about = event["frame"]
        if not (frame := self._ensure_frame(about["id"], session, about.get("parentId"))):
            return
        for child in tuple(frame.children):
            self._remove_frame(child)
        frame.session = session
        frame.replace_document()
        frame.url = about.get("unreachableUrl") or about["url"] + about.get("urlFragment", "")
        frame.navigation.on_committed(about["loaderId"], from_cache=event.get("type") == "BackForwardCacheRestore")
        in_viewer = frame.parent and frame.parent.url.startswith("chrome-extension:")  # it has a frame of its own
        if about["mimeType"] == "application/pdf" and self._saves_pdfs and not in_viewer:
            request = self.network.open.get(about["loaderId"])
            self.context.save_shown_pdf(frame, request.method if request else "GET")
        self.network.forget(frame.id)
        self.context.visited(about["securityOrigin"])
        if frame is self.main:
            self.crashed, self.chooser = False, None
            self.fresh = self.fresh and frame.url == "about:blank"
            self.cursors.clear()

    def _on_navigated_within_document(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.url = event["url"]
            frame.navigation.on_navigated_within_document()

    def _on_navigation_requested(self, event: Json) -> None:
        if event["disposition"] == "currentTab" and (frame := self.frames.get(event["frameId"])):
            frame.navigation.on_requested()
        elif event["disposition"] in ("newTab", "newWindow"):
            self.context.expect("tab")

    def _on_navigation_started(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.navigation.on_started(event["url"], event["loaderId"], event["navigationType"])

    def _on_stopped_loading(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.navigation.on_stopped_loading(self.network.open)

    def _on_lifecycle_event(self, event: Json) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.navigation.on_lifecycle_event(event["name"])

    def _on_dialog_opened(self, event: Json) -> None:
        self.context.events.emit(DialogOpened(event["type"], event["message"], tab=self.id))
        if event["type"] == "alert":
            self.session.send("Page.handleJavaScriptDialog", {"accept": True})
            return
        self.dialog = Dialog(event["type"], event["message"], event.get("defaultPrompt", ""), event["url"])
        for session in {frame.session for frame in self.frames.values()}:
            session.interrupt(DialogOpenError(f"A {event['type']} dialog opened. Answer it with dialog()."))

    def _on_binding_called(self, call: Json) -> None:
        """Handle an event from `channel.js` in one of the tab's documents."""
        event: Json = loads(call["payload"]) if call["name"] == BINDING_NAME else {}
        match event:
            case {"kind": "message", "text": text, "byAction": by_action}:
                self.context.events.emit(MessageShown(text, by_action, tab=self.id))
            case {"kind": "printed", "html": str(html), "title": str(title), "url": str(url)} if self._saves_pdfs:
                self.context.save_printed(html, title, url)
            case {"kind": "asked", "what": what} if self.context.settings.permissions.isdisjoint(_NEEDS.get(what, ())):
                self.context.events.emit(PageAsked(what, tab=self.id))
            case {"kind": "exception"}:
                self._on_exception(event)
            # A page that is being left cancels its requests, which its scripts see as failures.
            case {"kind": "request", "status": status} if status or not self.main.navigation.pending_url:
                method, _, url = event["label"].partition(" ")
                self.network.report(method, url, status=status, write=event["write"], current=event["current"])

    def _on_exception(self, event: Json) -> None:
        """Report an exception, unless the page is known to throw it by itself: between actions, or at every load."""
        text = WITHHELD if self.typing_secret else event["text"]
        traced_to_action = event["traced"] and not event["loading"]
        if traced_to_action or (self.acting and text not in self._unprompted_exceptions):
            self.context.events.emit(ExceptionThrown(text, event["place"], not self.acting, tab=self.id))
        if not traced_to_action and (event["loading"] or not self.acting):
            self._unprompted_exceptions.append(text)

    def _on_chooser_opened(self, event: Json) -> None:
        if (frame := self.frames.get(event["frameId"])) and "backendNodeId" in event:
            self.chooser = frame, event["backendNodeId"]

    def _on_crashed(self, session: Session, _: Json) -> None:
        session.interrupt(BrowserError("The tab has crashed. Use goto or reload to get it back."))
        for frame in self.frames.values():
            if frame.session is session:
                frame.replace_document()
                frame.navigation.on_crashed()
        self.crashed = self.crashed or session is self.session
