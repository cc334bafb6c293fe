"""Reading a CSV, TSV, xlsx or JSON Lines file as a header and rows of text."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from webhand.errors import UsageError

NumberedLine = tuple[int, list[str]]

_HEADER_SEARCH_LINES = 50  # lines among which the header is looked for
_DELIMITERS = ",;\t|"
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)),
    "gb18030",
]
_BLANK = re.compile(r"[\s,\x1a\x1e\ufeff]*")


@dataclass
class Table:
    """The content of a file.

    Attributes:
        columns: The header's cells.
        rows: Each row's line number, and its cells. A cell is None if the line is too short to have it.
        notes: Warnings for the user, such as a guessed encoding.
    """

    columns: list[str]
    rows: list[tuple[int, list[Any]]]
    notes: list[str] = field(default_factory=list)


def column_key(name: str) -> str:
    """A name without case, spaces or punctuation, so that "First Name" matches `first_name`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def read_table(path: Path, wanted: Collection[str], sheet: str | None = None, encoding: str | None = None) -> Table:
    """Read a file. `wanted` are the expected column names, which help to find the header line and the right sheet."""
    keys = {column_key(name) for name in wanted}
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if data.startswith(b"PK\x03\x04"):
        return _from_workbook(path, data, keys, sheet)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{path} is an old or encrypted Excel file. Save it as xlsx with no password, or as CSV.")
    found = encoding or detect_encoding(data)
    try:
        text = decode(data, found)
    except (LookupError, UnicodeError):
        raise UsageError(f"{path} cannot be read as {found or 'text'}. Save it as UTF-8, or give --encoding.") from None
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text)
    table = _from_json(path, text) if is_json else _from_delimited(path, text, keys)
    if not encoding and not (found or "utf").lower().startswith(("utf", "ascii")):
        sample = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)
        reading = f", which gives {sample[0]!r}" if sample else ""
        table.notes.append(f"{path} is not UTF-8. It was read as {found}{reading}; --encoding names another.")
    return table


def detect_encoding(data: bytes) -> str | None:
    """None if the bytes are not text."""
    return chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]


def decode(data: bytes, encoding: str | None) -> str:
    return data.decode(encoding or "utf-8").lstrip("\ufeff").rstrip("\x1a")


def delimited_rows(path: Path, text: str) -> list[list[str]]:
    """Every line's cells, with no header looked for and no line refused.

    The delimiter is the one that gives the most lines the same number of cells.
    """

    def regularity(mark: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in islice(_split(text, mark), _HEADER_SEARCH_LINES) if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    candidates, text = _delimiters(path, text)
    return [cells for _, cells in _split(text, max(candidates, key=regularity), skipinitialspace=True)]


def _header_score(cells: list[str], keys: set[str]) -> tuple[int, int]:
    """How much a line looks like the header: its count of wanted names, then its count of filled cells."""
    return len(keys & set(map(column_key, cells))), sum(bool(cell.strip()) for cell in cells)


def _find_header(lines: Iterable[NumberedLine], keys: set[str]) -> NumberedLine:
    top = list(islice((line for line in lines if any(map(str.strip, line[1]))), _HEADER_SEARCH_LINES))
    best = max(top, key=lambda line: _header_score(line[1], keys), default=(0, []))
    if _header_score(best[1], keys)[0]:
        return best
    # No line has a wanted name. Take the first with more than one cell, since a line of one cell is probably a title.
    return next((line for line in top if _header_score(line[1], keys)[1] > 1), best)


def _tabulate(lines: list[NumberedLine], keys: set[str]) -> Table:
    start, header = _find_header(lines, keys)
    body = [line for line in lines if line[0] > start and any(map(str.strip, line[1])) and line[1] != header]
    used = sorted({place for _, cells in [(0, header), *body] for place, cell in enumerate(cells) if cell.strip()})
    columns = [header[place].strip() if place < len(header) else "" for place in used]
    return Table(columns, [(n, [cells[place] if place < len(cells) else None for place in used]) for n, cells in body])


def _from_workbook(path: Path, data: bytes, keys: set[str], sheet: str | None) -> Table:
    from webhand.files.xlsx import Uncalculated, read_sheets

    sheets = {title: list(enumerate(rows, 1)) for title, rows in read_sheets(data, str(path)).items()}
    if sheet is not None and sheet not in sheets:
        raise UsageError(f"{path} has no sheet {sheet!r}. It has {', '.join(map(repr, sheets))}.")
    tables = {title: _tabulate(lines, keys) for title, lines in sheets.items() if sheet in (None, title)}
    scores = {title: _header_score(table.columns, keys)[0] for title, table in tables.items() if table.rows}
    best = [title for title in scores if scores[title] == max(scores.values())]
    if len(best) > 1 and scores[best[0]] == len(keys):
        raise UsageError(f"{path} has rows on the sheets {' and '.join(map(repr, best))}. Choose one with --sheet.")
    table = tables[best[0]] if best else max(tables.values(), key=lambda one: len(one.columns), default=Table([], []))
    for number, cells in table.rows:
        if any(isinstance(cell, Uncalculated) for cell in cells):
            raise UsageError(f"{path}, row {number}: a formula has no value yet. Open the file in Excel and save it.")
        cells[:] = [cell or "" for cell in cells]  # a workbook does not store the empty cells at a row's end
    return table


def _split(text: str, delimiter: str, **options: bool) -> Iterator[NumberedLine]:
    csv.field_size_limit(2**31 - 1)
    reader, start = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, **options), 1  # type: ignore[arg-type]
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise UsageError(f'line {start}: a quotation mark is not closed. Inside a value, write it as "".') from None


