"""The mouse and the keyboard: real input events, as the page would get them from a person."""

import asyncio
from collections.abc import Iterable
from typing import Literal

from webhand.browser.core import injected
from webhand.browser.core.frame import HungError
from webhand.browser.core.refs import ElementHandle, Point
from webhand.browser.core.tab import Tab
from webhand.browser.input.keyboard_layout import Key, chord_events, parse_keys
from webhand.cdp.connection import Json
from webhand.errors import BrowserError

Button = Literal["left", "right", "middle"]
InputEvent = tuple[str, Json]  # a CDP method and its parameters

INPUT_LIMIT = 10  # seconds that a page may take over one input
_BUTTONS = {"none": 0, "left": 1, "right": 2, "middle": 4}


def mouse(kind: str, point: Point, button: str = "none", count: int = 0, modifiers: int = 0) -> InputEvent:
    held = 0 if kind == "mouseReleased" else _BUTTONS[button]
    event = {
        "type": kind,
        "x": point[0],
        "y": point[1],
        "button": button,
        "buttons": held,
        "clickCount": count,
    }
    return "Input.dispatchMouseEvent", {**event, "modifiers": modifiers, "force": 0.5 if held else 0}


def clicks(point: Point, button: Button = "left", count: int = 1, modifiers: int = 0) -> list[InputEvent]:
    """A move to the point, and then `count` presses and releases."""
    kinds = ("mousePressed", "mouseReleased")
    presses = [mouse(kind, point, button, number + 1, modifiers) for number in range(count) for kind in kinds]
    return [mouse("mouseMoved", point, modifiers=modifiers), *presses]


def tap(point: Point) -> list[InputEvent]:
    """A finger's touch and release. Chromium follows them with mouse events and a click, as on a phone."""
    return [
        ("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": point[0], "y": point[1]}]}),
        ("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []}),
    ]


def key_events(keys: list[Key]) -> list[InputEvent]:
    return [("Input.dispatchKeyEvent", event) for event in chord_events(keys)]


def chord(name: str) -> list[InputEvent]:
    """The events for one key or combination, such as "Control+a"."""
    return key_events(parse_keys(name)[0])


def paste(text: str) -> list[InputEvent]:
    """Text all at once, between the key events that an on-screen keyboard sends: some pages listen only to those."""
    down, up = key_events([Key("Unidentified", number=229)])
    return [down, ("Input.insertText", {"text": text}), up]


async def send(tab: Tab, events: Iterable[InputEvent]) -> None:
    """Send all the events before awaiting any reply, because Chromium delays a lone mouse move by a frame."""
    replies = asyncio.gather(*[tab.send(*event) for event in events], return_exceptions=True)
    replies.add_done_callback(tab.context.waiter.wake)
    if not await tab.context.waiter.wait_for(replies.done, INPUT_LIMIT):
        tab.main.navigation.on_timeout()
        raise HungError("The input was sent, and the page's script has been stuck since. Use goto or reload.")
    if tab.session.ended and not tab.context.root.ended:  # the input closed the tab, as a popup's button may
        return
    tab.check()
    for reply in replies.result():
        if isinstance(reply, BrowserError):
            raise reply


async def paste_code(editor: ElementHandle, text: str) -> None:
    """Put text in place of a code editor's selection, by a paste event that does not use the system's clipboard."""
    tab, (down, _, up) = Tab.of(editor.document.frame), paste(text)
    await send(tab, [down])
    padded = await injected.paste_code(editor, text)
    await send(tab, [up, *(chord("Backspace") if padded else [])])
