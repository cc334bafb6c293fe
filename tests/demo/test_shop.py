import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from webhand.demo import PRODUCTS, Order, Shop


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


def customer(shop):
    """A function that gets a page, or posts a form to it, with cookies of its own."""
    opener = build_opener(HTTPCookieProcessor(), ProxyHandler({}))

    def visit(path, **form):
        try:
            response = opener.open(shop.url + path, urlencode(form).encode() if form else None)
        except HTTPError as error:
            response = error
        with response:
            return response.read().decode()

    return visit


def test_every_product_in_the_catalogue_has_a_page(shop):
    visit = customer(shop)
    links = re.findall(r'href="(/products/[^"]+)"', visit("/"))
    for link, product in zip(links, PRODUCTS, strict=True):
        assert f"<h1>{product.name}</h1>" in visit(link)


def test_an_order_is_recorded_and_confirmed(shop):
    visit = customer(shop)
    visit("/products/blue-mug", quantity=2)
    visit("/products/blue-mug", quantity=1)
    assert "Total: €33.50" in visit("/products/notebook", quantity=1)
    (get_coupon,) = shop.tools
    coupon = get_coupon()
    assert "<strong>1001</strong>" in visit("/cart", coupon=f" {coupon.lower()} ")
    assert shop.orders == [Order(1001, {"Blue mug": 3, "Notebook": 1}, coupon, Decimal("33.50"))]
    assert "Your cart is empty" in visit("/cart")
    assert "Page not found" in customer(shop)("/orders/1001")


def test_remove_takes_out_only_its_row(shop):
    visit = customer(shop)
    visit("/products/blue-mug", quantity=1)
    _, second = re.findall(r'action="([^"]+)"', visit("/products/notebook", quantity=1))
    cart = visit(second, remove="")
    assert "Blue mug" in cart
    assert "Notebook" not in cart


@pytest.mark.parametrize("quantity", ["", "0", "-1", "1.5", "two", "100", "²"])
def test_a_bad_quantity_is_explained_and_adds_nothing(shop, quantity):
    page = customer(shop)("/products/notebook", quantity=quantity)
    assert "Quantity must be a whole number from 1 to 99." in page
    assert "Cart (0)" in page


def test_an_order_needs_goods_and_an_unused_coupon(shop):
    visit, coupon = customer(shop), shop.get_coupon()
    assert "nothing to order" in visit("/cart", coupon=coupon)
    visit("/products/notebook", quantity=1)
    assert "is required" in visit("/cart", coupon="")
    assert "is not valid" in visit("/cart", coupon="SAVE10")
    assert shop.orders == []
    visit("/cart", coupon=coupon)
    visit("/products/notebook", quantity=1)
    assert "already been used" in visit("/cart", coupon=coupon)
    assert len(shop.orders) == 1


def test_what_was_typed_stays_text(shop):
    visit = customer(shop)
    visit("/products/notebook", quantity=1)
    assert 'value="&#34;&gt;&lt;b&gt;"' in visit("/cart", coupon='"><b>')


def test_many_customers_order_at_once(shop):
    def order(quantity):
        visit = customer(shop)
        visit("/products/desk-lamp", quantity=quantity)
        visit("/cart", coupon=shop.get_coupon())

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(order, range(1, 21)))
    assert sorted(order.items["Desk lamp"] for order in shop.orders) == list(range(1, 21))
    assert [order.number for order in shop.orders] == list(range(1001, 1021))


@pytest.mark.parametrize("path", ["/nowhere", "/products/piano", "/orders/x"])
def test_an_unknown_address_is_not_found(shop, path):
    assert "Page not found" in customer(shop)(path)


def test_the_server_stops_with_the_block():
    with Shop() as shop:
        visit = customer(shop)
    with pytest.raises(URLError):
        visit("/")
