import random

import pytest

from webhand.view.budget import fit
from webhand.view.model import Line, Zone


def generate(seed):
    chance = random.Random(seed)
    zones = sorted(chance.choices([Zone.ABOVE, Zone.INSIDE, Zone.BELOW], k=chance.randint(0, 40)))
    zones = [chance.choice(list(Zone)) if chance.random() < 0.15 else zone for zone in zones]
    lines = [
        Line("gap", [], "", zone, ((0, n, 0),))
        if seed % 2 and chance.random() < 0.05
        else Line("", [], "x" * chance.randint(1, 60), zone, ((0, n, 0),))
        for n, zone in enumerate(zones)
    ]
    return lines, chance.randint(130, 1500)


def size(lines):
    return sum(len(line.text) + 1 for line in lines)


@pytest.fixture(scope="module")
def fits():
    return [(lines, budget, fit(lines, budget)) for lines, budget in map(generate, range(1500))]


def test_what_is_kept_is_within_the_budget_and_in_order(fits):
    for lines, budget, fitted in fits:
        assert size(fitted.lines) <= budget
        assert fitted.lines == [line for line in lines if line in fitted.lines and line.kind != "gap"]


def test_all_that_fits_is_kept(fits):
    for lines, budget, fitted in fits:
        if size(lines) <= budget and all(line.text for line in lines):
            assert (fitted.lines, fitted.next, fitted.earlier) == (lines, None, False)


def test_every_line_left_out_is_reached_by_a_cursor(fits):
    for lines, _, fitted in fits:
        left_out = [line for line in lines if line not in fitted.lines]
        assert fitted.next is None or (fitted.next in left_out and fitted.next.zone != Zone.ABOVE)
        before_next = [line for line in left_out if fitted.next is None or line.place < fitted.next.place]
        assert all(line.zone == Zone.ABOVE for line in before_next)
        assert fitted.earlier == bool(before_next)


def test_nothing_off_screen_takes_the_room_of_what_is_on_it(fits):
    for lines, _, fitted in fits:
        if any(line.zone == Zone.INSIDE and line not in fitted.lines for line in lines):
            assert all(line.zone in (Zone.INSIDE, Zone.FLOATING) for line in fitted.lines)


def test_a_bar_at_the_end_of_a_crowded_screen_is_kept():
    bar = Line("", [], "Accept cookies", Zone.FLOATING)
    assert bar in fit([*[Line("", [], "x" * 50)] * 100, bar], 500).lines


def test_a_line_longer_than_the_budget_is_given_so_that_paging_goes_on():
    assert len(fit([Line("", [], "x" * 500), Line("", [], "y")], 100).lines) == 1
