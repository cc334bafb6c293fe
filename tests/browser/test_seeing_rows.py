"""A ref never comes to mean another row, and outlasts changes within its own."""

import pytest

from webhand.errors import StaleRefError

# Writes into the same elements, as a framework does with a list that has no keys.
PAGE = """<table id=t></table><script>
function draw(rows) {
  rows.forEach((texts, at) => {
    const row = t.rows[at] ?? t.insertRow();
    if (!row.cells.length) row.innerHTML = '<td>'.repeat(texts.length) + '<td>CONTROL';
    texts.forEach((text, column) => row.cells[column].textContent = text);
  });
}</script>"""

SAME = {
    "quantity": ("Mug,1 Pot,1", "Mug,2 Pot,1"),
    "quantity first": ("1,Mug,€4 3,Pot,€9", "2,Mug,€8 3,Pot,€9"),
    "status": ("Ann,Open Bob,Open", "Ann,Closed Bob,Open"),
    "status first": ("Open,Ann Open,Bob Closed,Cy", "Closed,Ann Open,Bob Closed,Cy"),
    "status after a number": ("1042,Pending 1043,Pending", "1042,Shipped 1043,Pending"),
    "counter": ("Inbox(3) Sent(1)", "Inbox(4) Sent(1)"),
}
OTHER = {
    "shifted": ("Ann,Open Bob,Open Cy,Open", "Bob,Open Cy,Open Di,Open"),
    "next page": ("Row1 Row2", "Row3 Row4"),
    "rank stays": ("1,Ann 2,Bob", "1,Cy 2,Di"),
    "rank stays, names repeat": ("1,Ann 2,Ann 3,Bob", "1,Cy 2,Di 3,Di"),
    "only the number differs": ("1042,Pending 1043,Shipped", "1044,Pending 1045,Shipped"),
    "short numbers": ("1,Pending 2,Pending", "3,Pending 4,Pending"),
    "same first name": ("Ann,Lee Ann,Roe", "Ann,Poe Ann,Doe"),
    "sorted": ("Ann,1 Bob,2", "Bob,2 Ann,1"),
}


async def redraw(show, change, control):
    page = await show(PAGE.replace("CONTROL", control))
    before, after = ([row.split(",") for row in rows.split()] for rows in change)
    await page.evaluate("rows => draw(rows)", before)
    ref = (await page.snapshot()).elements[0].ref
    await page.evaluate("rows => draw(rows)", after)
    return page, ref


@pytest.mark.parametrize("case", SAME)
async def test_a_ref_outlasts_a_change_of(show, case):
    page, ref = await redraw(show, SAME[case], "<button>Remove</button>")
    assert (await page.element(ref)).ref == ref == (await page.snapshot()).elements[0].ref


@pytest.mark.parametrize(
    "control", ["<button>Remove</button>", "<a href=#remove>Remove</a>", "<a href=/remove>Remove</a>"]
)
@pytest.mark.parametrize("case", OTHER)
async def test_a_recycled_row_gets_new_refs(show, case, control):
    page, ref = await redraw(show, OTHER[case], control)
    with pytest.raises(StaleRefError):
        await page.click(ref)
    assert (await page.snapshot()).elements[0].ref != ref
    with pytest.raises(StaleRefError):
        await page.click(ref)
