"""A tab's lines as a view: cut to the budget, with notes on what is left out."""

from dataclasses import replace
from typing import Any

from webhand.browser.context.context import BrowserContext
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import Collected, collect_lines
from webhand.view.budget import Fit, fit
from webhand.view.markdown import close_code, to_markdown
from webhand.view.model import Line, PagingNote, View
from webhand.view.text import excerpt

BUDGET = 10_000
_NOTES = 160  # characters kept for the fence and the notes on cursors


async def take_snapshot(
    tab: Tab,
    budget: int | None = BUDGET,
    *,
    cursor: Cursor | None = None,
    markdown: bool = False,
    patience: float = 3,
    **request: Any,
) -> View:
    """A view of the tab. With a cursor it goes in reading order; without, the viewport comes first."""
    start = cursor or Cursor()
    collected = await collect_lines(tab, request | {"budget": budget, "inOrder": cursor is not None}, start, patience)
    lines = _unseen(collected.lines, start) if cursor else collected.lines
    view = build_view(tab, collected, to_markdown(lines) if markdown else lines)
    if budget is None:
        return view
    fitted = fit(view.lines, budget - len(view.header) - sum(map(len, view.notes)) - _NOTES)
    view.lines = close_code(fitted.lines) if markdown else fitted.lines
    view.whole = not (cursor or fitted.next or fitted.earlier)
    share = 0
    if cursor is None:
        cuts = frozenset(line.place for line in lines if line.kind == "gap")
        start = Cursor(shown=frozenset(line.place for line in fitted.lines), cuts=cuts)
        top, screen, total = collected.about["height"]
        share = round(100 * (total - top - screen) / total) if total else 0
    _offer_rest(tab, view, fitted, start, "read" if markdown else "snapshot", share)
    return view


def _unseen(lines: list[Line], cursor: Cursor) -> list[Line]:
    """Up to the cursor's end, and without the lines of the frames that were opened on an earlier page."""
    end = next((index for index, line in enumerate(lines) if line.kind == "end"), len(lines))
    opened = cursor.shown | {cursor.start[:depth] for depth in range(1, len(cursor.start))}
    return [line for line in lines[:end] if line.kind != "frame" or line.place not in opened]


def _offer_rest(tab: Tab, view: View, fitted: Fit, start: Cursor, tool: str, share: int) -> None:
    if fitted.earlier:
        view.above = _name(tab, replace(start, until=fitted.next.place if fitted.next else ()))
        view.notes.append(PagingNote(f'More above: scroll, or {tool}(cursor="{view.above}")'))
    if fitted.next:
        view.cursor = _name(tab, replace(start, start=fitted.next.place))
        amount = f" ({share}% of the page is past the screen)" if share > 0 else ""
        view.notes.append(PagingNote(f'More below{amount}: {tool}(cursor="{view.cursor}")'))


def build_view(tab: Tab, collected: Collected, lines: list[Line]) -> View:
    about, notes = collected.about, []
    if about["cover"] == "dialog":
        notes.append("A dialog blocks the rest of the page.")
    elif about["cover"]:
        notes.append("An overlay covers the page; covered controls cannot be used until it is closed.")
    if about["type"] == "application/pdf":
        notes.append("This is a PDF, whose text cannot be read here. Use screenshot, or download it by its link.")
    if any(element.role == "canvas" for line in lines if "canvas" in line.text for element in line.elements):
        notes.append('A canvas is a picture: see it with screenshot, and act on it by points ("x,y").')
    title, url = excerpt(about["title"], 300), excerpt(tab.main.url, 4000)
    view = View(title, url, tab.id, lines, len(BrowserContext.of(tab).tabs), notes, document=collected.document.serial)
    view.scrolled, view.modal = about["scrolled"], about["cover"] == "dialog"
    return view


def _name(tab: Tab, cursor: Cursor) -> str:
    name = next((name for name, known in tab.cursors.items() if known == cursor), None) or f"c{tab.tick()}"
    tab.cursors.pop(name, None)
    tab.cursors[name] = cursor
    if len(tab.cursors) > 200:
        del tab.cursors[next(iter(tab.cursors))]
    return name
