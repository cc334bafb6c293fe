"""An element as words that still find it on another day: its role, its name and what stands beside it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from webhand.browser.page import Page
from webhand.browser.surroundings import Surroundings, surroundings
from webhand.replay.flow import Locator, MisfitError
from webhand.replay.patterns import PLACEHOLDER, Givens, fit, outside_placeholders
from webhand.view.model import Element, View
from webhand.view.text import in_quotes

_COUNT = r"(?<=\()\d+(?=\))"  # as in "Cart (2)"


class MissingError(MisfitError):
    """Not there, at least not yet."""


@dataclass
class Sighting:
    """An element that a run acted on, among all that had its role and name."""

    element: Element
    own: Surroundings
    others: list[Surroundings]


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
    around = await surroundings(page, alike)
    return Sighting(shown, around.pop(refs.index(shown.ref)), around)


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
        return not any(_fits(list(chosen), other, givens.values) for other in sighting.others)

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
    # A variable that did not have to decide today may have to on another day.
    locator.beside += [m for m in in_row if m not in locator.beside and _weight(m, givens) == 0 and locator.beside]

    identity = [name, *locator.beside]
    if any(map(givens.is_twin, identity)):
        return locator, f"two variables had the value that picks {_words(locator)}"
    if own.row is not None and not any(_is_given(mark, givens) for mark in (locator.beside or [name])):
        numbered = re.search(r"\d", PLACEHOLDER.sub("", " ".join(identity)))
        if numbered or (givens.ranks and (sighting.others or own.row)):
            return locator, f"the task does not name the row of {_words(locator)}"
    return locator, None


async def find(page: Page, view: View, locator: Locator, values: Mapping[str, str]) -> Element:
    """The one element that fits. It never chooses between two."""
    alike = await _alike(page, view, locator.role, locator.name, values)
    if len(alike) == 1 and not locator.beside:
        return alike[0]
    pairs = zip(alike, await surroundings(page, alike), strict=True)
    fitting = [(element, around) for element, around in pairs if _fits(locator.beside, around, values)]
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


def _fits(marks: list[str], around: Surroundings, values: Mapping[str, str]) -> bool:
    return all(any(fit(mark, text, values) for text in [*around.texts, around.heading]) for mark in marks)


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
