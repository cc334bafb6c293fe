import html

import pytest

from tests.support.acting import user as user

LOG = "<script>var log = []; addEventListener('click', (e) => log.push(e.target.id))</script>"


async def test_a_removed_or_left_target_is_stale_and_the_view_comes_with_the_error(user):
    await user.open("<button onclick='this.remove()'>Once</button><button>Stay</button>")
    once, stay = await user.ref("Once"), await user.ref("Stay")
    await user.do("click", target=once)
    text = await user.fail("click", target=once)
    assert "stale" in text and f'[{stay}] button "Stay"' in text
    await user.open("Elsewhere", "/next")
    text = await user.fail("click", target=stay)
    assert "stale" in text and "Elsewhere" in text


async def test_a_recycled_row_is_never_clicked(user):
    rows = "".join(f"<li><span>{name}</span> <button id={name}>Delete</button>" for name in ("Ann", "Bob"))
    await user.open(f"{LOG}<ul>{rows}</ul>")
    first = await user.ref("Delete")
    await user.js("document.querySelector('span').textContent = 'Cy'")
    assert "another row" in await user.fail("click", target=first)
    assert await user.js("log") == []


COVERED = f"""{LOG}<button id=buy>Buy</button>
    <div id=cover style='position:fixed;inset:0 0 50% 0;background:#fff'>We use cookies <button>Agree</button></div>"""


async def test_a_cover_is_named_with_its_controls_and_nothing_is_clicked(user):
    await user.open(COVERED)
    text = await user.fail("click", target="#buy")
    assert "covered" in text and "We use cookies" in text and 'button "Agree"' in text
    assert await user.js("log") == []


async def test_a_cover_that_is_leaving_is_waited_for(user):
    await user.open(COVERED)
    await user.js("void setTimeout(() => cover.remove(), 300)")
    await user.do("click", target="#buy")
    assert await user.js("log") == ["buy"]


async def test_a_cover_that_the_pointer_brings_up_gets_no_click(user):
    await user.open(f"{COVERED}<script>cover.hidden = true; buy.onmousemove = () => (cover.hidden = false)</script>")
    assert "covered" in await user.fail("click", target="#buy")
    assert await user.js("log") == []


AWKWARD = {
    "under a sticky header": """<div style='position:sticky;top:0;height:500px;background:#fff'>Bar</div>
        <div style='height:2000px'></div><button id=it>It</button><div style='height:2000px'></div>
        <script>it.scrollIntoView()</script>""",
    "wrapped link": "<p style='width:20ch;font:16px/3 monospace'>aaaaaaaaaaaaaaaa <a id=it href=#x>bb cc</a> dddd",
    "sliding": """<button id=it>It</button><script>it.animate({transform: ['none', 'translateX(900px)']},
        {duration: 700, fill: 'both'})</script>""",
    "always moving": """<button id=it style='position:absolute'>Catch me</button><script>(function move(t) {
        it.style.left = 200 + 100 * Math.sin(t / 1000) + 'px'; requestAnimationFrame(move) })(0)</script>""",
    "smooth scrolling": "<html style='scroll-behavior:smooth'><p style='height:5000px'></p><button id=it>It</button>",
    "in a pane": "<div style='overflow:auto;width:200px'><button id=it style='margin-left:3000px'>It</button></div>",
    "card with a button in its middle": """<div id=it onclick=0 style='width:200px;text-align:center'>A long title<br>
        <button id=delete>Delete</button><br>and more words</div>""",
}


@pytest.mark.parametrize("case", AWKWARD)
async def test_the_click_lands_on_its_target(user, case):
    await user.open(AWKWARD[case] + LOG)
    await user.do("click", target="#it")
    assert await user.js("log") == ["it"]


async def test_a_disabled_hidden_missing_or_ambiguous_target_is_an_error(user):
    await user.open(f"""{LOG}<button id=off disabled>Off</button><button id=gone hidden>Gone</button>
        <a href=#1 id=a>One</a> <a href=#2 id=b>Two</a>""")
    assert "disabled" in await user.fail("click", target="#off")
    assert "not visible" in await user.fail("click", target="#gone")
    assert "Nothing matches" in await user.fail("click", target="#none")
    assert "not a ref" in await user.fail("click", target="a[")
    assert f'[{await user.ref("Two")}] link "Two"' in await user.fail("click", target="a")
    assert "outside the viewport" in await user.fail("click", target="5000,10")
    assert await user.js("log") == []
    await user.do("click", target="//a[.='Two']")
    assert await user.js("log") == ["b"]


