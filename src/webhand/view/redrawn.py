"""Recognising the controls that a page has removed and drawn again just as they were."""

from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher

from webhand.view.model import Element, Line, View

_FEWEST_ROWS = 3  # so many lines of one shape are taken for a list of records


def redrawn_elements(old: View, new: View) -> list[tuple[Element, Element]]:
    """Pairs of an element that has left the view, and the new one that a person would take for the same.

    In doubt there is no pair. The lines around the two must read the same and identify them, and nothing before
    them may have been altered but other rows: a heading or a field might say whose rows they are.
    """
    old_refs, new_refs = ({element.ref for element in view.elements} for view in (old, new))
    gone, fresh = old_refs - new_refs, new_refs - old_refs
    if not (gone and fresh) or (old.document, old.title, old.url) != (new.document, new.title, new.url):
        return []
    before, after = list(map(_key, old.lines)), list(map(_key, new.lines))
    counts, shapes = Counter([*before, *after]), Counter(map(_shape, old.lines))
    pairs: list[tuple[Element, Element]] = []
    for change, i, end_i, j, end_j in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal":
            if any(not line.elements or shapes[_shape(line)] < _FEWEST_ROWS for line in old.lines[i:end_i]):
                break
            continue
        # A line such as a lone "Delete" is only known by the unique lines on both sides of it.
        unique = [at for at in range(i, end_i) if counts[before[at]] == 2 and old.lines[at].has_own_words]
        if unique:
            start = i if i == j == 0 else unique[0]
            end = end_i if (end_i, end_j) == (len(before), len(after)) else unique[-1] + 1
            for at in range(start, end):
                pairs += zip(old.lines[at].elements, new.lines[at - i + j].elements, strict=True)
    pairs = [(one, other) for one, other in pairs if one.ref in gone and other.ref in fresh]
    # If most are different, this is another list, in which a row may read the same by chance.
    return pairs if 2 * len(pairs) > min(len(gone), len(fresh)) else []


def _key(line: Line) -> tuple[object, ...]:
    """What a line says, and where its links lead, without its refs."""
    pieces = [p if isinstance(p, str) else (replace(p, ref="").line(), p.url, bool(p.ref)) for p in line.pieces]
    return line.kind, *pieces


def _shape(line: Line) -> tuple[str, ...]:
    return line.kind, *(element.role for element in line.elements)
