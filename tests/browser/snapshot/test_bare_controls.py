"""Controls that say nothing of themselves, as older widget libraries make them."""

import re

import pytest

from tests.support.site import Reply

ICON = Reply(
    '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>',
    headers={"Content-Type": "image/svg+xml"},
)
LISTEN = "<script>box.addEventListener('mousedown', () => {})</script>"
BOX = "width:20px;height:20px"

CASES = {
    "items that their list drags": (
        f"<ul id=box><li style='touch-action:none'>One<li style='touch-action:none'>Two<li>Fixed</ul>{LISTEN}",
        ['@draggable "One"', '@draggable "Two"', "Fixed"],
    ),
    "no listener, no drag": ("<ul><li style='touch-action:none'>One</ul>", ["One"]),
    "one handle for resizing": (
        "".join(f"<div id={way} style='{BOX};cursor:{way}-resize'></div>" for way in ("n", "e", "se", "nw")),
        ['@draggable "se"'],
    ),
    "a lone splitter": (f"<div id=split style='{BOX};cursor:e-resize'></div>", ['@draggable "split"']),
    "swatch": (f"<div class=dot onclick='' style='{BOX};background:teal'></div>", ['@clickable "teal dot"']),
    "background picture": (
        f"<div class=cell onclick='' style='{BOX};background:url(/cross.png)'></div>",
        ['@clickable "cross"'],
    ),
    "sprite": (
        f"<div class=open onclick='' style='{BOX};background:url(/all.png) -20px 0'></div>",
        ['@clickable "open"'],
    ),
    "icon among other classes": (
        f"<button class='x-icon-only' style='{BOX}'><i class='x-icon-up'></i><i class='x-icon-space'></i></button>",
        ['@button "up"'],
    ),
    "wrappers": (
        """<p style="cursor:pointer"><span role=menuitem>Open</span></p>
        <p onclick=""><label><input type=radio>Fast</label></p>
        <p style="cursor:pointer"><b onclick="">Reply</b> <b onclick="">Forward</b></p>""",
        ['@menuitem "Open"', '@radio "Fast"', '@clickable "Reply" @clickable "Forward"'],
    ),
    "an open menu is not a name": (
        "<div id=more onclick=''><b>…</b><ul><li onclick=''>Mute<li onclick=''>Block</ul></div>",
        ['@clickable "more" …', '@clickable "Mute"', '@clickable "Block"'],
    ),
    "an empty control around an empty slot": (
        "Seen<div><template shadowrootmode=open><div role=button><slot></slot></div></template></div>",
        ["Seen"],
    ),
    "cells two levels below their listener": (
        "<div id=box><div><b>31</b>" + " <b style='cursor:pointer'>1</b>" * 5 + f"</div></div>{LISTEN}",
        ["31" + ' @clickable "1"' * 5],
    ),
    "a field in its decoration": (
        "<div onclick=''><input aria-label=Name><i aria-hidden=true style='visibility:hidden'>Name</i></div>",
        ['@textbox "Name"'],
    ),
    "a slider inside its thumb": (
        f"<div style='{BOX}'><input type=range aria-label=Volume style='position:absolute;clip:rect(0 0 0 0)'></div>",
        ['@slider "Volume" = "50" 0..100'],
    ),
    "a label below its field": ("<div><input><div>Genre</div></div>", ['@textbox "Genre"', "Genre"]),
    "a sentence or a table is not a label": (
        """<div><p>Read all of this before you go on.</p><input id=first></div>
        <div><table><tr><td>a<td>b</table><input id=second></div>""",
        ["Read all of this before you go on.", '@textbox "first"', "a | b", '@textbox "second"'],
    ),
}


@pytest.mark.parametrize(("html", "lines"), CASES.values(), ids=CASES)
async def test_the_view(show, html, lines):
    view = await (await show(html)).snapshot()
    assert [re.sub(r"\[e\d+\] ", "@", line.text) for line in view.lines] == lines


async def test_a_text_area_says_that_it_scrolls_and_does(show):
    page = await show("<textarea id=terms>" + "Clause\n" * 50 + "</textarea>")
    [area] = (await page.snapshot()).elements
    assert area.states == ("scrolls down",)
    assert str(area) in (await page.scroll(area, dy=5000)).message
    assert await page.evaluate("terms.scrollTop + terms.clientHeight >= terms.scrollHeight - 1")


async def test_found_text_that_keeps_its_spaces_stands_apart_from_its_ref(show):
    page = await show("<p style='white-space:pre'>Walk the dog</p>")
    assert re.fullmatch(r"\[e\d+\] Walk the dog", (await page.find("dog")).lines[0].text)


async def test_an_icon_is_offered_before_its_picture_has_come(show, site):
    site["/star.svg"] = Reply(hang="before")
    page = await show("<p id=row>Mail</p>")
    await page.evaluate("""row.innerHTML += '<span onclick="" style="content:url(/star.svg)"></span>'""")
    assert [element.name for element in (await page.snapshot()).elements] == ["star"]


async def test_a_click_lands_on_an_icon_that_swaps_its_picture_under_the_pointer(show, site):
    site["/off.svg"], site["/on.svg"] = ICON, Reply(ICON.body, headers=ICON.headers, delay=0.3)
    page = await show(
        """<style>#icon { content: url(/off.svg) } #icon:hover { content: url(/on.svg) }</style>
        <p onclick="clicked.push(event.target.id)" id=row><span id=icon onclick=""></span> Mail</p>
        <script>clicked = []</script>"""
    )
    await page.click("#icon")
    assert await page.evaluate("clicked") == ["icon"]


@pytest.mark.parametrize("restored_on", ["mouseup", "click"], ids=["before the click", "after the click"])
async def test_a_click_lands_on_an_icon_that_loses_its_size_while_it_is_pressed(show, site, restored_on):
    site["/off.svg"], site["/on.svg"] = ICON, Reply(hang="before")
    page = await show(
        f"""<style>#icon {{ content: url(/off.svg) }} #icon.loading {{ content: url(/on.svg) }}</style>
        <p onclick="clicked.push(event.target.id)" id=row style="height:40px"><span id=icon onclick=""></span> Mail</p>
        <script>clicked = []; const restore = () => icon.className = ''
        icon.addEventListener('mousedown', () => icon.className = 'loading', {{once: true}})
        onmouseup = () => '{restored_on}' === 'mouseup' ? restore() : setTimeout(restore, 200)</script>"""
    )
    await page.click("#icon")
    assert await page.evaluate("clicked") == ["icon"]


@pytest.mark.parametrize(("source", "passes"), [("#top", "y > 150"), ("#bottom", "y < 150")])
async def test_a_drag_passes_the_middle_of_its_destination_and_ends_there(show, source, passes):
    page = await show(
        """<style>body { margin: 0; user-select: none } div { height: 100px }</style>
        <div id=top>a</div><div id=middle>b</div><div id=bottom>c</div>
        <script>path = []; onmousemove = onmouseup = (event) => path.push(event.y)
        onmousedown = () => path = []</script>"""
    )
    await page.drag(source, "#middle")
    assert await page.evaluate(f"[path.some((y) => {passes}), path.at(-1)]") == [True, 150]
