"""What a model's flow must be like to be saved."""

import pytest

from tests.flows.test_meaning import click, fill, form, script
from webhand import Agent, Secret, tool
from webhand.errors import UsageError
from webhand.testing import done

NAME, SAVE, EXPECT = (
    """fill('textbox "Name"', variables["name"])\n""",
    """click('button "Save"')\n""",
    'expect("Saved")',
)
TURNS = [fill('textbox "Name"', "%name%"), click('button "Save"'), done()]


@pytest.fixture
def options(site):
    site["/save"], site["/help"], site["/delete"] = "Saved", "Some help", "Deleted"
    page = f"""<p>Your code is K-4821</p><a href=/help>Help</a><details><summary>More</summary>Nothing</details>
        <button onclick="cart.textContent++">Add to cart</button><span id=cart>0</span>
        {form("/save", "Save", "Name", "Code")}{form("/delete", "Delete")}"""
    return {"url": site.page(page), "variables": {"name": "Ada"}}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (NAME + "clik('x')", "Line 2: There is no name 'clik'"),
        (NAME + "if", "Line 2: SyntaxError"),
        (NAME + SAVE + EXPECT + "\nif False: click('e3')", "Line 4: 'e3' is a ref or a point"),
        (NAME + "click('10,20')", "is a ref or a point"),
        (NAME, """The flow ends, but the run first did click('button "Save"')"""),
        ("variables['name']\n" + SAVE + EXPECT, """the run first did fill('textbox "Name"', 'Ada')"""),
        (NAME + """click('button "Delete"')""", "which the run did not do here"),
        (NAME + SAVE + SAVE + EXPECT, "Line 3: Nothing matches"),
        (NAME + SAVE + 'expect("Stored")', 'but the page says "Saved"'),
        (
            NAME + "try:\n    click('button \"Delete\"')\nexcept Exception:\n    pass\n" + SAVE + EXPECT,
            "did not do here",
        ),
        ("""n = "Ada"\nvariables["name"]\nfill('textbox "Name"', n)\n""" + SAVE + EXPECT, 'Line 1: "Ada" fixes'),
        (NAME + SAVE + EXPECT + '\ndone("Ada is in.")', 'Line 4: "Ada is in." fixes'),
        (NAME + SAVE + EXPECT + '\ndone("No.", success=False)', "The flow gives up"),
    ],
)
async def test_a_flow_is_refused_with_its_reason_and_the_model_may_try_again(flows, site, options, code, reason):
    said = await flows.refusals("Save %name%.", *TURNS, codes=[code, NAME + SAVE + EXPECT], **options)
    assert reason in said[0] and said[1] == "Accepted."
    assert len(site.seen("/save")) == 1 and not site.seen("/delete")


async def test_after_three_refusals_the_run_has_still_succeeded(flows, options):
    result = await flows.run(
        "Save %name%.", *TURNS, "Here you are.", click("e1"), ("save_flow", {"code": NAME}), **options
    )
    assert result.success and "refused 3 times" in result.flow_error and not flows.path.exists()
    assert result.to_dict()["flow_error"] == result.flow_error


async def test_a_model_that_fails_at_the_last_turn_does_not_fail_the_run(flows, options):
    result = await flows.run("Save %name%.", *TURNS, **options)
    assert (result.success, result.output) == (True, "Done.") and "only 3 turns" in result.flow_error


