"""Simple CSS selectors on a recorded page: tags, ids and classes, joined by spaces, `>` and commas."""

import re

from webhand.errors import ActionError, LivePageNeededError
from webhand.view.tree.node import Node
from webhand.view.tree.page_tree import PageTree, Target

_COMPOUND = re.compile(r"(\*|[a-zA-Z][\w-]*)?((?:[#.][\w-]+)*)")


class RecordedTree(PageTree):
    """A tree that also takes a simple selector as a target. It has only the elements that were visible."""

    def find(self, target: Target) -> list[Node]:
        try:
            return super().find(target)
        except LivePageNeededError:
            chains = [part.replace(">", " > ").split() for part in str(target).split(",")]
            if not all(chain and all(one == ">" or _COMPOUND.fullmatch(one) for one in chain) for chain in chains):
                raise
            return [node for node in self.nodes if node.ref and any(_matches(node, chain) for chain in chains)]

    def node(self, target: Target) -> Node:
        try:
            return super().node(target)
        except LivePageNeededError:
            if len(found := self.find(target)) > 1:
                raise ActionError(f"{len(found)} elements match {target}.") from None
            if not found:  # it may be an element that a tree leaves out
                raise
            return found[0]


def _matches(node: Node, chain: list[str]) -> bool:
    *outer, last = chain
    tag, rest = found.groups() if (found := _COMPOUND.fullmatch(last)) else (">", "")
    own = {f"#{node.html_id}", *(f".{name}" for name in node.classes)}
    if (tag or "*").lower() not in ("*", node.tag) or not own.issuperset(re.findall(r"[#.][\w-]+", rest)):
        return False
    if outer[-1:] == [">"]:
        return bool(node.parent and outer[:-1] and _matches(node.parent, outer[:-1]))
    return not outer or any(_matches(one, outer) for one in list(node.ancestors())[1:])
