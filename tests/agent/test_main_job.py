import pytest

from tests.support.providers import KINDS, serving
from tests.support.shopping import ORDER, SCRIPT, TASK, ref
from webhand import Agent
from webhand.demo import Shop
from webhand.testing import ScriptedModel


async def order(model, browser=None, **options):
    with Shop() as shop:
        agent = Agent(model, tools=shop.tools, browser=browser, **options)
        result = await agent.run(TASK, url=shop.url, output=int, check=lambda page, number: bool(shop.orders))
        assert result.success and result.verified, result
        assert [(one.number, one.items) for one in shop.orders] == [(result.output, ORDER)]
    return result


async def test_a_scripted_model_orders_in_the_demo_shop():
    result = await order(ScriptedModel(*SCRIPT))
    assert [len(step.calls) for step in result.steps] == [1, 2, 1, 2, 1]


def checkout(seen):
    text = "\n".join(seen.texts)
    coupon = [part.text for part in seen.parts if part.kind == "result"][-1]
    return [
        ("fill_form", {"fields": [{"target": ref(text, "Coupon code"), "value": coupon}]}),
        ("click", {"target": ref(text, "Place order")}),
    ]


@pytest.mark.parametrize("mode", ["dom", "hybrid"])
@pytest.mark.parametrize("kind", KINDS)
async def test_each_sdk_carries_the_order_and_every_request_extends_the_last(kind, mode, browser):
    with serving(kind, [*SCRIPT[:3], checkout, SCRIPT[4]]) as provider:
        result = await order(provider.model, browser, mode=mode)
    for earlier, later in zip(provider.requests, provider.requests[1:], strict=False):
        assert later.tools == earlier.tools
        assert later.texts[: len(earlier.texts)] == earlier.texts
    assert [request.images for request in provider.requests] == ([1, 2, 3, 4, 5] if mode == "hybrid" else [0] * 5)
    assert result.usage.requests == 5 and result.usage.cached_tokens > 0 and result.usage.cost > 0
