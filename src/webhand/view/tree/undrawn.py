"""Telling whether a list draws only the rows that are in view."""

import re
from dataclasses import dataclass
from statistics import median

from webhand.view.tree.node import TABLES, Node
from webhand.view.tree.runs import RowRun
from webhand.view.tree.text import words_of

_PLACEHOLDER = re.compile(r"(loading\W*)+", re.IGNORECASE)
_NEXT_PAGE = re.compile(r"\bnext\b|\bpage\b|\bmore\b|^[›»>→]$", re.IGNORECASE)


@dataclass(frozen=True)
class Undrawn:
    """What is missing from a run.

    Attributes:
        scroller: The pane or document whose scrolling draws more rows. None if there is none.
        in_view: Some of the missing rows should be on screen, so the page is still drawing them.
        is_margin: The blank space is so small that it may only be a margin.
    """

    scroller: Node | None
    in_view: bool = False
    is_margin: bool = False


def find_undrawn(run: RowRun, nodes: list[Node]) -> Undrawn | None:
    """None if the run is whole. A list that draws only some rows keeps blank space for the others."""
    items = [item for item in run.items if not is_placeholder(item)]
    if not items:
        return Undrawn(None, in_view=True) if run.items else None
    scroller = scroller_of(items[0])
    if scroller and (gaps := _gaps(items, scroller)):
        top, bottom = _viewport(scroller)
        in_view = any(start < bottom - 2 and end > top + 2 for start, end in gaps)
        return Undrawn(scroller, in_view, sum(end - start for start, end in gaps) < bottom - top)
    if has_undrawn_columns(run):
        return Undrawn(scroller)
    if declared_rows(run) > len(items) and not is_paged(nodes):
        return Undrawn(scroller)
    return None


def is_placeholder(item: Node) -> bool:
    return item.end - item.start < 40 and bool(_PLACEHOLDER.fullmatch(words_of(item)))


def scroller_of(node: Node) -> Node | None:
    for outer in node.ancestors():
        if outer is not node and outer.scroll:
            return outer
        if outer.tag == "html":
            break
    return None


def declared_rows(run: RowRun) -> int:
    """How many rows of data the page says that there are, or 0."""
    if run.container.role not in TABLES:
        return run.items[0].row_count if run.items else 0
    drawn = {node.row_index or node for node in run.container.walk() if node.role == "row"}
    return max(run.container.row_count - (len(drawn) - len(run.items)), 0) if run.container.row_count else 0


def has_undrawn_columns(run: RowRun) -> bool:
    """Whether a grid has more columns than it draws, and scrolls sideways."""
    drawn = {column for _, cells in run.table.rows[:5] for column in cells}
    if not drawn or run.container.column_count <= len(drawn):
        return False
    controls = [node.control for node in run.container.walk() if node.control]
    return any(re.match(r"scrolls .*(left|right)", state) for control in controls for state in control.states)


def is_paged(nodes: list[Node]) -> bool:
    """Whether the page offers further pages, in which case `aria-rowcount` counts their rows too."""
    return any(
        node.control and node.role in ("link", "button") and _NEXT_PAGE.search(node.control.name) for node in nodes
    )


def _viewport(scroller: Node) -> tuple[float, float]:
    assert scroller.scroll
    top = scroller.box[1] if scroller.box and scroller.tag != "html" else 0
    return top, top + scroller.scroll[1]


def _gaps(items: list[Node], scroller: Node) -> list[tuple[float, float]]:
    """The blank stretches above, between and below the items that have room for several more."""
    assert scroller.scroll
    spans = sorted((box[1], box[3]) for item in items if (box := item.bounds()))
    if len(spans) < 2:
        return []
    least = max(2.5 * median(bottom - top for top, bottom in spans), 60)
    top, bottom = _viewport(scroller)
    extent = (spans[0][0], spans[-1][1])
    inner = items[0]
    for outer in list(items[0].ancestors())[1:]:
        others = [node for node in outer.nodes if node is not inner and not node.is_empty and not is_placeholder(node)]
        boxes = [box for node in others if (box := node.bounds())]
        # Beside another column, a box is stretched to that column's height.
        own = inner.bounds()
        if inner is not items[0] and own and any(box[1] < own[3] - 2 and box[3] > own[1] + 2 for box in boxes):
            if not items[0].row_index:
                return []
            boxes = []
        spans += [(box[1], box[3]) for box in boxes]
        if outer is scroller:
            if scroller.tag != "html":
                extent = (top - scroller.scroll[0], top - scroller.scroll[0] + scroller.scroll[2])
            break
        if outer.box and outer.tag != "body":
            extent = (min(extent[0], outer.box[1]), max(extent[1], outer.box[3]))
        inner = outer
    edges = {edge for item in items if (box := item.bounds()) for edge in (box[1], box[3])}
    gaps, reached = [], extent[0]
    for start, end in sorted([*spans, (extent[1], extent[1])]):
        if min(start, extent[1]) - reached >= least and (reached in edges or start in edges):
            gaps.append((reached, start))
        reached = max(reached, end)
    if scroller.tag == "html":  # a short list in a box as tall as the window leaves a blank too
        return gaps if sum(end - start for start, end in gaps) > bottom - top else []
    return gaps
