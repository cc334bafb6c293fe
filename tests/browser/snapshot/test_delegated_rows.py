"""Rows and options under one listener, and the empty lists that they can be dropped in."""

import pytest

from tests.support.viewing import lines_of

LISTEN = "<script>box.addEventListener('click', (event) => hit = event.target.textContent)</script>"
EACH = ['@clickable "Red"', '@clickable "Green"', '@clickable "Blue"']


def colours(start):
    return "".join(f"<{start}>{name}</{start.split()[0]}>" for name in ("Red", "Green", "Blue"))


LISTS = {
    "a list": f"<ul id=box>{colours('li')}</ul>",
    "plain boxes": f"<div id=box>{colours('div')}</div>",
    "a cursor that they inherit": f"<div id=box style='cursor:pointer'>{colours('div class=option')}</div>",
    "a list in wrappers": f"<div id=box><div><ul>{colours('li')}</ul></div></div>",
}


@pytest.mark.parametrize("html", LISTS.values(), ids=LISTS)
async def test_each_row_has_its_own_ref(show, html):
    page = await show(html + LISTEN)
    assert await lines_of(page) == EACH
    await page.click((await page.snapshot()).elements[0])
    assert await page.evaluate("hit") == "Red"
    assert [row.text for row in await page.rows()] == ["Red", "Green", "Blue"]


CASES = {
    "a table": (
        "<table id=box><tr><th>Name<th>Size<tr><td>a.md<td>1<tr><td>b.md<td>2</table>",
        ["Name | Size", "@clickable a.md | 1", "@clickable b.md | 2"],
    ),
    "rows with links": ("<ul id=box><li><a href=/a>A</a> new<li><a href=/b>B</a></ul>", ['@link "A" new', '@link "B"']),
    "one card": ("<div id=box><h3>Mug</h3><div>Blue</div><div>$4</div></div>", ['@clickable "Mug Blue $4"']),
    "one row of cells": (f"<div id=box style='display:flex'>{colours('div')}</div>", ['@clickable "Red Green Blue"']),
    "an empty sortable list": ("<h3>Done</h3><ul id=box style='height:50px'></ul>", ["### Done", '@dropzone "Done"']),
    "an empty column like a full one": (
        """<style>.cards {min-height: 50px}</style><i id=box></i><div><b>Done</b><div class=cards></div></div>
        <div><b>Open</b><div class=cards><p draggable=true>Call</div></div><div style='height:50px'></div>""",
        ["Done", '@dropzone "Done"', "Open", '@draggable "Call"'],
    ),
}


@pytest.mark.parametrize(("html", "lines"), CASES.values(), ids=CASES)
async def test_the_view(show, html, lines):
    assert await lines_of(await show(html + LISTEN)) == lines
