"""What a model chose or found on the day of recording is not taken for granted, in any language."""

import pytest
from pydantic import BaseModel

from tests.support.turns import DONE, click, done, select

HEAD = ("Order", "Customer", "Total")
BUTTON = "<form method=post action=/do><button name=id value={0}>Cancel</button></form>"
ADA, BOB, CAROL = (1041, "Ada", 10), (1042, "Bob", 20), (1043, "Carol", 77)


def table(*rows, head=HEAD, last=BUTTON):
    lines = ["".join(f"<td>{cell}" for cell in (*row, last.format(*row))) for row in rows]
    return f"<table><tr>{''.join(f'<th>{title}' for title in (*head, ''))}<tr>{'<tr>'.join(lines)}</table>"


def links(*names):
    return f"<ul>{''.join(f'<li><a href=/do?id={name}>{name}</a>' for name in names)}</ul>"


@pytest.fixture
def acted(site):
    """What the site was sent after the recording."""
    site["/do"] = "<h1>Thank you</h1>"
    return lambda: [request.form if request.method == "POST" else request.query for request in site.seen("/do")[1:]]


@pytest.mark.parametrize(
    ("turn", "today", "tomorrow"),
    [
        (click("Cancel", beside="Bob"), table(ADA, BOB), table(ADA, BOB, CAROL)),
        (click("Cancel"), table(BOB), table(BOB, CAROL)),
        (click("Regen"), links("Regen", "Schnee"), links("Sonne", "Regen", "Schnee")),
        (click("Regen"), links("Regen", "Schnee").replace("li>", "p>"), links("Sonne", "Regen").replace("li>", "p>")),
    ],
    ids=["a row", "the only row", "a link", "a link outside a list"],
)
async def test_a_row_that_the_task_does_not_name_stands_until_there_is_another(
    stage, site, acted, turn, today, tomorrow
):
    await stage.record("Nimm den neuesten Eintrag.", turn, DONE, url=site.page(today))
    assert (await stage.replay()).success
    site["/"] = tomorrow
    assert "now there is also" in (await stage.replay()).error and len(acted()) == 1


async def test_a_variable_does_not_name_one_of_its_several_rows(stage, site):
    url = site.page(table(BOB, (1050, "Bob", 30)))
    turn = click("Cancel", beside="1050")
    await stage.record("Cancel the newest order of %who%.", turn, DONE, url=url, variables={"who": "Bob"})
    assert "does not name the row" in stage.doubts[0]


async def test_a_variable_must_be_in_its_own_column(stage, site, acted):
    url = site.page(table(ADA, BOB, CAROL))
    await stage.record("Cancel order %id%.", click("Cancel", beside="Bob"), DONE, url=url, variables={"id": 1042})
    assert not (await stage.replay(variables={"id": 77})).success
    assert (await stage.replay(variables={"id": 1041})).success and acted() == [{"id": "1041"}]


async def test_the_only_hit_of_a_search_must_be_the_one_asked_for(stage, site, acted):
    site["/find"] = table(BOB)
    url = f"{site.url}/find?q=%who%"
    await stage.record("Cancel the order of %who%.", click("Cancel"), DONE, url=url, variables={"who": "Bob"})
    site["/find"] = table(CAROL)
    assert not (await stage.replay(variables={"who": "Caro"})).success and acted() == []


async def test_a_link_that_is_called_by_its_rows_number_is_found_by_the_variable(stage, site, acted):
    url = site.page(table(ADA, BOB, last="<a href=/do?id={0}>#{0}</a>"))
    await stage.record("Open the order of %who%.", click("#1042"), DONE, url=url, variables={"who": "Bob"})
    assert (await stage.replay(variables={"who": "Ada"})).success and acted() == [{"id": "1041"}]


async def test_a_box_that_is_ticked_already_stays_ticked(stage, site, acted):
    form = "<form method=post action=/do><label><input type=checkbox name=news {}>News</label><button>Save</button>"
    await stage.record("Subscribe.", click("News"), click("Save"), DONE, url=site.page(form.format("")))
    site["/"] = form.format("checked")
    assert (await stage.replay()).success and acted() == [{"news": "on"}]


async def test_an_option_that_the_page_named_is_chosen_only_while_it_does(stage, site):
    html = "<p>Lives in: {}</p><select aria-label=Country><option>France<option>Peru<option>Spain</select>"
    await stage.record("Set the country.", select("Country", "Peru"), DONE, url=site.page(html.format("Peru")))
    assert (await stage.replay()).success
    site["/"] = html.format("Spain")
    assert not (await stage.replay()).success


@pytest.mark.parametrize(
    ("today", "value", "tomorrow", "read"),
    [
        ("34,50 €", 34.5, "1.299 €", 1299),
        ("$34.50", 34.5, "$1,299.90", 1299.9),
        ("950", 950.0, "1.200", None),
        ("共120元", 120, "共130元", 130),
        ("Delivered", "Delivered", "Not delivered", "Not delivered"),
    ],
)
async def test_a_value_is_read_as_the_page_writes_it_or_not_at_all(stage, site, today, value, tomorrow, read):
    await stage.record("Read it.", done(value), url=site.page(f"<p>Now: {today}</p>"), output=type(value))
    site["/"] = f"<p>Now: {tomorrow}</p>"
    assert (await stage.replay(output=type(value))).output == read


