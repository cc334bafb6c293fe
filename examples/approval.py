"""Ask a person at the terminal before anything is done to a control that pays. A no ends the run.

python examples/approval.py https://shop.example/checkout
"""

import sys

from webhand import Agent, Call, Deny, ask_on_console


def pays(call: Call) -> bool:
    """By the element and not by the tool's name, so that Enter on the button counts as well as a click."""
    return call.element is not None and call.element.name.lower().startswith(("pay", "buy", "place order"))


def approve(call: Call) -> bool | Deny:
    return ask_on_console(call) or Deny("The payment was not approved.", stop=True)


result = Agent(approval=pays, approve=approve).run_sync("Pay for what is in the cart.", url=sys.argv[1])
print(result.output)
sys.exit(result.error)
