"""Changing the size of a tab's viewport."""

from webhand.browser.actions.action import Action
from webhand.browser.actions.outcome import Outcome
from webhand.browser.core import injected
from webhand.browser.core.tab import Tab


async def resize(tab: Tab, width: int, height: int) -> Outcome:
    async with Action(tab) as action:
        await action.begin(f"Resized the viewport to {width}x{height}.")
        *before, scale = await injected.screen_size(tab.main.document)
        size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
        await tab.send("Emulation.setDeviceMetricsOverride", size | {"deviceScaleFactor": scale, "mobile": False})
        action.draw = True  # the page gets its `resize` event with the next frame
        action.outcome.changed = before != [width, height]
    return action.outcome
