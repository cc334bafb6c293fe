"""The page as it is now, rebuilt from the views and differences that the conversation holds."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from webhand.view.text import clip, fence

FENCED = re.compile(r"^<page> ?(?P<header>.*)\n(?P<body>(?:.*\n)*?)</page>$", re.M)
REF = re.compile(r"\[(e\d+)\] ?")
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_CONTROL = re.compile(rf"\[(e\d+)\] ?([a-z]*) ?(?:{_QUOTED})?(?: = {_QUOTED})?((?: [a-z]+)*)")
_OPTIONS = re.compile(rf" \((?:\w+ {_QUOTED}; )*options: (?P<all>(?:{_QUOTED}(?:, )?)+)\)")
TYPED = {"textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider", "date", "time", "datetime"}
TOGGLES = {"checkbox", "radio", "switch"}
_MORE = re.compile(r"… and (\d+) more lines?")
_MARKS = ("+ ", "- ", "~ ", "  ")
_LONGEST_LINE = 600
_LONGEST_LABEL = 80


@dataclass(frozen=True)
class Control:
    """`label` is what the model calls it: its name, with a number if others share that."""

    ref: str
    role: str
    label: str
    value: str
    states: tuple[str, ...]
    options: tuple[str, ...]


@dataclass
class Screen:
    """`fresh` are the lines that came with the last change or search. `partial`: the page has more than `lines`."""

    header: str = ""
    lines: list[str] = field(default_factory=list)
    fresh: list[str] = field(default_factory=list)
    partial: bool = False
    pages: int = 0

    @property
    def wording(self) -> str:
        return REF.sub("", "\n".join([self.header, *self.lines]))

    @property
    def refs(self) -> list[str]:
        return REF.findall("\n".join(self.lines))

    def read(self, text: str, *, found: bool = False) -> None:
        """Take in the views of a message. With `found`, they are matches from the same page."""
        for view in FENCED.finditer(text):
            rows = view["body"].splitlines()
            if view["header"] and view["header"] != self.header:
                self.pages += 1
            if found:
                self._apply([f"~ {row}" for row in rows if row not in self.lines])
                self.fresh = rows
            elif self.header and (rows or not view["header"]) and all(row.startswith(_MARKS) for row in rows):
                self._apply(rows)
            else:
                self.lines, self.fresh, self.partial = rows, [], False
            self.header = view["header"] or self.header
            self.partial |= "cursor=" in text[view.end() :]
        if "no longer covered" in FENCED.sub("", text):
            self.lines = [line.replace(" covered", "") for line in self.lines]

    def _apply(self, rows: list[str]) -> None:
        """A difference has no line numbers, so a new line goes after the last one mentioned, or at the end."""
        place = len(self.lines)
        self.fresh = [row[2:] for row in rows if row[0] in "+~"]
        for row in rows:
            mark, text = row[0], row[2:]
            refs = set(REF.findall(text))
            same = [index for index, line in enumerate(self.lines) if _is(line, text, refs, exact=mark in "+~")]
            if mark == "-" and (more := _MORE.fullmatch(text)):
                del self.lines[place : place + int(more[1])]
            elif mark in " -" and same:
                index = next((index for index in same if place <= index), same[0])
                place = index + (mark == " ")
                del self.lines[place : index + 1]
            elif mark in "+~":
                place = same[0] if same else place
                self.lines = [line for index, line in enumerate(self.lines) if index not in same]
                self.lines.insert(place, text)
                place += 1

    def show(self, about: str, room: int) -> "Shown":
        """The page in `room` characters. If it is longer, the lines are kept that have most to do with `about`."""
        lines = [clip(line, _LONGEST_LINE) for line in self.lines]
        kept = set()
        for index in self._ranked(about):
            if len(lines[index]) < room:
                kept.add(index)
                room -= len(lines[index]) + 1
        controls: list[Control] = []
        seen: Counter[str] = Counter()

        def name(match: re.Match[str]) -> str:
            ref, role, label, value, states = match.groups("")
            label = clip(label.replace('\\"', "'").replace("\\", "/"), _LONGEST_LABEL) or role
            seen[label] += 1
            label += f" #{seen[label]}" if seen[label] > 1 else ""
            listed = _OPTIONS.match(match.string, match.end())
            options = tuple(map(_unquoted, re.findall(_QUOTED, listed["all"]))) if listed else ()
            controls.append(Control(ref, role, label, _unquoted(value), tuple(states.split()), options))
            held = f' = "{value}"' if value or (role in TYPED and "password" not in states) else ""
            held += " unchecked" * (role in TOGGLES and "checked" not in states)
            return f'{role} "{label}"{held}{states}'.lstrip()

        rows = [
            _CONTROL.sub(name, line) if index in kept else "…"
            for index, line in enumerate(lines)
            if index in kept or index - 1 in kept
        ]
        text = fence("\n".join(rows), self.header.partition(" | ")[0])
        return Shown(text, controls, self.partial or len(kept) < len(lines))

    def _ranked(self, about: str) -> list[int]:
        wanted = words_of(about)
        shared = [words_of(line) & wanted for line in self.lines]
        counts = Counter(word for words in shared for word in words)
        # A word that few lines have says more. What follows a match, such as a row's button, counts with it.
        own = [sum(math.log(1 + len(shared) / counts[word]) for word in words) for words in shared]

        def score(index: int) -> float:
            line = self.lines[index]
            usable = bool(re.search(r"\] (textbox|searchbox|combobox|spinbutton|button)", line))
            return (
                max(own[index], *(0.6 * near for near in own[max(index - 2, 0) : index + 2]))
                + 2 * usable
                + 6 * (line in self.fresh)
            )

        return sorted(range(len(self.lines)), key=score, reverse=True)


@dataclass(frozen=True)
class Shown:
    text: str
    controls: list[Control]
    partial: bool


def _is(line: str, text: str, refs: set[str], *, exact: bool) -> bool:
    """Whether a difference's `text` speaks of this line. Text with no ref that is being added speaks of none."""
    if refs:
        return not refs.isdisjoint(REF.findall(line))
    return not exact and (line == text or (text.endswith("…") and line.startswith(text[:-1])))


def _unquoted(text: str) -> str:
    return text.replace('\\"', '"').replace("\\n", "\n")


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w{2,}", text.lower()))