async def test_a_point_gives_the_element_and_xpath_that_it_hit(user):
    await user.open("""<button style='position:fixed;left:100px;top:100px;width:80px;height:40px'><b>Hit</b></button>
        <script>var log = []; for (const type of ['dblclick', 'contextmenu'])
        addEventListener(type, (e) => log.push([type, e.clientX, e.clientY]))</script>""")
    result = await user.do("click", target="140,120", count=2)
    assert (result.data.element.name, result.data.xpath) == ("Hit", "/html[1]/body[1]/button[1]")
    await user.do("click", target="105, 110", button="right")
    assert await user.js("log") == [["dblclick", 140, 120], ["contextmenu", 105, 110]]


FORM = """<input aria-label=Name><select aria-label=Size><option>S<option>L</select>
<button onclick="fetch('SITE/saw?' + [this.previousElementSibling.previousElementSibling.value,
  this.previousElementSibling.value].map((v, n) => n + '=' + v).join('&'), {mode: 'no-cors'})">Send</button>"""
TALL = "<div style='height:1500px'></div>"


def nestings(site):
    form = FORM.replace("SITE", site.url)
    site["/form"], site["/tall"], site["/saw"] = form, TALL + form, "ok"
    site["/middle"] = f"<iframe src={site.url}/form style='margin:20px;border:9px solid'></iframe>"
    shadow = "<div id=host></div><script>host.attachShadow({mode: '%s'}).innerHTML = `%s`</script>"
    return {
        "same origin": "<iframe src=/form></iframe>",
        "cross origin": f"<iframe src={site.other}/form style='margin:90px;padding:30px'></iframe>",
        "nested": f"<iframe src={site.other}/middle width=500 height=300></iframe>",
        "srcdoc": f'<iframe srcdoc="{html.escape(form)}"></iframe>',
        "sandboxed": "<iframe sandbox=allow-scripts src=/form></iframe>",
        "scrolled": f"{TALL}<iframe src={site.other}/tall></iframe>{TALL}",
        "scaled": f"<iframe src={site.other}/form style='transform:scale(.6);margin:50px'></iframe>",
        "late": f"""<button id=add onclick="this.outerHTML = '<iframe src={site.other}/form>'">Add</button>""",
        "open shadow": shadow % ("open", form),
        "closed shadow": shadow % ("closed", form),
    }


FRAMES = ["same origin", "cross origin", "nested", "srcdoc", "sandboxed", "scrolled", "scaled", "late"]


@pytest.mark.parametrize("place", [*FRAMES, "open shadow", "closed shadow"])
async def test_a_form_works_wherever_it_is(user, site, place):
    await user.open(nestings(site)[place])
    if place == "late":
        assert "Send" in (await user.do("click", target="#add")).text
    await user.do("wait", text="Send")
    await user.on("Name", "fill", value="Ad")
    await user.do("type", text="a")
    await user.on("Size", "select", option="L")
    await user.on("Send")
    assert [request.query for request in site.seen("/saw")] == [{"0": "Ada", "1": "L"}]


async def test_a_form_works_in_a_frame_that_may_run_no_scripts(user, site):
    site["/form"], site["/saw"] = f"{TALL}<form action=/saw><input name=q aria-label=Name><button>Send</button>", "Got"
    await user.open("<iframe sandbox=allow-forms src=/form></iframe>")
    await user.do("wait", text="Send")
    await user.on("Name", "fill", value="Ada")
    result = await user.on("Send")
    assert site.seen("/saw")[0].query == {"q": "Ada"} and "Got" in result.text and not result.data.pending


async def test_points_and_selectors_reach_into_frames_and_a_cover_over_one_counts(user, site):
    site["/in"] = "<button style='position:fixed;inset:0;width:100%' onclick='this.append(`!`)'>In</button>"
    await user.open(f"""<iframe src={site.other}/in style='position:fixed;left:200px;top:200px'></iframe>
        <p id=cover hidden style='position:fixed;inset:100px;background:#fff'>Offer</p>""")
    await user.do("wait", text="In")
    assert '"In!"' in (await user.do("click", target="button")).text
    result = await user.do("click", target="300,250")
    assert result.data.element.name == "In!" and '"In!!"' in result.text
    await user.js("cover.hidden = false")
    assert "Offer" in await user.fail("click", target="button")


