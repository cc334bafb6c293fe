"""One visible element in a page's tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from webhand.view.model import Box, Element

Layout = Literal["inline", "spaced", "block", "cell", "grid-item"]
"""How a node's text joins its neighbours': directly, after a space, on its own line, or as a column of its row."""

TABLES = frozenset({"table", "grid", "treegrid"})
CELLS = frozenset({"cell", "gridcell", "columnheader", "rowheader"})
CHECKABLE = frozenset({"checkbox", "radio", "switch"})
_FIELDS = frozenset(
    {"textbox", "searchbox", "combobox", "spinbutton", "slider", "date", "time", "datetime", "color"},
)


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """An element, with its texts and the elements in it. A row that has no element of its own has no tag.

    Attributes:
        role: Its ARIA role, given or implied by its tag.
        control: What a view prints for it, if anything.
        label: The name that the page gives it apart from its content, such as a table's caption.
        box: Where it is in its frame's viewport. Inline elements and a table's cells have none.
        level: Of a heading.
        bold: Its own text is bold.
        preformatted: Its own text keeps its spaces and line breaks.
        decorative: It is `aria-hidden`.
        unread: For a frame, why its content is missing.
        row_index: From `aria-rowindex` or `aria-posinset`.
        row_count: From `aria-rowcount` or `aria-setsize`.
        scroll: If its content is taller than it is: how far it is scrolled, its inner height, and its content's.
        start: Its position in reading order. Those of its descendants go up to, but not including, `end`.
    """

    ref: str
    tag: str
    role: str = ""
    layout: Layout = "block"
    classes: frozenset[str] = frozenset()
    box: Box | None = None
    children: "list[Node | str]" = field(default_factory=list)
    parent: "Node | None" = None
    control: Element | None = None
    label: str = ""
    html_id: str = ""
    level: int = 0
    bold: bool = False
    preformatted: bool = False
    decorative: bool = False
    unread: str = ""
    column_span: int = 1
    row_span: int = 1
    row_index: int = 0
    column_index: int = 0
    row_count: int = 0
    column_count: int = 0
    scroll: tuple[float, float, float] | None = None
    start: int = 0
    end: int = 0

    def __repr__(self) -> str:
        return f"<Node {self.ref} {self.role or self.tag}>"

    @property
    def nodes(self) -> "list[Node]":
        """Its children that are not text."""
        return [child for child in self.children if not isinstance(child, str)]

    @property
    def is_field(self) -> bool:
        """Whether it holds a value that a person enters or chooses."""
        if self.control is None:
            return False
        return self.control.role in _FIELDS or self.tag == "select" or "file" in self.control.states

    @property
    def is_empty(self) -> bool:
        if self.control:
            return False
        return all(not child.strip() if isinstance(child, str) else child.is_empty for child in self.children)

    def holds(self, other: "Node") -> bool:
        """Whether the other is this node, or is inside it."""
        return self.start <= other.start < self.end

    def ancestors(self) -> "Iterator[Node]":
        """This node, and then all that hold it."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def walk(self) -> "Iterator[Node]":
        """This node, and then all in it, in reading order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += [child for child in reversed(node.children) if not isinstance(child, str)]

    def adopt(self, children: "list[Node | str]") -> None:
        self.children = children
        for child in children:
            if not isinstance(child, str):
                child.parent = self

    def unwrapped(self) -> "Node":
        """The innermost node that still holds all of this one's content."""
        node = self
        while True:
            content = [child for child in node.children if not isinstance(child, str) or child.strip()]
            if len(content) != 1 or isinstance(content[0], str):
                return node
            node = content[0]

    def bounds(self) -> Box | None:
        """Its box, or else the box around its children."""
        if self.box:
            return self.box
        boxes = [box for child in self.nodes if (box := child.bounds())]
        if not boxes:
            return None
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)


def number(root: Node) -> list[Node]:
    """Set each node's `start` and `end`. Returns the nodes in reading order."""
    nodes = list(root.walk())
    for position, node in enumerate(nodes):
        node.start, node.end = position, position + 1
    for node in reversed(nodes):
        if node.parent and node.end > node.parent.end:
            node.parent.end = node.end
    return nodes


def side_by_side(one: Node, other: Node) -> bool:
    a, b = one.bounds(), other.bounds()
    return bool(a and b and a[1] < b[3] - 1 and b[1] < a[3] - 1 and (a[2] <= b[0] + 2 or b[2] <= a[0] + 2))
