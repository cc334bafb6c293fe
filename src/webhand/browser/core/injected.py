"""The typed border with the page: one function for each entry point of `injected/main.js`.

Elements and lines travel as compact arrays, which `injected/snapshot/types.js` defines. Only this module decodes them.
Any call may raise what `Document.call` raises. A `limit` is the seconds after which the page counts as stuck.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from webhand.browser.core.frame import Document, PageProblemError
from webhand.browser.core.injected_types import (
    AimOptions,
    DocumentInfo,
    ElementEntry,
    FetchReply,
    FieldReading,
    FocusInfo,
    FrameLine,
    FrameOrigin,
    HitTargetResult,
    LongTimers,
    NativeOption,
    PendingWork,
    ProbedFile,
    ProbeRequest,
    ScrollPlan,
    SettleReport,
    SliderRange,
    SnapshotRequest,
    TargetField,
    TextEntry,
    UnseenEffects,
)
from webhand.browser.core.isolated_world import ANSWER_TIMEOUT, WORLD_NAME
from webhand.browser.core.refs import ElementHandle, Point
from webhand.cdp.connection import Json
from webhand.errors import NavigationError
from webhand.view.model import CELL, Box, Element, Line, word_line
from webhand.view.text import clip, escape_markers, excerpt, mask, quote, safe

_LONGEST_TEXT = 2000  # characters of a name or value. The page sends more, so that a secret is masked across the cut.
_HUNG_AFTER = 2.0  # seconds past the end of a wait in the page, after which a silent page counts as stuck
_PLAIN_LINK_LENGTH = 4  # an element's array is longer

# Elements


def _element(document: Document, facts: list[Any], xpaths: Sequence[str | None] = (None,)) -> Element:
    """Decode `Facts`. `xpaths` is the table of the snapshot that they are part of."""
    number, role, name, value, states, *rest = facts
    ref = document.frame.host.refs.name(document, number) if number else ""
    element = Element(ref, role, excerpt(name, _LONGEST_TEXT), value and excerpt(value, _LONGEST_TEXT), tuple(states))
    if rest and (more := rest[0]):
        element.url = more.get("url") and excerpt(more["url"], 4000)
        element.xpath = more.get("xpath") or xpaths[more.get("path", 0)]
        element.box = more.get("box")
        details = [f"{key} {quote(more[key], 100)}" for key in ("placeholder", "error") if key in more]
        if "options" in more:
            details.append(clip("options: " + ", ".join(quote(option, 60) for option in more["options"]), 8000))
        elif "count" in more:
            details.append(f"{more['count']} options")
        element.detail = "; ".join(details)
    return element


def _handle(document: Document, facts: list[Any]) -> ElementHandle:
    return ElementHandle(document, facts[0], _element(document, facts))


@dataclass(frozen=True)
class Candidate:
    """An element that gets no ref unless `handle` is called. `role` and `name` are as the page has them, unmasked."""

    _document: Document
    _facts: list[Any]

    @property
    def number(self) -> int:
        return int(self._facts[0])

    @property
    def role(self) -> str:
        return str(self._facts[1])

    @property
    def name(self) -> str:
        return str(self._facts[2])

    def handle(self) -> ElementHandle:
        return _handle(self._document, self._facts)


async def describe(document: Document, number: int) -> ElementHandle:
    """The element of that number, as it is now."""
    return _handle(document, await document.call("describeId", number))


async def describe_at(document: Document, point: Point) -> Candidate:
    """The control at a point, or else the element there."""
    return Candidate(document, await document.call("describeAt", *point))


async def query(
    document: Document, selector: str, most: int | None, limit: float = ANSWER_TIMEOUT
) -> tuple[int, list[ElementHandle]]:
    """How many elements match, and the first `most`. With `most`, hidden ones count only if none is visible."""
    reply = await document.call("query", selector, most, limit=limit)
    return reply["count"], [_handle(document, facts) for facts in reply["found"]]


async def were_removed(document: Document, numbers: list[int]) -> list[bool]:
    """For each element, whether it has left the document. One that is hidden, or reused for another record, has not."""
    return list(await document.call("wereRemoved", numbers))


async def object_id(document: Document, number: int) -> str:
    """A node as a CDP remote object."""
    return str((await document.world.evaluate(f"{WORLD_NAME}.node({number})"))["objectId"])


def cover_in(problem: PageProblemError) -> tuple[Element, list[Element]]:
    """For the problem "covered": what covers the target, and its controls."""
    document, facts = problem.document, problem.facts
    return _element(document, facts["cover"]), [_element(document, control) for control in facts["controls"]]


# Snapshots


class DocumentSnapshot:
    """One document's lines, not yet decoded.

    Decoding gives out refs. It waits until all frames have answered, so that the refs count up in reading order.

    Attributes:
        probe: What the document needs to learn through CDP before its snapshot is complete.
        frames: Its iframes, by the index of their lines.
        scanned_list: During a row scan, the present number of the list.
    """

    def __init__(self, document: Document, reply: Json) -> None:
        self.document = document
        self._rows: list[list[Any]] = reply.pop("lines")
        self._url_bases = reply.pop("bases")
        self._xpath_table = reply.pop("paths")
        self._xpaths: list[str | None] = []
        self._ref_of = document.frame.host.refs.name
        self.probe: ProbeRequest | None = reply.pop("doubts", None)
        self._entries: list[list[Any]] = reply.pop("entries", [])
        self.scanned_list: int | None = reply.pop("list", None)
        self.info = cast(DocumentInfo, reply)
        self.frames = {
            index: FrameLine(row[1][0][0], (row[5] or {}).get("band"))
            for index, row in enumerate(self._rows)
            if row[0] == "frame"
        }

    def __len__(self) -> int:
        return len(self._rows) or max(len(self._entries) - 1, 0)

    def lines(self, urls: bool) -> Iterator[Line]:
        """Decode the lines one by one, masked and safe to show. This is the hot loop of a whole-page view."""
        self._decode_xpaths()
        decode = self._piece
        for row in self._rows:
            if len(row) == 2:  # with no budget, most lines need no position
                pieces = [decode(piece) for piece in row[1]]
                yield Line(row[0], pieces, word_line(row[0], pieces, urls))
            else:
                yield self._positioned_line(row, urls)

    def entries(self) -> Iterator[TextEntry | ElementEntry]:
        """Decode the entries of a tree, in reading order. Only their controls are masked."""
        self._decode_xpaths()
        for entry in self._entries:
            if len(entry) < 4:
                yield TextEntry(entry[0], entry[1], len(entry) == 3)
                continue
            parent, number, tag, role, layout, classes, box, details = entry
            piece = details.pop("control", None) if details else None
            control = cast(Element, self._piece(piece)) if piece else None
            number = number or (piece[0] if piece else 0)
            yield ElementEntry(
                parent, number, tag, role, layout, classes, tuple(box) if box else None, control, details
            )

    def _decode_xpaths(self) -> None:
        parents, steps = self._xpath_table
        xpaths = [""]
        for parent, step in zip(parents, steps.split(" "), strict=False):
            xpaths.append(xpaths[parent] + step)
        self._xpaths = [None, *xpaths[1:]]

    def _positioned_line(self, row: list[Any], urls: bool) -> Line:
        kind, raw, zone, number, offset, more = row
        more = more or {}
        secret = False
        if "around" in more or "box" in more:
            raw, secret = _mask_pieces(raw, *more.get("around", ("", "")))
        pieces = [self._piece(piece) for piece in raw]
        place = ((self.document.serial, number, offset),)
        line = Line(kind, pieces, word_line(kind, pieces, urls), zone, place, more.get("box"), secret)
        if "joint" in more:
            line.row_link, line.column = more["joint"], more["column"]
        return line

    def _piece(self, piece: Any) -> str | Element:
        if isinstance(piece, str):
            return safe(piece)
        if not piece:
            return CELL
        if len(piece) > _PLAIN_LINK_LENGTH:
            return _element(self.document, piece, self._xpaths)
        number, name, url, xpath = piece
        url = safe(url if ":" in url else self._url_bases[url[0] != "/"] + url)
        return Element(self._ref_of(self.document, number), "link", safe(name), "", (), "", url, self._xpaths[xpath])


def _mask_pieces(raw: list[Any], before: str, after: str) -> tuple[list[Any], bool]:
    """Mask a line's text, given the text before and after it. Also returns whether any piece shows a secret."""
    pieces, secret, whole = [], False, ""
    for index, piece in enumerate(raw):
        if isinstance(piece, str):
            masked = mask(piece, before if index == 0 else "", after if index == len(raw) - 1 else "")
            pieces.append(escape_markers(masked))
            secret, whole = secret or masked != piece, whole + piece
            continue
        pieces.append(piece)
        if piece and len(piece) > _PLAIN_LINK_LENGTH:
            _, _, name, value, _, *rest = piece
            more = rest[0] if rest else {}
            shown = " ".join([name, value, more.get("placeholder", ""), *more.get("options", ())])
            secret, whole = secret or more.get("veiled", False) or mask(shown) != shown, whole + name
    # A secret may also run through a link, or from one cell into the next.
    return pieces, secret or mask(whole) != whole


