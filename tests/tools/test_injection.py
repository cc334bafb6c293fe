import sys
from typing import Annotated

import pytest

from webhand.browser.browser import Browser
from webhand.browser.page import Page
from webhand.errors import ArgumentError, UsageError
from webhand.tools.context import Context
from webhand.tools.tool import Tool, tool


async def test_parameters_are_injected_by_type_whatever_their_names():
    @tool
    async def visit(tab: Page, /, page: int, b: Annotated[Browser, "note"], c: "Context | None" = None):
        """Visit."""
        return tab, page, b, c

    assert visit.injected == {"tab": Page, "b": Browser, "c": Context}
    assert list(visit.schema["properties"]) == ["page"]
    assert await visit.invoke(visit.parse({"page": 2}) | {"tab": "T", "b": "B", "c": "C"}) == (
        "T",
        2,
        "B",
        "C",
    )


def test_a_page_may_be_optional_and_imported_for_type_checkers_only():
    module = {}
    exec("async def look(page: 'Page | None' = None): 'Look.'", module)
    assert tool(module["look"]).injected == {"page": Page}


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are deferred from Python 3.14")
def test_a_deferred_hint_is_treated_like_one_in_quotes():
    module = {}
    exec("async def look(n: int, page: Page, context: Context | None = None) -> Later: 'Look.'", module)
    exec("def order(items: list[Later]): 'Order.'", module)
    look = tool(module["look"])
    assert look.injected == {"page": Page, "context": Context} and look.parse({"n": "1"}) == {"n": 1}
    with pytest.raises(UsageError, match="type of items cannot be found"):
        tool(module["order"])


def test_a_model_cannot_send_an_injected_parameter():
    @tool
    def note(context: Context, **fields: str):
        """Note."""

    with pytest.raises(ArgumentError, match="context: no such argument"):
        note.parse({"context": "mine"})


@pytest.mark.parametrize("kind", [Page, Browser])
def test_a_sync_tool_cannot_have_the_browser(kind):
    def look(thing: kind):
        """Look."""

    with pytest.raises(UsageError, match=r"thing is a .*async def"):
        tool(look)


def test_a_handler_brings_its_own_injected_parameters():
    @tool
    async def click(target: str, page: Page):
        """Click."""

    def handler(target, context: Context): ...

    assert click.with_handler(handler).injected == {"context": Context}
    assert click.injected == {"page": Page}
    with pytest.raises(UsageError, match="argument called context"):
        Tool.from_schema("t", "T.", {"properties": {"context": {}}}, handler)
