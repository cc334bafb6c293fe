"""pydantic-ai rewrites schemas for each provider. What a tool declared must come through that."""

import datetime
import enum
import json
from decimal import Decimal
from typing import Any

import pytest
from pydantic import BaseModel

from tests.support.providers import KINDS, serving
from webhand import Agent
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
