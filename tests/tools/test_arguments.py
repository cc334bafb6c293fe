from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, HttpUrl

from webhand.errors import ArgumentError
from webhand.tools.tool import tool


class Entry(BaseModel):
    target: str
    value: str | list[str] = ""
    weight: float = 1


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date


class Card(BaseModel):
    kind: Literal["card"]
    number: str


class Cash(BaseModel):
    kind: Literal["cash"]


@tool
def order(
    text: str = "",
    count: int = 1,
    price: float = 0,
    limit: int | None = 10,
    size: Literal["s", "m"] = "s",
    entries: list[Entry] | None = None,
    extra: dict[str, Any] | None = None,
    either: int | str = 0,
    pay: Annotated[Card | Cash, Field(discriminator="kind")] | None = None,
    strict: Strict | None = None,
    link: HttpUrl | None = None,
):
    """Order."""


@pytest.mark.parametrize(
    ("name", "sent", "received"),
    [
        ("text", 1042, "1042"),
        ("text", 1.5, "1.5"),
        ("text", True, "true"),
        ("text", '["a"]', '["a"]'),
        ("text", "NaN", "NaN"),
        ("text", Path("a"), "a"),
        ("count", "3", 3),
        ("count", 3.0, 3),
        ("count", None, 1),
        ("limit", None, None),
        ("either", 3, 3),
        ("either", "3", "3"),
        ("entries", '[{"target": 5, "value": [1], "weight": null}]', [Entry(target="5", value=["1"])]),
        ("entries", ['{"target": "e1"}'], [Entry(target="e1")]),
        ("entries", None, None),
        ("extra", '{"a": {"b": null}, "c": "[1]", "d": 1}', {"a": {"b": None}, "c": "[1]", "d": 1}),
        ("pay", {"kind": "card", "number": 4242}, Card(kind="card", number="4242")),
        ("strict", {"day": "2030-01-02"}, Strict(day=date(2030, 1, 2))),
    ],
)
def test_a_slip_is_accepted_where_the_meaning_is_plain(name, sent, received):
    value = order.parse({name: sent})[name]
    assert value == received and type(value) is type(received)


@pytest.mark.parametrize("args", [None, "", " ", "{}", "null", '"{}"', {}])
def test_no_arguments_give_the_defaults(args):
    assert order.parse(args)["count"] == 1


def test_digits_sent_for_a_text_field_arrive_as_they_were_written():
    assert order.parse('{"text": 19.90, "price": 19.90}').items() >= {"text": "19.90", "price": 19.9}.items()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"count": "many"}, "count: should be a valid integer"),
        ({"count": True}, "count: should be a valid integer"),
        ({"cuont": 1}, "cuont: no such argument; did you mean count?"),
        ({"size": "xl"}, "size: should be 's' or 'm'"),
        ({"either": []}, "either: should be a valid integer or a valid string"),
        ({"entries": [{"target": "a"}, {}, {}]}, "entries[1].target: missing"),
        ({"pay": {"kind": "card"}}, "pay.number: missing"),
        ({"pay": {"kind": "gold"}}, "pay: 'kind' should be one of 'card', 'cash'"),
        ({"link": "nowhere"}, "link: should be a valid URL, relative URL without a base"),
        ('{"price": NaN}', "price: must be a finite number"),
        ('{"price": 1e999}', "price: must be a finite number"),
        ({"price": "-inf"}, "price: must be a finite number"),
        ({"entries": [{"target": "a", "weight": "nan"}]}, "entries[0].weight: must be a finite number"),
        ({"extra": {"a": [float("inf")]}}, "extra.a[0]: must be a finite number"),
    ],
)
def test_one_wrong_argument_gives_one_short_message(args, message):
    with pytest.raises(ArgumentError) as error:
        order.parse(args)
    assert str(error.value) == f"Wrong argument for order: {message}"


def test_each_wrong_argument_gets_a_line():
    with pytest.raises(ArgumentError) as error:
        order.parse({"count": "x", "size": "x", "txet": "x", "price": 1})
    assert sorted(line.split(":")[0] for line in str(error.value).splitlines()[1:]) == [
        "count",
        "size",
        "txet",
    ]


LONG = "x" * 100_000
BAD = {
    "cut short": ('{"text": "' + LONG, "not valid JSON"),
    "a list": ("[1]", "one JSON object"),
    "deep": ('{"extra": ' + "[" * 100_000, "nested too deeply"),
    "long value": ({"count": LONG, "pay": {"kind": LONG}}, "count"),
    "long name": ({LONG: 1}, "no such argument"),
    "many names": ({f"a{n}": 1 for n in range(999)}, "and 991 more"),
    "huge integer": ('{"count": ' + "9" * 9999 + "}", "not valid JSON"),
    "huge float": ({"price": 10**400}, "price"),
    "half a character": ({"text": "\ud800"}, "Invalid JSON"),
    "no JSON form": ({"text": object()}, "not valid JSON"),
}


@pytest.mark.parametrize("case", BAD)
def test_broken_or_huge_input_is_an_error_that_does_not_echo_it(case):
    args, message = BAD[case]
    with pytest.raises(ArgumentError, match=message) as error:
        order.parse(args)
    assert len(str(error.value)) < 1200


def test_a_default_is_the_functions_own_object_and_the_callers_arguments_are_untouched():
    shared = []
    made = tool(lambda log=shared, n=1, anything=None: None, name="t", description="T.")
    sent = {"n": "2", "anything": {"a": [1]}}
    assert made.parse(sent) == {"log": [], "n": 2, "anything": {"a": [1]}}
    assert made.parse(sent)["log"] is shared
    assert sent == {"n": "2", "anything": {"a": [1]}}


@pytest.mark.parametrize("written", ["30.00", '"30.00"', "12345678901234567.891", '"0.1000000000000000001"'])
def test_a_decimal_keeps_every_digit(written):
    @tool
    def pay(amount: Decimal, parts: list[Decimal | None]) -> None:
        """Pay."""

    given = pay.parse(f'{{"amount": {written}, "parts": [{written}]}}')
    assert str(given["amount"]) == str(given["parts"][0]) == written.strip('"')
    assert pay.schema["properties"]["amount"] == {"type": "number"}
