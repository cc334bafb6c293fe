import pytest

from tests.support.acting import User
from tests.support.acting import user as user
from webhand import Toolbox

STATE = "<script>var state; addEventListener('input', (e) => (state = e.target.value ?? e.target.innerText))</script>"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("<input id=f value=old>", "Zoë 東京 🎉"),
        ("<input id=f value=old>", ""),
        ("<input id=f type=number value=1>", "-2.5"),
        ("<input id=f type=email value=a@b.c>", "ada@example.com"),
        ("<textarea id=f>old</textarea>", "one\ntwo"),
        ("<input id=f type=date>", "2027-03-14"),
        ("<input id=f type=time>", "13:45"),
        ("<input id=f type=color>", "#ff8800"),
        ("<input id=f type=range>", "70"),
        ("<div id=f contenteditable><b>old</b> text</div>", "東京 🎉"),
    ],
)
async def test_the_application_gets_the_value(user, field, value):
    await user.open(field + STATE)
    result = await user.do("fill", target="#f", value=value)
    assert await user.js("state") == value
    assert result.data.faithful and result.data.changed


@pytest.mark.parametrize(
    ("field", "value", "kept"),
    [
        ("<input id=f maxlength=3>", "abcdef", "abc"),
        ("<input id=f type=range step=10>", "44", "40"),
        ("<input id=f oninput='value = value.toUpperCase()'>", "ab", "AB"),
        (  # a mask that takes keys alone
            """<input id=f onbeforeinput='return false'
            onkeypress="value += (value.length == 3 ? '-' : '') + event.key">""",
            "555123",
            "555-123",
        ),
    ],
)
async def test_a_field_that_keeps_something_else_is_reported(user, field, value, kept):
    await user.open(field)
    result = await user.do("fill", target="#f", value=value)
    assert await user.js("f.value") == kept
    assert f'holds "{kept}"' in result.text and not result.data.faithful


async def test_what_cannot_be_filled_says_why(user):
    await user.open("<input id=a type=date><input id=b readonly><input id=c disabled><p id=d>Words")
    for target, why in {"#a": "2027-03-14", "#b": "read-only", "#c": "disabled", "#d": "not a field"}.items():
        assert why in await user.fail("fill", target=target, value="14 March")
    assert await user.js("a.value + b.value + c.value") == ""


@pytest.mark.parametrize("tool", ["fill", "type"])
@pytest.mark.parametrize("move", ["next()", "setTimeout(next)"])
async def test_a_code_goes_into_one_box_per_digit(user, move, tool):
    await user.open(f"""<div id=code>{"<input maxlength=1 size=1>" * 6}</div><script>
        code.oninput = (e) => {{ const next = () => e.target.value && e.target.nextSibling?.focus(); {move} }}
        </script>""")
    result = await user.do(tool, target="input:first-child", **{"value" if tool == "fill" else "text": "492017"})
    assert await user.js("[...code.children].map((box) => box.value).join('')") == "492017"
    assert result.data.faithful


@pytest.mark.parametrize("listening", ["f.onchange = hear", "document.addEventListener('change', hear)"])
async def test_an_application_that_reads_only_change_hears_it_once(user, listening):
    await user.open(f"""<input id=f><button>Next</button>
        <script>var log = []; const hear = (e) => log.push([e.target.value, e.isTrusted]); {listening}</script>""")
    await user.do("fill", target="#f", value="Ada")
    assert await user.js("[log, document.activeElement.id]") == [[["Ada", True]], "f"]
    await user.on("Next")
    assert await user.js("log.length") == 1


async def test_a_field_that_suggests_is_not_left(user):
    await user.open("<input id=f onchange=0 oninput='s.hidden = false' onblur='s.hidden = true'><p id=s hidden>Berlin")
    assert "Berlin" in (await user.do("fill", target="#f", value="Ber")).text


async def test_a_whole_form_reaches_the_server(user, site):
    site["/sent"] = "Thanks"
    await user.open("""<form action=/sent method=post><label>Name <input name=name></label>
        <label><input type=checkbox name=gift hidden>Gift</label><label><input type=radio name=by value=air>Air</label>
        <label>Size <select name=size><option>S<option value=l>Large</select></label></form>""")
    values = {"Gift": "true", "Air": "true", "Size": "Large", "Name": "Ada"}
    await user.do("fill_form", fields=[{"target": await user.ref(name), "value": v} for name, v in values.items()])
    assert "Thanks" in (await user.do("press", keys="Enter")).text
    assert site.seen("/sent")[0].form == {"name": "Ada", "gift": "on", "by": "air", "size": "l"}


