"""States that a person sees at a glance: what is chosen or open, where a shape is, and where the caret is."""

import pytest

from tests.support.viewing import lines_of

CASES = {
    "a tree's rows": (
        """<table role=treegrid><tr role=row id=r1 aria-level=1 aria-expanded=true><td>Inbox<td>2
        <tr role=row aria-level=2 aria-expanded=false><td>Bills<td>1</table>""",
        ["@row expanded Inbox | 2", "@row collapsed level 2 Bills | 1"],
    ),
    "options chosen by a class or a tick box": (
        """<div role=listbox aria-label=Tags><p role=option class="tag is-selected">A<p role=option class=not-selected>B
        <p role=option><input type=checkbox checked aria-hidden=true>C</div>""",
        ['@listbox "Tags"', '@option "A" selected', '@option "B"', '@option "C" selected'],
    ),
    "shapes": (
        """<body style="margin:0"><svg width=400 height=200><g style="cursor:move"><rect width=100 height=40 />
        <text x=10 y=25>Start</text></g><rect x=200 y=100 width=100 height=40 style="cursor:move" />
        <text x=210 y=125>End</text></svg>""",
        ['@draggable "Start" at 50,20 @draggable "End" at 250,120', "End"],
    ),
    "lists in an editor": (
        """<div contenteditable aria-label=Note><p>Buy</p><ol><li>tea<ul><li><p>green</p></ul><li>milk</ol>
        <ol><li data-list=checked>pay</ol></div>""",
        [r'@textbox "Note" = "Buy\n1. tea\n  - green\n2. milk\n[x] pay"'],
    ),
}


@pytest.mark.parametrize(("html", "lines"), CASES.values(), ids=CASES)
async def test_the_view(show, html, lines):
    assert await lines_of(await show(html)) == lines


async def test_a_trees_rows_are_still_data(show):
    page = await show(CASES["a tree's rows"][0])
    assert [list(row.cells.values()) for row in await page.rows()] == [["Inbox", "2"], ["Bills", "1"]]


async def test_the_caret_of_an_editor(show):
    page = await show("<div id=note contenteditable><p>One</p><p>Two</p></div>")
    await page.evaluate("note.focus()")
    for key, state in [
        ("Control+End", "caret at end"),
        ("Home", "caret at start of paragraph 2"),
        ("ArrowLeft", "caret at end of paragraph 1"),
        ("ArrowLeft", "caret after character 2 of paragraph 1"),
        ("Shift+Home", "2 characters selected"),
    ]:
        assert (await page.press(key)).view.elements[0].states == (state,)


async def test_text_in_an_autocomplete_field_is_only_typed_until_an_option_is_chosen(show):
    page = await show("""<input id=city role=combobox aria-label=City oninput="match.hidden = false">
        <p id=match role=option hidden onclick="city.value = 'Oslo'; this.hidden = true">Oslo</p>""")
    assert "no-option-chosen" in (await page.fill("#city", "Oslo")).view.elements[0].states
    assert (await page.click('option "Oslo"')).view.elements[0].states == ()
