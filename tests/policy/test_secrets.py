import time
import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.errors import RefusedError, UsageError
from webhand.policy.domains import Domains
from webhand.policy.secrets import Secret, Totp, Vault

HERE = "https://shop.example"
SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"  # the key of RFC 6238's test vectors


def vault(variables=None, **secrets):
    return Vault(secrets or {"password": "hunter2!"}, variables or {}, Domains("shop.example"))


def test_a_secret_goes_to_its_own_sites_or_else_the_default_ones():
    secrets = vault(password="hunter2!", key=Secret("k-123456", "api.example"))
    assert secrets.reveal("%password%", HERE) == "hunter2!"
    assert secrets.reveal("Bearer %key%", "https://api.example/v1") == "Bearer k-123456"
    for text, url in [("%key%", HERE), ("%password% %key%", HERE), ("%password%", "null")]:
        with pytest.raises(RefusedError, match="is only for"):
            secrets.reveal(text, url)


def test_a_secret_with_an_empty_list_of_sites_goes_nowhere():
    with pytest.raises(RefusedError, match="no site"):
        vault(password=Secret("hunter2!", [])).reveal("%password%", HERE)


@pytest.mark.parametrize(
    ("secrets", "variables", "message"),
    [
        ({"password": "hunter2!"}, {}, r"Secret\(value, domains=.*allowed_domains.*url"),
        ({"password": Secret(" ", "*")}, {}, "'password' is empty"),
        ({"password": None}, {}, "'password' is empty"),
        ({}, {"20": 1}, "cannot name"),
        ({}, {"a%b": 1}, "cannot name"),
        ({"a": Secret("hunter2!", "*")}, {"a": 1}, "both"),
    ],
)
def test_a_mistake_in_the_set_up_names_the_fix(secrets, variables, message):
    with pytest.raises(UsageError, match=message):
        Vault(secrets, variables, None)


def test_what_went_into_a_password_field_goes_into_no_other_field():
    secrets = vault(pin="hunter2!", user="ann@shop.example")
    secrets.reveal("%user%", HERE, password_field=False)
    secrets.reveal("%pin%", HERE, password_field=True)
    with pytest.raises(RefusedError, match="only into password fields"):
        secrets.reveal("%pin%", HERE, password_field=False)
    assert secrets.reveal("%pin%", HERE, password_field=True) == "hunter2!"
    assert secrets.reveal("%pin%", HERE) == "hunter2!"
    assert secrets.reveal("%user%", HERE, password_field=False) == "ann@shop.example"


@pytest.mark.parametrize("text", ["100%", "a%20b%20", "%unknown%", "%%", "%PASSWORD%", "50% password%"])
def test_other_percent_signs_stand(text):
    secrets = vault({"city": "Oslo"})
    assert secrets.reveal(secrets.expand(text), "https://elsewhere.example") == text


def test_values_are_filled_in_once_and_never_read_as_placeholders():
    secrets = vault({"a": "%b%", "b": 2}, password="%key%\\1", key="k-123456")
    assert secrets.expand("100%%a% %b% %password%") == "100%%b% 2 %password%"
    assert secrets.reveal("%password%", HERE) == "%key%\\1"
    assert secrets.secrets_in("%key% %b% %password%%key%") == ["key", "password"]


def test_a_variable_that_holds_a_placeholder_is_typed_as_it_stands():
    secrets = vault({"note": "say %password%"})
    text = "%note%, %password%"
    assert secrets.for_call([text]).reveal(secrets.expand(text), HERE) == "say %password%, hunter2!"
    assert secrets.for_call([text]).reveal("made of it: %password%", HERE) == "made of it: %password%"


fragments = st.lists(st.sampled_from(["%", "pass", "word", "password", "%password%"]), max_size=4).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(fragments, fragments, st.sampled_from(["%a%", "%a%%b%", "%%a%%", "%pass%a%word%", "%a%password%"]))
def test_no_variables_can_spell_a_secret(a, b, text):
    secrets = vault({"a": a, "b": b})
    expanded = secrets.expand(text)
    secrets = secrets.for_call([text])
    assert secrets.secrets_in(expanded) == []
    assert secrets.reveal(expanded, HERE) == text.replace("%a%", "{a}").replace("%b%", "{b}").format(a=a, b=b)


@pytest.mark.parametrize(
    "seed", [SEED, "gezd gnbv gy3t qojq gezd gnbv gy3t qojq\n", f"otpauth://totp/Shop:ann?secret={SEED}"]
)
def test_a_two_factor_code_is_made_when_it_is_used_and_then_masked(seed, monkeypatch):
    secrets = vault(code=Totp(seed))
    for now, code in [(59, "287082"), (1111111109, "081804")]:
        monkeypatch.setattr(time, "time", lambda now=now: now)
        assert secrets.reveal("%code%", HERE) == code
    assert secrets.mask(f"287082 081804 123456 {SEED} {seed.strip()}") == "%code% %code% 123456 %code% %code%"


@pytest.mark.parametrize("seed", ["key-0189!", "otpauth://hotp/a?secret=GEZDGNBV", "otpauth://totp/a?x=1", "é" * 8])
def test_a_bad_seed_is_refused_without_being_shown(seed):
    with pytest.raises(UsageError, match="base32") as refusal:
        Totp(seed)
    assert seed not in "".join(traceback.format_exception(refusal.value))


def test_the_model_and_the_logs_see_names_and_sites_but_no_value():
    given = {"password": Secret("hunter2!", "*.a.example"), "code": Totp(SEED)}
    secrets = vault({"city": "Oslo"}, **given)
    assert secrets.describe().splitlines() == [
        "%password%: secret for *.a.example",
        "%code%: two-factor code for shop.example",
        '%city% = "Oslo"',
    ]
    with pytest.raises(RefusedError) as refusal:
        secrets.reveal("%password%", "https://b.example/?p=hunter2!")
    shown = f"{given} {given['password']} {given['code']} {secrets} {refusal.value!r}"
    assert "hunter2" not in shown and SEED not in shown


@pytest.mark.parametrize(
    "name", ["password", "passwd", "pwd", "pw", "db_password", "adminPassword", "passphrase", "DB_PASS2", "userpwd"]
)
def test_a_secret_that_is_named_as_a_password_goes_only_into_password_fields(name):
    secrets = vault(**{name: "hunter2!"})
    with pytest.raises(RefusedError, match=r"only into password fields.*anywhere=True"):
        secrets.reveal(f"%{name}%", HERE, password_field=False)
    assert secrets.reveal(f"%{name}%", HERE, password_field=True) == "hunter2!"


@pytest.mark.parametrize("name", ["passport", "passenger", "compass", "pass_number", "passwordless_email"])
def test_other_names_go_into_ordinary_fields(name):
    assert vault(**{name: "x-1234"}).reveal(f"%{name}%", HERE, password_field=False) == "x-1234"
