import re

from webhand import Agent, Secret, Toolbox
from webhand.testing import ScriptedModel, done

FORM = "<form method=post action=/in><label>Password <input name=p type=password></label><button>Enter</button></form>"
ROWS = {
    "type": "object",
    "properties": {"total": {"type": "integer"}, "ids": {"type": "array", "items": {"type": "integer"}}},
    "required": ["total", "ids"],
}


async def call(browser, name, args, *turns, **options):
    model = ScriptedModel(*turns)
    return await Toolbox(browser=browser, execution_model=model, **options).call(name, args), model.requests


async def test_act_carries_out_steps_and_types_a_secret_that_it_never_sees(browser, show, site):
    await show(FORM)
    result, [seen] = await call(
        browser,
        "act",
        {"instruction": "Log in with %pw%"},
        lambda seen: [
            ("fill", {"target": seen.ref("Password"), "value": "%pw%"}),
            ("click", {"target": seen.ref("Enter")}),
        ],
        secrets={"pw": Secret("hunter2222", domains=["127.0.0.1"])},
    )
    assert site.seen("/in")[0].form == {"p": "hunter2222"} and "hunter2222" not in seen.text + result.text
    assert result.data.changed and result.data.navigated and "Clicked" in result.text and "Not found" in result.text


async def test_act_stops_at_a_navigation_and_has_only_the_actions_that_are_not_excluded(browser, show, site):
    await show(FORM)
    args, press = {"instruction": "Go."}, ("click", {"target": "button"})
    assert "no such button" in (await call(browser, "act", args, "There is no such button."))[0].error
    assert "cannot use goto" in (await call(browser, "act", args, ("goto", {"url": site.other})))[0].error
    assert not (await call(browser, "act", args, press, exclude=["click"]))[0].ok
    site["/in"] = FORM
    assert "page changed" in (await call(browser, "act", args, [press, press]))[0].error
    assert len(site.seen("/in")) == 1


async def test_extract_reads_a_long_page_in_parts_and_joins_the_answers(browser, show):
    rows = "".join(f"<tr><td>#{n}<td>{'words ' * 15}" for n in range(1000))
    await show(f"<table><tr><th>Id<th>Text{rows}</table><p>Total: 1000")

    def answer(seen):
        assert "Id" in seen.last and len(seen.last) < 45_000
        total = {"total": "1000"} if "Total:" in seen.last else {}
        return "answer", {"ids": re.findall(r"#(\d+)", seen.last), **total}

    result, requests = await call(browser, "extract", {"instruction": "All ids", "schema": ROWS}, *[answer] * 9)
    assert result.data == {"ids": list(range(1000)), "total": 1000} and len(requests) > 2


async def test_extract_splits_one_endless_paragraph_and_keeps_its_text_short(browser, show):
    await show(f"<p>{'word ' * 20_000}end")
    turns = [lambda seen: ("answer", {"value": seen.last})] * 9
    result, requests = await call(browser, "extract", {"instruction": "Everything"}, *turns)
    assert all(len(seen.last) < 45_000 for seen in requests) and "word end" in result.data
    assert len(result.text) <= 12_000


async def test_extract_asks_once_more_for_an_answer_that_fits_and_refuses_a_bad_schema(browser, show):
    await show("<p>Total: 2")
    args, wrong = {"instruction": "It", "schema": ROWS}, ("answer", {"total": "many", "ids": []})
    result, requests = await call(browser, "extract", args, wrong, ("answer", {"total": 2, "ids": []}))
    assert result.data["total"] == 2 and "did not fit" in requests[1].last
    assert "did not fit the schema" in (await call(browser, "extract", args, wrong, wrong))[0].error
    assert "Nothing was extracted" in (await call(browser, "extract", args, "Not there."))[0].error
    assert "schema is not valid" in (await call(browser, "extract", args | {"schema": {"type": "lsit"}}))[0].error


async def test_an_agent_gives_page_work_to_its_execution_model_and_counts_it(browser, site):
    second = ScriptedModel(("answer", {"value": "two"}))
    first = ScriptedModel(("extract", {"instruction": "The total"}), lambda seen: done(seen.last))
    result = await Agent(first, execution_model=second, browser=browser).run("Go.", url=site.page("Total: two"))
    assert (result.output, result.usage.requests) == ("two", 3)
