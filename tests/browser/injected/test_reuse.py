"""In any layout, a ref acts on the record that it was shown with, and outlasts harmless changes."""

import random

import pytest

from tests.support.acting import user as user
from webhand.errors import StaleRefError

# Patches the page in place, as a framework does when it has no keys.
PATCH = """<div id=root></div><script>
function patch(old, fresh) {
  [...fresh.childNodes].forEach((node, at) => {
    const mine = old.childNodes[at];
    if (!mine) return old.append(node.cloneNode(true));
    if (mine.nodeName != node.nodeName) return mine.replaceWith(node.cloneNode(true));
    if (node.nodeType == 3) return mine.data = node.data;
    for (const name of new Set([...mine.getAttributeNames(), ...node.getAttributeNames()]))
      node.hasAttribute(name) ? mine.setAttribute(name, node.getAttribute(name)) : mine.removeAttribute(name);
    patch(mine, node);
    if ('value' in node && node.matches('input,select,textarea')) mine.value = node.value;
  });
  while (old.childNodes.length > fresh.childNodes.length) old.lastChild.remove();
}
function draw(html) { patch(root, Object.assign(document.createElement('div'), {innerHTML: html})) }
</script>"""
DELETE = "<button class=it>Delete</button>"
GRID = "<div style='display:grid;grid-template-columns:repeat(4,auto)'>{}</div>"

# A list's wrapper and one of its rows. `@` is the control under test.
LISTS = {
    "table": ("<table><tr><th>Name<th>State<th>Qty<th>{}</table>", "<tr><td>{name}<td>{state}<td>{qty}<td>@"),
    "table of inputs": ("<table>{}</table>", "<tr><td><input value={name}><td>{state}<td><input value={qty}><td>@"),
    "items of inputs": ("<ul>{}</ul>", "<li><input value={name}> @</li>"),
    "boxes of inputs": ("{}", "<div><label>Name <input value={name}></label>@</div>"),
    "text areas": ("{}", "<div>@<textarea>{name}</textarea></div>"),
    "editable cells": ("<table>{}</table>", "<tr><td contenteditable=true>{name}<td>{qty}<td>@"),
    "selects": ("<ul>{}</ul>", "<li><select><option>{name}</select>@</li>"),
    "pictures": ("{}", "<div><img alt={name} width=20 height=20>@</div>"),
    "names on buttons": ("<table>{}</table>", "<tr><td><button>{name}</button><td>Member<td>@"),
    "cards": ("{}", "<div class=card><div><h3>{name}</h3><p>{state}</p></div><div><i>{qty} left</i>@</div></div>"),
    "forms": ("{}", "<form onsubmit='return false'><input name=id value={name}>@</form>"),
    "grid": (GRID, "<span>{name}</span><span>{state}</span><span>{qty}</span>@"),
    "grid of cells": (GRID, "<div>{name}</div><div>{state}</div><div>€{qty}</div><div>@</div>"),
    "grid with headings": (
        GRID.format("<b>Name</b><b>State</b><b></b><b></b>{}"),
        "<p>{name}<p>{state}</p><button>Edit</button>@",
    ),
    "grid, control first": (GRID, "@<span>{name}</span><span>{state}</span><span>{qty}</span>"),
    "grid, control between": (GRID, "<span>{qty}</span>@<span>{name}</span><span>{state}</span>"),
    "definitions": ("<dl>{}</dl>", "<dt>{name}</dt><dd>{state} @</dd>"),
    "headings and paragraphs": ("{}", "<h3>{name}</h3><p>{qty} in stock</p>@"),
    "lines": ("{}", "{name} @<br>"),
    "flat inputs": ("{}", "<input value={name}>@"),
}
NAMES = ["Ann", "Bob", "Cyd", "Dee", "Eli", "Fay", "Gus", "Hal", "Ivy", "Jon", "Kim", "Lou"]
STATES = ["Open", "Pending", "Shipped"]


async def draw(page, html):
    await page.evaluate("html => draw(html)", html.replace("@", DELETE))


async def refs(page):
    return [element.ref for element in await page.query(".it")]


async def lasts(page, ref):
    try:
        await page.element(ref)
    except StaleRefError:
        return False
    return True


