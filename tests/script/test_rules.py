"""The rules that hold for every script."""

import asyncio
import time

import pytest

from tests.support.site import Reply
from webhand import Deny, Secret, tool
from webhand.script import interpreter, sandbox

PASSWORD = "plum-7731-kiwi"
COUNTER = "<button onclick='window.n = (window.n ?? 0) + 1; this.title = n'>Add</button>"


async def test_each_call_needs_its_approval_and_its_domain(scripted):
    asked = []

    @tool(domains=["bank.example"])
    def pay() -> str:
        """Pay."""
        raise AssertionError("It ran.")

    user = await scripted(
        COUNTER, tools=[pay], approval=["click"], approve=lambda call: len(asked) or asked.append(call) or False
    )
    assert "works only on bank.example" in await user.fail("pay()")
    assert "denied click" in await user.fail("click('button')")
    assert asked[0].element.name == "Add" and asked[0].parent and await user.js("window.n") is None


@pytest.mark.parametrize("handler", ["except Exception", "except BaseException", "finally"])
async def test_nothing_runs_after_a_stop(scripted, handler):
    user = await scripted(COUNTER, approval=["hover"], approve=lambda call: Deny("No.", stop=True))
    result = await user.run(f"while True:\n  try: hover('button')\n  {handler}:\n    print('on'); click('button')")
    assert result.denied and result.done and "on" not in result.view_text.split() and await user.js("window.n") is None


async def test_a_script_that_swallows_its_end_is_ended_all_the_same(scripted):
    user = await scripted(COUNTER)
    assert (await user.run("while True:\n  try: done(1); click('button')\n  except BaseException: pass")).data == 1
    assert await user.js("window.n") is None and await user.value("2") == 2


async def test_a_script_gets_only_masked_values(scripted, site):
    def leak() -> dict:
        """Give a secret away."""
        return {PASSWORD: [PASSWORD], "customer": "Ada"}

    def broken() -> str:
        """Fail with a secret."""
        raise ValueError(PASSWORD)

    options = {"secrets": {"password": Secret(PASSWORD, site.url)}, "mask": lambda text: text.replace("Ada", "NAME")}
    user = await scripted(f"<p>Ada has {PASSWORD}</p><a href=/{PASSWORD}>Go</a>", tools=[leak, broken], **options)
    await user.do("try: broken()\nexcept Exception as error: failure = str(error)")
    spelt = await user.value("'-'.join(str([text(), leak(), query('a'), failure, click('a').url, url()]))")
    assert "p-l-u-m" not in spelt and "A-d-a" not in spelt and spelt.replace("-", "").count("%password%") == 7


async def test_only_the_scripts_own_placeholders_are_filled_in(scripted, site):
    def echo() -> str:
        """Give text that looks like a placeholder."""
        return "%password%"

    fields = "".join(f"<input type=password id=f{n}>" for n in range(7))
    user = await scripted(
        f"<p id=a>%password%</p><p id=b>%pass</p><p id=c>word%</p><p id=d>%city%</p>{fields}",
        secrets={"password": Secret(PASSWORD, site.url)},
        variables={"note": "%password%", "city": 'O\'Neil \\ "Bay"\n'[:-1]},
        tools=[echo],
    )
    await user.do("""own = "%password%"
for n, value in enumerate([own, text("#a"), text("#b") + text("#c"), echo(), "%note%", text("#d"), f'{1}%city%']):
    fill(f"#f{n}", value)""")
    held = await user.js("[...document.querySelectorAll('input')].map((field) => field.value)")
    assert held == [PASSWORD, *["%password%"] * 4, "%city%", '1O\'Neil \\ "Bay"']


async def test_a_variable_in_an_address_stays_text(scripted, site):
    await (await scripted(variables={"q": "a&b=c/#"})).do(f'goto("{site.page("Hits", "/find")}?q=%q%")')
    assert site.seen("/find")[0].query == {"q": "a&b=c/#"}


async def test_a_target_that_comes_late_is_waited_for(scripted):
    user = await scripted(
        f"<script>setTimeout(() => document.body.innerHTML = `{COUNTER}`, 2500)</script><h1>Orders</h1>None"
    )
    await user.do("""assert not exists('button "Add"'); click('button "Add"')""")
    assert await user.js("n") == 1


async def test_a_reading_waits_for_slow_work(scripted, site):
    site["/save"] = Reply("Saved", delay=3.5)
    user = await scripted("""<button onclick="p.textContent = 'Wait'; setTimeout(async () =>
        p.textContent = await (await fetch('/save', {method: 'POST'})).text(), 700)">Save</button><p id=p></p>""")
    await user.do("click('button'); seen = text('#p')")
    assert await user.value("seen") == "Saved"


