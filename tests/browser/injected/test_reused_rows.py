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
    "age": ("1·min·ago,Ann 2·min·ago,Bob", "7·min·ago,Ann 8·min·ago,Bob"),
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


ITEMS = {
    "a form in a row": "<li><b class=n>NAME</b><form><button>Remove</button></form></li>",
    "a card in two parts": "<div><p class=n>NAME</p><p>In stock <button>Remove</button></p></div>",
    "spans": "<span><b class=n>NAME</b><button>Remove</button></span>",
    "buttons alone": "<li><button class=n>NAME</button><button>Remove</button></li>",
    "slots": "<p><template shadowrootmode=open><slot></slot><button>Remove</button></template><b class=n>NAME</b></p>",
}
RENAME = "names => document.querySelectorAll('.n').forEach((el, at) => el.textContent = names[at])"


@pytest.mark.parametrize("case", ITEMS)
async def test_a_recycled_item_gets_new_refs(show, case):
    page = await show("".join(ITEMS[case].replace("NAME", name) for name in ("Ann", "Bob", "Cy")))
    buttons = await page.query(name="Remove")
    await page.evaluate(RENAME, ["Bob", "Cy", "Di"])
    for button in buttons:
        with pytest.raises(StaleRefError):
            await page.click(button)
    assert not {button.ref for button in buttons} & {button.ref for button in await page.query(name="Remove")}


async def test_a_button_among_others_may_change_its_words(show):
    page = await show("<li><button class=n>Play</button><li><button class=n>Mute</button>")
    play, _ = (await page.snapshot()).elements
    await page.evaluate(RENAME, ["Pause", "Mute"])
    assert (await page.element(play.ref)).name == "Pause"


@pytest.mark.parametrize(("other", "lasts"), [("Help", True), ("Step 2", False)])
async def test_a_number_in_a_box_counts_unless_it_numbers_the_boxes(show, other, lasts):
    page = await show(f"<p><b class=n>Step 1</b><button>More</button><p><b class=n>{other}</b><button>Go</button>")
    ref = (await page.snapshot()).elements[0].ref
    await page.evaluate(RENAME, ["Step 3", other])
    assert ((await page.snapshot()).elements[0].ref == ref) is lasts
