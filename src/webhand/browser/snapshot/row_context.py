"""What stands around elements that look alike."""

from collections import defaultdict
from dataclasses import dataclass

from webhand.browser.core.bundle import script
from webhand.browser.core.frame import Document
from webhand.browser.core.isolated_world import WORLD_NAME
from webhand.browser.core.tab import Tab
from webhand.cdp.connection import loads
from webhand.view.model import Element
from webhand.view.text import collapse_whitespace, escape_markers, mask


@dataclass(frozen=True)
class RowContext:
    """`texts` are those of the largest part of the page that holds none of the others; `row`, of its list item."""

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
        nodes = f"{list(numbers.values())}.map({WORLD_NAME}.node)"
        answer = await document.world.evaluate(f"JSON.stringify(({script('heuristics/row_context')})(...{nodes}))")
        for ref, facts in zip(numbers, loads(answer["value"]), strict=True):
            row = facts["row"] and list(map(_plain, facts["row"]))
            found[ref] = RowContext(list(map(_plain, facts["texts"])), row, _plain(facts["heading"]))
    return [found[element.ref] for element in alike]


def _plain(text: str) -> str:
    return escape_markers(mask(collapse_whitespace(text)))
