"""The requests that `injected.py` sends to a page, and its replies. Keys are spelt as they are in JavaScript."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from webhand.browser.core.refs import ElementHandle, Point
from webhand.view.model import Box, Element
from webhand.view.tree.node import Layout

# Snapshots


class SnapshotRequest(TypedDict, total=False):
    """What to collect. The keys that are not below are explained in `types.js` and `tree.js` in `injected/snapshot`.

    Attributes:
        frames: Include what is inside frames. True by default.
        urls: Write each link's address into its line.
        by_document: More for single documents, by their serial numbers.
    """

    budget: int | None
    root: int
    start: tuple[int, int]
    until: tuple[int, int]
    shown: list[tuple[int, int]]
    cuts: list[tuple[int, int]]
    inOrder: bool
    band: list[float]
    terms: list[str]
    xpaths: bool
    boxes: bool
    margin: int
    learnt: dict[str, list[int]]
    begin: bool
    tree: bool
    refs: bool
    only: int
    keep: list[int]
    scanned: bool
    frames: bool
    urls: bool
    by_document: "dict[int, SnapshotRequest]"


class TextEntry(NamedTuple):
    """A text in a tree, unmasked. `parent` is the position of its element's entry."""

    parent: int
    text: str
    repeats_name: bool


class ElementEntry(NamedTuple):
    """An element in a tree. `details` has the other fields of its `Node`, by their names."""

    parent: int
    number: int
    tag: str
    role: str
    layout: Layout
    classes: str
    box: Box | None
    control: Element | None
    details: dict[str, Any] | None


class ProbeRequest(TypedDict):
    """Nodes that a script cannot inspect: `hosts` may have closed shadow roots, and `roots` may hold listeners."""

    hosts: list[int]
    roots: list[int]


class DocumentInfo(TypedDict):
    """What a snapshot says about a document as a whole.

    Attributes:
        type: Its MIME type.
        cover: What blocks part of it, if anything.
        loading: "loading" if it is still starting, and "blank" if it has scripts but shows nothing.
        scrolled: A number that changes when the document or a pane in it scrolls.
        height: The scroll position, the viewport's height and the document's height.
        room: For a child frame, the directions in which it can scroll.
    """

    title: str
    type: str
    cover: Literal["", "dialog", "overlay"]
    scrolled: int
    height: tuple[float, float, float]
    room: NotRequired[list[str]]
    loading: NotRequired[Literal["", "blank", "loading"]]


class FrameLine(NamedTuple):
    """An iframe in a snapshot: its element's number, and the top and bottom of the part of it that is on screen."""

    owner: int
    band: list[float] | None


# Waiting

LongTimers = Literal["", "Debounces", "Delays", "Pauses"]
"""Which timers of up to 2 s to wait for too: none, those that typing started, those that may do real work, or all."""


@dataclass(frozen=True)
class PendingWork:
    """Something that an action started and that is not over. Only a request has a `method` and a `url`.

    Attributes:
        label: How an outcome names it. It is empty for a timer.
        awaited: False once its chain of callbacks has gone on for so long that it counts as a poll.
    """

    label: str
    method: str = ""
    url: str = ""
    awaited: bool = True

    @classmethod
    def request(cls, method: str, url: str) -> "PendingWork":
        return cls(f"{method} {url}", method, url)


class SettleReport(TypedDict, total=False):
    """A document's state after a wait. `Settled` explains most keys. A frame that may run no scripts omits some.

    Attributes:
        timers: In milliseconds.
        elsewhere: Text that the action changed outside the viewport.
        ticking: The page rewrites some of its text by itself.
        foreignCode: The addresses of scripts that background work has added, and not the action.
        downloads: How many download links the action has followed.
    """

    pending: list[PendingWork]
    timers: list[float]
    paused: bool
    debouncing: bool
    delaying: bool
    sentMessage: bool
    elsewhere: list[str]
    ticking: bool
    foreignCode: list[str]
    downloads: int


class UnseenEffects(TypedDict):
    """What an action changed that no view shows. `selection` and `focus` are None if they are as before."""

    kinds: list[Literal["drawing", "picture", "media", "styling"]]
    selection: str | None
    focus: Element | None


