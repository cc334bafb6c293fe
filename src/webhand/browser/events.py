"""Events in a browser other than changes to a page's content, and the text that reports them to a model.

An event stores page text unmasked. It is masked when `text` is read, with the redactor that is current then.
"""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from webhand.view.redaction import current_redactor
from webhand.view.text import clip, excerpt, quote

WITHHELD = "(not recorded, because a secret was being typed)"

_MAX_LINES = 12
_MAX_SITES = 8
_PAGE_REQUEST_TEXTS = {
    "location": "The page asked for permission to use location; none was given.",
    "notifications": "The page asked for permission to use notifications; none was given.",
    "camera": "The page asked for permission to use the camera, microphone or screen; none was given.",
    "print": "The page asked to print. What it prints becomes a download.",
    "save": "The page asked where to save a file. Nothing was saved.",
    "saveAsDownload": "The page asked where to save a file. What it writes there becomes a download.",
    "open": "The page asked to open a file or folder. None was given.",
    "share": "The page asked to share something with another app.",
    "copy": "The page copied something to the clipboard.",
    "fullscreen": "The page asked for the full screen.",
}


@dataclass(frozen=True, repr=False)
class BrowserEvent:
    """The base of all events. `tab` is the id of the tab in which it happened, or None for the whole browser."""

    tab: int | None = field(default=None, kw_only=True)

    @property
    def text(self) -> str:
        """A sentence for a model, or "" if the event is reported in some other way."""
        return ""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # without the page's text, which could hold a secret


@dataclass(frozen=True, repr=False)
class DialogOpened(BrowserEvent):
    """A browser dialog opened. `kind` is "confirm", "prompt", "beforeunload", or "alert", which is closed at once."""

    kind: str
    message: str

    @property
    def text(self) -> str:
        if self.kind == "alert":
            return f"An alert said {quote(self.message, 500)}, and was closed."
        if self.kind == "beforeunload":
            return "A dialog is open (beforeunload): leave, losing unsaved changes? Answer with dialog()."
        return f"A {self.kind} dialog is open: {quote(self.message, 500)}. Answer it with dialog()."


@dataclass(frozen=True, repr=False)
class MessageShown(BrowserEvent):
    """A toast, snackbar or live region appeared, and may be gone by now. `by_action` is set if an action caused it."""

    message: str
    by_action: bool

    @property
    def text(self) -> str:
        return f"The page showed the message {quote(' '.join(self.message.split()), 400)}."

    def is_in(self, text: str) -> bool:
        """Whether a view's text shows the message, perhaps with refs between its lines."""
        shown = "".join(text.casefold().split())
        return all("".join(excerpt(line, 400).casefold().split()) in shown for line in self.message.splitlines())


@dataclass(frozen=True, repr=False)
class PageAsked(BrowserEvent):
    """The page asked the browser for something, such as a permission, or to print."""

    what: str

    @property
    def text(self) -> str:
        return _PAGE_REQUEST_TEXTS.get(self.what, "")


@dataclass(frozen=True, repr=False)
class RequestEnded(BrowserEvent):
    """A request that an action caused has been answered, or has failed.

    Attributes:
        page: The tab's address when the request ended.
        status: The HTTP status; 0 if the request failed, and None if no answer came in time.
        write: An action caused it, and its method is POST, PUT, PATCH or DELETE.
        late: Its action had already returned, so no `Outcome` reports it.
    """

    method: str
    url: str
    page: str
    status: int | None
    write: bool
    late: bool

    @property
    def failed(self) -> bool:
        return not (self.status and self.status < 400)

    @property
    def summary(self) -> str:
        ending = f"got HTTP {self.status}" if self.status else "failed" if self.status == 0 else "got no answer in time"
        return f"{shorten_request(f'{self.method} {self.url}', self.page)} {ending}."

    @property
    def text(self) -> str:
        return f"The earlier {self.summary}" if self.late and (self.failed or self.write) else ""


@dataclass(frozen=True, repr=False)
class ExceptionThrown(BrowserEvent):
    """An action made the page throw an exception, or reject a promise, that the page did not handle.

    Attributes:
        place: The script's address, line and column, or "" if they are not known.
        late: Its action had already returned.
    """

    message: str
    place: str
    late: bool

    @property
    def text(self) -> str:
        start = f"{'After an earlier action, the' if self.late else 'The'} page threw an uncaught exception"
        if self.message == "Script error.":
            return f"{start} in a script from another origin, whose message the browser hides."
        place = re.sub(r"^\w+://[^/]*|[?#].*(?=:\d+:\d+$)", "", excerpt(self.place, 2000))  # the path is enough
        return f"{start}: {quote(self.message, 300)}{f' at {clip(place, 150)}' if place else ''}."


@dataclass(frozen=True, repr=False)
class NoContent(BrowserEvent):
    """A navigation was answered with 204 or 205."""

    status: int

    @property
    def text(self) -> str:
        return f"The server answered {self.status}: the page stays."


