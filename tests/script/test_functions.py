"""What a script can call, and what it gets back."""

from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel

from webhand import ToolResult, tool

CART = """<h1>Cart</h1><table><tr><th>Name<th>Price<th></tr>
<tr><td><a href=/mug>Blue "XL" mug</a><td>€4<td><button onclick="this.closest('tr').remove()">Remove</button>
<tr><td><a href=/pot>Pot</a><td>€9<td><button onclick="this.closest('tr').remove()">Remove</button></table>
<label>Note <input id=note></label><pre>if x:
    y</pre>"""


class Stock(BaseModel):
    name: str
    price: Decimal
    since: date


async def test_the_readers_give_the_page_as_data(scripted, site):
    user = await scripted(CART)
    assert await user.value('[[row["Name"], row["Price"], row.url] for row in rows()]') == [
        ['Blue "XL" mug', "€4", f"{site.url}/mug"],
        ["Pot", "€9", f"{site.url}/pot"],
    ]
    assert await user.value('[(e.role, e.name, e.text) for e in query(role="link")][1]') == ["link", "Pot", "Pot"]
    assert await user.value("""[exists('link "Pot"'), exists('link "Pan"'), url()]""") == [True, False, f"{site.url}/"]
    assert await user.value('text("pre")') == "if x:\n    y"
    assert "['Name', 'Price'" in await user.fail('rows()[0]["Cost"]')


@pytest.mark.parametrize(
    "target",
    [
        'by("button", "Remove", beside=rows()[0]["Name"])',
        'by("button", "Remove", inside=rows()[0])',
        'query(role="button", inside=rows()[0])[0]',
        """'button "Remove" beside "%product%"'""",
    ],
)
async def test_a_target_can_be_made_from_data_with_quotes_in_it(scripted, target):
    user = await scripted(CART, variables={"product": 'Blue "XL" mug'})
    await user.do(f"click({target})")
    assert await user.value('[row["Name"] for row in rows()]') == ["Pot"]


async def test_an_action_gives_its_outcome(scripted, site):
    user = await scripted(CART)
    await user.do("""first = fill('textbox "Note"', 12.5); type("0"); fill_form({"#note": text("#note") + "!"})""")
    assert await user.value("[first.changed, first.value, first.url, first.attachments]") == [
        True,
        "12.5",
        f"{site.url}/",
        [],
    ]
    assert await user.js("note.value") == "12.50!"


async def test_a_custom_tool_takes_and_gives_json_values(scripted):
    got = []

    @tool(name="list")
    def list_stock(names: list[str], since: date) -> list[Stock]:
        """List the stock."""
        return [Stock(name=name, price=Decimal("1.50"), since=since) for name in names]

    @tool(name="save-rows")
    async def save(rows: list[dict[str, str]]) -> ToolResult:
        """Save rows."""
        got.extend(rows)
        return ToolResult("Saved.", memory="The rows are saved.")

    user = await scripted(CART, tools=[list_stock, save])
    await user.do("import datetime")
    assert await user.value('list(["Mug"], since=datetime.date(2027, 1, 4))') == [
        {"name": "Mug", "price": "1.50", "since": "2027-01-04"}
    ]
    assert (await user.run("save_rows(rows())")).memory == "The rows are saved."
    assert got[1]["Name"] == "Pot"


async def test_a_users_own_tool_keeps_its_name(scripted):
    def query(sql: str) -> str:
        """Ask the database."""
        return sql.upper()

    assert await (await scripted(tools=[query])).value('query("select")') == "SELECT"


async def test_expect_waits_and_quotes_the_page(scripted):
    user = await scripted(
        "<p id=p>Total: €127.00</p><input value=Ada><script>setTimeout(() => p.append(' Paid'), 900)</script>"
    )
    await user.do('expect("paid"); expect("€127.00", "#p")')
    for absent in ("27.00", "Total: €12", "Ada"):
        assert "Total: €127.00 Paid" in await user.fail(f"expect({absent!r}, timeout=0)")


async def test_expect_sees_a_toast_of_the_last_action_only(scripted):
    user = await scripted("""<button
        onclick="t.textContent = 'Saved'; setTimeout(() => t.textContent = '', 300)">Save</button>
        <button>Other</button><p id=t role=status></p>""")
    await user.do("""click('button "Save"'); expect("Saved", timeout=0)""")
    await user.fail("""click('button "Save"'); click('button "Other"'); expect("Saved", timeout=0)""")


async def test_nested_quotes_in_an_f_string_are_checked_like_any_code(scripted):
    user = await scripted(CART)
    code = 'for row in rows():\n    print(f"{row["Name"]}: {"\\n".join([row["Price"]])}")\n'
    assert "Pot: €9" in await user.do(code)
    assert "Line 3" in await user.fail(code + "clik('a')")


async def test_query_takes_a_ref_or_a_named_target_for_its_selector(scripted, site):
    user = await scripted("<a href=/a>Go</a> <a href=/b>Go</a>")
    assert await user.value("""[one.url for one in query('link "Go"')]""") == [f"{site.url}/a", f"{site.url}/b"]
    assert await user.value('query("e2")[0].url') == f"{site.url}/b"


async def test_type_is_pythons_own_for_what_is_not_text(scripted):
    assert await (await scripted("Start")).value("[type(one) == list for one in ([], {})]") == [True, False]


async def test_goto_takes_a_path_on_the_same_site(scripted, site):
    site["/next"] = "Next"
    user = await scripted("Start")
    assert await user.value("goto('/next?n=' + quote('a&b')).url") == f"{site.url}/next?n=a%26b"


async def test_a_bad_target_from_by_raises_at_its_line_and_loses_no_name(scripted):
    user = await scripted("Start")
    assert "Line 2: inside takes a ref" in await user.fail("kept = 1\nby('link', 'Go', inside='#' + 'list')")
    assert await user.value("kept") == 1
