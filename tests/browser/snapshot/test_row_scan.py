"""Lists that draw only the rows in view."""

import pytest

from webhand.browser.snapshot import row_scan
from webhand.errors import IncompleteRowsError

LIST = """<h1>People</h1><div id=pane style="{pane}">
<div id=list style="height:{count}00px;position:relative"></div></div>
<script>
const scroller = pane.style.height ? pane : document.documentElement;
function draw() {{
  const first = Math.min(Math.max(Math.floor(scroller.scrollTop / 100) - 1, 0), {last});
  list.innerHTML = Array.from({{length: Math.min(12, {count} - first)}}, (_, at) =>
    `<div class=p style="position:absolute;height:100px;top:${{(first + at) * 100}}px">
    <b>Person ${{(first + at) >> 1}}</b><p>Oslo</div>`
  ).join("");
}}
addEventListener("scroll", () => setTimeout(draw, {delay}), true);
draw();
</script>"""
PANE = "height:400px;overflow:auto"


@pytest.mark.parametrize(("pane", "delay"), [(PANE, 0), (PANE, 120), ("", 0)])
async def test_all_rows_are_read_and_the_list_is_scrolled_back(show, pane, delay):
    page = await show(LIST.format(pane=pane, count=80, last=80, delay=delay))
    await page.evaluate("scroller.scrollTop = 1500, draw()")
    assert [row.lines[0] for row in await page.rows()] == [f"Person {n // 2}" for n in range(80)]
    assert await page.evaluate("scroller.scrollTop") == 1500
    with pytest.raises(IncompleteRowsError):
        (await page.tree()).rows()


async def test_rows_that_never_come_are_an_error(show, monkeypatch):
    monkeypatch.setattr(row_scan, "DRAW_TIMEOUT", 0.5)
    page = await show(LIST.format(pane=PANE, count=80, last=10, delay=0))
    with pytest.raises(IncompleteRowsError, match="not all"):
        await page.rows()
    assert await page.evaluate("pane.scrollTop") == 0


async def test_a_grid_that_counts_more_rows_than_it_has_is_incomplete_unless_it_has_pages(show):
    grid = "<table role=grid aria-rowcount=90><tr><th>Name<th>Town<tr><td>Ann<td>Oslo<tr><td>Bo<td>Rome</table>"
    with pytest.raises(IncompleteRowsError):
        await (await show(grid)).rows()
    assert len(await (await show(grid + "<button>Next page</button>")).rows()) == 2


async def test_an_ordinary_list_that_scrolls_is_whole(show):
    rows = "".join(f"<tr><td>Row {n}<td>x" for n in range(60))
    page = await show(
        f"<div style='{PANE}'><table>{rows}</table></div>"
        f"<div style=display:flex><p style=height:9000px>Aside</p><div><table aria-label=B>{rows}</table></div></div>"
    )
    tree = await page.tree()
    assert len(tree.rows()) == len(tree.rows('table "B"')) == 60
