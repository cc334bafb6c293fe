"""Computer mode through each provider's real SDK. The calls are in the shapes of those SDKs' types."""

import asyncio
import io
import itertools
import re

import pytest
from PIL import Image, ImageChops

from tests.support.providers import Fail, Raw, serving
from tests.support.shopping import ORDER, TASK
from webhand import Agent, Deny, Secret, tool
from webhand import Image as ToolImage
from webhand.demo import Shop
from webhand.errors import UsageError

KINDS = ("anthropic", "openai", "google")
DONE = ("done", {"output": "ok", "success": True})
ids = itertools.count(1)

RECORDER = """<body style="margin:0;height:3000px;width:3000px;user-select:none"><script>
seen = []
for (const type of ["mousedown", "mouseup", "mousemove", "dblclick", "wheel", "keydown", "keyup"])
  addEventListener(type, e => seen.push({type, x: e.clientX, y: e.clientY, button: e.button, buttons: e.buttons,
    detail: e.detail, shift: e.shiftKey, ctrl: e.ctrlKey, key: e.key, dy: e.deltaY, dx: e.deltaX}))
addEventListener("contextmenu", e => e.preventDefault())
</script>"""
PAY = '<form method=post action=/pay><button style="position:fixed;inset:0;width:100%;height:100%">Pay</button></form>'


def claude(name, **input):
    return Raw({"type": "tool_use", "id": f"cu_{next(ids)}", "name": name, "input": input, "toolset_name": "computer"})


def gpt(*actions, checks=()):
    n = next(ids)
    call = {"type": "computer_call", "id": f"cu_{n}", "call_id": f"cc_{n}", "status": "completed"}
    return Raw(call | {"actions": list(actions), "pending_safety_checks": list(checks)})


def gemini(name, **args):
    return Raw({"functionCall": {"id": f"cu_{next(ids)}", "name": name, "args": args}})