@pytest.mark.parametrize("layout", LISTS)
async def test_through_random_changes_a_ref_keeps_its_record(show, layout):
    wrapper, row = LISTS[layout]
    chance, page = random.Random(layout), await show(PATCH)
    rows = [{"name": name, "state": "Open", "qty": 1} for name in NAMES[:4]]
    owners, before = {}, []
    for drawn in ["none", *chance.sample(["edit", "edit", "insert", "remove", "shuffle", "replace"] * 3, 18)]:
        change = "insert" if drawn == "remove" and len(rows) == 1 else drawn
        at = chance.randrange(len(rows))
        new = {
            "name": chance.choice([n for n in NAMES if all(n != r["name"] for r in rows)]),
            "state": "Open",
            "qty": 1,
        }
        if change == "edit":
            rows[at] |= {"state": chance.choice(STATES), "qty": chance.randrange(1, 20)}
        elif change == "shuffle":
            chance.shuffle(rows)
        elif change != "none":
            rows[at : at + (change != "insert")] = [] if change == "remove" else [new]
        await draw(page, wrapper.format("".join(row.format(**one) for one in rows)))
        now = await refs(page)
        for ref, one in zip(now, rows, strict=True):
            assert owners.setdefault(ref, one["name"]) == one["name"], (change, rows)
        assert change != "edit" or now == before, rows
        before = now


