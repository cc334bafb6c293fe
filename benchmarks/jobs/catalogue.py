"""Collect a shop's 200 products as typed records. Then it has 215, and some prices have changed."""

from pathlib import Path
from typing import Any

from pydantic_ai.models import Model

from benchmarks.jobs.job import CountedModel, Result, agent, reference_turns
from benchmarks.suite.applications.oscar import Oscar
from benchmarks.suite.tasks.shop import Product
from webhand import RunResult

TASK = "I need this shop's whole catalogue: the name, price and UPC of every product."
_NEW_PRODUCTS = [
    {
        "id": 201 + n,
        "title": title,
        "category": "Kitchen",
        "upc": f"00731{n:07}",
        "price": f"{9 + n * 80}.25",
        "stock": n,
    }
    for n, title in enumerate(
        f"{style} {good}"
        for style in ("Kelp", "Larch", "Moorland")
        for good in ("Colander", "Whisk", "Cook's Ladle", "Sieve", "Cast Iron Casserole with Lid and Two Handles")
    )
]
REFERENCE = reference_turns("""
links = []
while True:
    links += [link.url for link in query(".product_pod h3 a")]
    if not exists('link "next"'):
        break
    click('link "next"')
products = []
for link in links:
    goto(link)
    page = text()
    price = re.findall(r"£([\\d,.]+)", text(".product_main"))[0].replace(",", "")
    products.append({"name": text("h1"), "price": float(price), "upc": re.findall(r"UPC\\W+(\\d+)", page)[0]})
done(products)
""")


def _faults(shop: Oscar, run: RunResult[Any]) -> list[str]:
    if not run.success:
        return [f"the run failed: {run.error}"]
    rows = shop.query("select title, price, upc from catalogue_product p join partner_stockrecord on product_id = p.id")
    wanted = {(row["title"], float(row["price"]), row["upc"]) for row in rows}
    given = [(product.name, product.price, product.upc) for product in run.output]
    faults = [f"{len(given)} products were given, of {len(wanted)}"] * (len(given) != len(wanted))
    return faults + [f"missing or wrong: {product}" for product in sorted(wanted - set(given))]


async def run(model: Model, folder: Path) -> Result:
    counted = CountedModel(model, folder / "flow.py")
    with Oscar.running() as shop:
        options = {"url": f"{shop.url}/catalogue/", "output": list[Product], "flow": counted.flow}
        recorded = await agent(counted, folder).run(TASK, **options)
        result = Result(saved_at_try=[counted.saved_at_try], turns=counted.turns)
        result.recording_faults = _faults(shop, recorded)
        if not counted.flow.exists():
            result.replay_faults = [f"no flow was saved: {recorded.flow_error or recorded.error}"]
            return result
        shop.add_products(_NEW_PRODUCTS)
        shop.query("update partner_stockrecord set price = round(price + 3, 2) where product_id % 9 = 0")
        replayed = await agent("none", folder).run(TASK, **options)
        result.replay_faults, result.replay_seconds = _faults(shop, replayed), replayed.seconds
        result.details = {"replay_claimed": replayed.success}
    return result
