"""The rule for private addresses, on text alone: nothing here makes a request."""

import pytest

from webhand.errors import RefusedError
from webhand.policy.domains import Domains
from webhand.policy.private import PrivateAccess, is_private

PRIVATE = """
    10.0.0.5 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 100.127.255.254 127.0.0.1 127.9.9.9 0.0.0.0 0 127.1
    2130706433 0x7f000001 0177.0.0.1 １２７.０.０.１ 127.0.0.1. %31%30.0.0.5 example.com@10.0.0.5 224.0.0.1
    [::1] [::] [fd00::1] [fec0::1] [::ffff:127.0.0.1] [::ffff:a00:5] [::10.0.0.5] [64:ff9b::10.0.0.5] [2002:a00:5::]
    localhost LOCALHOST. app.localhost localhost.localdomain wiki wiki. printer.local db.corp.internal nas.lan
    router.home.arpa
"""
PUBLIC = """
    example.com localhost.example.com local.example notlocal.com 10.0.0.5.example.com localhost@example.com 8.8.8.8
    172.32.0.1 100.128.0.1 [2606:4700::1] [::ffff:8.8.8.8] [64:ff9b::8.8.8.8]
"""


def opens(access, url, allowed=None):
    try:
        access.check(url, allowed and Domains(allowed))
    except RefusedError as error:
        assert "private address" in str(error)
        return False
    return True


@pytest.mark.parametrize("host", PRIVATE.split())
def test_a_private_host_is_refused_in_any_spelling(host):
    assert not opens(PrivateAccess(), f"http://{host}/") and not opens(PrivateAccess(), f"https://{host}:8443/a")


@pytest.mark.parametrize("host", PUBLIC.split())
def test_a_public_host_is_open(host):
    assert not is_private(f"http://{host}/") and opens(PrivateAccess(), f"http://{host}/")


@pytest.mark.parametrize(
    ("text", "named", "others"),
    [
        ("Open http://localhost:3000/a.", "localhost:3000/b", "localhost:3001 localhost a.localhost:3000"),
        ("Try LOCALHOST, please", "localhost localhost:9", "127.0.0.1"),
        ("(http://localhost:80)", "localhost", "localhost:81"),
        ("See 127.0.0.1:8000.", "127.1:8000 [::ffff:127.0.0.1]:8000", "127.0.0.1:800 127.0.0.2:8000"),
        ("On 0.0.0.0:8000", "0.0.0.0:8000", "0.0.0.0:22"),
        ("The router is 192.168.1.10:8080", "192.168.1.10 192.168.1.10:9", "192.168.1.1 192.168.1.100"),
        ("Use [::1]:8000 or fd00::5.", "[::1]:8000 [fd00::5]", "[::1]:9 [fd00::6]"),
        ("Log in at https://ada:pw@db.internal/x", "db.internal", "ada pw a.db.internal"),
        ("Read http://wiki, jira:8080 and go/links", "wiki jira go", "read and links"),
        ("打开localhost:3000并登录", "localhost:3000", "localhost:1"),
        ("`nas.local`,<http://büro.local>", "nas.local büro.local", "ro.local local"),
        ("Order 0 of version 10.1 at 10:30", "", "0.0.0.0 10.0.0.1 0.0.0.10:30"),
        ("Buy a printer for ada@corp.internal", "", "printer corp.internal"),
        ("See https://example.com/localhost/?to=10.0.0.5", "", "localhost 10.0.0.5"),
        ("See localhost.example.com and 110.0.0.5", "", "localhost 10.0.0.5"),
        ("See localhost:99999", "", "localhost"),
    ],
)
def test_a_text_names_the_hosts_that_are_written_in_it(text, named, others):
    access = PrivateAccess()
    access.allow_named_in(text)
    assert [host for host in f"{named} {others}".split() if opens(access, f"http://{host}")] == named.split()


def test_allowed_domains_names_its_hosts_and_a_wildcard_names_none():
    access = PrivateAccess()
    assert opens(access, "https://db.corp.internal", ["*", "*.corp.internal"])
    assert opens(access, "http://localhost:3000", ["*", "localhost:3000"])
    for allowed in (["*"], ["http*://*"], ["*:3001"], ["*", "localhost:3000"]):
        assert not opens(access, "https://localhost:3001", allowed)


@pytest.mark.parametrize(
    ("url", "private"), [("localhost:3000", True), ("http://wiki/", True), ("example.com", False), ("data:,a", False)]
)
def test_a_run_that_starts_on_a_private_address_may_open_others(url, private):
    access = PrivateAccess()
    access.start_at(url)
    assert opens(access, "http://10.0.0.5") == opens(PrivateAccess(access), "http://10.0.0.5") == private


def test_what_a_later_run_names_does_not_reach_back():
    earlier = PrivateAccess()
    PrivateAccess(earlier).allow_named_in("10.0.0.5")
    assert not opens(earlier, "http://10.0.0.5")
