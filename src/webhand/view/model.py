"""`View`, `Line` and `Element`: what a page shows, as lines of text and controls."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal

from webhand.view.text import clip, collapse_whitespace, fence, in_quotes

Box = tuple[float, float, float, float]  # left, top, right, bottom
Place = tuple[tuple[int, int, int], ...]  # (document, node, text offset) for each frame, from the top one down
LineKind = Literal["", "h1", "h2", "h3", "h4", "h5", "h6", "item", "row", "code", "frame", "gap", "end"]
CELL = " | "  # the piece that separates table cells; compared by identity, since page text can equal it
SHOWN = 300  # how many characters of a name, value or address a view shows
FEWEST_ALIKE = 10  # a run of so many controls that nothing tells apart is folded
_FEWEST_EMPTY = 6  # a run of so many empty cells is counted
_HEADING_MARKS = {f"h{level}": "#" * level + " " for level in range(1, 7)}


class Report(ABC):
    """A value with its own text for a model. A tool's other return values are sent to the model as JSON."""

    @property
    @abstractmethod
    def text(self) -> str:
        """What a model reads."""

    def __str__(self) -> str:
        return self.text


@dataclass(slots=True)
class Element:
    """A control, or anything else on a page that has a ref. Any action accepts an element as its target.

    Attributes:
        ref: Its id in views and tool calls, such as "e12". It is valid until its document is replaced.
        role: Such as "button", "link" or "textbox".
        name: Its accessible name, which is usually its label or its text.
        value: What a field holds.
        states: Such as "checked", "disabled" or "covered".
        detail: Its placeholder, validation error or options, as the view shows them.
        url: Where a link leads.
        xpath: Its XPath within its own frame.
        box: Its left, top, right and bottom edges in CSS pixels, if they were collected.
        text: Its visible text, or a field's value. Only `query` fills this in.
    """

    ref: str
    role: str
    name: str
    value: str = ""
    states: tuple[str, ...] = ()
    detail: str = ""
    url: str | None = None
    xpath: str | None = field(default=None, compare=False)
    box: Box | None = field(default=None, compare=False, repr=False)
    text: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        """Its ref, role and name, such as `[e12] button "Pay"`."""
        name = self.name and f" {in_quotes(self.name if len(self.name) <= SHOWN else clip(self.name, SHOWN))}"
        if self.role == "text":
            return f"[{self.ref}]{name}"
        return f"[{self.ref}] {self.role}{name}" if self.ref else f"{self.role}{name}"

    def line(self, urls: bool = False) -> str:
        """The element as a view shows it, with its value, states and detail. `urls` adds a link's address."""
        text = self.__str__()
        if self.value:
            text += f" = {in_quotes(clip(self.value, SHOWN))}"
        if self.states:
            text += " " + " ".join(self.states)
        if self.detail:
            text += f" ({self.detail})"
        return f"{text} <{clip(self.url, SHOWN)}>" if urls and self.url else text


class Zone(IntEnum):
    """Where a line is relative to the viewport. `FLOATING` is content that floats over the page."""

    ABOVE = -1
    INSIDE = 0
    BELOW = 1
    FLOATING = 2


