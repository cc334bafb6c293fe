"""A page as the embedded model is shown it: cut to what the task is about, with labels in place of refs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from webhand.view.model import SHOWN, Element, Line, View
from webhand.view.text import clip, fence, in_quotes

FIELD_ROLES = {"textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider", "date", "time", "datetime"}
TOGGLE_ROLES = {"checkbox", "radio", "switch"}
_PREFERRED_ROLES = {"textbox", "searchbox", "combobox", "spinbutton", "button"}  # kept first when a page is cut
_REF = re.compile(r"\[e\d+\] ?")
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_OPTIONS = re.compile(rf"(?:\w+ {_QUOTED}; )*options: (?P<all>(?:{_QUOTED}(?:, )?)+)")
_LONGEST_LINE = 600
_LONGEST_LABEL = 80


@dataclass(frozen=True)
class Control:
    """An element that the model can act on.

    Attributes:
        label: What the model calls it: its name, with a number if an earlier control has the same name.
        options: The choices of a `<select>`, if all of them are shown.
    """

    ref: str
    role: str
    label: str
    value: str
    states: tuple[str, ...]
    options: tuple[str, ...]


@dataclass(frozen=True)
class PageExcerpt:
    """The text that the model reads, and the controls in it. `partial` says that the page has more."""

    text: str
    controls: list[Control]
    partial: bool


@dataclass(frozen=True)
class KnownPage:
    """What the model knows of a page.

    Attributes:
        view: The latest view, or None if there is no page.
        found: Lines from outside that view, which a tool such as `find` has returned.
        recent: The text of the lines that the last change or search brought.
    """

    view: View | None = None
    found: Sequence[Line] = ()
    recent: frozenset[str] = frozenset()

    @property
    def header(self) -> str:
        """The page's title and address, or "" if there is no page."""
        return self.view.header if self.view else ""

    @cached_property
    def lines(self) -> list[Line]:
        """The view's lines, then the found ones."""
        return [*(self.view.lines if self.view else ()), *self.found]

    @cached_property
    def refs(self) -> list[str]:
        """Of all the elements in `lines`, in order."""
        return [element.ref for line in self.lines for element in line.elements]

    @cached_property
    def content(self) -> str:
        """The text without its refs, so that a page equals its reloaded self."""
        return without_refs("\n".join([self.header, *(line.text for line in self.lines)]))

    def with_view(self, view: View) -> "KnownPage":
        """The page after a new view of it. Found lines are kept only while the page stays the same."""
        old = self.view
        if old is None or old.document != view.document:
            return KnownPage(view)
        before, after = [line.text for line in old.lines], [line.text for line in view.lines]
        return replace(self, view=view) if before == after else KnownPage(view, recent=frozenset(after) - {*before})

    def with_found(self, lines: Sequence[Line]) -> "KnownPage":
        """The page after a tool has returned these lines of it."""
        known = {line.text for line in self.lines}
        found = [*self.found, *(line for line in lines if line.text not in known)]
        return KnownPage(self.view, found, frozenset(line.text for line in lines))

    def excerpt(self, task: str, budget: int, mask: Callable[[str], str]) -> PageExcerpt:
        """The page in `budget` characters. If it is longer, the lines most relevant to the task are kept."""
        texts = [clip(mask(line.text), _LONGEST_LINE) for line in self.lines]
        kept = set()
        for index in self._by_relevance(task):
            if len(texts[index]) < budget:
                kept.add(index)
                budget -= len(texts[index]) + 1
        labeller, rows = _Labeller(), []
        for index, line in enumerate(self.lines):
            if index in kept:
                rows.append(labeller.relabel(texts[index], line.elements))
            elif index - 1 in kept:
                rows.append("…")
        title = clip(mask(self.view.title or self.view.url), 150) if self.view else ""
        has_more = bool(self.view and (self.view.cursor or self.view.above))
        return PageExcerpt(fence("\n".join(rows), title), labeller.controls, has_more or len(kept) < len(texts))

    def _by_relevance(self, task: str) -> list[int]:
        """The indexes of the lines, the most relevant first."""
        wanted = words_of(task)
        shared = [words_of(line.text) & wanted for line in self.lines]
        counts = Counter(word for words in shared for word in words)
        # A word counts for more the fewer lines have it.
        matches = [sum(math.log(1 + len(shared) / counts[word]) for word in words) for words in shared]

        def score(index: int) -> float:
            line = self.lines[index]
            # A line next to a match, such as the button of a matching row, gets part of that match's score.
            match = max(matches[index], *(0.6 * near for near in matches[max(index - 2, 0) : index + 2]))
            preferred = any(element.role in _PREFERRED_ROLES for element in line.elements)
            return match + 2 * preferred + 6 * (line.text in self.recent)

        return sorted(range(len(self.lines)), key=score, reverse=True)


class _Labeller:
    """Gives each element a unique label, and collects the controls."""

    def __init__(self) -> None:
        self.controls: list[Control] = []
        self._uses: Counter[str] = Counter()

    def relabel(self, text: str, elements: list[Element]) -> str:
        """A line's text with labels in place of refs. An element that was cut off or masked is not offered."""
        for element in elements:
            if (written := replace(element, detail="").line()) in text:
                control = self._add(element, _options(element) if element.line() in text else ())
                text = text.replace(written, _control_text(control), 1)
        return without_refs(text)

    def _add(self, element: Element, options: tuple[str, ...]) -> Control:
        role = "" if element.role == "text" else element.role
        name = element.name.replace('"', "'").replace("\\", "/").replace("\n", " ")  # nothing that JSON must escape
        label = clip(name, _LONGEST_LABEL) or role
        self._uses[label] += 1
        label += f" #{self._uses[label]}" if self._uses[label] > 1 else ""
        self.controls.append(Control(element.ref, role, label, clip(element.value, SHOWN), element.states, options))
        return self.controls[-1]


def _control_text(control: Control) -> str:
    """Unlike a view, this spells out that a field is empty or a box unchecked, which a small model would miss."""
    words = [control.role, f'"{control.label}"']
    if control.value or (control.role in FIELD_ROLES and "password" not in control.states):
        words.append(f"= {in_quotes(control.value)}")
    if control.role in TOGGLE_ROLES and "checked" not in control.states:
        words.append("unchecked")
    return " ".join(filter(None, [*words, *control.states]))


def _options(element: Element) -> tuple[str, ...]:
    """The options of a `<select>`, which an element has only as part of its `detail`."""
    listed = _OPTIONS.fullmatch(element.detail)
    quoted = re.findall(_QUOTED, listed["all"]) if listed else []
    return tuple(option.replace('\\"', '"').replace("\\n", "\n") for option in quoted)


def without_refs(text: str) -> str:
    """Text with each ref, such as `[e12]`, removed."""
    return _REF.sub("", text)


def words_of(text: str) -> set[str]:
    """The words of two or more characters, in lower case."""
    return set(re.findall(r"\w{2,}", text.lower()))
