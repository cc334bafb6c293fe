"""Collecting the lines of each of a tab's frames, and joining them in reading order."""

import asyncio
from dataclasses import dataclass
from urllib.parse import urlsplit

from webhand.browser.core import injected
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.frame import (
    Document,
    DocumentReplacedError,
    Frame,
    HungError,
    PageProblemError,
)
from webhand.browser.core.injected import DocumentSnapshot
from webhand.browser.core.injected_types import DocumentInfo, FrameLine, FrameOrigin, SnapshotRequest
from webhand.browser.core.isolated_world import ANSWER_TIMEOUT
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.cdp_probe import probe
from webhand.errors import ActionError, BrowserError, DialogOpenError, NavigationError
from webhand.view.model import Box, Line, Zone, word_line
from webhand.view.redaction import current_redactor
from webhand.view.split_secrets import mask_across
from webhand.view.text import excerpt, quote

MOST_FRAMES = 100  # in one document
FRAME_LIMIT = 1.5  # seconds that a child frame may take to answer
_TREE_FRAME_LIMIT = 5.0  # the same for a tree, which has all of a frame's content
_MOST_PROBES = 5  # each level of closed shadow roots within each other takes one more probe and snapshot


@dataclass
class Collected:
    """The lines of a document and of all frames in it."""

    document: Document
    info: DocumentInfo
    lines: list[Line]


@dataclass
class FrameTree:
    """A document's snapshot. `children` has, by line, each iframe's own tree or the reason why there is none."""

    snapshot: DocumentSnapshot
    children: dict[int, "FrameTree | str"]
    origin: FrameOrigin | None = None


async def collect_lines(tab: Tab, request: SnapshotRequest, cursor: Cursor, navigation_timeout: float = 3) -> Collected:
    """The tab's lines, with each frame's lines under that frame.

    Args:
        navigation_timeout: Seconds to wait for a pending navigation, before `NavigationError` is raised.
    """
    await tab.ready()
    request = {"margin": 1000 if current_redactor.get() else 0, **request}
    if current_redactor.get() and "terms" in request:
        request["terms"] = [""]  # get every line: which ones the page matched would give away a masked secret
    if root := cursor.root:
        inner = await root.document.frame.child(root.number) if root.element.role == "frame" else None
        scope: SnapshotRequest = {} if inner else {"root": root.number}
        tree = await _collect_frame(inner or root.document.frame, request, cursor, ANSWER_TIMEOUT, scope)
    else:
        tree = await _collect_main_frame(tab, request, cursor, navigation_timeout)
    return Collected(tree.snapshot.document, tree.snapshot.info, _join(tree, request.get("urls", False)))


async def collect_frames(tab: Tab, request: SnapshotRequest, frame: Frame | None = None) -> FrameTree:
    """The snapshots, with no budget, of the tab's frames; or of one frame and those inside it."""
    await tab.ready()
    request = {"budget": None, "margin": 1000 if current_redactor.get() else 0, **request}
    if frame:
        return await _collect_frame(frame, request, Cursor(), ANSWER_TIMEOUT, {})
    return await _collect_main_frame(tab, request, Cursor(), 3)


async def _collect_main_frame(
    tab: Tab, request: SnapshotRequest, cursor: Cursor, navigation_timeout: float
) -> FrameTree:
    for _ in range(20):
        if not await tab.context.waiter.wait_for(lambda: not tab.main.suspended or tab.dialog, navigation_timeout):
            url = quote(tab.main.navigation.pending_url or "")
            raise NavigationError(f"The tab is still waiting for {url}. Use wait, or goto another address.")
        try:
            limit = 3 if tab.main.navigation.hung else ANSWER_TIMEOUT
            return await _collect_frame(tab.main, request, cursor, limit, {})
        except DocumentReplacedError:
            continue
    raise NavigationError("The page keeps navigating. Use wait, or goto another address.")


