"""Which fields of its own site a secret may go into."""

import pytest

from tests.support.acting import User
from tests.support.leaks import PASSWORD, TOKEN
from webhand import Secret, Toolbox, Totp

SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
SEARCH_BOXES = [
    "<input type=search>",
    "<input role=searchbox>",
    "<div role=search><p><input></div>",
    "<search><input></search>",
    "<input enterkeyhint=search>",
    "<input name=q>",
    "<input id=siteSearch>",
    "<input role=combobox placeholder='Search or jump to…'>",
    "<label>Suche <input></label>",
    "<form action='/catalog/search?all'><input></form>",
    "<form><input><button>Search</button></form>",
]
OTHER_FIELDS = [
    "<input name=research_id>",
    "<label>Search API key <input></label>",
    "<form action='/login?next=/search'><input><button>Next</button></form>",
]


@pytest.fixture
async def user(browser, site):
    secrets = {
        "password": Secret(PASSWORD, site.url),
        "token": Secret(TOKEN, site.url),
        "code": Totp(SEED, site.url),
        "free_password": Secret("any-place-4471", site.url, anywhere=True),
    }
    async with Toolbox(browser=browser, secrets=secrets) as box:
        yield User(box, site)


async def values(user):
    return await user.js("[...document.querySelectorAll('input,textarea')].map((field) => field.value)")


async def refusals(user, target, text):
    """What each way of entering text says."""
    said = [
        await user.fail("fill", target=target, value=text),
        await user.fail("fill_form", fields=[{"target": target, "value": text}]),
        await user.fail("type", target=target, text=text),
    ]
    await user.do("click", target=target)
    said.append(await user.fail("type", text=text))
    assert all("anywhere=True" in one for one in said), said
    return said


async def test_a_search_box_gets_no_secret_and_a_field_that_only_mentions_search_does(user):
    await user.open("".join(f"<div id=d{n}>{html}</div>" for n, html in enumerate(SEARCH_BOXES + OTHER_FIELDS)))
    for n in range(len(SEARCH_BOXES + OTHER_FIELDS)):
        await user.box.call("fill", {"target": f"#d{n} input", "value": "%token%"})
    assert await values(user) == [""] * len(SEARCH_BOXES) + [TOKEN] * len(OTHER_FIELDS)


@pytest.mark.parametrize(
    ("field", "text", "reason"),
    [
        ("<input id=f type=search>", "%code%", "search box"),
        ("<textarea id=f></textarea>", "%token%", "one-line"),
        ("<div id=f contenteditable></div>", "%token%", "one-line"),
        ("<input id=f>", "Mine is %token%", "whole value"),
        ("<input id=f type=password>", "%password%%password%", "whole value"),
        ("<input id=f aria-label=Password>", "%password%", "only into password fields"),
    ],
)
async def test_every_way_of_entering_refuses_and_says_why(user, field, text, reason):
    await user.open(field)
    assert all(reason in said for said in await refusals(user, "#f", text))
    assert await user.js("f.value ?? f.textContent") == ""


@pytest.mark.parametrize("kind", ["text", "email"])
async def test_a_secret_is_not_typed_after_other_text_but_may_replace_it(user, kind):
    await user.open(f"<input id=f type={kind} value=old>")
    assert "already holds text" in await user.fail("type", target="#f", text="%token%")
    assert "already holds text" in await user.fail("type", text="%token%")
    assert await values(user) == ["old"]
    await user.do("press", keys="Control+A")
    await user.do("type", text="%token%\n")
    assert await values(user) == [TOKEN]


@pytest.mark.parametrize("toggle", ["f.type = 'text'", "f.outerHTML = '<input id=f>'"])
async def test_a_password_field_that_was_uncovered_still_takes_the_password(user, toggle):
    await user.open(f'<input id=other><input id=f type=password><button onclick="{toggle}">Show</button>')
    await user.do("click", target="button")
    await user.do("fill", target="#f", value="%password%")
    await user.do("fill", target="#other", value="%token%")
    await user.fail("fill", target="#other", value="%password%")
    assert await values(user) == [TOKEN, PASSWORD]


async def test_a_prompt_takes_a_secret_only_as_its_whole_answer_and_no_password(user):
    await user.open("<button onclick='window.answer = prompt()'>Ask</button>")
    await user.do("click", target="button")
    for text in ("%password%", "Bearer %token%"):
        assert "anywhere=True" in await user.fail("dialog", accept=True, text=text)
    await user.do("dialog", accept=True, text="%token%")
    assert await user.js("answer") == TOKEN


async def test_anywhere_lifts_the_rules_for_fields_but_not_for_sites(user, site):
    await user.open("<input id=p type=password><input id=s type=search value='a '><textarea id=t></textarea>")
    await user.do("fill", target="#p", value="%free_password%")
    await user.do("type", target="#s", text="%free_password%")
    await user.do("fill", target="#t", value="[db]\nkey=%free_password%")
    assert await values(user) == ["any-place-4471", "a any-place-4471", "[db]\nkey=any-place-4471"]
    await user.do("goto", url=site.other)
    assert "only for" in await user.fail("fill", target="#p", value="%free_password%")
