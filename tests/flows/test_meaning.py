"""A flow does what its task meant when the data has changed, or fails and says why."""

from pathlib import Path

import pytest
from pydantic import BaseModel

from tests.support.site import Reply
from webhand import tool
from webhand.testing import done


def click(target):
    return "click", {"target": target}


def fill(target, value):
    return "fill", {"target": target, "value": value}


def script(code):
    return "script", {"code": code}


def form(action, button, *fields):
    inputs = "".join(f"<label>{name} <input name={name.lower()}></label>" for name in fields)
    return f"<form method=post action={action}>{inputs}<button>{button}</button></form>"


async def test_a_condition_on_the_price_is_decided_again(flows, site):
    site["/order"] = "<h1>Thank you for your order</h1>"
    site["/lamp"] = f"<p>Price: €12.50</p>{form('/order', 'Order now')}"
    url = site.page("<a href=/lamp>Lamp</a> <a href=/mug>Mug</a>")
    code = """click(by("link", variables["product"]))
price = float(re.findall(r"Price: €([\\d.]+)", text())[0])
if price >= 20:
    done(f"Not ordered: it costs €{price}.")
click('button "Order now"')
expect("Thank you for your order")
done("Ordered.")"""
    task, turns = (
        "Order the %product% if it costs under €20.",
        [click('link "Lamp"'), click('button "Order now"'), done()],
    )
    await flows.record(task, *turns, code=code, url=url, variables={"product": "Lamp"})
    assert len(site.seen("/order")) == 1  # the rehearsal sent nothing
    assert flows.draft.startswith("""click(by("link", variables["product"]))\nclick('button "Order now"')""")
    assert flows.path.read_text() == f'# webhand-flow 2\n# task = "{task}"\n# url = "{url}"\n\n{code}\n'

    site["/mug"] = f"<p>Price: €950</p>{form('/order', 'Order now')}"
    result = await flows.replay(variables={"product": "Mug"})
    assert (result.success, result.output, len(site.seen("/order"))) == (True, "Not ordered: it costs €950.0.", 1)
    result = await flows.replay(variables={"product": "Lamp"})
    assert (result.output, result.usage.requests, len(site.seen("/order"))) == ("Ordered.", 0, 2)


async def test_a_branch_that_the_run_did_not_take_is_replayed(flows, site):
    site["/order"], site["/notify"] = "Thank you", "We will tell you"
    code = """if exists('button "Order"'):
    click('button "Order"')
    expect("Thank you")
else:
    click('button "Notify me"')
    expect("We will tell you")"""
    url = site.page(form("/order", "Order"))
    await flows.record("Order it, or else ask to be notified.", click('button "Order"'), done(), code=code, url=url)
    site.page("Sold out" + form("/notify", "Notify me"))
    result = await flows.replay()
    assert (result.success, result.output, len(site.seen("/order")), len(site.seen("/notify"))) == (True, None, 1, 1)


async def test_someone_who_is_not_a_member_yet_is_added_though_the_recording_added_nobody(flows, site):
    site["/add"] = "Added"
    url = site.page(
        f"<table><tr><th>Name<th>Since<tr><td>Ada<td>2020<tr><td>Cy<td>2021</table>{form('/add', 'Add', 'Name')}"
    )
    code = """if variables["name"] not in [row["Name"] for row in rows()]:
    fill('textbox "Name"', variables["name"])
    click('button "Add"')
    expect("Added")"""
    said = await flows.refusals(
        "Add %name% if they are not a member yet.", done(), codes=["pass", code], url=url, variables={"name": "Ada"}
    )
    assert 'No line reads variables["name"]' in said[0] and said[1] == "Accepted."
    assert (await flows.replay(variables={"name": "Bo"})).success
    assert [request.form for request in site.seen("/add")] == [{"name": "Bo"}]


