"""Finding the values that a flow has fixed, although they will be different next time.

These are a variable's value, and whatever the run read from a page or a tool.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from webhand.flows.follower import FlowAction
from webhand.flows.literals import FixedValue, Use
from webhand.flows.recording import Recording
from webhand.flows.rehearsal import Rehearsed
from webhand.view.expectation import is_shown
from webhand.view.named_target import NamedTarget
from webhand.view.text import clip, collapse_whitespace

_CHOICES = ("combobox", "listbox", "option", "radio", "checkbox", "switch", "menuitem", "menuitemradio")
_FIELDS = ("textbox", "searchbox", "spinbutton", "date")
_SHORTEST_PART = 3  # characters; a shorter value counts only where it is the whole text
_WITH_DIGIT = re.compile(r"[\w.,/-]*\d(?:[\w.,/:-]*\w)?")
_STATUS_WORD = re.compile(r"(?i)(\w{3,}ed|done|ok|sent|paid)[.!]?")
_NAME_IN_SENTENCE = re.compile(r"(?<=[^\s.!?] )[^\W\d_]{3,}")


class FixedTextCheck:
    """One flow's literals, held against its run.

    Args:
        allowed: The texts whose words may be fixed: the task, the instructions and the tools' schemas.
        unused: The variables that the flow says it does not need.
    """

    def __init__(
        self,
        literals: list[FixedValue],
        recording: Recording,
        rehearsed: Rehearsed,
        variables: Mapping[str, str],
        allowed: str,
        unused: Collection[str],
    ) -> None:
        self._literals, self._recording, self._allowed, self._unused = literals, recording, allowed, unused
        self._variables = {name: value.strip() for name, value in variables.items() if value.strip()}
        self._conditions = "\n".join(str(one.value) for one in literals if one.use is Use.CONDITION)
        self._returned = list(_leaves(rehearsed.output))
        # Each value that was typed, with whether it is one of its field's options, and the first place in the run.
        self._typed: dict[Any, tuple[bool, int]] = {}
        for action, position in rehearsed.actions:
            for value in _typed_by(action):
                self._typed.setdefault(value, (_is_option(action), position))

    def problems(self) -> Iterator[str]:
        for literal in self._literals:
            if problem := self._holds_variable(literal) or self._was_read(literal):
                yield f"Line {literal.line}: {problem}"

    def _holds_variable(self, literal: FixedValue) -> str | None:
        text = str(literal.value)
        typed = self._typed_as(literal)
        is_option = literal.use is Use.OPTION or any(option for option, _ in typed)
        for name, value in self._variables.items():
            if _has(self._allowed, value) or (is_option and name not in self._unused):
                continue
            if literal.use in (Use.TYPED, Use.OPTION, Use.RETURNED) or typed or self._is_returned(literal):
                is_fixed = text.strip().casefold() == value.casefold() or (
                    len(value) >= _SHORTEST_PART and _has(text, value)
                )
            elif literal.use is Use.TARGET:
                is_fixed = _names(text, value) and not _has(self._conditions, value)
            else:
                parts = re.split(r"[/?&=#]", text.partition("//")[2].partition("/")[2] or text)
                is_fixed = literal.use is Use.ADDRESS and len(value) >= _SHORTEST_PART and value in parts
            if is_fixed:
                return f"{_quoted(text)} fixes today's value of a variable. Use variables[{json.dumps(name)}]."
        return None

    def _was_read(self, literal: FixedValue) -> str | None:
        text = collapse_whitespace(str(literal.value))
        if text in ("", "0", "1", "0.0") or text.casefold() in ("true", "false") or self._is_given(text):
            return None
        advice = "Read it again with text(), rows() or query(), or take it from the tool's result."
        for is_option, position in self._typed_as(literal)[:1]:
            figures = [one for one in self._figures(text) if len(one) >= _SHORTEST_PART]
            for part in () if is_option else figures + [text] * (not literal.is_piece):
                if any(_has(seen, part) for seen in self._seen_before(self._first_typed(text, position))):
                    return f"{_quoted(part)} is typed as fixed text, but came from a page or a tool. {advice}"
        reports_write = _STATUS_WORD.fullmatch(text) and any(step.writes for step in self._recording.steps)
        if self._is_returned(literal) and not reports_write:
            for figure in self._figures(text)[:1]:
                return (
                    f"{_quoted(figure)} is returned as a fixed value that the task does not give. Read or compute it."
                )
            if read := self._read_part(text, literal.is_piece):
                return f"{_quoted(read)} is returned as fixed text, but came from a page or a tool. {advice}"
        return None

    def _read_part(self, text: str, is_piece: bool) -> str | None:
        """What a returned text has from a page or a tool: all of it, a name in it, or a whole line or cell."""
        seen = self._seen_before(len(self._recording.steps))
        names: list[str] = [word for word in _NAME_IN_SENTENCE.findall(text) if word.istitle()]
        is_common_word = text.islower() and " " not in text
        for part in names + [text] * (not is_piece and not is_common_word):
            if not self._is_given(part) and any(_has(one, part, exact_case=True) for one in seen):
                return part
        phrases = {part.strip() for one in seen for part in re.split(r"\n| \| |: ", one)} if not is_piece else ()
        for phrase in sorted(phrases):
            whole = phrase == text or (" " in phrase and len(phrase) <= len(text) and _has(text, phrase))
            if whole and not self._is_given(phrase):
                return phrase
        return None

    def _is_given(self, text: str) -> bool:
        """The task says it, or the flow tests for it and so cannot be silently wrong about it."""
        bare = text.strip(" .!")
        in_plural = bare.isalpha() and _has(self._allowed, f"{bare}s")
        return not any(map(str.isalnum, bare)) or in_plural or _has(f"{self._allowed}\n{self._conditions}", bare)

    def _figures(self, text: str) -> list[str]:
        """Its numbers, dates and codes that are not given. `27.0` is given by "€27.00"."""
        known = {_number(one) for one in _WITH_DIGIT.findall(f"{self._allowed}\n{self._conditions}")}
        figures = _WITH_DIGIT.findall(re.sub(r"%[\w.-]+%|\{[^{}]*\}", " ", text))
        return [one for one in figures if not self._is_given(one) and _number(one) not in known]

    def _typed_as(self, literal: FixedValue) -> list[tuple[bool, int]]:
        """Each time that the rehearsal typed it."""
        if literal.use not in (Use.TYPED, Use.OPTION, Use.STORED):
            return []
        return [facts for value, facts in self._typed.items() if _is_in(literal, value)]

    def _is_returned(self, literal: FixedValue) -> bool:
        return literal.use in (Use.RETURNED, Use.STORED) and any(_is_in(literal, one) for one in self._returned)

    def _first_typed(self, text: str, latest: int) -> int:
        """Where the run first typed it. Later pages may show it only because it was typed."""
        steps = self._recording.steps
        places = (
            at
            for at, step in enumerate(steps)
            if not step.tool.read_only and text in json.dumps(step.args, ensure_ascii=False)
        )
        return next(places, latest)

    def _seen_before(self, position: int) -> list[str]:
        """The texts of the pages, and the tools' results, before that step."""
        recording = self._recording
        seen = [recording.page_at(position).text]
        for step in recording.steps[:position]:
            seen += [step.before.text] if step.before else []
            seen += [*step.messages, *step.downloads]
            if not step.value.kind and step.name != "think":
                seen.append("\n".join(map(str, _leaves(step.value.value))))
        return list(dict.fromkeys(seen))


