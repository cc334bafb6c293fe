"""Gathering a tab's frames into one view."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from webhand.browser.frame import ANSWER_LIMIT, Document, Frame, HungError, LeavingError, PageProblemError
from webhand.browser.refs import Handle, element_from
from webhand.browser.tab import Tab
from webhand.cdp.connection import Json
from webhand.errors import ActionError, BrowserError, DialogOpenError, NavigationError
from webhand.view.budget import fit
from webhand.view.markdown import to_markdown
from webhand.view.model import CELL, Box, Element, Line, Place, View, Zone, word_line
from webhand.view.text import disarm, excerpt, mask, masking, quote

BUDGET = 10_000
MOST_FRAMES = 100  # in one document
FRAME_LIMIT = 1.5  # seconds that a child frame may take to answer


@dataclass(frozen=True)
class Cursor:
    """Where a view goes on: from `start` up to `until`, leaving out the lines that its first part showed."""

    start: Place = ()
    until: Place = ()
    shown: frozenset[Place] = field(default=frozenset(), compare=False)
    root: Handle | None = field(default=None, compare=False)


@dataclass
class Gathered:
    document: Document
    about: Json
    lines: list[Line]


async def look(
    tab: Tab,
    budget: int | None = BUDGET,
    *,
    cursor: Cursor | None = None,
    markdown: bool = False,
    patience: float = 3,
    **request: Any,
) -> View:
    """A view of the tab. With a cursor it goes in reading order; without, the viewport comes first."""
    start = cursor or Cursor()
    reach = budget and budget + (BUDGET if start.shown else 0)
    request |= {"budget": reach, "inOrder": cursor is not None}
    gathered = await gather(tab, request, start, patience)
    lines = gathered.lines
    if start.until or start.shown:
        end = next((index for index, line in enumerate(lines) if line.place == start.until), len(lines))
        lines = [line for line in lines[:end] if line.place not in start.shown or line.kind == "gap"]
    view = frame_view(tab, gathered, to_markdown(lines) if markdown else lines)
    if budget is None:
        return view
    fitted = fit(view.lines, budget - len(view.header) - sum(map(len, view.notes)) - 160)
    view.lines, view.whole = fitted.lines, not (cursor or fitted.next or fitted.earlier)
    if cursor is None:
        start = Cursor(shown=frozenset(line.place for line in fitted.lines))
    top, screen, total = gathered.about["height"]
    tool = "read" if markdown else "snapshot"
    if fitted.earlier:
        name = _name(tab, replace(start, until=fitted.next.place if fitted.next else ()))
        view.notes.append(f'More above: scroll, or {tool}(cursor="{name}")')
    if fitted.next:
        view.cursor = _name(tab, replace(start, start=fitted.next.place))
        share = round(100 * (total - top - screen) / total) if total and not cursor else 0
        amount = f" ({share}% of the page is past the screen)" if share > 0 else ""
        view.notes.append(f'More below{amount}: {tool}(cursor="{view.cursor}")')
    return view


def frame_view(tab: Tab, gathered: Gathered, lines: list[Line]) -> View:
    about, notes = gathered.about, []
    if about["cover"] == "dialog":
        notes.append("A dialog blocks the rest of the page.")
    elif about["cover"]:
        notes.append("An overlay covers the page; covered controls cannot be used until it is closed.")
    if about["type"] == "application/pdf":
        notes.append("This is a PDF, whose text cannot be read here. Use screenshot, or download it by its link.")
    if any(element.role == "canvas" for line in lines if "canvas" in line.text for element in line.elements):
        notes.append('A canvas is a picture: see it with screenshot, and act on it by points ("x,y").')
    title, url = excerpt(about["title"], 300), excerpt(tab.main.url, 4000)
    serial = gathered.document.serial
    return View(title, url, tab.id, lines, len(tab.space.tabs), notes, document=serial, scrolled=about["scrolled"])


def _name(tab: Tab, cursor: Cursor) -> str:
    name = next((name for name, known in tab.cursors.items() if known == cursor), None) or f"c{tab.tick()}"
    tab.cursors.pop(name, None)
    tab.cursors[name] = cursor
    if len(tab.cursors) > 200:
        del tab.cursors[next(iter(tab.cursors))]
    return name


async def gather(tab: Tab, request: Json, start: Cursor, patience: float = 3) -> Gathered:
    """The tab's lines, with its frames' in their places. Waits `patience` seconds for a navigation to arrive."""
    await tab.ready()
    request = {"margin": 1000 if masking.get() else 0, **request}
    if root := start.root:
        inner = await root.document.frame.child(root.number) if root.element.role == "frame" else None
        scope = {} if inner else {"root": root.number}
        return await _collect(inner or root.document.frame, request, start.start, ANSWER_LIMIT, scope)
    for _ in range(20):
        if not await tab.space.news.until(lambda: not tab.main.suspended or tab.dialog, patience):
            raise NavigationError(
                f"The tab is still waiting for {quote(tab.main.bound_for or '')}. Use wait, or goto another address."
            )
        try:
            return await _collect(tab.main, request, start.start, 3 if tab.main.hung else ANSWER_LIMIT, {})
        except LeavingError:
            continue
    raise NavigationError("The page keeps navigating. Use wait, or goto another address.")


async def _collect(frame: Frame, request: Json, start: Place, limit: float, scope: Json) -> Gathered:
    document = frame.document
    try:
        if start:
            serial, *position = start[0]
            scope = {**scope, "start": position if serial == document.serial else [0, 0]}
        about = await document.call("collect", request | scope, limit=limit)
    except PageProblemError as problem:
        what = "cursor's place" if problem.kind == "cursor" else "target"
        raise ActionError(f"The {what} is no longer on the page. Start again without it.") from None
    rows = about.pop("lines")
    owners = {index: row[4][0][0] for index, row in enumerate(rows) if row[3] == "frame"}
    if not owners:
        return Gathered(document, about, [_line(document, row, request) for row in rows])
    wanted = list(owners)[:MOST_FRAMES] if request.get("frames", True) else []
    inside = [_inside(frame, owners[index], request, start[1:] if index == 0 else ()) for index in wanted]
    contents = dict(zip(wanted, await asyncio.gather(*inside), strict=True))
    lines = []
    for index, row in enumerate(rows):
        line = _line(document, row, request)
        if index in owners:
            lines += _splice(line, contents.get(index, "not shown"))[index == 0 and len(start) > 1 :]
        else:
            lines.append(line)
    return Gathered(document, about, lines)


async def _inside(parent: Frame, owner: int, request: Json, start: Place) -> Gathered | str:
    """A child frame's lines, or why there are none."""
    frame = await parent.child(owner)
    if frame is None:
        return "its content cannot be read"
    try:
        gathered = await _collect(frame, request, start, 0.1 if frame.hung else FRAME_LIMIT, {})
        if request.get("boxes"):
            _shift(gathered.lines, *await parent.document.call("frameOrigin", owner))
    except (LeavingError, PageProblemError):
        return "loading"
    except HungError:
        return "not answering"
    except DialogOpenError:
        raise
    except BrowserError as error:
        parent.tab.check()
        if isinstance(error, ActionError):
            raise
        return "its content cannot be read"
    return "loading" if frame.bound_for and not gathered.lines else gathered