ADDRESS = "<p><label>Street <input name=street></label><p><label><input class=it name={}> {}</label>"
# A page, and the texts that fill its gaps before and after.
OTHER_SUBJECT = {
    "mail, toolbar above": (
        "<div><div>@<button>Reply</button></div><div><h2>{}</h2><p>Hello</p></div></div>",
        "Lunch",
        "Tax",
    ),
    "mail with no heading": ("<div>@</div><div><p>From: {}</p><p>{}</p></div>", "Ann|See you", "Bob|Call me"),
    "toolbar with a caption": ("<div><b>Actions</b>@</div><article><h2>{}</h2></article>", "Lunch", "Tax"),
    "beside a long list": ("<ul>" + "<li><a href=#>Mail</a>" * 40 + "</ul><div>@</div><h2>{}</h2>", "Lunch", "Tax"),
    "review card": ("<h1>Review</h1><div><p>{}</p><p>Wants a refund</p>@</div>", "Ann", "Bob"),
    "under a fixed heading": ("<div><h2>Review</h2><p>{}</p>@</div><div><h2>Help</h2><p>Ask</p></div>", "Ann", "Bob"),
    "order number": ("<p>Order {}</p>@", "1042", "1043"),
    "number in its own element": ("<p>Ticket <b>{}</b></p>@", "7", "8"),
    "numbered heading": ("<h2>Claim {}</h2>@", "7", "8"),
    "table of details": ("<table><tr><th>Name<td>{}<tr><th>Town<td>Rome</table>@", "Ann", "Bob"),
    "list of details": ("<dl><dt>Name<dd>{}<dt>Town<dd>Rome</dl>@", "Ann", "Bob"),
    "form's values": (
        "<form><p><label>Name <input value={}></label><p><label>Town <input value=Rome></label><p>@</form>",
        "Ann",
        "Bob",
    ),
    "form in a table": (
        "<table><tr><td>Name<td><input value={}><tr><td>Note<td><input class=it></table>",
        "Ann",
        "Bob",
    ),
    "empty field under a name": (
        "<h2>{}</h2><form><h3>Address</h3><label>Street <input class=it></label></form>",
        "Ann",
        "Bob",
    ),
    "same row, other customer": ("<h2>{}</h2><ul><li>Mug @<li>Pot <button>Delete</button></ul>", "Ann", "Bob"),
    "dialog": ("<dialog open><p>Delete {}?</p>@</dialog>", "Ann", "Bob"),
    "one card displayed": ("<p {}>Ann</p><p {}>Bob</p>@", "|hidden", "hidden|"),
    "sender and recipient swapped": ("<p>From <b>{}</b> to <b>{}</b></p>@", "Ann|Bob", "Bob|Ann"),
    "page's own key": ("<div data-id={}><p>Untitled</p>@</div><hr>", "7", "8"),
    "link's address": ("<a class=it href=/delete/{}>Delete</a>", "7", "8"),
    "link with one address": ("<h2>{}</h2><a class=it href=/mail/delete>Delete</a>", "Lunch", "Tax"),
    "far down a long page": ("<p>Terms</p>" * 40 + "<div>{}</div>@", "Ann", "Bob"),
    "next question": ("<label>{} <input class=it name=answer></label><label>Note <input></label>", "Age?", "Town?"),
    "the only field's label": ("<label>{} <input class=it name=answer></label>", "Age", "Town"),
    "another field in its place": (ADDRESS, "state|State", "phone|Phone"),
    "labels of numbered fields": (ADDRESS, "qty0|Ann", "qty0|Bob"),
    "labels of fields that share a name": (ADDRESS, "street|Ann", "street|Bob"),
    "a checkbox's label": (ADDRESS.replace("class", "type=checkbox class"), "pick|Ann", "pick|Bob"),
    "name in a script's link": ("<a href=#>{}</a> @", "Ann", "Bob"),
    "amounts alone differ": ("<ul><li>Ann <b>€{}</b>@<li>Ann <b>€{}</b><button>Delete</button></ul>", "5|9", "9|5"),
}
RESULTS = "<table><tr><th>Name<th>Town<tr><td>{}<td>Rome<tr><td>{}<td>Oslo</table>"
SAME_SUBJECT = {
    "total": ("<h2>Cart ({})</h2><p>{}</p><p>Total: €{}</p>@", "1|1 item|9.50", "2|2 items|1,019.00"),
    "status": ("<h2>Order 7</h2><p>{}</p>@", "Pending", "Shipped"),
    "status by its markup": ("<h2>Ann</h2><span class=badge>{}</span>@", "Gold", "Silver"),
    "status in another language": (
        "<ul><li>Ann <i>{}</i>@<li>Bob <i>Offen</i><button>Delete</button></ul>",
        "Offen",
        "Fertig",
    ),
    "counter": ("<p>Count: <b>{}</b></p><p>Clicked {} times</p>@", "99|99", "100|100"),
    "calculator": ("<h1>Calculator</h1><div>{}</div>@", "123", "1234"),
    "clock and age": ("<h2>Ann</h2><p>{}</p><p>{}</p>@", "11:59 AM|just now", "12:00 PM|1 minute ago"),
    "message appears": ("<h2>Ann</h2><div>{}</div><label>Mail <input></label>@", "", "<p>That looks odd</p>"),
    "message goes": ("<h2>Ann</h2><div>{}</div><label>Mail <input></label>@", "<p>That looks odd</p>", ""),
    "message changes": ("<label>Mail <input></label><p>{}</p>@", "Mail is required", "Invalid address"),
    "toast": ("<div role=status>{}</div><h2>Ann</h2>@", "Welcome", "Good work"),
    "result line": ("<h2>Fruit</h2>@<p>{}</p>", "Apple", "Pear"),
    "own label": ("<h2>Song</h2><button class=it>{}</button>", "Start", "Halt"),
    "own label, drawn": ("<h2>Song</h2><span class=it onclick=''>{}</span>", "Start", "Halt"),
    "own label in a grid": ("<b>Ann</b><button class=it>{}</button><b>Bob</b><button>Halt</button>", "Start", "Halt"),
    "field's label": (ADDRESS, "region|State", "region|Province"),
    "another field's label": (ADDRESS.replace("class=it", "") + "@", "zip|ZIP code", "zip|Postcode"),
    "field's label in a table": (
        "<table><tr><td><label for=z>{}</label><td><input id=z class=it><tr><td><label>Town <input></label></table>",
        "State",
        "Province",
    ),
    "required mark": ("<h2>Address</h2><label>{} <input class=it></label>", "Phone (optional)", "Phone *"),
    "switch's label": ("<h2>Settings</h2><label><input type=checkbox class=it> {}</label>", "Alerts off", "Alerts on"),
    "a link's label": ("<h2>Ann</h2><a href=#>{}</a> @", "Watch", "Unwatch"),
    "a summary's label": ("<details open><summary>{}</summary>@</details>", "More details", "Fewer details"),
    "links' labels in a row": (
        "<table><tr><td>Ann<td><a href=# class=it>{}</a><td><a href=#>{}</a><tr><td>Bob<td><a href=#>Edit</a></table>",
        "Edit|Lock",
        "Save|Cancel",
    ),
    "own label among drawn buttons": (
        "<div class=it onclick=''><span>{}</span></div><div onclick=''><span>Share</span></div>",
        "Start",
        "Stop",
    ),
    "another button's label": ("<h2>Song</h2><button>{}</button>@", "Start", "Halt"),
    "drawn list's choice": ("<h2>Ann</h2><div role=combobox>{}</div>@", "Apple", "Pear"),
    "pager": ("<div>{}</div><div>{}</div><button class=it>Next ›</button>", "Ann|Bob", "Cyd|Dee"),
    "pager's link": ("<a class=it href=?page={}>Next</a>", "2", "3"),
    "filter": ("<input class=it placeholder=Filter><h3>{}</h3><h3>{}</h3>", "Ann|Bob", "Cyd|Dee"),
    "unnamed field over results": ("<input class=it><div><div>{}</div><div>{}</div></div>", "Ann|Bob", "Cyd|Dee"),
    "button under a table": (RESULTS + "<button class=it>Weiter</button>", "Ann|Bob", "Cyd|Dee"),
    "tab": ("<button role=tab class=it>One</button><div><h2>{}</h2></div>", "First", "Second"),
    "menu": ("<nav>@</nav><main><h1>{}</h1></main>", "Ann", "Bob"),
    "row beside a pane": ("<ul><li>Ann @<li>Bob <button>Delete</button></ul><div><h2>{}</h2></div>", "Ann", "Bob"),
    "another section": ("<section><p>{}</p></section><section><h2>Ann</h2>@</section>", "Rain", "Sun"),
}


