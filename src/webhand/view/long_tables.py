"""Shortening long tables for a reader that writes scripts, and so needs no ref for each row's controls."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from webhand.view.model import CELL, Element, Line, View, runs_of
from webhand.view.text import collapse_whitespace

Shortening = Literal["text", "count"]
"""What is left of a table's later rows: their text, or only how many there are."""

_FEWEST_ROWS = 8  # a shorter table stays as it is
_EXAMPLES = 3  # the rows at the top that stay whole, the heading among them
_PLAIN_ROLES = frozenset({"link", "button", "clickable", "hoverable", "checkbox", "radio", "row", "cell", "text"})


def shorten_tables(view: View, shortening: Shortening) -> View:
    """A row that holds a field, or a control in a state that the others lack, always stays whole."""
    lines = [
        line for run in runs_of(view.lines) for line in (_shorten(run, shortening) if run[0].kind == "row" else run)
    ]
    return replace(view, lines=lines)


def _shorten(rows: list[Line], shortening: Shortening) -> list[Line]:
    states = Counter(state for row in rows for state in {state for one in row.elements for state in one.states})
    plain = [
        row for row in rows[_EXAMPLES:] if _is_plain(row, {state for state in states if states[state] >= len(rows) - 2})
    ]
    if len(plain) < _FEWEST_ROWS - _EXAMPLES:
        return rows
    shortened = set(map(id, plain))
    if shortening == "count":
        note = f"({len(plain)} more rows: print them from rows(), or use snapshot)"
        return [
            _text_line(note) if row is plain[0] else row for row in rows if row is plain[0] or id(row) not in shortened
        ]
    # A control that every row has, such as "Edit", is known from the rows at the top.
    names = Counter(name for row in rows for name in {(one.role, one.name) for one in row.elements})
    known = {name for name in names if name[0] in ("link", "button") and names[name] >= len(rows) - 2}
    lines = [_text_line(_plain_text(row, known)) if id(row) in shortened else row for row in rows]
    if any(row.elements for row in plain):
        first = next(at for at, row in enumerate(rows) if row is plain[0])
        lines.insert(
            first, _text_line("(The next rows have the same controls. Target those with beside, or from rows().)")
        )
    return lines


def _is_plain(row: Line, usual_states: set[str]) -> bool:
    return not row.row_link and all(
        one.role in _PLAIN_ROLES and not one.value and usual_states.issuperset(one.states) for one in row.elements
    )


def _plain_text(row: Line, known: set[tuple[str, str]]) -> str:
    def word(piece: str | Element) -> str:
        if isinstance(piece, str):
            return " | " if piece is CELL else piece
        return "" if piece.role in ("checkbox", "radio") or (piece.role, piece.name) in known else piece.name

    return collapse_whitespace(" ".join(map(word, row.pieces))).lstrip("| ")


def _text_line(text: str) -> Line:
    return Line("row", [text], text)
