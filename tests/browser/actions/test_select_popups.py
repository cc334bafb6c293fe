"""`select` in popups that are not plain lists, and in those that stay open."""

import pytest

FLOAT = "hidden style='position:absolute;background:#fff'"
GRID = """<div role=row><span role=gridcell>Leek</span> <span role=gridcell>Vegetable</span></div>
    <div role=row><span role=gridcell>Lemon</span> <span role=gridcell>Fruit</span></div>"""
BOXES = "<label><input type=checkbox checked> Red</label><br><label><input type=checkbox> Blue</label>"
TICKED = "[...document.querySelectorAll(':checked')].length"


@pytest.mark.parametrize("link", ["aria-controls=g", ""])
async def test_an_option_is_chosen_from_a_grid(show, link):
    page = await show(f"""<input id=f role=combobox aria-haspopup=grid {link} oninput='g.hidden = false'>
        <div id=g role=grid {FLOAT} onclick='f.value = event.target.innerText; g.hidden = true; picked = 1'>{GRID}</div>
        <div role=grid style='margin-top:99px' onclick='picked = 2'>{GRID}</div>""")
    await page.select("#f", "Lemon")
    assert await page.evaluate("[f.value, picked]") == ["Lemon", 1]


async def test_a_popup_of_checkboxes_is_closed_but_not_its_dialog(show):
    page = await show(f"""<dialog id=d style='height:200px'><button id=b onclick='p.hidden = !p.hidden'>Colours</button>
        <div id=p {FLOAT}>{BOXES}</div></dialog><script>d.showModal()</script>""")
    await page.select("#b", ["Red", "Blue"])
    assert await page.evaluate(f"[{TICKED}, p.hidden, d.open]") == [2, True, True]


async def test_a_popup_with_an_apply_button_is_left_open(show):
    page = await show(f"""<button id=b onclick='p.hidden = !p.hidden'>Colours</button>
        <div id=p {FLOAT}>{BOXES}<button>Apply</button></div>""")
    assert "still open" in (await page.select("#b", "Blue")).text
    assert await page.evaluate(f"[{TICKED}, p.hidden]") == [2, False]


@pytest.mark.parametrize("opened_before", [False, True])
@pytest.mark.parametrize("keys", ["onkeydown='toggle()'", ""], ids=["escape", "click"])
async def test_a_multiple_choice_is_closed(show, keys, opened_before):
    page = await show(f"""<div id=c role=combobox tabindex=0 aria-controls=p onclick='toggle()' {keys}>Colours</div>
        <div id=p role=listbox {FLOAT} onmousedown='return false' onclick='event.target.ariaSelected = true'>
        <p role=option>Red<p role=option>Blue</div>
        <script>const toggle = () => c.ariaExpanded = !(p.hidden = !p.hidden)</script>""")
    if opened_before:
        await page.click("#c")
    await page.select("#c", ["Red", "Blue"])
    assert await page.evaluate("[p.querySelectorAll('[aria-selected]').length, p.hidden]") == [2, True]
