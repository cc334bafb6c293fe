import base64
import io
import json

from PIL import Image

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
