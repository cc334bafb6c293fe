"""Sliders and spinbuttons that the page draws itself."""

import pytest

ARIA = "id=s aria-valuemin=0 aria-valuemax=200 aria-valuenow=50"
KEYS = """<script>s.onkeydown = (e) => { const by = {ArrowUp: 1, ArrowDown: -1}[e.key] ?? 0;
    requestAnimationFrame(() => s.ariaValueNow = +s.ariaValueNow + by) }</script>"""
POINTER = """<script>s.onpointerdown = () => onpointermove = (e) => {
      const box = track.getBoundingClientRect();
      s.ariaValueNow = Math.round(200 * Math.max(0, Math.min(1, SHARE))) };
    onpointerup = () => onpointermove = null</script>"""


@pytest.mark.parametrize(
    "html",
    [
        f"<svg><g role=slider tabindex=0 {ARIA}><circle cx=75 cy=28 r=10 /></g></svg>",
        f"<div role=spinbutton tabindex=0 {ARIA}>Guests</div>",
    ],
    ids=["svg", "spinbutton"],
)
async def test_keys_set_the_value(show, html):
    page = await show(html + KEYS)
    assert (await page.fill("#s", "47")).faithful
    assert await page.evaluate("s.ariaValueNow") == "47"


@pytest.mark.parametrize(
    ("size", "share"),
    [
        ("width:400px", "(e.x - box.left) / box.width"),
        ("width:400px", "(box.right - e.x) / box.width"),
        ("width:20px;height:400px", "(box.bottom - e.y) / box.height"),
    ],
    ids=["horizontal", "reversed", "vertical"],
)
async def test_a_slider_that_takes_no_keys_is_dragged(show, size, share):
    thumb = f"<div role=slider {ARIA} style='width:20px;height:20px'></div>"
    page = await show(
        f"<input id=other type=range><div id=track style='margin:50px;{size}'>{thumb}</div>"
        + POINTER.replace("SHARE", share)
    )
    await page.evaluate("other.focus()")
    assert (await page.fill("#s", "137")).faithful
    assert await page.evaluate("[s.ariaValueNow, other.value, onpointermove]") == ["137", "50", None]
    assert "to 200, not 900" in (await page.fill("#s", "900")).text
