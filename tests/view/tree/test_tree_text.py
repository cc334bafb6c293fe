import pickle

import pytest

from webhand.errors import ActionError
from webhand.policy.masking import Masker
from webhand.view.redaction import Redactor, redacting


async def test_text_is_what_a_person_reads(show):
    page = await show(
        "<h1>Price</h1><p>One <b>bo</b>ld <a href=/x>link</a>.<br>Two<p hidden>Hidden"
        "<div style=display:flex><span>Total:</span><span>5</span></div>"
        "<table><tr><th>A<th>B<th>C<tr><td><p>1<p>2<td><td>3</table><pre>if x:\n    <b>go</b>(  )\n\nend</pre>"
        "<label>Name <input value=Ada></label><textarea>Ada</textarea><div contenteditable>Ada</div>"
        "<button aria-label=Close>Shut</button> <input type=submit value=Send><iframe srcdoc='<p>Framed'></iframe>"
    )
    lines = ["Price", "One bold link.", "Two", "Total: 5", "A | B | C", "1 2 | | 3", "if x:", "    go(  )", "", "end"]
    assert await page.text() == (await page.tree()).text() == "\n".join([*lines, "Name", "Shut Send", "Framed"])
    assert await page.text('heading "Price"') == "Price"
    assert await page.text('textbox "Name"') == "Ada"
    assert await page.text("pre") == "if x:\n    go(  )\n\nend"


async def test_hidden_empty_and_password(show):
    page = await show("<p id=gone hidden>Gone</p><div id=blank></div><input type=password value=hunter2><p>A<p>A")
    assert await page.text("input") == "••••" and await page.text("#blank") == ""
    with pytest.raises(ActionError, match="not visible"):
        await page.text("#gone")
    found = [await page.exists(target) for target in ("#gone", "#blank", "#none", 'text "Gone"', "p", 'text "A"')]
    assert found == [False, False, False, False, True, True]


async def test_the_page_behind_a_dialog_is_read_too_but_the_dialog_comes_first(show):
    table = "<table><tr><th>Name<th>N<tr><td>{0}1<td>1<tr><td>{0}2<td>2{1}</table>"
    behind = table.format("a", "<tr><td>a3<td>3") + "<p>Saved</p><button>Yes</button><a href=/2>Next</a>"
    page = await show(f"{behind}<dialog><h2>Sure?</h2><button id=own>Yes</button></dialog>")
    await page.evaluate("document.querySelector('dialog').showModal()")
    assert await page.text('dialog "Sure?"') == "Sure?\nYes" and "Saved" in await page.text()
    assert await page.exists('link "Next"') and len(await page.rows()) == 3
    assert (await page.element('button "Yes"')).ref == (await page.element("#own")).ref
    await page.evaluate(f"own.insertAdjacentHTML('afterend', {table.format('b', '')!r})")
    assert [row["Name"] for row in await page.rows()] == ["b1", "b2"]


@pytest.mark.parametrize(
    "html",
    [
        "<p>plum-harbour-42",
        "<p>plum-<b>harbour</b>-42",
        "<p>plum-<a href=/x>harbour</a>-42",
        "<table><tr><td>plum-harbour<td>-42</table>",
        "<input value=plum-><a href=/x>harbour-42</a>",
        "<button>plum-</button><button>harbour-42</button>",
        "<table aria-label=plum-harbour-42 class=plum-harbour-42><tr><td>plum-harbour-42</table>",
        "<p><i>47</i><i>11</i>",
    ],
)
async def test_no_secret_is_in_a_tree(show, html):
    masker = Masker(["key"])
    masker.add("key", "plum-harbour-42")
    masker.add("key", "4711")
    page = await show(html)
    with redacting(Redactor(masker.mask, masker.spans)):
        tree = await page.tree()
    assert "%key%" in tree.text() and "4711" not in tree.text()
    assert b"harbour" not in pickle.dumps(tree)
