"""Refs such as "e12": names for elements that are unique in a browser, and never reused."""

import re
from dataclasses import dataclass

from webhand.browser.core.frame import Document
from webhand.errors import ActionError, StaleRefError
from webhand.view.model import Element

REF = re.compile(r"\[?(?:ref=)?@?(e\d{1,12})\]?")
_FIRST_PART = 10**8  # where the refs of rows, headings and other parts begin, so that those in views stay short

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
        self._last_part = _FIRST_PART
        self._known: dict[str, tuple[Document, int]] = {}

    @property
    def count(self) -> int:
        """How many refs `name` has given out."""
        return self._last

    def name(self, document: Document, number: int) -> str:
        """Return an element's ref, giving it one if it has none."""
        ref = document.refs.get(number)
        if ref is None:
            self._last += 1
            ref = document.refs[number] = f"e{self._last}"
            self._known[ref] = document, number
        return ref

    def name_part(self, document: Document, number: int) -> str:
        """As `name`, for an element that views do not print. A row with no element has a negative number."""
        ref = document.refs.get(number)
        if ref is None:
            self._last_part += 1
            ref = document.refs[number] = f"e{self._last_part}"
            self._known[ref] = document, number
        return ref

    def find(self, ref: str) -> tuple[Document, int]:
        """Raises `StaleRefError` if the ref's document is gone, and `ActionError` if the ref never existed."""
        if ref in self._known:
            return self._known[ref]
        if 0 < int(ref[1:]) <= self._last or _FIRST_PART < int(ref[1:]) <= self._last_part:
            raise StaleRefError(f"{ref} is stale: its page has navigated or closed. Use a ref from the current view.")
        raise ActionError(f"There is no ref {ref}. Use one from the current view.")

    def move(self, ref: str, unused: str) -> None:
        """Make `ref` stand for the element of `unused`, a ref of the same document that nobody has been shown."""
        document, number = self._known.pop(unused)
        del document.refs[self._known[ref][1]]
        document.refs[number], self._known[ref] = ref, (document, number)

    def document_of(self, ref: str) -> Document | None:
        return self._known[ref][0] if ref in self._known else None

    def forget(self, document: Document) -> None:
        for ref in document.refs.values():
            self._known.pop(ref, None)
