"""Arranging text that has only positions, as a PDF's has, into lines and the cells of tables."""

from dataclasses import dataclass
from itertools import groupby

_TOUCHING = 0.1  # of the text's height; runs that are closer than this are parts of one word
_TABLE_GAP = 2.5  # heights of a line; a wider gap between two rows ends a table


@dataclass
class TextRun:
    """Some text and its edges. `top` is less than `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "TextRun") -> bool:
        """Whether the two are on one line."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared >= min(self.height, other.height) / 2

    def gap_to(self, other: "TextRun") -> float:
        """The horizontal distance between the two. It is negative if they overlap."""
        return max(self.left, other.left) - min(self.right, other.right)

    def extend(self, other: "TextRun", separator: str) -> None:
        self.text += separator + other.text
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.top, self.bottom = min(self.top, other.top), max(self.bottom, other.bottom)


def arrange(runs: list[TextRun]) -> list[list[list[str]]]:
    """Blocks of rows of cells, from the top down. In a block of plain text, each row has one cell."""
    blocks: list[list[list[str]]] = []
    for has_cells, group in groupby(_lines(runs), lambda line: len(line) > 1):
        lines = list(group)
        blocks += map(_aligned, _tables(lines)) if has_cells else [[[line[0].text] for line in lines]]
    return blocks


def _lines(runs: list[TextRun]) -> list[list[TextRun]]:
    lines: list[list[TextRun]] = []
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        # The smallest run stands for a line, so that a large logo or watermark does not join several lines.
        if lines and min(lines[-1], key=lambda one: one.height).is_level_with(run):
            lines[-1].append(run)
        else:
            lines.append([run])
    return [_cells(line) for line in lines]


def _cells(line: list[TextRun]) -> list[TextRun]:
    cells: list[TextRun] = []
    for run in sorted(line, key=lambda run: run.left):
        if cells and abs(cells[-1].gap_to(run)) < _TOUCHING * min(run.height, cells[-1].height):
            cells[-1].extend(run, "")
        else:
            cells.append(run)
    return cells


def _tables(lines: list[list[TextRun]]) -> list[list[list[TextRun]]]:
    """Split consecutive rows where a wide gap, or a row that does not fit the columns above it, starts a new table."""
    tables: list[list[list[TextRun]]] = []
    columns: list[tuple[float, float]] = []
    widest = 0
    for line in lines:
        spans = [(cell.left, cell.right) for cell in line]
        columns, widest = _merged(columns + spans), max(widest, len(line))
        is_near = tables and line[0].top - tables[-1][-1][0].bottom < _TABLE_GAP * line[0].height
        if not (is_near and len(columns) >= widest):
            tables.append([])
            columns, widest = _merged(spans), len(line)
        tables[-1].append(line)
    return tables


def _merged(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for left, right in sorted(spans):
        if merged and left < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _aligned(table: list[list[TextRun]]) -> list[list[str]]:
    """Each cell's text in its column, with "" where a row has none."""
    if all(len(line) == len(table[0]) for line in table):
        # A heading that is set to the left need not overlap the numbers under it, which are set to the right.
        return [[cell.text for cell in line] for line in table]
    columns = _merged([(cell.left, cell.right) for line in table for cell in line])
    return [
        [" ".join(cell.text for cell in line if left <= cell.left and cell.right <= right) for left, right in columns]
        for line in table
    ]
