"""Yesterday's data is never passed off as today's."""

import itertools

import pytest
from pydantic import BaseModel

from tests.support.turns import DONE, click, done, fill, select
from webhand import WebhandError, tool

FORM = "<form method=post action=/send><label>Text <input name=text></label><button>Send</button></form>"


@pytest.fixture
def sent(site):
    site["/send"] = "<h1>Thank you</h1>"
    return lambda: [request.form for request in site.seen("/send")]


async def test_text_copied_from_the_page_is_read_again(stage, site, sent):
    url = site.page(f"<p>Your code is QX-41, valid for 5 days.</p>{FORM}")
    await stage.record("Send Ref: and the code.", fill("Text", "Ref: QX-41"), click("Send"), DONE, url=url)
    site["/"] = f"<p>Welcome!</p><p>Your code is ZZ-9, valid for 30 days.</p>{FORM}"
    assert (await stage.replay()).success
    assert sent()[1:] == [{"text": "Ref: ZZ-9"}]


async def test_a_page_cannot_name_a_secret_by_a_value_that_is_copied(stage, site, sent):
    stage.options = {"secrets": {"password": "hunter2hunter2"}}
    url = site.page(f"<p>Code: QX41</p>{FORM}")
    await stage.record("Send the code.", fill("Text", "QX41"), click("Send"), DONE, url=url)
    site["/"] = f"<p>Code: %password%</p>{FORM}"
    assert not (await stage.replay()).success and len(sent()) == 1


@pytest.mark.parametrize("text", ["A summary by the model", "2027-01-04", "42"])
async def test_text_that_the_model_made_up_needs_a_model(stage, site, sent, text):
    await stage.record("Send what is due on 01 or 04.", fill("Text", text), click("Send"), DONE, url=site.page(FORM))
    result = await stage.replay()
    assert not result.success and "step 1 (fill): it needs a model" in result.error and len(sent()) == 1


async def test_two_variables_of_one_value_are_told_apart_only_by_their_placeholders(stage, site, sent):
    task, same = "Send %a%, not %b%.", {"a": "Paris", "b": "Paris"}
    await stage.record(task, fill("Text", "Paris"), DONE, url=site.page(FORM), variables=same)
    assert "two variables" in stage.doubts[0]
    stage.path.unlink()
    await stage.record(task, fill("Text", "%b% %a%"), click("Send"), DONE, url=site.url, variables=same)
    assert (await stage.replay(variables={"a": "Rome", "b": "Oslo"})).success
    assert sent() == [{"text": "Paris Paris"}, {"text": "Oslo Rome"}]


async def test_a_choice_that_the_model_derived_from_a_variable_needs_a_model(stage, site):
    url = site.page("<select aria-label=Country><option>France<option>Germany</select>")
    await stage.record("Ship to %code%.", select("Country", "Germany"), DONE, url=url, variables={"code": "DE"})
    assert not (await stage.replay(variables={"code": "FR"})).success


async def test_the_newest_row_is_not_yesterdays(stage, site):
    rows = "".join(f"<li><span>{name}</span> <button>Open</button></li>" for name in ("Ada", "Bob"))
    await stage.record("Open the newest ticket.", click("Open", beside="Ada"), DONE, url=site.page(f"<ul>{rows}</ul>"))
    assert "does not name the row" in stage.doubts[0]


async def test_custom_tools_run_again_with_approval_and_their_results_are_used(stage, site, sent):
    numbers, asked, logged = itertools.count(700), [], []

    @tool(approval=True)
    def open_ticket(subject: str, priority: int) -> dict:
        """Open a ticket."""
        logged.append((subject, priority))
        return {"ticket": {"id": f"T-{next(numbers)}"}, "ok": True}

    stage.options = {"tools": [open_ticket], "approve": lambda call: asked.append(call.name) or True}
    turns = [("open_ticket", {"subject": "Broken lamp", "priority": 2}), fill("Text", "T-700"), click("Send"), DONE]
    task = "Open a ticket about %subject% at %level%, and send its id."
    await stage.record(task, *turns, url=site.page(FORM), variables={"subject": "Broken lamp", "level": 2})
    assert (await stage.replay(variables={"subject": "Lost key", "level": 5})).success
    assert (logged[1], sent()[1], len(asked)) == (("Lost key", 5), {"text": "T-701"}, 2)

    stage.options["approve"] = lambda call: False
    assert not (await stage.replay(variables={"subject": "x", "level": 1})).success and len(logged) == 2


