"""A flow that raises after a write is unconfirmed, unless the write only logged in."""

import pytest

from webhand import Totp

VALUES = {"Password": "%password%", "Repeat": "%password%", "Code": "%code%", "Coupon": "%coupon_code%"}
# Each form is its address, its button and its fields.
LOGIN = ("/enter", "Go", "Email", "Password")
LOGINS = {
    "a name and a password": [LOGIN],
    "each on a page of its own": [("/login", "Next", "Email"), ("/enter", "Go", "Password")],
    "two steps at named addresses": [("/login/identifier", "Next", "Email"), ("/login/password", "Go", "Password")],
    "a two-factor code": [LOGIN, ("/verify", "Verify", "Code")],
}
WRITES = {
    "a sign-up form": [("/users", "Sign up", "Email", "Password")],
    "a sign-up form with a plain button": [("/signup", "Continue", "Email", "Password")],
    "a sign-up form in two steps": [("/signup", "Next", "Email"), ("/signup/password", "Next", "Password")],
    "a repeated password": [("/users", "Go", "Email", "Password", "Repeat")],
    "a form after a login": [LOGIN, ("/notes", "Go", "Note")],
    "a form before a password is asked for": [("/notes", "Go", "Note"), ("/enter", "Go", "Password")],
    "a coupon's code": [LOGIN, ("/redeem", "Redeem", "Coupon")],
    "a new author": [("/authors", "Go", "Name"), ("/enter", "Go", "Password")],
}


@pytest.mark.parametrize("case", LOGINS | WRITES)
async def test_only_a_login_may_be_sent_again(case, flows, site):
    forms, code, address = (LOGINS | WRITES)[case], "", "/"
    for action, button, *fields in forms:
        kinds = {name: "password" if VALUES.get(name) == "%password%" else "text" for name in fields}
        inputs = "".join(f"<input aria-label={name} type={kind}>" for name, kind in kinds.items())
        site[address], address = f"<form method=post action={action}>{inputs}<button>{button}</button></form>", action
        code += "".join(f'fill(by("textbox", "{name}"), "{VALUES.get(name, "Ada")}")\n' for name in fields)
        code += f'click(by("button", "{button}"))\n'
    site[address] = "The end"
    flows.options = {"secrets": {"password": "plum-7731", "code": Totp("JBSWY3DPEHPK3PXP")}}
    flows.write("Go.", site.url, f"{code}raise ValueError(text())")
    result = await flows.replay(variables={"coupon_code": "SPRING"})
    assert "The end" in result.error and result.unconfirmed == (case in WRITES)