async def test_native_lists_are_chosen_by_text(user):
    await user.open("""<select id=one onchange='state = value'><option>France<option value=de>Germany</select>
        <select id=many multiple><option selected>Red<option>Green<option>Blue</select>""")
    await user.do("select", target="#one", option="germany")
    await user.do("select", target="#many", option=["Green", "Blue"])
    assert await user.js("[state, [...many.selectedOptions].map((o) => o.text)]") == ["de", ["Green", "Blue"]]
    assert 'Nearest: "Germany"' in await user.fail("select", target="#one", option="Germny")


async def test_an_aria_list_is_opened_and_scrolled_to_the_option(user):
    await user.open("""<div id=c role=combobox aria-controls=l tabindex=0 onclick='l.hidden = false; draw()'>Pick</div>
        <div id=l role=listbox hidden style='height:200px;overflow:auto' onscroll='draw()'></div><script>var state;
        function draw() { const top = Math.floor(l.scrollTop / 20);
          l.innerHTML = `<div style="height:1000px;box-sizing:border-box;padding-top:${top * 20}px">`
          + Array.from({length: 10},
          (_, n) => `<div role=option style="height:20px" onclick="state = innerText">Item ${top + n}</div>`).join('') }
        </script>""")
    await user.do("select", target="#c", option="Item 37")
    assert await user.js("state") == "Item 37"
    assert '"Item 3"' in await user.fail("select", target="#c", option="Itm 3")


DROPDOWN = """<style>#l {position: absolute; background: #eee; cursor: pointer; width: 200px}</style>
    <input id=c role=combobox aria-expanded=false aria-controls=l %s><div id=l hidden>%s</div>
    <p><button id=next onclick='state = "next"'>Next</button><script>var state;
    const open = (on) => { l.hidden = !on; c.ariaExpanded = on };
    c.onclick = c.oninput = () => open(true); c.onblur = () => open(false); l.onmousedown = () => false;
    c.onkeydown = (e) => { if (e.key == 'Escape') open(false) };
    l.onclick = (e) => { state = e.target.closest('#l > *').id; open(false) }</script>"""
COLOURS = "<div role=option id=r>Red</div><div role=option id=b>Blue</div>"


@pytest.mark.parametrize(
    "options",
    [
        "<div id=r>Red</div><div id=b>Blue</div>",
        "<div role=option id=r>Blueberry</div><div role=option id=b>Blue<div>12 left</div></div>",
        "<div role=option id=b>Blue <i role=img aria-label=arrow></i></div>",
    ],
    ids=["no roles", "description", "icon"],
)
@pytest.mark.parametrize(("tool", "argument"), [("select", "option"), ("fill", "value")])
async def test_a_drawn_option_is_chosen_by_what_it_shows(user, options, tool, argument):
    await user.open(DROPDOWN % ("readonly", options))
    await user.do(tool, target="#c", **{argument: "Blue"})
    assert await user.js("state") == "b"


async def test_an_unknown_option_leaves_the_list_as_it_was(user):
    await user.open(DROPDOWN % ("value=Red", COLOURS))
    assert '"Blue"' in await user.fail("select", target="#c", option="Green")
    assert await user.js("[c.value, l.hidden]") == ["Red", True]


async def test_a_typed_option_is_not_passed_off_as_chosen_and_its_list_yields(user):
    await user.open(DROPDOWN % ("", COLOURS * 3))
    assert "not chosen" in (await user.do("fill", target="#c", value="Blue")).text
    await user.do("click", target="#next")
    assert await user.js("state") == "next"


async def test_a_list_that_shows_its_value_as_an_option_is_opened(user):
    await user.open(f"""<div id=c role=combobox aria-expanded=false onclick='ariaExpanded = true; l.hidden = false'>
        <div role=option>Pick</div><div id=l hidden style='position:absolute' onclick='state = event.target.id'>
        {COLOURS}</div></div>""")
    await user.do("select", target="#c", option="Blue")
    assert await user.js("state") == "b"


async def test_an_option_is_not_taken_from_another_list(user):
    await user.open(f"""<div id=c role=combobox onclick='l.hidden = false'>Pick</div><script>var state</script>
        <div id=l hidden style='position:absolute' onclick='state = "own"'><div role=option>Red</div></div>
        <div role=listbox style='position:fixed;right:0' onclick='state = "other"'>{COLOURS}</div>""")
    await user.fail("select", target="#c", option="Blue")
    await user.js("l.hidden = true")
    await user.do("select", target="#c", option="Red")
    assert await user.js("state") == "own"