class Customer(BaseModel):
    name: str
    note: str | None = None


@pytest.mark.parametrize(
    ("task", "kind", "output"),
    [
        ("Read the customer.", Customer, {"name": "Ada"}),
        ("Give the error.", str, ""),
        ("Give the stock.", dict[str, int], {"Lamp": 40}),
        ("Count the orders.", int, 2),
        ("Antworte ja, falls offen, sonst nein.", str, "ja"),
        ("Nenne den neuesten Kurs.", int, 55),
    ],
)
async def test_a_finding_that_looks_like_a_copy_or_a_literal_needs_a_model(stage, site, task, kind, output):
    html = "<p>Name: Ada<p>Lamp: 40<p>Page: 2<table><tr><td>Montag<td>51<tr><td>Dienstag<td>55</table>"
    await stage.record(task, done(output), url=site.page(html), output=kind)
    assert stage.doubts


async def test_an_answer_that_equals_a_variable_is_still_read(stage, site):
    url = site.page("<p>Stock: 12</p>") + "?n=%count%"
    await stage.record("Give the stock for %count%.", done(12), url=url, output=int, variables={"count": 12})
    assert (await stage.replay(output=int, variables={"count": 30})).output == 12


async def test_a_key_that_is_a_variable_follows_it(stage, site):
    url, kind = site.page("<p>Lamp: 4</p><p>Mug: 7</p>"), dict[str, int]
    await stage.record("Count the %item%.", done({"Lamp": 4}), url=url, output=kind, variables={"item": "Lamp"})
    assert (await stage.replay(output=kind, variables={"item": "Mug"})).output == {"Mug": 7}


@pytest.mark.parametrize(
    ("task", "paid", "replayed"),
    [("Note whether it is paid.", True, []), ("Note the order as paid.", True, [True]), ("Note it.", False, [False])],
)
async def test_a_yes_or_no_for_a_tool_is_repeated_only_if_it_was_no_finding(stage, task, paid, replayed):
    noted = []

    def note(paid: bool = False):
        """Note an order."""
        noted.append(paid)

    stage.options = {"tools": [note]}
    await stage.record(task, ("note", {"paid": paid}), DONE)
    await stage.replay()
    assert noted[1:] == replayed


async def test_a_replay_does_not_go_on_when_a_person_answers_otherwise(stage, site, acted):
    answers = iter(["Yes", "yes", "No!"])
    stage.options = {"ask_user": lambda question: next(answers)}
    turns = ("ask_user", {"question": "Shall I?"}), click("Cancel"), DONE
    await stage.record("Ask me, then cancel.", *turns, url=site.page(BUTTON.format(1)))
    assert [(await stage.replay()).success for _ in range(2)] == [True, False] and len(acted()) == 1


async def test_a_day_with_nothing_to_do_does_not_empty_the_flow(stage, site, acted):
    task, who = "Cancel the order of %who%.", {"who": "Bob"}
    await stage.record(task, click("Cancel", beside="Bob"), DONE, url=site.page(table(ADA, BOB)), variables=who)
    site["/"], recorded = table(ADA), stage.flow
    assert (await stage.run(task, DONE, variables=who)).success and stage.flow == recorded

    stage.path.unlink()
    await stage.record(task, DONE, url=site.url, variables=who)
    assert not (await stage.replay(variables={"who": "Ada"})).success


async def test_a_value_that_its_source_no_longer_gives_is_not_passed_on(stage):
    ids, noted = iter(["K-11", None, "K-33"]), []

    def look_up():
        """Get the id."""
        return {"id": next(ids)}

    def note(text: str):
        """Take a note."""
        noted.append(text)

    stage.options = {"tools": [look_up, note], "instructions": "You are Ada."}
    await stage.record("Note your name and the id.", ("look_up", {}), ("note", {"text": "Ada K-11"}), DONE)
    assert "is empty" in (await stage.replay()).error
    stage.options["instructions"] = "You are Bob."
    assert "no longer say 'Ada'" in (await stage.replay()).error and noted == ["Ada K-11"]


async def test_the_latest_option_or_address_is_not_yesterdays(stage, site, acted):
    url = site.page("<a href=/post/rain>Rain</a><select aria-label=Version><option>1.0<option>1.1</select>")
    site["/post/rain"] = "<h1>Rain</h1>"
    turns = select("Version", "1.1"), ("goto", {"url": f"{site.url}/post/rain"}), DONE
    await stage.record("Pick the latest version and open the latest post.", *turns, url=url)
    assert len(stage.doubts) == 2


async def test_a_half_ticked_box_is_filled_again(stage, site):
    box = "<input type=checkbox id=all aria-label=All onchange=fetch('/ticked?to='+checked)>"
    url = site.page(f"{box}<script>all.indeterminate = true</script>")
    await stage.record("Tick All.", lambda seen: ("fill", {"target": seen.ref("All"), "value": "true"}), DONE, url=url)
    assert (await stage.replay()).success
    assert [request.query["to"] for request in site.seen("/ticked")] == ["true", "true"]
