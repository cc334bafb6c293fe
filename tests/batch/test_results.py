import csv
import io
import json
from pathlib import Path

import pytest

from webhand.batch.results import RowResult, Status, render
from webhand.files.table import Table


def written(name, columns, cells, output):
    return render(
        Path(name), Table(columns, [(2, cells)]), [RowResult(Status.SUCCESS, output, None, 0.5)], str
    ).decode()


@pytest.mark.parametrize(
    ("text", "guarded"),
    [
        *((text, True) for text in ("=1+1", " =A1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-1e1+A1")),
        *((text, False) for text in ("-5", "-1,234.50", "+4915112345", "a=b", 'two\n"lines"')),
    ],
)
def test_text_stays_text_in_a_spreadsheet(text, guarded):
    header, row = csv.reader(io.StringIO(written("out.csv", [text], [text], text)))
    assert [header[0], row[0], row[2]] == ["'" * guarded + text] * 3


def test_no_column_is_lost_to_one_of_the_same_name():
    line = written("out.jsonl", ["status", "input_status", "a", "a", ""], list("12345"), {"total": "=1\ud800"})
    assert json.loads(line) == {
        "input_input_status": "1",
        "input_status": "2",
        "a": "3",
        "input_a": "4",
        "column_5": "5",
        "status": "success",
        "output": {"total": "=1\ud800"},
        "error": None,
        "cost": 0.5,
    }
