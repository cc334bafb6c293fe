"""What all parts of `Page` stand on."""

from webhand.browser.refs import Handle
from webhand.browser.tab import Tab
from webhand.browser.targets import Target, locate


class Surface:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    async def _locate(self, target: Target) -> Handle:
        return await locate(self._tab, target)
