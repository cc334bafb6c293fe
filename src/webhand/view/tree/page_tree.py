"""A page at one moment, which answers `text`, `rows` and `query` without a browser."""

import difflib
from dataclasses import dataclass, replace
from functools import cached_property

from webhand.errors import (
    ActionError,
    IncompleteRowsError,
    LivePageNeededError,
    StaleRefError,
    TargetNotFoundError,
    UsageError,
)
from webhand.view.model import Element
from webhand.view.named_target import NamedTarget, parse_ref
from webhand.view.text import clip, in_quotes
from webhand.view.tree.beside import OwnRow, contexts_of, is_telling, pick
from webhand.view.tree.choose_run import largest_run, run_for
from webhand.view.tree.durable import names_its_row, row_texts
from webhand.view.tree.names import find_named, name_of, role_of
from webhand.view.tree.node import CHECKABLE, Node, number
from webhand.view.tree.row import Row
from webhand.view.tree.runs import RowRun, find_runs, first_url
from webhand.view.tree.text import loosely, text_of, value_of
from webhand.view.tree.undrawn import find_undrawn

Target = str | Element | Row | NamedTarget
"""A ref (`e12`), a role and name (`link "Next"`), a selector, an XPath, a point (`"320,240"`), an element or a row."""

_LISTED = 8  # candidates in an error


def target_text(target: Target) -> str:
    return target.ref if isinstance(target, Element | Row) else str(target).strip()


