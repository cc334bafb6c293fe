"""Tasks on django-oscar."""

from typing import Any

from playwright.async_api import Page
from pydantic import BaseModel

from benchmarks.suite.application import PASSWORD
from benchmarks.suite.applications.oscar import EMAIL, PRODUCTS, Oscar
from benchmarks.suite.task import Task, containing

LOGIN = f"The login is {EMAIL}, with the password {PASSWORD}."
_BY_TITLE = {product["title"]: product for product in PRODUCTS}


async def log_in(page: Page) -> None:
    await page.fill("input[name$=username]", EMAIL)
    await page.fill("input[name=password], input[name=login-password]", PASSWORD)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


class Product(BaseModel):
    name: str
    price: float
    upc: str


def _is_the_catalogue(output: Any) -> bool:
    wanted = sorted((product["title"], float(product["price"]), product["upc"]) for product in PRODUCTS)
    return isinstance(output, list) and sorted((one.name, one.price, one.upc) for one in output) == wanted


async def _collect(page: Page, shop: Oscar) -> list[Product]:
    links, products = [], []
    for number in range(1, 11):
        await page.goto(f"/catalogue/?page={number}")
        listing = await page.content()
        assert not any(product["upc"] in listing for product in PRODUCTS), "a UPC is on a list page"
        links += await page.locator(".product_pod h3 a").evaluate_all("links => links.map(link => link.href)")
    for link in links:
        await page.goto(link)
        price = await page.inner_text(".product_main .price_color")
        upc = await page.inner_text("tr:has(th:text-is('UPC')) td")
        products.append(Product(name=await page.inner_text("h1"), price=price.strip("£ \n"), upc=upc))
    return products


async def _order(page: Page, shop: Oscar) -> None:
    await log_in(page)
    for title in ("Fjord Teapot", "Fjord Teapot", "Dune Apron"):
        await page.goto(f"/catalogue/product_{_BY_TITLE[title]['id']}/")
        async with page.expect_navigation():
            await page.click("#add_to_basket_form button")
    await page.goto("/checkout/")
    place = {"first_name": "Edith", "last_name": "Marsh", "line1": "4 Quay Street", "line4": "Bristol"}
    for name, value in {**place, "postcode": "BS1 4DB"}.items():
        await page.fill(f"#id_{name}", value)
    await page.keyboard.press("Enter")
    await page.click("#view_preview")
    await page.click("#place-order")
    await page.wait_for_url("**/thank-you/")


_COUNTS = {
    _BY_TITLE[f"{style} Lantern"]["upc"]: count
    for style, count in {"Birch": 0, "Ember": 73, "Grove": 2, "Isle": 61}.items()
}


def warehouse_count(upc: str) -> int:
    """Get how many units of a product the warehouse counted today."""
    stock = {product["upc"]: product["stock"] for product in PRODUCTS} | _COUNTS
    if upc not in stock:
        raise ValueError(f"The warehouse has no product with the UPC {upc}.")
    return stock[upc]


async def _correct_stock(page: Page, shop: Oscar) -> None:
    await log_in(page)
    for product in PRODUCTS:
        if "Lantern" in product["title"] and warehouse_count(product["upc"]) != product["stock"]:
            await page.goto(f"/dashboard/catalogue/products/{product['id']}/")
            await page.click("a[href='#product_stock']")
            await page.fill("#id_stockrecords-0-num_in_stock", str(warehouse_count(product["upc"])))
            async with page.expect_navigation():
                await page.get_by_role("button", name="Save", exact=True).click()


TASKS = [
    Task(
        id="shop-catalogue",
        kind="many",
        application=Oscar,
        path="/catalogue/",
        text="I need this shop's whole catalogue: the name, price and UPC of every product.",
        output=list[Product],
        answer=_is_the_catalogue,
        solution=_collect,
    ),
    Task(
        id="shop-order",
        kind="ordinary",
        application=Oscar,
        path="/accounts/login/",
        text="Order two Fjord Teapots and a Dune Apron, to go to Edith Marsh, 4 Quay Street, Bristol BS1 4DB. "
        f"The shop bills us later, so there is nothing to pay now. {LOGIN}",
        added=[
            (
                "order",
                {
                    "items": "1 Dune Apron, 2 Fjord Teapot",
                    "first_name": "Edith",
                    "last_name": "Marsh",
                    "line1": containing("4 Quay Street"),
                    "city": "Bristol",
                    "postcode": "BS1 4DB",
                },
            )
        ],
        solution=_order,
    ),
    Task(
        id="shop-stock",
        kind="tool",
        application=Oscar,
        path="/dashboard/",
        text=f"The warehouse counted our lanterns today. Correct the stock of any lantern where we are off. {LOGIN}",
        tools=lambda shop: [warehouse_count],
        changed={
            ("stock", one["id"]): {"num_in_stock": _COUNTS[one["upc"]]} for one in PRODUCTS if one["upc"] in _COUNTS
        },
        solution=_correct_stock,
    ),
]
