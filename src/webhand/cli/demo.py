"""`webhand demo`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from webhand.agent.definition import Definition
from webhand.cli.options import SharedOptions
from webhand.cli.progress import Progress
from webhand.cli.run import run_agent
from webhand.demo import Shop
from webhand.models.default_model import EMBEDDED, configured_model

TASK = "Order 3 of the Desk lamp, using a coupon code from get_coupon."
_UNCHECKED = "The model claims success, but nothing has checked that claim."


def demo(
    task: str = TASK,
    /,
    *,
    url: str | None = None,
    json: bool = False,
    trace: Path | None = None,
    shared: SharedOptions | None = None,
) -> int:
    """Watch a model order from a small shop, with a custom tool.

    With no key and no --model, it uses the small embedded model.

    Args:
        task: Your own, in place of the default.
        url: Your own site, in place of the shop.
        json: Print the result, and the shop's orders, as one JSON object.
        trace: Write each step to this file, for `webhand report`.
    """
    definition, progress = (shared or SharedOptions()).definition(), Progress(unchecked=_UNCHECKED)
    if not (definition.model or configured_model() or _holds_a_login(definition)):
        definition.model = EMBEDDED
    if url:
        return progress.conclude(run_agent(definition, progress, task, url=url, trace=trace), json)
    with Shop() as shop:

        def ordered(page: Any, output: Any) -> bool | str:
            return [order.items for order in shop.orders] == [{"Desk lamp": 3}] or "The shop has no such order."

        judged = {"check": ordered} if task == TASK else {}
        result = run_agent(definition, progress, task, tools=shop.tools, url=shop.url, trace=trace, **judged)
    for order in shop.orders:
        items = ", ".join(f"{quantity} × {name}" for name, quantity in order.items.items())
        progress.say(f"The shop's server confirms order {order.number}: {items}, coupon {order.coupon}.", "green")
    if result.steps and not shop.orders:
        progress.say("The shop's server has no order.", "yellow")
    return progress.conclude(result, json, orders=to_jsonable_python([asdict(order) for order in shop.orders]))


def _holds_a_login(definition: Definition) -> bool:
    """Whether the run could reach the user's accounts. The embedded model is too weak to be the default then."""
    browser = definition.browser
    logins = (browser.state, browser.headers, browser.http_credentials, browser.profile, browser.cdp_url)
    return bool(definition.secrets or any(logins))
