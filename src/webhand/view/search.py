"""Finding and ranking the lines that match a query."""

import re
from collections import Counter

from webhand.view.model import CELL, Line

_MAX_MATCHES = 25


def terms_of(query: str) -> list[str]:
    """The distinct words of a query, in lower case and without quotation marks."""
    return list(dict.fromkeys(re.sub(r'["“”]', " ", query.lower()).split()))


def says(lines: list[Line], text: str) -> bool:
    """Whether the lines hold this text, in any case and spacing, also where it runs through a link."""
    pieces = (p if isinstance(p, str) else p.name + p.value for line in lines for p in line.pieces if p is not CELL)
    return "".join(text.lower().split()) in "".join("".join(pieces).lower().split())


def search(lines: list[Line], query: str) -> tuple[list[Line], list[str]]:
    """Return the best matches in reading order, and notes on what was left out.

    A match that has no control brings the next two lines with it. The lines are already masked, so repeated queries
    cannot be used to guess a secret.
    """
    terms = terms_of(query)
    phrase = " ".join(terms)
    exact = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)")
    texts = [re.sub(r"\[e\d+\] ?", "", line.text.lower()) for line in lines]
    hits = {index: held for index, text in enumerate(texts) if (held := [term for term in terms if term in text])}
    if not hits:
        return [], ["Nothing on the page matches. A list that loads as it scrolls holds only the rows drawn."]
    best = max(map(len, hits.values()))
    frequency = Counter(term for held in hits.values() for term in held)

    def score(index: int) -> tuple[float, bool, bool]:
        """Rare words count for more than common ones. Ties go to lines that hold the whole phrase."""
        return (
            sum(1 / frequency[term] for term in hits[index]),
            bool(exact.search(texts[index])),
            phrase in texts[index],
        )

    ranked = sorted((index for index in hits if len(hits[index]) == best), key=score, reverse=True)
    chosen = set(ranked[:_MAX_MATCHES])
    for index in ranked[:_MAX_MATCHES]:
        if all(element.role == "text" for element in lines[index].elements):
            chosen.update(range(index + 1, min(index + 3, len(lines))))
    notes = ["No line has all the words; these have the most."] if best < len(terms) else []
    if len(ranked) > _MAX_MATCHES:
        notes.append(f"More lines match than these {_MAX_MATCHES}. Add a word to narrow it.")
    return [lines[index] for index in sorted(chosen)], notes