@dataclass(eq=False, repr=False)
class PageTree:
    """The visible content of a tab, with its frames in their places and its secrets masked.

    Its methods take refs and named targets. A selector or a point raises `LivePageNeededError`.
    """

    url: str
    title: str
    root: Node

    def __post_init__(self) -> None:
        self.nodes = number(self.root)

    def __repr__(self) -> str:
        return f"<PageTree of {self.url}: {len(self.nodes)} nodes>"

    def text(self, target: Target | None = None) -> str:
        """The visible text of the page or of an element, or a field's value."""
        node = self.root if target is None else self.node(target)
        if node.unread:
            raise ActionError(f"The frame {node.ref} has no text to give: {node.unread}.")
        return _text(node)

    def rows(self, target: Target | None = None) -> list[Row]:
        """The rows of the table or list that is, holds or follows the target; by default, of the page's largest.

        Raises:
            IncompleteRowsError: The list draws only the rows that are in view.
        """
        if (run := self.run(target)) is None:
            return []
        if find_undrawn(run, self.nodes):
            raise IncompleteRowsError(
                f"This list draws only what is in view ({len(run.items)} rows), so the rest cannot be read from here."
            )
        return run.rows()

    def query(self, role: str | None = None, name: str | None = None, inside: Target | None = None) -> list[Element]:
        """All visible elements with this role and name. Without a role, only controls."""
        if role is None and name is None and inside is None:
            raise UsageError("query needs a selector, a role, a name or an element to look inside.")
        found = find_named(self._within(inside), role, name, self.nodes, controls_only=role is None)
        return [self.describe(node) for node in _in_front(found)]

    def matches(self, target: Target) -> list[Element]:
        """All the visible elements that a target names."""
        return [self.describe(node) for node in self.find(target) if _can_be_seen(node)]

    def element(self, target: Target) -> Element:
        """The one element that a target names."""
        return self.describe(self.node(target))

    def durable_target(self, ref: str) -> NamedTarget | None:
        """A target that finds this element and no other, and should do so on a later visit. None if there is none.

        A card's picture and title may be two links with one name and address. They count as one, the title.
        """
        if (node := self._by_ref.get(ref)) is None:
            return None
        plain = NamedTarget(role_of(node), name_of(node) if node.control else name_of(node) or None)
        if node.role in ("row", "listitem", "article") or not node.tag:
            plain = NamedTarget(plain.role if node.role else "row", None)
        matches = self.find(plain)
        node = next((one for one in matches if one is node or _are_one_link(one, node)), None)
        if node is None:
            return None
        contexts = contexts_of(matches, whole_rows=plain.name is None)
        context = contexts[matches.index(node)]
        texts = row_texts(context, plain.name or "")
        if len(matches) == 1 and (not context.is_row or names_its_row(context, plain.name or "")):
            return plain
        for text in texts:
            if (len(matches) > 1 or is_telling(text) or text is texts[0]) and pick(contexts, text) == [node]:
                return replace(plain, beside=text)
        if len(matches) == 1:
            return plain
        for outer in list(node.ancestors())[1:]:
            around = NamedTarget(role_of(outer), outer.label or (outer.control.name if outer.control else ""))
            if around.name and self.find(around) == [outer]:
                for beside in (*texts[:3], None) if context.is_row else (None, *texts[:3]):
                    if self.find(target := replace(plain, beside=beside, inside=around)) == [node]:
                        return target
        return None

    def find(self, target: Target) -> list[Node]:
        """The nodes that a target names. It raises if the target's `inside` names several."""
        parsed = self._parse(target)
        if isinstance(parsed, str):
            return [self._by_ref[parsed]] if parsed in self._by_ref else []
        if parsed.inside is not None and not self.find(parsed.inside):
            return []
        found = find_named(self._within(parsed.inside), parsed.role, parsed.name, self.nodes)
        found = _without_twin_links(_in_front(found))
        if parsed.beside is None:
            return found
        own = pick(contexts_of(found, whole_rows=parsed.name is None), parsed.beside)
        return own or pick([one for one in contexts_of(found, whole_rows=True) if one.is_row], parsed.beside)

    def node(self, target: Target) -> Node:
        """The one node that a target names."""
        parsed = self._parse(target)
        found = self.find(parsed)
        if len(found) == 1:
            return found[0]
        if isinstance(parsed, str):
            raise StaleRefError(f"{parsed} is not visible on this page. Use a ref from the current view.")
        if not found:
            raise TargetNotFoundError(f"Nothing matches {clip(str(parsed), 200)}. {self._nearest(parsed)}")
        listed = ", ".join(map(self._candidate, contexts_of(found)[:_LISTED]))
        advice = "Use the ref of one" + ("." if parsed.beside else ', or add beside "a text in its row".')
        raise ActionError(f"{len(found)} elements match {clip(str(parsed), 200)}: {listed}. {advice}")

    def run(self, target: Target | None = None) -> RowRun | None:
        """The table or list that `rows` reads. None if the page has none."""
        node = self.root if target is None else self.node(target)
        if target is None and any(map(_is_covered, self.nodes)):  # a table in the open dialog comes first
            dialogs = [one for one in self.nodes if one.role in ("dialog", "alertdialog")]
            inner = [run for run in self.runs if dialogs and run.items and dialogs[-1].holds(run.items[0])]
            if inner and (run := largest_run(inner, self.nodes, dialogs[-1])) and run.rows()[0].cells:
                return run
        run = largest_run(self.runs, self.nodes, node) if target is None else run_for(node, self.runs, self.nodes)
        unread = next((one for one in node.walk() if one.unread), None) if run is None or node.unread else None
        if unread:
            raise IncompleteRowsError(
                f"The rows may be in the frame {unread.ref}, which was not read: {unread.unread}."
            )
        if run is None and target is not None:
            raise ActionError(f"{clip(str(self.describe(node)), 100)} is not in a table or list, and holds none.")
        return run

    @cached_property
    def runs(self) -> list[RowRun]:
        return find_runs(self.nodes)

    def describe(self, node: Node) -> Element:
        if node.control:
            return replace(node.control, ref=node.ref, text=_text(node), url=node.control.url or first_url(node))
        return Element(node.ref, role_of(node), name_of(node), url=first_url(node), text=_text(node))

    @cached_property
    def _by_ref(self) -> dict[str, Node]:
        return {node.ref: node for node in self.nodes if node.ref}

    def _parse(self, target: Target) -> str | NamedTarget:
        if isinstance(target, NamedTarget):
            return target
        text = target_text(target)
        if parsed := parse_ref(text) or NamedTarget.parse(text):
            return parsed
        raise LivePageNeededError(
            f'{in_quotes(clip(text, 200))} needs the live page. Only a ref or a role and name (link "Next") works here.'
        )

    def _within(self, inside: Target | None) -> list[Node]:
        if inside is None:
            return self.nodes
        outer = self.node(inside)
        return self.nodes[outer.start + 1 : outer.end]

    def _candidate(self, context: OwnRow) -> str:
        node = context.element
        element = clip(str(Element(node.ref, role_of(node), name_of(node))), 100)
        has_row = context.part is not node and context.summary
        return f"{element} beside {in_quotes(clip(context.summary, 100))}" if has_row else element

    def _nearest(self, target: NamedTarget) -> str:
        """What the page does have, for a target that matches nothing."""
        nodes = self._within(target.inside)
        if target.beside is not None and (found := find_named(nodes, target.role, target.name, self.nodes)):
            texts = [
                text for context in contexts_of(found)[:2000] for text, _ in context.phrases if text != target.name
            ]
            near = _closest(target.beside, texts) or list(dict.fromkeys(texts))[:5]
            shown = ", ".join(in_quotes(clip(text, 100)) for text in near)
            return f"No row has that as a whole text. The nearest: {shown}." if near else "None of them is in a row."
        named = [node for node in nodes if (node.control and node.control.ref) or node.role == "heading" or node.label]
        same_role = find_named(nodes, target.role, None, self.nodes) if target.role else []
        by_name: dict[str, Node] = {}
        for node in [*same_role[:3000], *named]:
            by_name.setdefault(name_of(node), node)
        near = _closest(target.name or "", list(by_name)) or [name for name in map(name_of, same_role[:5]) if name]
        shown = ", ".join(str(NamedTarget(role_of(by_name[name]), clip(name, 100))) for name in dict.fromkeys(near))
        return f"The nearest: {shown}." if near else "Use a ref from the view, or find."