async def collect(document: Document, request: SnapshotRequest, limit: float) -> DocumentSnapshot:
    return DocumentSnapshot(document, await document.call("collect", request, limit=limit))


async def begin_row_scan(document: Document, list_number: int, first: int, scroller: int) -> tuple[int, int, int, int]:
    """Returns the left and top scroll position, and the inner and full width of the pane that scrolls sideways."""
    left, top, width, full_width = await document.call("beginRowScan", list_number, first, scroller)
    return left, top, width, full_width


async def move_row_scan(document: Document, left: float, top: float) -> None:
    await document.call("moveRowScan", left, top)


async def title(document: Document) -> str:
    return str(await document.call("title"))


async def selectable_text(document: Document) -> str:
    """All the text and attribute values that a selector can test."""
    return str(await document.call("selectableText"))


# The screen


async def content_type(document: Document) -> str:
    return str(await document.call("contentType"))


async def embedded_address(handle: ElementHandle) -> str:
    """What an `<embed>`, `<object>` or `<iframe>` shows; "" for any other element."""
    return str(await handle.document.call("embeddedAddress", handle.number))


async def screen_size(document: Document) -> tuple[int, int, float]:
    """The viewport's width and height, and the device pixel ratio."""
    return cast(tuple[int, int, float], tuple(await document.call("screenSize")))


