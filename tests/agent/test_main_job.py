import pytest

from tests.support.providers import KINDS, Provider
from tests.support.shopping import ORDER, SCRIPT, TASK
from webhand import Agent
from webhand.demo import Shop
from webhand.testing import ScriptedModel


async def order(model, browser=None):
    with Shop() as shop:
        agent = Agent(model, tools=shop.tools, browser=browser)
        result = await agent.run(TASK, url=shop.url, output=int, check=lambda page, number: bool(shop.orders))
        assert result.success and result.verified, result
        assert [(one.number, one.items) for one in shop.orders] == [(result.output, ORDER)]
    return result


async def test_a_scripted_model_orders_in_the_demo_shop():
    result = await order(ScriptedModel(*SCRIPT))
    assert [len(step.calls) for step in result.steps] == [1, 2, 1, 2, 1]


@pytest.mark.parametrize("kind", KINDS)
async def test_each_sdk_carries_the_order_and_every_request_extends_the_last(kind, browser, monkeypatch):
    with Provider(kind, SCRIPT) as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        result = await order(provider.model, browser)
    for earlier, later in zip(provider.requests, provider.requests[1:], strict=False):
        assert later.tools == earlier.tools
        assert later.texts[: len(earlier.texts)] == earlier.texts
    assert result.usage.requests == 5 and result.usage.cached_tokens > 0 and result.usage.cost > 0
