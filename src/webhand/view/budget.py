"""Choosing the lines that fit in a view's budget of characters."""

from dataclasses import dataclass

from webhand.view.model import Line, Zone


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
