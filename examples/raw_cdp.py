"""A tool that speaks the DevTools protocol, and attaches a file to the run.

python examples/raw_cdp.py https://shop.example/invoices/1042 invoice.pdf
"""

import base64
import sys
from pathlib import Path

from webhand import Agent, Page, ToolResult, tool

url, file = sys.argv[1:]


@tool
async def save_as_pdf(page: Page, landscape: bool = False) -> ToolResult:
    """Print the page to a PDF file."""
    reply = await page.cdp.send("Page.printToPDF", {"landscape": landscape, "printBackground": True})
    Path(file).write_bytes(base64.b64decode(reply["data"]))
    return ToolResult("Saved.", attachments=[file])


result = Agent(tools=[save_as_pdf]).run_sync("Save the invoice as a PDF.", url=url)
print(*result.attachments)
sys.exit(result.error)