class Quote(BaseModel):
    item: str
    price: float
    stock: str


def prices(rows, columns=("Item", "Price", "Stock")):
    lines = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) for row in (columns, *rows))
    return f"<table>{lines}</table>"


async def test_typed_output_is_read_again_from_the_row_of_the_variable(stage, site):
    url = site.page(prices([("Mug", "€18.50", "In stock"), ("Lamp", "€40.00", "Sold out")]))
    answer = done({"item": "Mug", "price": 18.5, "stock": "In stock"})
    await stage.record("Get the price of %item%.", answer, url=url, output=Quote, variables={"item": "Mug"})
    site["/"] = prices([("Lamp", "€39.90", "Few left"), ("Mug", "€21.00", "In stock")])
    result = await stage.replay(output=Quote, variables={"item": "Lamp"})
    assert result.output == Quote(item="Lamp", price=39.9, stock="Few left"), result

    site["/"] = prices([("Lamp", "€9.90", "Few left")], ("Item", "Postage", "Stock"))
    assert not (await stage.replay(output=Quote, variables={"item": "Lamp"})).success


@pytest.mark.parametrize(("kind", "output"), [(bool, True), (int, 2), (list[str], ["Mug", "Lamp"])])
async def test_a_finding_of_the_model_needs_a_model_each_time(stage, site, kind, output):
    await stage.record("Look at the list.", done(output), url=site.page("<p>Mug</p><p>Lamp</p>"), output=kind)
    assert not (await stage.replay(output=kind)).success


async def test_the_closing_remark_is_not_replayed(stage, site):
    await stage.record("Read the balance.", done("It is 12."), url=site.page("<p>Balance: 12</p>"))
    site["/"] = "<p>Balance: 99</p>"
    result = await stage.replay()
    assert "Balance: 99" in result.output and "It is 12" not in stage.path.read_text()


async def test_a_variable_in_the_address_stays_text(stage, site):
    site["/find"] = "<p>Results</p>"
    await stage.record("Look up %q%.", DONE, url=f"{site.url}/find?q=%q%", variables={"q": "lamp"})
    assert (await stage.replay(variables={"q": "a&admin=1 #x"})).success
    assert site.seen("/find")[-1].query == {"q": "a&admin=1 #x"}


async def test_check_judges_a_replay_too(stage, site):
    await stage.record("Look.", DONE, url=site.page("<p>Hello</p>"))
    assert (await stage.replay(check=lambda page, output: True)).verified
    result = await stage.replay(check=lambda page, output: "The order is missing.")
    assert not result.success and "The order is missing." in result.error


async def test_a_flow_refuses_another_task_and_missing_variables_before_anything_is_done(stage, site):
    await stage.record("Send %text%.", fill("Text", "%text%"), DONE, url=site.page(FORM), variables={"text": "hi"})
    site.requests.clear()
    with pytest.raises(WebhandError, match="another task"):
        await stage.run("Delete %text%.", variables={"text": "hi"})
    with pytest.raises(WebhandError, match="needs the variable text"):
        await stage.replay()
    assert site.requests == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": "webhand-fl', "not valid JSON"),
        ("[]", "not a webhand flow"),
        ('{"format": "webhand-flow", "version": 9}', "version 9"),
    ],
)
async def test_a_file_that_is_no_flow_is_named_and_left_alone(stage, content, cause):
    stage.path.write_text(content)
    with pytest.raises(WebhandError, match=cause):
        await stage.run("Anything.", DONE)
    assert stage.path.read_text() == content


async def test_a_confirmation_number_is_read_after_the_step_that_shows_it(stage, site):
    html = "<button onclick=\"out.textContent = 'Your ticket is {}'\">Open</button><p id=out></p>"
    await stage.record("Open a ticket.", click("Open"), done(4711), url=site.page(html.format(4711)), output=int)
    site["/"] = html.format(815)
    assert (await stage.replay(output=int)).output == 815


@pytest.mark.parametrize(("task", "output"), [("Say whether it is open or shut.", "open"), ("Count the 3 rooms.", 3)])
async def test_a_finding_in_the_tasks_own_words_is_not_a_literal(stage, site, task, output):
    await stage.record(task, done(output), url=site.page("<p>Come in, all are free!</p>"), output=type(output))
    assert not (await stage.replay(output=type(output))).success