async def test_a_mixed_checkbox_is_cleared(user):
    await user.open("<input id=c type=checkbox><script>c.indeterminate = true</script>")
    await user.do("fill", target="#c", value="false")
    assert await user.js("[c.checked, c.indeterminate]") == [False, False]


async def test_select_takes_radio_buttons_and_suggestions(user):
    await user.open("""<fieldset id=g><label><input type=radio name=by>Sea</label>
        <label><input type=radio name=by id=air>Air</label></fieldset>
        <input id=f list=l><datalist id=l><option>Bonn</datalist>""")
    await user.do("select", target="#g", option="Air")
    await user.do("select", target="#f", option="Bonn")
    assert await user.js("[air.checked, f.value]") == [True, "Bonn"]


@pytest.mark.parametrize(
    "field",
    [
        "<input id=f readonly onfocus='removeAttribute(`readonly`)'>",
        "<input id=f value=1,000 onfocus='setTimeout(() => (value = `1000`), 100)'>",
        """<div id=f role=textbox style='height:40px'></div>
        <script>(f.editContext = new EditContext()).ontextupdate = (e) => (f.value = e.target.text)</script>""",
    ],
    ids=["read-only until focused", "rewritten on focus", "edit context"],
)
async def test_fields_with_ways_of_their_own(user, field):
    await user.open(field)
    assert (await user.do("fill", target="#f", value="25")).data.faithful
    assert await user.js("f.value") == "25"


async def test_an_editor_that_draws_only_the_end_of_a_text_has_it_all(user):
    await user.open("""<div id=f contenteditable style='white-space:pre' onbeforeinput='state = event.data;
        innerText = state.split(`\\n`).slice(-30).join(`\\n`); return false'>old</div>""")
    text = "\n".join(f"line {n}" for n in range(90))
    assert (await user.do("fill", target="#f", value=text)).data.faithful
    assert await user.js("state") == text


@pytest.mark.parametrize(("steps", "goal", "end"), [("Right: 1, PageUp: 100", 690, 690), ("Up: 10", 23, 20)])
async def test_a_drawn_slider_goes_as_near_as_it_can_in_few_keys(user, steps, goal, end):
    await user.open(f"""<div id=s role=slider tabindex=0 aria-valuenow=0>o</div><script>var keys = 0;
        const by = {{{steps}}}, back = {{Left: 'Right', Down: 'Up', PageDown: 'PageUp'}};
        s.onkeydown = (e) => {{ const key = e.key.replace('Arrow', ''); keys++;
          s.ariaValueNow = +s.ariaValueNow + (by[key] ?? -(by[back[key]] ?? 0)) }}</script>""")
    await user.do("fill", target="#s", value=str(goal))
    assert await user.js("[+s.ariaValueNow, keys < 30]") == [end, True]


async def test_typing_sends_each_key_and_corrects_its_mistakes(user):
    await user.open("""<input id=f value='Hi '>
        <script>var keys = []; f.onkeydown = (e) => keys.push([e.key, e.timeStamp])</script>""")
    await user.do("type", target="#f", text="Ada, 東🎉", delay=0.02, mistakes=True)
    value, keys = await user.js("[f.value, keys]")
    assert value == "Hi Ada, 東🎉" and "Backspace" in dict(keys)
    assert keys[-1][1] - keys[0][1] >= 6 * 20


async def test_chords_edit_and_tab_tells_where_the_focus_went(user):
    await user.open("<input id=f value=old autofocus><button>Next</button>")
    await user.do("click", target="#f")
    await user.do("press", keys="Control+A Backspace Shift+a")
    assert await user.js("f.value") == "A"
    assert "focus is on" in (await user.do("press", keys="Tab")).text
    assert "'Enter'" in await user.fail("press", keys="Entr")


@pytest.mark.parametrize(
    "html",
    [
        "<label>Attach <input type=file hidden onchange='send(this)'></label>",
        "<input id=f type=file hidden onchange='send(this)'><button onclick='f.click()'>Attach</button>",
        """<button onclick="f = document.createElement('input'); f.type = 'file'; f.onchange = () => send(f); f.click()"
        >Attach</button>""",
    ],
    ids=["hidden input", "button", "input outside the page"],
)
async def test_uploading(browser, site, tmp_path, html):
    (tmp_path / "cv.txt").write_text("My life")
    site["/up"] = "ok"
    async with Toolbox(browser=browser, files=[tmp_path]) as box:
        user = User(box, site)
        await user.open(
            f"{html}<script>const send = (f) => fetch('/up', {{method: 'POST', body: f.files[0]}})</script>"
        )
        await user.on("Attach", "upload", files="cv.txt")
    assert [request.body for request in site.seen("/up")] == [b"My life"]
