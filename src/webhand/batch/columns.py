"""Which column of a file gives which variable."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from webhand.errors import UsageError
from webhand.files.table import Table, column_key, read_table

_NAME = r"[^\W\d][\w.-]*"
_ESCAPED = re.compile(r"%[c-f][0-9a-f](?:%[89ab][0-9a-f])+", re.IGNORECASE)  # the é of an address is %C3%A9
_UNIT = re.compile(r"\W+|[(\[].*[)\]]|[kmc]?[gml]|pcs|USD|EUR|GBP")
_AMOUNT = re.compile(r"[\W\d]+")
_TOTAL = re.compile(r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|somme|suma)\W*", re.IGNORECASE)


@dataclass
class Rows:
    """A file's rows. `positions` gives the index of each variable's column."""

    table: Table
    positions: dict[str, int]

    def __len__(self) -> int:
        return len(self.table.rows)

    def variables(self) -> Iterator[dict[str, str]]:
        """Each row's variables, in order."""
        for _, cells in self.table.rows:
            yield {name: cells[position] or "" for name, position in self.positions.items()}


def placeholders(text: str) -> list[str]:
    """The names that the text has between percent signs. The escapes of a URL are not taken for names."""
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
    """Read a file, and match its columns to variables.

    Args:
        wanted: The variables that the task uses. Each needs a column, unless it is in `defaults` or `secrets`.
        defaults: The variables that have a value for all rows.
        secrets: The names of the secrets. A column of such a name does not become a variable.
    """
    wanted = [name for name in dict.fromkeys(wanted) if name not in secrets]
    table = read_table(path, wanted, sheet, encoding)
    if not table.columns:
        raise UsageError(f"{path} has no rows.")
    positions: dict[str, int] = {}
    for name in wanted:
        matches = [position for position, column in enumerate(table.columns) if column_key(column) == column_key(name)]
        matches = [position for position in matches if table.columns[position] == name] or matches
        if len(matches) > 1:
            both = " and ".join(repr(table.columns[position]) for position in matches)
            raise UsageError(f"{path} has more than one column for %{name}%: {both}. Rename all but one.")
        positions |= dict.fromkeys([name], matches[0]) if matches else {}
    if missing := [f"%{name}%" for name in wanted if name not in positions and name not in defaults]:
        raise UsageError(
            f"{path} has no column for {', '.join(missing)}. Its columns are {', '.join(map(repr, table.columns))}. "
            "Rename one, or give the value with --var or --secret."
        )
    if not table.rows:
        raise UsageError(f"{path} has no rows below its header.")
    for number, cells in table.rows:
        for name in (name for name, position in positions.items() if cells[position] is None):
            raise UsageError(f"{path}, line {number} has no value for %{name}%. Give it one, or take the line out.")
    _refuse_units_and_totals(path, table, list(positions.values()))
    hidden = {column_key(name) for name in secrets}
    for position, column in enumerate(table.columns):
        name = variable_name(column)
        if position in positions.values():
            continue
        if column_key(column) in hidden:
            table.notes.append(f"The column {column!r} is named like a secret, so it is only copied to the results.")
        elif re.fullmatch(_NAME, name):
            positions.setdefault(name, position)
    return Rows(table, positions)


def _refuse_units_and_totals(path: Path, table: Table, needed: list[int]) -> None:
    """Raise if the first row holds units or the last holds totals, which must not be sent to a site."""
    for (number, cells), kind in ((table.rows[0], "units"), (table.rows[-1], "totals")):
        filled = [cell.strip() for cell in cells if cell and cell.strip()]
        if kind == "units":
            matches = all(map(_UNIT.fullmatch, filled)) and not all(cells[position] for position in needed)
        else:
            summed = all(map(_AMOUNT.fullmatch, filled[1:])) and len(filled) > 1
            matches = summed and bool(_TOTAL.fullmatch(filled[0]))
        if filled and matches and len(table.rows) > 1:
            raise UsageError(f"{path}, line {number} looks like {kind} ({filled[0]!r}), not a row. Take it out.")


def variable_name(column: str) -> str:
    """The column's name if it is a valid variable name; otherwise one made from it, as `first_name` from "First
    Name".
    """
    return column if re.fullmatch(_NAME, column) else re.sub(r"\W+", "_", column).strip("_").lower()
