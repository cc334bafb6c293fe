import base64
import io
import json

import pytest
from PIL import Image

from tests.support.leaks import SECRETS, leaks
from tests.support.site import Reply
from webhand import Agent, Context, ToolResult
from webhand.records.report import write_report
from webhand.testing import ScriptedModel

SECRET = "plum-7731-quartz"
# Only what shows the secret is red, so one red pixel in a screenshot is a leak.
ECHO = """<style>input, p {color: red; font: bold 40px sans-serif; caret-color: black}</style>
<input oninput="echo.textContent = 'Hello ' + value; location.hash = document.title = value"><p id=echo></p>
<button>Next</button>"""


def red_pixels(path):
    lines = map(json.loads, path.read_text().splitlines())
    images = [Image.open(io.BytesIO(base64.b64decode(line["image"]))) for line in lines if line.get("image")]
    colours = [image.convert("RGB").getcolors(1 << 24) for image in images]
    return [sum(count for count, (red, green, _) in found if red - green > 100) for found in colours]


async def sign_in(browser, site, path, value, **options):
    async def leak(context: Context):
        """Hand the secret on, in every way that a tool can."""
        await context.call("think", {"thought": SECRET})
        return ToolResult({SECRET: [SECRET]}, done=True)

    model = ScriptedModel(("fill", {"target": "input", "value": value}), ("click", {"target": "button"}), ("leak", {}))
    agent = Agent(model, browser=browser, tools=[leak], **options)
    result = await agent.run("Sign in.", url=site.page(ECHO), trace=path)
    assert result.success and await browser.page.evaluate("echo.textContent") == f"Hello {SECRET}"
    return path.read_text() + write_report(path).read_text()


async def test_a_secret_is_in_no_text_pixel_or_span(browser, site, tmp_path, spans):
    written = await sign_in(browser, site, path := tmp_path / "run.jsonl", "%word%", secrets={"word": SECRET})
    assert SECRET not in written and "Hello %word%" in written
    assert len(red_pixels(path)) >= 2 and not any(red_pixels(path))
    exported = "".join(span.to_json() for span in spans())
    assert "execute_tool fill" in exported
    assert not [text for text in (SECRET, "%word%", "Hello", "Sign in", "127.0.0.1") if text in exported]


async def test_the_same_value_shows_when_it_is_no_secret(browser, site, tmp_path):
    assert SECRET in await sign_in(browser, site, path := tmp_path / "run.jsonl", SECRET)
    assert red_pixels(path)[-1] > 1000


async def test_with_a_mask_there_are_no_screenshots(browser, site, tmp_path):
    options = {"variables": {"word": SECRET}, "mask": lambda text: text.replace(SECRET, "[hidden]")}
    written = await sign_in(browser, site, path := tmp_path / "run.jsonl", "%word%", **options)
    assert SECRET not in written and "Hello [hidden]" in written and red_pixels(path) == []


# The page passes on what the field holds after each key, in every way that the debugging tools can show.
TELLTALE = """<input type=password><script>
document.querySelector("input").oninput = ({target: {value}}) => {
  console.log(value, {value, cut: "x".repeat(45) + value + "x".repeat(90)}, [value]);
  console.error("x".repeat(1990) + value);
  const query = encodeURIComponent(value);
  fetch(`/echo?${query}`, {method: "POST", body: JSON.stringify({value}), headers: {"x-note": value}})
    .then(r => r.text());
  throw new Error("x".repeat(285) + value);
};</script>"""


@pytest.mark.parametrize("entry", [("fill", {"value": "%password%"}), ("type", {"text": "%password%"})])
async def test_a_secret_is_not_in_the_console_or_the_requests(browser, site, tmp_path, entry):
    site["/echo"] = lambda request: Reply(request.body, 500, {"x-note": request.headers["x-note"]})
    code = "print([one.text[-30:] for one in console()][:9], [request(one.id) for one in requests('POST')][:9])"
    model = ScriptedModel(
        (entry[0], {"target": "input", **entry[1]}),
        ("console", {}),
        ("requests", {}),
        ("request", {"id": 2}),
        ("requests", {"filter": "zqx"}),
        ("script", {"code": code}),
        ("done", {"output": "Done.", "success": True}),
    )
    agent = Agent(model, browser=browser, secrets=SECRETS, inspect=True)
    result = await agent.run("Sign in.", url=site.page(TELLTALE), trace=(path := tmp_path / "run.jsonl"))
    results = [call.result for step in result.steps for call in step.calls]
    assert all(one.ok for one in results) and any(
        one.json["value"] == SECRETS["password"] for one in site.seen("/echo")
    )
    assert ("%password%" if entry[0] == "fill" else "a secret was being typed") in results[3].text
    assert results[4].data == []
    traced = [line for line in path.read_text().splitlines() if '"type": "picture"' not in line]
    assert not leaks("\n".join([*traced, *(one.text + repr(one.data) for one in results[1:])]))
