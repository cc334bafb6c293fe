"""Flows that commit 19bf9c3 recorded, on other data and on changed pages. Each does the right thing, or stops."""

import json
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from tests.flows.version1 import pages
from tests.flows.version1.pages import NAMES, NOTE, ROW, Office, refunds
from tests.support.site import Reply
from webhand import Agent
from webhand.flows.version1.helpers import helpers

STORED = Path(__file__).with_name("version1")
PASSWORD = "otter-Lamp-77"


@pytest.fixture
def replay(browser, site, monkeypatch):
    """Replays a stored flow with no model. The keywords are its variables."""
    pages.serve(site)
    monkeypatch.setitem(helpers(), "TRIES", "TRIES = 3")
    for module in ("input.locate", "input.actionability"):
        monkeypatch.setattr(f"webhand.browser.{module}.TARGET_TIMEOUT", 0.3)

    async def replay(flow, /, options=None, output=None, **variables):
        data = json.loads((path := STORED / f"{flow}.json").read_text())
        url = f"{site.url}/{data['url'].rpartition('/')[2]}"
        site.requests.clear()
        agent = Agent("none", browser=browser, **options or {})
        typed = {"output": output} if output else {}
        result = await agent.run(data["task"], flow=path, url=url, variables=variables, isolated=True, **typed)
        assert not re.search("(Attribute|Type|Name|Index|Key|Value)Error", result.error or "")  # a stop, not a crash
        return result

    return replay


def logged(site):
    return [request.body.decode() for request in site.seen("/log")]


@pytest.fixture
def account(tmp_path):
    (photo := tmp_path / "photo.txt").write_text("a new photo")
    return {"secrets": {"password": PASSWORD}, "files": [photo]}


@pytest.mark.parametrize("news", ["", "checked"])
async def test_fields_secrets_boxes_and_uploads(replay, site, account, news):
    site["/form"] = pages.form(news)
    result = await replay("form", account, name='Zoë "%password%"', phone="0207")
    assert result.success, result.error
    [saved] = site.seen("/save")
    parts = [part.split("\r\n") for part in saved.body.decode().split('form-data; name="')[1:]]
    assert {part[0].partition('"')[0]: part[part.index("") + 1] for part in parts} == {
        "name": 'Dr Zoë "%password%"',
        "password": PASSWORD,
        "city": "Leeds",
        "code": "ABC",
        "phone": "+44 207",
        "plan": "Gold",
        "news": "on",
        "photo": "a new photo",
        "scan": "a new photo",
    }


async def test_a_field_that_kept_its_value_then_must_keep_it_now(replay, site, account):
    site["/form"] = pages.form().replace("name=city", "name=city maxlength=2")
    result = await replay("form", account, name="Bo", phone="0207")
    assert not result.success and not site.seen("/save")


async def test_pointer_keyboard_act_and_javascript(replay, site):
    result = await replay("controls", {"allow_javascript": True}, word="halt")
    assert result.success, result.error
    assert logged(site) == ["hover", "double click", "hold", "drop", "command halt", "text", "halt"]


async def test_computer_use_goes_as_far_as_a_step_at_a_point(replay, site):
    result = await replay("computer", {"mode": "computer"}, word="bye")
    assert logged(site) == ["send bye", "archive"]
    assert not result.success and "needs a model" in result.error


async def test_dialogs_and_a_download(replay, site):
    site["/dialogs"] = pages.dialogs("Delete 12 drafts?")
    result = await replay("dialogs", name="New")
    assert result.success, result.error
    assert logged(site) == ["delete", "rename New"] and site.seen("/export")


@pytest.mark.parametrize(
    ("route", "page", "cause"),
    [
        ("/dialogs", pages.dialogs("Delete everything?"), "Delete everything?"),
        ("/dialogs", pages.dialogs(report="alert('Backup failed')"), "Backup failed"),
        ("/dialogs", pages.dialogs(report="said.textContent = 'Later'"), "dialog"),
        ("/export", Reply("", 204), "nothing was downloaded"),
    ],
    ids=["another question", "another alert", "no alert", "no download"],
)
async def test_another_dialog_or_no_download_stops(replay, site, route, page, cause):
    site[route] = page
    result = await replay("dialogs", name="New")
    assert not result.success and cause in result.error
    assert ("delete" in logged(site)) == ("everything" not in cause)


