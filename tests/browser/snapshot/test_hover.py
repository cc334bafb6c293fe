"""Controls that appear only under the pointer."""

import pytest

from tests.support.viewing import lines_of

ROWS = "".join(
    f"<li>{name} <span class=tools><button onclick=\"edited = '{name}'\">Edit</button></span>"
    for name in ("Ida", "Joe")
)
STYLES = {
    "display": ".tools {display: none} li:hover .tools {display: inline}",
    "visibility": ".tools {visibility: hidden} a, li:hover > .tools {visibility: visible}",
    "a slow fade": "button {opacity: 0; transition: opacity .2s .1s} li:hover button {opacity: 1}",
    "not hovered": "li:not(:hover) .tools {display: none}",
    "nested rules": ".tools {opacity: 0; &:is(:where(li):hover *) { @media (min-width: 1px) {opacity: 100%} } }",
}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
async def test_they_are_shown_and_a_click_hovers_first(show, style):
    page = await show(f"<style>{style}</style><ul style='margin:50px 0 2000px'>{ROWS}</ul>")
    assert await lines_of(page) == ['Ida @button "Edit" on-hover', 'Joe @button "Edit" on-hover']
    assert await page.text() == "Ida\nJoe"
    first = (await page.snapshot()).elements[0]
    await page.click('button "Edit" beside "Joe"')
    assert await page.evaluate("edited") == "Joe"
    await page.evaluate("scrollTo(0, 1000)")
    await page.click(first)
    assert await page.evaluate("edited") == "Ida"


async def test_what_hovering_would_not_show_stays_out(show):
    page = await show(f"<style>.tools {{display: none}} li:hover .tools {{opacity: 1}}</style><ul>{ROWS}</ul>")
    assert await lines_of(page) == ["Ida", "Joe"]


async def test_a_long_menu_is_only_mentioned(show):
    links = "".join(f"<a href=/{n}>Page {n}</a>" for n in range(9))
    page = await show(f"<style>p {{display: none}} nav:hover p {{display: block}}</style><nav>Shop<p>{links}</nav>")
    assert await lines_of(page) == ["Shop menu on-hover"]
    assert await page.text() == "Shop"


async def test_a_sibling_is_hovered_if_the_rule_says_so(show):
    page = await show("""<style>button {display: none} b:hover + button, button:hover {display: inline}</style>
        <p><b>More</b><button onclick="sent = true">Send</button>""")
    await page.click('button "Send"')
    assert await page.evaluate("sent")


async def test_a_control_that_a_listener_shows_is_hovered_for(show):
    page = await show("""<p id=row>Ida <button id=edit hidden onclick="sent = true">Edit</button></p>
        <script>row.onmouseenter = () => edit.hidden = false</script>""")
    await page.click("#edit")
    assert await page.evaluate("sent")
