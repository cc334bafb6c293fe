"""Telling like elements apart by what their rows say."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from webhand.view.text import collapse_whitespace
from webhand.view.tree.node import CELLS, Node, side_by_side
from webhand.view.tree.similarity import are_alike
from webhand.view.tree.text import lines_of, loosely, phrases_of

_ROW_ROLES = frozenset({"row", "listitem", "article", "option", "treeitem"})
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_\x00-\u2e7f]")
_UNITS = re.compile(
    r"\b(ago|am|pm|[kmg]i?b|kg|cm|mm|usd|eur|gbp|chf|(sec|second|min|minute|hour|day|week|month|year|item|pc)s?"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\b",
    re.IGNORECASE,
)
_AMOUNT = r"[$€£¥₹]\s?\d|\d[\d.,]*\s?[$€£¥₹%]|\d+[.,]\d\d\b|[x×]\s?\d"
_LINKING = r"(?:by|on|from|to|at|in|wrote|said|says|commented|posted|placed)"
# What may stand before and after some words without making them part of a longer name.
_STARTS = re.compile(rf"(?:^|[^\w\s]\s|[\n(\[\"“‘#]|\b{_LINKING}\s|(?:{_AMOUNT})[\d.,]*\s|^\d+\s?[x×]?\s)\Z", re.I)
_ENDS = re.compile(rf"\Z|\n|[^\w\s](?:\s|\Z)|\s[^\w\s&+]|\s{_LINKING}\b|\s(?:{_AMOUNT})", re.I)
_ITEM_CLASS = re.compile(r"card|item|product|result|entry|post|tile|dialog|modal", re.IGNORECASE)
_LARGEST_CARD = 15  # lines


@dataclass
class OwnRow:
    """The part of the page that belongs to one element: its row, its card or its section."""

    element: Node
    part: Node
    is_row: bool

    @cached_property
    def _others(self) -> set[Node]:
        """The rows in the part that are not the element's own."""
        if self.part.end - self.part.start < 4:
            return set()
        chain = [node for node in self.element.ancestors() if self.part.holds(node)]
        rows = [node for node in chain if _is_row(node, self.element)]
        others = set()
        for row in rows:
            if row.role in _ROW_ROLES:
                others |= {node for node in self.part.walk() if node.role == row.role and node not in chain}
            elif row is not self.part and row.parent:
                others |= {node for node in row.parent.nodes if node is not row and are_alike(node, row)}
        # A list within the element's own row, such as its tags, is part of it. Replies in a thread are not.
        return {node for node in others if not rows[0].holds(node) or len(phrases_of(node)) > 1}

    @cached_property
    def phrases(self) -> list[tuple[str, Node]]:
        return phrases_of(self.part, self._others.__contains__)

    @cached_property
    def lines(self) -> list[str]:
        """Each cell and line, without the captions of buttons."""

        def skip(node: Node) -> bool:
            return node in self._others or node.role == "button" or (node is self.element and bool(node.control))

        return [collapse_whitespace(line) for line in lines_of(self.part, skip)]

    @property
    def summary(self) -> str:
        return " | ".join(self.lines)


def contexts_of(matches: list[Node], whole_rows: bool = False) -> list[OwnRow]:
    """Each match's own row or card. With `whole_rows`, it is the row even if that holds other matches."""
    held = Counter(node for match in matches for node in match.ancestors())
    return [_context(match, held, whole_rows) for match in matches]


def _context(match: Node, held: Counter[Node], whole_rows: bool) -> OwnRow:
    chain = []
    for node in match.ancestors():
        if node is not match and (node.tag in ("body", "html") or node.role == "main"):
            break
        chain.append(node)
    row = next((node for node in chain if _is_row(node, match)), None)
    own = [node for node in chain if held[node] == 1][-1:] or [match]
    if row and (whole_rows or row is own[0]):
        return OwnRow(match, row, True)
    if own[0].parent and held[own[0].parent] > 1 and _has_other_words(own[0], match):
        peers = (node for node in own[0].parent.nodes if node is not own[0] and held[node])
        if not row or row.holds(own[0]) or any(are_alike(own[0], peer) for peer in peers):
            return OwnRow(match, own[0], row is not None)
    if row:
        return OwnRow(match, row, True)
    return OwnRow(match, _card_around(match, [node for node in chain if held[node] == 1]) or own[0], False)


