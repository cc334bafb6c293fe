"""A tool that calls the site's own API as the logged-in user: one request in place of many clicks.

python examples/site_api.py https://shop.example
"""

import sys
from typing import Any
from urllib.parse import urlsplit

from webhand import Agent, Browser, Page, ToolResult, tool

url = sys.argv[1]


@tool
async def add_to_cart(product: str, quantity: int, page: Page) -> Any:
    """Put a product in the cart, and get the cart."""
    reply = await page.fetch("/api/cart", method="POST", json={"product": product, "quantity": quantity})
    return reply.json() if reply.ok else ToolResult(error=f"The shop answered HTTP {reply.status}.")


browser = Browser(allowed_domains=[urlsplit(url).hostname])  # add state="login.json" for a saved login
result = Agent(tools=[add_to_cart], browser=browser).run_sync("Put two blue mugs in the cart.", url=url)
print(result.output)
sys.exit(result.error)
