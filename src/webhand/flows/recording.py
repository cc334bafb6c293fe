"""What a run did and saw, as data. A flow is drafted from it, and rehearsed against it."""

import pickle
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from webhand.browser.actions.fill import CHECKED_BY_WORD
from webhand.browser.events import RequestEnded
from webhand.errors import ArgumentError
from webhand.script.values import ScriptValue, as_json
from webhand.tools.tool import Tool
from webhand.view.model import Element
from webhand.view.named_target import NamedTarget
from webhand.view.tree.node import CHECKABLE
from webhand.view.tree.page_tree import PageTree

_PASSING_STATES = frozenset({"focused", "covered", "invalid"})


class RecordedPage:
    """The active tab at one moment, masked.

    Attributes:
        text: Its visible text.
        content: Its lines and its fields' values. Two pages with the same address and content are alike.
        tabs: The open tabs, as the `tabs` tool gives them.
    """

    def __init__(self, url: str, tree: PageTree | None, tabs: ScriptValue) -> None:
        self.url, self.tabs = url, tabs
        # A long run has thousands of pages. Packed, each takes a fiftieth of the memory.
        try:
            self._tree: bytes | PageTree | None = tree and zlib.compress(pickle.dumps(tree), 1)
        except RecursionError:
            self._tree = tree
        self.text = tree.text() if tree else ""
        controls = [node.control for node in tree.nodes if node.control] if tree else []
        states = [(one.name, one.value, *sorted(set(one.states) - _PASSING_STATES)) for one in controls]
        self.content = frozenset(map(hash, [*self.text.splitlines(), *states, (self.text, *states)]))
        self.has_invalid_field = any("invalid" in one.states for one in controls)

    @property
    def tree(self) -> PageTree | None:
        """None if the page could not be read, as while a dialog was open."""
        return _unpack(self._tree) if isinstance(self._tree, bytes) else self._tree

    def is_like(self, other: "RecordedPage") -> bool:
        return self is other or (self.url, self.content) == (other.url, other.content)

    def durable_target(self, ref: str) -> NamedTarget | None:
        return tree.durable_target(ref) if (tree := self.tree) else None


@lru_cache(maxsize=16)
def _unpack(packed: bytes) -> PageTree:
    tree: PageTree = pickle.loads(zlib.decompress(packed))
    return tree


@dataclass(eq=False)
class RecordedStep:
    """One call of a tool, with all its texts masked. `fill_form`, `act` and scripts are recorded as their steps.

    Attributes:
        args: As JSON values, with the defaults. A variable is its value, and a secret its `%name%`.
        elements: What each target named.
        before: The page just before it. None for a step that only reads or waits, and if pages are not recorded.
        value: What a script would get from it.
        error: Why it failed.
        trouble: Why a script's step would raise although it ran: a field did not keep its value.
        changed: Whether anything came of it; None if its tool does not say.
        ended: The tool ended the run.
        finished: False if the run ended during it.
        pending: Work that it started was still going on when it returned.
        shown: The text of the view just after it.
        messages: The toasts and alerts that it brought up.
        downloads: The paths of the files that it downloaded.
        writes: The requests that write, which it sent to the page's own site.
    """

    id: str
    tool: Tool
    args: dict[str, Any]
    elements: dict[str, Element] = field(default_factory=dict)
    before: RecordedPage | None = None
    value: ScriptValue = field(default_factory=ScriptValue)
    error: str | None = None
    trouble: str | None = None
    changed: bool | None = None
    ended: bool = False
    finished: bool = False
    pending: bool = False
    shown: str = ""
    messages: list[str] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    writes: list[RequestEnded] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def element(self) -> Element | None:
        """What it acted on."""
        return next(iter(self.elements.values()), None)

    @property
    def entered(self) -> str | None:
        """The value that it gave a field, if that is all that it did."""
        return entered_value(self.tool, self.args, self.element)

    @cached_property
    def target(self) -> str:
        """Names its element alike on every load of the page, where that can be done."""
        if self.element is None:
            return ""
        return str((self.before and self.before.durable_target(self.element.ref)) or self.element.ref)

    @property
    def failure(self) -> str | None:
        """The error that it raises in a script."""
        return self.error or next((one.summary for one in self.writes if one.failed), None) or self.trouble

    def __str__(self) -> str:
        given = [self.target if name in self.elements else value for name, value in self.given.items()]
        return f"{self.name}({', '.join(map(repr, given))})"

    @property
    def given(self) -> dict[str, Any]:
        """Its arguments, but for those that have their default value."""
        required, defaults = self.tool.schema.get("required", ()), {}
        with suppress(ArgumentError):
            defaults = as_json(self.tool.parse({name: self.args.get(name) for name in required}))
        return {name: value for name, value in self.args.items() if name in required or value != defaults.get(name)}


def entered_value(tool: Tool, args: Mapping[str, Any], element: Element | None) -> str | None:
    """The value that a call gives a field, spelled alike whether it is filled, chosen, typed or ticked. Else None."""
    if element is None or not tool.traits.builtin:
        return None
    checkable = element.role in CHECKABLE
    match tool.name, args:
        case "click", {"count": 1, "button": "left"} if checkable:
            return str(element.role == "radio" or "checked" not in element.states).lower()
        case ("fill", {"value": str(value)}) | ("select", {"option": str(value) | [str(value)]}):
            ticked = CHECKED_BY_WORD.get(value.strip().lower()) if checkable else None
            return value if ticked is None else str(ticked).lower()
        case "type", {"text": str(text)} if not element.value and not text.endswith("\n"):
            return text
    return None


@dataclass
class Recording:
    """A run's steps in order, and the page on which it ended."""

    steps: list[RecordedStep] = field(default_factory=list)
    last_page: RecordedPage | None = None

    def page_at(self, position: int) -> RecordedPage:
        """The page after the first `position` steps, as it was when the run next acted."""
        later = (self.steps[at].before for at in range(position, len(self.steps)))
        page = next(filter(None, later), self.last_page)
        assert page
        return page
