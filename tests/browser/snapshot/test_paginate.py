"""Following a view's cursors gives all that the whole-page view holds, once each."""

import itertools
import random
import re
from collections import Counter
from html import escape

import pytest

from webhand.errors import ActionError

TOKEN = re.compile(r"w\d+x|\[e\d+\]")
STYLE = """<style>.grid { display: grid; grid-template-columns: 1fr 1fr } .wrap { display: flex; flex-wrap: wrap }
.columns { display: flex } .columns > * { flex: 1 }</style>"""


def generate(seed):
    """A page of many layouts, in which every word is different."""
    chance, numbers = random.Random(seed), itertools.count()

    def words(most=8):
        return " ".join(f"w{next(numbers)}x" for _ in range(chance.randint(1, most)))

    def some(make, most):
        return "".join(make() for _ in range(chance.randint(1, most)))

    def inline():
        shapes = [
            "{} ",
            "<b>{}</b> ",
            "<a href=/a>{}</a> ",
            "<button>{}</button>",
            "<label>{}<input></label>",
            "{}<br>",
        ]
        return chance.choice(shapes).format(words(4))

    def row():
        return f"<tr><td>{chance.choice(['', words(2)])}<td>{inline()}<td>{inline()}"

    def block(depth):
        def inner():
            return some(lambda: block(depth + 1), 3)

        leaves = [
            lambda: f"<p>{some(inline, 6)}</p>",
            lambda: f"<p>{some(inline, 200)}</p>",
            lambda: f"<h2>{words()}</h2>",
            lambda: f"<p>{words(900)}</p>",
            lambda: f"<pre>{some(lambda: words() + chr(10), 90)}</pre>",
            lambda: f"<ul>{some(lambda: f'<li>{inline()}', 120)}</ul>",
            lambda: f"<table>{some(row, 90)}</table>",
            lambda: f"<div class=grid>{some(lambda: f'<i>{words(2)}</i>', 90)}</div>",
            lambda: f"<div class=wrap>{some(lambda: f'<div style=width:40%>{inline()}</div>', 90)}</div>",
            lambda: f"<div style='position:fixed;bottom:{chance.randint(0, 90)}px'>{inline()}</div>",
        ]
        nests = [
            lambda: f"<div style='height:300px;overflow:auto' class=pane>{inner()}</div>",
            lambda: f"<div class=columns><div>{inner()}</div><div>{inner()}</div></div>",
            lambda: f"<div><template shadowrootmode=open>{inline()}<slot></slot></template>{inner()}</div>",
            lambda: f'<iframe width=900 height={chance.choice([200, 1500])} srcdoc="{escape(inner())}"></iframe>',
            lambda: f"<table><tr><td>{inner()}<td>{inner()}</table>",
        ]
        return chance.choice(leaves + nests * 2 * (depth < 2))()

    return STYLE + "".join(block(0) for _ in range(6))


async def parts_of(look, budget):
    first = await look(budget=budget)
    parts = [first]
    for cursor in (first.above, first.cursor):
        while cursor:
            parts.append(await look(cursor=cursor, budget=budget))
            cursor = parts[-1].cursor
            assert len(parts) < 300
    return parts


def tokens(*views):
    return [token for view in views for line in view.lines for token in TOKEN.findall(line.text)]


@pytest.mark.parametrize("seed", range(10))
async def test_cursors_give_everything_once_from_any_scroll_position(show, seed):
    page = await show(generate(seed))
    whole = Counter(tokens(await page.snapshot(budget=None)))
    for share, budget in [(0, 10_000), (0.45, 3000), (1, 6000)]:
        scroll = "s => document.querySelectorAll('html,.pane').forEach(e => e.scrollTop = s * e.scrollHeight)"
        await page.evaluate(scroll, share)
        parts = await parts_of(page.snapshot, budget)
        paged = Counter(tokens(*parts))
        assert (list(whole - paged)[:5], list(paged - whole)[:5]) == ([], []), share
        assert max(len(part.text) for part in parts) <= budget


@pytest.mark.parametrize("seed", range(3))
async def test_read_pages_through_in_order(show, seed):
    page = await show(generate(seed))
    parts = await parts_of(page.read, 5000)
    assert tokens(*parts) == tokens(await page.read(budget=None))
    assert all(part.text.count("```") % 2 == 0 for part in parts)


async def test_a_long_table_shows_the_rows_on_screen_and_pages_to_the_same_lines(show):
    page = await show("<table>" + "".join(f"<tr id=r{n}><td>Row {n}<td><button>Edit</button>" for n in range(2000)))
    await page.evaluate("r1500.scrollIntoView()")
    parts = await parts_of(page.snapshot, 10_000)
    assert parts[0].lines[0].text.startswith(("Row 1499 |", "Row 1500 |"))
    whole = await page.snapshot(budget=None)
    assert sorted(line.text for part in parts for line in part.lines) == sorted(line.text for line in whole.lines)
    ref = parts[0].elements[5].ref
    path = parts[0].xpaths[ref]
    assert path == whole.xpaths[ref] == (await page.element(ref)).xpath
    assert (await page.element(path)).ref == ref


async def test_a_page_that_fits_is_whole_wherever_it_is_scrolled(show):
    page = await show("<p>Top</p><div style='height:9000px'></div><p>Bottom</p>")
    await page.evaluate("scrollTo(0, 9000)")
    view = await page.snapshot()
    assert ([line.text for line in view.lines], view.whole, view.notes) == (["Top", "Bottom"], True, [])


async def test_a_target_is_paged_by_itself(show):
    page = await show("<p>w0x</p><ul id=list>" + "".join(f"<li>w{n}x" for n in range(1, 900)) + "</ul><p>w900x</p>")
    parts = await parts_of(lambda **how: page.snapshot("#list", **how), 2000)
    assert tokens(*parts) == [f"w{n}x" for n in range(1, 900)]


async def test_a_cursor_whose_place_has_gone_is_an_error(show):
    page = await show("<p>Some words</p>" * 3000)
    cursor = (await page.snapshot()).cursor
    await page.evaluate("document.body.replaceChildren()")
    with pytest.raises(ActionError, match="no longer on the page"):
        await page.snapshot(cursor=cursor)
