"""Pages that are still starting, and pages that only seem to be covered."""

import pytest

from tests.support.site import Reply

FULL = "position:fixed;inset:0;background:white"
SPINNER = """<style>@keyframes turn {to {rotate: 1turn}}</style>
    <div style="width:20px;height:20px;border:solid;animation:turn 1s infinite"></div>"""
STARTS = {
    "blank": "<div id=start></div>",
    "a word": "<p id=start>Loading…</p>",
    "a spinner": f"<div id=start>Acme {SPINNER}</div>",
    "a splash screen": f"<button>Menu</button><div id=start style='{FULL}'>{SPINNER}</div>",
    "menus first": "<a href=/help>Help</a><p id=start>Loading orders...</p>",
}
SHOW = "() => { start.remove(); document.body.append('Three orders') }"


@pytest.mark.parametrize("html", STARTS.values(), ids=STARTS)
async def test_a_navigation_waits_for_the_first_content(browser, site, html):
    page = await browser.tab()
    outcome = await page.goto(site.page(f"{html}<script>setTimeout({SHOW}, 900)</script>"))
    assert "Three orders" in outcome.view.text and not outcome.view.notes


async def test_a_link_waits_for_it_too(show, site):
    site.page(f"<div id=start></div><script>setTimeout({SHOW}, 900)</script>", "/app")
    page = await show("<a href=/app>Open</a>")
    assert "Three orders" in (await page.click("a")).view.text


@pytest.mark.parametrize("start", ["blank", "a splash screen"])
async def test_a_page_that_does_not_start_is_said_to_be_loading(browser, site, monkeypatch, start):
    monkeypatch.setattr("webhand.browser.actions.action.FIRST_CONTENT_TIMEOUT", 0.2)
    site["/data"] = Reply(hang="before")
    page = await browser.tab()
    outcome = await page.goto(site.page(f"{STARTS[start]}<script>fetch('/data')</script>"))
    assert outcome.view.notes == ["The page is still loading. Use wait."]


PLAIN = {
    "an empty page": "<script>1</script>",
    "a short page": "<p>Loading dock 4</p><script>setTimeout(() => {}, 9000)</script>",
    "an application's shell": f"<body onclick=''><p>Needs scripts</p><div style='{FULL}'><button>New</button></div>",
    "a banner as tall as the window": """<div style="position:absolute;inset:0"><h1>Welcome</h1></div>
        <p style="margin-top:110vh"><button>Join</button>""",
}


@pytest.mark.parametrize("html", PLAIN.values(), ids=PLAIN)
async def test_a_page_that_is_neither_loading_nor_covered_has_no_note(show, html):
    view = await (await show(html)).snapshot()
    assert not view.notes and "covered" not in view.text
