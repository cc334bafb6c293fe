"""`rows` on the ways in which pages build tables and lists. The live page and its tree must agree."""

import pytest

from webhand.errors import ActionError

MENU = "<ul>" + "".join(f"<li><a href=/m{n}>Section number {n}</a>" for n in range(15)) + "</ul><h1>Shop</h1>"
GOODS = [("Blue mug", "€5.00"), ("Lamp", "€19.00"), ("Desk", "€120.00")]
CELLS = [{"Name": name, "Price": price} for name, price in GOODS]


def each(template, goods=GOODS):
    return "".join(template.format(*one) for one in goods)


BODY = each("<tr><td>{}<td>{}")
FLEX = "<style>.r{display:flex}.r>*{width:200px}</style>"
GRID = "<div style='display:grid;grid-template-columns:200px 200px'>"
CARD = "<div class=c><h2><a href='/p/{0}'>{0}</a></h2><p>{1}</p><button>Add</button></div>"


@pytest.fixture
def read(show):
    async def read(html, target=None):
        page = await show("<meta charset=utf-8>" + html)
        rows = await page.rows(target)
        assert (await page.tree()).rows(target) == rows
        return rows

    return read


TABLES = {
    "footer": f"<table><thead><tr><th>Name<th>Price<tbody>{BODY}<tfoot><tr><td>All<td>€144</table>",
    "total in the body": f"<table><tr><th>Name<th>Price{BODY}<tr><td>Total<td>€144</table>",
    "bold headings": f"<table><tr><td><b>Name</b><td><b>Price</b>{BODY}</table>",
    "plain headings": f"<table><tr><td>Name<td>Price{BODY}</table>",
    "title and group lines": f"<table><tr><th colspan=2>Stock<tr><th>Name<th>Price<tr><td colspan=2>Home{BODY}</table>",
    "sort marks, filters and hidden text": "<table><thead><tr><th><a href=/s>Name</a> ▲<span style='position:absolute;"
    "clip:rect(0,0,0,0)'>Sort</span><th>Price<i aria-hidden=true>arrow_up</i><th hidden>Id<tr><td><input><td><input>"
    f"<tbody>{BODY}<tr hidden><td>Old<td>€1</table>",
    "overlong span, row of filters": "<table><thead><tr><th>Name<th colspan=40>Price"
    f"<tr><td><input><td><input type=submit value=Search><tbody>{BODY}</table>",
    "header apart": f"<div><table><tr><th>Name<th>Price</table></div><div><table>{BODY}</table></div>",
    "inside a layout table": f"<table><tr><td>Hi<td><table><tr><th>Name<th>Price{BODY}</table><tr><td>A<td>B</table>",
    "fields": "<table><tr><th>Name<th>Price"
    + each("<tr><td><input value='{}'><td><select><option>{}</select>")
    + "</table>",
    "aria": "<div role=grid><div role=row><span role=columnheader>Name</span><span role=columnheader>Price</span></div>"
    + each("<div role=row><span role=gridcell>{}</span><span role=gridcell>{}</span></div>")
    + "</div>",
    "flex rows": f"{FLEX}<div><div class='r head'><div>Name</div><div>Price</div></div>"
    + each("<div class=r><div>{}</div><div>{}</div></div>")
    + "</div>",
    "flex rows, header apart": f"{FLEX}<div class=r><div>Name</div><div>Price</div></div><ul style=padding:0>"
    + each("<li class=r><div>{}</div><div>{}</div>")
    + "</ul>",
    "css grid": f"{GRID}<b>Name</b><b>Price</b>" + each("<div>{}</div><div>{}</div>") + "</div>",
    "css grid with row wrappers": f"{GRID}<div style=display:contents><b>Name</b><b>Price</b></div>"
    + each("<div style=display:contents><div>{}</div><div>{}</div></div>")
    + "</div>",
    "frame": f'<iframe srcdoc="<table><tr><th>Name<th>Price{BODY}</table>"></iframe>',
    "shadow root": f"<div><template shadowrootmode=closed><table><tr><th>Name<th>Price{BODY}</table></template></div>",
}


@pytest.mark.parametrize("kind", TABLES)
async def test_a_table_gives_its_data_by_heading(read, kind):
    assert [row.cells for row in await read(MENU + TABLES[kind])] == CELLS