@dataclass(slots=True)
class Line:
    """One line of a view.

    Attributes:
        kind: A heading, list item, table row, code or frame; "" for any other text. Two kinds are markers that are
            never shown: "gap" where part of the page was not collected, and "end" where a requested range ends.
        pieces: Its text and elements in reading order, with `CELL` between table cells.
        text: The line as a model reads it.
        zone: A `Zone`.
        place: Where it starts in the page, so that a cursor can continue from it.
        box: Its rectangle on screen, if that was collected.
        secret: It shows a secret on screen.
        unread: It is a frame whose content could not be read.
        row_link: For a row, "opens" if it starts a new table, and "continues" if it is the rest of the row before.
        column: For a row, the index of the column in which the line starts.
    """

    kind: LineKind
    pieces: list[str | Element]
    text: str
    zone: int = Zone.INSIDE
    place: Place = ()
    box: Box | None = None
    secret: bool = False
    unread: bool = False
    row_link: Literal["", "opens", "continues"] = ""
    column: int = 0

    @property
    def elements(self) -> list[Element]:
        """The elements in this line that have a ref."""
        return [piece for piece in self.pieces if isinstance(piece, Element) and piece.ref]

    @property
    def has_own_words(self) -> bool:
        """Whether it has a text or a link, and not only such controls as any row may have."""
        return any(any(map(str.isalnum, p)) if isinstance(p, str) else p.url for p in self.pieces)

    @property
    def cells(self) -> list[str]:
        """The plain text of each cell. A control is given as its name and value."""
        cells = [""]
        for piece in self.pieces:
            if piece is CELL:
                cells.append("")
            else:
                cells[-1] += piece if isinstance(piece, str) else f" {piece.name} {piece.value} "
        return [collapse_whitespace(cell) for cell in cells]

    def rename_refs(self, new_refs: dict[str, str]) -> None:
        """Replace refs in its elements and its text."""
        if elements := [element for element in self.elements if element.ref in new_refs]:
            worded = word_line(self.kind, self.pieces)
            for element in elements:
                element.ref = new_refs[element.ref]
            if worded in self.text:  # so that a run of like controls is folded by its new refs
                self.text = self.text.replace(worded, word_line(self.kind, self.pieces))
            else:
                self.text = re.sub(r"(?<=\[)e\d+(?=\])", lambda ref: new_refs.get(ref[0], ref[0]), self.text)


def runs_of(lines: list[Line]) -> list[list[Line]]:
    """Group consecutive lines of the same kind, such as the rows of one table."""
    runs: list[list[Line]] = []
    for line in lines:
        if not runs or line.kind != runs[-1][0].kind or line.row_link == "opens":
            runs.append([])
        runs[-1].append(line)
    return runs


def _table(lines: list[Line]) -> list[list[str]]:
    rows: list[list[str]] = []
    for line in lines:
        first, *rest = line.cells
        if rows and line.row_link == "continues":
            rows[-1][-1:] = [f"{rows[-1][-1]} {first}".strip(), *rest]
        else:
            rows.append([*[""] * line.column, first, *rest])
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _trim(text: str) -> str:
    """Strip the ends, but keep indentation. Any other run of spaces has been collapsed in the page."""
    return text.rstrip() if text.startswith(("  ", "\t")) else text.strip()


def word_line(kind: LineKind, pieces: list[str | Element], urls: bool = False) -> str:
    """Render the pieces of a line as its `text`."""
    if kind == "code":
        parts = [p if isinstance(p, str) else p.line(urls) + " " * (p.role != "link") for p in pieces]
        return "".join(parts).rstrip()
    if len(pieces) >= FEWEST_ALIKE:
        pieces = _fold_alike(pieces, urls)
    if kind == "row":
        pieces = _without_padding(pieces)
    text = " ".join(filter(None, [_trim(piece) if isinstance(piece, str) else piece.line(urls) for piece in pieces]))
    return _HEADING_MARKS[kind] + text if kind in _HEADING_MARKS else text


def follows_alike(one: Element, other: Element) -> bool:
    """Whether `other` has the next ref after `one`, and nothing else tells them apart."""
    return (
        one.name == other.name
        and (one.role, one.value, one.states, one.detail) == (other.role, other.value, other.states, other.detail)
        and one.url == other.url
        and bool(one.ref)
        and other.ref == f"e{int(one.ref[1:]) + 1}"
    )


