"""pydantic-ai rewrites schemas for each provider. What a tool declared must come through that."""

import datetime
import enum
import json
from decimal import Decimal
from typing import Any

import pytest
from pydantic import BaseModel

from tests.support.providers import KINDS, serving
from webhand import Agent, Tool, Toolbox
from webhand.testing import done


class Size(enum.Enum):
    SMALL = "s"


class Part(BaseModel):
    title: str
    parts: list["Part"] = []


@pytest.mark.parametrize("kind", KINDS)
async def test_hard_schemas_are_accepted_whole_and_the_function_gets_the_real_types(kind):
    got = []

    def build(
        properties: dict[str, Any],
        title: Part | int,
        default: tuple[datetime.date, Decimal],
        type: set[Size],
        description: str | None = None,
    ) -> None:
        """Build."""
        got.extend([properties, title, default, type, description])

    tree = {"title": "a", "parts": [{"title": "b"}]}
    args = {"properties": {"any": [1]}, "title": tree, "default": ["2027-03-14", 1.5], "type": ["s"]}
    with serving(kind, [("build", args), done([tree])]) as provider:
        result = await Agent(provider.model, tools=[build], only=["build"]).run("Build.", output=list[Part])
    assert result.output == [Part(**tree)]
    assert got == [{"any": [1]}, Part(**tree), (datetime.date(2027, 3, 14), Decimal("1.5")), {Size.SMALL}, None]
    sent = json.dumps(provider.requests[0].body["tools"])
    assert '"strict": true' not in sent and '"additionalProperties": true' in sent
    assert all(f'"{name}": {{' in sent for name in [*args, "description"])


TEXT = {"type": "string"}
AWKWARD = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "properties": {
        "$filter": TEXT,
        "_filter": TEXT,
        "tags": {"type": "array"},
        "pair": {"type": "array", "items": [TEXT, {"type": ["array", "null"]}]},
        "same": {"$ref": "#/properties/$filter"},
        "twin": {"$ref": "#/properties/tags"},
        "far": {"$ref": "other.json"},
        "rows": {"$ref": "#/definitions/rows"},
    },
    "required": ["$filter"],
    "anyOf": [{"$ref": "#/definitions/by_id"}, {"properties": {"slug": TEXT}, "required": ["slug"]}],
    "definitions": {"by_id": {"properties": {"id": TEXT}, "required": ["id"]}, "rows": {"type": "array"}},
}


@pytest.mark.parametrize("kind", KINDS)
async def test_a_foreign_schema_is_shown_cleaned_and_its_original_is_enforced(kind):
    got = []
    lookup = Tool.from_schema("lookup", "Search.", AWKWARD, lambda **arguments: got.append(arguments))
    script = [("lookup", {"_filter_2": "a"}), ("lookup", {"_filter_2": "a", "_filter": "b", "id": "7"}), done("ok")]
    with serving(kind, script) as provider:
        result = await Agent(provider.model, tools=[lookup], only=["lookup"]).run("Search.")
    assert result.success, result.error
    assert got == [{"$filter": "a", "_filter": "b", "id": "7"}] and "Wrong argument" in provider.requests[1].last
    sent = json.dumps(provider.requests[0].body["tools"])
    assert all(words in sent for words in ['"slug": {', '"id": {', "Stands for $filter.", "Give id, or slug."])


@pytest.mark.parametrize("format", ["anthropic", "openai", "openai-responses", "gemini", "mcp"])
def test_your_own_loop_gets_the_cleaned_schema_too(format):
    lookup = Tool.from_schema("lookup", "Search.", AWKWARD, lambda **arguments: None)
    sent = json.dumps(Toolbox(tools=[lookup], only=["lookup"]).definitions(format))
    assert '"required": ["_filter_2"]' in sent and "anyOf" not in sent and lookup.schema["anyOf"]


async def test_extract_cleans_the_models_schema_and_returns_its_own_keys(browser, site):
    schema = {"type": "object", "properties": {"price (€)": {"type": "array"}}, "required": ["price (€)"]}
    script = [("extract", {"instruction": "Prices.", "schema": schema}), ("answer", {"price____": [5]}), done("ok")]
    with serving("anthropic", script) as provider:
        result = await Agent(provider.model, browser=browser).run("Go.", url=site.page("5"))
    assert result.steps[0].calls[0].result.data == {"price (€)": [5]}
