"""A tools file for the tests of `webhand mcp` and of the shell."""

import asyncio
import os
from pathlib import Path

from webhand import Context, Page, tool

print("Printed on import.")


@tool(read_only=True)
def add(a: int, b: int) -> dict[str, int]:
    """Add two numbers."""
    print("Printed by a tool.")
    os.write(1, b"Written by a tool.\n")
    return {"sum": a + b}


@tool(approval=True)
def pay(amount: int, ledger: str) -> str:
    """Add a payment to a file."""
    with Path(ledger).open("a") as file:
        print(amount, file=file)
    return "Paid."


@tool
async def linger(note: str) -> None:
    """Wait to be cancelled, and keep a note of it."""
    Path(note).write_text("started")
    try:
        await asyncio.Future()
    finally:
        Path(note).write_text("cancelled")


@tool
async def echo(page: Page, context: Context, fail: bool = False) -> dict[str, list[str]]:
    """Give the page's title back, in every way that a tool can."""
    title = await page.evaluate("document.title")
    if fail:
        await context.ask(f"Is it {title}?")
        raise ValueError(title)
    return {title: [title]}


@tool
def pid() -> int:
    """The process that runs the tools."""
    return os.getpid()
