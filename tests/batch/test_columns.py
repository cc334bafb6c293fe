"""Files as people save them."""

from datetime import date, datetime, time

import openpyxl
import pytest

from webhand.batch.columns import placeholders, read_rows
from webhand.errors import UsageError

WANTED = ["first_name", "code"]
PEOPLE = [{"first_name": "José", "code": "007"}, {"first_name": "Müller, Jörg", "code": "1.10"}]
CSV = 'first_name,code\nJosé,007\n"Müller, Jörg",1.10\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="rows.csv", wanted=WANTED, **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_rows(path, wanted, **options).variables())

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        *(CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        CSV.replace("\n", "\r"),
        "First Name;CODE\r\nJosé;007\r\nMüller, Jörg;1.10",
        "sep=|\nfirst_name|code\nJosé|007\nMüller, Jörg|1.10",
        "first-name\t Code \nJosé\t007\nMüller, Jörg\t1.10",
        'first_name, code\nJosé, 007\n"Müller, Jörg", 1.10',
        "Sign-ups, May, final;;;\n\n;first_name;;code\n;;;\n;José;;007\n\n;Müller, Jörg;;1.10\n;;;\n",
        '{"First Name": "José", "code": "007"}\n\n{"Code": 1.10, "first_name": "Müller, Jörg"}',
    ],
)
def test_every_spelling_gives_the_same_rows(read, content):
    assert read(content) == PEOPLE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no rows"),
        ("first_name,code\n", "no rows below"),
        ("name,code\nAda,1", "no column for %first_name%. Its columns are 'name', 'code'"),
        ("First Name,FIRST NAME,code\nA,B,1", "more than one column for %first_name%"),
        ("first_name,code\nAda,1\nLovelace, Ada,2", "line 3 has 3 values"),
        ("first_name,code\nAda,1\nTotal", "line 3 has no value for %code%"),
        ("first_name,code\nAda,1\nBob,2\nTotal,3", "line 4 looks like totals"),
        ("first_name,code\n,(kg)\nAda,1", "line 2 looks like units"),
        ('first_name,code\n"Ada,1\nBob,2', "line 2: a quotation mark"),
        ('{"first_name": "Ada", "code": 1}\n{"first_name": "Bob"}', "line 2 has no value for %code%"),
        ('{"first_name": "Ada", "code": 1}\n{"first_name"', "line 2 is not valid JSON"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_a_fault_is_named(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


def test_in_a_file_of_one_column_a_comma_is_text(read):
    assert read("Guests\nname\nLovelace, Ada\n", wanted=["name"]) == [{"name": "Lovelace, Ada"}]


def test_other_columns_are_variables_where_they_can_be(read):
    rows = read("code,2024,Price (€),,Password,status\n1,a,b,c,d,e", wanted=["code"], secrets=["password"])
    assert rows == [{"code": "1", "price": "b", "status": "e"}]


def test_an_escape_in_an_address_is_no_variable():
    assert placeholders("https://shop.example/caf%C3%A9s%20/%DATE%?q=%id%") == ["DATE", "id"]


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        ("007", "@", "007"),
        (7, "000", "007"),
        (7.0, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (1.1, "0.00", "1.10"),
        (1.005, "0.00", "1.005"),
        (-1234.5, '#,##0.00\\ "€"', "-1234.50"),
        (0.075, "0.0%", "7.5%"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (4915112345678, "0.00E+00", "4915112345678"),
        (True, "General", "TRUE"),
        (date(2027, 2, 1), "mm-dd-yy", "2027-02-01"),
        (date(2027, 2, 1), "dd\\.mm\\.yyyy", "01.02.2027"),
        (datetime(2027, 2, 1, 15, 4), "d mmm yyyy h:mm AM/PM", "1 Feb 2027 3:04 PM"),
        (time(9, 5), "hh:mm", "09:05"),
    ],
)
def test_a_workbook_gives_values_as_typed(read, value, style, text):
    book = workbook(People=[["Title"], [], ["Code"], [value]])
    book["People"]["A4"].number_format = style
    assert read(book, "rows.xlsx", ["code"]) == [{"code": text}]


def test_the_sheet_is_the_one_with_the_columns_and_is_never_guessed(read):
    may, june, notes = [WANTED, ["Ada", "1"]], [WANTED, ["Bob", "2"]], [["Notes"], ["None"]]
    assert read(workbook(Notes=notes, May=may), "rows.xlsx")[0]["first_name"] == "Ada"
    assert read(workbook(May=may, June=june), "rows.xlsx", sheet="June")[0]["first_name"] == "Bob"
    with pytest.raises(UsageError, match=r"'May' and 'June'\. Choose one with --sheet"):
        read(workbook(May=may, June=june), "rows.xlsx")


def test_a_formula_without_a_value_is_not_taken_for_empty(read):
    with pytest.raises(UsageError, match="row 2: a formula"):
        read(workbook(May=[WANTED, ["Ada", "=1+1"]]), "rows.xlsx")
