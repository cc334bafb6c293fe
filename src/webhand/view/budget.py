"""Choosing the lines that fit in a view's budget of characters."""

from dataclasses import dataclass, replace

from webhand.view.model import FEWEST_ALIKE, Line, Zone, follows_alike, word_line


@dataclass
class Fit:
    """The result of `fit`.

    Attributes:
        lines: The lines that fit, in reading order.
        next: The first line that was left out, not counting those above the viewport.
        earlier: Lines were left out above the viewport, before `next`.
    """

    lines: list[Line]
    next: Line | None = None
    earlier: bool = False


def fit(lines: list[Line], budget: int) -> Fit:
    """Keep all lines if they fit. Otherwise prefer floating content, then the viewport, then what is below it."""
    if all(line.kind != "gap" for line in lines) and sum(len(line.text) + 1 for line in lines) <= budget:
        return Fit(lines)
    taken: set[int] = set()
    room = budget

    def take(zones: set[int], spare: int = 0) -> bool:
        """Take lines of these zones in order, leaving `spare` characters free. Returns whether all of them fit."""
        nonlocal room
        for index, line in enumerate(lines):
            if line.zone in zones and index not in taken:
                if line.kind == "gap" or (len(line.text) + 1 > room - spare and (taken or spare)):
                    return False
                taken.add(index)
                room -= len(line.text) + 1
        return True

    take({Zone.FLOATING}, spare=budget // 2)
    if take({Zone.INSIDE, Zone.FLOATING}):
        take({Zone.BELOW})
    left = [line for index, line in enumerate(lines) if index not in taken]
    following = next((line for line in left if line.zone != Zone.ABOVE), None)
    return Fit([lines[index] for index in sorted(taken)], following, bool(left) and left[0] is not following)


def join_alike(lines: list[Line], urls: bool) -> list[Line]:
    """Make one line of each long run of lines that hold only like controls, such as a heat map's cells."""
    runs: list[list[Line]] = []
    joinable = False  # the last line holds only like controls
    for line in lines:
        follows, joinable = joinable, _has_only_alike(line)
        last = runs[-1][-1] if follows and joinable else None
        if (
            last
            and (last.kind, last.zone) == (line.kind, line.zone)
            and follows_alike(last.elements[-1], line.elements[0])
        ):
            runs[-1].append(line)
        else:
            runs.append([line])
    joined: list[Line] = []
    for run in runs:
        if len(run) > 1 and sum(len(line.elements) for line in run) >= FEWEST_ALIKE:
            pieces = [piece for line in run for piece in line.pieces]
            joined.append(replace(run[0], pieces=pieces, text=word_line(run[0].kind, pieces, urls)))
        else:
            joined += run
    return joined


def _has_only_alike(line: Line) -> bool:
    """Rows and the lines of frames are left as they are, for their columns and their indentation."""
    if line.kind not in ("", "item") or not line.text.startswith("["):
        return False
    elements = line.elements
    is_bare = len(elements) == sum(not isinstance(piece, str) or bool(piece.strip()) for piece in line.pieces)
    return is_bare and bool(elements) and all(map(follows_alike, elements, elements[1:]))