async def test_tabs_and_addresses(replay, site):
    result = await replay("tabs", {"search_url": site.url + "/search?q={query}"}, name="Zoë & Co #1", site=site.url)
    assert result.success, result.error
    assert site.seen("/people")[0].query == {"name": "Zoë & Co #1"}
    assert site.seen("/search")[0].query == {"q": "Zoë & Co #1"}


async def test_rows_are_found_by_column_wildcard_heading_and_earlier_choice(replay, site):
    site["/lists"] = pages.lists(offers=["Road, quick", "Rail, slow"], cart=15)
    result = await replay("lists", order="77", name="Ann")
    assert result.success, result.error
    assert logged(site) == ["cart", "ship 77", "reply Ann", "book Rail, slow", "edit delivery", "remove mug"]


@pytest.mark.parametrize(
    ("page", "order", "steps"),
    [
        (pages.lists(), "40", 1),
        (pages.lists(offers=["Rail, slow", "Air, free"]), "12", 3),
        (pages.lists(offers=["Rail, slow", "Road, quick and free"]), "12", 3),
    ],
    ids=["only in another column", "a new row to choose from", "a changed row to choose from"],
)
async def test_a_row_that_is_not_the_same_is_left_alone(replay, site, page, order, steps):
    site["/lists"] = page
    result = await replay("lists", order=order, name="Ann")
    assert not result.success and len(logged(site)) == steps


class Invoice(BaseModel):
    reference: str
    total: float
    stock: int
    owner: str


async def test_values_are_read_from_the_page_again(replay, site):
    site["/invoice"] = pages.invoice(reference="ZZ-1", total="1.200", pen="9", owner="Eli Moss")
    result = await replay("invoice", output=Invoice, product="Pen")
    assert result.output == Invoice(reference="ZZ-1", total=1200, stock=9, owner="Eli Moss"), result.error
    assert logged(site) == ["carrier Heron", "memo ZZ-1"]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (pages.invoice(carrier="Stork"), "Stork"),
        (pages.invoice() + "<p>Reference: other</p>", "2 lines"),
        (pages.invoice(pen="1.200"), "not clear what number"),
        (pages.invoice().replace("<th>Stock", "<th>Price"), "0 lines"),
    ],
    ids=["another reason for a choice", "two such lines", "an unclear number", "another column"],
)
async def test_a_value_in_doubt_stops(replay, site, page, cause):
    site["/invoice"] = page
    result = await replay("invoice", output=Invoice, product="Pen")
    assert not result.success and cause in result.error


async def file_a_ticket(replay, office, go_on="yes"):
    answers = {"Go on?": go_on, "Which folder?": "Bills"}
    return await replay("tools", {"tools": office.tools, "ask_user": answers.get}, output=str, subject="Gas")


async def test_values_are_read_from_tools_and_answers_again(replay):
    result = await file_a_ticket(replay, office := Office(ticket="T-12", rate="19"))
    assert result.output == "Shelf 21-T", result.error
    assert office.filed == [("T-12", 19, "Bills")]


@pytest.mark.parametrize(
    ("given", "go_on"), [({"allowed": False}, "yes"), ({}, "no"), ({"ticket": None}, "yes"), ({"rate": "low"}, "yes")]
)
async def test_another_answer_or_an_unusable_result_stops(replay, given, go_on):
    result = await file_a_ticket(replay, office := Office(**given), go_on)
    assert not result.success and not office.filed


async def test_http_errors_that_were_recorded_are_accepted_and_others_are_not(replay, site):
    result = await replay("trouble")
    assert result.success, result.error
    site["/closed"] = Reply("<h1>The account is gone</h1>", 500)
    result = await replay("trouble")
    assert not result.success and "500" in result.error


async def test_a_step_that_needs_a_model_stops_with_its_reason(replay, site):
    result = await replay("needs_model", customer="Anna")
    assert not result.success and "holds text that a model wrote" in result.error
    assert [request.form["name"] for request in site.seen("/refund")] == ["Anna"]


CARD = "<div class=card><h3>{name}</h3><div><button data-for='{name}'>Refund</button></div></div>"
ITEM = "<li><span>{name}</span> <button data-for='{name}'>Refund</button></li>"
COVER = "<div style='position:fixed;inset:0;background:#fff'><button>Accept cookies</button></div>"
LATE = "<script>t = document.querySelector('table'); t.hidden = 1; setTimeout(() => t.hidden = 0, 300)</script>"
MARKED = "<script>document.querySelector('td').innerHTML = '<mark>Ann</mark>a'</script>"

