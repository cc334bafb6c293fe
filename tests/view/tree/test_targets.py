"""Named targets with `beside` and `inside`, judged by which element the page saw clicked."""

import pytest

from webhand.errors import ActionError, LivePageNeededError, StaleRefError, TargetNotFoundError
from webhand.view.named_target import NamedTarget

NAMES = ["Blue mug XL", "Blue mug", "Anna", 'The "Ann"']
BUTTON = "<button onclick='window.hit={1}'>Remove</button>"
SHAPES = {
    "table": ("<table>", f"<tr><td>€5<td>{{0}}<td><ul><li><a href=#>Edit</a><li>{BUTTON}</ul>"),
    "list": ("<ul>", f"<li>{{0}} {BUTTON}"),
    "spans": ("<ul>", f"<li><span>{{0}}</span> <span>€5</span> {BUTTON}"),
    "words": ("<ul>", f"<li>{{0}}, €5 {BUTTON}"),
    "cards": ("<div>", f"<div><h3>{{0}}</h3><div><span>€5</span>{BUTTON}</div></div>"),
    "grid": ("<div style='display:grid;grid-template-columns:1fr 1fr 1fr'>", f"<div>{{0}}</div><div>€5</div>{BUTTON}"),
    "lines": ("<div>", f"{{0}} {BUTTON}<br>"),
    "fields": ("<table>", f"<tr><td><input value='{{0}}'><td>{BUTTON}"),
}


def listing(shape, names=NAMES):
    start, row = SHAPES[shape]
    return "<meta charset=utf-8><h1>Cart</h1>" + start + "".join(row.format(name, at) for at, name in enumerate(names))


@pytest.mark.parametrize("shape", SHAPES)
async def test_beside_picks_the_row_and_a_durable_target_finds_it_again(show, shape):
    page = await show(listing(shape))
    await page.click('button "Remove" beside "Blue mug"')
    assert await page.evaluate("hit") == 1
    assert not await page.exists('button "Remove" beside "Cart"')
    tree = await page.tree()
    for name, button in zip(NAMES, tree.query("button", "Remove"), strict=True):
        target = tree.durable_target(button.ref)
        assert target.beside.startswith(name) and tree.element(str(target)).ref == button.ref


@pytest.mark.parametrize("names", [["Blue mug XL", "Anna"], ["Blue mug XL"]])
@pytest.mark.parametrize("shape", SHAPES)
async def test_a_longer_name_is_another_row(show, shape, names):
    page = await show(listing(shape, names))
    assert not await page.exists('button "Remove" beside "Ann"')
    with pytest.raises(TargetNotFoundError, match='nearest: "Blue mug XL'):
        await page.click('button "Remove" beside "Blue mug"')


async def test_a_lone_control_goes_by_its_own_row(show):
    page = await show("<table><tr><td>€5<td>Lamp<td><tr><td>€7<td><a href=/d>Desk</a><td><button>Pay</button></table>")
    assert not await page.exists('button "Pay" beside "Lamp"')
    tree = await page.tree()
    assert str(tree.durable_target(tree.element('"Pay"').ref)) == 'button "Pay" beside "Desk"'
    assert str(tree.durable_target(tree.element('link "Desk"').ref)) == 'link "Desk"'


async def test_a_durable_target_passes_over_what_other_rows_say_too(show):
    row = "<tr><td><a href=/e{0}>Edit</a><td>Pending<td>€{0}<td>{1}<td>{2}"
    page = await show("<table>" + row.format(5, "Ann", "<button>Ship</button>") + row.format(7, "Bo", ""))
    tree = await page.tree()
    assert tree.durable_target(tree.element('"Ship"').ref).beside == "Ann"


async def test_a_cards_picture_and_title_are_one_link(show, site):
    card = "<li><a href=/{0}><img alt={0} width=30 height=30></a><h3><a href=/{0}>{0}</a></h3>"
    page = await show("<ul>" + card.format("Lamp") + card.format("Desk"))
    tree = await page.tree()
    assert [str(tree.durable_target(link.ref)) for link in tree.query("link", "Desk")] == ['link "Desk"'] * 2
    await page.click('link "Desk"')
    assert site.seen("/Desk")


async def test_words_within_a_line(show):
    page = await show(
        "<p>Order 1042 by Ann on Monday <button>Ship</button><p>Order 10421 by Ann Lee <button>Ship</button>"
    )
    first = (await page.query(role="button"))[0]
    for words in ("1042", "Ann", "Order 1042"):
        assert (await page.element(f'button "Ship" beside "{words}"')).ref == first.ref


async def test_errors_say_what_there_is(show):
    page = await show(listing("list"))
    with pytest.raises(ActionError, match=r'4 elements match.*\[e\d+\] button "Remove" beside "Blue mug XL"'):
        await page.click('button "Remove"')
    with pytest.raises(TargetNotFoundError, match='nearest: button "Remove"'):
        await page.click('button "Remov"')
    with pytest.raises(LivePageNeededError):
        (await page.tree()).matches("#cart")


async def test_an_exact_name_comes_before_a_loose_one(show):
    page = await show("<label>E-mail *<input></label><button>save</button><button>Save</button>")
    assert (await page.element('textbox "e-mail"')).name == "E-mail *"
    assert (await page.element('button "Save"')).name == "Save"
    assert not await page.exists('textbox "mail"')


@pytest.mark.parametrize("shape", ["table", "cards", "grid"])
async def test_a_row_is_a_target(show, shape):
    page = await show(listing(shape))
    row = (await page.rows())[2]
    await page.click(NamedTarget("button", "Remove", inside=row.ref))
    assert await page.evaluate("hit") == 2
    assert [button.text for button in await page.query(role="button", inside=row)] == ["Remove"]
    assert len(await page.query("button", inside=row)) == 1
    assert "Anna" in await page.text(row)


async def test_a_row_that_the_page_reuses_is_stale(show):
    page = await show(listing("spans"))
    row = (await page.rows())[0]
    await page.evaluate("document.querySelector('span').textContent = 'Green lamp'")
    with pytest.raises(StaleRefError):
        await page.click(f'button "Remove" inside {row.ref}')
    assert not await page.exists(row)


async def test_inside_a_named_part(show):
    page = await show(
        "".join(f"<fieldset><legend>{part}</legend><label>City <input id={part}></label></fieldset>" for part in "AB")
    )
    await page.fill('textbox "City" inside group "B"', "Oslo")
    assert await page.evaluate("[A.value, B.value]") == ["", "Oslo"]
    assert not await page.exists('textbox "City" inside dialog "B"')


async def test_a_tree_has_the_views_controls_and_leaves_its_refs_short(show):
    page = await show(
        listing("table")
        + "</table><label><input type=checkbox hidden>Gift</label><iframe srcdoc='<a href=/x>In</a>'></iframe>"
    )
    tree = await page.tree()
    controls = [node.control for node in tree.nodes if node.control]
    assert controls == (await page.snapshot(budget=None)).elements
    assert [control.ref for control in controls] == [f"e{n + 1}" for n in range(len(controls))]
