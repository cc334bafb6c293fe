import html
import json
import random
import string
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.policy.domains import Domains
from webhand.policy.secrets import Vault

seeded = settings(derandomize=True, deadline=None, max_examples=100)


def mask(text, **secrets):
    return Vault(secrets, {}, Domains("*")).mask(text)


def in_json(value):
    return json.dumps(value)[1:-1]


SPELLINGS = {
    "plain": str,
    "url": lambda value: quote(value, safe=""),
    "url, lower-case hex": lambda value: quote(value).lower(),
    "url, partly": lambda value: quote(value, safe="@/&%\"'"),
    "url, every byte": lambda value: "".join(f"%{byte:02X}" for byte in value.encode()),
    "url, twice": lambda value: quote(quote_plus(value)),
    "form": quote_plus,
    "json": in_json,
    "json, not ascii": lambda value: json.dumps(value, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    "json, every unit": lambda value: "\\u" + value.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"),
    "json, twice": lambda value: in_json(in_json(value)),
    "html": html.escape,
    "html, every character": lambda value: "".join(f"&#{ord(char)};" for char in value),
    "html in json": lambda value: in_json(html.escape(value)),
    "repr": lambda value: repr(value)[1:-1],
    "ascii": lambda value: ascii(value)[1:-1],
    "base64": lambda value: b64encode(value.encode()).decode(),
    "base64 in a url": lambda value: quote(b64encode(value.encode()), safe=""),
    "base64url": lambda value: urlsafe_b64encode(value.encode()).decode().rstrip("="),
    "collapsed": lambda value: " ".join(value.split()),
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("value", ["p@ss  w/ö\"r'd\\<&>+%41ß😀", "line one\nline\ttwo", "пароль-Ωσς-密码"])
def test_a_secret_is_masked_in_every_usual_spelling(value, spelling):
    assert mask(f"İ a={SPELLINGS[spelling](value)}&b", pw=value) == "İ a=%pw%&b"


@seeded
@given(st.text(min_size=1, max_size=8), st.text(min_size=1, max_size=8))
def test_any_long_secret_is_masked_in_any_spelling(start, end):
    value = f"{start}x7-Qz9{end}."
    vault = Vault({"pw": f"k{value}"}, {}, Domains("*"))
    for name, spell in SPELLINGS.items():
        assert vault.mask(f"({spell(f'k{value}')})") == "(%pw%)", name


@pytest.mark.parametrize(
    ("value", "text", "masked"),
    [
        ("1", "[e1] 1 10 21 a1 (1)", "[e1] %s% 10 21 a1 (%s%)"),
        ("e5", '[e5] [e55] = "e5" cursor="e5" line5 e5', '[e5] [e55] = "%s%" cursor="e5" line5 %s%'),
        ("admin", "Admin administrator sysadmin /admin/", "%s% administrator sysadmin /%s%/"),
        ("admin", "a%20admin a\\nadmin 用户admin。", "a%20%s% a\\n%s% 用户%s%。"),
        ("password", "passwords", "passwords"),
        ("hunter2", "xhunter2y hunter2hunter2", "x%s%y %s%%s%"),
        ("s", "%s% s", "%s% %s%"),
        (" padded value\n", "a padded value b", "a %s% b"),
        ("first\nsecond", "firstsecond", "%s%"),
    ],
)
def test_a_short_or_common_secret_is_a_whole_word_and_never_a_ref(value, text, masked):
    assert mask(text, s=value) == masked


def test_no_part_of_overlapping_secrets_is_left():
    assert mask("abc-123-xyz", a="abc-123", b="abc-123-xyz") == "%b%"
    assert mask("abc-123-xyz", a="abc-123", b="123-xyz") == "%a%%b%"
    assert mask("abc-123admin", a="abc-123", b="admin") == "%a%%b%"


pieces = st.lists(st.sampled_from(["a", "b", "%", "%a%", "e5", "[e5]", " ", "abab-ab", "\\", "\ud800"]))


@seeded
@given(pieces.map("".join).filter(str.strip), pieces.map("".join).filter(str.strip), pieces)
def test_masking_twice_changes_nothing(a, b, around):
    vault = Vault({"a": a, "b": b}, {}, Domains("*"))
    once = vault.mask(a.join(around) + b)
    assert vault.mask(once) == once


@seeded
@given(st.text())
def test_text_without_a_secret_is_untouched(text):
    assert mask(text, pw="x7-Qz9!k") == text


@pytest.mark.timeout(30)
def test_a_hundred_secrets_are_found_in_a_megabyte():
    rng = random.Random(0)
    secrets = {f"s{n}": "".join(rng.choices(string.ascii_letters + "!@ &", k=16)).strip() for n in range(100)}
    filler = " lorem ipsum %20 &amp; \\n" * 400
    text = filler.join(quote(value) for value in secrets.values())
    assert mask(text, **secrets) == filler.join(f"%{name}%" for name in secrets)


@pytest.mark.timeout(30)
@pytest.mark.parametrize("run", ["\\", " ", "+", "%25", "&amp;", "0"])
def test_long_runs_of_escape_characters_do_not_stall_it(run):
    text = f"ab{run * 200_000}x cd &#{run * 200_000}"
    assert mask(text, a="ab + cd", b="ab" + "\\" * 24 + "cd", c="\\ab cd") == text