REPLAYS = {
    "nothing": refunds(),
    "new ids, classes and wrappers": refunds(
        row=ROW.replace("<button", "<button id=b{n} class=x{n}").replace(">{name}", "><div><span>{name}</span></div>"),
        top=f"<div>{NOTE}</div>",
    ),
    "row order": refunds(NAMES[::-1]),
    "more rows": refunds([f"Customer {n}" for n in range(400)] + NAMES),
    "only that row": refunds(["Ann"]),
    "a new column": refunds(row=ROW.replace("<tr>", "<tr><td>#{n}</td>")),
    "table to cards": refunds(row=CARD, around="<div>{}</div>"),
    "table to list": refunds(row=ITEM, around="<ul>{}</ul>"),
    "table to unlike parts": refunds(
        ["Ann"], ITEM.replace("li>", "div>"), "{}<p>Cy <button data-for=Cy>Refund</button>"
    ),
    "a banner": refunds(top=f"<div>Sale! <a href=/sale>Refund policy</a></div>{NOTE}"),
    "the field moved": refunds(top="", bottom=NOTE),
    "upper-case styling": refunds(bottom="<style>button, td { text-transform: uppercase }</style>"),
    "label to aria-label": refunds(top="<input aria-label=Note>"),
    "another button in each row": refunds(row=ROW.replace("</tr>", "<td><button>Delete</button></td></tr>")),
    "a hidden twin": refunds(bottom="<div hidden><span>Ann</span><button data-for=wrong>Refund</button></div>"),
    "rows come late": refunds(bottom=LATE),
}
STOPS = {
    "the row is gone": refunds(["Anna", "Carol"]),
    "another's row is the only one": refunds(["Anna"]),
    "the name is only part of another": refunds(["Ann (closed)", "Carol"], top=f"<p>Ann</p>{NOTE}"),
    "the name is highlighted in another": refunds(["Anna", "Carol"], bottom=MARKED),
    "two rows of that name": refunds([*NAMES, "Ann"]),
    "the button is renamed": refunds(row=ROW.replace("Refund", "Refund all")),
    "the button is disabled": refunds(row=ROW.replace("<button", "<button disabled")),
    "the field is renamed": refunds(top="<label>Amount <input></label>"),
    "two such fields": refunds(top=NOTE + NOTE),
    "the field takes less": refunds(top="<label>Note <input maxlength=2></label>"),
    "the field raises an alert": refunds(top="<label>Note <input oninput=\"alert('Too rude')\"></label>"),
    "a cover": refunds(bottom=COVER),
    "a login page": "<h1>Sign in</h1><label>Name <input></label><button>Sign in</button>",
    "a confirmation": refunds(
        bottom="<script>addEventListener('click', e => confirm('Sure?') || e.stopPropagation(), true)</script>"
    ),
    "a dead button": refunds(row=ROW.replace("data-for", "data-was")),
}


@pytest.mark.parametrize("change", REPLAYS | STOPS)
async def test_a_changed_page_is_replayed_rightly_or_stops_with_nothing_sent(replay, site, change):
    site["/refunds"] = (REPLAYS | STOPS)[change]
    result = await replay("refund", customer="Ann", note="late & 100%")
    right = (True, [{"name": "Ann", "note": "late & 100%"}]) if change in REPLAYS else (False, [])
    assert (result.success, [request.form for request in site.seen("/refund")]) == right, result.error


@pytest.mark.parametrize(
    ("flow", "route", "reply"),
    [
        ("refund", "/refund", Reply("Could not refund Ann.")),
        ("refund", "/refund", Reply("Refunded Ann.", 500)),
        ("signup", "/join", "<h1>Welcome</h1><p role=alert>That name is taken</p>"),
        ("signup", "/join", Reply("", 303, {"Location": "/again"})),
    ],
    ids=["other words", "an HTTP error", "an alert", "another path"],
)
async def test_another_reaction_is_not_a_success(replay, site, flow, route, reply):
    site[route], site["/again"] = reply, "<h1>Welcome</h1>"
    variables = {"customer": "Ann", "note": "late"} if flow == "refund" else {"name": "Ann"}
    assert not (await replay(flow, **variables)).success
    assert len(site.seen(route)) == 1
