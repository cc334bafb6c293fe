"""A tool that calls an HTTP API. The key stays in your program; the model never sees it.

CARRIER_KEY=... python examples/http_api.py https://shop.example/orders/1042 https://api.carrier.example
"""

import json
import os
import sys
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from webhand import Agent, tool

url, api = sys.argv[1:]


@tool(timeout=15, examples=[{"number": "ZX-4471"}])
def track_parcel(number: str) -> dict:
    """Ask the carrier where a parcel is.

    Args:
        number: The tracking number, as the order's page shows it.
    """
    headers = {"Authorization": f"Bearer {os.environ['CARRIER_KEY']}"}
    with urlopen(Request(f"{api}/parcels?{urlencode({'number': number})}", headers=headers), timeout=10) as reply:
        return json.load(reply)


result = Agent(tools=[track_parcel]).run_sync("Where is the parcel of this order?", url=url)
print(result.output)
sys.exit(result.error)