def _text(node: Node) -> str:
    if node.control and node.is_field:
        return node.control.value
    text = text_of(node)
    return text or (value_of(node) if node.role in CHECKABLE else "")


def _without_twin_links(nodes: list[Node]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        if not (kept and _are_one_link(kept[-1], node)):
            kept.append(node)
        elif text_of(node):
            kept[-1] = node
    return kept


def _are_one_link(one: Node, other: Node) -> bool:
    """Whether they are a picture and a title that stand together, and have the same name and address."""
    a, b = one.control, other.control
    if not (a and b and a.url and (a.url, a.name) == (b.url, b.name)) or abs(one.start - other.start) > 30:
        return False
    return a.url.startswith("http") and not a.url.endswith("#") and bool(text_of(one)) != bool(text_of(other))


def _in_front(nodes: list[Node]) -> list[Node]:
    """Of the matches, those that no dialog or overlay covers, if there are any."""
    return [node for node in nodes if not _is_covered(node)] or nodes


def _is_covered(node: Node) -> bool:
    return bool(node.control and "covered" in node.control.states)


def _can_be_seen(node: Node) -> bool:
    """An empty list or region is in the tree, for `rows` to read, even if it takes no room."""
    return not (node.box and (node.box[2] <= node.box[0] or node.box[3] <= node.box[1]) and node.is_empty)


def _closest(wanted: str, texts: list[str]) -> list[str]:
    by_key = {loosely(text): text for text in texts if text}
    key = loosely(wanted)
    partial = sorted((one for one in by_key if key and (key in one or (len(one) > 2 and one in key))), key=len)
    similar = difflib.get_close_matches(key, list(by_key)[:3000], 5, 0.6)
    return [by_key[one] for one in dict.fromkeys([*[key] * (key in by_key), *partial[:3], *similar])][:5]
