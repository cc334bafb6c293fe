"""The texts and values of a flow of version 1, as Python source."""

import math
import re
from typing import Any

from webhand.flows.version1.schema import StoredFlow
from webhand.view.text import collapse_whitespace

_NAME = r"[^\W\d][\w.-]*"
_PLACEHOLDER = re.compile(rf"%(\*|#|\?\w*|@\d+|{_NAME})%")
_WILDCARDS = ("*", "#", "?", "?word", "?number")


def literal(text: str) -> str:
    """A string literal that means just this text: nothing in it is taken for a placeholder."""
    return _quoted(_inert(_escaped(text)))


def _escaped(text: str) -> str:
    return "".join(char if char in "'\"" else repr(char)[1:-1] for char in text)


def _inert(source: str) -> str:
    """A `%name%` in a script's source would be filled in, so its first percent sign is written as an escape."""
    return re.sub(r"%(?=[\w.-]+%)", r"\\x25", source)


def _quoted(source: str) -> str:
    return f"'{source}'" if '"' in source and "'" not in source else '"' + source.replace('"', '\\"') + '"'


class Literals:
    """Writes the texts of one flow, in the order of its steps.

    Attributes:
        reads: The names of the values that have been read so far, such as "@1".
        spelled: The variables that have been written as `variables["name"]`.
        in_patterns: The names that patterns hold, which the script must put into `values`.
    """

    def __init__(self, flow: StoredFlow) -> None:
        self._variables = flow.variables
        self.reads: set[str] = set()
        self.spelled: set[str] = set()
        self.in_patterns: dict[str, None] = {}

    def variable(self, name: str) -> str:
        self.spelled.add(name)
        return f"variables[{literal(name)}]"

    def value(self, value: Any, *, output: bool = False) -> str:
        """An argument. In an `output`, and in a dict's keys, a secret's placeholder is only text."""
        if isinstance(value, dict):
            pairs = (f"{self._key(key)}: {self.value(item, output=output)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.value(item, output=output) for item in value) + "]"
        if isinstance(value, str):
            return self.text(value, output=output)
        return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)

    def _key(self, key: str) -> str:
        source = self.text(key, output=True)
        return f"str({source})" if key[1:-1] in self.reads else source

    def text(self, text: str, *, output: bool = False, address: bool = False) -> str:
        """In an `address`, a variable is escaped unless the address starts with it."""
        names = "|".join(map(re.escape, [*self.reads, *self._variables])) or "(?!)"
        parts = re.split(f"%({names})%", text)
        sources: list[str] = []
        for index, part in enumerate(parts):
            if index % 2 == 0:
                # Any other placeholder stays, and is filled in if the run has a secret or variable of that name.
                sources += [literal(part) if output else _quoted(_escaped(part))] if part else []
            elif part in self.reads:
                read = f"values[{literal(part)}]"
                sources.append(read if text == f"%{part}%" else f"str({read})")
            else:
                sources.append(f"url_escaped({self.variable(part)})" if address and sources else self.variable(part))
        return " + ".join(sources) or '""'

    def exact(self, pattern: str) -> str | None:
        """The one text that fits a pattern. None if it has a wildcard."""
        parts = _PLACEHOLDER.split(collapse_whitespace(pattern))
        if not all(name in self.reads or name in self._variables for name in parts[1::2]):
            return None
        sources = [
            literal(part)
            if index % 2 == 0
            else f"str(values[{literal(part)}])"
            if part in self.reads
            else self.variable(part)
            for index, part in enumerate(parts)
            if part
        ]
        return " + ".join(sources) or '""'

    def pattern(self, pattern: str) -> str:
        """In the notation of the script's `fits`, which has braces so that the script's own `%name%` stays apart."""
        written = ""
        for index, part in enumerate(_PLACEHOLDER.split(collapse_whitespace(pattern))):
            if index % 2 == 0:
                written += part.replace("{", "{{")
            elif part in _WILDCARDS or part in self.reads:
                written += "{" + part + "}"
            elif re.fullmatch(_NAME, part):
                self.in_patterns[part] = None
                written += "{" + part + "}"
            else:
                written += f"%{part}%"
        return literal(written)

    def patterns(self, patterns: list[str]) -> str:
        return "[" + ", ".join(map(self.pattern, patterns)) + "]"
