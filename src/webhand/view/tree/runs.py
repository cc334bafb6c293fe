"""Finding a page's tables and runs of like items."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from webhand.view.tree.node import CELLS, TABLES, Node, side_by_side
from webhand.view.tree.row import Columns, Row
from webhand.view.tree.similarity import are_alike, group_alike
from webhand.view.tree.tables import TableData, read_items, read_table
from webhand.view.tree.text import lines_of, phrases_of, value_of, words_of

_ITEM_CLASS = re.compile(r"(^|[-_])(card|item|result|product|entry|post|hit|tile)$", re.I)
_COUNT = re.compile(r"\(?\d+\)?|\W+")
SAMPLE = 12  # items that are looked at to tell what kind of run it is


@dataclass(eq=False)
class RowRun:
    """A table, or siblings of one kind.

    Attributes:
        container: The table, or the node around the items.
        parts: The nodes that it consists of: the items with their heading row, or the table with its header table.
        is_layout: Its items are sections of the page, which hold the real lists.
    """

    container: Node
    table: TableData
    parts: list[Node] = field(default_factory=list)
    is_layout: bool = False

    @cached_property
    def items(self) -> list[Node]:
        return [row for row, _ in self.table.rows]

    @cached_property
    def is_rich(self) -> bool:
        """Whether its items are records with several parts, rather than single words or links."""
        sample = self.items[:SAMPLE]
        return bool(self.table.headings) or 2 * sum(map(has_parts, sample)) > len(sample)

    @cached_property
    def size(self) -> float:
        lengths = [min(len(words_of(item)), 120) + 20 for item in self.items[:SAMPLE]]
        if not lengths:
            return 6 * (20 + sum(len(" ".join(path)) for path in self.table.headings))
        weight = 2 if self.table.headings else 1 if self.is_rich else 0.5
        return weight * len(self.items) * sum(lengths) / len(lengths)

    def holds(self, node: Node) -> bool:
        return any(part.holds(node) for part in self.parts)

    def rows(self) -> list[Row]:
        columns = self.columns()
        return [
            make_row(row, {at: value_of(cell) for at, cell in cells.items()}, columns) for row, cells in self.table.rows
        ]

    def columns(self) -> Columns:
        headings = self.table.headings
        return Columns([*headings, *[[]] * (self.table.width - len(headings))])


def make_row(node: Node, values: dict[int, str], columns: Columns) -> Row:
    lines = lines_of(node)
    return Row(
        node.ref, columns.cells(values), " ".join(" ".join(lines).split()), lines, first_url(node), columns.aliases
    )


def first_url(node: Node) -> str | None:
    """Where its first link leads, or else the link around it."""
    for nodes in (node.walk(), node.ancestors()):
        for one in nodes:
            if one.control and one.control.url and not one.control.url.startswith("javascript:"):
                return one.control.url
    return None


def find_runs(nodes: list[Node]) -> list[RowRun]:
    """All the runs among a page's nodes, which are in reading order."""
    runs: list[RowRun] = []
    in_tables: set[Node | None] = set()
    for node in nodes:
        if node.role in TABLES:
            run = RowRun(node, read_table(node), [node])
            in_tables.update(row.parent for row in (*run.items, *run.table.header_rows))
            runs.append(run)
        elif node.role == "list" and node not in in_tables:
            items = [child for child in node.nodes if not child.is_empty]
            listed = [item for item in items if item.role == "listitem"]
            inner = node.unwrapped().nodes if len(items) == 1 and not listed else []
            runs.append(run_of(node, listed or (inner if len(inner) > 1 else items), [node]))
        elif node.role != "row" and node not in in_tables and not node.is_field and not node.preformatted:
            runs += [run_of(node, items, []) for items in _like_items(node)]
    runs = _join_header_tables(runs, nodes)
    runs += _join_wrapped(runs)
    _mark_layout(runs)
    return runs


def run_of(container: Node, items: list[Node], parts: list[Node]) -> RowRun:
    table = read_items(items) if items else TableData()
    return RowRun(container, table, [*table.header_rows, *(parts or items)])


def _like_items(parent: Node) -> list[list[Node]]:
    children = [
        child
        for child in parent.children
        if not isinstance(child, str)
        and child.role not in CELLS
        and child.role not in ("heading", "rowgroup", "list", *TABLES)
        and (child.layout != "inline" or child.nodes)
        and child.layout != "cell"
        and not child.is_empty
    ]
    groups = group_alike(children) if len(children) > 1 else [children] if children else []
    return [group for group in groups if not _is_prose(group) and (len(group) > 1 or _is_lone_item(group[0]))]


def _is_prose(items: list[Node]) -> bool:
    if items[0].layout == "inline" and items[0].tag:
        return all(len(lines_of(item)) <= 1 for item in items[:SAMPLE])
    return items[0].tag == "p" and not all(any(node.control for node in item.walk()) for item in items)