async def is_on_screen(document: Document, number: int, limit: float) -> bool:
    return bool(await document.call("isOnScreen", number, limit=limit))


async def box_on_screen(handle: ElementHandle) -> Box | None:
    """An element's edges in its own frame. None if it has no size, or is outside that frame's viewport."""
    return cast(Box | None, await handle.document.call("boxOnScreen", handle.number))


async def box_in_parent_frame(parent: Document, owner: int, box: Box) -> Box | None:
    """Convert a box in the iframe `owner`. None if it is outside the parent's viewport."""
    return cast(Box | None, await parent.call("boxInParentFrame", owner, box))


async def frame_origin(parent: Document, owner: int) -> FrameOrigin:
    return FrameOrigin(*await parent.call("frameOrigin", owner))


# Waiting


async def begin_action(document: Document, limit: float) -> None:
    """From now on, count what the document starts as a new action's work. `collect` can do this too."""
    await document.call("begin", limit=limit)


async def wait_until_idle(document: Document, seconds: float) -> None:
    """Wait at most that long for the action's work."""
    await document.call("quiet", seconds, False)


async def settle(document: Document, seconds: float, draw: bool, long_timers: LongTimers) -> SettleReport:
    """Wait at most that long for the action's work, and with `draw` for at least one frame."""
    reply = await document.call("settle", seconds, draw, long_timers, limit=seconds + _HUNG_AFTER)
    reply["pending"] = [_pending_work(label, awaited) for label, awaited in reply.get("pending", ())]
    return cast(SettleReport, reply)


