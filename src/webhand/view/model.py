"""What a page shows, as lines of text and controls."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal

from webhand.view.text import clip, collapse_whitespace, fence, in_quotes

Box = tuple[float, float, float, float]  # left, top, right, bottom
Place = tuple[tuple[int, int, int], ...]  # a document, a node and an offset, for each frame on the way
LineKind = Literal["", "h1", "h2", "h3", "h4", "h5", "h6", "item", "row", "code", "frame", "gap", "end"]
CELL = " | "
SHOWN = 300  # characters of a name or a value
_MARKS = {f"h{level}": "#" * level + " " for level in range(1, 7)}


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
    """A control, or anything else on a page that has a ref. It can be passed wherever a target can."""

    ref: str
    role: str
    name: str
    value: str = ""
    states: tuple[str, ...] = ()
    detail: str = ""
    url: str | None = None
    xpath: str | None = field(default=None, compare=False)
    box: Box | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        """Who it is, without what it holds."""
        name = self.name and f" {in_quotes(self.name if len(self.name) <= SHOWN else clip(self.name, SHOWN))}"
        if self.role == "text":
            return f"[{self.ref}]{name}"
        return f"[{self.ref}] {self.role}{name}" if self.ref else f"{self.role}{name}"

    def line(self, urls: bool = False) -> str:
        text = self.__str__()
        if self.value:
            text += f" = {in_quotes(clip(self.value, SHOWN))}"
        if self.states:
            text += " " + " ".join(self.states)
        if self.detail:
            text += f" ({self.detail})"
        return f"{text} <{clip(self.url, SHOWN)}>" if urls and self.url else text


class Zone(IntEnum):
    """Where a line is, as seen from the viewport."""

    ABOVE = -1
    INSIDE = 0
    BELOW = 1
    AFLOAT = 2


@dataclass(slots=True)
class Line:
    """`kind` is "h1" to "h6", "item", "row", "code", "frame", "" or "gap", which marks a part not gathered.

    Attributes:
        secret: It shows one on screen.
        unread: It is a frame whose content could not be had.
        row_link: For a row, "opens" if it begins another table, and "continues" if it is more of the row before.
        column: In which a row's line begins.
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
        return [piece for piece in self.pieces if isinstance(piece, Element) and piece.ref]

    @property
    def cells(self) -> list[str]:
        """Its plain text, cell by cell: each control as its name and value."""
        cells = [""]
        for piece in self.pieces:
            if piece is CELL:
                cells.append("")
            else:
                cells[-1] += piece if isinstance(piece, str) else f" {piece.name} {piece.value} "
        return [collapse_whitespace(cell) for cell in cells]


def runs_of(lines: list[Line]) -> list[list[Line]]:
    """Neighbours of one kind, such as the rows of a table."""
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


def word_line(kind: LineKind, pieces: list[str | Element], urls: bool = False) -> str:
    if kind == "code":
        parts = [p if isinstance(p, str) else p.line(urls) + " " * (p.role != "link") for p in pieces]
        return "".join(parts).rstrip()
    text = " ".join(filter(None, [piece.strip() if isinstance(piece, str) else piece.line(urls) for piece in pieces]))
    return _MARKS[kind] + text if kind in _MARKS else text


@dataclass(repr=False)
class View(Report):
    """A page at one moment.

    Attributes:
        notes: What is left out and how to get it, and what else the reader must know.
        cursor: Gives the part that follows, if there is one.
        above: The cursor for the part before it, if the page is scrolled.
        whole: Nothing was left out for lack of room.
        modal: It shows only a dialog, which blocks the rest of the page.
    """

    title: str
    url: str
    tab: int
    lines: list[Line]
    tabs: int = 1
    notes: list[str] = field(default_factory=list)
    cursor: str | None = None
    whole: bool = True
    document: int = 0  # differs after a navigation
    scrolled: int = 0  # differs after a scroll
    above: str | None = None
    modal: bool = False

    @property
    def header(self) -> str:
        tab = f"tab {self.tab} ({self.tabs} open)" if self.tabs > 1 else ""
        return " | ".join(filter(None, [clip(self.title, 150), clip(self.url, SHOWN), tab]))

    @cached_property
    def text(self) -> str:
        """What a model reads."""
        return "\n".join([fence("\n".join(line.text for line in self.lines), self.header), *self.notes])

    @cached_property
    def elements(self) -> list[Element]:
        return [element for line in self.lines for element in line.elements]

    @property
    def xpaths(self) -> dict[str, str]:
        """By ref. Each holds within its element's own frame."""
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