async def _collect_frame(
    frame: Frame, request: SnapshotRequest, cursor: Cursor, limit: float, scope: SnapshotRequest
) -> FrameTree:
    """`scope` is added to the request for this frame, but not for its children."""
    document = frame.document
    own_request = request | scope | cursor.within(document) | request.get("by_document", {}).get(document.serial, {})
    try:
        snapshot = await injected.collect(document, own_request, limit)
        for _ in range(_MOST_PROBES):
            if not (snapshot.probe and (found := await probe(document, snapshot.probe))):
                break
            snapshot = await injected.collect(document, own_request | {"learnt": found}, limit)
    except PageProblemError as problem:
        what = "cursor's place" if problem.kind == "cursor" else "target"
        raise ActionError(f"The {what} is no longer on the page. Start again without it.") from None
    children: dict[int, FrameTree | str] = dict.fromkeys(snapshot.frames, "not shown")
    if wanted := list(snapshot.frames)[:MOST_FRAMES] if request.get("frames", True) else []:
        trees = await asyncio.gather(*(_collect_child(frame, snapshot.frames[i], request, cursor) for i in wanted))
        children.update(zip(wanted, trees, strict=True))
    return FrameTree(snapshot, children)


async def _collect_child(parent: Frame, line: FrameLine, request: SnapshotRequest, cursor: Cursor) -> FrameTree | str:
    frame = await parent.child(line.owner)
    if frame is None:
        return "its content cannot be read; if it is a PDF, give its ref to save_pdf"
    scope: SnapshotRequest = {"band": line.band} if line.band else {}
    try:
        limit = _TREE_FRAME_LIMIT if request.get("tree") else FRAME_LIMIT
        tree = await _collect_frame(frame, request, cursor, 0.1 if frame.navigation.hung else limit, scope)
        if request.get("boxes"):
            tree.origin = await injected.frame_origin(parent.document, line.owner)
    except (DocumentReplacedError, PageProblemError):
        return "loading"
    except HungError:
        return "not answering"
    except (DialogOpenError, ActionError):
        raise
    except BrowserError:
        parent.host.check()
        return "its content cannot be read"
    return "loading" if frame.navigation.pending_url and not len(tree.snapshot) else tree


def _join(tree: FrameTree, urls: bool) -> list[Line]:
    lines, own, inner = [], [], {}
    for index, line in enumerate(tree.snapshot.lines(urls)):
        own.append(line)
        if isinstance(child := tree.children.get(index), FrameTree):
            inner[index] = _join(child, urls)  # now, so that its refs come before those of the lines after it
    mask_across(own, urls)
    for index, line in enumerate(own):
        lines.append(line)
        if isinstance(child := tree.children.get(index), str):
            line.pieces.append(f"({child})")
            line.text += f" ({child})"
            line.unread = True
        elif child:
            lines += _nest(line, child.snapshot, inner[index], urls)
    if tree.origin:
        move_boxes(lines, *tree.origin)
    return lines


def _nest(line: Line, content: DocumentSnapshot, children: list[Line], urls: bool) -> list[Line]:
    """Complete an iframe's own line, and indent the lines of its content, which inherit its zone and its cover."""
    outer, inner = (urlsplit(frame.url) for frame in list(content.document.frame.ancestors())[1::-1])
    if directions := content.info.get("room"):
        line.elements[0].states += ("scrolls " + "/".join(directions),)
        line.text = word_line(line.kind, line.pieces, urls)
    if inner.netloc and inner.netloc != outer.netloc:
        line.text += f" from {excerpt(inner.netloc.rpartition('@')[2], 100)}"
    covered = "covered" in line.elements[0].states
    for child in children:
        for element in child.elements if covered else ():
            if "covered" not in element.states:
                plain = element.line(urls)
                element.states += ("covered",)
                child.text = child.text.replace(plain, element.line(urls), 1)
        child.text, child.place = f"  {child.text}", line.place + child.place
        if line.zone != Zone.INSIDE and not (line.zone == Zone.FLOATING and child.zone != Zone.INSIDE):
            child.zone = line.zone
    return children


def move_boxes(lines: list[Line], left: float, top: float, scale: float) -> None:
    """Convert all boxes from a frame's coordinates to its parent's."""

    def moved(box: Box) -> Box:
        return left + box[0] * scale, top + box[1] * scale, left + box[2] * scale, top + box[3] * scale

    for line in lines:
        line.box = line.box and moved(line.box)
        for element in line.elements:
            element.box = element.box and moved(element.box)
