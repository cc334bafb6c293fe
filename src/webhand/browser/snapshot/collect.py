"""Asking a tab's frames for their lines, and putting each frame's in its place."""

import asyncio
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from webhand.browser.core.cursor import Cursor
from webhand.browser.core.frame import (
    Document,
    DocumentReplacedError,
    Frame,
    HungError,
    PageProblemError,
)
from webhand.browser.core.isolated_world import ANSWER_TIMEOUT
from webhand.browser.core.refs import element_from
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.cdp_probe import resolve
from webhand.cdp.connection import Json
from webhand.errors import ActionError, BrowserError, DialogOpenError, NavigationError
from webhand.view.model import CELL, Box, Element, Line, Zone, word_line
from webhand.view.redaction import current_redactor
from webhand.view.split_secrets import mask_across
from webhand.view.text import escape_markers, excerpt, mask, quote, safe

MOST_FRAMES = 100  # in one document
FRAME_LIMIT = 1.5  # seconds that a child frame may take to answer
_CLOSED_DEPTH = 5  # closed shadow roots within each other, each of which is found by a walk of its own


@dataclass
class Collected:
    document: Document
    about: Json
    lines: list[Line]


@dataclass
class _Answer:
    """What a document said. `frames` has, by row, each frame's answer or the reason why there is none."""

    document: Document
    about: Json
    frames: dict[int, "_Answer | str"]
    origin: tuple[float, float, float] | None = None


async def collect_lines(tab: Tab, request: Json, cursor: Cursor, patience: float = 3) -> Collected:
    """The tab's lines, with its frames' in their places. Waits `patience` seconds for a navigation to arrive."""
    await tab.ready()
    request = {"margin": 1000 if current_redactor.get() else 0, **request}
    if current_redactor.get() and "terms" in request:
        request["terms"] = [""]  # every line: which of them the page picked would tell what is under the mask
    if root := cursor.root:
        inner = await root.document.frame.child(root.number) if root.element.role == "frame" else None
        scope = {} if inner else {"root": root.number}
        answer = await _ask(inner or root.document.frame, request, cursor, ANSWER_TIMEOUT, scope)
    else:
        answer = await _ask_tab(tab, request, cursor, patience)
    # Refs are given only now that all frames have answered, so that they count up in reading order.
    return Collected(answer.document, answer.about, _lines(answer, request.get("urls", False)))


async def _ask_tab(tab: Tab, request: Json, cursor: Cursor, patience: float) -> _Answer:
    for _ in range(20):
        if not await tab.context.waiter.wait_for(lambda: not tab.main.suspended or tab.dialog, patience):
            url = quote(tab.main.navigation.pending_url or "")
            raise NavigationError(f"The tab is still waiting for {url}. Use wait, or goto another address.")
        try:
            return await _ask(tab.main, request, cursor, 3 if tab.main.navigation.hung else ANSWER_TIMEOUT, {})
        except DocumentReplacedError:
            continue
    raise NavigationError("The page keeps navigating. Use wait, or goto another address.")


async def _ask(frame: Frame, request: Json, cursor: Cursor, limit: float, scope: Json) -> _Answer:
    document = frame.document
    wish = request | scope | cursor.within(document)
    try:
        about = await document.call("collect", wish, limit=limit)
        for _ in range(_CLOSED_DEPTH):
            if not (about.get("doubts") and (learnt := await resolve(document, about["doubts"]))):
                break
            about = await document.call("collect", wish | {"learnt": learnt}, limit=limit)
    except PageProblemError as problem:
        what = "cursor's place" if problem.kind == "cursor" else "target"
        raise ActionError(f"The {what} is no longer on the page. Start again without it.") from None
    rows = {index: row for index, row in enumerate(about["lines"]) if row[0] == "frame"}
    frames: dict[int, _Answer | str] = dict.fromkeys(rows, "not shown")
    if wanted := list(rows)[:MOST_FRAMES] if request.get("frames", True) else []:
        answers = await asyncio.gather(*(_ask_child(frame, rows[index], request, cursor) for index in wanted))
        frames.update(zip(wanted, answers, strict=True))
    return _Answer(document, about, frames)


