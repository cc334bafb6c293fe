"""Which column of a file gives which variable."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from webhand.batch.input.table import Table, key, read_table
from webhand.errors import UsageError

_NAME = r"[^\W\d][\w.-]*"
_ESCAPED = re.compile(r"%[c-f][0-9a-f](?:%[89ab][0-9a-f])+", re.IGNORECASE)  # the é of an address is %C3%A9
_UNIT = re.compile(r"\W+|[(\[].*[)\]]|[kmc]?[gml]|pcs|USD|EUR|GBP")
_AMOUNT = re.compile(r"[\W\d]+")
_TOTAL = re.compile(r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|somme|suma)\W*", re.IGNORECASE)


@dataclass
class Rows:
    """`places` has the column of each variable."""

    table: Table
    places: dict[str, int]

    def __len__(self) -> int:
        return len(self.table.rows)

    def variables(self) -> Iterator[dict[str, str]]:
        for _, cells in self.table.rows:
            yield {name: cells[place] or "" for name, place in self.places.items()}


def placeholders(text: str) -> list[str]:
    return re.findall(f"%({_NAME})%", _ESCAPED.sub(" ", text))


def read_rows(
    path: Path,
    wanted: Collection[str],
    *,
    defaults: Collection[str] = (),
    secrets: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Rows:
    """Each of `wanted` must be a column, unless it is among the `defaults` or the `secrets`."""
    wanted = [name for name in dict.fromkeys(wanted) if name not in secrets]
    table = read_table(path, wanted, sheet, encoding)
    if not table.columns:
        raise UsageError(f"{path} has no rows.")
    places: dict[str, int] = {}
    for name in wanted:
        alike = [place for place, column in enumerate(table.columns) if key(column) == key(name)]
        alike = [place for place in alike if table.columns[place] == name] or alike
        if len(alike) > 1:
            both = " and ".join(repr(table.columns[place]) for place in alike)
            raise UsageError(f"{path} has more than one column for %{name}%: {both}. Rename all but one.")
        places |= dict.fromkeys([name], alike[0]) if alike else {}
    if missing := [f"%{name}%" for name in wanted if name not in places and name not in defaults]:
        raise UsageError(
            f"{path} has no column for {', '.join(missing)}. Its columns are {', '.join(map(repr, table.columns))}. "
            "Rename one, or give the value with --var or --secret."
        )
    if not table.rows:
        raise UsageError(f"{path} has no rows below its header.")
    for number, cells in table.rows:
        for name in (name for name, place in places.items() if cells[place] is None):
            raise UsageError(f"{path}, line {number} has no value for %{name}%. Give it one, or take the line out.")
    _check_ends(path, table, list(places.values()))
    hidden = {key(name) for name in secrets}
    for place, column in enumerate(table.columns):
        name = variable_name(column)
        if place in places.values():
            continue
        if key(column) in hidden:
            table.notes.append(f"The column {column!r} is named like a secret, so it is only copied to the results.")
        elif re.fullmatch(_NAME, name):
            places.setdefault(name, place)
    return Rows(table, places)


def _check_ends(path: Path, table: Table, needed: list[int]) -> None:
    """A line of units or of totals must not be sent to a site as if it were a row."""
    for (number, cells), kind in ((table.rows[0], "units"), (table.rows[-1], "totals")):
        filled = [cell.strip() for cell in cells if cell and cell.strip()]
        if kind == "units":
            alike = all(map(_UNIT.fullmatch, filled)) and not all(cells[place] for place in needed)
        else:
            summed = all(map(_AMOUNT.fullmatch, filled[1:])) and len(filled) > 1
            alike = summed and bool(_TOTAL.fullmatch(filled[0]))
        if filled and alike and len(table.rows) > 1:
            raise UsageError(f"{path}, line {number} looks like {kind} ({filled[0]!r}), not a row. Take it out.")


def variable_name(column: str) -> str:
    return column if re.fullmatch(_NAME, column) else re.sub(r"\W+", "_", column).strip("_").lower()
