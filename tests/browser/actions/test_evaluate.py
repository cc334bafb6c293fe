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
        "await Promise.all([1, 2].map(x => { return x * 2 }))": [2, 4],
        "const b = await Promise.resolve('a; return'); b": "a; return",
        "function f() { return 1 }; f()": 1,
        "async function g() { return 2 }\nawait g()": 2,
        "function h() { return 3 }\n(() => h() + 1)()": 4,
        "function named() { return 8 };": 8,
        "/* first */ {a: 1, b() {}} // last": {"a": 1},
        "{...{a: 1}}": {"a": 1},
        "{}": {},
        "if (await 1) { 'yes' } else { 'no' }": "yes",
        "for (const n of [1, 2]) if (await n > 1) return n": 2,
        "Math.round(-0.2)": 0,
        "2n ** 64n": 2**64,
    }
    assert {script: await page.evaluate(script) for script in scripts} == scripts
    assert await page.evaluate("(a, b) => [a, b.c]", "'); boom('", {"c": 1}) == ["'); boom('", 1]
    with pytest.raises(ActionError, match="TypeError"):
        await page.evaluate("async () => null.x")


async def test_a_script_runs_once_and_its_own_error_is_named(page):
    for failing in ("JSON.parse('{')", "eval('return')", "await 1, eval('a b')"):
        with pytest.raises(ActionError, match="SyntaxError"):
            await page.evaluate(f"window.runs = (window.runs ?? 0) + 1, {failing}")
    assert await page.evaluate("runs") == 3
    for broken in ("function () { 1 oops }", "let a; return 1 oops"):
        with pytest.raises(ActionError, match="oops"):
            await page.evaluate(broken)


async def test_a_scripts_names_do_not_clash_with_the_pages(show):
    page = await show("<script>const total = 1</script>")
    assert [await page.evaluate(script) for script in ("const total = await 2; total", "total")] == [2, 1]


@pytest.mark.parametrize(
    ("charset", "encoding"), [("utf8mb4", "utf-8"), ("hex", "utf-8"), ("undefined", "utf-8"), ("ISO-8859-1", "latin-1")]
)
async def test_a_response_in_an_unknown_charset_is_read_as_utf_8(show, site, charset, encoding):
    site["/api"] = Reply("café".encode(encoding), headers={"Content-Type": f"text/plain; charset={charset}"})
    assert (await (await show("Home")).fetch("/api")).text == "café"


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
