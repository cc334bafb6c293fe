"""The program that parses one file: `python -m webhand.files.worker PATH [PAGE]`. It prints one JSON object.

It is a process of its own, so that a file which hangs or crashes a parser costs only that process.
"""

import base64
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from webhand.errors import UsageError

Block = list[list[str]]
"""Rows of cells. A block whose rows all have one cell is plain text."""

TIME_LIMIT = 20  # seconds
_MOST_MEMORY = 2 * 2**30  # bytes
_MOST_PAGES = 500
_MOST_CHARACTERS = 5_000_000
_LARGEST = {"PDF": 100 * 2**20, "workbook": 10 * 2**20, "text": 5 * 2**20}  # bytes


def parse(path: Path, page: int | None) -> dict[str, Any]:
    """The file's `blocks`; or, with `page`, that page's `png` and `texts`."""
    with path.open("rb") as file:
        start = file.read(1024)
    is_pdf = start.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in start)
    kind = "PDF" if is_pdf else "workbook" if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else "text"
    if (size := path.stat().st_size) > _LARGEST[kind]:
        raise UsageError(f"{path} is too large to read: {size:,} bytes, and the limit is {_LARGEST[kind] >> 20} MiB.")
    if path.suffix.lower() == ".pdf" and not is_pdf:
        raise UsageError(f"{path} is damaged, or is not a PDF: it starts with {start[:60]!r}.")
    if page is not None:
        if not is_pdf:
            raise UsageError(f"{path} is not a PDF, so it has no page to picture. Leave out `page`.")
        return _picture(path, page)
    blocks, length = [], 0
    for block in {"PDF": _pdf_blocks, "workbook": _workbook_blocks, "text": _text_blocks}[kind](path):
        blocks.append(block)
        if (length := length + sum(len(cell) + 1 for row in block for cell in row)) > _MOST_CHARACTERS:
            raise UsageError(f"{path} is too large to read: it has over {_MOST_CHARACTERS:,} characters.")
    return {"blocks": blocks}


def _picture(path: Path, number: int) -> dict[str, Any]:
    from webhand.files import pdf

    document = pdf.open_pdf(path)
    if not 1 <= number <= len(document):
        raise UsageError(f"{path} has no page {number}. Its pages are 1 to {len(document)}.")
    picture = pdf.picture(pdf.load_page(document, number - 1))
    return {"png": base64.b64encode(picture.png).decode(), "texts": picture.texts}


def _pdf_blocks(path: Path) -> Iterator[Block]:
    from webhand.files import layout, pdf

    document = pdf.open_pdf(path)
    if (count := len(document)) > _MOST_PAGES:
        raise UsageError(
            f"{path} is too large to read: it has {count:,} pages, and the limit is {_MOST_PAGES}. "
            "`page` gives one page as a picture."
        )
    for number in range(1, count + 1):
        page = pdf.load_page(document, number - 1)
        blocks = layout.arrange(pdf.text_runs(page))
        page.close()
        if count > 1:
            yield [[f"# Page {number} of {count}"]]
        yield from blocks or [[[f"(This page has no text, and may be a scan. See it with page={number}.)"]]]


def _workbook_blocks(path: Path) -> Iterator[Block]:
    from webhand.files.xlsx import Uncalculated, read_sheets

    if not (data := path.read_bytes()).startswith(b"PK"):
        raise UsageError(f"{path} is an encrypted or old Office file. Only an xlsx with no password can be read.")
    for title, rows in read_sheets(data, str(path)).items():
        yield [[f"# Sheet: {title}"]]
        yield from _table_blocks(
            [["(formula with no value)" if isinstance(cell, Uncalculated) else cell for cell in row] for row in rows]
        )


def _text_blocks(path: Path) -> Iterator[Block]:
    from webhand.files.table import decode, delimited_rows, detect_encoding

    data = path.read_bytes()
    try:
        text = decode(data, detect_encoding(data))
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path} is not a PDF, CSV, xlsx or text file: it holds NUL or other binary bytes.")
    if path.suffix.lower() in (".csv", ".tsv", ".tab"):
        yield from _table_blocks(delimited_rows(path, text))
    else:
        yield [[line] for line in text.splitlines()]


def _table_blocks(rows: list[list[str]]) -> Iterator[Block]:
    """The titles above a table, and the table, without its empty rows and columns."""
    rows = [row for row in ([cell.strip() for cell in row] for row in rows) if any(row)]
    start = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
    used = sorted({at for row in rows[start:] for at, cell in enumerate(row) if cell})
    yield [["".join(row)] for row in rows[:start]]
    yield [[row[at] if at < len(row) else "" for at in used] for row in rows[start:]]


def main() -> None:
    if sys.platform != "win32":
        import resource

        # The limit on time ends this process even if its parent has gone. macOS refuses the one on memory.
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: 2 * TIME_LIMIT, resource.RLIMIT_DATA: _MOST_MEMORY}
        for kind, limit in limits.items():
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (limit, limit))
    path = Path(sys.argv[1])
    try:
        answer = parse(path, int(sys.argv[2]) if sys.argv[2:] else None)
    except UsageError as error:
        answer = {"error": str(error)}
    except OSError as error:
        answer = {"error": f"{path} cannot be read: {error.strerror}."}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
