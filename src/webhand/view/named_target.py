"""Targets that give an element's role, its name and its row: `button "Remove" beside "Blue mug"`."""

import re
from dataclasses import dataclass
from typing import Self

from webhand.errors import ActionError

_ROLE = r"[a-z][a-z0-9-]*"
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_SYNTAX = re.compile(
    rf"(?:(?:role=)?({_ROLE}|\*)(?:\s+|\Z))?(?:{_QUOTED}(?:\s+|\Z))?(?:beside\s+{_QUOTED}(?:\s+|\Z))?(?:inside\s+(.+))?",
    re.DOTALL,
)
_UNESCAPED_NAME = re.compile(r'(?:([a-z]+) )?"(.+)"')  # `link "Next "page""`
_REF = re.compile(r"\[?(?:ref=)?@?(e\d{1,12})\]?|\[(e\d+)\] .*", re.DOTALL)
_DEEPEST = 20  # how many times `inside` may follow `inside`


@dataclass(frozen=True)
class NamedTarget:
    """An element as a person would name it. `str()` gives the text that `parse` reads.

    Attributes:
        role: None for any.
        name: None for any.
        beside: A text that the element's own row or card shows.
        inside: A ref, or another named target, that holds the element.
    """

    role: str | None
    name: str | None
    beside: str | None = None
    inside: "NamedTarget | str | None" = None

    def __post_init__(self) -> None:
        if self.role is not None and not re.fullmatch(_ROLE, self.role):
            raise ActionError(f"{self.role!r} is not a role. A role is one word in lower case, such as button or link.")
        if isinstance(self.inside, str):
            inside = parse_ref(self.inside) or NamedTarget.parse(self.inside)
            if inside is None:
                raise ActionError(f'inside takes a ref or a role and name (table "Orders"), not {self.inside!r}.')
            object.__setattr__(self, "inside", inside)

    def __str__(self) -> str:
        words = [self.role] if self.role else []
        if self.name is not None:
            words.append(_quoted(self.name))
        elif self.beside is None and self.inside is None:
            return f"role={self.role or '*'}"  # the bare word would be a CSS selector
        elif not words:
            words.append("*")
        if self.beside is not None:
            words += ["beside", _quoted(self.beside)]
        if self.inside is not None:
            words += ["inside", str(self.inside)]
        return " ".join(words)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """The target that the text spells, or None if it is something else, such as a selector."""
        text = text.strip()
        if target := cls._parse_escaped(text, _DEEPEST):
            return target
        match = _UNESCAPED_NAME.fullmatch(text)
        return cls(match[1], match[2].replace('\\"', '"')) if match else None

    @classmethod
    def _parse_escaped(cls, text: str, depth: int) -> Self | None:
        if not depth or not (match := _SYNTAX.fullmatch(text)):
            return None
        role, name, beside, outer = match.groups()
        if name is None and (role is None or (beside is None and outer is None and not text.startswith("role="))):
            return None
        inside = outer and (parse_ref(outer) or cls._parse_escaped(outer, depth - 1))
        if outer and not inside:
            return None
        return cls(None if role == "*" else role, name and _unquoted(name), beside and _unquoted(beside), inside)


def parse_ref(text: str) -> str | None:
    """The ref in `e12`, `[e12]`, `@e12`, `ref=e12` or a whole line of a view."""
    match = _REF.fullmatch(text.strip())
    return (match[1] or match[2]) if match else None


def _quoted(text: str) -> str:
    """As in views, a backslash is doubled only before a quotation mark, so that `C:\\new` is written as it is."""
    return '"' + re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", text).replace('"', '\\"') + '"'


def _unquoted(text: str) -> str:
    return re.sub(r'\\+(?="|\Z)', lambda run: "\\" * (len(run[0]) // 2), text)
