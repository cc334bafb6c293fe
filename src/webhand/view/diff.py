"""Describing what changed between two views."""

from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher

from webhand.view.model import Line, PagingNote, View, Zone
from webhand.view.text import clip, fence

_MAX_REMOVED_LINES = 4  # how many of several consecutive removed lines are listed


def difference(old: View | None, new: View) -> str:
    """Return the change as text, or "" if nothing changed.

    Returns the whole of `new` instead after a navigation, or if the change would be nearly as long.
    """
    # A modal dialog hides the rest of the page from the view. A diff would wrongly report that as removed.
    if old is None or old.document != new.document or (new.modal and not old.modal):
        return new.text
    rows = _rows(old, new)
    header = new.header if (old.title, old.url) != (new.title, new.url) else ""
    notes = [note for note in new.notes if note not in old.notes and (rows or not isinstance(note, PagingNote))]
    if _is_covered(old) and not _is_covered(new):
        notes.append("The page is no longer covered.")
    text = "\n".join([fence("\n".join(rows), header), *notes] if rows or header else notes)
    return new.text if len(text) > max(0.8 * len(new.text), 400) else text


def _is_covered(view: View) -> bool:
    return any("covered" in element.states for element in view.elements)


def _comparison_key(line: Line) -> str:
    """The line's text without the state "covered". An overlay changes that on every control, and a note reports it."""
    text = line.text
    for element in line.elements:
        if "covered" in element.states:
            uncovered = replace(element, states=tuple(state for state in element.states if state != "covered"))
            text = text.replace(element.line(), uncovered.line())
    return text


def _rows(old: View, new: View) -> list[str]:
    before, after = [_comparison_key(line) for line in old.lines], [_comparison_key(line) for line in new.lines]
    if before == after:
        return []
    refs = {element.ref for element in new.elements}
    known = {element.ref for element in old.elements}
    stayed = Counter(after)
    rows: list[str] = []
    for change, i, end_i, j, end_j in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        # A line may have left the view without leaving the page: by scrolling, or pushed past the budget.
        certain = new.whole or (old.scrolled == new.scrolled and not _is_tail(end_i, old, end_j, new))
        gone = [
            line
            for line, key in zip(old.lines[i:end_i], before[i:end_i], strict=True)
            if certain
            and not (line.elements and all(element.ref in refs for element in line.elements))
            and (new.whole or not stayed[key])
        ]
        added = new.lines[j:end_j]
        if j and (added or gone) and not any(line.elements for line in [*gone[:1], *added[:1]]):
            rows.append(f"  {clip(new.lines[j - 1].text, 80)}")  # context, since plain text has no ref to locate it
        rows += [f"- {clip(line.text, 100)}" for line in gone[:_MAX_REMOVED_LINES]]
        if len(gone) > _MAX_REMOVED_LINES:
            rows.append(f"- … and {len(gone) - _MAX_REMOVED_LINES} more lines")
        for line in added:
            rows.append(f"{'~' if any(e.ref in known for e in line.elements) else '+'} {line.text}")
    return rows


def _is_tail(end_old: int, old: View, end_new: int, new: View) -> bool:
    """Whether a change is at the end of the views, where lines come and go because the budget cuts there."""
    rest = [*old.lines[end_old:], *new.lines[end_new:]]
    return not any(line.zone == Zone.BELOW for line in rest) and len(rest) < 0.2 * (len(old.lines) + len(new.lines))