async def test_grouped_headings_and_spans(read):
    first, second = await read(
        "<table><thead><tr><th rowspan=2>Region<th colspan=2>2024<th colspan=2>2025<tr><th>Q1<th>Plan<th>Q1<th>Actual"
        "<tbody><tr><th rowspan=2>North<td>1<td>2<td>3<td>4<tr><td colspan=2>n/a<td>7<td><input type=checkbox checked>"
    )
    assert first.cells == {"Region": "North", "2024 Q1": "1", "Plan": "2", "2025 Q1": "3", "Actual": "4"}
    assert list(second.cells.values()) == ["North", "n/a", "n/a", "7", "true"]
    assert first["2024 Plan"] == first["plan"] == first[2] == "2"
    with pytest.raises(KeyError, match="'2024 Q1', 'Plan', '2025 Q1'"):
        first["Q1"]


LISTS = {
    "cards": f"<div>{each(CARD)}</div>",
    "cards in a grid": f"{GRID}{each(CARD)}</div>",
    "cards wrapped two at a time": f"{FLEX}<div class=r>{each(CARD, GOODS[:2])}</div>"
    f"<div class=r>{each(CARD, GOODS[2:])}</div>",
    "list": f"<ol>{each('<li>' + CARD)}</ol>",
    "cards that are links": each("<a href='/p/{0}' style=display:block><div>{0}</div><div>{1}</div></a>"),
    "results with no wrappers": "<div>" + each("<h3><a href='/p/{0}'>{0}</a></h3><p>{1}</p>") + "</div>",
    "terms": "<dl>" + each("<dt><a href='/p/{0}'>{0}</a><dd>{1}") + "</dl>",
    "components": each(f"<x-card style=display:block><template shadowrootmode=open>{CARD}</template></x-card>"),
}


@pytest.mark.parametrize("kind", LISTS)
async def test_like_items_are_rows(read, kind):
    rows = await read(MENU + LISTS[kind])
    assert [tuple(row.lines[:2]) for row in rows] == GOODS
    assert rows[1].url.endswith("/p/Lamp") and rows[1].text.startswith("Lamp €19.00")


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Name<th>Price</table>",
        "<table><tr><th>Name<th>Price<tr><td colspan=2>Rien à voir</table>",
        "<table><tr><th>Name<tr><td>No matching records found</table>",
        "<ul><li>No results</ul>",
        f"<p>No results for “x”.</p><h2>Popular</h2><div>{each(CARD)}</div>",
        "<form><div class=f><select><option>id</select> = <input></div><div class=f>By <button>Go</button></div>",
        "<div><p>No products found.</p></div>"
        "<footer><ul><li>Made here <a href=/a>About</a><li>Call <a href=/b>us</a></footer>",
        f"{FLEX}<div><div class='r head'><div>Name</div><div>Price</div></div></div>",
    ],
)
async def test_an_empty_table_has_no_rows(read, html):
    assert await read(MENU + html) == []


async def test_an_empty_basket_in_the_top_bar_does_not_hide_the_list(read):
    assert len(await read(f"<div>No items found in your basket</div>{MENU}<div>{each(CARD)}</div>")) == 3


async def test_a_th_in_a_row_of_data_does_not_make_it_a_header(read):
    box = "<input type=checkbox>"
    rows = await read(f"<table><thead><tr><th>{box}<th>Name<tbody>" + each(f"<tr><td>{box}<th>{{}}"))
    assert [row["Name"] for row in rows] == ["Blue mug", "Lamp", "Desk"]
    rows = await read("<table><tr><th>Notes<td><tr><th>UPC<td>12<tr><th>Tax<td>3")
    assert [(row[0], row[1]) for row in rows] == [("Notes", ""), ("UPC", "12"), ("Tax", "3")]


async def test_a_list_of_one(read):
    assert [row.lines[0] for row in await read(f"{MENU}<ul>{each('<li>' + CARD, GOODS[:1])}</ul>")] == ["Blue mug"]


async def test_a_target_picks_the_list(read):
    html = (
        f"<section><h2>Results</h2><div>{each(CARD, GOODS[:2])}</div></section>"
        "<section><h2>Saved</h2><p>None yet</section>"
        f"<section><h2>Stock</h2><table><caption>Orders</caption><tr><th>Name<th>Price{BODY}</table></section>"
    )
    counts = {'heading "Results"': 2, 'heading "Saved"': 0, 'link "Lamp"': 2, 'heading "Lamp"': 2, None: 3}
    counts |= {'table "Orders"': 3, 'table "Stock"': 3, 'heading "Stock"': 3, 'cell "Desk"': 3, 'region "Results"': 2}
    assert {target: len(await read(html, target)) for target in counts} == counts
    with pytest.raises(ActionError, match="not in a table or list"):
        await read("<button>Go</button>" + html, 'button "Go"')


async def test_five_thousand_rows(read):
    rows = await read(
        "<table><tr><th>Id<th>Name" + "".join(f"<tr><td>{n}<td><a href=/{n}>Item</a>" for n in range(5000))
    )
    assert [row["Id"] for row in rows] == list(map(str, range(5000)))
