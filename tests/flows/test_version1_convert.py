"""The script that a flow of version 1 becomes."""

import ast
import json
import random
from pathlib import Path

import pytest

from webhand import Toolbox
from webhand.errors import UsageError
from webhand.flows.version1 import convert

STORED = Path(__file__).with_name("version1")


def flow(*steps, **fields):
    return {"format": "webhand-flow", "version": 1, "task": "Do it.", "steps": list(steps), **fields}


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())


async def run(browser, data, **options):
    async with Toolbox(browser=browser, **options) as box:
        return await box.call("script", {"code": convert(data)[2]})


def test_simple_steps_become_plain_calls_and_no_helper_is_written_needlessly():
    link = {"tool": "click", "targets": {"target": {"role": "link", "name": "%product%"}}}
    note = {
        "tool": "fill",
        "args": {"value": "For %product%"},
        "targets": {"target": {"role": "textbox", "name": "Note"}},
    }
    assert convert(flow(link, note, url="https://shop.example", variables=["product"])) == (
        "Do it.",
        "https://shop.example",
        'click(by("link", variables["product"]))\nfill(\'textbox "Note"\', "For " + variables["product"])\n',
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "its top"),
        (flow({"tool": "back"}, {"args": {}}), "step 2, tool: Field required"),
        (flow({"tool": "x(); y"}), "step 1, tool"),
        (flow({"tool": "back", "expcet": {}}), "step 1, expcet"),
        (flow({"tool": "click", "targets": {"target": {"role": 'a "b"', "name": ""}}}), "targets, target, role"),
        (flow({"tool": "done", "reads": {"@1": {"result": 1}}}), "an earlier step"),
        (flow({"tool": "done", "reads": {"@1": {"spots": [{"line": "Total"}]}}}), r"no %\?%"),
        (flow(secrets=['a"b']), "secrets"),
    ],
)
def test_a_damaged_file_is_refused_with_the_place_and_the_cause(data, cause):
    with pytest.raises(UsageError, match=cause):
        convert(data)


def test_words_from_the_instructions_must_still_be_in_them():
    stop = "the instructions no longer say 'Leeds'"
    assert stop in convert(stored("form"), "The city is York. The title is Dr.")[2]
    assert "no longer say" not in convert(stored("form"), "Title: dr. City: Leeds.")[2] + convert(stored("form"))[2]


async def test_a_missing_secret_stops_before_its_placeholder_is_typed(browser):
    result = await run(browser, stored("form"), variables={"name": "A", "phone": "1"}, files=[STORED])
    assert "needs the secret password" in result.error and not browser.pages


BITS = [*"\"'\\{}%\n\r\t\0#(), |é😀\u2028\U000f0025", '"""', "\\N{", "\\x", "%pw%", "%name%", "%*%", "%@1%", "evil()"]


def random_texts(seed):
    chance = random.Random(seed)
    return lambda: "".join(chance.choices(BITS, k=chance.randint(1, 7)))


@pytest.mark.parametrize("seed", range(3))
def test_no_text_in_a_file_becomes_code_or_a_secret(seed):
    text = random_texts(seed)
    for _ in range(30):
        locator = {"role": "link", "name": text(), "beside": [text()], "under": text(), "among": [text()]}
        reads = {
            "@1": {"spots": [{"line": text() + " %?%", "after": text(), "columns": text()}], "was": text()},
            "@2": {"result": 1, "path": [text(), 0], "pattern": "%?% " + text()},
        }
        data = flow(
            {"tool": "own", "args": {text(): {text(): 1}}},
            {"tool": "click", "targets": {"target": locator | {"columns": {text(): text()}}}, "reads": reads},
            {"tool": "click", "targets": {text(): {"role": "link", "name": text()}}},
            {"tool": "back", "expect": {"page": text(), "dialog": text(), "shows": [text()]}, "told": [text()]},
            {"tool": "back", "needs_model": text()},
            {"tool": "done", "args": {"output": [text()]}},
            variables=["name"],
        )
        script = convert(data, text())[2]
        assert "evil" not in {node.id for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Name)}
        assert "%pw%" not in script and "%name%" not in script


async def test_an_argument_reaches_its_tool_as_it_was_written(browser):
    got = []

    def keep(value: str) -> None:
        """Keep a value."""
        got.append(value)

    text = random_texts(7)
    written = [text().replace("\U000f0025", "") for _ in range(150)]
    steps = [{"tool": "keep", "args": {"value": value}} for value in written]
    result = await run(browser, flow(*steps, variables=["name"]), tools=[keep], variables={"name": '"\\%*%'})
    assert result.ok, result.error
    assert got == [value.replace("%name%", '"\\%*%') for value in written]


def click(role, name, **more):
    return flow({"tool": "click", "targets": {"target": {"role": role, "name": name, **more}}})


async def test_braces_and_signs_in_a_pattern_are_only_text(show, browser):
    page = await show("<button>ab 3</button><button onclick='document.title = 1'>{*} a.b (x} 3</button>")
    assert (await run(browser, click("button", "{*} a.b (x} %#%"))).ok and await page.title() == "1"


async def test_a_heading_breaks_a_tie(show, browser):
    page = await show(
        "<h2>Old</h2><button>Cart 1</button><h2>New</h2><button onclick='document.title = 1'>Cart 2</button>"
    )
    assert (await run(browser, click("button", "Cart %#%", under="New"))).ok and await page.title() == "1"


@pytest.mark.parametrize("option", ["<a href=#>{}</a> ", "<p><a href=#>{}</a></p>", "<li><a href=#>{}</a>"])
async def test_a_choice_among_bare_links_stands_only_while_there_is_no_other(show, browser, option):
    chosen = click("link", "Slow post", among=["Slow post", "Quick post"])
    for names, stands in [(["Quick post", "Slow post"], True), (["Quick post", "Slow post", "Free post"], False)]:
        await show(f"<a href=/>Home</a><h1>Delivery</h1><div>{''.join(map(option.format, names))}</div>")
        result = await run(browser, chosen)
        assert result.ok if stands else "Free post" in (result.error or ""), result.error


@pytest.mark.parametrize("item", ["<li>{}</li>", "<article>{}</article>"])
async def test_the_only_button_is_used_only_beside_its_text(show, browser, item):
    for name, fits in [("Ann's", True), ("Bob's", False)]:
        await show("<p>Ann's</p>" + item.format(f"<h3>Order</h3>{name} <button>Delete</button>"))
        result = await run(browser, click("button", "Delete", beside=["Ann's"]))
        assert result.ok if fits else "There is no button" in (result.error or ""), result.error


async def test_a_hidden_file_input_is_found_by_its_row(show, browser):
    row = "<tr><td>{0}<td>Not sent yet<td><input type=file hidden aria-label=Scan onchange='document.title = `{0}`'>"
    page = await show(f"<table>{row.format('Passport')}{row.format('Visa')}</table>")
    target = {"role": "hidden", "name": "Scan", "beside": ["Visa"]}
    step = {"tool": "upload", "args": {"files": "README.md"}, "targets": {"target": target}}
    result = await run(browser, flow(step), files=[STORED])
    assert result.ok and await page.title() == "Visa", result.error
