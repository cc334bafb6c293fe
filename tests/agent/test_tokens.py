"""What webhand's own words cost, by the gpt2 tokenizer, with schemas as compact JSON."""

import json

import pytest
from tokenizers import Tokenizer

from tests.support.providers import serving
from tests.support.shopping import ref
from webhand import Agent, Toolbox
from webhand.testing import done

FORM = "<h1>Delivery</h1><form>{}<label><input type=checkbox> Gift wrap</label><button>Pay</button></form>".format(
    "".join(f"<p><label>{name} <input required></label>" for name in ("Name", "Street", "City", "Postcode", "Phone"))
)


@pytest.fixture(scope="module")
def count():
    tokenizer = Tokenizer.from_pretrained("openai-community/gpt2")
    return lambda value: len(tokenizer.encode(json.dumps(value, separators=(",", ":"), ensure_ascii=False)).ids)


def test_the_definitions_for_mcp(count):
    assert count(Toolbox().definitions("mcp")) <= 2500


async def test_the_fixed_part_of_a_request_and_a_step_on_a_form(count, browser, site):
    script = [lambda seen: ("fill", {"target": ref(seen.last, "City"), "value": "Copenhagen"}), done()]
    with serving("anthropic", script) as provider:
        await Agent(provider.model, browser=browser).run("Fill in the form.", url=site.page(FORM))
    first, second = (request.body for request in provider.requests)
    assert count([first["system"], first["tools"]]) <= 2500
    assert "Copenhagen" in provider.requests[1].last
    assert count(second["messages"][len(first["messages"]) :]) <= 200