def _splice(line: Line, content: Gathered | str) -> list[Line]:
    owner = line.elements[0]
    if isinstance(content, str):
        line.text += f" ({content})"
        return [line]
    outer, inner = (urlsplit(frame.url) for frame in list(content.document.frame.lineage())[1::-1])
    if inner.netloc and inner.netloc != outer.netloc:
        line.text += f" from {excerpt(inner.netloc.rpartition('@')[2], 100)}"
    for child in content.lines:
        if "covered" in owner.states:
            for element in child.elements:
                element.states += ("covered",) * ("covered" not in element.states)
            child.text = word_line(child.kind, child.pieces)
        child.text, child.place = f"  {child.text}", line.place + child.place
        if line.zone != Zone.INSIDE and not (line.zone == Zone.AFLOAT and child.zone != Zone.INSIDE):
            child.zone = line.zone
    return [line, *content.lines]


def _shift(lines: list[Line], left: float, top: float, scale: float) -> None:
    def moved(box: Box) -> Box:
        return left + box[0] * scale, top + box[1] * scale, left + box[2] * scale, top + box[3] * scale

    for line in lines:
        line.box = line.box and moved(line.box)
        for element in line.elements:
            element.box = element.box and moved(element.box)


def _line(document: Document, row: list[Any], request: Json) -> Line:
    zone, number, offset, kind, raw, around, box = row
    before, after = around or ("", "")
    pieces: list[str | Element] = []
    secret = False
    for index, piece in enumerate(raw):
        if isinstance(piece, str):
            masked = mask(piece, before if index == 0 else "", after if index == len(raw) - 1 else "")
            secret = secret or masked != piece
            pieces.append(disarm(masked))
        elif piece:
            pieces.append(element_from(document, piece))
            if box:
                more = piece[5] if len(piece) > 5 else {}
                said = f"{piece[2]} {piece[3]} {more.get('placeholder', '')}"
                secret = secret or more.get("veiled", False) or mask(said) != said
        else:
            pieces.append(CELL)
    text = word_line(kind, pieces, request.get("urls", False))
    return Line(kind, pieces, text, zone, ((document.serial, number, offset),), box, secret)
