"""Masking the texts of a document's tree, where a secret may be split over several elements."""

from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix

from webhand.view.model import Element, Line
from webhand.view.redaction import current_redactor
from webhand.view.split_secrets import mask_across
from webhand.view.text import safe
from webhand.view.tree.node import Node


@dataclass(slots=True)
class Text:
    """One of a node's children that is a text. `repeats_name` says that a view shows it as a control's name."""

    node: Node
    position: int
    repeats_name: bool


def mask_texts(shown: list[Text | Element]) -> None:
    """Make the texts safe to show, and mask the parts of secrets in the controls. Both are in reading order."""
    texts = [piece for piece in shown if isinstance(piece, Text)]
    raw = [str(text.node.children[text.position]) for text in texts]
    masked: list[str] = []
    for _, group in groupby(zip(texts, raw, strict=True), key=lambda pair: _block_of(pair[0].node)):
        masked += _mask_joined([words for _, words in group])
    redactor = current_redactor.get()
    if redactor and redactor.find_secrets:
        # Once as the words stand on the page, and once as a view has them, with names in the place of controls' text.
        masked = [str(piece) for piece in _mask_split([*masked])]
        numbered = iter(range(len(texts)))
        order = [next(numbered) if isinstance(piece, Text) else piece for piece in shown]
        order = [piece for piece in order if isinstance(piece, Element) or not texts[piece].repeats_name]
        names = {text.node: text.node.control.name for text in texts if text.node.control}
        as_in_view = _mask_split([safe(raw[piece]) if isinstance(piece, int) else piece for piece in order])
        for piece, result in zip(order, as_in_view, strict=True):
            if isinstance(piece, int) and masked[piece] == safe(raw[piece]):
                masked[piece] = str(result)
        for at, text in enumerate(texts):
            control = text.node.control
            if control and control.name != names[text.node] and masked[at].strip() == names[text.node]:
                masked[at] = control.name
    for text, words in zip(texts, masked, strict=True):
        text.node.children[text.position] = words


def _block_of(node: Node) -> Node:
    while node.layout == "inline" and node.parent:
        node = node.parent
    return node


def _mask_split(pieces: list[str | Element]) -> list[str | Element]:
    lines = [Line("", [piece], "") for piece in pieces]
    mask_across(lines, urls=False)
    return [line.pieces[0] for line in lines]


def _mask_joined(parts: list[str]) -> list[str]:
    """Mask texts that run on as one. What replaces several of them goes into the first."""
    each = [safe(part) for part in parts]
    if len(parts) == 1:
        return each
    apart, whole = "".join(each), safe("".join(parts))
    if apart == whole:
        return each
    start = len(commonprefix([apart, whole]))
    tail = len(commonprefix([apart[start:][::-1], whole[start:][::-1]]))
    end, replacement = len(apart) - tail, whole[start : len(whole) - tail]
    result, offset = [], 0
    for at, part in enumerate(each):
        is_first = offset <= start < offset + len(part) or (at == len(each) - 1 and start == len(apart))
        result.append(part[: max(start - offset, 0)] + replacement * is_first + part[max(end - offset, 0) :])
        offset += len(part)
    return result
