"""Ranking the lines that answer a query."""

import re
from collections import Counter

from webhand.view.model import CELL, Line

MOST = 25


def terms_of(query: str) -> list[str]:
    return list(dict.fromkeys(re.sub(r'["“”]', " ", query.lower()).split()))


def says(lines: list[Line], text: str) -> bool:
    """Whether the lines hold this text, in any case and spacing, also where it runs through a link."""
    pieces = (p if isinstance(p, str) else p.name + p.value for line in lines for p in line.pieces if p is not CELL)
    return "".join(text.lower().split()) in "".join("".join(pieces).lower().split())


def search(lines: list[Line], query: str) -> tuple[list[Line], list[str]]:
    """The best lines in reading order, each with the controls that follow it, and notes on the rest.

    The lines are already masked, so a query cannot spell out a secret by trial.
    """
    terms = terms_of(query)
    phrase = " ".join(terms)
    exact = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)")
    texts = [re.sub(r"\[e\d+\] ?", "", line.text.lower()) for line in lines]
    hits = {index: held for index, text in enumerate(texts) if (held := [term for term in terms if term in text])}
    if not hits:
        return [], ["Nothing on the page matches. A list that loads as it scrolls holds only the rows drawn."]
    best = max(map(len, hits.values()))
    spread = Counter(term for held in hits.values() for term in held)

    def score(index: int) -> tuple[float, bool, bool]:
        """A rare word says more than a common one."""
        return sum(1 / spread[term] for term in hits[index]), bool(exact.search(texts[index])), phrase in texts[index]

    ranked = sorted((index for index in hits if len(hits[index]) == best), key=score, reverse=True)
    chosen = set(ranked[:MOST])
    for index in ranked[:MOST]:
        if all(element.role == "text" for element in lines[index].elements):
            chosen.update(range(index + 1, min(index + 3, len(lines))))
    notes = ["No line has all the words; these have the most."] if best < len(terms) else []
    if len(ranked) > MOST:
        notes.append(f"More lines match than these {MOST}. Add a word to narrow it.")
    return [lines[index] for index in sorted(chosen)], notes