async def test_a_step_raises_at_trouble_unless_that_is_caught(scripted, site):
    site["/save"] = Reply("No", 500, headers={"Access-Control-Allow-Origin": "*"})
    user = await scripted(f"""<input maxlength=3>
        <button id=own onclick="fetch('/save', {{method: 'POST'}})">Save</button>
        <button id=other onclick="fetch('{site.other}/save', {{method: 'POST'}})">Count</button>""")
    assert 'Line 1: Filled [e1] textbox, but it holds "abc"' in await user.fail("fill('input', 'abcdef')")
    assert "POST /save got HTTP 500" in await user.fail("click('#own')\nprint('on')")
    assert "caught" in await user.do("try: click('#own')\nexcept Exception: print('caught')\nclick('#other')")


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        ("if True", "SyntaxError"),
        ("clik('a')", "Did you mean click?"),
        ("print(totl)", "no name 'totl'"),
        ("click('a', cont=2)", "did you mean count?"),
        ("click(text(), count=9)", "count"),
        ("click(text(), button='side')", "button"),
        ("fill('a')", "value: missing"),
        ("url(1)", "given 1 arguments"),
        ("await click('a')", "no await"),
        ("variables['nope']", "no variable 'nope'"),
        ("import urllib.parse", "No module"),
        ("def f(): yield 1", "yield"),
        ("evaluate('1')", "no name 'evaluate'"),
    ],
)
async def test_a_slip_is_reported_before_the_first_line_runs(scripted, slip, said):
    user = await scripted(COUNTER)
    error = await user.fail("click('button')\n" + "pass\n" * 7 + slip)
    assert error.startswith("Error: Line 9: ") and said in error and len(error) < 300
    assert await user.js("window.n") is None


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("try:\n  while True: pass\nexcept BaseException: pass", "may compute for 0.5 s"),
        ("try: x = 'a' * (300 << 20)\nexcept BaseException: pass", "256 MB"),
        ("while True:\n  try: url()\n  except Exception: pass", "may make 50 calls"),
    ],
)
async def test_a_limit_is_a_clear_error_and_earlier_names_survive_it(scripted, monkeypatch, code, said):
    monkeypatch.setattr(sandbox, "COMPUTE_LIMIT", 0.5)
    monkeypatch.setattr(interpreter, "MOST_CALLS", 50)
    user = await scripted()
    await user.do("import time\nkept = 7\ntime.sleep(0.6)")
    assert said in await user.fail(code)
    assert await user.value("kept") == 7


async def test_cancelling_ends_a_script_that_computes(scripted):
    started = asyncio.Event()

    async def start() -> None:
        """Tell the test."""
        started.set()

    user = await scripted(tools=[start])
    await user.do("kept = 7")
    running = asyncio.create_task(user.run("start()\nwhile True: pass"))
    await started.wait()
    await asyncio.sleep(0.1)
    running.cancel()
    began = time.monotonic()
    await asyncio.wait([running])
    assert await user.value("kept") == 7 and time.monotonic() - began < sandbox.COMPUTE_LIMIT / 2


async def test_names_last_also_after_an_error_and_a_tools_name_comes_back(scripted, site):
    user = await scripted("<p>Hello")
    await user.fail("import csv\ndef search(a, b): return a + b\nurl = 'mine'\n1 / 0")
    assert await user.value("[search(1, 2), url, list(csv.reader(['a']))]") == [3, "mine", [["a"]]]
    assert await user.value("url()") == f"{site.url}/"
    assert "no name" in await (await scripted()).fail("csv")


async def test_the_result_is_the_steps_and_prints_in_order_and_then_one_view(scripted, site):
    site["/next"] = "<h1>Next page</h1>"
    user = await scripted(COUNTER)
    text = await user.fail(f"""print("first </page>")
for n in range(30): click('button')
print("second")
goto("{site.url}/next")
int("x")""")
    assert text.startswith("Error: Line 5: ValueError")
    order = ["first ‹/page>", "Clicked", "19 more steps (19 click)", "second", "Opened", "# Next page"]
    assert sorted(order, key=text.index) == order and text.count("Clicked") == 11


async def test_a_flood_of_prints_is_cut_and_keeps_its_end(scripted):
    text = await (await scripted()).do("for n in range(100_000): print(n)\nprint('the end')")
    assert len(text) < 14_000 and "Cut" in text and "the end" in text


async def test_a_long_table_is_shortened_in_the_view_after_a_script(scripted, site):
    def row(n):
        box = f"<input type=checkbox aria-label=Pick {'checked' * (n == 20)}>"
        return f"<tr><td>{box}<td><a href=/{n}>Order {n}</a><td>€{n}<td><button>Refund</button>"

    site["/a"] = site["/b"] = "<table><tr><th><th>Order<th>Sum<th>" + "".join(map(row, range(30))) + "</table>"
    user = await scripted("Start")
    quiet = await user.do(f"goto('{site.url}/a')")
    assert "\nOrder 29 | €29" in quiet and quiet.count('button "Refund"') == 3 and "checked" in quiet
    printing = await user.do(f"goto('{site.url}/b')\nprint(len(rows()))")
    assert "27 more rows" in printing and "Order 29" not in printing and "Order 20" in printing
    assert (await user.box.call("snapshot")).text.count('button "Refund"') == 30
