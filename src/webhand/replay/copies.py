"""Values that a run copied from a page or from a tool's result: where each came from, and reading it again."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from webhand.replay.flow import Copy, MisfitError, Spot
from webhand.replay.locating import MissingError
from webhand.replay.patterns import LETTER, NUMBER, PLACEHOLDER, Givens, fit, word
from webhand.view.model import CELL, View
from webhand.view.text import clip, collapse_whitespace

_MOST_SPOTS = 4  # a value that stands in more places than this could have come from any
Mark = Literal[".", ","]
_GROUPS: dict[Mark, str] = {".": ",", ",": "."}


class _Text:
    """A view as plain lines, each row with the first row of its table."""

    def __init__(self, view: View) -> None:
        self.cells = [line.cells for line in view.lines]
        self.lines = [CELL.join(cells) for cells in self.cells]
        self.columns: list[str | None] = []
        first = 0
        for index, cells in enumerate(self.cells):
            first = first if index and len(cells) == len(self.cells[index - 1]) > 1 else index
            self.columns.append(self.lines[first] if first != index else None)

    def read(self, spot: Spot, values: Mapping[str, str]) -> list[str]:
        found = []
        for index, line in enumerate(self.lines):
            match = line.count(CELL) == spot.line.count(CELL) and fit(spot.line, line, values)
            after = spot.after is None or (match and index and fit(spot.after, self.lines[index - 1], values))
            if match and after and (spot.columns is None or fit(spot.columns, self.columns[index] or "", values)):
                found.append(match[1])
        return found


def from_page(value: str | float, view: View, givens: Givens) -> Copy | None:
    """Where the page shows just this value, if every such place can be found again."""
    text = _Text(view)
    spots: list[Spot] = []
    decimal = None
    for index, cells in enumerate(text.cells):
        for column, cell in enumerate(cells):
            for match in _occurrences(value, cell):
                spot = _spot(text, index, column, match, givens)
                if spot is None or text.read(spot, givens.values) != [match[0]] or len(spots) == _MOST_SPOTS:
                    return None
                spots.append(spot)
                decimal = decimal or _decimal(match[0], value)
    return Copy(spots=spots, number=not isinstance(value, str), decimal=decimal) if spots else None


def _occurrences(value: str | float, text: str) -> list[re.Match[str]]:
    if isinstance(value, str):
        return [
            match for match in word(collapse_whitespace(value)).finditer(text) if match[0] == collapse_whitespace(value)
        ]
    numbers = re.finditer(rf"(?<!{LETTER})-?{NUMBER}(?!{LETTER})", text)
    return [match for match in numbers if value in _readings(match[0]).values()]


def _readings(text: str) -> dict[Mark, float]:
    """What a number means, by decimal mark: 1,234 is a thousand to some readers and one to others."""
    readings = {}
    for mark, group in _GROUPS.items():
        if re.fullmatch(rf"-?(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+)([{mark}][0-9]+)?", text):
            readings[mark] = json.loads(text.replace(group, "").replace(mark, "."))
    return readings


def _decimal(text: str, value: object) -> Mark | None:
    marks = [mark for mark, number in _readings(text).items() if number == value]
    return marks[0] if len(marks) == 1 else None


def _number(text: str, decimal: Mark | None) -> float:
    readings = _readings(text)
    if len(numbers := set(readings.values())) == 1:
        return numbers.pop()
    if decimal in readings:
        return readings[decimal]
    raise MisfitError(f"it is not clear what number {clip(text, 40)!r} is")


def _around(text: str, match: re.Match[str], givens: Givens) -> str:
    hole = "%?number%" if re.fullmatch(f"-?{NUMBER}", match[0]) else "%?%" if " " in match[0] else "%?word%"
    if hole == "%?word%" and match.end() == len(text) and text[: match.start()].rstrip()[-1:] in ":\uff1a":
        hole = "%?%"
    return givens.loose(f"{text[: match.start()]}{hole}{text[match.end() :]}")


def _spot(text: _Text, index: int, column: int, match: re.Match[str], givens: Givens) -> Spot | None:
    cells = text.cells[index]
    parts = ["%*%"] * len(cells)
    parts[column] = _around(cells[column], match, givens)
    if len(cells) > 1:
        others = {at: givens.named(cell) for at, cell in enumerate(cells) if at != column and cell}
        keys = [at for at, cell in others.items() if PLACEHOLDER.search(cell)]
        keys = sorted(keys, key=lambda at: -len(cells[at])) or [at for at in others if givens.says(others[at])]
        # In a table of two columns the first is a label. In a wider one an unnamed row is today's data.
        if not keys and not (len(cells) == 2 and column == 1 and others and _is_label(text, index, givens)):
            return None
        key = (keys or [0])[0]
        parts[key] = others[key]
        columns = text.columns[index] if len(cells) > 2 else None
        return Spot(line=CELL.join(parts), columns=columns and givens.loose(columns))
    spot = Spot(line=parts[0])
    by_value = any(name in givens.values for name in PLACEHOLDER.findall(spot.line))
    if (
        not (by_value or re.search(r"[^\W\d]{2}", PLACEHOLDER.sub("", spot.line)))
        or len(text.read(spot, givens.values)) > 1
    ):
        if not index:
            return None
        spot.after = givens.loose(text.lines[index - 1])
    return spot


def _is_label(text: _Text, index: int, givens: Givens) -> bool:
    """Whether the first of a row's two cells says what the second is, and is not a date or a name in a ranking."""
    label, value = text.cells[index]
    near = [cells for cells in text.cells[max(index - 1, 0) : index + 2] if len(cells) == 2]
    like_rows = sum(givens.loose(cells[1]) == givens.loose(value) for cells in near) > 1
    return not (givens.ranks or re.search(r"\d", label) or (givens.foreign and like_rows))