def _has(text: str, part: str, *, exact_case: bool = False) -> bool:
    """Whether the text holds the part as whole words and whole numbers."""
    if not exact_case:
        text, part = text.casefold(), part.casefold()
    return part in text and is_shown(part, [text]) and bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text))


def _is_in(literal: FixedValue, value: Any) -> bool:
    if isinstance(literal.value, str) and isinstance(value, str) and literal.is_piece:
        return literal.value.partition("{")[0] in value
    return bool(literal.value == value or str(literal.value) == str(value)) or (
        isinstance(value, str) and len(str(literal.value)) >= _SHORTEST_PART and _has(value, str(literal.value))
    )


def _names(target: str, value: str) -> bool:
    """Whether a target picks its element, or that element's row, by this value. A field's label is not data."""
    named = NamedTarget.parse(target) or NamedTarget(None, target)
    texts = [named.beside or "", "" if named.role in (*_CHOICES, *_FIELDS) else named.name or ""]
    if len(value) < _SHORTEST_PART:
        return False
    return any(text.casefold() == value.casefold() or (" " in value and _has(text, value)) for text in texts)


def _typed_by(action: FlowAction) -> Iterator[Any]:
    names = action.args if action.tool.is_custom else ("value", "text", "option", "query")
    for name in names:
        if name not in action.elements:
            yield from _leaves(action.args.get(name))


def _is_option(action: FlowAction) -> bool:
    if action.tool.is_custom or action.element is None:
        return False
    node = next(iter(tree.find(action.element.ref)), None) if (tree := action.page.tree) else None
    is_text_input = bool(node and node.tag == "input" and action.element.role == "combobox")
    return action.tool.name == "select" or (action.element.role in _CHOICES and not is_text_input)


def _leaves(value: Any) -> Iterator[str | int | float]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield value


def _number(text: str) -> float | str:
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else text


def _quoted(text: str) -> str:
    return json.dumps(clip(text, 100), ensure_ascii=False)
