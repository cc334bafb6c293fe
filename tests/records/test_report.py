import json
import stat
from html import escape

import pytest

from tests.support.site import Site
from webhand import Agent
from webhand.cli.app import dispatch
from webhand.records.report import write_report
from webhand.testing import ScriptedModel

MARKUP = """"'></pre></title><img src=/leak onerror=alert(1)><script>document.title='run'</script>{{7*7}}"""


@pytest.fixture(scope="module")
async def recorded(chromium, tmp_path_factory):
    """Four steps, the second of which fails, with markup in all that a page or a model can write."""
    path = tmp_path_factory.mktemp("report") / "run.jsonl"
    html = f"<button>{escape(MARKUP)}</button>"
    model = ScriptedModel(
        [MARKUP, ("click", {"target": "button"})],
        (MARKUP, {MARKUP: MARKUP}),
        ("think", json.dumps({"thought": "Half a pair: \ud83d"})),
        ("done", {"output": MARKUP, "success": True}),
    )
    with Site() as site:
        async with chromium.fork() as browser:
            await Agent(model, browser=browser, name=MARKUP).run(MARKUP, url=site.page(html), trace=path)
    return path.read_bytes()


@pytest.fixture
def trace(recorded, tmp_path):
    (path := tmp_path / "run.jsonl").write_bytes(recorded)
    return path


async def test_the_report_shows_the_run_and_markup_stays_text(trace, show, site):
    page = await show(write_report(trace).read_text())
    text = "selector => document.querySelector(selector).textContent"
    for selector in ("h1", "blockquote", ".output dd", ".failed h3 code", ".failed .args dt"):
        assert await page.evaluate(text, selector) == MARKUP
    assert "<script>" in await page.evaluate(text, "details:not([open]) pre")
    assert await page.evaluate("document.querySelectorAll('script, [onerror], img:not([src^=data])').length") == 0
    assert await page.evaluate("document.images[0].decode().then(() => document.images[0].naturalWidth)") == 1280
    assert await page.evaluate("getComputedStyle(document.querySelector('.mark')).stroke") != "none"
    assert await page.evaluate("fetch('/leak').then(() => 'sent', () => 'refused')") == "refused"
    assert not site.seen("/leak")


async def test_a_failure_is_easy_to_find_among_200_steps(trace, show):
    header, start, *lines, end = map(json.loads, trace.read_text().splitlines())
    first, failing = lines[:6], [line for line in lines if line.get("step") == 2]
    steps = [line | {"step": number} for number in range(1, 201) for line in (failing if number == 150 else first)]
    trace.write_text("\n".join(map(json.dumps, [header, start, *steps, end])))
    page = await show(write_report(trace).read_text())
    shown = "[...document.querySelectorAll('section')].filter(one => one.checkVisibility()).map(one => one.id)"
    assert len(await page.evaluate(shown)) == 200
    await page.click("nav a.failed")
    assert 0 <= await page.evaluate("document.querySelector('#step-150').getBoundingClientRect().top") < 50
    await page.click("#only-failures")
    assert await page.evaluate(shown) == ["step-150"]


def test_the_command_writes_a_private_file_and_prints_its_path(trace, capsys):
    for _ in range(2):
        assert dispatch(["report", str(trace)]) == 0
        assert capsys.readouterr().out == f"{trace.with_suffix('.html')}\n"
    assert stat.S_IMODE(trace.with_suffix(".html").stat().st_mode) == 0o600


def test_neither_the_trace_nor_a_file_that_was_not_named_is_overwritten(trace, recorded):
    (mine := trace.with_suffix(".html")).write_text("Mine.")
    assert dispatch(["report", str(trace)]) == dispatch(["report", str(trace), "--out", str(trace)]) == 2
    assert mine.read_text() == "Mine." and trace.read_bytes() == recorded


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"", "is empty"),
        (b"\x89PNG\r\n", "not a webhand trace"),
        (b"[1]\n", "not a webhand trace"),
        (b'{"format": "webhand-trace", "version": 2}\n', "version 2, and this webhand reads version 1"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_message(tmp_path, capsys, content, message):
    path = tmp_path / "run.jsonl"
    if content is not None:
        path.write_bytes(content)
    assert dispatch(["report", str(path)]) == 2
    assert message in capsys.readouterr().err and not path.with_suffix(".html").exists()


def test_a_trace_that_is_cut_off_anywhere_gives_a_report_that_says_so(trace, recorded):
    lines = recorded.splitlines(keepends=True)
    for kept in range(1, len(lines)):
        trace.write_bytes(b"".join(lines[:kept]) + lines[kept][:20])
        html = write_report(trace).read_text()
        assert "Unfinished" in html and "half written" in html and "Damaged" not in html


def test_damaged_lines_are_named_and_the_rest_is_shown(trace, recorded):
    header, *lines = recorded.splitlines()
    picture = next(json.loads(line) for line in lines if b'"picture"' in line) | {"id": None, "image": '" onload="x'}
    trace.write_bytes(b"\n".join([header, b"[]", b'{"type": "reply", "at": 1}', json.dumps(picture).encode(), *lines]))
    html = write_report(trace).read_text()
    assert "left out: 2, 3, 4." in html and "Succeeded" in html and "onload" not in html
