"""Roles and names, against Chromium's accessibility tree."""

import mimetypes
from pathlib import Path

import pytest

from tests.support.accessibility import Comparison, compare
from tests.support.fetch import pypi
from tests.support.site import Reply

DOCS = Path("/usr/share/doc/python3.11/html")  # Debian's python3.11-doc

HARD = """
<style>.pre::before{content:"Go "} .post::after{content:" now";display:block} .alt::before{content:"★" / "Star"}
.sr{position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)}
.attr::after{content:attr(data-n)}</style>
<button class=pre>home</button><button class=post>Buy</button><button class=alt></button>
<button class=attr data-n=3>Cart</button><a href=/a class=pre>back</a>
<button aria-label=Close>×</button><button aria-labelledby="a b">x</button><i id=a>First</i><i id=b hidden>Second</i>
<button id=self aria-labelledby="self a">Delete</button><button aria-labelledby=nowhere>Fallback</button>
<button><span aria-hidden=true>→</span> Next <span class=sr>page</span></button>
<button title=Tip></button><button><img alt=Print width=9 height=9></button>
<button><svg width=9 height=9><title>Share</title></svg></button>
<button><svg width=9 height=9 role=img aria-label=Like></svg>5</button>
<button style="text-transform:uppercase">shout</button> <a href=/b style="text-transform:capitalize">two words</a>
<a href=/c><div>Block</div><div>lines</div></a><a href=/d>Run<b>on</b><br>break</a>
<a href=/e><span style="display:inline-block">In</span><span style="display:inline-block">line</span></a>
<a href=/f title=Title>Text</a><a href=/g><span title=Inner></span>Outer</a><a href=/h>non&nbsp;breaking</a>
<a href=/i><span style="display:none">no</span><span style="visibility:hidden">no</span>yes</a>
<a href=/j role=button>As button</a><a href=/k role=none>Still link</a><a href=/l role="bogus tab">Second role</a>
<a onclick=1>Scripted</a>
<a href=/m role=doc-noteref>[1]</a><a href=/n><h3>Card</h3><p>Text</p><img alt=Pic width=9 height=9></a>
<a href=/o>soft<wbr>break</a><a href=/p><ul><li>One<li>Two</ul></a><a href=/q><q>Quoted</q></a>
<label>Around <input></label><label for=f>For</label><input id=f><label for=f>Again</label>
<label><input type=checkbox> Flash <input value=3 aria-label=count> times</label>
<label><input type=radio> Size <select aria-label=size><option>S<option selected>M</select></label>
<label>Pick <select><option>A</select></label><label>Note <textarea>text</textarea></label>
<input placeholder=Holder><input title=Titled placeholder=Other><input aria-label=Aria placeholder=Other>
<label for=h hidden>Hidden label</label><input id=h title=Backup><label for=s class=sr>Quiet</label>
<input id=s type=search>
<input type=submit><input type=reset><input type=button value=Plain><input type=image alt=Map width=20 height=20>
<label>Upload <input type=file></label><input type=file><input type=password aria-label=Password>
<input type=number aria-label=N><input type=range aria-label=R><input type=date aria-label=D>
<input type=time aria-label=T>
<input type=color aria-label=C><input type=month aria-label=M><input type=email aria-label=E>
<input list=l aria-label=Listed><datalist id=l><option>a</datalist>
<select multiple aria-label=Many><option>a</select><select size=3 aria-label=Tall><option>a</select>
<label>Labelled button <button>Inner</button></label><details><summary>More</summary>x</details>
<div role=checkbox aria-checked=true tabindex=0>Agree</div><div role=switch aria-checked=false>Dark</div>
<div role=tablist><div role=tab>One</div></div><ul role=listbox><li role=option>Apple</ul>
<ul role=menu><li role=menuitem>Open<ul role=menu><li role=menuitemradio>Recent</ul></ul>
<ul role=tree><li role=treeitem>Root<ul role=group><li role=treeitem>Leaf</ul></ul>
<div role=textbox contenteditable aria-placeholder=Write>x</div><div role=combobox tabindex=0 aria-label=Kind>A</div>
<div role=slider aria-valuenow=3 aria-label=Volume style="height:9px"></div>
<div><template shadowrootmode=open><button><slot></slot>!</button></template>Slotted</div>
<button style="display:contents">Boxless</button><svg width=60 height=20><a href=/s><text y=15>Drawn</text></a></svg>
<iframe srcdoc="<button>Framed</button>"></iframe>
"""


def serve(site, folder):
    for path in folder.rglob("*"):
        kind = {"Content-Type": mimetypes.guess_type(path)[0] or "text/plain"}
        site[f"/{path.relative_to(folder)}"] = lambda _, path=path, kind=kind: Reply(path.read_bytes(), headers=kind)


async def test_hard_names_are_those_of_the_accessibility_tree(show):
    report = await compare(await show(HARD))
    assert (report.different, report.missing) == ([], [])
    assert report.named > 65


async def test_the_comparison_notices_a_control_that_the_view_lacks(show, monkeypatch):
    page = await show("<button>Kept</button><button>Lost</button>")
    view = await page.snapshot()
    view.elements[1:] = []
    view.elements[0].name = "Other"

    async def snapshot(self, budget):
        return view

    monkeypatch.setattr(type(page), "snapshot", snapshot)
    report = await compare(page)
    assert (report.agreement, report.missing) == (0, [(page.url, "button", "Lost")])


