"""django-oscar: a shop of 200 products, with its dashboard."""

import json
import random
import re
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.suite.application import PASSWORD, USER, Application, Records, keyed, sqlite
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.installing import python_with, run

EMAIL = f"{USER}@example.com"
_REQUIREMENTS = ("django-oscar==4.2.1", "django==5.2.20", "sorl-thumbnail==12.11.0", "whoosh==2.7.4")
_PROJECT = Path(__file__).with_name("project.py")


def _products() -> list[dict[str, Any]]:
    chance = random.Random(1)
    styles = ["Alder", "Birch", "Coastal", "Dune", "Ember", "Fjord", "Grove", "Harbour", "Isle", "Juniper"]
    goods = {
        "Kitchen": ["Teapot", "Bread Knife", "Salad Bowl", "Pepper Mill", "Apron"],
        "Lighting": ["Desk Lamp", "Lantern", "Floor Lamp", "Candle Holder", "Wall Light"],
        "Garden": ["Trowel", "Watering Can", "Bird Feeder", "Planter", "Hammock"],
        "Textiles": ["Blanket", "Cushion", "Bath Towel", "Rug", "Tablecloth"],
    }
    names = [(f"{style} {good}", group) for group in goods for style, good in product(styles, goods[group])]
    chance.shuffle(names)
    return [
        {
            "id": number,
            "title": title,
            "category": group,
            "upc": str(chance.randrange(10**11, 10**12)),
            "price": f"{chance.randrange(6, 180)}.{chance.choice(['00', '50', '95', '99'])}",
            "stock": chance.randrange(5, 60),
        }
        for number, (title, group) in enumerate(names, 1)
    ]


PRODUCTS = _products()
ORDERS = [
    {"number": str(500100 + n), "name": person(n % 20), "email": address(person(n % 20)), "product": n * 7 + 1}
    for n in range(28)
]


class Oscar(Application):
    def seed(self) -> None:
        data = {"email": EMAIL, "password": PASSWORD, "products": PRODUCTS, "orders": ORDERS}
        run(python_with(*_REQUIREMENTS), _PROJECT, "seed", input=json.dumps(data), cwd=self.folder)

    def start(self) -> None:
        self.serve(python_with(*_REQUIREMENTS), _PROJECT, str(self.port), at=self.port)

    def add_products(self, products: list[dict[str, Any]]) -> None:
        run(python_with(*_REQUIREMENTS), _PROJECT, "add", input=json.dumps(products), cwd=self.folder)

    def query(self, statement: str) -> list[dict[str, Any]]:
        return sqlite(self.folder / "shop.db", statement)

    def records(self) -> Records:
        queries = {
            "product": "select id, title, upc, description, is_public, is_discountable from catalogue_product",
            "category": "select id, name, is_public from catalogue_category",
            "listing": "select product_id || ' in ' || category_id from catalogue_productcategory",
            "stock": "select product_id, partner_sku, price, price_currency, num_in_stock from partner_stockrecord",
            "order": """select number, status, first_name, last_name, line1, line4 as city, postcode,
                (select group_concat(item, ', ') from
                    (select quantity || ' ' || title as item from order_line where order_id = o.id order by title)
                ) as items from order_order o left join order_shippingaddress a on a.id = shipping_address_id""",
            "note": """select n.id, number, message from order_ordernote n join order_order o on o.id = order_id
                where note_type is not 'System'""",
            "user": "select id, email, is_staff, is_active from auth_user",
            "review": "select id, title from reviews_productreview",
            "offer": "select id, name from offer_conditionaloffer",
        }
        tables = {table: self.query(statement) for table, statement in queries.items()}
        for row in tables["product"]:  # the dashboard's editor wraps a description in tags whenever it is saved
            row["description"] = re.sub("<.*?>", "", row["description"]).strip()
        return keyed(tables)

    def damage(self) -> None:
        self.query("update partner_stockrecord set price = 1 where product_id = 200")
