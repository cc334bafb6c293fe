"""Refs such as "e12": names for elements that are unique in a browser, and never reused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from webhand.browser.core.frame import Document
from webhand.errors import ActionError, StaleRefError
from webhand.view.model import Element
from webhand.view.text import clip, excerpt, quote

REF = re.compile(r"\[?(?:ref=)?@?(e\d{1,12})\]?")
_LONGEST = 2000  # characters of a name or value; the page sends more, to be masked across the cut


Point = tuple[float, float]


@dataclass(frozen=True)
class ElementHandle:
    """An element with its document and its number there. `point` is set if the target was given as coordinates."""

    document: Document
    number: int
    element: Element
    point: Point | None = None


class RefRegistry:
    """Gives out refs, and finds the document and element number that one stands for."""

    def __init__(self) -> None:
        self._last = 0
        self._known: dict[str, tuple[Document, int]] = {}

    def name(self, document: Document, number: int) -> str:
        """Return an element's ref, giving it one if it has none."""
        ref = document.refs.get(number)
        if ref is None:
            self._last += 1
            ref = document.refs[number] = f"e{self._last}"
            self._known[ref] = document, number
        return ref

    def find(self, ref: str) -> tuple[Document, int]:
        """Raises `StaleRefError` if the ref's document is gone, and `ActionError` if the ref never existed."""
        if ref in self._known:
            return self._known[ref]
        if 0 < int(ref[1:]) <= self._last:
            raise StaleRefError(f"{ref} is stale: its page has navigated or closed. Use a ref from the current view.")
        raise ActionError(f"There is no ref {ref}. Use one from the current view.")

    def document_of(self, ref: str) -> Document | None:
        return self._known[ref][0] if ref in self._known else None

    def forget(self, document: Document) -> None:
        for ref in document.refs.values():
            self._known.pop(ref, None)


def element_from(document: Document, facts: list[Any], paths: Sequence[str | None] = (None,)) -> Element:
    """Read what `factsOf` gathered in the page. `paths` are the XPaths of the view that it is part of."""
    number, role, name, value, states, *rest = facts
    ref = document.frame.host.refs.name(document, number) if number else ""
    element = Element(ref, role, excerpt(name, _LONGEST), value and excerpt(value, _LONGEST), tuple(states))
    if rest and (more := rest[0]):
        element.url = more.get("url") and excerpt(more["url"], 4000)
        element.xpath = more.get("xpath") or paths[more.get("path", 0)]
        element.box = more.get("box")
        details = [f"{key} {quote(more[key], 100)}" for key in ("placeholder", "error") if key in more]
        if "options" in more:
            details.append(clip("options: " + ", ".join(quote(option, 60) for option in more["options"]), 8000))
        elif "count" in more:
            details.append(f"{more['count']} options")
        element.detail = "; ".join(details)
    return element


def handle_from(document: Document, facts: list[Any]) -> ElementHandle:
    return ElementHandle(document, facts[0], element_from(document, facts))
