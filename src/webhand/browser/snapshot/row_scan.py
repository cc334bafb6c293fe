"""Reading all the rows of a list that draws only those in view, by scrolling through it and back."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

from webhand.browser.core import injected
from webhand.browser.core.frame import Document, DocumentReplacedError, PageProblemError
from webhand.browser.core.injected_types import SnapshotRequest
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import collect_frames
from webhand.browser.snapshot.tree import tree_from
from webhand.errors import IncompleteRowsError
from webhand.view.tree.node import Node
from webhand.view.tree.row import Columns, Row
from webhand.view.tree.runs import RowRun, make_row
from webhand.view.tree.text import value_of
from webhand.view.tree.undrawn import (
    Undrawn,
    declared_rows,
    find_undrawn,
    has_undrawn_columns,
    is_placeholder,
    scroller_of,
)

SCAN_TIMEOUT = 120.0  # seconds for the whole list
DRAW_TIMEOUT = 5.0  # seconds for the rows of one scroll position


@dataclass
class _SeenRow:
    """`index` is its `aria-rowindex`, or 0. `top` and `height` are in the scrolled content."""

    row: Row
    values: dict[int, str]
    index: int
    top: float
    height: float

    def is_same(self, other: "_SeenRow") -> bool:
        if self.index or other.index:
            return self.index == other.index
        is_in_place = abs(self.top - other.top) < self.height / 2
        return self.row.text == other.row.text and is_in_place


async def scan_rows(tab: Tab, run: RowRun, undrawn: Undrawn, *, paged: bool) -> list[Row]:
    """All the rows of the run. `paged` says that the page offers further pages, whose rows are not expected."""
    sideways = has_undrawn_columns(run)
    if undrawn.scroller is None and not sideways:
        raise _incomplete(len(run.items), "the others are still loading, or scrolling does not reach them")
    refs = tab.context.refs
    document, list_number = refs.find(run.container.ref)
    pane = undrawn.scroller if undrawn.scroller and undrawn.scroller.tag != "html" else None
    numbers = [abs(refs.find(node.ref)[1]) if node else 0 for node in (run.parts[0], pane)]
    try:
        left, top, width, full_width = await injected.begin_row_scan(document, abs(list_number), *numbers)
    except PageProblemError:
        raise _incomplete(len(run.items), "the page replaced the list meanwhile") from None
    lefts = [*range(0, full_width - width, max(int(0.7 * width), 1)), full_width] if sideways else [left]
    scan = _Scan(document, run)
    try:
        await scan.read_all(lefts)
    finally:
        with suppress(DocumentReplacedError):
            await injected.move_row_scan(document, left, top)
    await scan.renew_refs()
    if not paged and len(scan.seen) < (declared := declared_rows(run)):
        raise _incomplete(len(scan.seen), f"the page says that it has {declared}")
    return scan.rows()


def _incomplete(count: int, reason: str) -> IncompleteRowsError:
    return IncompleteRowsError(
        f"This list draws only the rows in view. {count} could be read, which is not all: {reason}. "
        "Filter the list, or use its export if it has one."
    )


class _Scan:
    def __init__(self, document: Document, run: RowRun) -> None:
        self.document = document
        self.first_refs = [item.ref for item in run.items]
        self.seen: list[_SeenRow] = []
        self.headings: dict[int, list[str]] = {}
        self.deadline = time.monotonic() + SCAN_TIMEOUT

    async def read_all(self, lefts: list[int]) -> None:
        top = 0.0
        while True:
            for left in lefts:
                await injected.move_row_scan(self.document, left, top)
                run = await self._wait_for_rows()
                drawn = self._add(run)
            scroller = scroller_of(run.items[0])
            if scroller is None or scroller.scroll is None:
                return
            position, height, full_height = scroller.scroll
            if position + height >= full_height - 2:
                return
            if time.monotonic() > self.deadline:
                raise _incomplete(len(self.seen), f"its end was not reached in {SCAN_TIMEOUT:.0f} s")
            # The last row that is drawn comes to the top of the view, so no row can be passed over.
            top = max(drawn[-1].top - drawn[-1].height, position + height / 2)

    async def _wait_for_rows(self) -> RowRun:
        deadline = time.monotonic() + DRAW_TIMEOUT
        while True:
            run, undrawn = await self._look()
            if run and not (undrawn and undrawn.in_view):
                return run
            if time.monotonic() > deadline:
                if run and undrawn and undrawn.is_margin and [item.ref for item in run.items] == self.first_refs:
                    return run  # an ordinary list with some blank space beside it
                raise _incomplete(len(self.seen), f"the next ones were not drawn within {DRAW_TIMEOUT:.0f} s")
            await injected.next_change(self.document, 0.2)

    async def _look(self) -> tuple[RowRun | None, Undrawn | None]:
        request: SnapshotRequest = {"tree": True, "refs": True, "scanned": True, "frames": False}
        frames = await collect_frames(Tab.of(self.document.frame), request, self.document.frame)
        if frames.snapshot.document is not self.document:
            raise _incomplete(len(self.seen), "the page was replaced meanwhile")
        tree = tree_from(frames)
        ref = self.document.refs.get(frames.snapshot.scanned_list or 0)
        runs = [run for run in tree.runs if run.container.ref == ref and run.items]
        run = max(runs, key=lambda run: len(run.items), default=None)
        return run, find_undrawn(run, tree.nodes) if run else None

    def _drawn(self, run: RowRun) -> list[_SeenRow]:
        scroller = scroller_of(run.items[0])
        origin = _content_top(scroller) if scroller else 0
        drawn = []
        for node, cells in run.table.rows:
            if not is_placeholder(node):
                _, top, _, bottom = node.bounds() or (0, 0, 0, 0)
                values = {column: value_of(cell) for column, cell in cells.items()}
                drawn.append(
                    _SeenRow(make_row(node, {}, Columns([])), values, node.row_index, top - origin, bottom - top)
                )
        return sorted(drawn, key=lambda one: (one.index, one.top))

    def _add(self, run: RowRun) -> list[_SeenRow]:
        for column, path in enumerate(run.table.headings):
            self.headings[column] = max(self.headings.get(column, []), path, key=len)
        drawn = self._drawn(run)
        recent = self.seen[-3 * len(drawn) - 50 :]
        for new in drawn:
            # A list that measures its rows as it draws them moves them, so an element that stays is known too.
            old = next((one for one in recent if one.is_same(new) or one.row == new.row), None)
            if old is None:
                self.seen.append(new)
                continue
            if added := [new.values[column] for column in new.values if column not in old.values]:
                lines = [*old.row.lines, *filter(None, added)]
                old.row = replace(old.row, lines=lines, text=" ".join(lines), url=old.row.url or new.row.url)
            old.values, old.top = new.values | old.values, new.top
        return drawn

    async def renew_refs(self) -> None:
        """The rows that are in view again may have been drawn with other elements."""
        run, _ = await self._look()
        for new in self._drawn(run) if run else []:
            if old := next((one for one in self.seen if one.is_same(new)), None):
                old.row.ref = new.row.ref

    def rows(self) -> list[Row]:
        width = max([-1, *self.headings, *(column for one in self.seen for column in one.values)]) + 1
        columns = Columns([self.headings.get(column, []) for column in range(width)])
        in_order = sorted(self.seen, key=lambda one: one.index)
        return [replace(one.row, cells=columns.cells(one.values), aliases=columns.aliases) for one in in_order]


def _content_top(scroller: Node) -> float:
    assert scroller.scroll
    return (scroller.box[1] if scroller.box and scroller.tag != "html" else 0) - scroller.scroll[0]
