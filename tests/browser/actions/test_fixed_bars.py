"""A target is scrolled clear of fixed and sticky bars."""

import pytest

BARS = """<header style='position:fixed;inset:0 0 auto;height:80px;background:#ccc'>Shop</header>
    <footer style='position:fixed;inset:auto 0 0;height:60vh;background:#ccc'>Cookies</footer>"""
SPACE = "<div style='height:2000px'></div>"
BUTTON = "<button id=b onclick='top.sent = true'>Order</button>"
CELL = "<div style='flex:none;width:{}px;background:#ccc;{}'>Cell</div>"
PAGES = {
    "between bars": BARS + SPACE + BUTTON + SPACE,
    "in a pane": f"{BARS}<main style='height:95vh;overflow:auto'>{SPACE}{BUTTON}{SPACE}</main>",
    "in a frame": f'{BARS}{SPACE}<iframe srcdoc="{BUTTON}"></iframe>{SPACE}',
    "between frozen columns": "<div style='display:flex;width:600px;overflow:auto'>"
    + CELL.format(400, "position:sticky;left:0")
    + CELL.format(900, "")
    + BUTTON
    + CELL.format(900, "")
    + CELL.format(100, "position:sticky;right:0"),
}


@pytest.mark.parametrize("layout", PAGES)
async def test_a_target_is_scrolled_into_the_gap(show, layout):
    page = await show(PAGES[layout])
    await page.click("#b")
    assert await page.evaluate("sent")


async def test_a_target_half_under_a_bar_is_pressed_in_its_middle(show):
    page = await show(f"{BARS}{SPACE}<div id=b style='height:60px' onclick='y = event.offsetY'>Order</div>{SPACE}")
    await page.evaluate("scrollTo(0, b.offsetTop - 40)")
    await page.click("#b")
    assert await page.evaluate("y") == pytest.approx(30, abs=2)
