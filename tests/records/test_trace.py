import asyncio
import base64
import io
import json
import signal
import stat
import sys

import pytest
from PIL import Image

from webhand import Agent, Page
from webhand.errors import UsageError
from webhand.records.report import render
from webhand.records.trace_reader import TraceReader
from webhand.testing import ScriptedModel

DONE = ("done", {"output": "Fine.", "success": True})
RED = "<button style='background: red; border: 0; padding: 20px 45px' aria-label=Go onclick='this.remove()'></button>"
FAR = "<div style='height: 3000px'></div>"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def traced(browser, site, path):
    async def traced(html, *turns, run=None, **options):
        agent = Agent(ScriptedModel(*turns, DONE), browser=browser, **options)
        result = await agent.run("Press it.", url=site.page(html), trace=path, **run or {})
        assert result.success, result
        return TraceReader(path)

    return traced


def marks_red(picture):
    image = Image.open(io.BytesIO(base64.b64decode(picture.image))).convert("RGB")
    left, top, right, bottom = picture.box
    corners = [image.getpixel((x, y)) for x in (left + 5, right - 5) for y in (top + 5, bottom - 5)]
    return all(red > 200 and green < 70 for red, green, _ in corners) and image.getpixel((right + 8, top + 5))[1] > 200


async def test_a_trace_holds_the_run_and_only_its_owner_can_read_it(traced, path):
    story = await traced(RED, ["I will press it.", ("click", {"target": "button"})])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    header, *lines = map(json.loads, path.read_text().splitlines())
    assert (header["format"], header["version"]) == ("webhand-trace", 1)
    told = "run request reply call target picture result request reply call result picture end"
    assert [line["type"] for line in lines] == told.split()
    step, (click, _) = story.steps[1], story.calls
    assert story.start.task == "Press it." and story.end.output == "Fine." and story.end.success
    assert 'button "Go"' in step.shown and step.reply.text == "I will press it." and step.reply.usage.input_tokens
    assert click.args == {"target": "button"} and click.result.ok and "Clicked" in click.result.text
    assert marks_red(click.picture) and story.last_picture.image != click.picture.image


@pytest.mark.parametrize(
    "html",
    [FAR + RED + FAR, f'<iframe style="margin: 130px; border: 9px solid" srcdoc="{FAR}{RED}"></iframe>'],
    ids=["far down", "in a frame"],
)
async def test_the_box_is_on_the_target(traced, html):
    story = await traced(html, ("click", {"target": "button"}))
    assert story.calls[0].picture.when == "before" and marks_red(story.calls[0].picture)


async def test_each_field_of_a_form_is_pictured_and_one_off_the_screen_afterwards(traced):
    field = "<input id={} style='background: red; border: 0; outline: 0; height: 60px; display: block; margin: 20px'>"
    fields = [{"target": "#a", "value": "1"}, {"target": "#b", "value": "2"}]
    story = await traced(field.format("a") + FAR + field.format("b"), ("fill_form", {"fields": fields}))
    parts = story.calls[0].parts
    assert [(part.name, part.picture.when) for part in parts] == [("fill", "before"), ("fill", "after")]
    assert all(marks_red(part.picture) for part in parts)


async def test_tracing_changes_neither_the_scrolling_nor_what_the_model_is_told(chromium, site, path):
    async def leave_it(target: str, page: Page):
        return "Left alone."

    url = site.page(f"{FAR}{RED}{FAR}<p id=text>Text</p>{FAR}<input>{FAR}<button id=off disabled>Off</button>")
    calls = [
        ("click", {"target": "#off"}),
        ("fill", {"target": "#text", "value": "x"}),
        ("hover", {"target": "input"}),
        ("click", {"target": "[aria-label=Go]"}),
        ("fill", {"target": "input", "value": "x"}),
    ]

    async def observe(trace):
        async with chromium.fork() as browser:
            offsets, model = [], ScriptedModel(*calls, DONE)

            async def note(event):
                if type(event).__name__ == "CallFinished":
                    offsets.append(await browser.page.evaluate("scrollY"))

            agent = Agent(model, browser=browser, handlers={"hover": leave_it})
            await agent.run("Go.", url=url, trace=trace, on_event=note)
            return offsets, model.requests[-1].text

    plain = await observe(None)
    assert await observe(path) == plain and len(set(plain[0])) >= 3


