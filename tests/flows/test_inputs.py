"""What a flow needs is read from its code."""

import pytest

from webhand.errors import MissingFlowInputError
from webhand.flows.file import parse_flow, with_header
from webhand.flows.inputs import (
    check_inputs,
    optional_variables,
    placeholders,
    required_variables,
    tools_called,
    unread_variables,
)


@pytest.mark.parametrize(
    ("code", "required"),
    [
        ("fill(variables[\"b\"], f\"{variables['a']} {variables['b']}\")", ["a", "b"]),
        ('variables.get("a")', []),
        ('if "a" in variables:\n    print(variables["a"])', []),
        ('variables["a"] = "x"\nprint(variables["a"])', []),
        ('# variables["a"]', []),
    ],
)
def test_a_variable_is_required_unless_the_flow_copes_without_it(code, required):
    assert sorted(required_variables(code)) == required


def test_a_date_format_or_an_escaped_address_is_no_placeholder():
    code = 'print("%d.%m.%Y", "%Y-%m-%d %H:%M", "%Y%m%d", "/caf%C3%A9%20noir", "5% or 10%", "%id%", "Dear %name%,")'
    assert placeholders(code) == ["id", "name"]


def test_a_tool_is_a_function_that_neither_the_flow_nor_python_defines():
    code = "from decimal import Decimal\ndef pay(how):\n    how(click(len([])))\npay(store(Decimal(1)))"
    assert tools_called(code) == ["click", "store"]


@pytest.mark.parametrize(
    ("code", "unread"),
    [
        ('print(variables["a"], "b")', ["b"]),
        ('print(variables.get("a"), "%b%")', []),
        ('for name in ["a"]:\n    print(variables[name])', ["b"]),
        ("for name, value in variables.items():\n    fill(name, value)", []),
        ('row = variables\nprint(row["b"])', ["a"]),
        ('print("a" in variables)', ["a", "b"]),
    ],
)
def test_unread_variables(code, unread):
    assert unread_variables(code, ["a", "b"]) == unread


def test_what_is_missing_is_named_as_a_variable_or_a_secret():
    code = 'print("%user%", "%password%", variables["city"])'
    flow = parse_flow(with_header("Log in as %user% with %password%.", None, code), "flow.py")
    with pytest.raises(MissingFlowInputError, match="variables city, user"):
        check_inputs(flow, [], [])
    with pytest.raises(MissingFlowInputError, match="secret password"):
        check_inputs(flow, ["city", "user"], [])
    check_inputs(flow, ["city"], ["user", "password"])


def test_a_variable_that_is_read_with_get_is_optional():
    assert optional_variables('variables.get("email", "")\nvariables["name"]\nother.get("city")') == ["email"]
