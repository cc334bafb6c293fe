"""`fill` and `type` follow a field that the page replaces, and judge by what it holds at the end."""

import pytest

from tests.support.acting import User
from tests.support.acting import user as user
from tests.support.leaks import TOKEN
from webhand import Secret, Toolbox
from webhand.errors import ActionError, StaleRefError

SWAPS = {
    "twin": "shown.hidden = true; real.hidden = false; real.value = shown.value; real.focus()",
    "new": "real.hidden = false; real.value = shown.value; shown.remove(); real.focus()",
}
TIMES = {"at once": "swap()", "microtask": "queueMicrotask(swap)", "timer": "setTimeout(swap, 30)"}


def redrawing(when):
    """Two rows that are drawn anew from `names` after each input, and do not restore the focus."""
    return f"""<ul id=list></ul><script>var names = ['', ''];
        const draw = () => list.innerHTML = names.map((name, n) =>
          `<li>Guest ${{'AB'[n]}} <input aria-label=Name value="${{name}}" oninput="names[${{n}}] = value; {when}">`
        ).join(''); draw()</script>"""


@pytest.mark.parametrize("when", TIMES)
@pytest.mark.parametrize("swap", SWAPS)
async def test_a_field_that_is_swapped_on_focus_is_filled(user, swap, when):
    await user.open(f"""<label for=shown>Amount</label> <input id=shown value=1><input id=real type=number hidden>
        <script>const swap = () => {{ {SWAPS[swap]} }}; shown.onfocus = () => {TIMES[when]}</script>""")
    result = await user.do("fill", target="#shown", value="65")
    assert await user.js("real.value") == "65" == result.data.value and result.data.faithful


async def test_typing_goes_to_the_end_of_the_field_that_was_swapped_in(user):
    await user.open(f"""<input id=shown value=1><input id=real hidden maxlength=3>
        <script>shown.onfocus = () => {{ {SWAPS["twin"]} }}</script>""")
    result = await user.do("type", target="#shown", text="234")
    assert await user.js("real.value") == "123" and 'holds "123" instead. It takes at most 3' in result.text


@pytest.mark.parametrize("when", ["draw()", "setTimeout(draw)", "draw(); list.children[1].lastChild.focus()"])
@pytest.mark.parametrize(("tool", "argument"), [("fill", "value"), ("type", "text")])
async def test_a_field_that_is_redrawn_is_followed(user, tool, argument, when):
    await user.open(redrawing(when))
    result = await user.do(tool, target="li + li input", **{argument: "Ada Lovelace"})
    assert await user.js("names") == ["", "Ada Lovelace"]
    assert result.data.faithful and result.data.value == "Ada Lovelace"


async def test_a_secret_follows_its_redrawn_field(browser, site):
    async with Toolbox(browser=browser, secrets={"token": Secret(TOKEN, site.url)}) as box:
        user = User(box, site)
        await user.open(redrawing("draw()"))
        result = await user.do("type", target="li + li input", text="%token%")
        assert await user.js("names") == ["", TOKEN] and result.data.faithful
        assert (await user.do("type", text="!")).data.value is None


@pytest.mark.parametrize(
    ("field", "kept"),
    [
        ("<input id=f maxlength=3>", "Ada"),
        ("<input id=f value=Adam onkeydown='return false'>", "Adam"),
        ("<input id=f oninput='value.length == 2 && other.focus()'><input id=other>", "Ad"),
        ("<input id=f oninput='value.length == 2 && this.remove()'>", "Ad"),
    ],
)
@pytest.mark.parametrize("end", ["", "\n"])
async def test_typing_that_did_not_all_arrive_says_so(user, field, kept, end):
    await user.open(field)
    result = await user.do("type", target="#f", text="Adam" + end)
    assert f'holds "{kept}" instead' in result.text and not result.data.faithful


@pytest.mark.parametrize("tag", ["input", "textarea"])
async def test_a_field_that_enter_sends_and_empties_was_typed_into_faithfully(user, tag):
    await user.open(
        f"""<{tag} id=f onkeydown="if (event.key == 'Enter') return (sent = value, value = '', false)"></{tag}>"""
    )
    assert (await user.do("type", target="#f", text="Hello\n")).data.faithful and await user.js("sent") == "Hello"


@pytest.mark.parametrize(
    "then",
    [
        "value = ''; disabled = true",
        "value = ''; hidden = true",
        "outerHTML = '<input aria-label=Town>'; document.querySelector('input').focus()",
    ],
)
async def test_a_field_that_takes_its_text_and_goes_is_filled_once_and_is_no_error(user, then):
    await user.open(f'<input aria-label=Code oninput="{then}"><script>var got = [];'
        "addEventListener('input', (event) => got.push(event.data), true)</script>")  # fmt: skip
    assert (await user.do("fill", target="input", value="4711")).data.faithful
    assert await user.js("got") == ["4711"]


async def test_fill_form_stops_where_a_field_leads_to_another_page(show, site):
    site["/next"] = "<input id=name>"
    page = await show("<select onchange=\"location = '/next'\"><option>a<option>b</select><input id=name>")
    with pytest.raises(ActionError, match="Field 1 led away from the page, so 1 more"):
        await page.fill_form({"select": "b", "#name": "Ada"})
    assert await page.evaluate("[location.pathname, document.querySelector('input').value]") == ["/next", ""]
    with pytest.raises(StaleRefError, match=r"Filled 1 field\. Field 2 \(e1\)"):
        await page.fill_form({"#name": "Ada", "e1": "b"})
