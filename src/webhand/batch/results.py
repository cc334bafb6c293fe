"""The result file: each row's input and what came of it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from webhand.errors import UsageError
from webhand.files.table import Table

_RESULT_COLUMNS = ("status", "output", "error", "cost")
_JSON, _DELIMITERS = (".jsonl", ".ndjson"), {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"[\t\r]|[\s\x00]*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?(?:[.,]?\d)+(?:[eE][-+]?\d+)?%?|-")


class Status(StrEnum):
    """Where a row stands. The site may have accepted the form of an interrupted or an unconfirmed row."""

    PENDING = "pending"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"
    UNCONFIRMED = "unconfirmed"
    INTERRUPTED = "interrupted"


@dataclass
class RowResult:
    """How a row ended. `cost` is in US dollars, and None if it is not known."""

    status: Status
    output: Any = None
    error: str | None = None
    cost: float | None = None


def check_name(out: Path) -> None:
    """Raise unless the file's suffix is that of a supported format."""
    if out.suffix.lower() not in (*_JSON, *_DELIMITERS):
        raise UsageError(f"--out is a .csv, .tsv or .jsonl file, not {out.name}.")


def render(out: Path, table: Table, row_results: Iterable[RowResult], mask: Callable[[str], str]) -> bytes:
    """The result file's content, in the format that its suffix names."""
    columns = [*_unique_names(table.columns), *_RESULT_COLUMNS]
    records = (
        [*(cell and mask(cell) for cell in cells), one.status, one.output, one.error, one.cost and round(one.cost, 6)]
        for (_, cells), one in zip(table.rows, row_results, strict=True)
    )
    # A page's text may hold half of a surrogate pair, whose escape is valid in JSON and harmless in CSV.
    file = io.TextIOWrapper(data := io.BytesIO(), "utf-8", "backslashreplace", newline="")
    if out.suffix.lower() in _JSON:
        file.writelines(json.dumps(dict(zip(columns, record, strict=True))) + "\n" for record in records)
    else:
        writer = csv.writer(file, delimiter=_DELIMITERS[out.suffix.lower()])
        writer.writerow(map(_cell, columns))
        writer.writerows(map(_cell, record) for record in records)
    file.flush()
    return data.getvalue()


def _unique_names(columns: list[str]) -> list[str]:
    """The input's column names, with `input_` put before any that clashes with another column."""
    names: list[str] = []
    for place, column in enumerate(columns, 1):
        name = column or f"column_{place}"
        while name.lower() in _RESULT_COLUMNS or name in names or (name != column and name in columns):
            name = f"input_{name}"
        names.append(name)
    return names


def _cell(value: Any) -> str:
    """A value as CSV text. An apostrophe is put before text that a spreadsheet would run as a formula."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
