"""A tab's lines as a view: cut to the budget, with notes on what is left out."""

from dataclasses import replace

from webhand.browser.context.context import BrowserContext
from webhand.browser.core.cursor import Cursor
from webhand.browser.core.injected_types import SnapshotRequest
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import Collected, collect_lines
from webhand.browser.snapshot.redrawn_refs import keep_redrawn_refs
from webhand.view.budget import Fit, fit, join_alike
from webhand.view.markdown import close_code, to_markdown
from webhand.view.model import Line, PagingNote, View
from webhand.view.text import excerpt

BUDGET = 10_000
_RESERVED = 160  # characters kept for the fence and the notes on cursors


async def take_snapshot(
    tab: Tab,
    budget: int | None = BUDGET,
    *,
    cursor: Cursor | None = None,
    markdown: bool = False,
    navigation_timeout: float = 3,
    options: SnapshotRequest | None = None,
) -> View:
    """A view of the tab. With a cursor it goes in reading order. Without one, the viewport comes first."""
    start = cursor or Cursor()
    request: SnapshotRequest = {**(options or {}), "budget": budget, "inOrder": cursor is not None}
    refs_before = tab.context.refs.count
    collected = await collect_lines(tab, request, start, navigation_timeout)
    lines = _not_yet_shown(collected.lines, start) if cursor else collected.lines
    view = build_view(tab, collected, to_markdown(lines) if markdown else lines)
    if budget is not None and cursor is None and not markdown:
        if tab.last_view:
            await keep_redrawn_refs(tab, tab.last_view, view, refs_before)
        tab.last_view = replace(view)
    if not markdown:
        view.lines = join_alike(view.lines, request.get("urls", False))
    if budget is None:
        return view
    fitted = fit(view.lines, budget - len(view.header) - sum(map(len, view.notes)) - _RESERVED)
    view.lines = close_code(fitted.lines) if markdown else fitted.lines
    view.whole = not (cursor or fitted.next or fitted.earlier)
    percent_below = 0
    if cursor is None:
        cuts = frozenset(line.place for line in lines if line.kind == "gap")
        refs = {element.ref for line in fitted.lines for element in line.elements}
        joined = [line for line in lines if line.elements and line.elements[0].ref in refs]
        start = Cursor(shown=frozenset(line.place for line in [*fitted.lines, *joined]), cuts=cuts)
        top, screen, total = collected.info["height"]
        percent_below = round(100 * (total - top - screen) / total) if total else 0
    _add_cursors(tab, view, fitted, start, "read" if markdown else "snapshot", percent_below)
    return view


def _not_yet_shown(lines: list[Line], cursor: Cursor) -> list[Line]:
    """The lines up to the cursor's end, without the first line of each frame that an earlier view has begun."""
    end = next((index for index, line in enumerate(lines) if line.kind == "end"), len(lines))
    opened = cursor.shown | {cursor.start[:depth] for depth in range(1, len(cursor.start))}
    return [line for line in lines[:end] if line.kind != "frame" or line.place not in opened]


def _add_cursors(tab: Tab, view: View, fitted: Fit, start: Cursor, tool: str, percent_below: int) -> None:
    if fitted.earlier:
        view.above = _register_cursor(tab, replace(start, until=fitted.next.place if fitted.next else ()))
        view.notes.append(PagingNote(f'More above: scroll, or {tool}(cursor="{view.above}")'))
    if fitted.next:
        view.cursor = _register_cursor(tab, replace(start, start=fitted.next.place))
        amount = f" ({percent_below}% of the page is past the screen)" if percent_below > 0 else ""
        view.notes.append(PagingNote(f'More below{amount}: {tool}(cursor="{view.cursor}")'))


def build_view(tab: Tab, collected: Collected, lines: list[Line]) -> View:
    """A view of those lines, with the page's title and notes on what blocks it or cannot be read."""
    info, notes = collected.info, []
    loading = info.get("loading") == "loading" or (info.get("loading") == "blank" and bool(tab.network.open))
    if info["cover"] == "dialog":
        notes.append("A dialog blocks the rest of the page.")
    elif loading:
        notes.append("The page is still loading. Use wait.")
    elif info["cover"] and any("covered" in element.states for line in lines for element in line.elements):
        notes.append("An overlay covers the page; covered controls cannot be used until it is closed.")
    if info["type"] == "application/pdf":
        notes.append("This is a PDF. Use read_file on its download. If there is none, save_pdf makes one.")
    if any(element.role == "canvas" for line in lines if "canvas" in line.text for element in line.elements):
        notes.append('A canvas is a picture: see it with screenshot, and act on it by points ("x,y").')
    title, url = excerpt(info["title"], 300), excerpt(tab.main.url, 4000)
    view = View(title, url, tab.id, lines, len(BrowserContext.of(tab).tabs), notes, document=collected.document.serial)
    view.scrolled, view.modal = info["scrolled"], info["cover"] == "dialog"
    view.loading = loading and not view.modal
    return view


def _register_cursor(tab: Tab, cursor: Cursor) -> str:
    """The name by which a model can pass the cursor back. A tab keeps the 200 that were used last."""
    name = next((name for name, known in tab.cursors.items() if known == cursor), None) or f"c{tab.tick()}"
    tab.cursors.pop(name, None)
    tab.cursors[name] = cursor
    if len(tab.cursors) > 200:
        del tab.cursors[next(iter(tab.cursors))]
    return name
