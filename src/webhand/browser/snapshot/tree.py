"""Collecting a tab's `PageTree`."""

from collections.abc import Sequence
from functools import cache

from webhand.browser.core.frame import Document
from webhand.browser.core.injected_types import SnapshotRequest, TextEntry
from webhand.browser.core.tab import Tab
from webhand.browser.snapshot.collect import FrameTree, collect_frames
from webhand.view.model import Element
from webhand.view.redaction import current_redactor
from webhand.view.text import excerpt, safe
from webhand.view.tree.implicit_rows import add_implicit_rows
from webhand.view.tree.masking import Text, mask_texts
from webhand.view.tree.node import Node
from webhand.view.tree.page_tree import PageTree

_INTERACTIONS = frozenset({"clickable", "hoverable", "draggable", "dropzone", "pane"})  # not ARIA roles


async def collect_tree(tab: Tab, *, refs: bool = True, xpaths: bool = False, keep: Sequence[str] = ()) -> PageTree:
    """The whole tab.

    Args:
        refs: Give every element a ref. Otherwise only controls have one, which is quicker.
        xpaths: Give each control its XPath.
        keep: The refs of elements to include even if they are empty.
    """
    documents: dict[int, SnapshotRequest] = {}
    for document, number in map(tab.context.refs.find, keep):
        documents.setdefault(document.serial, {"keep": []})["keep"].append(abs(number))
    return tree_from(
        await collect_frames(tab, {"tree": True, "refs": refs, "xpaths": xpaths, "by_document": documents})
    )


async def collect_part(tab: Tab, ref: str, *, xpaths: bool = False) -> PageTree:
    """A tree that has this element with all that is in it, and may lack the rest of the page."""
    document, number = tab.context.refs.find(ref)
    redactor = current_redactor.get()
    # A row with no element of its own is known by its neighbours, and a secret may begin outside the element.
    if number < 0 or (redactor and redactor.find_secrets) or document.frame.parent:
        return await collect_tree(Tab.of(document.frame), xpaths=xpaths, keep=[ref])
    own: dict[int, SnapshotRequest] = {document.serial: {"only": number, "keep": [number]}}
    return tree_from(
        await collect_frames(Tab.of(document.frame), {"tree": True, "refs": True, "xpaths": xpaths, "by_document": own})
    )


def tree_from(frames: FrameTree) -> PageTree:
    url = excerpt(Tab.of(frames.snapshot.document.frame).main.url, 4000)
    return PageTree(url, excerpt(frames.snapshot.info["title"], 300), _read_document(frames))


def _read_document(frames: FrameTree) -> Node:
    snapshot, document = frames.snapshot, frames.snapshot.document
    refs = Tab.of(document.frame).context.refs
    children = {snapshot.frames[index].owner: child for index, child in frames.children.items()}
    nodes: dict[int, Node] = {}
    shown: list[Text | Element] = []
    framed: list[tuple[Node, Node]] = []
    classes = cache(lambda names: frozenset(safe(names).split()))
    for position, entry in enumerate(snapshot.entries()):
        if isinstance(entry, TextEntry):
            holder = nodes[entry.parent]
            shown.append(Text(holder, len(holder.children), entry.repeats_name))
            holder.children.append(entry.text)
            continue
        parent, control = nodes.get(entry.parent), entry.control
        ref = refs.name_part(document, entry.number) if entry.number else ""
        node = Node(ref, entry.tag, entry.role, entry.layout, classes(entry.classes), entry.box, [], parent, control)
        nodes[position] = node
        if parent:
            parent.children.append(node)
        for key, value in (entry.details or {}).items():
            setattr(node, key, excerpt(value, 2000) if isinstance(value, str) else value)
        if control:
            shown.append(control)
            node.role = node.role or ("" if control.role in _INTERACTIONS else control.role)
        if isinstance(child := children.get(entry.number), FrameTree):
            framed.append((node, _read_document(child)))  # now, so that refs count up in reading order
        elif child:
            node.unread = child
    root = nodes.get(0) or Node("", "html")
    mask_texts(shown)
    add_implicit_rows(root, lambda first: _row_ref(document, first))
    for frame, content in framed:
        frame.layout = "block"
        frame.adopt([content])
    return root


def _row_ref(document: Document, first: Node) -> str:
    """A row with no element of its own goes by the negative of its first element's number."""
    refs = Tab.of(document.frame).context.refs
    return refs.name_part(document, -abs(refs.find(first.ref)[1])) if first.ref else ""