@pytest.mark.parametrize(
    ("task", "answer", "code", "tomorrow"),
    [
        ("Name the top result.", "Tomato soup", 'done(rows()[0]["Dish"])', "Fish pie"),
        (
            "Name today's dish.",
            "Today it is Lasagne.",
            "done(f\"Today it is {text().split('Today: ')[1]}.\")",
            "Today it is Stew.",
        ),
        (
            "Give the lowest price.",
            "€4.50",
            'done(min((row["Price"] for row in rows()), key=lambda p: float(p[1:])))',
            "€3.00",
        ),
    ],
)
async def test_an_answer_is_read_again_and_may_not_be_fixed(flows, site, task, answer, code, tomorrow):
    def menu(today, *dishes):
        rows = "".join(f"<tr><td>{name}<td>€{price}" for name, price in dishes)
        return site.page(f"<table><tr><th>Dish<th>Price{rows}</table><p>Today: {today}")

    url = menu("Lasagne", ("Tomato soup", "4.50"), ("Fish pie", "9.00"))
    said = await flows.refusals(task, done(answer), codes=[f"done({answer!r})", code], url=url, output=str)
    assert "is returned as" in said[0] and said[1] == "Accepted."
    menu("Stew", ("Fish pie", "3.00"), ("Tomato soup", "4.50"))
    assert (await flows.replay(output=str)).output == tomorrow


async def test_every_page_is_read_after_the_list_has_grown(flows, site):
    class Product(BaseModel):
        name: str
        weight: int

    count = 7

    def listing(request):
        start = int(request.query.get("from", 0))
        items = "".join(f"<tr><td><a href=/item?n={n}>Item {n}</a><td>new" for n in range(count)[start : start + 3])
        return f"<table><tr><th>Name<th>State{items}</table>" + f"<a href=/?from={start + 3}>Next</a>" * (
            start + 3 < count
        )

    site["/"], site["/item"] = listing, lambda request: f"Weight: {int(request.query['n']) * 10} g"
    code = """links = []
while True:
    links += [(row["Name"], row.url) for row in rows()]
    if not exists('link "Next"'):
        break
    click('link "Next"')
products = []
for name, address in links:
    goto(address)
    products.append({"name": name, "weight": int(re.findall(r"(\\d+) g", text())[0])})
done(products)"""
    turns = [
        click('link "Item 1"'),
        ("back", {}),
        click('link "Next"'),
        ("goto", {"url": f"{site.url}/"}),
        script(code),
    ]
    short = code.replace("while True", "for _ in range(2)")
    said = await flows.refusals("List all products.", *turns, codes=[short, code], url=site.url, output=list[Product])
    assert "output has 6 items, and the run's has 7" in said[0] and said[1] == "Accepted."
    assert code in flows.draft
    count = 11
    assert (await flows.replay(output=list[Product])).output == [
        Product(name=f"Item {n}", weight=n * 10) for n in range(11)
    ]


async def test_a_check_fails_when_its_figure_is_another(flows, site):
    url = site.page("Total: €27.00")
    await flows.record("Check that the total is €27.00.", done(), code='expect("Total: €27.00", timeout=0)', url=url)
    site.page("Total: €300.00")
    result = await flows.replay()
    assert not result.success and "line 5" in result.error and "€300.00" in result.error and not result.unconfirmed


async def test_a_refusal_that_shares_a_heading_with_success_is_no_success(flows, site):
    frame = "<h1>Registration</h1><a href=/>Home</a>"
    url, site["/save"] = site.page(frame + form("/save", "Save", "Name")), f"{frame}<p>Welcome aboard"
    steps = """fill('textbox "Name"', variables["name"])\nclick('button "Save"')\n"""
    codes = [steps, steps + 'expect("Registration")', steps + 'expect("Welcome", timeout=0)']
    turns = [fill('textbox "Name"', "%name%"), click('button "Save"'), done()]
    said = await flows.refusals("Register %name%.", *turns, codes=codes, url=url, variables={"name": "Ada"})
    assert ["must expect()" in one for one in said] == [True, True, False]
    site["/save"] = f"{frame}<p>That name is taken"
    result = await flows.replay(variables={"name": "Bo"})
    assert not result.success and result.unconfirmed and "That name is taken" in result.error


async def test_a_success_that_only_adds_a_row_and_a_save_that_fails_late(flows, site):
    site["/add"] = "{}"
    url = site.page("""<table id=t><tr><th>Name<tr><td>Cy</table><label>Name <input id=n></label>
        <button onclick="t.insertRow().insertCell().textContent = n.value;
            fetch('/add', {method: 'POST'})">Add</button>""")
    code = """fill('textbox "Name"', variables["name"])\nclick('button "Add"')\nexpect(variables["name"])"""
    turns = [fill('textbox "Name"', "Ada"), click('button "Add"'), done()]
    await flows.record("Add %name%.", *turns, code=code, url=url, variables={"name": "Ada"})
    assert (await flows.replay(variables={"name": "Bo"})).success
    site["/add"] = Reply("", 500, delay=4)
    result = await flows.replay(variables={"name": "Di"})
    assert not result.success and "HTTP 500" in result.error


