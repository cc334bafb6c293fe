"""Edits, signs, line numbers and indentation, which plain text would lose."""

import pytest

from tests.support.viewing import lines_of

CASES = {
    "an edit": ("<p>Due in <del>14</del><ins>21</ins> days", ["Due in ~~14~~++21++ days"]),
    "an edit in several tags": ("<p><del><b>$</b>30</del> now", ["~~$30~~ now"]),
    "an edit in code": ("<pre>x = <del>1</del><ins>2</ins></pre>", ["x = ~~1~~++2++"]),
    "a number struck by a style": ("<p><i style='text-decoration:line-through'>14</i> 21", ["~~14~~ 21"]),
    "a sign before code": (
        """<style>.new::before {content: '+'} .new {white-space: pre}</style>
        <table><tr><td>7<td class=new>    go()</table>""",
        ["7 | +    go()"],
    ),
    "a line number before code": (
        "<style>p::before {content: attr(data-n)}</style><p data-n=3>100 apples",
        ["3 100 apples"],
    ),
    "a waiting tooltip, and a bullet": (
        """<style>b::after {content: attr(data-tip); opacity: 0} p::before {content: '-'}</style>
        <p><b data-tip="More help">Name</b>""",
        ["Name"],
    ),
    "indentation in a tag of its own": ("<pre><span>  </span><b>go</b></pre>", ["  go"]),
    "indentation in a list": ("<ol><li style='white-space:pre'><span>\t</span><b>go</b></ol>", ["\tgo"]),
    "indentation by no-break spaces": ("<div><code>&nbsp;&nbsp;go</code></div>", ["  go"]),
    "spaces that are not drawn": ("<p>a   b&nbsp;&nbsp;c", ["a b c"]),
    "lines of code in a cell": ("<table><tr><td><pre>if a:\n  b</pre></table>", ["if a:", "  b"]),
}


@pytest.mark.parametrize(("html", "lines"), CASES.values(), ids=CASES)
async def test_the_view_and_the_text(show, html, lines):
    page = await show(html)
    assert await lines_of(page) == lines
    assert (await page.text()).split("\n") == lines


async def test_the_rows_of_a_diff(show):
    page = await show("""<style>[data-x]::before {content: attr(data-x)} code {white-space: pre}</style><table>
        <tr><td data-x=4></td><td><span data-x=-></span><td><code>  retries = 1</code>
        <tr><td data-x=5></td><td><span data-x=+></span><td><code>  retries = 2</code></table>""")
    assert await lines_of(page) == ["4 | - |   retries = 1", "5 | + |   retries = 2"]
    assert [list(row.cells.values()) for row in await page.rows()] == [
        ["4", "-", "  retries = 1"],
        ["5", "+", "  retries = 2"],
    ]


async def test_an_old_price_in_a_link_is_marked_but_need_not_be_in_a_target(show):
    page = await show("<a href=/mug>Mug <del>$30</del> $20</a>")
    assert await lines_of(page) == ['@link "Mug ~~$30~~ $20"']
    assert await page.exists('link "Mug $30 $20"')
