"""What happens in a browser beside changes of a page's content, and the words for it.

An event holds the page's text as it came. That is masked when the event is worded, for one reader.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from webhand.view.redaction import current_redactor
from webhand.view.text import excerpt, quote

_MOST_LINES = 12
_MOST_SITES = 8
_ASKED_FOR = {
    "location": "The page asked for permission to use location; none was given.",
    "notifications": "The page asked for permission to use notifications; none was given.",
    "camera": "The page asked for permission to use the camera, microphone or screen; none was given.",
    "print": "The page asked to print. Nothing was printed.",
    "save": "The page asked where to save a file. Nothing was saved.",
    "open": "The page asked to open a file or folder. None was given.",
    "share": "The page asked to share something with another app.",
    "copy": "The page copied something to the clipboard.",
    "fullscreen": "The page asked for the full screen.",
}


@dataclass(frozen=True, repr=False)
class BrowserEvent:
    """The base of all events. `tab` is the one in which it happened, if it happened in one."""

    tab: int | None = field(default=None, kw_only=True)

    @property
    def text(self) -> str:
        """A sentence for a model, or "" if the event is told in another way."""
        return ""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # without the page's text, which could hold a secret


@dataclass(frozen=True, repr=False)
class DialogOpened(BrowserEvent):
    """`kind` is "alert", which is closed at once, or "confirm", "prompt" or "beforeunload"."""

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
    """A toast, snackbar or live region appeared. It may have gone again."""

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
        return _ASKED_FOR.get(self.what, "")


@dataclass(frozen=True, repr=False)
class RequestEnded(BrowserEvent):
    """A request that an action caused has been answered, or has failed.

    Attributes:
        page: The address of the tab at the time.
        status: The HTTP status; 0 if the request failed, and None if it was waited for in vain.
        write: An action caused it, and its method is POST, PUT, PATCH or DELETE.
        late: Its action had already returned, so no outcome tells of it.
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
class NoContent(BrowserEvent):
    """A navigation was answered with 204 or 205."""

    status: int

    @property
    def text(self) -> str:
        return f"The server answered {self.status}: the page stays."


@dataclass(frozen=True, repr=False)
class RequestBlocked(BrowserEvent):
    """`allowed_domains` kept a request from this site. `word_events` names all such sites in one line."""

    site: str


@dataclass(frozen=True, repr=False)
class TabOpened(BrowserEvent):
    """A page opened the tab `opened`."""

    opened: int

    @property
    def text(self) -> str:
        return f"A new tab opened, and is now the active one: tab {self.opened}."


@dataclass(frozen=True, repr=False)
class TabRefused(BrowserEvent):
    limit: int

    @property
    def text(self) -> str:
        return f"A new tab was closed at once: {self.limit} are open, which is the limit."


@dataclass(frozen=True, repr=False)
class TabClosed(BrowserEvent):
    """`active` is the tab that is active now."""

    active: int | None

    @property
    def text(self) -> str:
        return f"Tab {self.tab} closed." + (f" Tab {self.active} is the active one." if self.active else "")


@dataclass(frozen=True, repr=False)
class Downloaded(BrowserEvent):
    path: Path
    size: int

    @property
    def text(self) -> str:
        return f"Downloaded {quote(str(self.path), 500)} ({self.size:,} bytes)."


@dataclass(frozen=True, repr=False)
class DownloadFailed(BrowserEvent):
    """`ending` finishes the sentence, as in "was stopped: it is over 10 GiB"."""

    name: str
    ending: str = "failed"

    @property
    def text(self) -> str:
        return f"The download {quote(self.name, 500)} {self.ending}."


@dataclass(frozen=True, repr=False)
class BrowserRestarted(BrowserEvent):
    cause: str
    loss: str

    @property
    def text(self) -> str:
        return f"{self.cause} {self.loss}"


class EventLog:
    """The latest events. Each reader remembers `count`, and later asks for those `since` it."""

    def __init__(self) -> None:
        self.count = 0
        self._events: deque[BrowserEvent] = deque(maxlen=2000)

    def emit(self, event: BrowserEvent) -> None:
        self._events.append(event)
        self.count += 1

    def retract(self, event: BrowserEvent) -> None:
        """Take an event back. A blank one keeps its place, so that readers' counts still hold."""
        if event in self._events:
            self._events[self._events.index(event)] = BrowserEvent()

    def since(self, count: int) -> list[BrowserEvent]:
        return list(self._events)[count - self.count :] if count < self.count else []


def word_events(events: Iterable[BrowserEvent], change: str = "", view: str = "") -> list[str]:
    """A line for each event, but for the messages that the reader sees anyway.

    Args:
        change: The view or difference that the reader gets with these lines.
        view: All that the reader knows of the page. An action's own message is told even if it is an old one again.
    """
    events = [
        event
        for event in dict.fromkeys(events)
        if not (isinstance(event, MessageShown) and event.is_in(change if event.by_action else change + view))
    ]
    lines = list(dict.fromkeys(text for event in events if (text := event.text)))
    if len(lines) > _MOST_LINES:
        lines[6:-5] = [f"({len(lines) - 11} more such events)"]
    if sites := [excerpt(event.site, 100) for event in events if isinstance(event, RequestBlocked)]:
        more = f" and {len(sites) - _MOST_SITES} more" if len(sites) > _MOST_SITES else ""
        lines.append(f"Blocked by allowed_domains: {', '.join(sites[:_MOST_SITES])}{more}.")
    return lines


def files_in(events: Iterable[BrowserEvent]) -> list[Path]:
    return [event.path for event in events if isinstance(event, Downloaded)]


def failed_writes(events: Iterable[BrowserEvent]) -> list[RequestEnded]:
    return [event for event in events if isinstance(event, RequestEnded) and event.write and event.failed]


def shorten_request(label: str, page: str) -> str:
    """A label such as "POST https://shop.example/pay" as "POST /pay", if `page` is on that origin."""
    origin = "/".join(page.split("/")[:3])
    # A page that sends a request for each keystroke puts prefixes of a secret in the query, and no mask matches those.
    if (redactor := current_redactor.get()) and redactor.find_secrets:
        label = label.partition("?")[0]
    return excerpt(label.replace(f" {origin}/", " /"), 120)
