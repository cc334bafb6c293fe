"""A tab, as a program uses it."""

from webhand.browser.filling import Filling
from webhand.browser.keyboarding import Keyboarding
from webhand.browser.navigating import Navigating
from webhand.browser.pointing import Pointing
from webhand.browser.scripting import Scripting
from webhand.browser.viewing import Viewing
from webhand.cdp.connection import Session


class Page(Viewing, Navigating, Pointing, Keyboarding, Filling, Scripting):
    """One tab. Each action waits for what it started and returns an `Outcome`; one that cannot be done raises."""

    @property
    def id(self) -> int:
        """The tab's number, as the tab tools take it."""
        return self._tab.id

    @property
    def url(self) -> str:
        return self._tab.main.url

    @property
    def closed(self) -> bool:
        return self._tab not in self._tab.space.tabs

    @property
    def cdp(self) -> Session:
        """The tab's DevTools session: `await page.cdp.send(method, params)`, `page.cdp.on(event, handler)`."""
        return self._tab.session

    async def title(self) -> str:
        tab = self._tab
        if tab.prepared and not (tab.dialog or tab.crashed or tab.main.hung or tab.main.suspended):
            return str((await tab.main.document.evaluate("document.title"))["value"])
        info = await tab.space.root.send("Target.getTargetInfo", {"targetId": tab.main.id})
        return str(info["targetInfo"]["title"])

    async def close(self) -> None:
        await self._tab.space.close_tab(self._tab)

    def __repr__(self) -> str:
        return f"<Page {self.id}>"
