"""An outcome says that nothing changed only when that is so, and is about its own tab."""

import asyncio
import threading

import pytest

from tests.support.acting import user as user

STAGE = """<svg id=s width=99 height=50><circle id=dot r=9 /></svg><canvas id=c></canvas><div id=box>Box</div>
<img id=i width=9 height=9><iframe id=f srcdoc=Invoice hidden></iframe><input id=n aria-label=Name>"""
EFFECTS = {
    "s.insertAdjacentHTML('beforeend', '<path d=M0,0H99 stroke=red />')": "drawing",
    "dot.setAttribute('cx', 30)": "drawing",
    "dot.remove()": "drawing",
    "c.getContext('2d').strokeRect(5, 5, 40, 1)": "drawing",
    "i.src = '/other.png'": "picture",
    "box.style.color = 'red'": "styling",
    "getSelection().selectAllChildren(box)": '"Box" is selected',
    "n.focus()": "focus is on [e",
    "print()": "asked to print",
    "f.contentWindow.print()": "asked to print",
    "showSaveFilePicker().catch(() => {})": "save a file",
    "navigator.clipboard.writeText('x').catch(() => {})": "clipboard",
}


@pytest.mark.parametrize("script", EFFECTS)
async def test_an_effect_that_no_view_shows_is_named(user, script):
    await user.open(f"<button id=b>Go</button>{STAGE}<script>b.onclick = () => {{ {script} }}</script>")
    result = await user.do("click", target="#b")
    assert result.data.changed and EFFECTS[script] in result.text and "Nothing changed" not in result.text


async def test_a_change_that_is_undone_is_none(user):
    await user.open("""<button id=b>Go</button><script>b.onclick = () => { const ripple = document.createElement('i');
        b.append(ripple); b.className = 'down'; setTimeout(() => (ripple.remove(), b.className = ''), 50) }</script>""")
    assert "Nothing changed" in (await user.do("click", target="#b")).text


async def test_a_tab_that_the_program_opens_meanwhile_is_not_the_outcome(browser, site):
    answer = threading.Event()
    site["/slow"] = lambda _: answer.wait(30) and "ok"
    first = await browser.new_page(site.page("<button onclick=\"fetch('/slow').then(() => this.after('Saved'))\">Go"))
    clicking = asyncio.create_task(first.click("button"))
    while not site.seen("/slow"):
        await asyncio.sleep(0.01)
    await browser.new_page()
    answer.set()
    outcome = await clicking
    assert outcome.tab == first.id and outcome.url == first.url
