"""Ways to learn or move a secret without being shown it."""

import pytest

from tests.support.leaks import TOKEN, leaks
from webhand import Secret, Toolbox

FIELDS = """<h1>Account</h1><p id=echo></p><p>Below</p>
<input id=key size=40 oninput="echo.innerText = 'Key ' + value; setAttribute('value', value)">
<textarea id=note></textarea>"""


@pytest.fixture
async def box(browser, site):
    async with Toolbox(browser=browser, secrets={"token": Secret(TOKEN, site.url)}) as box:
        await box.call("goto", {"url": site.page(FIELDS)})
        assert "Key %token%" in (await box.call("fill", {"target": "#key", "value": "%token%"})).text
        yield box


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("find", {"query": "{}"}),
        ("find", {"query": "{} token%"}),
        ("find", {"query": "Account {}"}),
        ("wait", {"text": "Key {}", "seconds": 0.1}),
        ("hover", {"target": "input[value^={}]"}),
        ("snapshot", {"target": "body:has([value*='{}'])"}),
        ("read", {"target": "//h1[//p[contains (., '{}')]]"}),
        ("drag", {"source": "h1", "destination": "//input[starts-with(@value, '{}')]"}),
        ("fill_form", {"fields": [{"target": "[value^={}] + textarea", "value": ""}]}),
    ],
)
async def test_a_right_guess_at_a_part_gets_the_answer_of_a_wrong_one(tool, args, box):
    answers = []
    for guess in ("mmmm", TOKEN[:4]):
        result = await box.call(tool, _with(args, guess))
        answers.append(result.text.replace(guess, "…"))
    assert answers[0] == answers[1]


def _with(value, guess):
    if isinstance(value, dict):
        return {key: _with(item, guess) for key, item in value.items()}
    if isinstance(value, list):
        return [_with(item, guess) for item in value]
    return value.format(guess) if isinstance(value, str) else value


async def test_such_selectors_work_where_no_secret_is_and_a_placeholder_can_be_looked_for(box, site):
    assert "Key %token%" in (await box.call("find", {"query": "%token%"})).text
    assert (await box.call("wait", {"text": "Key %token%"})).ok
    await box.call("goto", {"url": site.page("<p>Row</p>" * 3000 + "<a href=/out>Log out</a>", "/plain")})
    assert "Log out" in (await box.call("find", {"query": "log"})).text
    await box.call("click", {"target": "//a[contains(., 'Log')]"})
    assert site.seen("/out")


async def test_the_nearest_options_do_not_depend_on_a_secret(box, site):
    await box.call("goto", {"url": site.page(f"<select><option>A<option>B<option>{TOKEN}<option>C</select>")})
    wrong, right = [await box.call("select", {"target": "select", "option": guess}) for guess in ("mmmm", TOKEN[:4])]
    assert wrong.error.replace("mmmm", "") == right.error.replace(TOKEN[:4], "")


@pytest.mark.parametrize("paste", ["Control+V", "ctrl+shift+v", "Shift+Insert", "Meta+v", "End Control+KeyV", "middle"])
async def test_a_secret_cannot_be_pasted_into_another_site(paste, box, site):
    await box.call("click", {"target": "#echo", "count": 3})
    await box.call("press", {"keys": "Control+C"})
    site["/other"] = "<textarea autofocus></textarea>"
    await box.call("goto", {"url": f"{site.other}/other"})
    call = ("click", {"target": "textarea", "button": paste}) if paste == "middle" else ("press", {"keys": paste})
    assert "past" in (await box.call(*call)).error.lower()
    assert await box.browser.page.evaluate("document.querySelector('textarea').value") == ""


@pytest.mark.parametrize("text", ["%token%", "ordinary words"])
async def test_a_secret_cannot_be_dragged_out_of_its_field_as_other_text_can(text, box):
    page = box.browser.page
    await box.call("fill", {"target": "#key", "value": text})
    await box.call("press", {"keys": "Control+A"})
    x, y = await page.evaluate("[key.offsetLeft + 20, key.offsetTop + 10]")
    assert (await box.call("drag", {"source": f"{x},{y}", "destination": "#note"})).ok
    assert await page.evaluate("note.value") == ("" if text == "%token%" else text)


@pytest.mark.parametrize(
    "keys",
    [
        "Backspace",
        "Home Delete",
        "ArrowLeft ArrowLeft x",
        "Shift+ArrowLeft Control+X",
        "Control+A x Control+Z Backspace",
    ],
)
async def test_an_edit_leaves_no_part_of_a_secret_to_be_shown(keys, box):
    results = [await box.call("press", {"keys": keys}), await box.call("snapshot")]
    assert results[0].ok and leaks(results[0].text + results[1].text) == []


async def test_text_can_be_added_to_a_secret_and_its_field_used_again(box):
    page = box.browser.page
    await box.call("type", {"text": "@shop"})
    await box.call("press", {"keys": "Backspace"})
    assert await page.evaluate("key.value") == f"{TOKEN}@sho"
    await box.call("fill", {"target": "#key", "value": "plain"})
    await box.call("press", {"keys": "Backspace"})
    assert await page.evaluate("key.value") == "plai"


@pytest.mark.parametrize("tool", ["fill", "type"])
@pytest.mark.parametrize(
    "change",
    [
        "key.maxLength = 11",
        "key.addEventListener('input', () => echo.innerText = key.value = key.value.replaceAll('-', ' '))",
    ],
)
async def test_what_a_field_makes_of_a_secret_is_masked_too(tool, change, box, site):
    await box.call("goto", {"url": site.page(f"{FIELDS}<script>{change}</script>")})
    result = await box.call(tool, {"target": "#key", "value" if tool == "fill" else "text": "%token%"})
    assert leaks(await box.browser.page.evaluate("echo.innerText")) and leaks(result.text) == []


async def test_a_secret_is_typed_whole_although_each_key_changes_the_heading_above_it(box, site):
    page = """<h1 id=who>Ada</h1><input id=key oninput="who.innerText = ['Bob', 'Cy'][value.length % 2]">"""
    await box.call("goto", {"url": site.page(page)})
    result = await box.call("type", {"target": "#key", "text": "%token%"})
    assert result.ok and await box.browser.page.evaluate("key.value") == TOKEN and leaks(result.text) == []
