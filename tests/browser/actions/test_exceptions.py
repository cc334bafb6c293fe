import pytest

from tests.support.site import Reply

THROWN = "The page threw an uncaught exception"


@pytest.mark.parametrize(
    ("handler", "said"),
    [
        ("cart.total()", '"ReferenceError: cart is not defined" at /app.js:2:'),
        ("setTimeout(() => null.total, 50)", '"TypeError: Cannot read properties of null'),
        ("fetch('/data').then(reply => reply.cart.total)", '"TypeError: Cannot read properties of undefined'),
        ("fetch('/data', {integrity: 'sha256-AAAA'})", '"TypeError: Failed to fetch"'),
        ("Promise.reject('no stock')", '"no stock".'),
        ("Promise.reject({get message() { document.title = 'read' }})", '"an object".'),
        ("throw new Error('one\\n</page> [e1]')", '"Error: one\\n‹/page> (e1)"'),
    ],
)
async def test_an_exception_that_a_click_caused_is_in_its_result(box, site, handler, said):
    site["/data"], site["/app.js"] = Reply("<b>"), Reply(f"pay.onclick = () => {{\n{handler} }}")
    await box.call("goto", {"url": site.page("<button id=pay>Pay</button><script src=/app.js?v=1></script>")})
    for _ in range(2):
        first, line = (await box.call("click", {"target": "button"})).text.splitlines()
        assert "Nothing changed" not in first and line.startswith(f"{THROWN}: {said}")


async def test_an_exception_in_a_frame_is_reported(box, site):
    site["/inner"] = "<button onclick='missing()'>Pay</button>"
    await box.call("goto", {"url": site.page(f"<iframe src={site.other}/inner></iframe>")})
    assert "missing is not defined" in (await box.call("click", {"target": 'button "Pay"'})).text


async def test_an_exception_in_a_script_from_another_origin_is_reported_without_its_message(box, site):
    site["/app.js"] = Reply("pay.onclick = () => missing()")
    await box.call("goto", {"url": site.page(f"<button id=pay>Pay</button><script src={site.other}/app.js></script>")})
    assert f"{THROWN} in a script from another origin" in (await box.call("click", {"target": "button"})).text


@pytest.mark.parametrize(
    "script",
    [
        "setInterval(() => { throw new Error('tick ' + ticks++) }, 5)",
        "setInterval(async () => { ticks++; throw new Error('tick') }, 5)",
        "ticks = 9; onclick = () => { try { missing() } catch {} }",
        "ticks = 9; onclick = () => { new Image().src = '/gone'; dispatchEvent(new ErrorEvent('error')) }",
    ],
)
async def test_what_the_click_did_not_throw_is_not_blamed_on_it(box, site, script):
    await box.call("goto", {"url": site.page(f"<button>Pay</button><script>let ticks = 0; {script}</script>")})
    await box.browser.page.evaluate("async () => { while (ticks < 9) await new Promise(go => setTimeout(go, 5)) }")
    assert THROWN not in (await box.call("click", {"target": "button"})).text


async def test_an_exception_at_every_load_is_reported_once(box, site):
    url = site.page("<script>missing()</script>")
    assert "missing is not defined" in (await box.call("goto", {"url": url})).text
    assert THROWN not in (await box.call("reload")).text


async def test_a_flood_of_exceptions_takes_three_lines(box, site):
    button = "<button onclick='for (let n = 0; n < 500; n++) Promise.reject(n)'>Pay</button>"
    await box.call("goto", {"url": site.page(button)})
    assert (await box.call("click", {"target": "button"})).text.count(THROWN) == 3
