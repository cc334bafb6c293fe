"""Reading a page, or the part of it that a target names: views, searches and screenshots."""

from contextlib import suppress
from typing import Literal

from webhand.browser.core import injected
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.refs import REF
from webhand.browser.core.tab import Tab
from webhand.browser.input.actionability import clickable_point
from webhand.browser.input.locate import Target, locate, locate_now
from webhand.browser.snapshot.boxes import box_of
from webhand.browser.snapshot.collect import collect_lines
from webhand.browser.snapshot.paginate import BUDGET, build_view, take_snapshot
from webhand.browser.snapshot.screenshot import capture
from webhand.errors import ActionError
from webhand.view.budget import fit
from webhand.view.model import Box, View
from webhand.view.search import search, terms_of


async def snapshot(
    tab: Tab, target: Target | None, *, cursor: str | None, budget: int | None, urls: bool, frames: bool
) -> View:
    tab, start = await _starting_point(tab, target, cursor)
    return await take_snapshot(tab, budget, cursor=start, options={"urls": urls, "frames": frames, "xpaths": True})


async def read(tab: Tab, target: Target | None, *, cursor: str | None, budget: int | None) -> View:
    tab, start = await _starting_point(tab, target, cursor)
    return await take_snapshot(tab, budget, cursor=start or Cursor(), markdown=True)


async def find(tab: Tab, words: str) -> View:
    if not terms_of(words):
        raise ActionError("Give some words to look for.")
    collected = await collect_lines(tab, {"budget": None, "terms": terms_of(words), "xpaths": True}, Cursor())
    lines, notes = search(collected.lines, words)
    view = build_view(tab, collected, fit(lines, BUDGET).lines)
    view.notes += notes
    view.whole = False
    return view


async def title(tab: Tab, *, responsive: bool) -> str:
    """The document's own title is the more recent, but a page that does not answer cannot give it."""
    if tab.prepared and responsive:
        return await injected.title(tab.main.document)
    info = await tab.context.root.send("Target.getTargetInfo", {"targetId": tab.main.id})
    return str(info["targetInfo"]["title"])


async def selectable_text(tab: Tab) -> list[str]:
    await tab.ready()
    frames = [frame for frame in tab.main.descendants() if not frame.navigation.hung]
    return [await injected.selectable_text(frame.document) for frame in frames]


async def screenshot(tab: Tab, target: Target | None, *, labels: bool, full_page: bool) -> bytes:
    if target is not None:
        handle = await locate(tab, target)
        tab = Tab.of(handle.document.frame)
        await clickable_point(handle, loose=True)
    return await capture(tab, labels, full_page)


async def bounding_box(tab: Tab, target: Target, scroll: Literal["visible", "enabled"] | None) -> Box | None:
    with suppress(ActionError):
        handle = await locate_now(tab, target)
        box = await box_of(handle)
        if box is None and scroll:
            await injected.clickable_point(handle, {"enabled": scroll == "enabled"})
            box = await box_of(handle)
        return box
    return None


async def _starting_point(tab: Tab, target: Target | None, cursor: str | None) -> tuple[Tab, Cursor | None]:
    """The tab to read, which for a ref may be another, and where in it to start."""
    if cursor and cursor in tab.cursors:
        return tab, tab.cursors[cursor]
    if cursor and not REF.fullmatch(cursor):
        raise ActionError(f"{cursor[:40]!r} is not a cursor of this page. Start again without one.")
    if not (cursor or target):
        return tab, None
    handle = await locate(tab, cursor or target or "")
    frame = handle.document.frame
    if not cursor:
        return Tab.of(frame), Cursor(root=handle)
    steps = [(one.parent.document.serial, await one.owner(), 0) for one in frame.ancestors() if one.parent]
    return Tab.of(frame), Cursor(start=(*reversed(steps), (handle.document.serial, handle.number, 0)))
