"""Finding nodes by role and name."""

import re

from webhand.view.tree.node import CELLS, CHECKABLE, TABLES, Node
from webhand.view.tree.text import loosely, words_of

_ALSO = {
    "table": TABLES,
    "grid": TABLES,
    "cell": CELLS,
    "dialog": {"alertdialog"},
    "row": {"listitem", "article"},
    "img": {"image"},
}
NAMED_BY_TITLE = frozenset({*TABLES, "list", "form", "region", "dialog", "alertdialog", "group", "article"})
_NAMED_BY_CONTENT = frozenset({*CELLS, "heading", "row", "listitem", "alert", "status", "paragraph", "tooltip", ""})


def role_of(node: Node) -> str:
    """As a view gives it. Anything with no role of its own is "text"."""
    return node.control.role if node.control else node.role or "text"


def name_of(node: Node) -> str:
    if node.control and (node.control.name or node.role not in _NAMED_BY_CONTENT or not node.role):
        return node.control.name
    return node.label or (words_of(node, _is_field) if node.role in _NAMED_BY_CONTENT else "")


def _is_field(node: Node) -> bool:
    return node.is_field


def find_named(
    nodes: list[Node], role: str | None, name: str | None, page: list[Node], controls_only: bool = False
) -> list[Node]:
    """Those with exactly this name or, failing that, with the same but for case, spacing and a trailing `*` or colon.

    Without a role, controls come before anything else. `page` is all the page's nodes.
    """
    if role is None:
        controls = _with_name([node for node in nodes if node.control and node.control.ref], name, page)
        if controls or controls_only or name is None:
            return controls
        return _innermost(_with_name([node for node in nodes if node.ref and _is_small(node)], name, page))
    if role == "text":
        if name is None:
            return [node for node in nodes if _has_own_text(node) and not any(map(_is_field, node.ancestors()))]
        texts = [(node, words_of(node, _is_field)) for node in nodes if _is_small(node) and not node.is_field]
        return _innermost(_matching(texts, name))
    exact = [node for node in nodes if role == node.role or (node.control and role == node.control.role)]
    if role == "row":  # a row that was joined to another part of itself is left empty
        exact = [node for node in exact if node.children]
    also = _ALSO.get(role, ())
    related = [node for node in nodes if node.role in also or (role == "row" and not node.tag)]
    if role != "row":
        exact = sorted({*exact, *related}, key=lambda node: node.start)
    return _with_name(exact, name, page) or _with_name(related, name, page)


def _is_small(node: Node) -> bool:
    return node.end - node.start < 30


def _has_own_text(node: Node) -> bool:
    return any(isinstance(child, str) and child.strip() for child in node.children)


def _with_name(nodes: list[Node], name: str | None, page: list[Node]) -> list[Node]:
    if name is None:
        return nodes
    if found := _matching([(node, name_of(node)) for node in nodes], name):
        return found
    # What a person would call it, though the page does not: the heading of a table, or the words of a named cell.
    titled = [(node, _title(node, page)) for node in nodes if node.role in NAMED_BY_TITLE]
    worded = [(node, words_of(node)) for node in nodes if node.role and node.role in _NAMED_BY_CONTENT]
    if not name:
        return []
    return _matching(titled + worded, name) or _by_part_of_name(nodes, name)


def _by_part_of_name(nodes: list[Node], name: str) -> list[Node]:
    """A cell's field by its row or its column alone, or a control by a name that says its words twice ("Code Code")."""
    fields = [node for node in nodes if node.is_field or node.role in CHECKABLE]
    in_cells = [node for node in fields if any(outer.role in CELLS for outer in node.ancestors())]
    parts = [(node, part) for node in in_cells for part in dict.fromkeys(name_of(node).rsplit(", ", 1))]
    if found := _matching(parts, name):
        return found
    single = re.sub(r"^(\D{2,100}) \1(?!\S)", r"\1", name, flags=re.IGNORECASE)
    if single == name:
        return []
    return _matching([(node, name_of(node)) for node in nodes if node.control], single)


def _matching(named: list[tuple[Node, str]], name: str) -> list[Node]:
    loose = loosely(name)
    return [node for node, own in named if own == name] or [node for node, own in named if loosely(own) == loose]


def _title(node: Node, page: list[Node]) -> str:
    """The heading that a part opens with, or else the last one before it, with no other such part between them."""
    if node.role not in TABLES and node.role != "list":
        for inner in page[node.start : node.end]:
            if inner.role == "heading":
                return words_of(inner)
            if _has_own_text(inner) and not inner.control:
                break
    for at in range(node.start - 1, max(node.start - 200, -1), -1):
        if page[at].role == "heading":
            return words_of(page[at])
        if page[at].role == node.role and not (
            node.role in TABLES and len(list(page[at].walk())) < 40 and _only_heads(page[at])
        ):
            break
    return ""


def _only_heads(table: Node) -> bool:
    return not any(node.role in ("cell", "gridcell") for node in table.walk())


def _innermost(nodes: list[Node]) -> list[Node]:
    """Of nodes that show the same text because one is in the other, the inner one. They are in reading order."""
    return [node for node, after in zip(nodes, [*nodes[1:], None], strict=False) if not (after and node.holds(after))]
