"""Files as text, and files that cannot be read."""

import io
import sys
from datetime import date

import openpyxl
import pytest

from tests.support.pdfs import pdf
from webhand.errors import UsageError
from webhand.files import reading

TABLE = "| Name | Amount |\n|---|---|\n| Zoë Müller | 1,50 |\n| Bo | 2 |"
ENCRYPTED = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


@pytest.fixture
def read(tmp_path):
    async def read(name, data):
        (path := tmp_path / name).write_bytes(data)
        return await reading.file_text(path)

    return read


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.csv", 'Name,Amount\nZoë Müller,"1,50"\nBo,2\n'.encode(), TABLE),
        ("a.csv", "May, 2027\r\n\r\nName;Amount\r\nZoë Müller;1,50\r\nBo;2".encode("cp1252"), f"May, 2027\n\n{TABLE}"),
        ("a.tsv", "Name\tAmount\nZoë Müller\t1,50\nBo\t2".encode("utf-16"), TABLE),
        ("a.csv", b'a,b\n"x|y","1\n2",3', "| a | b |  |\n|---|---|---|\n| x\\|y | 1 2 | 3 |"),
        ("notes", b"One, two\r\n\r\n  three", "One, two\n\n  three"),
        ("empty.csv", b"", ""),
    ],
)
async def test_text_and_delimited_files(read, name, data, text):
    assert await read(name, data) == text


async def test_every_sheet_of_a_workbook_is_a_table(read):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Due", "Sum"])
    book.active.append([date(2027, 3, 1), "=1+1"])
    book.create_sheet("Notes").append(["Paid"])
    book.save(data)
    table = "| Due | Sum |\n|---|---|\n| 2027-03-01 | (formula with no value) |"
    assert await read("download", data.getvalue()) == f"# Sheet: Sheet\n\n{table}\n\n# Sheet: Notes\n\nPaid"


async def test_a_pdfs_table_is_read_by_position_and_keeps_its_empty_cells(read):
    columns = [(400, 700, "Sum"), (400, 680, "9 €"), (400, 660, "3 €"), (250, 700, "Note"), (250, 660, "On sale")]
    names = [(50, 700, "Item"), (50, 680, "Blue mug"), (50, 660, "Tea"), (50, 750, "Invoice 7")]
    assert await read("a.pdf", pdf(columns + names, [])) == (
        "# Page 1 of 2\n\nInvoice 7\n\n| Item | Note | Sum |\n|---|---|---|\n| Blue mug |  | 9 € |\n"
        "| Tea | On sale | 3 € |\n\n# Page 2 of 2\n\n(This page has no text, and may be a scan. See it with page=2.)"
    )


@pytest.mark.parametrize("matrix", ["0 1 -1 0 595 0", "0 -1 1 0 0 842", "-1 0 0 -1 595 842"])
async def test_text_that_is_drawn_turned_is_read_upright(read, matrix):
    cells = [(50, 400, "Due date"), (300, 400, "1 May"), (50, 380, "Total"), (300, 380, "12.50")]
    stream = f"{matrix} cm " + " ".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in cells)
    assert await read("a.pdf", pdf(stream)) == "| Due date | 1 May |\n|---|---|\n| Total | 12.50 |"


@pytest.mark.parametrize(
    ("name", "data", "error"),
    [
        ("a.pdf", pdf([(9, 9, "x")])[:90], "damaged PDF"),
        ("a.pdf", pdf([], trailer=ENCRYPTED), "is encrypted"),
        ("a.pdf", b"<html>Please log in", "not a PDF.*Please log in"),
        ("a.pdf", pdf(*[[]] * 501), "501 pages"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a PDF, CSV, xlsx or text file"),
        ("a.txt", b"x" * (5 * 2**20 + 1), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_file_that_cannot_be_read_says_why(read, name, data, error):
    with pytest.raises(UsageError, match=error):
        await read(name, data)


@pytest.mark.parametrize(
    ("code", "error"), [("import os; os._exit(139)", "failed"), ("import time; time.sleep(600)", "took over")]
)
async def test_a_parser_that_dies_or_hangs_is_an_error(read, monkeypatch, code, error):
    monkeypatch.setattr(reading, "_WORKER", [sys.executable, "-c", code])
    if error == "took over":
        monkeypatch.setattr(reading, "TIME_LIMIT", 0.2)
    with pytest.raises(UsageError, match=error):
        await read("a.pdf", b"")
