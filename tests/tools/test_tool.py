from __future__ import annotations

import functools
import inspect
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, Field

from webhand.errors import ArgumentError, UsageError
from webhand.tools.tool import Tool, as_tool, tool


def call(made, args):
    return made.invoke(made.parse(args))


def add(a: int, b: int = 2) -> int:
    """Add two numbers.

    Both may be negative.

    Args:
        a: The first,
            on two lines.
        b: The second.

    Returns:
        The sum.
    """
    return a + b


def test_a_function_gives_its_name_description_and_schema_and_stays_callable():
    made = tool(add)
    assert (made.name, made.description) == ("add", "Add two numbers.\n\nBoth may be negative.")
    assert made.schema == {
        "type": "object",
        "properties": {
            "a": {"type": "integer", "description": "The first, on two lines."},
            "b": {"type": "integer", "description": "The second.", "default": 2},
        },
        "required": ["a"],
    }
    assert made(1, b=5) == 6 and call(made, {"a": 1}) == 3
    assert inspect.signature(made) == inspect.signature(add)
    assert (made.timeout, made.domains, made.approval, made.background) == (60, None, False, False)
    assert as_tool(made) is made and as_tool(add).schema == made.schema


@pytest.mark.parametrize(
    "doc",
    [
        "Add.\n\n:param a: First.",
        "Add.\n\nParameters\n----------\na : int\n    First.",
        "Add.\nArgs:\n  a: First.",
    ],
)
def test_other_docstring_styles_are_read(doc):
    def function(a: int): ...

    function.__doc__ = f"\n{doc}"
    made = tool(function)
    assert (made.description, made.schema["properties"]["a"]["description"]) == ("Add.", "First.")


def test_prose_that_only_looks_like_a_section_is_kept():
    def function():
        """Refund an order.

        Note:
            Never above 100 euros.
        """

    assert "Never above 100 euros." in tool(function).description


def test_options_are_kept_and_the_model_is_told_of_domains_and_examples():
    options = {"approval": True, "timeout": None, "background": True, "replace": True, "read_only": True}
    made = tool(name="sum", description="Sum.", domains="*.a.example", examples=[{"a": 1}], **options)(add)
    assert made.description == 'Sum.\nWorks only on: *.a.example\nExample: {"a": 1}'
    assert made.name == "sum" and made.domains.allows("https://b.a.example")
    assert {key: getattr(made, key) for key in options} == options


def test_methods_are_bound_to_their_own_object():
    @dataclass
    class Counter:
        total: int

        @tool(timeout=5)
        def plus(self, by: int):
            """Add."""
            return self.total + by

        @tool
        @classmethod
        def kind(cls):
            """Name the class."""
            return cls.__name__

        def minus(self, by: int):
            """Subtract."""
            return self.total - by

    one, ten = Counter(1).plus, Counter(10).plus
    assert (call(as_tool(one), {"by": 1}), call(ten, {"by": 1}), ten(2), ten.timeout) == (2, 11, 12, 5)
    assert list(one.schema["properties"]) == ["by"]
    assert call(as_tool(Counter(5).minus), {"by": 1}) == 4
    assert call(as_tool(Counter.kind), {}) == "Counter"
    for unbound in (Counter.plus, Counter.minus):
        with pytest.raises(UsageError, match="from an object"):
            as_tool(unbound)


def test_what_a_partial_has_bound_is_hidden_and_cannot_be_replaced():
    def request(base: socket.socket, path: str, key: str, **query: int):
        """Ask the API."""
        return base, path, key, query

    made = tool(functools.partial(request, "base", key="k-123"))
    assert (made.name, made.description) == ("request", "Ask the API.")
    assert "k-123" not in str(made.schema)
    assert call(made, {"path": "/a", "page": "2"}) == ("base", "/a", "k-123", {"page": 2})
    with pytest.raises(ArgumentError, match="key: no such argument"):
        made.parse({"path": "/a", "key": 1})


def test_a_tool_that_is_wrapped_or_decorated_again_keeps_its_guards():
    guarded = tool(add, name="sum", approval=True, domains="a.example")
    logged = functools.wraps(guarded)(lambda **arguments: guarded(**arguments))
    for again in (as_tool(functools.partial(guarded, b=2)), as_tool(logged), tool(guarded, timeout=5)):
        assert (again.name, again.description, again.approval) == ("sum", guarded.description, True)
        assert again.domains.patterns == ("a.example",) and call(again, {"a": 1}) == 3


async def test_wrapped_functions_and_callable_objects_work():
    async def double(n: int, /):
        """Double."""
        return 2 * n

    @functools.wraps(double)
    def logged(*args, **kwargs):
        return double(*args, **kwargs)

    class PriceLookup:
        """Look up a price."""

        async def __call__(self, n: int):
            return 2 * n

    for function, name in [(logged, "double"), (PriceLookup(), "price_lookup")]:
        made = tool(function)
        assert made.is_async and made.name == name
        assert await call(made, {"n": 2}) == 4
    assert call(tool(functools.cache(add)), {"a": 1}) == 3


