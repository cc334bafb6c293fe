"""Each example, run as a program against a loopback site and a stand-in for its model's provider."""

import asyncio
import io
import json
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pyotp
import pytest

from tests.support.providers import serving
from tests.support.shopping import ref
from tests.support.site import Reply
from webhand.testing import done

EXAMPLES = Path(__file__).parents[1] / "examples"
PAY = "<form method=post action=/pay><button>Pay now</button></form>"


@pytest.fixture
def example(monkeypatch):
    """Gives the requests that the model got. `error` is what the program is to exit with."""

    def execute(name):
        try:
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        except SystemExit as end:
            return end.code

    async def example(name, args, script, kind="anthropic", error=None):
        monkeypatch.setattr("sys.argv", [name, *map(str, args)])
        with serving(kind, script) as provider:
            assert await asyncio.to_thread(execute, name) == error
        return provider.requests

    return example


async def test_http_api(example, site, monkeypatch):
    monkeypatch.setenv("CARRIER_KEY", "carrier-key")
    site["/parcels"] = Reply('{"at": "Leipzig"}')
    requests = await example(
        "http_api", [site.page("Parcel A&1"), site.url], [("track_parcel", {"number": "A&1"}), done()]
    )
    [asked] = site.seen("/parcels")
    assert (asked.query, asked.headers["authorization"]) == ({"number": "A&1"}, "Bearer carrier-key")
    assert "Leipzig" in requests[1].last and b"carrier-key" not in requests[1].raw


async def test_sql_database(example, site, tmp_path):
    name = "Mug'); DROP TABLE prices; --"
    script = [
        ("save_prices", {"prices": [{"product": name, "cents": 950}]}),
        ("saved_price", {"product": name}),
        done(),
    ]
    requests = await example("sql_database", [site.page("Prices"), tmp_path / "prices.db"], script)
    with closing(sqlite3.connect(tmp_path / "prices.db")) as db:
        assert db.execute("SELECT * FROM prices").fetchall() == [(name, 950)]
    assert requests[2].last == "950"


@pytest.mark.parametrize("typed", ["y", "n"])
async def test_approval(typed, example, site, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{typed}\n"))
    error = None if typed == "y" else "The user denied click, so it was not run. The payment was not approved."
    await example("approval", [site.page(PAY)], [("click", {"target": "button"}), done()], error=error)
    assert len(site.seen("/pay")) == (typed == "y") and 'button "Pay now"' in capsys.readouterr().err


async def test_domain_scoped_tool(example, site):
    script = [("warehouse_code", {}), ("goto", {"url": site.other}), ("warehouse_code", {}), done()]
    requests = await example("domain_scoped_tool", [site.page("Order")], script)
    assert requests[1].last == "DOCK-7" and "works only on 127.0.0.1" in requests[3].last


async def test_site_api(example, site):
    site["/"] = Reply("Shop", headers={"Set-Cookie": "session=ada; HttpOnly"})
    site["/api/cart"] = lambda request: Reply(json.dumps([request.json]))
    item = {"product": "Blue mug", "quantity": 2}
    requests = await example("site_api", [site.url], [("add_to_cart", item), done()])
    assert site.seen("/api/cart")[0].headers["cookie"] == "session=ada" and json.loads(requests[1].last) == [item]


async def test_raw_cdp(example, site, tmp_path, capsys):
    await example("raw_cdp", [site.page("Invoice"), file := tmp_path / "invoice.pdf"], [("save_as_pdf", {}), done()])
    assert file.read_bytes().startswith(b"%PDF") and capsys.readouterr().out.strip() == str(file)


async def test_two_factor_login(example, site, monkeypatch):
    seed, password = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP", "correct horse"
    monkeypatch.setenv("SITE_PASSWORD", password)
    monkeypatch.setenv("SITE_TOTP_SEED", seed)
    site["/code"] = "<form method=post action=/in><input name=code><button>Go</button></form>"
    site["/in"] = "<a href=/out>Log out</a>"
    url = site.page("<form method=post action=/code><input name=user><input name=pw type=password><button>Go</button>")

    def send(**values):
        fields = [{"target": f"[name={name}]", "value": value} for name, value in values.items()]
        return [("fill_form", {"fields": fields}), ("click", {"target": "button"})]

    script = [send(user="%user%", pw="%password%"), done(), send(code="%code%"), done()]
    requests = await example("two_factor_login", [url, "ada"], script)
    assert site.seen("/code")[0].form == {"user": "ada", "pw": password} and "no link to log out" in requests[2].last
    code = site.seen("/in")[0].form["code"]
    assert pyotp.TOTP(seed).verify(code, valid_window=2)
    assert not [secret for secret in (seed, password, code) if secret.encode() in requests[-1].raw]


@pytest.mark.parametrize("kind", ["anthropic", "openai", "google"])
async def test_a_loop_of_ones_own(kind, example, site, capsys):
    script = [
        ("goto", {"url": site.page(PAY)}),
        lambda seen: [("screenshot", {}), ("clik", {}), ("click", {"target": ref(seen.last, "Pay now")})],
        "Paid.",
    ]
    requests = await example(f"loop_{kind}", ["Pay."], script, kind)
    assert len(site.seen("/pay")) == 1 and capsys.readouterr().out == "Paid.\n"
    assert requests[2].images == 1 and "Did you mean click?" in requests[2].last
