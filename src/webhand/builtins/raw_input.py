"""The steps of computer use that no other built-in can take: half a click, and keys held down meanwhile."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from webhand.browser.actions.outcome import Outcome
from webhand.browser.input.dispatch import mouse
from webhand.browser.input.keyboard_layout import modifier_bits
from webhand.browser.page import Page
from webhand.builtins.clipboard import refuse_middle_paste, refuse_paste
from webhand.builtins.define import builtin
from webhand.errors import DialogOpenError
from webhand.tools.context import Context
from webhand.tools.traits import Traits

Lower = BeforeValidator(lambda name: name.lower() if isinstance(name, str) else name)
Modifier = Annotated[Literal["alt", "ctrl", "super", "shift"], Lower]
Button = Literal["none", "left", "right", "middle"]


@builtin(Traits(stands_for=("click", "hold", "drag")))
async def mouse_down(
    target: str, page: Page, context: Context, button: Button = "left", modifiers: Sequence[Modifier] = ()
) -> str:
    """Press a button at a point, and keep it down."""
    await refuse_middle_paste(button, target, page, context)
    element = await page.element(target)
    await _mouse(page, "mouseMoved", target, "none", modifiers)
    await _mouse(page, "mousePressed", target, button, modifiers, clickCount=1)
    return f"The {button} button went down on {element}."


@builtin(Traits(stands_for=("drag",)))
async def mouse_up(
    target: str, page: Page, context: Context, button: Button = "left", modifiers: Sequence[Modifier] = ()
) -> str:
    """Release a button at a point."""
    await refuse_middle_paste(button, target, page, context)
    element = await page.element(target)
    await _mouse(page, "mouseReleased", target, button, modifiers, clickCount=1)
    if page.responsive:
        await page.wait(0)
    return f"Released the {button} button on {element}."


@builtin(Traits(stands_for=("hover",)))
async def mouse_move(target: str, page: Page, button: Button = "none", modifiers: Sequence[Modifier] = ()) -> str:
    """Move the pointer to a point, with a button or keys held."""
    element = await page.element(target)
    for _ in range(2):  # the first may start a drag, and only the next is then a move over the target
        await _mouse(page, "mouseMoved", target, button, modifiers)
    return f"The pointer is on {element}."


@builtin(Traits(stands_for=("scroll",)))
async def mouse_wheel(target: str, page: Page, dx: float = 0, dy: float = 0, modifiers: Sequence[Modifier] = ()) -> str:
    """Turn the wheel at a point, with keys held."""
    element = await page.element(target)
    await _mouse(page, "mouseWheel", target, "none", modifiers, deltaX=dx, deltaY=dy)
    return f"Turned the wheel over {element}."


@builtin(Traits(stands_for=("press",), acts_on_focus=True), timeout=90)
async def hold_keys(keys: str, seconds: Annotated[float, Field(gt=0, le=60)], page: Page, context: Context) -> Outcome:
    """Keep keys down for a while."""
    refuse_paste(keys, page, context)
    return await page.press(keys, seconds=seconds)


RAW_TOOLS = (mouse_down, mouse_up, mouse_move, mouse_wheel, hold_keys)


async def _mouse(page: Page, kind: str, target: str, button: Button, held: Sequence[Modifier], **more: float) -> None:
    x, y = map(float, target.split(","))
    method, event = mouse(kind, (x, y), button, modifiers=modifier_bits("+".join(held)))
    with suppress(DialogOpenError):  # the event's own effect, which the result reports
        await page.cdp.send(method, event | more)
