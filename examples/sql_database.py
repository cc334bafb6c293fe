"""Tools that read and write a SQL database. What the model sends is only ever a parameter, never SQL.

python examples/sql_database.py https://shop.example/products prices.db
"""

import sqlite3
import sys
from contextlib import closing

from pydantic import BaseModel, Field

from webhand import Agent, ToolResult, tool

url, path = sys.argv[1:]


class Price(BaseModel):
    product: str
    cents: int = Field(ge=0)


def connect() -> closing[sqlite3.Connection]:
    """A connection for each call, since each call of a sync tool has its own thread."""
    return closing(sqlite3.connect(path))


@tool(read_only=True)
def saved_price(product: str) -> int | str:
    """The price that was last saved for a product, in cents."""
    with connect() as db:
        row = db.execute("SELECT cents FROM prices WHERE product = ?", [product]).fetchone()
    return row[0] if row else "None is saved."


@tool
def save_prices(prices: list[Price]) -> ToolResult:
    """Save the prices of products."""
    with connect() as db, db:
        db.executemany("REPLACE INTO prices VALUES (:product, :cents)", [price.model_dump() for price in prices])
    return ToolResult(memory=f"Saved: {', '.join(price.product for price in prices)}.")


with connect() as db:
    db.execute("CREATE TABLE IF NOT EXISTS prices (product TEXT PRIMARY KEY, cents INTEGER NOT NULL)")

result = Agent(tools=[saved_price, save_prices]).run_sync("Save each price. Say which have changed.", url=url)
print(result.output)
sys.exit(result.error)
