import json
import math
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from inspect import Parameter, Signature
from typing import Annotated, Any, Literal, TypedDict
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from webhand.tools.tool import tool

AWKWARD = ["title", "description", "type", "properties", "default", "model_config", "required", "items"]
AWKWARD += ["const", "discriminator", "schema", "json", "copy", "_private", "self", "p0", "p1"]


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Tree(BaseModel):
    title: str
    children: list["Tree"] = []


class Ping(BaseModel):
    type: Literal["ping"]
    pong: "Pong | None" = None


class Pong(BaseModel):
    type: Literal["pong"]
    ping: Ping | None = None


@dataclass
class Point:
    x: float
    colour: Colour


class Row(TypedDict):
    default: date


def define(*parameters):
    def function(*args, **kwargs):
        return dict(function.__signature__.bind(*args, **kwargs).arguments)

    function.__signature__ = Signature(parameters)
    return tool(function, description="Echo.")


def schema_of(hint, default=Parameter.empty):
    return define(Parameter("a", Parameter.KEYWORD_ONLY, annotation=hint, default=default)).schema["properties"]["a"]


def test_a_tool_without_parameters_has_an_empty_object():
    assert define().schema == {"type": "object", "properties": {}}


@pytest.mark.parametrize(
    ("hint", "default", "schema"),
    [
        (str | None, None, {"type": "string"}),
        (str | int | None, None, {"anyOf": [{"type": "string"}, {"type": "integer"}]}),
        (int | None, 5, {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 5}),
        (Colour, Colour.RED, {"type": "string", "enum": ["red", "blue"], "default": "red"}),
        (Literal["a"], Parameter.empty, {"type": "string", "enum": ["a"]}),
        (Decimal, Parameter.empty, {"type": "number"}),
        (float, math.inf, {"type": "number"}),
        (
            dict[str, Any],
            {"title": 1},
            {"type": "object", "additionalProperties": True, "default": {"title": 1}},
        ),
        (Parameter.empty, 3, {"type": "integer", "default": 3}),
        (Parameter.empty, object(), {}),
        (Parameter.empty, Parameter.empty, {}),
    ],
)
def test_a_schema_says_no_more_than_it_must(hint, default, schema):
    assert schema_of(hint, default) == schema


def test_only_recursive_models_keep_a_definition():
    made = define(Parameter("a", Parameter.KEYWORD_ONLY, annotation=tuple[Point, Point, Tree]))
    assert list(made.schema["$defs"]) == ["Tree"]
    assert list(made.schema["$defs"]["Tree"]["properties"]) == ["title", "children"]


def test_names_that_are_also_keywords_survive():
    made = define(*(Parameter(name, Parameter.KEYWORD_ONLY, annotation=str) for name in AWKWARD))
    sent = {name: name for name in AWKWARD}
    assert made.schema["properties"] == {name: {"type": "string"} for name in AWKWARD}
    assert made.invoke(made.parse(sent)) == sent


# Each kind is a type hint, and a strategy for values of that type.
texts = st.text(max_size=5) | st.sampled_from(["null", "1", "[]", "true", "NaN"])
floats = st.floats(allow_nan=False, allow_infinity=False)
leaf = st.builds(Tree, title=texts)
pings = st.sampled_from([Ping(type="ping"), Ping(type="ping", pong=Pong(type="pong"))])
SIMPLE = [
    (str, texts),
    (int, st.integers()),
    (float, floats),
    (bool, st.booleans()),
    (date, st.dates()),
    (UUID, st.uuids()),
    (Decimal, st.sampled_from([Decimal("0.1"), Decimal("-19.99"), Decimal(3)])),
    (Colour, st.sampled_from(Colour)),
    (Literal["1", 2], st.sampled_from(["1", 2])),
    (int | str, st.integers() | texts),
    (Annotated[int, Field(ge=0)], st.integers(0)),
    (set[int], st.sets(st.integers(), max_size=1)),
    (dict[str, Any], st.dictionaries(texts, st.none() | texts | st.lists(floats, max_size=2), max_size=2)),
    (Tree, st.builds(Tree, title=texts, children=st.lists(leaf, max_size=2))),
    (
        Annotated[Ping | Pong, Field(discriminator="type")],
        pings | pings.map(lambda p: Pong(type="pong", ping=p)),
    ),
    (Point, st.builds(Point, floats, st.sampled_from(Colour))),
    (Row, st.fixed_dictionaries({"default": st.dates()})),
]
kinds = st.recursive(
    st.sampled_from(SIMPLE),
    lambda inner: (
        inner.map(lambda k: (list[k[0]], st.lists(k[1], max_size=2)))
        | inner.map(lambda k: (dict[str, k[0]], st.dictionaries(texts, k[1], max_size=2)))
        | inner.map(lambda k: (k[0] | None, st.none() | k[1]))
        | st.builds(lambda a, b: (tuple[a[0], b[0]], st.tuples(a[1], b[1])), inner, inner)
    ),
    max_leaves=3,
)


def nodes(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes(child)


def as_sent(value):
    """JSON data as the schema asks for it, where a decimal is a number."""
    if isinstance(value, dict):
        return {key: as_sent(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_sent(item) for item in value]
    if isinstance(value, Decimal):
        return json.loads(str(value))
    return to_jsonable_python(value, exclude_none=True)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(st.sampled_from(AWKWARD), kinds, max_size=4), st.data())
def test_arguments_that_fit_the_schema_of_any_signature_arrive_as_the_real_types(hints, data):
    parameters, expected, sent = [], {}, {}
    for name, (hint, values) in hints.items():
        expected[name] = data.draw(values)
        optional = data.draw(st.booleans())
        kind = Parameter.KEYWORD_ONLY if parameters else data.draw(st.sampled_from([0, 1, 3]))
        default = expected[name] if optional else Parameter.empty
        parameters.append(Parameter(name, kind, annotation=hint, default=default))
        if not optional or (default is not None and data.draw(st.booleans())):
            sent[name] = as_sent(expected[name])
    made = define(*parameters)

    schema = json.loads(json.dumps(made.schema, allow_nan=False))
    Draft202012Validator.check_schema(schema)
    references = {node["$ref"] for node in nodes(schema) if "$ref" in node}
    assert references == {f"#/$defs/{name}" for name in schema.get("$defs", ())}
    assert all("items" in node for node in nodes(schema) if node.get("type") == "array")
    Draft202012Validator(schema).validate(sent)

    for args in (sent, json.dumps(sent)):
        assert repr(made.invoke(made.parse(args))) == repr(expected)
