"""Choosing the lines that a view has room for."""

from dataclasses import dataclass

from webhand.view.model import Line, Zone


@dataclass
class Fit:
    """`next` is the first line left out that is not above the viewport; `earlier`, that some precede it."""

    lines: list[Line]
    next: Line | None = None
    earlier: bool = False


def fit(lines: list[Line], budget: int) -> Fit:
    """All the lines if they fit. Otherwise what floats, then the viewport, then what follows it."""
    if all(line.kind != "gap" for line in lines) and sum(len(line.text) + 1 for line in lines) <= budget:
        return Fit(lines)
    taken: set[int] = set()
    room = budget

    def take(zones: set[int], spare: int = 0) -> bool:
        nonlocal room
        for index, line in enumerate(lines):
            if line.zone in zones and index not in taken:
                if line.kind == "gap" or (len(line.text) + 1 > room - spare and (taken or spare)):
                    return False
                taken.add(index)
                room -= len(line.text) + 1
        return True

    take({Zone.AFLOAT}, spare=budget // 2)
    if take({Zone.INSIDE, Zone.AFLOAT}):
        take({Zone.BELOW})
    left = [line for index, line in enumerate(lines) if index not in taken]
    following = next((line for line in left if line.zone != Zone.ABOVE), None)
    return Fit([lines[index] for index in sorted(taken)], following, bool(left) and left[0] is not following)