async def test_a_full_disk_does_not_lose_the_result(flows, options, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("webhand.storage.os.fsync", full)
    result = await flows.run("Save %name%.", *TURNS, ("save_flow", {"code": NAME + SAVE + EXPECT}), **options)
    assert result.success and "No space left" in result.flow_error and not list(flows.path.parent.glob("*.py"))


async def test_the_model_hears_from_the_start_that_it_is_recorded(flows, options):
    await flows.record("Save %name%.", *TURNS, code=NAME + SAVE + EXPECT, **options)
    first = flows.model.requests[0]
    assert "being recorded" in first.system and '%name% = "Ada"' in first.system and "save_flow" not in first.tools
    assert "Save Ada." in first.last and "Save %name%." in first.last


async def test_the_embedded_model_is_refused_before_the_run_starts(browser, site, tmp_path):
    with pytest.raises(UsageError, match="embedded model cannot write a flow"):
        await Agent("local", browser=browser).run("Look.", url=site.page("Hi"), flow=tmp_path / "job.py")
    assert not site.requests


async def test_detours_may_be_left_out(flows, options):
    detours = [
        click('link "Help"'),
        ("back", {}),
        click('"More"'),
        click('link "Nowhere"'),
        fill('textbox "Name"', "Eda"),
    ]
    await flows.record("Save %name%.", *detours, *TURNS, code=NAME + SAVE + EXPECT, **options)


async def test_a_change_that_only_the_page_keeps_may_not_be_left_out(flows, options):
    add = """click('button "Add to cart"')\n"""
    turns = [click('button "Add to cart"'), click('button "Add to cart"'), done()]
    said = await flows.refusals("Add two.", *turns, codes=[add, add * 3, add * 2], url=options["url"])
    assert "Keep that step" in said[0] and "did not do here" in said[1] and said[2] == "Accepted."


async def test_a_form_that_was_refused_and_corrected_is_sent_once(flows, site):
    def save(request):
        name, mail = request.form["name"], request.form["mail"]
        return (
            "Saved"
            if "@" in mail
            else "Bad address"
            + form("/save", "Save", "Name", "Mail")
            .replace("name=name", f"name=name value={name}")
            .replace("name=mail", f"name=mail value={mail}")
        )

    site["/save"] = save
    turns = [TURNS[0], fill('textbox "Mail"', "ada"), TURNS[1], fill('textbox "Mail"', "%mail%"), *TURNS[1:]]
    code = NAME + """fill('textbox "Mail"', variables["mail"])\n""" + SAVE + EXPECT
    url, variables = site.page(form("/save", "Save", "Name", "Mail")), {"name": "Ada", "mail": "ada@example.com"}
    await flows.record("Save %name% with %mail%.", *turns, code=code, url=url, variables=variables)


async def test_of_two_records_neither_may_be_left_out(flows, site):
    site["/"] = lambda request: f"Saved {request.form.get('name', 'nobody')}" + form("/", "Save", "Name")
    turns = [fill('textbox "Name"', "Ada"), TURNS[1], fill('textbox "Name"', "Bo"), *TURNS[1:]]
    one = """fill('textbox "Name"', "Bo")\n""" + SAVE + 'expect("Saved Bo")'
    said = await flows.refusals("Save Ada and Bo.", *turns, codes=[one], url=site.url)
    assert "did not do here" in said[0]


async def test_what_was_read_from_a_page_or_a_tool_may_not_be_typed_as_fixed_text(flows, options):
    @tool(read_only=True)
    def owner() -> str:
        """The owner's name."""
        return "Grace Hopper"

    flows.options = {"tools": [owner]}
    turns = [("owner", {}), fill('textbox "Name"', "Grace Hopper"), fill('textbox "Code"', "K-4821"), *TURNS[1:]]
    code = """fill('textbox "Name"', {})\nfill('textbox "Code"', {})\n""" + SAVE + EXPECT
    read = r"re.findall(r'K-\d+', text())[0]"
    codes = [code.format("'Grace Hopper'", read), code.format("owner()", "'K-4821'"), code.format("owner()", read)]
    said = await flows.refusals("Save the owner with the code.", *turns, codes=codes, url=options["url"])
    assert '"Grace Hopper" is typed as fixed' in said[0] and '"K-4821" is typed' in said[1] and said[2] == "Accepted."


async def test_the_tasks_words_and_a_fields_options_may_be_fixed(flows, site):
    site["/save"] = "Saved"
    url = site.page("""<p>Urgent cases first</p><form method=post action=/save><input aria-label=Title>
        <select aria-label=Team><option>Sales<option>Support</select><label><input type=checkbox>Notify</label>
        <button>Save</button></form>""")
    turns = [
        fill('textbox "Title"', "Urgent"),
        fill('combobox "Team"', "Support"),
        click('checkbox "Notify"'),
        *TURNS[1:],
    ]
    code = """fill_form({'checkbox "Notify"': True, 'textbox "Title"': "Urgent"})
select('combobox "Team"', "Support")\n"""
    await flows.record("Open a case called Urgent for the help desk.", *turns, code=code + SAVE + EXPECT, url=url)
    assert """fill('checkbox "Notify"', True)""" in flows.draft


async def test_a_login_stays_a_placeholder_and_is_no_write_to_confirm(flows, site):
    site["/in"] = "Welcome"
    url = site.page(
        "<form method=post action=/in><input aria-label=Password type=password name=p><button>Go</button></form>"
    )
    flows.options = {"secrets": {"password": Secret("hunter2-xyz")}}
    code = """fill('textbox "Password"', "%password%")\nclick('button "Go"')\nexpect("Welcome", timeout=0)"""
    await flows.record("Log in.", script(code), done(), code=code, url=url)
    assert "hunter2" not in flows.path.read_text()
    site["/in"] = "Down for repairs"
    result = await flows.replay()
    assert not (result.success or result.unconfirmed) and site.seen("/in")[-1].form == {"p": "hunter2-xyz"}
    flows.options = {}
    with pytest.raises(UsageError, match="needs the secret password"):
        await flows.replay()


async def test_free_writing_is_left_to_extract(flows, site):
    site["/save"] = "Saved"
    url = site.page("<p>My parcel is late</p>" + form("/save", "Save", "Reply"))
    code = """fill('textbox "Reply"', extract("Write a reply"))\n""" + SAVE + EXPECT
    turns = [fill('textbox "Reply"', "We are sorry about that."), *TURNS[1:], ("save_flow", {"code": code})]
    result = await flows.run("Reply.", *turns, ("answer", {"value": "Our apologies for the delay."}), url=url)
    assert result.flow_error is None
    result = await flows.run("Reply.", ("answer", {"value": "It is on its way."}))
    assert result.success and site.seen("/save")[-1].form == {"reply": "It is on its way."}


async def test_a_dialog_and_a_new_tab_are_rehearsed(flows, site):
    site["/delete"], site["/terms"] = "Deleted", "Terms"
    url = site.page("""<a href=/terms target=_blank>Terms</a>
        <form method=post action=/delete onsubmit="return confirm('Sure?')"><button>Delete</button></form>""")

    def save(seen):
        return "save_flow", {"code": flows.draft.replace("done(", 'expect("Deleted")\ndone(')}

    turns = [click('link "Terms"'), ("switch_tab", {"tab": 1}), click('button "Delete"'), ("dialog", {"accept": True})]
    assert (await flows.run("Delete it.", *turns, done(), save, url=url)).flow_error is None
    assert (await flows.replay()).success and len(site.seen("/delete")) == 2


async def test_a_word_that_only_reports_the_write_may_be_returned(flows, site, options):
    site["/save"] = "Saved Ada"
    code = NAME + SAVE + 'expect(variables["name"])\ndone("Saved")'
    await flows.record("Enter %name%.", *TURNS, code=code, **options)


async def test_a_list_that_is_paged_in_place_is_rehearsed_after_the_model_has_tried_it(flows, site):
    url = site.page("""<table id=t></table><button id=b onclick="show(++n)">Next</button><p id=clock></p><script>
        let n = 0; setInterval(() => clock.textContent = Date.now(), 50);
        const show = () => { b.hidden = n == 2; t.innerHTML = `<tr><th>Id<th>N<tr><td>a${n}<td>1<tr><td>b${n}<td>2` };
        show()</script>""")
    code = """ids = []
while True:
    ids += [row["Id"] for row in rows()]
    if not exists('button "Next"'):
        break
    click('button "Next"')
done(ids)"""
    turns = [click('button "Next"'), ("reload", {}), script(code)]
    await flows.record("List the ids.", *turns, code=code, url=url, output=list[str])


async def test_act_stands_for_the_steps_on_one_page(flows, site, options):
    code = "act(f\"Enter the name {variables['name']}\")\n" + SAVE + EXPECT
    await flows.record("Save %name%.", *TURNS, code=code, **options)


async def test_a_search_may_become_its_address_and_a_mistyped_one_may_be_left_out(flows, site):
    box = "<form action=/find><input aria-label=Search name=q></form>"
    site["/find"] = lambda request: f"{box}<p>Hits: {len(request.query['q'])}"
    enter, read = ("press", {"keys": "Enter"}), '\ndone(int(text().split("Hits: ")[1]))'
    turns = [fill('textbox "Search"', "lmp"), enter, fill('textbox "Search"', "lamp"), enter, done(4)]
    options = {"url": site.page(box), "variables": {"word": "lamp"}, "output": int}
    for code in ("""fill('textbox "Search"', "%word%")\npress("Enter")""", f'goto("{site.url}/find?q=%word%")'):
        flows.path.unlink(missing_ok=True)
        await flows.record("Count the hits for %word%.", *turns, code=code + read, **options)
        assert (await flows.replay(variables={"word": "a & b"}, output=int)).output == 5


async def test_a_session_that_has_expired_becomes_a_branch(flows, site):
    session = []
    site["/"] = lambda _: form("/save", "Save", "Name") if session else login
    login = "<form method=post action=/login><input aria-label=Password type=password><button>Log in</button></form>"
    site["/login"], site["/save"] = lambda _: session.append(1) or form("/save", "Save", "Name"), "Saved"
    flows.options = {"secrets": {"password": "hunter2-xyz"}}
    flows.write("Save %name%.", site.url, NAME + SAVE + EXPECT)
    log_in = [fill('textbox "Password"', "%password%"), click('button "Log in"')]
    branch = """if exists('button "Log in"'):\n    fill('textbox "Password"', "%password%")\n    press("Enter")\n"""
    codes = [
        branch + NAME + SAVE + EXPECT,
        branch.replace('press("Enter")', "click('button \"Log in\"')") + NAME + SAVE + EXPECT,
    ]
    result = await flows.run(
        "Save %name%.", *log_in, *TURNS, *(("save_flow", {"code": code}) for code in codes), variables={"name": "Ada"}
    )
    assert result.flow_error is None and """went on with: click('button "Log in"')""" in flows.model.requests[-1].last
    assert (await flows.replay(variables={"name": "Bo"})).success and site.seen("/save")[-1].form == {"name": "Bo"}


async def test_an_intricate_selector_is_rehearsed_only_if_the_run_used_it(flows, options):
    code = "if exists('{}'):\n    fill('[name=name]', variables['name'])\n" + SAVE + EXPECT
    codes = [code.format("input:enabled"), code.format("[name=name]")]
    said = await flows.refusals("Save %name%.", fill("[name=name]", "Ada"), *TURNS[1:], codes=codes, **options)
    assert "a rehearsal cannot" in said[0] and said[1] == "Accepted."


async def test_a_simple_selector_is_rehearsed_on_the_recorded_page(flows, site):
    site["/a"] = "<p id=size>Size: <b class='n big'>12</b>"
    url = site.page("<div id=files><ul><li class=pdf><a class='file new' href=/a>A</a><li><a href=/b>B</a></ul></div>")
    code = """assert len(query("#files a")) == 2 and not exists("div > a")
click("li.pdf > a.file")
done(int(text("#size b.n")))"""
    await flows.record("Give the size.", click('link "A"'), done(12), code=code, url=url, output=int)