async def test_columns_that_the_task_does_not_name_are_not_left_at_the_first_rows_values(flows, site):
    url, site["/save"] = site.page(form("/save", "Save", "Name", "City", "Phone")), "Registered"
    row = {"name": "Ada", "city": "Paris", "phone": "", "id": "r1"}
    lines = [f"""fill('textbox "{name.title()}"', variables["{name}"])""" for name in ("phone", "city", "name")]
    end = ["""click('button "Save"')""", 'expect("Registered")']
    codes = [
        "\n".join([lines[0], """fill('textbox "City"', "Paris")""", lines[2], *end]),
        {"code": "\n".join(lines[1:] + end), "unused": ["id"]},
        {"code": "\n".join(lines + end), "unused": ["id"]},
    ]
    turns = [fill('textbox "Name"', "Ada"), fill('textbox "City"', "Paris"), click('button "Save"'), done()]
    said = await flows.refusals(
        "Register them with the details from this row.", *turns, codes=codes, url=url, variables=row
    )
    assert (
        'Line 2: "Paris" fixes' in said[0] and 'No line reads variables["phone"].' in said[1] and said[2] == "Accepted."
    )
    await flows.replay(variables={"name": "Bo", "city": "Oslo", "phone": "5"})
    assert site.seen("/save")[-1].form == {"name": "Bo", "city": "Oslo", "phone": "5"}


async def test_a_number_in_the_task_is_not_taken_for_a_variable_of_the_same_value(flows, site):
    url, site["/send"] = site.page(form("/send", "Send", "Boxes", "Floor")), "On their way"
    fields = [{"target": 'textbox "Boxes"', "value": "%n%"}, {"target": 'textbox "Floor"', "value": "2"}]

    def save(seen):
        return "save_flow", {"code": flows.draft.replace("done(", 'expect("On their way")\ndone(')}

    turns = [("fill_form", {"fields": fields}), click('button "Send"'), done(), save]
    assert (await flows.run("Send %n% boxes to floor 2.", *turns, url=url, variables={"n": 2})).flow_error is None
    await flows.replay(variables={"n": 7})
    assert site.seen("/send")[-1].form == {"boxes": "7", "floor": "2"}


async def test_a_field_that_mangles_its_value_stops_the_replay_before_the_form_is_sent(flows, site):
    url = site.page("<form method=post action=/save><input aria-label=Phone maxlength=6><button>Save</button></form>")
    flows.write("Save %phone%.", url, """fill('textbox "Phone"', variables["phone"])\nclick('button "Save"')""")
    result = await flows.replay(variables={"phone": "+44 20 7946 0000"})
    assert not (result.success or result.unconfirmed or site.seen("/save")) and "+44 20" in result.error


async def test_each_new_invoice_is_downloaded_and_stored_and_none_again_in_the_rehearsal(flows, site):
    stored, numbers = {}, [11, 12]

    @tool
    def store(number: str, path: str) -> None:
        """Store an invoice."""
        assert number not in stored
        stored[number] = Path(path).read_text()

    @tool(read_only=True)
    def known() -> list[str]:
        """The invoices that are stored."""
        return list(stored)

    site["/"] = lambda _: (
        "<table><tr><th>Number<th>File" + "".join(f"<tr><td>{n}<td><a href=/pdf?n={n}>PDF</a>" for n in numbers)
    )
    site["/pdf"] = lambda request: Reply(f"invoice {request.query['n']}", headers={"Content-Disposition": "attachment"})
    code = """old = known()
for row in rows():
    if row["Number"] not in old:
        store(row["Number"], click(by("link", "PDF", inside=row)).attachments[0])"""
    flows.options = {"tools": [store, known]}
    await flows.record(
        "Store the new invoices.", click('link "PDF" beside "11"'), script(code), done(), code=code, url=site.url
    )
    numbers += [13, 14, 15]
    result = await flows.replay()
    assert stored == {str(n): f"invoice {n}" for n in numbers} and len(result.attachments) == 3