def click(kind, x, y, size=(1280, 800), count=1):
    if kind == "anthropic":
        return claude("left_click" if count == 1 else "double_click", coordinate=[x, y])
    if kind == "openai":
        return gpt({"type": "click" if count == 1 else "double_click", "x": x, "y": y, "button": "left"})
    return gemini("click" if count == 1 else "double_click", x=x * 1000 // size[0], y=y * 1000 // size[1])


def write(kind, text):
    if kind == "openai":
        return gpt({"type": "type", "text": text})
    return (claude if kind == "anthropic" else gemini)("type", text=text)


def screen(request):
    return Image.open(io.BytesIO(request.pngs[-1])).convert("RGB")


async def run(kind, script, browser, url, task="Do it.", **options):
    with serving(kind, [*script, DONE]) as provider:
        result = await Agent(provider.model, mode="computer", browser=browser, **options).run(task, url=url)
    assert not [request.refusal for request in provider.requests if request.refusal]
    return result, provider.requests


def failures(result):
    return [call.result.text for step in result.steps for call in step.calls if not call.result.ok]


@pytest.mark.parametrize("kind", KINDS)
async def test_the_order_is_placed_by_points_with_a_custom_tool_beside(kind, browser):
    loop = asyncio.get_running_loop()

    def on(selector, count=1):
        script = (
            "s => { const b = document.querySelector(s).getBoundingClientRect();"
            "return [b.x + Math.min(b.width / 2, 16), b.y + b.height / 2].map(Math.round) }"
        )
        point = asyncio.run_coroutine_threadsafe(browser.page.evaluate(script, selector), loop).result()
        return click(kind, *point, count=count)

    script = [
        lambda _: on("a[href*=lamp]"),
        lambda _: [on("[name=quantity]", 2), write(kind, "3"), on(".fields button")],
        ("get_coupon", {}),
        lambda seen: [on("[name=coupon]"), write(kind, seen.last.split()[0]), on(".fields button")],
    ]
    with Shop() as shop:
        result, requests = await run(kind, script, browser, shop.url, TASK, tools=shop.tools)
        assert result.success and not failures(result)
        assert [order.items for order in shop.orders] == [ORDER]
    offered = set(requests[0].tools)
    assert {"goto", "tabs", "done", "get_coupon"} < offered and not offered & {"click", "snapshot", "mouse_down"}
    assert offered & {"computer_toolset_20260801", "computer", "computerUse"}
    assert all(request.tools == requests[0].tools and request.pngs for request in requests)
    assert str(shop.orders[0].number) in requests[-1].last


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("viewport", "scale"), [((2560, 1440), 1), ((1000, 700), 2)])
async def test_a_point_taken_from_the_picture_lands_on_what_the_picture_shows(kind, viewport, scale, chromium, site):
    url = site.page(
        '<form method=post action=/hit><button style="position:fixed;right:9%;bottom:7%;width:14px;height:14px;'
        'border:0;background:#f00"></button></form>'
    )

    def at_the_red_square(request):
        picture = screen(request)
        assert picture.width * picture.height < 1_150_000 and picture.width <= min(viewport[0], 1568)
        red, green, _ = picture.split()
        left, top, right, bottom = ImageChops.subtract(red, green).point(lambda v: v > 200).getbbox()
        return click(kind, (left + right) // 2, (top + bottom) // 2, picture.size)

    await run(kind, [at_the_red_square], chromium.fork(viewport=viewport, device_scale=scale), url)
    assert len(site.seen("/hit")) == 1


def down(x, y, **more):
    return {"type": "mousedown", "x": x, "y": y, **more}


def up(x, y, **more):
    return {"type": "mouseup", "x": x, "y": y, **more}


def moved(x, y, **more):
    return {"type": "mousemove", "x": x, "y": y, **more}


def key(name, **more):
    return {"type": "keydown", "key": name, **more}


ACTIONS = {
    "anthropic": [
        (claude("left_click", coordinate=[10, 20], text="shift"), down(10, 20, shift=True)),
        (claude("right_click", coordinate=[11, 20]), down(11, 20, button=2)),
        (claude("double_click", coordinate=[13, 20]), {"type": "dblclick", "x": 13}),
        (claude("triple_click", coordinate=[14, 20]), down(14, 20, detail=3)),
        (claude("mouse_move", coordinate=[15, 20]), moved(15, 20)),
        (claude("left_click"), down(15, 20)),
        (claude("left_click_drag", start_coordinate=[16, 20], coordinate=[90, 90]), up(90, 90)),
        (claude("left_mouse_down", coordinate=[17, 20]), down(17, 20)),
        (claude("mouse_move", coordinate=[70, 70]), moved(70, 70, buttons=1)),
        (claude("left_mouse_up"), up(70, 70)),
        (claude("scroll", coordinate=[9, 9], scroll_direction="down", scroll_amount=2), {"type": "wheel", "dy": 228}),
        (claude("scroll", scroll_direction="up", scroll_amount=1, text="shift"), {"type": "wheel", "shift": True}),
        (claude("type", text="é"), key("é")),
        (claude("key", text="ctrl+b Page_Up", repeat=2), key("b", ctrl=True)),
        (claude("hold_key", text="q", duration=0.05), {"type": "keyup", "key": "q"}),
        (claude("middle_click", coordinate=[12, 20]), down(12, 20, button=1)),
        ([claude("wait", duration=0.01), claude("screenshot"), claude("cursor_position")], {}),
        (claude("zoom", region=[0, 0, 100, 100]), {}),
    ],
    "openai": [
        (gpt({"type": "click", "x": 10, "y": 20, "button": "right", "keys": ["CTRL"]}), down(10, 20, ctrl=True)),
        (gpt({"type": "double_click", "x": 12, "y": 20}), {"type": "dblclick", "x": 12}),
        (gpt({"type": "move", "x": 13, "y": 20, "keys": ["SHIFT"]}), moved(13, 20, shift=True)),
        (
            gpt({"type": "drag", "path": [{"x": 14, "y": 20}, {"x": 200, "y": 20}, {"x": 90, "y": 90}]}),
            moved(200, 20, buttons=1),
        ),
        (gpt({"type": "scroll", "x": 9, "y": 9, "scroll_x": 114, "scroll_y": 0}), {"type": "wheel", "dx": 114}),
        (gpt({"type": "keypress", "keys": ["CTRL", "B"]}, {"type": "type", "text": "z"}), key("z")),
        (gpt({"type": "click", "x": 11, "y": 20, "button": "wheel"}), down(11, 20, button=1)),
        (gpt({"type": "wait"}, {"type": "screenshot"}), {}),
    ],
    "google": [
        (gemini("click", x=100, y=100, intent="look"), down(128, 80)),
        (gemini("double_click", x=200, y=100), {"type": "dblclick", "x": 256}),
        (gemini("triple_click", x=300, y=100), down(384, 80, detail=3)),
        (gemini("right_click", x=400, y=100), down(512, 80, button=2)),
        (gemini("move", x=600, y=100), moved(768, 80)),
        (gemini("mouse_down", x=100, y=200), down(128, 160)),
        (gemini("mouse_up", x=200, y=200), up(256, 160)),
        (gemini("drag_and_drop", start_x=100, start_y=300, end_x=200, end_y=300), up(256, 240)),
        (gemini("scroll", x=10, y=10, direction="down"), {"type": "wheel", "dy": 342}),
        (gemini("type", text="a", press_enter=True), key("Enter")),
        (gemini("press_key", key="Escape"), key("Escape")),
        (gemini("hotkey", keys=["Control_L", "b"]), key("b", ctrl=True)),
        (gemini("key_down", key="Shift_L"), {}),
        (gemini("click", x=100, y=400), down(128, 320, shift=True)),
        (gemini("key_up", key="Shift_L"), {}),
        (gemini("middle_click", x=500, y=100), down(640, 80, button=1)),
        ([gemini("wait", seconds=0.01), gemini("take_screenshot")], {}),
    ],
}


@pytest.mark.parametrize("kind", KINDS)
async def test_every_action_reaches_the_page(kind, browser, site):
    calls, expected = zip(*ACTIONS[kind], strict=True)
    result, requests = await run(kind, calls, browser, site.page(RECORDER), max_images=99, context_limit=10**6)
    assert result.success and not failures(result)
    events = await browser.page.evaluate("seen")
    assert [one for one in expected if not any(one.items() <= event.items() for event in events)] == []
    if kind == "anthropic":
        assert "The pointer is at 12,20." in requests[-2].last
        assert Image.open(io.BytesIO(requests[-1].pngs[-2])).size == (800, 800)


async def test_claude_gets_one_screenshot_a_turn_and_those_that_it_asked_for(browser, site):
    clicks = [[click("anthropic", x, 9) for x in (1, 2, 3)], [claude("screenshot"), click("anthropic", 4, 9)]]
    _, requests = await run("anthropic", clicks, browser, site.page(RECORDER))
    assert [request.images for request in requests] == [1, 2, 4]


async def test_openai_gets_the_latest_screen_or_a_tools_own_image_as_its_one_message_image(browser, site):
    def chart() -> ToolImage:
        """Draw a chart."""
        Image.new("RGB", (7, 7)).save(out := io.BytesIO(), "PNG")
        return ToolImage(out.getvalue())

    script = [("goto", {"url": site.page("<body bgcolor=red>", "/red")}), ("chart", {})]
    _, requests = await run("openai", script, browser, site.page("White"), tools=[chart])
    assert screen(requests[1]).getpixel((9, 9)) == (255, 0, 0) and screen(requests[2]).size == (7, 7)


async def test_geminis_sdk_logs_no_warning(browser, site, caplog):
    await run("google", [], browser, site.page(PAY))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


async def test_side_buttons_and_shortcuts_move_through_history(browser, site):
    await browser.new_page(site.page("One", "/one"))
    script = [
        gpt({"type": "click", "x": 1, "y": 1, "button": "back"}),
        gpt({"type": "keypress", "keys": ["ALT", "RIGHT"]}),
    ]
    _, requests = await run("openai", script, browser, site.page("Two", "/two"))
    assert "/one" in requests[1].last and "/two" in requests[2].last


async def test_a_button_held_by_hand_drops_html_drags_and_survives_a_dialog(browser, site):
    url = site.page(
        '<body style=margin:0><div draggable=true style="height:100px">Card</div><div style="height:100px" '
        'ondragover="event.preventDefault()" ondrop="document.title=`dropped`">Bin</div>'
        '<div style="height:100px" onmouseup="confirm(`Sure?`)">Ask</div>'
    )
    script = [
        [claude("left_mouse_down", coordinate=[300, 50]), claude("left_mouse_up", coordinate=[300, 150])],
        [claude("left_mouse_down", coordinate=[300, 250]), claude("left_mouse_up")],
        ("dialog", {"accept": False}),
    ]
    result, requests = await run("anthropic", script, browser, url)
    assert not failures(result) and "Sure?" in requests[2].last
    assert await browser.page.title() == "dropped"


@pytest.mark.parametrize("kind", KINDS)
async def test_a_failed_action_is_explained_with_the_screen_and_the_run_goes_on(kind, browser, site):
    result, requests = await run(kind, [click(kind, 5000, 10)], browser, site.page(PAY))
    assert result.success and "outside the screenshot" in requests[1].last
    assert len(requests[1].pngs) == 2 and screen(requests[1]).size == (1280, 800)


async def test_actions_planned_for_the_page_before_are_not_run(browser, site):
    site["/pay"] = PAY
    press = {"type": "click", "x": 9, "y": 9, "button": "left"}
    result, _ = await run("openai", [gpt(press, press)], browser, site.page(PAY))
    assert len(site.seen("/pay")) == 1 and "planned for the page before" in failures(result)[0]
    result, _ = await run("anthropic", [[click("anthropic", 9, 9), claude("screenshot")]], browser, site.url)
    assert not failures(result)


@pytest.mark.parametrize("rule", [["click"], lambda call: call.name == "click" and call.element.name == "Pay"])
async def test_a_rule_for_clicks_holds_however_the_button_is_pressed(rule, browser, site):
    asked = []
    script = [click("anthropic", 9, 9), [claude("left_mouse_down"), claude("left_mouse_up")]]
    await run("anthropic", script, browser, site.page(PAY), approval=rule, approve=asked.append)
    assert [(call.name, call.element.name) for call in asked] == [("click", "Pay"), ("mouse_down", "Pay")]
    assert not site.seen("/pay")


async def test_secrets_and_variables_are_filled_in_and_the_secret_never_reaches_the_provider(browser, site):
    url = site.page("<form method=post action=/in><input name=u autofocus><input name=p type=password><button>Go")
    script = [write("openai", "%user%\t"), write("openai", "%pw%"), gpt({"type": "keypress", "keys": ["ENTER"]})]
    secrets = {"pw": Secret("tr0ub4dor", domains=["127.0.0.1"])}
    _, requests = await run("openai", script, browser, url, secrets=secrets, variables={"user": "ada"})
    assert site.seen("/in")[0].form == {"u": "ada", "p": "tr0ub4dor"}
    assert b"tr0ub4dor" not in requests[-1].raw


CHECK = {"id": "sc_1", "code": "malicious_instructions", "message": "This spends money."}


def flagged(kind):
    if kind == "openai":
        return gpt({"type": "click", "x": 9, "y": 9, "button": "left"}, checks=[CHECK])
    decision = {"decision": "require_confirmation", "explanation": CHECK["message"]}
    return gemini("click", x=9, y=9, safety_decision=decision)


@pytest.mark.parametrize("kind", ["openai", "google"])
@pytest.mark.parametrize("answer", [True, False, None])
async def test_a_safety_confirmation_goes_to_approve_and_only_a_yes_is_acknowledged(kind, answer, browser, site):
    asked = []
    approve = None if answer is None else lambda call: asked.append(call) or answer
    _, requests = await run(kind, [flagged(kind)], browser, site.page(PAY), approve=approve)
    assert len(site.seen("/pay")) == bool(answer)
    assert [call.warning for call in asked] == [CHECK["message"]] * (answer is not None)
    assert all(CHECK["message"] in call.summary and "repeat" not in call.summary for call in asked)
    if kind == "openai":
        output = next(item for item in requests[1].body["input"] if item.get("type") == "computer_call_output")
        assert output.get("acknowledged_safety_checks") == ([CHECK] if answer else None)
    else:
        response = requests[1].body["contents"][2]["parts"][0]["functionResponse"]["response"]
        assert response["safety_acknowledgement"] is bool(answer)


async def test_the_run_goes_on_if_openai_refuses_a_check_that_was_denied(browser, site):
    refusal = Fail(400, body={"error": {"message": "Computer tool has unacknowledged safety check for cc_1."}})
    result, requests = await run(
        "openai", [flagged("openai"), refusal], browser, site.page(PAY), approve=lambda call: Deny("Too dear.")
    )
    assert result.success and b"sc_1" not in requests[2].raw and "Too dear." in requests[2].last


async def test_a_tool_may_have_a_name_that_gemini_reserves(browser, site):
    @tool
    def move(piece: str) -> str:
        """Move a piece."""
        return f"Moved the {piece}."

    result, requests = await run("google", [("move_tool", {"piece": "rook"})], browser, site.page(PAY), tools=[move])
    assert "move" not in requests[0].tools and "Moved the rook." in requests[1].last
    assert result.steps[0].calls[0].name == "move"


async def test_an_earlier_claude_is_told_the_size_of_the_scaled_screen(chromium, site):
    old = Raw({"type": "tool_use", "id": "t", "name": "computer", "input": {"action": "left_click"}})
    with serving("anthropic", [old, DONE]) as provider:
        provider.models.add("claude-sonnet-4-6")
        agent = Agent("anthropic:claude-sonnet-4-6", mode="computer", browser=chromium.fork(viewport=(1920, 1080)))
        await agent.run("Pay.", url=site.page(PAY))
    told = provider.requests[0].body["tools"][-1]
    assert (told["display_width_px"], told["display_height_px"]) == screen(provider.requests[0]).size
    assert site.seen("/pay")


async def test_a_model_without_such_a_tool_is_refused_with_the_fix():
    with serving("openai-chat", []) as provider, pytest.raises(UsageError, match=re.escape("Use mode='hybrid'")):
        await Agent(provider.model, mode="computer").run("Pay.")
    assert not provider.requests