# The pointer


class AimOptions(TypedDict, total=False):
    """How to find a point on an element.

    Attributes:
        enabled: The element must not be disabled.
        loose: Accept a point even if something covers it.
        stay: Do not scroll.
        centre: Scroll the element to the middle, even if it is in view.
        still: Wait for a frame, and check that the point is still on the element.
    """

    enabled: bool
    loose: bool
    stay: bool
    centre: bool
    still: bool


class FrameOrigin(NamedTuple):
    """Where a child frame's coordinates start in its parent, and their scale."""

    left: float
    top: float
    scale: float


class HitTargetResult(TypedDict, total=False):
    """Where a press landed.

    Attributes:
        verdict: After a "miss", the page never got the events.
        lost: The page removed the element between the press and the release, so that it got no click.
    """

    verdict: Literal["", "hit", "miss"]
    lost: bool


class ScrollPlan(TypedDict):
    """How to carry out a scroll.

    Attributes:
        by: The distances across and down.
        point: Where to turn the wheel. None if the wheel would not move this pane.
        pane: What scrolls. None for the document itself.
        scripted: The pane handles the wheel with a script of its own.
        still: It is the document, which cannot move that way.
    """

    by: Point
    point: Point | None
    pane: Element | None
    scripted: bool
    still: bool


# Fields

FieldKind = Literal["", "text", "rich", "editor", "code", "preset", "select", "list", "toggle", "slider", "file"]
""""rich" is contenteditable, "code" a known code editor, "editor" any other that draws its own text, "preset" an input
with a picker of the browser's, "select" a native list, "list" one that the page draws, and "" no field at all."""


class FieldInfo(TypedDict):
    """What must be known of an element before text goes into it.

    Attributes:
        origin: That of its frame.
        limit: Its `maxlength`, or -1.
        search: It is a search box.
        veiled: It has been given a secret, so views hide its value.
        held: Its present value.
        commits: The page hears of its text only through `change`, when it loses the focus.
    """

    handle: ElementHandle
    kind: FieldKind
    origin: str
    limit: int
    password: bool
    search: bool
    multiline: bool
    veiled: bool
    held: str | None
    commits: bool


class TargetField(FieldInfo):
    """The field that a target names. `type` is an input's type, and `suggests` says that it has a `datalist`."""

    type: str
    readonly: bool
    suggests: bool


class FocusInfo(FieldInfo):
    """The element that has the focus.

    Attributes:
        typed: It takes typed text.
        keepsText: Typing would add to text that it holds.
        idle: It is the body, so nothing really has the focus.
        active: Its document has the focus.
        boxed: It may be one of a row of boxes that take one character each.
        had: From `focus_field`: it had the focus already.
        stayed: From `mask_focused_field`: it is still the expected field.
    """

    typed: bool
    keepsText: bool
    idle: bool
    active: bool
    boxed: bool
    had: NotRequired[bool]
    stayed: NotRequired[bool]


@dataclass
class FieldReading:
    """A field after text has gone into it.

    Attributes:
        handle: The field, or the one that the page has put in its place.
        text: What it holds, or last held if it has left the page. None if that cannot be known.
        usable: It is still visible and enabled.
    """

    handle: ElementHandle
    text: str | None
    usable: bool
    focused: bool


class NativeOption(NamedTuple):
    label: str
    value: str
    disabled: bool


# Requests


class FetchReply(TypedDict):
    status: int
    url: str
    headers: dict[str, str]
    body: bytes


class ProbedFile(TypedDict):
    """What the browser finds at a path. `lastModified` is in milliseconds, and `type` follows from the name."""

    size: int
    lastModified: float
    type: str
    readable: bool


class SliderRange(NamedTuple):
    """A drawn slider's limits, which are None if it does not state them."""

    least: float | None
    most: float | None
    vertical: bool

    def ends_at(self, value: float, goal: float) -> bool:
        """Whether the slider can go no further from that value towards the goal."""
        return value == (self.most if goal > value else self.least)