def _fold_alike(pieces: list[str | Element], urls: bool) -> list[str | Element]:
    """Replace each long run of like controls, side by side or one to a cell, with its first and its range of refs."""
    runs: list[list[tuple[int, Element]]] = [[]]
    separators = 0  # since the last control
    for at, piece in enumerate(pieces):
        if isinstance(piece, Element):
            if runs[-1] and (separators > 1 or not follows_alike(runs[-1][-1][1], piece)):
                runs.append([])
            runs[-1].append((at, piece))
            separators = 0
        elif piece.strip():
            separators += 1 if piece is CELL else 2
    for run in reversed(runs):
        if len(run) >= FEWEST_ALIKE:
            (start, first), (_, second), (end, last) = run[0], run[1], run[-1]
            what = "cells alike" if any(piece is CELL for piece in pieces[start:end]) else "alike"
            note = f"{first.line(urls)} and {len(run) - 1} more {what}, [{second.ref}] to [{last.ref}]"
            pieces = [*pieces[:start], note, *pieces[end + 1 :]]
    return pieces


def _without_padding(pieces: list[str | Element]) -> list[str | Element]:
    """A row without the empty cells at its end, and with a count in place of each long run of them."""
    kept: list[str | Element] = []
    separators = 0
    for piece in pieces:
        if piece is CELL:
            separators += 1
        elif not isinstance(piece, str) or piece.strip():
            empty = separators - bool(kept)
            kept += [*[CELL] * bool(kept), f"({empty} empty)", CELL] if empty >= _FEWEST_EMPTY else [CELL] * separators
            kept.append(piece)
            separators = 0
    return kept


class PagingNote(str):
    """A note that offers a cursor. Each view has new cursors, so such a note is not a change in the page."""


@dataclass(repr=False)
class View(Report):
    """A snapshot of a page. `str(view)` is the text that a model reads.

    Attributes:
        title: The page's title.
        url: The page's address.
        tab: The id of its tab.
        lines: Its content, in reading order.
        tabs: How many tabs were open.
        notes: Remarks that follow the content, such as what was left out and how to get it.
        cursor: Pass it to `snapshot` to get the next part of the page. None if there is no more.
        whole: Nothing was left out for lack of room.
        document: A number that changes when the tab loads another document.
        scrolled: A number that changes when the page is scrolled.
        above: The cursor for the part above this one, if the page is scrolled down.
        modal: The view shows only a dialog, which blocks the rest of the page.
        loading: The page is still starting: it shows a splash screen, a spinner or nothing.
    """

    title: str
    url: str
    tab: int
    lines: list[Line]
    tabs: int = 1
    notes: list[str] = field(default_factory=list)
    cursor: str | None = None
    whole: bool = True
    document: int = 0
    scrolled: int = 0
    above: str | None = None
    modal: bool = False
    loading: bool = False

    @property
    def header(self) -> str:
        """The title and the address, and the tab's id if several are open."""
        tab = f"tab {self.tab} ({self.tabs} open)" if self.tabs > 1 else ""
        return " | ".join(filter(None, [clip(self.title, 150), clip(self.url, SHOWN), tab]))

    @cached_property
    def text(self) -> str:
        """What a model reads: the header and lines between `<page>` tags, and then the notes."""
        return "\n".join([fence("\n".join(line.text for line in self.lines), self.header), *self.notes])

    @cached_property
    def elements(self) -> list[Element]:
        """Every element that has a ref, in reading order."""
        return [element for line in self.lines for element in line.elements]

    @property
    def xpaths(self) -> dict[str, str]:
        """The XPath of each element within its own frame, by ref."""
        return {element.ref: element.xpath for element in self.elements if element.xpath}

    @property
    def urls(self) -> dict[str, str]:
        """Where each link leads, by ref."""
        return {element.ref: element.url for element in self.elements if element.url}

    @property
    def tables(self) -> list[list[list[str]]]:
        """Each table in the view, as rows of plain cells."""
        return [_table(run) for run in runs_of(self.lines) if run[0].kind == "row"]

    def __repr__(self) -> str:
        return f"<View of {self.header}: {len(self.lines)} lines>"