async def finish_writes(document: Document, seconds: float, timers: bool) -> list[PendingWork]:
    """Wait for writes, and with `timers` for the timers that may send one. Returns those that got no answer."""
    labels = await document.call("finishWrites", seconds, timers, limit=seconds + _HUNG_AFTER)
    return [_pending_work(label) for label in labels]


def _pending_work(label: str, awaited: bool = True) -> PendingWork:
    """A request travels as "METHOD url"."""
    request = re.fullmatch(r"([A-Z]+) (.+)", label)
    return PendingWork(label, request[1], request[2], awaited) if request else PendingWork(label, awaited=awaited)


async def next_task(document: Document) -> None:
    """Wait for the tasks that are already queued."""
    await document.call("nextTask")


async def next_frame(document: Document) -> None:
    await document.call("nextFrame")


async def next_paint(document: Document, limit: float) -> None:
    """Wait until a frame has been drawn and handed to the compositor."""
    await document.call("drawn", limit=limit)


async def next_change(document: Document, seconds: float) -> None:
    """Wait at most that long for the document to change. A change in a child frame does not count."""
    await document.call("nextChange", seconds)


async def clock_texts(document: Document) -> list[str]:
    """The short texts that background work has written since the action began."""
    return list(await document.call("ticks"))


async def unseen_effects(document: Document, limit: float) -> UnseenEffects:
    reply = await document.call("unseenEffects", limit=limit)
    reply["focus"] = reply["focus"] and _element(document, reply["focus"])
    return cast(UnseenEffects, reply)


# The pointer


async def clickable_point(handle: ElementHandle, options: AimOptions) -> Point:
    """Scroll to an element if need be, and give a point on it in its own frame."""
    x, y = await handle.document.call("aim", handle.number, options)
    return x, y


async def point_in_parent_frame(parent: Document, owner: int, point: Point, scroll: bool) -> Point:
    """Convert a point in the iframe `owner`, if nothing covers it. With `scroll`, move it clear of fixed bars."""
    x, y = await parent.call("liftPoint", owner, point, scroll)
    return x, y


async def start_hit_target_check(document: Document, number: int, *, strict: bool, outer: bool) -> None:
    """Have the document swallow the next press, if `strict` and it would miss the element.

    Args:
        outer: The element is an iframe that holds the target.
    """
    await document.call("guard", number, strict, outer)


async def stop_hit_target_check(document: Document, limit: float) -> HitTargetResult:
    return cast(HitTargetResult, await document.call("unguard", limit=limit))


async def notice_hover(handle: ElementHandle) -> None:
    """Have the next snapshot look for what a `:hover` rule may have revealed."""
    await handle.document.call("noticeHover", handle.number)


async def plan_scroll(document: Document, number: int | None, dx: float, dy: float) -> ScrollPlan:
    """Choose the pane to scroll: the nearest around that element, or without one, the page's main pane."""
    reply = await document.call("planScroll", number, dx, dy)
    reply["pane"] = reply["pane"] and _element(document, reply["pane"])
    return cast(ScrollPlan, reply)


async def finish_scroll(document: Document, wheeled: bool) -> Point:
    """Wait for the wheel to take effect, or scroll without it. Returns the distances moved."""
    dx, dy = await document.call("finishScroll", wheeled)
    return dx, dy


async def scroll_remaining(document: Document) -> tuple[Point, Point]:
    """How far the pane can still go: left and right, then up and down."""
    left, right, up, down = await document.call("scrollRest")
    return (left, right), (up, down)


# Fields


