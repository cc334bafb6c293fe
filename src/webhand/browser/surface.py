"""What all parts of `Page` stand on."""

from webhand.browser.core.refs import ElementHandle
from webhand.browser.core.tab import Tab
from webhand.browser.input.locate import Target, locate


class Surface:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    async def _locate(self, target: Target) -> ElementHandle:
        return await locate(self._tab, target)