async def test_names_agree_on_the_python_manual(browser, site):
    serve(site, DOCS)
    page, report = await browser.tab(), Comparison()
    for name in ("index", "search", "library/json", "tutorial/classes", "genindex-Q"):
        await page.goto(f"{site.url}/{name}.html")
        report += await compare(page)
    assert report.named > 400
    assert report.agreement >= 0.99, report.different
    assert report.missing == []


async def test_names_agree_on_miniwob(browser, site):
    folder = pypi("miniwob==1.1.0") / "miniwob" / "html"
    serve(site, folder)
    page, report = await browser.tab(), Comparison()
    for task in sorted((folder / "miniwob").glob("*.html"))[::8]:
        await page.goto(f"{site.url}/miniwob/{task.name}")
        await page.evaluate("Math.seedrandom('1'); core.EPISODE_MAX_TIME = 1e6; core.startEpisodeReal()")
        report += await compare(page)
    assert report.named > 15
    assert report.agreement >= 0.99, report.different
    assert report.missing == []


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ('<button><i class="fa fa-solid fa-trash" style="padding:5px"></i></button>', "trash"),
        ('<button><img src="/icons/gear.svg" width=9 height=9></button>', "gear"),
        ('<button id=close style="padding:9px"></button>', "close"),
        ('<button class=icon-button><i class="pi pi-cog pi-spin"></i></button>', "cog"),
        ('<button><svg width=9 height=9><use xlink:href="#bin"/></svg></button>', "bin"),
        ('<button id=":r5:" class="p-2 rounded hover:bg-gray-100"></button>', ""),
        ("<div><label>Age</label><div><div><div><div><input id=field_7></div></div></div></div></div>", "Age"),
        ("<p>Surname <input></p>", "Surname"),
        ("<p><input type=checkbox> Remember me</p>", "Remember me"),
    ],
)
async def test_a_control_with_no_name_gets_a_hint(show, html, name):
    assert [element.name for element in (await (await show(html)).snapshot()).elements] == [name]


async def test_generated_text_is_still_read_after_hundreds_of_names(show):
    style = '<style>@media screen { .new::after { content: " (new)" } }</style>'
    page = await show(style + "<a href=/a>Old</a> " * 600 + "<a href=/b class=new>Last</a>")
    assert (await page.snapshot(budget=None)).elements[-1].name == "Last (new)"


ICON = "<svg width=16 height=16 onclick=1 {}><rect width=16 height=16 /></svg>"
UUID = "ac6b5600-96c0-4e5b-9c1d-0f6d1a7b2c3d"


async def names_in(page):
    return [element.name for element in (await page.snapshot()).elements]


async def test_a_name_is_said_once_and_is_also_found_when_said_twice(show):
    page = await show("""<style>b::before {content: attr(data-text); display: block; height: 0; visibility: hidden}
        </style><a href=/a><b data-text=Code>Code</b> 3</a> <a href=/b><img alt=wiki width=9 height=9> Wiki</a>
        <a href=/c><img alt=Flag width=9 height=9> Bora Bora</a>""")
    assert await names_in(page) == ["Code 3", "Wiki", "Flag Bora Bora"]
    assert (await page.hover('link "Code Code 3"')).element.name == "Code 3"
    assert (await page.hover('link "wiki Wiki"')).element.name == "Wiki"


async def test_a_buttons_icon_has_no_ref_of_its_own(show):
    icon, close = ICON.format("data-icon=kit:save"), ICON.format("data-icon=kit:close")
    page = await show(f"<button title=Save>{icon}</button><button>{icon} Keep</button><button>Tab {close}</button>")
    assert await names_in(page) == ["Save", "Keep", "Tab", "close"]


async def test_generated_ids_style_classes_and_colour_codes_are_not_names(show):
    page = await show(f"""<div><input type=checkbox class=column-boolean id={UUID}></div>
        <button id=ember12 class="btn btn-sm undo"></button>
        <button style="background: #f00"><i class="fa fa-trash"></i></button>
        <svg><rect id={UUID} width=9 height=9 fill=#ebedf0 onclick=1 /></svg>""")
    assert await names_in(page) == ["", "undo", "trash", "rect"]


async def test_a_title_that_is_only_a_shortcut_gives_way_to_the_placeholder(show):
    page = await show(
        '<input title="[F]" placeholder=Search><input title="[Alt+G]"><input title=Town placeholder=Rome>'
    )
    assert await names_in(page) == ["Search", "[Alt+G]", "Town"]


async def test_a_field_in_a_cell_is_named_by_its_row_and_column(show):
    page = await show("""<table><tr><th><th>No.<th>Product<th>Active<th>Size
        <tr><td><input type=checkbox><td rowspan=2>1<td>Mug<td><input type=checkbox><td><select><option>S</select>
        <tr><td><td>Cup<td><input type=checkbox id=cup><td>Other <input></table>""")
    assert await names_in(page) == ["Mug", "Mug, Active", "Mug, Size", "Cup, Active", "Other"]
    await page.click('checkbox "Active" beside "Cup"')
    assert await page.evaluate("cup.checked")


async def test_an_action_names_an_icon_button_as_the_view_does(show):
    page = await show("<style>a::before { content: '\\f105' }</style><a role=button href=# title='Next page'></a>")
    assert 'button "Next page"' in (await page.snapshot()).text
    assert 'button "Next page"' in (await page.click("a")).message
