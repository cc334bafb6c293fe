"""Text with holes: how a flow tells what must stay the same from what may differ.

`%*%` is any text and `%#%` any number. `%?%`, `%?word%` and `%?number%` are the piece that is to be read.
"""

import re
from collections.abc import Mapping

from webhand.view.text import collapse_whitespace

PLACEHOLDER = re.compile(r"%(\*|#|\?\w*|@\d+|[^\W\d][\w.-]*)%")
NUMBER = r"\d+(?:[.,:/-]\d+)*"

_WILD = {"*": ".*?", "#": NUMBER, "?": "(.+?)", "?word": r"(\S+?)", "?number": rf"(-?{NUMBER})"}
_RANKING = re.compile(
    r"\b(first|last|latest|newest|oldest|recent|next|top|cheapest|highest|lowest|largest|smallest|biggest|best"
    r"|most|least|earliest|today|yesterday|tomorrow)\b(?![ _]?name)",
    re.I,
)
_ASKING = re.compile(r"\?|\b(or|if|whether|which|otherwise)\b", re.I)
_ENGLISH = re.compile(r"\b(the|and|with|from|this|that|its|your)\b", re.I)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts whose words touch their neighbours
LETTER = rf"[^\W{_UNSPACED}]"


def word(text: str, touching: bool = False) -> re.Pattern[str]:
    """Finds the text where it is not part of a longer word or number.

    Without spaces there is no telling where a word ends: only with `touching` is Chinese found inside Chinese.
    """
    before, after = (
        r"\w" if re.match(f"[{_UNSPACED}]", edge) and not touching else LETTER for edge in (text[:1], text[-1:])
    )
    return re.compile(rf"(?<!{before})(?<!\d[.,]){re.escape(text)}(?!{after}|[.,]\d)", re.I)


def outside_placeholders(text: str, find: re.Pattern[str] | str, put: str) -> str:
    parts = PLACEHOLDER.split(text)
    return "".join(f"%{part}%" if i % 2 else re.sub(find, lambda _: put, part) for i, part in enumerate(parts))


def fit(pattern: str, text: str, values: Mapping[str, str]) -> re.Match[str] | None:
    """Whether all of the text fits, in any letter case and spacing."""
    source = ""
    for index, part in enumerate(PLACEHOLDER.split(collapse_whitespace(pattern))):
        if index % 2 == 0:
            source += re.escape(part)
        else:
            source += _WILD.get(part) or re.escape(collapse_whitespace(values.get(part, f"%{part}%")))
    return re.fullmatch(source, collapse_whitespace(text), re.I)


class Givens:
    """What a run was given, and so what may stand in a flow: the task's own words, and the values with names."""

    def __init__(self, task: str, values: Mapping[str, str]) -> None:
        self.task = collapse_whitespace(task)
        self.values = dict(values)
        self.unread: set[str] = set()  # names whose values a replay will not know yet
        # Only English words are known here, so a task in another language is taken to ask, and perhaps to rank.
        self.foreign = not _ENGLISH.search(task)
        self.asks = self.foreign or bool(_ASKING.search(task))
        self.ranks = bool(_RANKING.search(PLACEHOLDER.sub(" ", task)))  # "the newest" is another row each day

    def says(self, text: str) -> bool:
        return bool(text.strip() and word(collapse_whitespace(text), touching=True).search(self.task))

    def named(self, text: str) -> str:
        """With each value as its placeholder. A very short one could be anything, unless it is the whole text."""
        text = collapse_whitespace(text)
        for name, value in sorted(self.values.items(), key=lambda item: -len(item[1])):
            value = collapse_whitespace(value)
            if len(value) > 2 or (value and value.lower() == text.lower()):
                text = outside_placeholders(text, word(value), "%*%" if name in self.unread else f"%{name}%")
        return text

    def loose(self, text: str) -> str:
        """Also with any number as a wildcard."""
        return outside_placeholders(self.named(text), NUMBER, "%#%")

    def is_twin(self, pattern: str) -> bool:
        """Whether it holds a value that has two names, so that either could be meant."""
        values = [collapse_whitespace(value).lower() for value in self.values.values()]
        names = [name for name in PLACEHOLDER.findall(pattern) if name in self.values]
        return any(values.count(collapse_whitespace(self.values[name]).lower()) > 1 for name in names)
