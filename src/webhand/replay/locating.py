"""An element as words that still find it on another day: its role, its name and what stands beside it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from webhand.browser.page import Page
from webhand.browser.snapshot.row_context import RowContext
from webhand.replay.flow import Locator, MisfitError
from webhand.replay.patterns import NUMBER, PLACEHOLDER, Givens, fit, outside_placeholders, word
from webhand.view.model import CELL, Element, View
from webhand.view.text import clip, collapse_whitespace, in_quotes

_COUNT = r"(?<=\()\d+(?=\))"  # as in "Cart (2)"
_MOST_CHOICES = 100
_PICKED = ("link", "button", "radio", "option", "text")


class MissingError(MisfitError):
    """Not there, at least not yet."""


@dataclass
class Sighting:
    """An element that a run acted on, among all that had its role and name.

    Attributes:
        choices: Its row and those like it, each as its texts.
        cells: The texts of its row, by the headings of their columns.
    """

    element: Element
    own: RowContext
    others: list[RowContext]
    choices: list[list[str]]
    cells: dict[str, str]


async def sight(page: Page, view: View, element: Element) -> Sighting | None:
    """None if the view has no such element, or none with its role and name."""
    shown = next((one for one in view.elements if one.ref == element.ref), None)
    if shown is None and element.name:  # plain text, or a hidden input
        shown = Element(element.ref, "text" if element.role != "button" else "hidden", element.name)
    if shown is None or shown.role == "canvas":
        return None
    alike = await _alike(page, view, shown.role, shown.name.replace("%", "%*%"), {})
    refs = [one.ref for one in alike]
    if shown.ref not in refs:
        return None
    around = await page.row_contexts(alike)
    own = around.pop(refs.index(shown.ref))
    choices = await _choices(page, view, shown, alike) if around or own.row is not None or shown.role in _PICKED else []
    return Sighting(shown, own, around, choices, _cells(view, [shown]).get(shown.ref, {}))


async def _choices(page: Page, view: View, element: Element, alike: list[Element]) -> list[list[str]]:
    """The rows of its look-alikes, and of the elements whose XPath differs from its own in one index."""

    def steps(one: Element) -> list[str]:
        return [step.removesuffix("[1]") for step in (one.xpath or "").split("/")]

    own = steps(next((one for one in view.elements if one.ref == element.ref), element))
    lists: defaultdict[int, list[Element]] = defaultdict(lambda: [element])
    for other in view.elements:
        if other.role == element.role and len(path := steps(other)) == len(own):
            apart = [at for at, step in enumerate(path) if step != own[at]]
            if len(apart) == 1 and path[apart[0]].partition("[")[0] == own[apart[0]].partition("[")[0]:
                lists[apart[0]].append(other)
    rows: dict[tuple[str, ...], None] = {}
    for members in (*lists.values(), alike):
        for one, around in zip(members, await page.row_contexts(members), strict=True):
            label = around.texts[:1] if members is alike else []
            rows[one.name, *(label if around.row is None else around.row)] = None
    return list(map(list, rows))


def _cells(view: View, elements: list[Element]) -> dict[str, dict[str, str]]:
    """For each of the elements that is in a table, its row's texts by the table's first row."""
    refs = {element.ref for element in elements}
    found: dict[str, dict[str, str]] = {}
    head: list[str] = []
    for line in view.lines:
        cells = line.cells if line.kind == "row" else []
        if len(cells) != len(head):
            head = cells
        elif cells:
            row = {title: cell for title, cell in zip(head, cells, strict=True) if head.count(title) == 1}
            found |= {element.ref: row for element in line.elements if element.ref in refs}
    return found


def describe(sighting: Sighting, givens: Givens) -> tuple[Locator, str | None]:
    """The locator, and why a model would have to choose the element, if it would."""
    element, own = sighting.element, sighting.own
    name = outside_placeholders(givens.named(element.name), _COUNT, "%#%")
    locator = Locator(role=element.role, name=name, under=givens.loose(own.heading))
    marks = {_mark(text, givens): None for text in [*own.texts, own.heading] if text and text != element.name}
    given = [mark for mark in marks if _is_given(mark, givens)]
    # What the run was told about comes first: a variable, then the task's words, then words with no number.
    ranked = sorted(marks, key=lambda mark: (_weight(mark, givens), bool(re.search(r"\d", mark))))

    def singles_out(chosen: tuple[str, ...]) -> bool:
        return not any(_fits(list(chosen), [*other.texts, other.heading], givens.values) for other in sighting.others)

    in_row = [mark for mark in ranked if any(fit(mark, text, givens.values) for text in own.row or ())]
    if sighting.others:
        choices = [
            chosen
            for pool in (given, ranked[:12])
            for size in (1, 2)
            for chosen in combinations(sorted(pool, key=ranked.index), size)
        ]
        beside = next(filter(singles_out, choices), None)
        if beside is None:
            return locator, f"nothing but its position tells {_words(locator)} from the others like it"
        locator.beside = list(beside)
    elif not _is_given(name, givens):
        # The only Delete button of today must not stand for that of whichever row is left tomorrow.
        locator.beside = [mark for mark in in_row if re.search(r"[^\W\d]", mark) or mark in given][:1]
    elif not PLACEHOLDER.search(name):
        # Nor must the only hit of a search for Ann be taken for hers if it is Anna's.
        locator.beside = [mark for mark in in_row if _weight(mark, givens) == 0][:1]
    named = all(_is_given(mark, givens) for mark in locator.beside or [name])
    # A variable that did not have to decide today may have to on another day.
    locator.beside += [m for m in in_row if m not in locator.beside and _weight(m, givens) == 0 and locator.beside]
    for mark in filter(PLACEHOLDER.search, locator.beside):
        titles = [title for title, cell in sighting.cells.items() if fit(mark, cell, givens.values)]
        if len(titles) == 1 and titles[0] and not re.search(r"\d", titles[0]):
            locator.columns[mark] = titles[0]
    if named and not sighting.others and not _is_given(name, givens) and _has_number(name):
        # The link of the customer's order is called by that order's number, unless the customer has several.
        rows = [row for row in sighting.choices if _fits(locator.beside, row, givens.values)]
        if named := len({row[0] for row in rows if _has_number(row[0])}) <= 1:
            locator.name = outside_placeholders(name, NUMBER, "%#%")

    identity = [name, *locator.beside]
    if any(map(givens.is_twin, identity)):
        return locator, f"two variables had the value that picks {_words(locator)}"
    # Outside a list, the element's neighbours count as choices only if the task may rank them.
    may_rank = givens.ranks or (givens.foreign and (element.role == "link" or _has_number(name)))
    if not named and (sighting.others or own.row is not None or (may_rank and len(sighting.choices) > 1)):
        ranked_row = _has_number(" ".join(identity)) or (givens.ranks and (sighting.others or own.row))
        if (own.row is not None and ranked_row) or len(sighting.choices) > _MOST_CHOICES:
            return locator, f"the task does not name the row of {_words(locator)}"
        # In any language, "the newest" or "the cheapest" is the same row for as long as the rows are the same.
        counts = _COUNT if _has_number(" ".join([name, *(own.row or ())])) else NUMBER
        texts = [text for row in map(CELL.join, sighting.choices) for text in (row, givens.named(row))]
        locator.among = list(dict.fromkeys(outside_placeholders(text, counts, "%#%") for text in texts))
    return locator, None


def is_on(element: Element) -> bool | None:
    return None if "mixed" in element.states else bool({"checked", "pressed"} & set(element.states))


def _has_number(pattern: str) -> bool:
    return bool(re.search(r"\d", PLACEHOLDER.sub("", pattern)))


async def find(page: Page, view: View, locator: Locator, values: Mapping[str, str]) -> Element:
    """The one element that fits. It never chooses between two."""
    alike = await _alike(page, view, locator.role, locator.name, values)
    element = await _pick(page, view, alike, locator, values)
    if locator.among:
        for row in map(CELL.join, await _choices(page, await page.snapshot(budget=None), element, alike)):
            if not any(fit(pattern, row, values) for pattern in locator.among):
                new = in_quotes(clip(row, 80))
                raise MisfitError(f"a model chose {_words(locator, values)}, and now there is also {new}")
    return element


async def _pick(page: Page, view: View, alike: list[Element], locator: Locator, values: Mapping[str, str]) -> Element:
    if len(alike) == 1 and not locator.beside:
        return alike[0]
    cells = _cells(view, alike) if locator.columns else {}

    def spell(mark: str) -> str:
        return collapse_whitespace(
            PLACEHOLDER.sub(lambda hole: values.get(hole[1], "" if hole[1] == "*" else hole[0]), mark)
        )

    def in_columns(row: dict[str, str]) -> bool:
        """Order 77 is not the one whose total is 77."""
        held = {mark: row[title] for mark, title in locator.columns.items() if title in row}
        return all(word(spell(mark)).search(cell) for mark, cell in held.items())

    fitting = [
        (element, around)
        for element, around in zip(alike, await page.row_contexts(alike), strict=True)
        if _fits(locator.beside, [*around.texts, around.heading], values) and in_columns(cells.get(element.ref, {}))
    ]
    if len(fitting) > 1 and locator.under and all(around.row is None for _, around in fitting):
        fitting = [pair for pair in fitting if fit(locator.under, pair[1].heading, values)] or fitting
    if len(fitting) == 1:
        return fitting[0][0]
    if fitting:
        raise MisfitError(f"{len(fitting)} elements fit {_words(locator, values)}")
    raise MissingError(f"there is no {_words(locator, values)}")


async def _alike(page: Page, view: View, role: str, name: str, values: Mapping[str, str]) -> list[Element]:
    if role == "hidden":
        pool = await page.query("input[type=file]")
    elif role == "text":
        words = PLACEHOLDER.sub(lambda hole: values.get(hole[1], " "), name)
        lines = (await page.find(words)).lines if words.strip() else []
        pool = [await page.element(e) for line in lines for e in line.elements if e.role == "text"]
    else:
        pool = [element for element in view.elements if element.role == role]
    return list({element.ref: element for element in pool if fit(name, element.name, values)}.values())


def _fits(marks: list[str], texts: list[str], values: Mapping[str, str]) -> bool:
    return all(any(fit(mark, text, values) for text in texts) for mark in marks)


def _mark(text: str, givens: Givens) -> str:
    """Beside a variable, the rest of a text is that row's own data: only what touches the variable is kept."""
    named = givens.named(text)
    hole = next((hole for hole in PLACEHOLDER.finditer(named) if hole[1] in givens.values), None)
    if hole is None:
        return named
    before, after = named[: hole.start()], named[hole.end() :]
    lead, trail = re.search(r"\W*$", before), re.match(r"\W*", after)
    assert lead and trail
    return f"{'%*%' * bool(before[: lead.start()])}{lead[0]}{hole[0]}{trail[0]}{'%*%' * bool(after[trail.end() :])}"


def _is_given(mark: str, givens: Givens) -> bool:
    return _weight(mark, givens) < 3


def _weight(mark: str, givens: Givens) -> int:
    held = [givens.values[name] for name in PLACEHOLDER.findall(mark) if name in givens.values]
    if held:
        return 0 if max(map(len, held)) > 2 else 2
    numbers = re.findall(r"\d{3,}", mark)
    return 1 if givens.says(mark) or (numbers and all(map(givens.says, numbers))) else 3


def _words(locator: Locator, values: Mapping[str, str] | None = None) -> str:
    def show(pattern: str) -> str:
        known = {"*": "…", "#": "…", **(values or {})}
        return in_quotes(PLACEHOLDER.sub(lambda hole: known.get(hole[1], hole[0]), pattern))

    beside = f" beside {' and '.join(map(show, locator.beside))}" if locator.beside else ""
    return f"{locator.role} {show(locator.name)}{beside}"
