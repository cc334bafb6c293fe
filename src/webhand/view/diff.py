"""What changed between two views, in as few words as tell the truth."""

from collections import Counter
from difflib import SequenceMatcher

from webhand.view.model import Line, View
from webhand.view.text import clip, fence

GONE_SHOWN = 4  # of a run of removed lines


def difference(old: View | None, new: View) -> str:
    """The change, the whole of `new` if that is shorter or the page is another, or "" if there is none."""
    # What a dialog blocks has not gone.
    if old is None or old.document != new.document or (new.modal and not old.modal):
        return new.text
    rows = _rows(old, new)
    header = new.header if (old.title, old.url) != (new.title, new.url) else ""
    notes = [note for note in new.notes if note not in old.notes and (rows or "cursor=" not in note)]
    if _is_covered(old) and not _is_covered(new):
        notes.append("The page is no longer covered.")
    text = "\n".join([fence("\n".join(rows), header), *notes] if rows or header else notes)
    return new.text if len(text) > max(0.8 * len(new.text), 400) else text


def _is_covered(view: View) -> bool:
    return any("covered" in element.states for element in view.elements)


def _key(line: Line) -> str:
    # A cover comes and goes for all controls at once, which one note says better than every line.
    return line.text.replace(" covered", "") if any("covered" in e.states for e in line.elements) else line.text


def _rows(old: View, new: View) -> list[str]:
    before, after = [_key(line) for line in old.lines], [_key(line) for line in new.lines]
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
            rows.append(f"  {clip(new.lines[j - 1].text, 80)}")  # bare text needs its place
        rows += [f"- {clip(line.text, 100)}" for line in gone[:GONE_SHOWN]]
        if len(gone) > GONE_SHOWN:
            rows.append(f"- … and {len(gone) - GONE_SHOWN} more lines")
        for line in added:
            rows.append(f"{'~' if any(e.ref in known for e in line.elements) else '+'} {line.text}")
    return rows


def _is_tail(end_old: int, old: View, end_new: int, new: View) -> bool:
    """Whether a change reaches the end of what lies in reading order, where a cut view ends."""
    rest = [*old.lines[end_old:], *new.lines[end_new:]]
    return not any(line.zone == 1 for line in rest) and len(rest) < 0.2 * (len(old.lines) + len(new.lines))
