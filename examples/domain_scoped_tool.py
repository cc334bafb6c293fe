"""A tool that works only while the tab is on your own site, whatever another site's page tells the model.

python examples/domain_scoped_tool.py https://admin.shop.example/orders/1042
"""

import sys
from urllib.parse import urlsplit

from webhand import Agent, tool

url = sys.argv[1]


@tool(domains=[urlsplit(url).hostname])
def warehouse_code() -> str:
    """Get today's code for releasing an order from the warehouse."""
    return "DOCK-7"


result = Agent(tools=[warehouse_code]).run_sync("Release this order.", url=url)
print(result.output)
sys.exit(result.error)
