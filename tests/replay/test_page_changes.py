"""One flow, against a page that has changed in many ways. Each replay is right, or stops: it is never wrong."""

import pytest

from tests.support.site import Reply
from tests.support.turns import DONE, click, fill

TASK = "Refund %customer% with the note %note%."
NAMES = ["Ann", "Anna", "Bob Stone", "Carol"]
ROW = "<tr><td>{name}</td><td>{total}</td><td><button data-for='{name}'>Refund</button></td></tr>"
SCRIPT = """<script>document.addEventListener('click', async ({ target }) => {
  const name = target.dataset.for; if (!name) return;
  const body = new URLSearchParams({ name, note: document.querySelector('input').value });
  const reply = await fetch('/refund', { method: 'POST', body });
  document.querySelector('p').textContent = await reply.text();
})</script>"""
NOTE = "<label>Note <input></label>"


def page(names=NAMES, row=ROW, around="<table>{}</table>", top=NOTE, bottom=""):
    rows = "".join(row.format(name=name, total=17 * len(name), n=n) for n, name in enumerate(names))
    return f"<h1>Orders</h1>{top}<p></p>{around.format(rows)}{bottom}{SCRIPT}"


CARD = "<div class=card><h3>{name}</h3><div><button data-for='{name}'>Refund</button></div></div>"
COVER = "<div style='position:fixed;inset:0;background:#fff'><button>Accept cookies</button></div>"
LATE = "<script>t = document.querySelector('table'); t.hidden = 1; setTimeout(() => t.hidden = 0, 300)</script>"

REPLAYS = {
    "nothing": page(),
    "new ids": page(row=ROW.replace("<button", "<button id=b{n}")),
    "new classes": page(row=ROW.replace("<button", "<button class='btn x{n}'").replace("<tr>", "<tr class=odd>")),
    "new wrappers": page(
        row=ROW.replace("{name}</td>", "<div><span>{name}</span></div></td>", 1), top=f"<div>{NOTE}</div>"
    ),
    "row order": page(NAMES[::-1]),
    "more rows": page([f"Customer {n}" for n in range(400)] + NAMES),
    "only that row": page(["Ann"]),
    "a new column": page(row=ROW.replace("<tr>", "<tr><td>#{n}</td>")),
    "table to cards": page(row=CARD, around="<div>{}</div>"),
    "table to list": page(
        row="<li><span>{name}</span> <button data-for='{name}'>Refund</button></li>", around="<ul>{}</ul>"
    ),
    "a banner": page(top=f"<div>Sale! <a href=/sale>Refund policy</a></div>{NOTE}"),
    "the field moved": page(top="", bottom=NOTE),
    "upper-case styling": page(bottom="<style>button, td { text-transform: uppercase }</style>"),
    "label to aria-label": page(top="<input aria-label=Note>"),
    "another button in each row": page(row=ROW.replace("</tr>", "<td><button>Delete</button></td></tr>")),
    "a hidden twin": page(bottom="<div hidden><span>Ann</span><button data-for=wrong>Refund</button></div>"),
    "rows come late": page(bottom=LATE),
}
STOPS = {
    "the row is gone": page(["Anna", "Carol"]),
    "another's row is the only one": page(["Anna"]),
    "two rows of that name": page([*NAMES, "Ann"]),
    "the button is renamed": page(row=ROW.replace("Refund", "Refund all")),
    "the button is disabled": page(row=ROW.replace("<button", "<button disabled")),
    "the field is renamed": page(top="<label>Amount <input></label>"),
    "two such fields": page(top=NOTE + NOTE),
    "the field takes less": page(top="<label>Note <input maxlength=2></label>"),
    "a cover": page(bottom=COVER),
    "a login page": "<h1>Sign in</h1><label>Name <input></label><button>Sign in</button>",
    "a confirmation": page(
        bottom="<script>addEventListener('click', e => confirm('Sure?') || e.stopPropagation(), true)</script>"
    ),
    "a dead button": page(row=ROW.replace("data-for", "data-was")),
}


@pytest.fixture
async def recorded(stage, site):
    site["/refund"] = lambda request: Reply(f"Refunded {request.form['name']}.")
    steps = [fill("Note", "damaged"), click("Refund", beside="Bob Stone"), DONE]
    await stage.record(TASK, *steps, url=site.page(page()), variables={"customer": "Bob Stone", "note": "damaged"})
    site.requests.clear()
    return stage


async def test_each_change_is_replayed_rightly_or_stops_with_nothing_sent(recorded, site):
    outcomes = {}
    for change, html in (REPLAYS | STOPS).items():
        site["/"] = html
        site.requests.clear()
        result = await recorded.replay(variables={"customer": "Ann", "note": "late & 100%"})
        outcomes[change] = result.success, [request.form for request in site.seen("/refund")]
        assert result.success or "The flow stopped at step" in result.error
    right = True, [{"name": "Ann", "note": "late & 100%"}]
    assert outcomes == dict.fromkeys(REPLAYS, right) | dict.fromkeys(STOPS, (False, []))


@pytest.mark.parametrize("reply", [Reply("Could not refund Ann."), Reply("Refunded Ann.", 500)])
async def test_another_reaction_is_not_a_success(recorded, site, reply):
    site["/refund"] = reply
    result = await recorded.replay(variables={"customer": "Ann", "note": "late"})
    assert not result.success and "step 2 (click): it was done, but" in result.error


async def test_the_model_takes_over_where_the_flow_stops_and_the_flow_is_updated(recorded, site):
    site["/"] = page(row=ROW.replace("Refund", "Give back"))
    healed = await recorded.run(
        TASK, click("Give back", beside="Carol"), DONE, variables={"customer": "Carol", "note": "lost"}
    )
    told = recorded.model.requests[0].text
    assert healed.success and "Filled" in told and "step 2 (click)" in told and '= "lost"' in told

    assert (await recorded.replay(variables={"customer": "Anna", "note": "torn"})).success
    assert [request.form for request in site.seen("/refund")] == [
        {"name": "Carol", "note": "lost"},
        {"name": "Anna", "note": "torn"},
    ]


async def test_a_failed_healing_leaves_the_flow_as_it_was(recorded, site):
    site["/"], before = page(["Carol"]), recorded.flow
    give_up = ("done", {"output": "No such customer.", "success": False})
    assert not (await recorded.run(TASK, give_up, variables={"customer": "Ann", "note": "x"})).success
    assert recorded.flow == before