def _with_handle(document: Document, reply: Json) -> Json:
    reply["handle"] = _handle(document, reply.pop("facts"))
    return reply


async def inspect_field(handle: ElementHandle) -> TargetField:
    """The field that an element is, labels or wraps."""
    return cast(TargetField, _with_handle(handle.document, await handle.document.call("inspectField", handle.number)))


async def inspect_focus(document: Document) -> FocusInfo:
    return cast(FocusInfo, _with_handle(document, await document.call("inspectFocus")))


async def focus_field(handle: ElementHandle, caret: Literal["all", "end", "keep"]) -> FocusInfo | None:
    """Focus a field, and select all of it or place the caret. Returns what has the focus, or None if it was refused."""
    reply = await handle.document.call("focusField", handle.number, caret)
    return cast(FocusInfo, _with_handle(handle.document, reply)) if reply else None


async def mask_focused_field(expected: ElementHandle) -> FocusInfo:
    """Keep the focused field's value out of every view, because it is about to get a secret."""
    return cast(FocusInfo, _with_handle(expected.document, await expected.document.call("veilFocus", expected.number)))


async def has_selection(document: Document) -> bool:
    return bool(await document.call("hasSelection"))


async def value_of(handle: ElementHandle) -> str | None:
    """What a field holds. None if it has left the page."""
    return cast(str | None, await handle.document.call("heldBy", handle.number))


async def read_field(handle: ElementHandle, limit: float) -> FieldReading:
    """Read a field, or the one that the page has put in its place."""
    reply = await handle.document.call("readField", handle.number, limit=limit)
    current = _handle(handle.document, reply["facts"]) if reply["facts"] else handle
    return FieldReading(current, reply["text"], reply["usable"], reply["focused"])


async def keep_focus(document: Document, seconds: float) -> None:
    """Give the focus back to a field that the page renders anew, until that long passes without a key."""
    await document.call("keepFocus", seconds)


async def stop_keeping_focus(document: Document, limit: float) -> None:
    await document.call("stopKeepingFocus", limit=limit)


async def commit_field(handle: ElementHandle) -> None:
    """Blur the field and focus it again, so that the browser sends `change`."""
    await handle.document.call("commitField", handle.number)


async def set_value(handle: ElementHandle, value: str) -> bool:
    """Set a date, time, colour or range input. False if the value is not in its format."""
    return bool(await handle.document.call("setValue", handle.number, value))


async def slider_range(handle: ElementHandle) -> SliderRange:
    return SliderRange(*await handle.document.call("sliderRange", handle.number))


async def takes_many_files(document: Document, number: int) -> bool:
    return bool(await document.call("takesManyFiles", number))


async def listens_for_drop(handle: ElementHandle) -> bool:
    return bool(await handle.document.call("listensForDrop", handle.number))


async def start_file_drop(document: Document) -> None:
    """Watch the drag events that follow, and keep the browser from opening a file that is dropped."""
    await document.call("startFileDrop")


async def accepts_file_drop(document: Document) -> bool:
    """Whether the page accepted the files when they were last dragged over it."""
    return bool(await document.call("acceptsFileDrop"))


async def stop_file_drop(document: Document) -> bool:
    """Returns whether the page got the drop."""
    return bool(await document.call("stopFileDrop"))


async def paste_code(editor: ElementHandle, text: str) -> bool:
    """Send a code editor a paste event. True if a character was added to the text, which the caller must delete."""
    return bool(await editor.document.call("pasteCode", editor.number, text))


async def selected_code(editor: ElementHandle) -> str:
    """All the text that is selected in a code editor, drawn or not."""
    return str(await editor.document.call("selectedCode", editor.number))


async def remember_code(editor: ElementHandle, text: str) -> None:
    """Have views show this as the editor's text."""
    await editor.document.call("rememberCode", editor.number, text)


# Lists of options


