"""The text around elements that look alike, by which they can be told apart."""

from collections import defaultdict
from dataclasses import dataclass

from webhand.browser.core import injected
from webhand.browser.core.frame import Document
from webhand.browser.core.tab import Tab
from webhand.view.model import Element
from webhand.view.text import collapse_whitespace, escape_markers, mask


@dataclass(frozen=True)
class RowContext:
    """The text around one of several elements that look alike.

    Attributes:
        texts: Those in its largest ancestor that holds none of the other elements.
        row: Those in its table row or list item, if it is in one.
        heading: The nearest heading before it.
    """

    texts: list[str]
    row: list[str] | None
    heading: str


async def row_contexts(tab: Tab, alike: list[Element]) -> list[RowContext]:
    by_document: defaultdict[Document, dict[str, int]] = defaultdict(dict)
    for element in alike:
        document, number = tab.context.refs.find(element.ref)
        by_document[document][element.ref] = number
    found = {}
    for document, numbers in by_document.items():
        for ref, facts in zip(numbers, await injected.row_contexts(document, list(numbers.values())), strict=True):
            row = facts["row"] and list(map(_plain, facts["row"]))
            found[ref] = RowContext(list(map(_plain, facts["texts"])), row, _plain(facts["heading"]))
    return [found[element.ref] for element in alike]


def _plain(text: str) -> str:
    return escape_markers(mask(collapse_whitespace(text)))
