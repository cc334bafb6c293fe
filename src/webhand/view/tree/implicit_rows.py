"""Giving each row one node, where the page has none for it or has several."""

from collections.abc import Callable
from itertools import pairwise

from webhand.view.tree.node import TABLES, Node
from webhand.view.tree.text import lines_of, words_of

RowRef = Callable[[Node], str]
"""Gives the ref of the row that starts with this node."""

_LONGEST_PATTERN = 8  # elements in a row that has no element of its own


def add_implicit_rows(root: Node, row_ref: RowRef) -> None:
    for node in list(root.walk()):
        if node.role in TABLES:
            _join_split_rows(node)
        elif len(node.children) > 1 and node.role not in ("row", "rowgroup", "list") and not node.preformatted:
            children = node.nodes
            if sum(child.layout == "grid-item" for child in children) > 1:
                _group_grid(node, children, row_ref)
            elif len(children) > 2 and (starts := _row_starts(node, children)):
                _wrap(node, starts, "", row_ref)


def _join_split_rows(table: Node) -> None:
    """A grid with pinned columns draws a row in parts, and one that reuses its elements has them in any order."""
    rows: dict[int, Node] = {}
    waiting = table.nodes
    for node in waiting:
        if node.role != "row":
            waiting += node.nodes if node.role not in TABLES else []
        elif node.row_index and (first := rows.setdefault(node.row_index, node)) is not node:
            first.adopt(first.children + node.children)
            node.children = []
    for row in rows.values():
        if all(cell.column_index for cell in row.nodes):
            row.children = [*sorted(row.nodes, key=lambda cell: cell.column_index)] or row.children
    for parent in {row.parent for row in rows.values() if row.parent}:
        in_order = iter(sorted((row for row in parent.nodes if row.row_index), key=lambda row: row.row_index))
        parent.children = [
            next(in_order) if isinstance(child, Node) and child.row_index else child for child in parent.children
        ]


def _group_grid(grid: Node, items: list[Node], row_ref: RowRef) -> None:
    """A CSS grid may hold cards, or the cells of a table with nothing around each row."""
    lines: list[list[Node]] = []
    bottom = float("-inf")
    for item in items:
        if item.box and item.box[1] >= bottom - 1:
            lines.append([])
            bottom = item.box[3]
        if lines:
            lines[-1].append(item)
    full = [line for line in lines if len(line) > 1]
    simple = sum(len(lines_of(item)) <= 1 for item in items[:60])
    if not full or simple < 0.6 * len(items[:60]):
        return
    if len(lines) == 1:
        grid.layout = "block" if grid.layout == "inline" else grid.layout
    elif _has_columns(full):
        _wrap(grid, [line[0] for line in lines], "row", row_ref)
    else:
        return
    for item in items:
        item.layout = "cell"


def _has_columns(lines: list[list[Node]]) -> bool:
    """Tiles are all of a kind. A table's columns differ from each other, or stand under headings."""

    def kind(cell: Node) -> object:
        inner = cell.unwrapped()
        return (
            cell.tag,
            cell.classes,
            inner.tag,
            inner.bold,
            sum(map(str.isdigit, text := words_of(cell))) * 2 > len(text),
        )

    kinds = [[kind(cell) for cell in line] for line in lines[:20]]
    if len(kinds) > 1 and not set(kinds[0]) & set(kinds[1]):
        return True
    mixed = [tuple(line) for line in kinds if len(set(line)) > 1]
    return bool(mixed) and (len(kinds) <= 2 or 2 * len(set(mixed)) <= len(kinds) + 1 <= 2 * len(mixed) + 1)


def _row_starts(parent: Node, children: list[Node]) -> list[Node | str]:
    """Where each row begins among siblings such as `dt dd dt dd`, `h3 p h3 p`, or lines that end in `br`."""
    if sum(child.tag == "br" for child in children) and sum(bool(child.control) for child in children) > 1:
        after_breaks = [b for a, b in pairwise(parent.children) if isinstance(a, Node) and a.tag == "br"]
        return [parent.children[0], *after_breaks]
    if len(children) < 4:
        return []
    kinds = [(child.tag, child.classes) for child in children]
    for first in range(min(3, len(kinds) - 3)):
        positions = [at for at in range(first, len(kinds)) if kinds[at] == kinds[first]]
        lengths = {b - a for a, b in pairwise(positions)}
        if not lengths or min(lengths) < 2 or max(lengths) > _LONGEST_PATTERN:
            continue
        leader = children[first]
        titled = leader.tag == "dt" or (leader.role == "heading" and any(node.role == "link" for node in leader.walk()))
        patterns = {tuple(kinds[at : at + max(lengths)]) for at in positions}
        blocks = any(child.layout != "inline" for child in children[first : positions[1]])
        is_prose = all(child.tag == "p" or child.role in ("heading", "list", *TABLES) for child in children)
        if titled or (len(patterns) == 1 and blocks and not is_prose and _are_small(children[first : positions[1]])):
            return [children[at] for at in positions]
    return []


def _are_small(nodes: list[Node]) -> bool:
    """Cards that take turns in two styles are not the parts of one row."""
    return len({node.tag for node in nodes}) > 1 or all(len(lines_of(node)) <= 1 for node in nodes)


def _wrap(parent: Node, starts: "list[Node] | list[Node | str]", role: str, row_ref: RowRef) -> None:
    """Put a node around each row. The last row is no longer than the longest before it."""
    groups: list[list[Node | str]] = [[]]
    waiting = list(reversed(starts))
    for child in parent.children:
        follows_break = not groups[-1] or (isinstance(last := groups[-1][-1], Node) and last.tag == "br")
        if waiting and child is waiting[-1] and (isinstance(child, Node) or follows_break):
            waiting.pop()
            groups.append([])
        groups[-1].append(child)
    children, *rows = groups
    rest: list[Node | str] = []
    if not role and len(rows) > 1:
        longest = max(sum(isinstance(child, Node) for child in row) for row in rows[:-1])
        extra = [at for at, child in enumerate(rows[-1]) if isinstance(child, Node)][longest:]
        if extra and parent.tag != "dl":
            rows[-1], rest = rows[-1][: extra[0]], rows[-1][extra[0] :]
    for group in rows:
        if first := next((child for child in group if isinstance(child, Node)), None):
            row = Node(row_ref(first), "", role, "block" if role else "inline", preformatted=parent.preformatted)
            row.adopt(group)
            children.append(row)
        else:
            children += group
    parent.adopt(children + rest)