@dataclass(frozen=True)
class ShownOptions:
    """The visible options of a list that the page draws itself.

    Attributes:
        texts: Each option's visible text, which may differ from its name.
        ticked: For each option, whether it has a checkbox that is checked.
        many: Several may be chosen.
        popup: The number of the floating box that holds them.
        pane: The number of the element that scrolls them.
        control: The list's own control as it is now, if it has the focus.
    """

    options: list[Candidate]
    texts: list[str]
    ticked: list[bool]
    many: bool
    expanded: bool
    popup: int | None
    pane: int | None
    control: ElementHandle | None


async def shown_options(handle: ElementHandle, *, opened: bool) -> ShownOptions:
    """`opened` says that the list has just been clicked, so options that have appeared since then are its own."""
    document = handle.document
    reply = await document.call("shownOptions", handle.number, opened)
    options = [Candidate(document, facts) for facts in reply["options"]]
    control = _handle(document, reply["self"]) if reply["self"] else None
    facts = {key: reply[key] for key in ("texts", "ticked", "many", "expanded", "popup", "pane")}
    return ShownOptions(options, control=control, **facts)


async def popup_state(document: Document, popup: int) -> Literal["", "open", "confirm"]:
    """Whether a list's popup is still open. "confirm" means that it is, and that it has a button such as Apply."""
    return cast(Literal["", "open", "confirm"], await document.call("popupState", popup))


async def scroll_options(document: Document, pane: int, *, to_top: bool) -> bool:
    """Scroll a list of options to its top, or down by its height. False at its end."""
    return bool(await document.call("turnPage", pane, to_top))


async def focus_filter(handle: ElementHandle) -> str | None:
    """Focus a list's own search field, and return what that holds. None if it has none."""
    return cast(str | None, await handle.document.call("focusFilter", handle.number))


async def native_options(select: ElementHandle) -> list[NativeOption]:
    return [NativeOption(*option) for option in await select.document.call("nativeOptions", select.number)]


async def pick_options(select: ElementHandle, indexes: list[int]) -> None:
    await select.document.call("pickOptions", select.number, indexes)


async def has_visible_proxy(handle: ElementHandle) -> bool:
    """Whether the element is visible, or something visible stands in for it."""
    return bool(await handle.document.call("hasFace", handle.number))


# Requests


async def fetch(
    document: Document, url: str, method: str, headers: dict[str, str], body: bytes | None, seconds: float
) -> FetchReply:
    """Make a request with the document's cookies. Raises `NavigationError` if no response comes."""
    encoded = None if body is None else base64.b64encode(body).decode()
    reply = await document.call("request", url, method, headers, encoded, seconds, limit=seconds + 1)
    if "failed" in reply:
        raise NavigationError(f"{method} {quote(url)} failed: {reply['failed']}")
    return cast(FetchReply, reply | {"body": base64.b64decode(reply["body"])})


# Sending files


async def start_file_transfer(document: Document) -> int:
    """Forget any files that were sent before. Returns the number of a file input that the page cannot see."""
    return int(await document.call("startFileTransfer"))


async def probed_files(document: Document) -> list[ProbedFile]:
    """What the browser finds at the paths that were given to the input of `start_file_transfer`."""
    return list(await document.call("probedFiles"))


async def add_file_chunk(document: Document, chunk: bytes) -> None:
    await document.call("addFileChunk", base64.b64encode(chunk).decode())


async def finish_file(document: Document, name: str, media_type: str, modified: float) -> bool:
    """Make a file of the chunks so far. Returns False if the browser had no room for them."""
    return bool(await document.call("finishFile", name, {"type": media_type, "lastModified": int(modified * 1000)}))


async def set_received_files(document: Document, number: int) -> None:
    """Put the files that `finish_file` made in a file input."""
    await document.call("setReceivedFiles", number)


async def drop_received_files(document: Document) -> None:
    """Have the drop that is under way deliver the files that `finish_file` made, in place of its own."""
    await document.call("dropReceivedFiles")