def from_result(value: Any, result: str, step: int, givens: Givens) -> Copy | None:
    """Where a tool's result holds just this value: as all of it, at one place in its JSON, or once in its text."""
    number = isinstance(value, int | float) and not isinstance(value, bool)
    if value == result.strip():
        return Copy(result=step)
    try:
        paths = [path for path, item in _walk(json.loads(result), []) if _same(item, value)]
        # The third of a list today is not the third tomorrow.
        if len(paths) != 1 or any(isinstance(key, int) for key in paths[0]):
            return None
        return Copy(result=step, path=paths[0], number=number)
    except ValueError:
        text = collapse_whitespace(result)
        found = _occurrences(value, text) if isinstance(value, str) or number else []
        if len(found) != 1:
            return None
        pattern = _around(text, found[0], givens)
        return Copy(result=step, pattern=pattern, number=number, decimal=_decimal(found[0][0], value))


def _walk(value: Any, path: list[str | int]) -> Iterator[tuple[list[str | int], Any]]:
    yield path, value
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _walk(item, [*path, key])


def _same(item: Any, value: Any) -> bool:
    if isinstance(item, bool) != isinstance(value, bool):
        return False
    return bool(item == value or (isinstance(item, int | float) and str(item) == value))


def read(copy: Copy, view: View | None, results: Mapping[int, str], values: Mapping[str, str]) -> Any:
    found = _from_result(copy, results.get(copy.result, ""), values) if copy.result else _from_view(copy, view, values)
    if copy.was is not None and found.casefold() != copy.was.casefold():
        source = f"the answer of step {copy.result}" if copy.result else "what the page says"
        raise MisfitError(f"a model decided on it when {source} was {clip(copy.was, 40)!r}, not {clip(found, 40)!r}")
    return _number(found, copy.decimal) if copy.number and isinstance(found, str) else found


def _from_view(copy: Copy, view: View | None, values: Mapping[str, str]) -> str:
    readings = [_Text(view).read(spot, values) if view else [] for spot in copy.spots]
    for spot, reading in zip(copy.spots, readings, strict=True):
        if len(reading) != 1:
            raise (MisfitError if reading else MissingError)(f"{len(reading)} lines of the page fit {spot.line!r}")
    if len({reading[0] for reading in readings}) != 1:
        raise MisfitError("the places that showed one value now show different ones")
    return readings[0][0]


def _from_result(copy: Copy, result: str, values: Mapping[str, str]) -> Any:
    try:
        found: Any = json.loads(result) if copy.path is not None else result.strip()
        for key in copy.path or ():
            found = found[key]
        return fit(copy.pattern, found, values)[1] if copy.pattern else found  # type: ignore[index]
    except (ValueError, LookupError, TypeError):
        raise MisfitError(f"the result of step {copy.result} has another form") from None