def _is_lone_item(node: Node) -> bool:
    """A list of one has no repetition to be known by, so only its markup can tell."""
    is_named = node.role in ("article", "row") or any(map(_ITEM_CLASS.search, node.classes))
    return is_named and node.end - node.start < 80 and has_parts(node) and not any(n.level == 1 for n in node.walk())


def has_parts(item: Node) -> bool:
    """False for one text, for a field with its label, and for a menu's links."""
    if item.end - item.start > 400:
        return True
    inside = list(item.walk())
    phrases = [(text, node) for text, node in phrases_of(item) if not node.is_field]
    links = [node for node in inside if node.role == "link"]
    linked = [
        next((link for link in links if link.holds(node)), None) for text, node in phrases if not _COUNT.fullmatch(text)
    ]
    buttons = [
        node for node in inside if node.control and node.control.ref and node.role != "link" and node is not item
    ]
    if linked and all(linked) and len(set(linked)) == len(linked) and not buttons:
        return item.role == "row" and len(phrases) > 1
    if any(node.tag == "label" for node in inside) and len(buttons) == 1 and buttons[0].is_field:
        return False
    return len(phrases) + sum(not words_of(button) or button.is_field for button in buttons) > 1


def _join_header_tables(runs: list[RowRun], nodes: list[Node]) -> list[RowRun]:
    """A table that scrolls may keep its headings in a table of their own, just before it."""
    joined = set()
    tables = [run for run in runs if run.container.role in TABLES]
    for head, body in pairwise(tables):
        if not head.table.headings or head.items or head.container.holds(body.container):
            continue
        between = nodes[head.container.end : body.container.start]
        has_text = any(isinstance(child, str) and child.strip() for node in between for child in node.children)
        fits = not body.items or 0 <= len(head.table.headings) - body.table.width <= 1  # one more for the scrollbar
        if fits and not has_text and body.table.headings in ([], head.table.headings):
            body.table.headings = head.table.headings
            body.parts.insert(0, head.container)
            joined.add(head)
    return [run for run in runs if run not in joined]


def _join_wrapped(runs: list[RowRun]) -> list[RowRun]:
    """Cards that are wrapped a few at a time, as in a grid's lines, are one run. The wrappers are then layout."""
    by_container = {run.container: run for run in runs if run.container.role not in TABLES and len(run.items) > 1}
    joined: list[RowRun] = []
    for first in by_container.values():
        wrapper = first.container
        while wrapper.parent and len(wrapper.parent.nodes) == 1:
            wrapper = wrapper.parent
        if not wrapper.parent or wrapper.role == "listitem" or not first.is_rich or first.table.headings:
            continue
        if len(first.items) != len(first.container.nodes) or not side_by_side(*first.items[:2]):
            continue
        if any(run.container is wrapper.parent for run in joined):
            continue
        cards: list[Node] = []
        for sibling in wrapper.parent.nodes:
            if sibling.tag == wrapper.tag and sibling.classes == wrapper.classes:
                inner = sibling
                while len(inner.nodes) == 1 and not _is_same_card(inner.nodes[0], first.items[0]):
                    inner = inner.nodes[0]
                cards += [card for card in inner.nodes if _is_same_card(card, first.items[0])]
        if len(cards) > len(first.items) and all(len(lines_of(card)) > 1 or card.nodes[1:] for card in cards):
            joined.append(run_of(wrapper.parent, cards, []))
    for whole in joined:
        cards_of_whole = set(whole.items)
        for run in runs:
            is_part = bool(run.items) and run.items[0] in cards_of_whole
            wraps = run.container is whole.container and any(run.holds(card) for card in whole.items[:1])
            run.is_layout = run.is_layout or is_part or wraps
    return joined


def _is_same_card(one: Node, other: Node) -> bool:
    return bool(one.classes & other.classes or one.classes == other.classes) and are_alike(one, other)


def _mark_layout(runs: list[RowRun]) -> None:
    """A few like sections that hold a table or a list are not the page's data."""
    owners = {item: run for run in runs if not run.table.headings for item in run.items}
    holding: dict[RowRun, set[Node]] = {}
    for inner in runs:
        is_list = inner.container.role == "list" or (inner.is_rich and all(item.tag for item in inner.items[:1]))
        if not inner.table.headings and not (is_list and len(inner.items) > 1):
            continue
        for node in inner.container.ancestors():
            if (outer := owners.get(node)) and outer is not inner:
                share = sum(part.end - part.start for part in inner.parts) / (node.end - node.start)
                is_columns = (
                    len(inner.items) > 1 and side_by_side(*inner.items[:2]) and node.unwrapped() is inner.container
                )
                if inner.table.headings or (share > 0.6 and not is_columns and (inner.is_rich or len(inner.items) > 2)):
                    holding.setdefault(outer, set()).add(node)
    for outer, items in holding.items():
        if len(outer.items) < 4 or (
            len(outer.items) < 8 and 2 * len(items) <= len(outer.items) and _dominate(items, outer)
        ):
            outer.is_layout = True


def _dominate(items: set[Node], run: RowRun) -> bool:
    return 2 * sum(item.end - item.start for item in items) > sum(item.end - item.start for item in run.items)
