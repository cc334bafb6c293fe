"""Whether a page shows an expected text, and what to say if it does not."""

import re
from collections.abc import Iterable, Sequence

from webhand.view.text import clip, collapse_whitespace, escape_markers, in_quotes

_QUOTED = 700  # characters of what the page does say
_TROUBLE = re.compile(r"(?i)error|fail|invalid|sorry|required|must|cannot|could not|not |declin|denied|refus|already")


def is_shown(wanted: str, texts: Iterable[str]) -> bool:
    """In any letter case and spacing, but not where that would change the meaning.

    The match may not start inside a word, nor start or end inside a number: "27" is not in "127". A capital at the
    start must be one on the page too: "Saved" is not in "It was not saved". Nor is it in "Save Delete".
    """
    wanted = wanted.strip()
    first, last = wanted[:1], wanted[-1:]
    before = r"(?<!\d)(?<!\d[.,])" if first.isdigit() else "(?<![a-z])" if first.isascii() and first.isalpha() else ""
    capital = f"(?=(?-i:{first}))" if first.isupper() else ""
    after = r"(?![.,]?\d)" if last.isdigit() else ""
    pieces = re.findall(r"[a-zA-Z0-9]+|\S", wanted)
    pattern = re.compile(before + capital + r"\s*".join(map(re.escape, pieces)) + after, re.IGNORECASE)
    return any(map(pattern.search, texts))


def word_missing(wanted: str, target: str | None, shown: str | None, messages: Sequence[str]) -> str:
    """All the texts are masked already. Of a long page, the lines that are most like an answer are quoted."""
    said = [*messages, *(shown or "").splitlines()]
    if sum(map(len, said)) > _QUOTED:
        words = set(wanted.casefold().split())

        def rank(line: str) -> tuple[bool, bool, int]:
            return line not in messages, not _TROUBLE.search(line), -len(words & set(line.casefold().split()))

        said.sort(key=rank)
    quoted = in_quotes(
        clip(escape_markers(" / ".join(dict.fromkeys(filter(None, map(collapse_whitespace, said))))), _QUOTED)
    )
    expected = f"Expected {in_quotes(clip(wanted, 200))}"
    if target and shown is None:
        return f"{expected} in {clip(target, 200)}, which is not on the page." + f" The page showed {quoted}." * bool(
            said
        )
    return f"{expected}, but {clip(target, 200) if target else 'the page'} says {quoted}."
