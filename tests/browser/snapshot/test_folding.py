"""Like controls and empty cells take little room, and rows that are drawn again alike keep their refs."""

import pytest

from webhand.errors import StaleRefError

CELL = "<div onclick='window.day = {n}' style='width:10px;height:1px;padding:1px;cursor:pointer'></div>"
RECT = "<rect x={x} y={y} width=4 height=4 fill=#{n:06} style='cursor:pointer' onclick='window.day = {n}' />"


@pytest.mark.parametrize(
    ("around", "cell", "count"), [("<svg width=900 height=90>{}</svg>", RECT, 900), ("{}", CELL, 60)]
)
async def test_a_run_of_like_controls_is_one_line_and_each_can_be_clicked(show, around, cell, count):
    cells = "".join(cell.format(n=n, x=n // 7 * 5, y=n % 7 * 5) for n in range(count))
    page = await show(around.format(cells) + "<p><a href=/new>New</a>")
    view = await page.snapshot()
    assert view.lines[0].text.endswith(f"and {count - 1} more alike, [e2] to [e{count}]")
    assert len(view.lines) == 2 and view.whole and len(view.elements) == count + 1
    await page.click("e41")
    assert await page.evaluate("window.day") == 40


async def test_like_controls_are_not_folded_across_a_text_or_another_state(show):
    boxes = "<input type=checkbox aria-label=Seat>" * 12
    page = await show(f"{boxes}<input type=checkbox aria-label=Seat checked>{boxes} Aisle {boxes}")
    text = (await page.snapshot()).text
    assert text.count("and 11 more alike") == 3 and '[e13] checkbox "Seat" checked' in text and "Aisle [e26]" in text


async def test_a_row_is_not_padded_with_empty_cells(show):
    page = await show(f"<table><tr><td>A<td><td>B{'<td>' * 7}<tr><td>C{'<td>' * 8}<td>D</table>")
    view = await page.snapshot()
    assert [line.text for line in view.lines] == ["A | | B", "C | (8 empty) | D"]
    assert view.tables == [[["A", "", "B", *[""] * 7], ["C", *[""] * 8, "D"]]]


ROW = "<tr><td>Item ${n}<td><button onclick='window.deleted = ${n}'>Delete</button>"
CARD = "<div><p>Item ${n}<p><button onclick='window.deleted = ${n}'>Delete</button></div>"


def redrawing(row, then):
    return f"""<h1 id=subject>Order 1</h1><button onclick="{then}; draw()">Refresh</button><p id=note></p>
        <{"table" if row is ROW else "div"} id=list></{"table" if row is ROW else "div"}><script>
        let items = [1, 2, 3, 4, 5, 6];
        const draw = () => list.innerHTML = items.map(n => `{row}`).join(''); draw()</script>"""


@pytest.mark.parametrize("row", [ROW, CARD])
@pytest.mark.parametrize("then", ["note.textContent = 'Refreshed'", "items.unshift(9)"])
async def test_rows_that_are_drawn_again_alike_are_no_change_and_keep_their_refs(show, row, then):
    page = await show(redrawing(row, then))
    fourth = (await page.snapshot()).elements[4]
    outcome = await page.click("e1")
    assert "Item 4" not in outcome.text and fourth.ref not in outcome.text
    await page.click(fourth.ref)
    assert await page.evaluate("window.deleted") == 4


@pytest.mark.parametrize(
    "then", ["subject.textContent = 'Order 2'", "items = [7, 8, 9, 4, 10, 11]", "items.splice(3, 1)"]
)
async def test_a_ref_does_not_pass_to_a_row_of_another_subject_or_list(show, then):
    page = await show(redrawing(ROW, then))
    fourth = (await page.snapshot()).elements[4]
    await page.click("e1")
    with pytest.raises(StaleRefError):
        await page.click(fourth.ref)
