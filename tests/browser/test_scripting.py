import pytest

from tests.support.site import Reply
from webhand import Toolbox
from webhand.errors import ActionError

STRICT = "default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'"


@pytest.fixture(params=["", STRICT], ids=["plain", "strict"])
async def page(request, show):
    headers = {"Content-Security-Policy": request.param, "Set-Cookie": "who=ada; HttpOnly"}
    return await show(Reply("<title>Shop</title><input>", headers=headers))


async def test_expressions_functions_and_statements(page):
    scripts = {
        "document.title": "Shop",
        "{a: [1, null]}": {"a": [1, None]},
        "Promise.resolve(2)": 2,
        "await Promise.resolve(3)": 3,
        "const a = 2; a * 2": 4,
        "const a = 5; return a": 5,
        "function () { return 6 }": 6,
        "async () => 7 // seven": 7,
        "new Date(0)": "1970-01-01T00:00:00.000Z",
        "undefined": None,
    }
    assert {script: await page.evaluate(script) for script in scripts} == scripts
    assert await page.evaluate("(a, b) => [a, b.c]", "'); boom('", {"c": 1}) == ["'); boom('", 1]
    with pytest.raises(ActionError, match="TypeError"):
        await page.evaluate("async () => null.x")


async def test_fetch_goes_as_the_user(page, site):
    site["/api"] = lambda request: Reply(request.body, 201)
    response = await page.fetch("/api", method="POST", json={"id": "é"})
    assert (response.status, response.json()) == (201, {"id": "é"})
    assert site.seen("/api")[0].headers["cookie"] == "who=ada"
    assert (await page.fetch("/api", method="PUT", data=bytes(range(256)))).body == bytes(range(256))
    assert not (await page.fetch("/missing")).ok


async def test_actions_and_the_evaluate_tool_work_too(page, browser):
    async with Toolbox(browser=browser, allow_javascript=True) as box:
        await box.call("fill", {"target": "input", "value": "Ada"})
        assert (await box.call("evaluate", {"script": "document.querySelector('input').value"})).data == "Ada"