@pytest.mark.parametrize("case", [*OTHER_SUBJECT, *SAME_SUBJECT])
async def test_a_ref_lasts_as_long_as_its_subject(show, case):
    html, before, after = (OTHER_SUBJECT | SAME_SUBJECT)[case]
    page = await show(PATCH)
    await draw(page, html.format(*before.split("|")))
    [ref] = await refs(page)
    await page.evaluate("() => { window.it = document.querySelector('.it') }")
    await draw(page, html.format(*after.split("|")))
    assert await page.evaluate("it.isConnected")
    assert await lasts(page, ref) is (case in SAME_SUBJECT)
    assert (await refs(page) == [ref]) is (case in SAME_SUBJECT)


@pytest.mark.parametrize("between", ["Bob", "", "Loading…"])
async def test_views_that_the_model_never_saw_do_not_renew_a_ref(user, between):
    await user.open("<div><p id=who>Ann</p><button onclick='window.gone = who.innerText'>Delete</button></div>")
    ref, page = await user.ref("Delete"), await user.box.browser.tab()
    for text in (between, "Bob"):
        await user.js(f"who.textContent = '{text}'")
        await page.snapshot()
    assert "stale" in await user.fail("click", target=ref)
    assert await user.js("window.gone") is None
    await user.do("click", target=await user.ref("Delete"))
    assert await user.js("window.gone") == "Bob"


EDITED = {
    "row": "<ul><li><input id=f value=Ann HANDLER>@<li><input value=Bob><button>Delete</button></ul>",
    "flat row": "<input id=f value=Ann HANDLER>@<input value=Bob><button>Delete</button>",
    "form": "<h2>Customer</h2><label>Name <input id=f value=Ann HANDLER></label>@",
}
FORMATS = {
    "as typed": "",
    "capitals": "oninput='value = value.toUpperCase()'",
    "rewritten on leaving": "onblur='value = `Robert Roe`'",
}


@pytest.mark.parametrize("handler", FORMATS)
@pytest.mark.parametrize("layout", EDITED)
async def test_typed_text_keeps_a_ref_until_the_page_replaces_it(show, layout, handler):
    page = await show(EDITED[layout].replace("HANDLER", FORMATS[handler]).replace("@", DELETE))
    [ref] = await refs(page)
    await page.fill("#f", "bert roe" if handler == "capitals" else "rr")
    await page.click(ref)
    assert await refs(page) == [ref]
    await page.evaluate("f.value = 'Zoe'")
    assert not await lasts(page, ref)


@pytest.mark.parametrize(("label", "same"), [("Title", True), ("Search", False)])
async def test_a_heading_may_repeat_an_edit_but_not_a_search(show, label, same):
    page = await show(f"<input id=f aria-label={label} oninput='h.innerText = value'><h2 id=h>Ann</h2>{DELETE}")
    [ref] = await refs(page)
    await page.fill("#f", "Bobby")
    assert await lasts(page, ref) is same


async def test_choosing_an_option_keeps_the_refs_of_its_row(show):
    rows = (f"<li><select id={name}><option>{name}<option>Zoe</select>{DELETE}" for name in NAMES[:3])
    page = await show("".join(rows))
    before = await refs(page)
    await page.select("#Ann", "Zoe")
    assert await refs(page) == before
