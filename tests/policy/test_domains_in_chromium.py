"""The matcher against Chromium's own parser. Addresses are only parsed, on a blank page; none is opened."""

import random

from webhand import Browser
from webhand.policy.domains import Domains

STARTS = ["https://", "HTTPS://", "http://", "wss://", "https:", "https:\\\\", "https:///", " ht\ttps://"]
HOSTS = ["good.example", "GOOD.example", "good。example", "%67ood.example", "ｇood.example", "bad.example"]
HOSTS += ["bücher.example", "xn--bcher-kva.example", "127.0.0.1", "0x7f.1", "2130706433", "[::1]", "[0::1]"]
JOINS = ["", ".", "@", ":", ":443", ":443@", "\\", "\\@", "/", "#", "?", "%40", "%2e", "\n", "\xad", ";"]
READ = "urls => urls.map(url => { try { const u = new URL(url); return [u.protocol, u.hostname] } catch {} })"


def address(rng):
    rest = "".join(rng.choice(HOSTS) + rng.choice(JOINS) for _ in range(rng.randint(1, 3)))
    return rng.choice(STARTS) + rest


async def test_an_address_is_allowed_just_when_chromium_reads_an_allowed_host_in_it():
    rng = random.Random(0)
    urls = [address(rng) for _ in range(5000)]
    async with Browser() as browser:
        page = await browser.new_page()
        readings = await page.evaluate(READ, urls)
    domains = Domains(["*.good.example", "bücher.example", "127.0.0.1", "[::1]"])

    def expected(protocol, host):
        host = host.removesuffix(".")
        named = host in ("good.example", "xn--bcher-kva.example") or host.endswith(".good.example")
        return host in ("127.0.0.1", "[::1]") or (named and protocol != "http:")

    verdicts = [bool(reading) and expected(*reading) for reading in readings]
    assert 500 < sum(verdicts) < 4500
    assert [url for url, verdict in zip(urls, verdicts, strict=True) if domains.allows(url) != verdict] == []
