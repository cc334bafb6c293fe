async def test_a_control_can_be_named_as_the_view_writes_it(box, show, site):
    await show('<label>Title: <input></label><a href=/next>Next "page"</a><button>Go</button><button>Go</button>')
    assert (await box.call("fill", {"target": '"Title:"', "value": "Emma"})).data.value == "Emma"
    assert "2 elements match" in (await box.call("click", {"target": 'button "Go"'})).error
    assert "Nothing matches" in (await box.call("click", {"target": 'button "Title:"'})).error
    await box.call("click", {"target": r'link "Next \"page\""'})
    assert site.seen("/next")


async def test_a_name_matches_without_the_glyph_of_its_icon(box, show, site):
    await show(r'<style>a::before { content: "\f07b" }</style><a href=/sent>Sent</a> <a href=/bills>Invoices</a>')
    await box.call("click", {"target": 'link "Invoices"'})
    assert site.seen("/bills")


async def test_a_view_gives_its_tables_as_cells_and_a_dropdown_alone_all_its_options(show):
    options = "".join(f"<option>Street {number}" for number in range(40))
    page = await show(f"<table><tr><th>Id<th>Tree<tr><td><a href=/7>7</a><td></table><select>{options}</select>")
    view = await page.snapshot()
    assert view.tables == [[["Id", "Tree"], ["7", ""]]] and "Street 39" not in view.text
    assert "Street 39" in (await page.snapshot("select")).text


async def test_find_puts_a_rare_word_before_a_common_one(show):
    page = await show("<p>An archive entry</p>" * 600 + "<p>Extractall</p>")
    assert "Extractall" in (await page.find("archive extractall")).text


async def test_a_page_fills_a_form_from_a_mapping(show):
    page = await show("<label>Name <input id=who></label><label><input type=checkbox id=gift> Gift</label>")
    assert (await page.fill_form({'textbox "Name"': "Ada", "#gift": "true"})).changed
    assert await page.evaluate("[who.value, gift.checked]") == ["Ada", True]
