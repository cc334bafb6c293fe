"""What a page lets you see."""

from webhand.browser.core.refs import REF
from webhand.browser.core.tab import Tab
from webhand.browser.input.locate import Target, aim, explained, focus_of, query
from webhand.browser.snapshot.collect import Cursor, gather
from webhand.browser.snapshot.paginate import BUDGET, frame_view, look
from webhand.browser.snapshot.screenshot import capture
from webhand.browser.surface import Surface
from webhand.errors import ActionError, UsageError
from webhand.view.budget import fit
from webhand.view.model import Element, View
from webhand.view.search import search, terms_of


class Viewing(Surface):
    async def snapshot(
        self,
        target: Target | None = None,
        *,
        cursor: str | None = None,
        budget: int | None = BUDGET,
        urls: bool = False,
        frames: bool = True,
    ) -> View:
        """The page's text and controls, in reading order.

        Args:
            target: Only this element.
            cursor: Go on where an earlier view stopped, or start at a ref.
            budget: Characters. A page that fits is shown whole, otherwise the viewport first. None for all.
            urls: Write each link's address into the text. `view.urls` has them either way.
            frames: Include what is inside frames.
        """
        tab, start = await self._start(target, cursor)
        return await look(tab, budget, cursor=start, urls=urls, frames=frames, xpaths=True)

    async def read(
        self, target: Target | None = None, *, cursor: str | None = None, budget: int | None = BUDGET
    ) -> View:
        """The page from its top, as Markdown with its tables and links."""
        tab, start = await self._start(target, cursor)
        return await look(tab, budget, cursor=start or Cursor(), markdown=True)

    async def find(self, query: str) -> View:
        """The lines of the whole page that hold the query's words, each with a ref."""
        if not terms_of(query):
            raise ActionError("Give some words to look for.")
        collected = await gather(self._tab, {"budget": None, "terms": terms_of(query), "xpaths": True}, Cursor())
        lines, notes = search(collected.lines, query)
        view = frame_view(self._tab, collected, fit(lines, BUDGET).lines)
        view.notes += notes
        view.whole = False
        return view

    async def query(
        self, selector: str | None = None, *, role: str | None = None, name: str | None = None
    ) -> list[Element]:
        """All that match a CSS selector or XPath, or else all visible controls, narrowed by role and exact name."""
        if selector is None and role is None and name is None:
            raise UsageError("query needs a selector, a role or a name.")
        if selector is None and role == "heading":
            selector, role = "h1,h2,h3,h4,h5,h6,[role=heading]", None
        if selector is None:
            elements = (await self.snapshot(budget=None)).elements
        else:
            await self._tab.ready()
            with explained(repr(selector)):
                elements = [handle.element for handle in (await query(self._tab, selector))[1]]
        return [element for element in elements if role in (None, element.role) and name in (None, element.name)]

    async def element(self, target: Target | None = None) -> Element:
        """The one element that a target names, or else the one that has the keyboard."""
        return ((await focus_of(self._tab))[0] if target is None else await self._locate(target)).element

    async def selectable_text(self) -> list[str]:
        """For each frame, all the text and attribute values that a selector can test, neither masked nor cut."""
        await self._tab.ready()
        frames = [frame for frame in self._tab.main.descendants() if not frame.navigation.hung]
        return [await frame.document.call("selectableText") for frame in frames]

    async def screenshot(self, target: Target | None = None, *, labels: bool = False) -> bytes:
        """A PNG of the viewport, one pixel to a CSS pixel. The page is not touched to draw on it.

        Args:
            target: Scroll to this first.
            labels: Write each control's ref beside it.
        """
        tab = self._tab
        if target is not None:
            handle = await self._locate(target)
            tab = handle.document.frame.tab
            await aim(handle, loose=True)
        return await capture(tab, labels)

    async def _start(self, target: Target | None, cursor: str | None) -> tuple[Tab, Cursor | None]:
        if cursor and cursor in self._tab.cursors:
            return self._tab, self._tab.cursors[cursor]
        if cursor and not REF.fullmatch(cursor):
            raise ActionError(f"{cursor[:40]!r} is not a cursor of this page. Start again without one.")
        if not (cursor or target):
            return self._tab, None
        handle = await self._locate(cursor or target or "")
        frame = handle.document.frame
        if not cursor:
            return frame.tab, Cursor(root=handle)
        steps = [(one.parent.document.serial, await one.owner(), 0) for one in frame.ancestors() if one.parent]
        return frame.tab, Cursor(start=(*reversed(steps), (handle.document.serial, handle.number, 0)))