@dataclass(frozen=True, repr=False)
class RequestBlocked(BrowserEvent):
    """`allowed_domains` blocked a request to this site. `word_events` lists all such sites in one line."""

    site: str


@dataclass(frozen=True, repr=False)
class TabOpened(BrowserEvent):
    """A page opened a new tab, whose id is `opened`."""

    opened: int

    @property
    def text(self) -> str:
        return f"A new tab opened, and is now the active one: tab {self.opened}."


@dataclass(frozen=True, repr=False)
class TabRefused(BrowserEvent):
    """A page opened a tab, which was closed again because `limit` tabs were open."""

    limit: int

    @property
    def text(self) -> str:
        return f"A new tab was closed at once: {self.limit} are open, which is the limit."


@dataclass(frozen=True, repr=False)
class TabClosed(BrowserEvent):
    """A tab was closed by its page or by the user. `active` is the id of the tab that is active now."""

    active: int | None

    @property
    def text(self) -> str:
        return f"Tab {self.tab} closed." + (f" Tab {self.active} is the active one." if self.active else "")


@dataclass(frozen=True, repr=False)
class Downloaded(BrowserEvent):
    """A download was saved. `size` is in bytes."""

    path: Path
    size: int

    @property
    def text(self) -> str:
        return f"Downloaded {quote(str(self.path), 500)} ({self.size:,} bytes)."


@dataclass(frozen=True, repr=False)
class DownloadFailed(BrowserEvent):
    """A download was not saved. `ending` finishes the sentence, as in "was stopped: it is over 10 GiB"."""

    name: str
    ending: str = "failed"

    @property
    def text(self) -> str:
        return f"The download {quote(self.name, 500)} {self.ending}."


@dataclass(frozen=True, repr=False)
class BrowserRestarted(BrowserEvent):
    """The connection was lost and made again. `cause` says why, and `loss` says what did not survive."""

    cause: str
    loss: str

    @property
    def text(self) -> str:
        return f"{self.cause} {self.loss}"


class EventLog:
    """The latest events. Each reader remembers `count`, and later asks for those `since` it.

    Attributes:
        downloads: Every file that was downloaded, also those whose events have been dropped.
    """

    def __init__(self) -> None:
        self.count = 0
        self.downloads: list[Path] = []
        self._events: deque[BrowserEvent] = deque(maxlen=2000)

    def emit(self, event: BrowserEvent) -> None:
        self._events.append(event)
        self.count += 1
        self.downloads += files_in([event])

    def retract(self, event: BrowserEvent) -> None:
        """Withdraw an event. A blank event takes its place, so that the counts that readers remember stay valid."""
        if event in self._events:
            self._events[self._events.index(event)] = BrowserEvent()

    def since(self, count: int) -> list[BrowserEvent]:
        return list(self._events)[count - self.count :] if count < self.count else []


def word_events(events: Iterable[BrowserEvent], change: str = "", view: str = "") -> list[str]:
    """Return a line of text for each event, leaving out page messages that the reader can already see.

    Args:
        change: The view or difference that the reader gets with these lines.
        view: The whole current view. A message that an action caused is reported even if this shows it, because
            the action may have shown the same message again.
    """
    events = [
        event
        for event in dict.fromkeys(events)
        if not (isinstance(event, MessageShown) and event.is_in(change if event.by_action else change + view))
    ]
    lines = list(dict.fromkeys(text for event in events if (text := event.text)))
    if len(lines) > _MAX_LINES:
        lines[6:-5] = [f"({len(lines) - 11} more such events)"]
    if sites := [excerpt(event.site, 100) for event in events if isinstance(event, RequestBlocked)]:
        more = f" and {len(sites) - _MAX_SITES} more" if len(sites) > _MAX_SITES else ""
        lines.append(f"Blocked by allowed_domains: {', '.join(sites[:_MAX_SITES])}{more}.")
    return lines


def files_in(events: Iterable[BrowserEvent]) -> list[Path]:
    """The files that these events report as downloaded."""
    return [event.path for event in events if isinstance(event, Downloaded)]


def messages_in(events: Iterable[BrowserEvent]) -> list[str]:
    """The masked texts of toasts, live regions and alerts."""
    return [excerpt(event.message, 500) for event in events if isinstance(event, MessageShown | DialogOpened)]


def failed_writes(events: Iterable[BrowserEvent]) -> list[RequestEnded]:
    """The POST, PUT, PATCH and DELETE requests among these events that did not succeed."""
    return [event for event in events if isinstance(event, RequestEnded) and event.write and event.failed]


def shorten_request(label: str, page: str) -> str:
    """Shorten a label such as "POST https://shop.example/pay" to "POST /pay", if `page` is on that origin."""
    origin = "/".join(page.split("/")[:3])
    # A page that sends a request for each keystroke puts prefixes of a secret in the query, and no mask matches those.
    if (redactor := current_redactor.get()) and redactor.find_secrets:
        label = label.partition("?")[0]
    return excerpt(label.replace(f" {origin}/", " /"), 120)
