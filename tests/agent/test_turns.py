"""A turn of several calls: which of them run after a navigation, and which pages its results show."""

import pytest

from webhand import Agent
from webhand.testing import ScriptedModel, done

MENU = "<nav>" + " ".join(f"<a href=/part{n}>Department {n}</a>" for n in range(12)) + "</nav>"
NEWS = "".join(f"<p>Headline number {n}" for n in range(40))
LOG_IN, NEW_ORDER = ("click", {"target": 'link "Log in"'}), ("click", {"target": 'link "New order"'})


@pytest.fixture
def turn(browser, site):
    """Runs calls as one turn on the front page, and gives their results' texts."""
    site["/"] = "<a href=/home>Log in</a>"
    site["/home"] = f"<title>Home</title>{MENU}<p role=alert>Change your password</p>{NEWS}<a href=/new>New order</a>"
    site["/new"] = f"<title>Order</title>{MENU}<form action=/sent><label>Item <input name=item></label></form>"
    site["/sent"] = "<p>Thank you"

    async def turn(*calls):
        model = ScriptedModel(list(calls), done())
        result = await Agent(model, browser=browser).run("Order.", url=site.url)
        texts = [call.result.text for call in result.steps[0].calls]
        assert all(text in model.requests[1].last for text in texts)
        return texts

    return turn


@pytest.mark.parametrize(
    "fill",
    [
        ("fill", {"target": 'textbox "Item"', "value": "Mug"}),
        ("fill", {"target": "[name=item]", "value": "Mug"}),
        ("fill_form", {"fields": [{"target": 'textbox "Item"', "value": "Mug"}]}),
    ],
)
async def test_names_and_selectors_go_on_after_a_navigation_and_so_do_the_keys_after_them(turn, site, fill):
    await turn(LOG_IN, NEW_ORDER, fill, ("press", {"keys": "Enter"}))
    assert [request.query for request in site.seen("/sent")] == [{"item": "Mug"}]


@pytest.mark.parametrize("call", [("press", {"keys": "Enter"}), ("click", {"target": "20,15"})])
async def test_a_call_that_names_no_element_is_not_run_after_a_navigation(turn, site, call):
    texts = await turn(LOG_IN, call, NEW_ORDER)
    assert "Not run" in texts[1] and "Not run" in texts[2]
    assert not site.seen("/new") and not site.seen("/part0")


async def test_a_ref_goes_on_only_if_its_element_is_still_there(turn, site):
    assert "stale" in (await turn(LOG_IN, ("click", {"target": "e1"})))[1]


async def test_a_ref_outlasts_a_change_of_route(turn, site):
    site["/"] = """<button onclick="history.pushState(0, '', '/inbox')">Inbox</button><a href=/sent>Send</a>"""
    await turn(("click", {"target": "e1"}), ("click", {"target": "e2"}))
    assert site.seen("/sent")


async def test_a_page_passed_through_gives_its_title_and_alerts_and_its_menu_does_not_count_as_seen(turn):
    passed, last = await turn(LOG_IN, NEW_ORDER)
    assert "<page> Home" in passed and "Change your password" in passed
    assert "Headline" not in passed and "Department" not in passed
    assert 'link "Department 5"' in last and 'textbox "Item"' in last


async def test_a_page_that_the_turn_asked_for_is_shown(turn):
    passed, asked, last = await turn(LOG_IN, ("snapshot", {}), NEW_ORDER)
    assert "Headline" not in passed and "Headline number 30" in asked
    assert "12 as before" in last


async def test_after_a_dialog_that_was_passed_through_only_the_change_is_told(turn, site):
    site["/"] = f"""<button onclick=ask.showModal()>Delete</button><p id=state>Here</p>{NEWS}
        <dialog id=ask><p>For good?</p>
        <button onclick="ask.close(); state.textContent = 'Gone'">Yes</button></dialog>"""
    passed, last = await turn(("click", {"target": 'button "Delete"'}), ("click", {"target": 'button "Yes"'}))
    assert "For good?" in passed
    assert "+ Gone" in last and "Headline" not in last