async def test_menus_open_on_hover(user):
    await user.open(f"""{LOG}<style>ul {{display: none; margin: 0}} nav:hover ul {{display: block}}</style>
        <nav><a href=#>Shop</a><ul><li><a id=mugs href=#>Mugs</a></ul></nav>""")
    assert "Mugs" in (await user.on("Shop", "hover")).text
    await user.on("Mugs")
    assert await user.js("log") == ["mugs"]


async def test_a_button_that_a_fields_error_pushes_away_is_clicked_once(user):
    await user.open("""<input id=f onblur='e.hidden = false'><p id=e hidden style='height:60px'>Too short</p>
        <p><button id=b onclick='clicks++'>Cancel</button><script>var clicks = 0</script>""")
    await user.do("fill", target="#f", value="x")
    await user.do("click", target="#b")
    assert await user.js("clicks") == 1


async def test_leaving_a_field_decides_whether_its_button_works(user):
    await user.open("""<input id=f onblur='b.disabled = value != `good`'>
        <button id=b onclick='sent.push(f.value)'>Send</button><script>var sent = []</script>""")
    await user.do("fill", target="#f", value="bad")
    assert "disabled" in await user.fail("click", target="#b")
    await user.do("fill", target="#f", value="good")
    await user.do("click", target="#b")
    assert await user.js("sent") == ["good"]


async def test_a_target_comes_out_from_under_a_sticky_column(user):
    await user.open("""<div id=p style='width:400px;overflow:auto'><div style='display:flex;width:2000px'>
        <div style='position:sticky;left:0;width:150px'>Name</div><button id=b onclick='hit = true'>Go</button>
        </div></div><script>p.scrollLeft = 600</script>""")
    await user.do("click", target="#b")
    assert await user.js("hit")


async def test_a_pane_that_answers_the_wheel_by_script_scrolls(user):
    await user.open("""<div id=p style='height:100px;overflow:hidden'><p id=in style='height:900px'>Rows</div>
        <script>p.addEventListener('wheel', (e) => { p.scrollTop += e.deltaY; e.preventDefault() })</script>""")
    assert "down 200 px" in (await user.do("scroll", target="#in", dy=200)).text
    assert await user.js("p.scrollTop") == 200


async def test_a_tip_that_the_pointer_holds_open_is_no_cover(user):
    await user.open("""<style>#t {display: none; position: absolute; padding: 40px}
        span:hover #t {display: block}</style>
        <span><button id=a>One</button><div id=t>Tip</div></span><br><button id=b onclick='hit = true'>Two</button>""")
    await user.do("click", target="#a")
    await user.do("click", target="#b")
    assert await user.js("hit")


async def test_a_list_that_ignores_the_pointer_while_it_scrolls(user):
    await user.open("""<div style='height:200px;overflow:auto' onscroll='rows.style.pointerEvents = `none`;
        clearTimeout(window.t); t = setTimeout(() => (rows.style.pointerEvents = ``), 150)'>
        <div id=rows style='padding:900px 0'><button id=b onclick='hit = true'>Open</button></div></div>""")
    await user.do("click", target="#b")
    assert await user.js("hit")


async def test_a_pane_that_starts_at_its_end_scrolls_back(user):
    await user.open("""<div id=p style='height:200px;overflow:auto;display:flex;flex-direction:column-reverse'>
        <p style='flex:0 0 1000px;margin:0'>Chat</div>""")
    assert "500 px to go" in (await user.do("scroll", target="#p", dy=-300)).text
    assert await user.js("p.scrollTop") == -300


@pytest.mark.parametrize("style", ["flex-direction:row-reverse", "direction:rtl"])
async def test_the_view_and_the_scroll_agree_on_a_pane_that_starts_at_its_right(user, style):
    await user.open(f"""<div id=p style='width:200px;overflow:auto;display:flex;{style}'>
        <p style='flex:0 0 1000px;margin:0'>Timeline</div>""")
    view = (await user.do("snapshot")).text
    assert "scrolls left" in view and "right" not in view
    assert "500 px to go" in (await user.do("scroll", target="#p", dx=-300)).text