def _delimiters(path: Path, text: str) -> tuple[str, str]:
    """The delimiters that the file may have, and its text without Excel's `sep=` line."""
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.IGNORECASE):
        return hint[1], text[hint.end() :]
    return "\t" + _DELIMITERS if path.suffix.lower() in (".tsv", ".tab") else _DELIMITERS, text


def _from_delimited(path: Path, text: str, keys: set[str]) -> Table:
    candidates, text = _delimiters(path, text)
    headers = {mark: _find_header(_split(text, mark), keys)[1] for mark in candidates}
    scores = {mark: _header_score(header, keys) for mark, header in headers.items()}
    best = [mark for mark in scores if scores[mark] == max(scores.values())]
    if len(best) > 1 and scores[best[0]][1] > 1 and candidates[0] != "\t":
        raise UsageError(f"{path}: both {best[0]!r} and {best[1]!r} could part the columns. Add a first line `sep=;`.")
    header = headers[best[0]]
    delimiter = best[0] if len(header) > 1 else "\x1f"  # in a file of one column, a comma is part of the value
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    try:
        lines = list(_split(text, delimiter, strict=True, skipinitialspace=padded))
    except UsageError as error:
        raise UsageError(f"{path}, {error}") from None
    start = _find_header(lines, keys)[0]
    for number, cells in lines:
        if number > start and any(map(str.strip, cells[len(header) :])):
            raise UsageError(
                f"{path}, line {number} has {len(cells)} values, and the header on line {start} has {len(header)}. "
                f"Put quotation marks around a value that holds {delimiter!r}."
            )
    return _tabulate(lines, keys)


class _NumberText(str):
    """A JSON number, kept as it was written so that 1.10 does not become 1.1."""


def _json_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json_text(name)}: {_json_text(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_json_text, value))}]"
    return str(value) if isinstance(value, _NumberText) else json.dumps(value, ensure_ascii=False)


def _from_json(path: Path, text: str) -> Table:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            raise UsageError(f"{path}, line {number} has one key twice. Keep the one that is meant.")
        return record

    decoder = json.JSONDecoder(
        parse_float=_NumberText, parse_int=_NumberText, parse_constant=_NumberText, object_pairs_hook=unique
    )
    records: list[tuple[int, dict[str, str]]] = []
    names: dict[str, str] = {}
    start, end, number = 0, 0, 1
    while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        number, start = number + text.count("\n", start, blank.end()), blank.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}.") from None
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise UsageError(f'{path}, line {number} is not an object, such as {{"name": "Ada"}}.')
            record = {}
            for name, cell in item.items():
                column = names.setdefault(column_key(name), name)  # "Name" and "name" are the same column
                cell = "" if cell is None else str(cell) if isinstance(cell, str) else _json_text(cell)
                record[name if column in item else column] = cell
            records += [(number, record)] * bool(record)
    columns = list(dict.fromkeys(name for _, record in records for name in record))
    return Table(columns, [(number, [record.get(name) for name in columns]) for number, record in records])
