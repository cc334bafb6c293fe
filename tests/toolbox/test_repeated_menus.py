"""A menu or footer that the reader has seen on another page is folded."""

import pytest

MENU = "<ul>" + "".join(f"<li><a href=/part{n}>Department {n}</a>" for n in range(12)) + "</ul>"


@pytest.fixture
def open_page(box, site):
    async def open_page(path, html):
        return (await box.call("goto", {"url": site.page(html, path)})).text

    return open_page


async def test_a_menu_is_listed_once_and_still_works_by_name(open_page, box, site):
    assert "Department 7" in await open_page("/one", f"{MENU}<h1>One</h1>")
    for path in ("/two", "/three", "/four", "/five", "/six", "/seven"):
        text = await open_page(path, f"{MENU}<h1>{path}</h1>")
        assert f'(12 as before, link "Department 0" to link "Department 11": target by name)\n# {path}' in text
    assert (await box.call("click", {"target": 'link "Department 7"'})).ok
    assert site.seen("/part7")


async def test_a_snapshot_shows_it_again_and_so_does_a_page_after_the_reader_forgot(open_page, box):
    await open_page("/one", MENU)
    await open_page("/two", MENU)
    assert "Department 7" in (await box.call("snapshot")).text
    box.formatter.forget()
    assert "Department 7" in await open_page("/three", MENU)


async def test_fields_and_controls_that_a_name_does_not_identify_keep_their_refs(open_page):
    menu = MENU.replace("<li><a href=/part6>", "<li><input aria-label=Search><li><a href=/part6>")
    await open_page("/one", menu)
    text = await open_page("/two", f"{menu}<h1>Two</h1><a href=/other>Department 3</a>")
    assert "11 as before" in text and '] textbox "Search"' in text and text.count('] link "Department 3"') == 2


@pytest.mark.parametrize("row", ["<tr><td>{}", "<p>{} costs 5 euros", "<p>{} Paid"])
async def test_data_that_two_pages_share_is_not_folded(open_page, row):
    rows = "".join(row.format(f"<a href=/{name}>Order {name}</a>") for name in "ABCDEFGH")
    html = f"<table>{rows}</table>" if "<tr>" in row else rows
    await open_page("/one", html)
    assert '] link "Order D"' in await open_page("/two", html)


async def test_a_reader_that_takes_over_has_not_seen_the_earlier_pages(open_page, box):
    await open_page("/one", MENU)
    await open_page("/two", "<h1>No menu</h1>")
    await box.formatter.view()
    assert "Department 7" in await open_page("/three", MENU)
