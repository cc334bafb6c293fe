"""Only the matcher is exercised here: no address in this file is ever opened."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.errors import RefusedError, UsageError
from webhand.policy.domains import Domains, check_address, family_pattern, host_pattern

# pattern, addresses inside it, addresses outside it
CASES = [
    (
        "good.example",
        "https://good.example https://GOOD.example:8443/a?b https://good.example./ wss://good.example/ "
        "https://bad.example@good.example https://good.example\\@bad.example https://good%2Eexample "
        "https://good。example blob:https://good.example/1 filesystem:https://good.example/temporary/a",
        "http://good.example ws://good.example https://a.good.example https://good.example@bad.example "
        "https://good.example.bad.example https://badgood.example https://bad.example\\@good.example "
        "https://bad.example/good.example https://bad.example#@good.example https://gооd.example "
        "blob:https://bad.example/good.example blob:null/1 view-source:https://good.example "
        "ftp://good.example about:blank null good.example https://good.example../ https://\ud800",
    ),
    ("*.good.example", "https://good.example https://a.b.good.example", "https://badgood.example"),
    (
        "http*://good.example",
        "http://good.example https://good.example ws://good.example",
        "httpx://good.example",
    ),
    ("http://good.example/", "http://good.example/a", "https://good.example"),
    ("good.example:443", "https://good.example", "https://good.example:444"),
    ("BÜCHER.example.", "https://xn--bcher-kva.example https://bücher.example", "https://bucher.example"),
    ("localhost", "http://localhost:8000 https://localhost", "http://127.0.0.1 http://localhost.bad.example"),
    ("https://localhost", "https://localhost", "http://localhost"),
    ("127.0.0.1:81", "http://127.1:81 http://0x7f000001:81 http://2130706433:81", "http://127.0.0.1"),
    ("[::1]", "http://[0:0:0:0:0:0:0:1]:5 http://\xad[::１]%C2%AD", "http://[::2] http://[::1]@b http://[::1]%2Fb"),
    ("192.0.2.1", "https://0300.0.2.1", "http://192.0.2.1"),
    ("https://*", "https://any.example", "http://any.example file:///a"),
    ("*", "http://any.example https://any.example", ""),
    ("chrome-extension://*", "chrome-extension://abc/popup.html", "https://abc chrome://version"),
    ("chrome://version", "chrome://version chrome://version/", "chrome://versions chrome://settings"),
    ("data:*", "data:text/html,hi", "https://data"),
    (
        "file:///srv/my",
        "file:///srv/my file:///srv/my/a.html",
        "file:///srv/mystery file:///srv/my/../a file:///srv/my/%2e%2e/a file:///srv/my/..%2Fa file://h/srv/my",
    ),
]


@pytest.mark.parametrize(("pattern", "inside", "outside"), CASES, ids=[case[0] for case in CASES])
def test_a_pattern_covers_its_own_addresses_however_they_are_spelled(pattern, inside, outside):
    domains = Domains(pattern)
    assert [url for url in f"{inside} {outside}".split() if domains.allows(url)] == inside.split()


def test_an_empty_list_allows_nothing():
    assert not Domains([]).allows("https://a.example")
    assert Domains([]).bypass_rules() == []
    with pytest.raises(RefusedError, match="no site"):
        check_address("a.example", Domains([]))


@pytest.mark.parametrize(
    "pattern",
    [
        *["example.*", "*example.com", "a.*.com", "*.*", ".example.com", "", "a b", "example.com/admin"],
        *["u@example.com", "example.com:99999", "example.com:x", "*.127.0.0.1", "a.com,b.com", "a.com;b.com"],
        *["<local>", "%2A.example", "ws://example.com", "https://", "file:///a/*/b", None],
    ],
)
def test_a_bad_pattern_is_refused_with_good_ones_to_copy(pattern):
    with pytest.raises(UsageError, match=r"'example\.com'"):
        Domains([pattern])


@pytest.mark.parametrize(
    ("given", "opened"),
    [
        ("Shop.example/a b", "https://shop.example/a%20b"),
        ("shop.example:8443", "https://shop.example:8443/"),
        ("//shop.example", "https://shop.example/"),
        ("shop.example/?next=http://x", "https://shop.example/?next=http://x"),
        (" localhost:8000/x\n", "http://localhost:8000/x"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("about:blank", "about:blank"),
    ],
)
def test_an_address_is_completed_and_normalised(given, opened):
    assert check_address(given, None) == opened


@pytest.mark.parametrize("allowed", [None, Domains("*"), Domains("http*://*")], ids=str)
@pytest.mark.parametrize(
    "url",
    [
        *[
            "file:///a",
            " FILE:/a",
            "fi\tle:///a",
            "chrome://version",
            "about:version",
            "javascript:1",
            "data:,x",
        ],
        *["view-source:https://a.example", "blob:https://a.example/1", "ftp://a.example", "ws://a.example"],
        *[
            "http://169.254.1.1",
            "169.254.1.1",
            "http://0xa9fe0101",
            "http://[fe80::1]",
            "[::ffff:169.254.1.1]",
        ],
        *["", "/cart", "./a", "two words", "https://"],
    ],
)
def test_what_is_not_the_web_is_refused_even_where_anywhere_is_allowed(url, allowed):
    with pytest.raises(RefusedError):
        check_address(url, allowed)


@pytest.mark.parametrize(
    ("pattern", "url"),
    [("file:///srv/", "file:///srv/a"), ("data:*", "data:,x"), ("http://169.254.1.1", "http://169.254.1.1/")],
)
def test_the_programmer_can_name_what_is_otherwise_refused(pattern, url):
    assert check_address(url, Domains(["*", pattern])) == url


def test_a_refusal_names_the_site_and_the_allowed_ones_but_not_the_rest_of_the_address():
    with pytest.raises(RefusedError) as refusal:
        check_address("https://me:pw@bad.example/?token=1", Domains("good.example"))
    assert str(refusal.value) == "https://bad.example is outside allowed_domains (good.example)."
    assert check_address("about:blank", Domains([])) == "about:blank"


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        ("a.example/login", "https://a.example:444", "http://a.example https://b.a.example"),
        ("http://a.example", "http://a.example https://a.example", "http://b.example"),
        ("localhost:8000/x", "http://localhost:8000", "http://localhost:8001 http://localhost"),
        ("http://[::1]/", "http://[::1]", "http://[::1]:81"),
        ("file:///srv/a.html", "file:///srv/a.html", "file:///srv/b.html"),
    ],
)
def test_a_start_address_gives_a_pattern_for_its_host_alone(start, inside, outside):
    domains = Domains(host_pattern(start))
    assert [url for url in f"{inside} {outside}".split() if domains.allows(url)] == inside.split()


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        ("www.a.example", "https://a.example https://api.a.example", "http://a.example https://b.example"),
        ("http://b.a.example", "http://c.b.a.example", "http://a.example"),
        ("www.example", "https://www.example", "https://a.example"),
        ("localhost:8000", "http://localhost:8000", "http://localhost:8001"),
    ],
)
def test_a_family_adds_the_hosts_below_and_never_those_beside(start, inside, outside):
    domains = Domains(family_pattern(start))
    assert [url for url in f"{inside} {outside}".split() if domains.allows(url)] == inside.split()


labels = st.sampled_from(["a", "ab", "b", "a-b", "localhost"])
hosts = st.lists(labels, min_size=1, max_size=3).map(".".join)
patterns = st.tuples(
    st.sampled_from(["", "http://", "https://", "http*://"]),
    st.sampled_from(["", "*."]),
    hosts,
    st.sampled_from(["", ":80", ":443", ":81"]),
).map("".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(patterns, hosts)
def test_bypass_rules_read_as_globs_cover_just_what_is_allowed(pattern, other):
    domains = Domains(pattern)
    own = pattern.split("//")[-1].removeprefix("*.").split(":")[0]
    globs = [rule if rule.count(":") == 2 else f"{rule}:*" for rule in domains.bypass_rules()]
    for scheme in ("http", "https", "ws", "wss"):
        for host in (own, f"{own}.", f"{other}.{own}", f"{other}{own}", f"{own}.{other}"):
            for port in (80, 81, 443):
                url = f"{scheme}://{host}:{port}"
                assert any(fnmatchcase(url, glob) for glob in globs) == domains.allows(url), url


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.text("af:/*.[]1@\\%-", max_size=12))
def test_any_text_is_read_or_refused_with_our_own_errors(text):
    try:
        assert Domains(text).patterns == (text,)
    except UsageError as error:
        assert "not a domain pattern" in str(error)
    try:
        opened = check_address(text, None)
    except RefusedError:
        return
    assert opened.startswith(("http://", "https://"))
    assert check_address(opened, None) == opened