async def test_a_call_that_is_turned_away_is_recorded_with_the_page(traced):
    story = await traced(RED, ("click", {"target": "#none"}), ("click", "{not json"), ("nonesuch", {}))
    assert [(call.failed, bool(call.picture)) for call in story.calls[:3]] == [
        (True, True),
        (True, True),
        (True, False),
    ]


async def test_an_open_dialog_costs_only_the_picture(traced):
    html = "<button onclick='confirm(1)'>Ask</button>"
    story = await traced(html, ("click", {"target": "button"}), ("dialog", {"accept": True}))
    assert story.calls[1].result.ok and story.calls[1].picture is None


async def test_a_replayed_flow_is_traced(traced, tmp_path):
    turns = [("click", {"target": "button"}), DONE, ("save_flow", {"code": """click('button "Go"')"""})]
    recorded = await traced(RED, *turns, run={"flow": tmp_path / "flow.py"})
    assert [call.name for call in recorded.calls] == ["click", "done", "save_flow"]
    story = await traced(RED, run={"flow": tmp_path / "flow.py"})
    assert story.usage.requests == 0 and marks_red(story.calls[0].picture)
    assert "replayed from a flow" in render(story)


async def test_a_path_that_cannot_serve_is_refused_before_the_model_is_asked(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine.")
    for path, why in {notes: "not a trace", tmp_path: "not a trace", notes / "run.jsonl": "cannot be written"}.items():
        with pytest.raises(UsageError, match=why):
            await Agent(model := ScriptedModel(DONE)).run("Go.", trace=path)
        assert not model.requests
    assert notes.read_text() == "Mine."


async def test_an_earlier_trace_is_replaced(path):
    for task in ("First.", "Second."):
        await Agent(ScriptedModel(DONE)).run(task, trace=path)
    assert "First." not in path.read_text() and TraceReader(path).start.task == "Second."


async def test_a_cancelled_run_says_so(path):
    entered = asyncio.Event()

    async def linger():
        """Never return."""
        entered.set()
        await asyncio.Event().wait()

    running = asyncio.create_task(Agent(ScriptedModel(("linger", {})), tools=[linger]).run("Go.", trace=path))
    await entered.wait()
    running.cancel()
    await asyncio.wait([running])
    assert TraceReader(path).aborted == "CancelledError"


PROGRAM = """
import os, resource, signal, sys
from webhand import Agent
from webhand.testing import ScriptedModel

def die():
    "End the process."
    os.kill(os.getpid(), signal.SIGKILL)

def fill_disk():
    "Let no file grow."
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]) + 20,) * 2)

model = ScriptedModel(("think", {"thought": "First."}), (sys.argv[2], {}), ("done", {"output": "", "success": True}))
sys.exit(not Agent(model, tools=[die, fill_disk]).run_sync("Go.", trace=sys.argv[1]).success)
"""


async def run_program(path, tool):
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", PROGRAM, path, tool, stderr=-1)
    _, said = await process.communicate()
    return process.returncode, said.decode()


async def test_a_killed_run_leaves_its_record(path):
    assert (await run_program(path, "die"))[0] == -signal.SIGKILL
    story = TraceReader(path)
    assert [(call.name, bool(call.result)) for call in story.calls] == [("think", True), ("die", False)]
    assert "the run was killed" in render(story)


async def test_a_full_disk_ends_the_trace_and_not_the_run(path):
    status, said = await run_program(path, "fill_disk")
    assert status == 0 and said.count("the run goes on") == 1
    assert TraceReader(path).torn


async def test_an_action_in_a_tab_that_is_not_in_front_is_pictured_there(traced, site):
    elsewhere = ("new_tab", {"url": site.page("<p>Elsewhere", "/other")})
    story = await traced(RED, elsewhere, lambda seen: ("click", {"target": seen.ref("Go")}))
    assert story.calls[1].result.ok and marks_red(story.calls[1].picture)
