"""Long timers that are waited for, and those that are not."""

import pytest

from tests.support.acting import user as user
from tests.support.site import Reply

SAY = "const say = (text) => (out.textContent = text);"
DEBOUNCES = {
    "timeout": "let t; f.oninput = () => { count.textContent = 1; clearTimeout(t); t = setTimeout(search, 700) }",
    "interval, as in RxJS": """f.oninput = () => { count.textContent = 1;
        const t = setInterval(() => (clearInterval(t), search()), 700) }""",
    "set again for the rest, as in lodash": """f.onkeyup = () => { count.textContent = 1;
        setTimeout(() => setTimeout(search, 550), 550) }""",
    "set by an effect, as in React": """const c = new MessageChannel();
        c.port1.onmessage = () => { count.textContent = 1; setTimeout(search, 700) };
        f.oninput = () => c.port2.postMessage(0)""",
}


@pytest.mark.parametrize("kind", DEBOUNCES)
async def test_typing_waits_for_its_debounce_and_what_follows(user, site, kind):
    site["/search"] = Reply("Found", delay=0.1)
    await user.open(f"""<input id=f><p id=count><p id=out><script>{SAY}
        const search = async () => say(await (await fetch('/search')).text()); {DEBOUNCES[kind]}</script>""")
    assert "Found" in (await user.do("fill", target="#f", value="B")).text


@pytest.mark.parametrize(
    ("control", "tool", "args"),
    [
        ("<button id=c onclick='this.className = `pressed`; later()'>Apply</button>", "click", {}),
        ("<input id=c type=checkbox onchange=later()>", "click", {}),
        ("<select id=c onchange=later()><option>A<option>B</select>", "select", {"option": "B"}),
    ],
)
async def test_an_action_that_has_changed_nothing_yet_waits_for_its_timer(user, control, tool, args):
    await user.open(f"{control}<p id=out><script>{SAY} const later = () => setTimeout(say, 700, 'Filtered')</script>")
    assert "Filtered" in (await user.do(tool, target="#c", **args)).text


@pytest.mark.parametrize(
    ("script", "tool", "args"),
    [
        ("f.onclick = toast", "click", {}),
        ("f.oninput = () => setTimeout(toast, 200)", "fill", {"value": "B"}),
        ("f.oninput = () => fetch('/').then(toast)", "fill", {"value": "B"}),
    ],
)
async def test_a_toasts_timer_is_not_waited_for(user, script, tool, args):
    await user.open(f"""<input id=f><p id=out><script>{SAY}
        const toast = () => (say('Saved'), setTimeout(say, 2000, '')); {script}</script>""")
    assert "Saved" in (await user.do(tool, target="#f", **args)).data.view.text
