"""A tab, as a program uses it."""

from urllib.parse import urlsplit

from webhand.browser.actions.evaluate import Scripting
from webhand.browser.actions.fill import Filling
from webhand.browser.actions.keyboard import Keyboarding
from webhand.browser.actions.mouse import Pointing
from webhand.browser.actions.navigate import Navigating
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
        return self._tab not in self._tab.context.tabs

    @property
    def page_identity(self) -> tuple[int, int, str]:
        """Differs once the tab shows another page, be that a new document or another route of the same one."""
        address = urlsplit(self.url)
        route = address.fragment if address.fragment.startswith(("/", "!")) else ""
        return self.id, self._tab.main.document.serial, address.path + route

    @property
    def responsive(self) -> bool:
        """False while a dialog, a crash, a stuck script or a navigation keeps the page from answering."""
        tab = self._tab
        return not (tab.dialog or tab.crashed or tab.main.navigation.hung or tab.main.suspended or tab.session.ended)

    @property
    def cdp(self) -> Session:
        """The tab's DevTools session: `await page.cdp.send(method, params)`, `page.cdp.on(event, handler)`."""
        return self._tab.session

    async def title(self) -> str:
        tab = self._tab
        if tab.prepared and self.responsive:
            return str((await tab.main.document.evaluate("document.title"))["value"])
        info = await tab.context.root.send("Target.getTargetInfo", {"targetId": tab.main.id})
        return str(info["targetInfo"]["title"])

    async def close(self) -> None:
        await self._tab.context.close_tab(self._tab)

    def __repr__(self) -> str:
        return f"<Page {self.id}>"
