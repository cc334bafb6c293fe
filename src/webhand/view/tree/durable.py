"""Choosing the text by which an element's row will be known on a later visit."""

import re
from collections import Counter

from webhand.view.tree.beside import OwnRow, is_telling
from webhand.view.tree.node import Node
from webhand.view.tree.text import loosely, phrases_of

_IDENTIFIER = re.compile(r"#\d+|\d{4,}|[A-Z]+-?\d+")
_ACTION = re.compile(r"edit|delete|remove|view|open|show|details|copy|select|download|more", re.IGNORECASE)
_COMPARED = 50  # rows that are searched for the same text


def row_texts(row: OwnRow, name: str) -> list[str]:
    """The texts that could tell this row from others, the best first: its title, other words, and then figures."""
    shared = _in_other_rows(row)

    def rank(phrase: tuple[str, Node]) -> tuple[bool, ...]:
        text, node = phrase
        is_word = is_telling(text) or (text == row.phrases[0][0] and bool(_IDENTIFIER.fullmatch(text)))
        is_common = bool(_ACTION.fullmatch(text)) or shared[text] > 0
        is_title = any(one.role == "heading" for one in _within(row, node))
        return is_common, not is_word, len(text) > 80 or node.is_field, not is_title

    phrases = [(text, node) for text, node in row.phrases if not _is_caption(row, text, node)]
    texts = [text for text, _ in sorted(phrases, key=rank) if loosely(text) != loosely(name)]
    return [text for text in dict.fromkeys(texts) if any(map(str.isalnum, text))]


def names_its_row(row: OwnRow, name: str) -> bool:
    """Whether an element's own name says which row it is in, as a row's title or "Remove Blue mug" does."""
    if row.element.role != "button" and any(node.role == "heading" for node in _within(row, row.element)):
        return True
    shared = _in_other_rows(row)
    texts = [
        text
        for text, node in row.phrases
        if not shared[text] and not _ACTION.fullmatch(text) and all(one.role != "button" for one in _within(row, node))
    ]
    leading = [*texts[:1], *[text for text in texts if is_telling(text)][:1]]
    return any(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", name, re.IGNORECASE) for text in leading)


def _within(row: OwnRow, node: Node) -> list[Node]:
    return [one for one in node.ancestors() if row.part.holds(one)]


def _is_caption(row: OwnRow, text: str, node: Node) -> bool:
    """Whether the text belongs to a button, to a field's label, or to the element itself."""
    return text.endswith(":") or any(
        one.role == "button" or (one is row.element and one.control is not None and one is not row.part)
        for one in _within(row, node)
    )


def _in_other_rows(row: OwnRow) -> Counter[str]:
    siblings = row.part.parent.children[: 2 * _COMPARED] if row.is_row and row.part.parent else []
    others = [one for one in siblings if isinstance(one, Node) and one is not row.part and one.tag == row.part.tag]
    return Counter(text for other in others for text, _ in phrases_of(other))
