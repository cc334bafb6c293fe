"""Ranking the lines that answer a query."""

import re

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
    scores: dict[int, tuple[int, bool, bool]] = {}
    for index, line in enumerate(lines):
        text = re.sub(r"\[e\d+\] ?", "", line.text.lower())
        if hits := sum(term in text for term in terms):
            scores[index] = hits, bool(exact.search(text)), phrase in text
    if not scores:
        return [], ["Nothing on the page matches. A list that loads as it scrolls holds only the rows drawn."]
    best = max(scores.values())[0]
    ranked = sorted((i for i in scores if scores[i][0] == best), key=scores.__getitem__, reverse=True)
    chosen = set(ranked[:MOST])
    for index in ranked[:MOST]:
        if all(element.role == "text" for element in lines[index].elements):
            chosen.update(range(index + 1, min(index + 3, len(lines))))
    notes = ["No line has all the words; these have the most."] if best < len(terms) else []
    if len(ranked) > MOST:
        notes.append(f"More lines match than these {MOST}. Add a word to narrow it.")
    return [lines[index] for index in sorted(chosen)], notes