async def _ask_child(parent: Frame, row: list[Any], request: Json, cursor: Cursor) -> _Answer | str:
    owner = row[1][0][0]
    frame = await parent.child(owner)
    if frame is None:
        return "its content cannot be read"
    scope = {"band": row[5]["band"]} if len(row) > 2 and row[5] and "band" in row[5] else {}
    try:
        answer = await _ask(frame, request, cursor, 0.1 if frame.navigation.hung else FRAME_LIMIT, scope)
        if request.get("boxes"):
            answer.origin = await parent.document.call("frameOrigin", owner)
    except (DocumentReplacedError, PageProblemError):
        return "loading"
    except HungError:
        return "not answering"
    except (DialogOpenError, ActionError):
        raise
    except BrowserError:
        parent.host.check()
        return "its content cannot be read"
    return "loading" if frame.navigation.pending_url and not answer.about["lines"] else answer


def _lines(answer: _Answer, urls: bool) -> list[Line]:
    reader = _Reader(answer.document, answer.about, urls)
    lines, own, framed = [], [], {}
    for index, row in enumerate(answer.about.pop("lines")):
        own.append(reader.line(row))
        if isinstance(content := answer.frames.get(index), _Answer):
            framed[index] = _lines(content, urls)  # now, so that its refs come before those that follow it
    mask_across(own, urls)
    for index, line in enumerate(own):
        lines.append(line)
        if isinstance(content := answer.frames.get(index), str):
            line.pieces.append(f"({content})")
            line.text += f" ({content})"
            line.unread = True
        elif content:
            lines += _adopt(line, content, framed[index], urls)
    if answer.origin:
        _shift(lines, *answer.origin)
    return lines


def _adopt(line: Line, content: _Answer, children: list[Line], urls: bool) -> list[Line]:
    """A frame's lines, as they stand under its own."""
    outer, inner = (urlsplit(frame.url) for frame in list(content.document.frame.ancestors())[1::-1])
    if room := content.about.get("room"):
        line.elements[0].states += ("scrolls " + "/".join(room),)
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


def _shift(lines: list[Line], left: float, top: float, scale: float) -> None:
    def moved(box: Box) -> Box:
        return left + box[0] * scale, top + box[1] * scale, left + box[2] * scale, top + box[3] * scale

    for line in lines:
        line.box = line.box and moved(line.box)
        for element in line.elements:
            element.box = element.box and moved(element.box)


class _Reader:
    """Turns the rows of `rowFor` in the page into lines that are masked and safe to show."""

    def __init__(self, document: Document, about: Json, urls: bool) -> None:
        self.document, self.urls, self.bases = document, urls, about["bases"]
        self.name = document.frame.host.refs.name
        parents, steps = about.pop("paths")
        paths = [""]
        for parent, step in zip(parents, steps.split(" "), strict=False):
            paths.append(paths[parent] + step)
        self.paths = [None, *paths[1:]]

    def line(self, row: list[Any]) -> Line:
        kind, raw = row[0], row[1]
        if len(row) == 2:
            pieces = [self._piece(piece) for piece in raw]
            return Line(kind, pieces, word_line(kind, pieces, self.urls))
        zone, number, offset, more = row[2:]
        more = more or {}
        secret = False
        if "around" in more or "box" in more:
            raw, secret = _masked(raw, *more.get("around", ("", "")))
        pieces = [self._piece(piece) for piece in raw]
        place = ((self.document.serial, number, offset),)
        line = Line(kind, pieces, word_line(kind, pieces, self.urls), zone, place, more.get("box"), secret)
        if "joint" in more:
            line.row_link, line.column = more["joint"], more["column"]
        return line

    def _piece(self, piece: Any) -> str | Element:
        if isinstance(piece, str):
            return safe(piece)
        if not piece:
            return CELL
        if len(piece) > 4:
            return element_from(self.document, piece, self.paths)
        number, name, url, path = piece
        url = safe(url if ":" in url else self.bases[url[0] != "/"] + url)
        return Element(self.name(self.document, number), "link", safe(name), "", (), "", url, self.paths[path])


def _masked(raw: list[Any], before: str, after: str) -> tuple[list[Any], bool]:
    """A row's pieces, masked also across its ends, and whether any of them shows a secret."""
    pieces, secret = [], False
    for index, piece in enumerate(raw):
        if isinstance(piece, str):
            pieces.append(escape_markers(masked := mask(piece, before * (index == 0), after * (index == len(raw) - 1))))
            secret = secret or masked != piece
            continue
        pieces.append(piece)
        if piece and len(piece) > 4:
            more = piece[5] if len(piece) > 5 else {}
            said = " ".join([piece[2], piece[3], more.get("placeholder", ""), *more.get("options", ())])
            secret = secret or more.get("veiled", False) or mask(said) != said
    # A secret may also run through a link, or from one cell into the next.
    whole = "".join(p if isinstance(p, str) else p[2] if p and len(p) > 4 else "" for p in raw)
    return pieces, secret or mask(whole) != whole