def _card_around(match: Node, chain: list[Node]) -> Node | None:
    """With no other rows to compare: the nearest small part that says something, or a little more for its title."""
    small = [node for node in chain if node.end - node.start < 200 and len(lines_of(node)) <= _LARGEST_CARD]
    saying = [node for node in small if _has_other_words(node, match)]
    for node in saying:
        titles = [one for one in node.walk() if one.role == "heading"]
        if node is saying[0] and titles:
            break
        if len(titles) == 1 and titles[0].level > 1 and _ITEM_CLASS.search(" ".join([node.tag, *node.classes])):
            return node
    return saying[0] if saying else small[-1] if small else None


def _is_row(node: Node, match: Node) -> bool:
    """Whether the node is one record among others, or would be if there were others."""
    if node.role in _ROW_ROLES or not node.tag:
        return node is match or _has_other_words(node, match, figures=node.role == "row")
    if node is match or not node.parent or node.role in CELLS or node.role == "rowgroup" or node.layout == "cell":
        return False
    if node.end - node.start > 300:
        return False
    siblings = node.parent.children
    # Any item of a long run is like some of the first few.
    near = [one for one in siblings[:24] if not isinstance(one, str) and one is not node and not one.is_empty]
    twin = next((one for one in near if are_alike(one, node)), None)
    if twin is None or not _has_other_words(node, match):
        return False
    return not (side_by_side(node, twin) and len(phrases_of(twin)) <= 1)  # those are the columns of one row


def _has_other_words(part: Node, match: Node, figures: bool = False) -> bool:
    name = loosely(match.control.name) if match.control else None
    phrases = phrases_of(part, lambda node: node is match or node.role == "button") if part is not match else []
    return any(
        (figures or is_telling(text)) and loosely(text) != name and not _is_action(node, match, part)
        for text, node in phrases
    )


def _is_action(node: Node, match: Node, part: Node) -> bool:
    """Whether it is a link among nothing but links, as "Edit" is in "Edit | Delete"."""
    if part.role in _ROW_ROLES or node.role != "link" or match.role != "link":
        return False
    return node.parent is match.parent


def is_telling(text: str) -> bool:
    """Whether a text has words, and is not only an amount or a time."""
    return bool(_WORD.search(_UNITS.sub("", text) if any(map(str.isdigit, text)) else text))


def pick(contexts: list[OwnRow], wanted: str) -> list[Node]:
    """The elements whose rows show the text: as a whole cell or line, else as a text of its own, else as words."""
    exact, loose = collapse_whitespace(wanted), _folded(wanted)
    if not loose:
        return []
    tests: tuple[Callable[[OwnRow], bool], ...] = (
        lambda context: exact in context.lines,
        lambda context: any(_folded(line) == loose for line in context.lines),
        lambda context: any(_folded(text) == loose for text, _ in context.phrases),
        lambda context: _has_words(context, exact),
    )
    for test in tests:
        if found := [context.element for context in contexts if test(context)]:
            return found
    return []


def _folded(text: str) -> str:
    return collapse_whitespace(text).casefold().rstrip("*: ")


def _has_words(context: OwnRow, wanted: str) -> bool:
    """Whether the words are there, and not as part of a longer name: "Blue mug, €5" but not "Blue mug XL"."""
    pattern = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, wanted.split())) + r"(?!\w)", re.IGNORECASE)
    is_code = bool(re.fullmatch(r"\S*[\d@]\S*", wanted)) and not wanted.isdigit()  # "#1042", "ann@example.com"
    for text in ("\n".join(context.lines), "\n".join(text for text, _ in context.phrases)):
        for found in pattern.finditer(text):
            before, after = text[: found.start()], text[found.end() :]
            spaced_before, spaced_after = before[-1:] in ("", " ", "\n"), after[:1] in ("", " ", "\n")
            line = before.rpartition("\n")[2] + after.partition("\n")[0]
            is_quotation = len(wanted.split()) >= 3 and len(line.split()) >= 5
            numbered = wanted.isdigit() and len(wanted) > 2  # "1042" in "Order 1042"
            starts = _STARTS.search(before[-40:]) or (spaced_before and (is_code or is_quotation or numbered))
            if starts and (_ENDS.match(after) or (spaced_after and (is_code or is_quotation))):
                return True
    return False
