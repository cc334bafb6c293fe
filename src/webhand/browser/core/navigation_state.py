"""How far one frame has got with navigating. No I/O: callers report what happened, and read the attributes."""

from collections.abc import Callable, Container

_LOADED = frozenset({"DOMContentLoaded", "load"})


class NavigationState:
    """The state machine for one frame's navigations. Only its own methods write its attributes.

    A navigation usually goes through `on_requested` (if the page asked for it), `on_started`, `on_committed` and
    then `on_lifecycle_event`. It may also end without a new document: in a download, an aborted request or a
    dismissed `beforeunload` dialog.

    Args:
        tick: Returns the next value of the tab's counter, which orders navigations, requests and actions.
        is_main_frame: Whether the frame is the tab's top one.

    Attributes:
        requested: The page has asked for a navigation, and the browser has not started it yet.
        pending_url: The address of a navigation that has started but has no document yet.
        loader_id: The id of the latest navigation to another document. Its request has the same id.
        started_at: The tab's counter when a navigation was last requested, started or committed.
        lifecycle_events: Those that the current document has fired, such as "DOMContentLoaded".
        hung: The frame did not answer in time, or its process crashed while the tab's own lived on.
    """

    def __init__(self, tick: Callable[[], int], *, is_main_frame: bool) -> None:
        self._tick = tick
        self._is_main_frame = is_main_frame
        self.requested = False
        self.pending_url: str | None = None
        self.loader_id = ""
        self.started_at = 0
        self.lifecycle_events = _LOADED  # the initial empty document is complete
        self.hung = False

    def on_requested(self) -> None:
        """`Page.frameRequestedNavigation`. It can arrive after `on_started`, and then there is no start to wait for."""
        self.requested = self.pending_url is None
        self.started_at = self._tick()

    def on_opened_as_popup(self) -> None:
        """A page opened this tab, so a navigation is likely to follow."""
        self.requested = True

    def on_request_expired(self) -> None:
        """The browser never started the navigation that the page asked for."""
        self.requested = False

    def on_started(self, url: str, loader_id: str, navigation_type: str) -> None:
        """`Page.frameStartedNavigating`."""
        self.requested = False
        self.started_at = self._tick()
        if navigation_type not in ("sameDocument", "historySameDocument"):
            self.pending_url, self.loader_id = url, loader_id

    def on_committed(self, loader_id: str, *, from_cache: bool = False) -> None:
        """`Page.frameNavigated`. A document from the back/forward cache is loaded already, and fires no events."""
        self.requested = self.hung = False
        self.started_at = self._tick()
        self.lifecycle_events = _LOADED if from_cache else frozenset()
        # In the main frame, another id means that a later navigation has started and is still pending.
        if loader_id == self.loader_id or not self._is_main_frame:
            self.pending_url = None

    def on_navigated_within_document(self) -> None:
        """`Page.navigatedWithinDocument`."""
        self.requested = False

    def on_lifecycle_event(self, name: str) -> None:
        """`Page.lifecycleEvent`."""
        self.lifecycle_events |= {name}

    def on_stopped_loading(self, open_requests: Container[str]) -> None:
        """`Page.frameStoppedLoading`. While the latest navigation's request is open, it is about an earlier load."""
        if self.loader_id not in open_requests:
            self.pending_url = None
            self.lifecycle_events |= _LOADED

    def on_aborted(self, request_id: str) -> bool:
        """A request of the frame was aborted. Returns whether it was that of the latest navigation."""
        if request_id != self.loader_id:
            return False
        self.pending_url = None
        return True

    def on_download(self) -> None:
        """The navigation turned into a download, so the current document stays."""
        self.requested = False
        self.pending_url = None

    def on_beforeunload_answered(self, *, leave: bool) -> None:
        """The navigation that the dialog held up either goes on or is cancelled."""
        self.requested = leave
        self.started_at = self._tick()
        if not leave:
            self.pending_url = None

    def restamp(self) -> None:
        """Count the pending navigation as started now, so that the current action waits for it and reports it."""
        self.started_at = self._tick()

    def on_timeout(self) -> None:
        """The frame did not answer a command in time."""
        self.hung = True

    def on_responsive(self) -> None:
        """The frame answered a command, or moved to a new process."""
        self.hung = False

    def on_crashed(self) -> None:
        """The frame's process died. A crash of the main frame is recorded in `Tab.crashed` instead of `hung`."""
        self.pending_url = None
        self.hung = not self._is_main_frame
