"""Which siblings are items of one kind."""

from functools import lru_cache

from webhand.view.tree.node import Node

Shape = tuple[str, str, frozenset[str], frozenset[str]]  # tag, role, classes, and the paths to what is inside

_ITEM_ROLES = frozenset({"row", "listitem", "article", "option", "treeitem"})
_MOST_KINDS = 30


def are_alike(one: Node, other: Node) -> bool:
    return one.tag == other.tag and _match(_shape(one), _shape(other))


def group_alike(nodes: list[Node]) -> list[list[Node]]:
    groups: list[tuple[Shape, list[Node]]] = []
    for node in nodes:
        shape = _shape(node)
        group = next((members for first, members in groups[-_MOST_KINDS:] if _match(first, shape)), None)
        if group is None:
            groups.append((shape, [node]))
        else:
            group.append(node)
    return [members for _, members in groups]


def _shape(node: Node) -> Shape:
    if node.role in _ITEM_ROLES or not node.tag:
        return node.tag, node.role, frozenset(), frozenset()
    paths: set[str] = set()
    level = [("", node)]
    for _ in range(4):
        level = [(f"{path}/{child.tag}", child) for path, parent in level[:12] for child in parent.nodes[:12]]
        paths.update(path for path, _ in level)
    return node.tag, node.role, node.classes, frozenset(paths)


@lru_cache(maxsize=1024)
def _match(one: Shape, other: Shape) -> bool:
    if one[:2] != other[:2]:
        return False
    classes, content = _overlap(one[2], other[2]), _overlap(one[3], other[3])
    if one[2] and one[2] == other[2]:
        return True
    if one[2] and other[2]:
        return (classes >= 0.3 and content >= 0.3) or (content >= 0.75 and len(one[3]) > 1)
    return content >= 0.5 if one[2] == other[2] else content >= 0.75 and len(one[3]) > 1


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0