def test_local_types_are_found_although_hints_are_text():
    class Line(BaseModel):
        count: int

    @dataclass
    class Order:
        lines: list[Line]

    class Note(TypedDict):
        line: Line
        replies: NotRequired[list[Note]]

    @tool
    def place(order: Order, notes: list[Note] | None = None):
        """Place."""
        return order, notes

    line = {"count": 1}
    sent = {"order": {"lines": [line]}, "notes": [{"line": line, "replies": [{"line": line}]}]}
    typed = Line(count=1)
    assert call(place, sent) == (Order([typed]), [{"line": typed, "replies": [{"line": typed}]}])


def test_fields_give_limits_defaults_and_other_names():
    @tool
    def send(
        from_: Annotated[str, Field(alias="from", description="Sender.")],
        tags: list[str] = Field(default_factory=list),  # noqa: B008
        copies: int = Field(1, ge=1),
    ):
        """Send."""
        return from_, tags, copies

    assert send.schema["properties"]["from"] == {"type": "string", "description": "Sender."}
    assert call(send, {"from": "ann"}) == ("ann", [], 1)
    with pytest.raises(ArgumentError, match="copies: should be greater than or equal to 1"):
        send.parse({"from": "ann", "copies": 0})


def takes_socket(ok: int, connection: socket.socket): ...
def takes_callback(then: Callable[[], None] | None = None): ...
def takes_class(kind: type[int]): ...
def takes_many(*names: str): ...
def takes_unknown(order: Missing): ...  # noqa: F821
def takes_umlaut(größe: int): ...
def yields():
    yield


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (takes_socket, {}, "connection, because socket has no JSON form. Use plain types"),
        (takes_callback, {}, "then, because .* has no JSON form"),
        (takes_class, {}, "kind, because .* has no JSON form"),
        (takes_many, {}, r"\*names. Write `names: list"),
        (takes_unknown, {}, "type of order cannot be found.*Missing"),
        (takes_umlaut, {}, "größe.*ASCII"),
        (yields, {}, "generator.*Return a list"),
        (lambda: 1, {}, "'<lambda>'.*name="),
        (lambda: 1, {"name": "one", "description": None}, "no description.*docstring"),
        ("Add numbers", {}, "by keyword"),
        (add, {"name": "shop.add"}, "name="),
        (add, {"name": "a" * 65}, "name="),
        (add, {"examples": [{"a": "x"}]}, "example.*a: should be a valid integer"),
        (add, {"examples": {"a": 1}}, "list of dicts"),
        (add, {"domains": ["example.*"]}, "not a domain pattern"),
        (add, {"timeout": 0}, "above 0"),
        (add, {"approval": "yes"}, "True, False"),
        (add, {"domain": "a.example"}, "no option 'domain'.*domains"),
    ],
)
def test_a_mistake_in_a_definition_raises_at_once_and_names_the_fix(function, options, message):
    with pytest.raises(UsageError, match=message):
        tool(function, **{"description": "Do it.", **options})


async def test_a_handler_gets_the_arguments_that_it_declares():
    async def everything(**arguments):
        return arguments

    made = tool(add, timeout=5)
    handled = made.with_handler(everything)
    assert (handled.name, handled.description, handled.schema) == (made.name, made.description, made.schema)
    assert handled.is_async and await call(handled, {"a": "1"}) == {"a": 1, "b": 2}
    assert call(made.with_handler(lambda b, extra=7: (b, extra)), {"a": 1}) == (2, 7)
    assert call(made, {"a": 1}) == 3
    with pytest.raises(UsageError, match=r"needs c, but add .* a, b"):
        made.with_handler(lambda a, c: None)


FOREIGN = {
    "type": "object",
    "title": "Search",
    "properties": {"filter": {"$ref": "#/$defs/Filter"}, "max-hits": {"type": "integer"}},
    "required": ["filter"],
    "$defs": {"Filter": {"type": "object", "properties": {"tags": {"type": "array", "maxItems": 2}}}},
}


def test_a_foreign_schema_stays_whole_and_is_enforced():
    made = Tool.from_schema("search", "Search.", FOREIGN, lambda **arguments: arguments, read_only=True)
    assert made.schema == FOREIGN and made.read_only
    assert call(made, {"filter": '{"tags": ["a"]}', "max-hits": "3"}) == {
        "filter": {"tags": ["a"]},
        "max-hits": 3,
    }
    assert call(made, {"filter": {}, "max-hits": None}) == {"filter": {}}
    for args, message in [
        ({}, "filter: missing"),
        ({"filter": {}, "max_hits": 1}, "did you mean max-hits"),
        ({"filter": {"tags": ["a"] * 9999}}, r"filter\.tags: .{,50} is too long$"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            made.parse(args)


def test_a_foreign_schema_never_makes_a_request():
    with socket.create_server(("127.0.0.1", 0)) as server:
        schema = {"properties": {"a": {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/a.json"}}}
        assert Tool.from_schema("t", "T.", schema, lambda a=0: a).parse({"a": 1}) == {"a": 1}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("schema", [{"type": "string"}, {"properties": {"a": {"type": "text"}}}, {"required": 1}])
def test_a_foreign_schema_that_cannot_work_is_refused(schema):
    with pytest.raises(UsageError, match="the schema"):
        Tool.from_schema("t", "T.", schema, lambda **arguments: None)
