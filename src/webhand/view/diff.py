"""Describing what changed between two views."""

from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher
from os.path import commonprefix

from webhand.view.model import Element, Line, PagingNote, View, Zone
from webhand.view.text import clip, fence

_MAX_REMOVED_LINES = 4  # how many of several consecutive removed lines are listed
_LONG_TEXT = 120  # characters that an altered text must share with its old self for only the change to be given
_CONTEXT = 30  # characters kept on each side of that change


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
    known = {element.ref: element for element in old.elements}
    options = {(e.name, e.detail) for e in old.elements if e.detail.startswith("options: ")}
    stayed = Counter(after)
    rows: list[str] = []
    for change, i, end_i, j, end_j in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        # A line may have left the view without leaving the page: by scrolling, or pushed past the budget.
        certain = new.whole or (old.scrolled == new.scrolled and not _is_tail(end_i, old, end_j, new))
        added = new.lines[j:end_j]
        altered = {element.ref for line in added for element in line.elements}  # these lines are told with "~"
        gone = [
            line
            for line, key in zip(old.lines[i:end_i], before[i:end_i], strict=True)
            if certain
            and not (line.elements and all(element.ref in refs for element in line.elements))
            and not any(element.ref in altered for element in line.elements)
            and (new.whole or not stayed[key])
        ]
        is_one_text = len(gone) == len(added) == 1 and not (gone[0].elements or added[0].elements)
        if is_one_text and (part := _around_change(gone[0].text, added[0].text)) != added[0].text:
            rows.append(f"~ {part}")
            continue
        if j and (added or gone) and _needs_context([*gone[:1], *added[:1]], known, bool(gone and added)):
            rows.append(f"  {clip(new.lines[j - 1].text, 80)}")
        rows += [f"- {clip(line.text, 100)}" for line in gone[:_MAX_REMOVED_LINES]]
        if len(gone) > _MAX_REMOVED_LINES:
            rows.append(f"- … and {len(gone) - _MAX_REMOVED_LINES} more lines")
        for line in added:
            rows.append(f"{'~' if any(e.ref in known for e in line.elements) else '+'} {_brief(line, known, options)}")
    return rows


def _needs_context(lines: list[Line], known: dict[str, Element], replaced: bool) -> bool:
    """Whether a change needs the line before it to be located: it is plain text, or a new ref for a bare control."""
    if not any(line.elements for line in lines):
        return True
    return replaced and not lines[-1].has_own_words and not any(e.ref in known for e in lines[-1].elements)


def _brief(line: Line, known: dict[str, Element], options: set[tuple[str, str]]) -> str:
    """A line's text without the option lists, and the parts of long values, that the old view has shown."""
    text = line.text
    for element in line.elements:
        brief, old = element, known.get(element.ref)
        if (element.name, element.detail) in options:
            brief = replace(brief, detail="" if old else "options as before")
        if old and len(element.value) > _LONG_TEXT:
            same = old.value == element.value
            brief = replace(
                brief, value=clip(old.value, _CONTEXT) if same else _around_change(old.value, element.value)
            )
        if brief is not element:
            text = text.replace(element.line(), brief.line())
    return text


def _around_change(old: str, new: str) -> str:
    """The part of `new` that differs from `old`, with a little around it. All of `new` if they share little."""
    head = len(commonprefix([old, new]))
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))
    if head + tail < _LONG_TEXT:
        return new
    start, end = max(head - _CONTEXT, 0), len(new) - tail + _CONTEXT
    return "…" * (start > 0) + new[start:end] + "…" * (end < len(new))


def _is_tail(end_old: int, old: View, end_new: int, new: View) -> bool:
    """Whether a change is at the end of the views, where lines come and go because the budget cuts there."""
    rest = [*old.lines[end_old:], *new.lines[end_new:]]
    return not any(line.zone == Zone.BELOW for line in rest) and len(rest) < 0.2 * (len(old.lines) + len(new.lines))