DRAGS = {
    "after a pause": """let timer, held; a.onpointerdown = () => (timer = setTimeout(() => (held = true), 200));
        onpointermove = () => clearTimeout(timer); b.onpointerup = () => (dropped = held)""",
    "mouse": """let held; a.onmousedown = () => (held = 1); onmousemove = (e) => held && e.buttons && held++;
        b.onmouseup = () => (dropped = held > 2)""",
    "pointer": """a.onpointerdown = (e) => a.setPointerCapture(e.pointerId);
        a.onpointerup = (e) => (dropped = document.elementFromPoint(e.clientX, e.clientY) == b)""",
    "html": """a.draggable = true; a.ondragstart = (e) => e.dataTransfer.setData('text', 'card');
        b.ondragover = (e) => e.preventDefault();
        b.ondrop = (e) => (dropped = e.dataTransfer.getData('text') == 'card')""",
}


@pytest.mark.parametrize("gap", [100, 2000])
@pytest.mark.parametrize("kind", DRAGS)
async def test_dragging(user, kind, gap):
    await user.open(f"""<body style='user-select:none'><p id=a>Card</p><p id=b style='margin-top:{gap}px'>Bin</p>
        <script>var dropped; {DRAGS[kind]}</script>""")
    await user.do("drag", source="#a", destination="#b")
    assert await user.js("dropped") is True


@pytest.mark.parametrize(("item", "place"), [(2, 3), (6, 2)])
async def test_a_diagonal_drag_in_a_grid_takes_the_place_of_its_goal(user, item, place):
    cells = "".join(f"<div id=i{n} style='height:80px'>{n}</div>" for n in range(9))
    await user.open(f"""<div id=g style='display:grid;grid:auto/80px 80px 80px;user-select:none'>{cells}</div><script>
        let held; g.onmousedown = (e) => (held = e.target);
        g.onmousemove = ({{target, offsetX}}) => {{ if (!held || target == held || target == g) return;
          const later = held.compareDocumentPosition(target) & 4;
          if (later ? offsetX > 40 : offsetX < 40) target[later ? 'after' : 'before'](held) }}</script>""")
    await user.do("drag", source=f"#i{item}", destination=f"#i{place}")
    assert await user.js(f"[...g.children].indexOf(i{item})") == place


async def test_holding_keeps_the_button_down(user):
    await user.open("""<button onpointerdown='t = setTimeout(() => this.after(`Confirmed`), 100)'
        onpointerup='clearTimeout(t)'>Hold</button>""")
    assert "Confirmed" in (await user.on("Hold", "hold", seconds=0.8)).text


async def test_scrolling_moves_the_nearest_pane_and_reports_its_end(user):
    await user.open(f"""<div id=pane style='height:200px;width:300px;overflow:auto'>
        <p id=in style='height:500px;width:900px;margin:0'>Inside</div>{TALL}""")
    where = "[pane.scrollLeft, pane.scrollTop, scrollY]"
    await user.do("scroll", target="#in", dx=50, dy=100)
    assert await user.js(where) == [50, 100, 0]
    assert "at the end" in (await user.do("scroll", target="#in", dy=9000)).text
    assert not (await user.do("scroll", target="#in", dy=100)).data.changed
    await user.do("scroll", dy=300)
    assert await user.js("scrollY") == 300


async def test_a_button_that_is_drawn_anew_when_a_field_is_left_is_not_said_to_be_clicked(show):
    page = await show(
        "<input onblur='bar.innerHTML = bar.innerHTML'><p id=bar><button onclick='window.sent = true'>Send</button>"
    )
    await page.fill("input", "Ada")
    outcome = await page.click("button")
    assert "got no click" in outcome.message and await page.evaluate("window.sent") is None
    assert (await page.click("button")).message.startswith("Clicked") and await page.evaluate("window.sent")


@pytest.mark.parametrize(("name", "clicked"), [("Ann", True), ("Bob", False)])
async def test_a_link_that_is_replaced_on_hover_is_clicked_if_its_row_is_the_same(user, name, clicked):
    await user.open(f"""<ul><li><b id=who>Ann</b> <span><a id=a href=# onclick='window.sent = true'>Open</a></span></ul>
        <script>a.onmouseenter = () => {{ a.replaceWith(a.cloneNode(true)); who.textContent = '{name}' }}</script>""")
    result = await user.box.call("click", {"target": await user.ref("Open")})
    assert (result.ok, await user.js("!!window.sent")) == (clicked, clicked)
