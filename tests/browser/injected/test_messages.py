"""A message that has come and gone is still reported, once."""

import pytest

from tests.support.acting import user as user

FIXED = "position: fixed; bottom: 9px"
MESSAGES = {
    "alert": ("<p id=m role=alert></p>", "m.textContent = TEXT", "m.textContent = ''"),
    "added with its role": (
        "",
        "document.body.insertAdjacentHTML('beforeend', `<div id=m><p role=status>${TEXT}</p></div>`)",
        "m.remove()",
    ),
    "no role": (
        "",
        f"document.body.insertAdjacentHTML('beforeend', `<div id=m style='{FIXED}'>${{TEXT}}</div>`)",
        "m.remove()",
    ),
    "revealed": (f"<p id=m style='{FIXED}' hidden>Card declined</p>", "m.hidden = false", "m.hidden = true"),
    "in a shadow root": (
        "<div id=h><template shadowrootmode=open><p aria-live=polite></p></template></div>",
        "h.shadowRoot.firstChild.textContent = TEXT",
        "h.shadowRoot.firstChild.textContent = ''",
    ),
}


def page(kind, click=""):
    html, show, hide = MESSAGES[kind]
    return f"""<button id=b>Pay</button>{html}<script>const TEXT = 'Card declined';
        const flash = () => new Promise((done) => {{ {show}; setTimeout(() => done({hide}), 300) }});
        b.onclick = () => {{ {click} }}</script>"""


@pytest.mark.parametrize("kind", MESSAGES)
async def test_during_a_call(user, kind):
    await user.open(page(kind, "flash()"))
    for _ in range(2):
        result = await user.do("click", target="#b")
        assert result.text.count("Card declined") == 1 and "Nothing" not in result.text and result.data.changed
    assert "Card declined" not in (await user.do("snapshot")).text


@pytest.mark.parametrize("kind", MESSAGES)
async def test_while_the_model_thinks(user, kind):
    await user.open(page(kind))
    await user.js("flash()")
    assert (await user.do("snapshot")).text.count("Card declined") == 1


async def test_one_that_stays_is_only_in_the_difference(user):
    await user.open(page("alert", "m.textContent = TEXT"))
    assert (await user.do("click", target="#b")).text.count("Card declined") == 1


async def test_just_before_a_navigation_and_in_a_frame(user, site):
    site["/next"] = "Next"
    site["/inner"] = page("alert", "flash().then(() => top.location = '/next')")
    await user.open("<iframe src=/inner></iframe>")
    text = (await user.do("click", target="#b")).text
    assert "Card declined" in text and "Next" in text


async def test_a_countdown_is_not_news_at_every_call(user):
    await user.open(
        "<p id=m role=status></p><script>let n = 0; setInterval(() => m.textContent = `${++n} s`, 20)</script>"
    )
    await user.do("wait", seconds=0.2)
    assert "message" not in (await user.do("wait", seconds=0.2)).text
