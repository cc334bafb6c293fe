"""Every datum stands in its own column, in `view.tables` and in what `read` gives."""

import pytest

HEAD = "<table><tr><th>A<th>B<th>C"
CASES = {
    "spans": (
        """<table><tr><th rowspan=2>Area<th colspan=2>Sales<th rowspan=2>Note<tr><th>Q1<th>Q2
        <tr><td rowspan=2>North<td>1<td>2<td>x<tr><td>3<td>4<td>y
        <tr><td>South<td colspan=2 rowspan=2>none<td>z<tr><td>West<td>q<tr><td>All<td colspan=3>10</table>""",
        ["Area,Sales,,Note ,Q1,Q2, North,1,2,x ,3,4,y South,none,,z West,,,q All,10,,"],
    ),
    "a span to the section's end, past a hidden row": (
        f"{HEAD}<tbody><tr><td>a<td rowspan=0>b<td>c<tr hidden><td>x<tr><td>d<td>f<tbody><tr><td>g<td>h</table>",
        ["A,B,C a,b,c d,,f g,h,"],
    ),
    "a title over all columns": ("<table><tr><th colspan=2>T<tr><td>a<td>b</table>", ["T, a,b"]),
    "a tall cell": (f"{HEAD}<tr><td>a<td><p style='height:200px'>b</p><td>c</table>", ["A,B,C a,b,c"]),
    "a table in a cell": (f"{HEAD}<tr><td>a<td><table><tr><td><td>b</table><td>c</table>", ["A,B,C a,b,c"]),
    "two tables": (f"{HEAD}<tr><td>a<td>b<td>c</table><table><tr><td>d<td>e</table>", ["A,B,C a,b,c", "d,e"]),
    "headings in a table of their own": (f"{HEAD}</table><table><tr><td>a<td>b<td>c</table>", ["A,B,C a,b,c"]),
    "flexible rows": (f"<style>tr {{display:flex}}</style>{HEAD}<tr><td>a<td><td>c</table>", ["A,B,C a,,c"]),
    "roles": (
        """<div role=table><p role=row><b role=cell aria-colspan=2>A</b><b role=cell>C</b>
        <p role=row><b role=cell>a</b><b role=cell>b</b><b role=cell>c</b></div>""",
        ["A,,C a,b,c"],
    ),
}


def tables_in(view):
    rows = [block.splitlines() for block in "\n".join(line.text for line in view.lines).split("\n\n")]
    return [[[cell.strip() for cell in row.split("|")[1:-1]] for row in one if "---" not in row] for one in rows]


@pytest.mark.parametrize("case", CASES)
async def test_the_columns_of(show, case):
    html, tables = CASES[case]
    expected = [[row.split(",") for row in table.split()] for table in tables]
    page = await show(html)
    assert (await page.snapshot()).tables == (await page.snapshot(budget=None)).tables == expected
    assert tables_in(await page.read()) == expected


async def test_a_span_counts_when_its_cell_is_above_the_view(show):
    page = await show(f"{HEAD}<tr><td rowspan=900>a" + "<td>second of three<td>third<tr>" * 900)
    await page.evaluate("scrollTo(0, 12000)")
    assert (await page.snapshot()).tables[0][0] == ["", "second of three", "third"]


async def test_a_cell_of_several_lines_keeps_its_column(show):
    text = " ".join(["word"] * 400)
    page = await show(f"{HEAD}<tr><td>a<td>{text}<td>c</table>")
    assert (await page.snapshot()).tables == [[["A", "B", "C"], ["a", text, "c"]]]
    [[_, *rows]] = tables_in(await page.read())
    assert [" ".join(column).strip() for column in zip(*rows, strict=True)] == ["a", text, "c"]
